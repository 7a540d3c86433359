import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Finds the base of a save that may be a live editor's. Such an editor has had versions that never came to the disk.
struct LiveSave {
    let save: Save
    let ledger: Ledger
    let typing: Typing

    /// Where all the typing was at the end, a live editor's save looks like an append.
    private var mayBeByEditor: Bool { save.evidence.manner.keepsBuffer || save.evidence.manner == .append }

    /// The save has been recorded as `change`. It may have overtaken the keystrokes that typed its new letters.
    func noteRecorded(as change: Change) throws {
        if mayBeByEditor { try typing.noteEarly(change, of: save.note, in: ledger) }
    }

    /// The version with the very text of the save, if an editor here has had it lately.
    func heldBase() throws -> Save.Base? {
        guard mayBeByEditor else { return nil }
        return try typing.heldVersion(of: save.note, readingAs: save.bytes, in: ledger).map(base)
    }

    /// The version that the save goes on from, if its editor is attached or has been cut off. Otherwise `onDisk`, which is the
    /// best of the versions that the file has had.
    func base(than onDisk: Save.Base) throws -> Save.Base {
        guard save.evidence.manner.keepsBuffer else { return onDisk }
        guard typing.isOpen(save.note.number) else { return try baseOfCutOffEditor(than: onDisk) }
        return try typing.heldVersion(
            of: save.note, continuedBy: save.bytes, than: onDisk.version, in: ledger
        ).map(base) ?? onDisk
    }

    /// The editor may have saved while we were stopped, or since then and before attaching again.
    private func baseOfCutOffEditor(than onDisk: Save.Base) throws -> Save.Base {
        let (chosen, wasUnwatched) = (onDisk.version, save.evidence.wasUnwatched)
        guard wasUnwatched || chosen != save.note.node.version,
            case let cutOff = try CutOffs(in: ledger).version(of: save.note), cutOff != .empty,
            case let document = try ledger.document(of: save.note),
            wasUnwatched || !document.changes(in: cutOff, notIn: chosen).isEmpty
        else { return onDisk }
        let text = NoteText.plain(save.bytes)
        let rival = NoteText.plain(try ledger.content(of: save.note, at: chosen))
        return try Ledger.trusting {
            let near = try NearestVersion(
                to: text, near: chosen, upTo: cutOff, in: document, machine: ledger.context.machine.id.bytes,
                isSoleEditor: false)
            // What came last before the cut may never have reached the editor, though the file had it.
            guard !near.isEarlier || document.changes(in: chosen, notIn: cutOff).isEmpty else {
                return onDisk
            }
            let isContinued =
                try NearestVersion.continued(by: text, among: [near.version], in: document, than: rival)
                != nil
            guard near.isEarlier else { return isContinued ? try base(near.version) : onDisk }
            if isContinued, !document.changes(in: near.version, notIn: chosen).isEmpty {
                var stale = try base(near.version)
                stale.doubt = (.stale, try document.reduced(Version(chosen.heads + near.version.heads)))
                return stale
            }
            // Without typing that only a live editor can have had, the save may as well be meant as a removal.
            var doubted = onDisk
            if doubted.doubt == nil, !doubted.isEqual { doubted.doubt = (.removal, near.version) }
            return doubted
        }
    }

    private func base(_ version: Version) throws -> Save.Base {
        Save.Base(version: version, isEqual: try ledger.content(of: save.note, at: version) == save.bytes)
    }
}

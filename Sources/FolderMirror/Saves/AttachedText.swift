import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Finds the version that a buffer holds when its editor attaches for live typing. The editor loaded the file some time
/// ago, or was attached before, and the person may have typed since.
struct AttachedText: MirrorPart {
    let workspace: Workspace

    /// Records the text as a save if no version has it.
    /// - Parameter isOpenElsewhere: Whether another editor on this machine is attached to the note.
    func version(of content: Bytes, in note: Entry, isOpenElsewhere: Bool) throws -> Version {
        let (text, latest) = (NoteText.plain(content), try ledger.content(of: note))
        guard text != NoteText.plain(latest) else { return note.node.version }
        guard var file = note.file else {
            throw Failure("\(note.path) has no file here yet. Try again in a moment.")
        }
        witness.takeSightings(into: &file, at: file.path)
        store[disk: note].file = file
        try store.save(note)
        if let known = try knownVersion(
            readingAs: text, in: note, file: file, isOpenElsewhere: isOpenElsewhere)
        {
            return known
        }
        guard NoteText.isUnicode(latest) else {
            throw Failure(
                "\(note.path) is not in Unicode, and the editor's text differs from it. Save it as usual, and open it again."
            )
        }
        guard ledger.roster.borrowed[note.id]?.isReadOnly != true else {
            throw Failure("\(note.path) is shared read-only, and the editor has changed it. Load it again.")
        }
        return try record(text, in: note, file: file)
    }

    private func knownVersion(readingAs text: Bytes, in note: Entry, file: FileRecord, isOpenElsewhere: Bool)
        throws -> Version?
    {
        let document = try ledger.document(of: note)
        let loaded = file.lineage.all.filter(\.mayBeHeld).map(\.version) + [file.version]
        if let found = document.version(among: loaded, readingAs: text) { return found }
        guard let found = document.version(readingAs: text) else { return nil }
        // An editor is never behind its own typing, so there the person has taken that back.
        let isTakenBack = document.changes(since: found).allSatisfy {
            $0.isTyped && $0.author == context.machine.id.bytes
        }
        return isTakenBack && !isOpenElsewhere ? nil : found
    }

    private func record(_ text: Bytes, in note: Entry, file: FileRecord) throws -> Version {
        let (ledger, own, all) = (ledger, context.machine.id.bytes, file.lineage.all)
        var evidence = SaveEvidence(fingerprint: 0)
        evidence.timeMillis = context.uptime
        let choice = try BaseChoice.make(
            for: text, lineage: file.lineage, evidence: evidence,
            editors: { witness.editors(of: file.path, before: context.uptime) },
            text: { NoteText.plain(try ledger.content(of: note, at: $0)) },
            hasPeerChange: { old, new in
                (try? ledger.document(of: note).changes(in: new, notIn: old))?.contains {
                    !$0.isRepair && $0.author != own
                } ?? true
            })
        let (base, before) = (all[choice.index].version, note.node.version)
        let bytes = NoteText.file(of: text, like: try ledger.content(of: note, at: base))
        let saved = Version([
            try ledger.edit(note, to: bytes, on: base, message: choice.other == nil ? "" : SaveMark.revival)
                .id
        ])
        if let other = choice.other {
            let subject = Guess.Subject.base(
                choice.isOverruled ? .stale : .removal, before: before, saved: saved,
                other: all[other].version)
            try recorder.list(
                Guess(note: note.id, subject: subject, signature: context.signature), at: file.path)
        }
        return saved
    }
}

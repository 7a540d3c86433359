import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// An editor that had a note open when another machine renamed it goes on saving under the old name. A
/// forwarder takes such a file in as a save of the note, and is then cleared away like any joined entry's.
///
/// Only an editor that is known to have been open all along tells that from a new note made from the same
/// template. Without one, the file stays a note of its own.
struct Forwarders: MirrorPart {
    let workspace: Workspace

    /// To be called when we have moved the entry's file away from `path`.
    func leaveForwarder(for entry: Entry, at path: Path) throws {
        guard entry.isNote, entry.tie == nil, let file = entry.file, !witness.editors(of: path).isEmpty else {
            return
        }
        let forwarder = try ledger.makeForwarder(to: entry, at: path)
        store[disk: forwarder].formerLineage = file.lineage
        store[disk: forwarder].usedMillis = context.now.wallMillis
        try store.save(forwarder)
    }

    /// Whether a forwarded file may be a new note from the same template after all: it drops lines of each
    /// version that the editor may hold and brings others, and no swap file shows typing.
    func mayBeNewNote(_ bytes: Bytes, inPlaceOf file: FileRecord, of forwarder: Entry) throws -> Bool {
        let note = try ledger.principal(of: forwarder)
        return try !witness.editors(of: file.path).contains(where: \.hasTyped)
            && file.lineage.current.filter(\.mayBeHeld).allSatisfy {
                try replacesLines(
                    of: NoteText.plain(ledger.content(of: note, at: $0.version)), with: NoteText.plain(bytes))
            }
    }

    /// Whether a save drops lines of its note, and may be from an editor that still has the note which had the name before.
    func mayBeOfFormerNote(_ bytes: Bytes, inPlaceOf file: FileRecord, of entry: Entry) throws -> Bool {
        guard !file.lineage.onDisk.mayBeLoaded,
            let forwarder = try ledger.currentEntries(wanting: file.path).last(where: \.isForwarder),
            let lineage = forwarder.disk.formerLineage,
            witness.hasEditor(of: file.path, sinceWallMillis: forwarder.disk.usedMillis),
            try resembles(bytes, lineage, of: ledger.principal(of: forwarder))
        else { return false }
        return try lacksLine(
            of: NoteText.plain(ledger.content(of: entry, at: file.version)),
            in: NoteText.plain(bytes))
    }

    /// The deleted note that a new file is a save of, by an editor that has been open since before its last version came.
    /// It gets the record of the file that it had, so that what the editor never saw is kept.
    func deletedNote(savedAs text: Bytes, at path: Path) throws -> Entry? {
        let entries = try ledger.currentEntries(wanting: path)
        guard !entries.contains(where: \.isLive),
            let note = entries.last(where: { $0.isNote && $0.file == nil && $0.disk.formerLineage != nil }),
            let lineage = note.disk.formerLineage, lineage.current.count > 1, try !ledger.isShared(note),
            witness.editors(of: path).contains(where: {
                $0.family != .unknown && $0.sinceMillis < lineage.onDisk.sinceMillis
            }),
            try resembles(text, lineage, of: note)
        else { return nil }
        resume(lineage, in: note, at: path)
        store[disk: note].formerLineage = nil
        return note
    }

    private func resembles(_ text: Bytes, _ lineage: Lineage, of note: Entry) throws -> Bool {
        try lineage.current.contains {
            try areRelated(NoteText.plain(text), NoteText.plain(ledger.content(of: note, at: $0.version)))
        }
    }

    private func resume(_ lineage: Lineage, in entry: Entry, at path: Path) {
        store[disk: entry].file = FileRecord(
            path: path, stamp: FileStamp(), digest: [], version: .empty, watch: witness.watch)
        store[disk: entry].file?.lineage = lineage
    }

    /// The forwarder that a new file is meant for, with the record of the file that its editor knew.
    func forwarder(of text: Bytes, at path: Path) throws -> Entry? {
        let entries = try ledger.currentEntries(wanting: path)
        guard let forwarder = entries.last(where: \.isForwarder), let lineage = forwarder.disk.formerLineage,
            !entries.contains(where: \.isLive), case let note = try ledger.principal(of: forwarder),
            note.isLive, !ledger.borders.isCrossed(by: note, to: path),
            witness.hasEditor(of: path, sinceWallMillis: forwarder.disk.usedMillis),
            try resembles(text, lineage, of: note)
        else { return nil }
        resume(lineage, in: forwarder, at: path)
        context.reporter.report(
            .notice, "\(path) has been renamed to \(note.path), so your save goes there. Open that instead.",
            path: note.path)
        return forwarder
    }
}

import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Keeps an entry's `FileRecord` true as its file is read, moved or lost.
struct FileRecords: MirrorPart {
    /// A second write this soon after the first may leave the file's times as they were.
    private static let sameTimeMillis: Int64 = 50

    let workspace: Workspace

    /// Notes that the file has this stamp, which vouches for its bytes unless it is very new.
    func restamp(_ file: inout FileRecord, with status: FileStatus) {
        file.stamp = FileStamp(status)
        file.needsReading =
            (context.now.wallMillis &- status.changedNanos / 1_000_000).magnitude < FileRecords.sameTimeMillis
        file.isDormant = false
    }

    /// When a file was made or changed, as far as its times can be believed.
    func timeMillis(of nanos: Int64) -> Int64 {
        min(max(nanos / 1_000_000, 0), context.now.wallMillis)
    }

    /// Notes that the entry's file now stands at `target`.
    func relocate(_ entry: Entry, to target: Path) throws {
        if entry.file?.path == Names.ignoreFile || target == Names.ignoreFile { rules.markStale() }
        if var file = entry.file {
            witness.takeSightings(into: &file, at: target)
            file.lineage.noteRenamed()
            store[disk: entry].file = file
        }
        witness.noteArrival(of: entry.file, at: target)
        store[disk: entry].file?.path = target
        if scope.exclusion(of: target) != nil {
            store[disk: entry].file?.isDormant = true
        } else if entry.file?.isDormant == true {
            agenda.look(at: target)
        }
        queues.describeLater(entry)
        try queues.unsettle(entry)
    }

    /// Notes that a directory, with every recorded file in it, now stands at `target`.
    @discardableResult
    func relocateFiles(from source: Path, to target: Path) throws -> [Entry] {
        context.syncBeforeCommit(source.parent, target.parent)
        try mounts.follow(from: source, to: target)
        let files = try store.files(beneath: source).sorted { $0.key < $1.key }
        return try files.compactMap { path, file in
            guard let entry = try ledger.entry(file.entry), let rest = path.relative(to: source) else {
                return nil
            }
            try relocate(entry, to: target.appending(rest))
            return entry
        }
    }

    /// Deletes what the file showed. Changes that it did not show yet keep the note alive.
    func recordDeletion(of entry: Entry) throws {
        guard let file = entry.file else { return }
        try forgetFile(of: entry)
        if entry.isLive { try ledger.delete(entry, seen: file.version) }
    }

    /// The entry has no file any more, which says nothing about its node.
    func forgetFile(of entry: Entry) throws {
        guard var file = entry.file else { return }
        if file.path == Names.ignoreFile { rules.markStale() }
        witness.takeSightings(into: &file)
        if entry.isNote, (try? disk.status(of: file.path)) == nil { witness.noteGone(file.path) }
        store[disk: entry].formerLineage = entry.isNote ? file.lineage : nil
        absences.remove(entry.number)
        store[disk: entry].file = nil
        store[disk: entry].isLossHeld = false
        queues.describeLater(entry)
        try queues.unsettle(entry)
    }
}

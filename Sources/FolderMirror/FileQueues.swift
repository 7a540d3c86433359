import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Follows the ledger's feed, and keeps track of the files and sidecars that must catch up with it. Each
/// queue is backed by a mark in the store, so it is the same after a crash.
final class FileQueues: LedgerFollower {
    /// Entries whose files may not show what history says.
    let unsettled: WorkQueue = WorkQueue()
    /// Entries whose sidecars or counts of conflicts are out of date.
    let undescribed: WorkQueue = WorkQueue()
    /// Directories that a record has moved, and that may still stand at the old path on disk.
    private var movedDirectories: [(from: Path, to: Path)] = []
    private let context: DiskContext
    private let agenda: Agenda

    private var store: any DiskStore { context.store }

    init(context: DiskContext, ledger: Ledger, agenda: Agenda) throws {
        (self.context, self.agenda) = (context, agenda)
        for number in try store.entries(marked: .unsettled) { unsettled.add(number) }
        for number in try store.entries(marked: .sidecarDue) { undescribed.add(number) }
        ledger.addFollower(self)
    }

    /// Saves the entry and queues it for a write-back.
    func unsettle(_ entry: Entry) throws {
        store[disk: entry].isUnsettled = true
        unsettled.add(entry.number)
        try store.save(entry)
    }

    /// Queues the entry's sidecar. The caller saves the entry.
    func describeLater(_ entry: Entry) {
        guard entry.isNote || entry.disk.sidecar != nil else { return }
        store[disk: entry].isSidecarDue = true
        undescribed.add(entry.number)
    }

    func takeMovedDirectories() -> [(from: Path, to: Path)] {
        defer { movedDirectories = [] }
        return movedDirectories
    }

    func follow(_ change: LedgerChange) throws {
        switch change {
        case .updated(let entry):
            if entry.file != nil { describeLater(entry) }
            try unsettle(entry)
        case .pathFreed(let entry): try unsettle(entry)
        case .joined(let kept, let absorbed):
            // An editor that has one of the two files open will save into the other.
            for (entry, other) in [(kept, absorbed), (absorbed, kept)]
            where other.file?.lineage.all.contains(where: \.mayBeLoaded) == true {
                store[disk: entry].file?.lineage.onDisk.wasUnwatched = true
            }
            // The note goes on in the file that has the plain name. The other file is read once more, and
            // removed.
            if absorbed.file != nil, kept.file == nil || absorbed.file?.path == absorbed.wanted {
                let (first, second) = (kept.disk, absorbed.disk)
                (store[disk: kept].file, store[disk: kept].sidecar) = (second.file, second.sidecar)
                (store[disk: absorbed].file, store[disk: absorbed].sidecar) = (first.file, first.sidecar)
                (store[disk: kept].shown, store[disk: absorbed].shown) = (second.shown, first.shown)
                // The file may be missing, which was noted of the other entry.
                agenda.look(at: kept.path)
            }
            describeLater(absorbed)
        case .purged(let entry, let blob):
            if let blob { try? context.disk.remove(Layout.completePath(of: blob.id)) }
            (store[disk: entry].isLossHeld, store[disk: entry].formerLineage) = (false, nil)
            describeLater(entry)
        case .succeeded(let entry, let heir, let lastVersion):
            guard let file = entry.file else { return }
            store[disk: heir].file = FileRecord(
                path: file.path, stamp: file.stamp, digest: file.digest,
                version: file.version == lastVersion ? heir.node.version : .empty, watch: file.watch)
            (store[disk: heir].shown, store[disk: entry].file) = (entry.disk.shown, nil)
            try store.save(entry)
            describeLater(heir)
            try store.save(heir)
            // The file may be missing or changed already, which was noted of the other entry.
            agenda.look(at: file.path)
        case .directoryMoved(let source, let target): movedDirectories.append((source, target))
        case .amended, .removed, .lent, .borrowedDirectoryMoved, .accessChanged, .guessed: break
        }
    }
}

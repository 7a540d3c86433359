import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

/// Looks after the files that write-backs swapped out. A writer that opened the note just before the swap
/// writes to one of these, and what it writes is a save like any other.
final class Leftovers: MirrorPart {
    private struct Watch {
        let entry: Int
        /// Where the file stood.
        let note: Path
        let sinceMillis: Int64
        var dueMillis: Int64 = 0
        /// As of the last look.
        var stamp: FileStamp?
        var wasRead: Bool = false
    }

    /// For a writer that had found the old file, but not yet opened it.
    private static let lingerMillis: Int64 = 200
    /// Without a lease, nothing tells when the last writer has gone.
    private static let unleasedLingerMillis: Int64 = 3000

    let workspace: Workspace
    private var watches: [Path: Watch] = [:]
    private var discarded: [Path] = []

    init(workspace: Workspace) {
        self.workspace = workspace
    }

    var nextDeadline: Int64? { discarded.isEmpty ? watches.values.lazy.map(\.dueMillis).min() : 0 }

    func adopt(_ entry: Entry) {
        for leftover in entry.disk.leftovers where watches[leftover.temporary] == nil {
            watches[leftover.temporary] = Watch(
                entry: entry.number, note: leftover.file.path, sinceMillis: context.uptime)
        }
    }

    /// Removes the files once no committed state can refer to them.
    func discard(_ paths: Path...) {
        store.requireSync()
        discarded += paths
    }

    /// To be called just after a commit.
    func removeDiscarded() {
        for path in discarded { try? context.disk.remove(path) }
        discarded = []
    }

    /// - Parameter hurrying: Whether to let go of files without lingering, as before a stop.
    func checkDue(hurrying: Bool = false) throws {
        // What reached the old file came before any save of the new one, and must be recorded first.
        for (path, watch) in watches where agenda.awaitsLook(watch.note) {
            watches[path]?.dueMillis = 0
        }
        let due = Set(watches.values.filter { hurrying || $0.dueMillis <= context.uptime }.map(\.entry))
        for entry in try ledger.entries(due.sorted()) { try check(entry, hurrying: hurrying) }
        watches = watches.filter { hurrying || $0.value.dueMillis > context.uptime }
    }

    func check(_ entry: Entry, hurrying: Bool = false) throws {
        guard !entry.disk.leftovers.isEmpty else { return }
        adopt(entry)
        var kept: [Leftover] = []
        for var leftover in entry.disk.leftovers {
            guard var watch = watches[leftover.temporary] else { continue }
            var isDone = false
            if hurrying || watch.dueMillis <= context.uptime {
                do {
                    isDone = try examine(&leftover, of: entry, watch: &watch, hurrying: hurrying)
                } catch let error as SystemError {
                    isDone = error.isMissing
                    watch.dueMillis = context.uptime + 1000
                }
            }
            watches[leftover.temporary] = isDone ? nil : watch
            if !isDone { kept.append(leftover) }
        }
        guard kept != entry.disk.leftovers else { return }
        store[disk: entry].leftovers = kept
        if entry.node.purged != nil { try store.requireScrub() }
        try store.save(entry)
    }

    /// Returns whether the leftover has been dealt with for good.
    private func examine(_ leftover: inout Leftover, of entry: Entry, watch: inout Watch, hurrying: Bool)
        throws -> Bool
    {
        let (disk, path, age) = (context.disk, leftover.temporary, context.uptime - watch.sinceMillis)
        let writers = try disk.writers(of: path)
        guard let status = try disk.status(of: path) else { return true }
        let stamp = FileStamp(status)
        let isStill = stamp == watch.stamp
        watch.stamp = stamp
        watch.dueMillis =
            context.uptime + (writers == .present ? min(max(age, 2), 1000) : Leftovers.lingerMillis)
        let isPurged = try ledger.principal(of: entry).node.purged != nil
        let isFinished =
            writers == .absent
            || (writers == .unknown && (isStill || stamp.isUnwritten(since: leftover.file.stamp)))

        if entry.isAttachment || isPurged || status.kind != .file || status.size > Limits.noteBytes {
            guard isFinished else { return false }
            if !stamp.isUnwritten(since: leftover.file.stamp) { return try rescue(leftover) }
            if let blob = entry.node.blob, !entry.isLive {
                try staging.carry(path, to: Layout.completePath(of: blob.id), replacing: true)
            } else {
                discard(path)
            }
            return true
        }
        if !(isStill && watch.wasRead) {
            let reading = try disk.read(path, atMost: Limits.noteBytes)
            let digest = sha256(reading.bytes[...])
            watch.wasRead = digest == leftover.file.digest
            if watch.wasRead, !stamp.isUnwritten(since: leftover.file.stamp) {
                witness.noteIdleSave(ofReplaced: watch.note)
            }
            let isWhole = isFinished && reading.writers != .present
            var facts = FileMeaning.Facts()
            (facts.isEmpty, facts.waitedMillis) = (reading.bytes.isEmpty, age)
            facts.extendsRecordedBytes = { [file = leftover.file] in file.isExtended(by: reading.bytes) }
            if !watch.wasRead,
                isWhole || FileMeaning.hasOnlyGrown(facts)
            {
                guard NoteText.isText(reading.bytes) else { return isWhole ? try rescue(leftover) : false }
                try record(reading, digest: digest, in: &leftover, of: entry)
                watch.wasRead = true
            }
        }
        let linger = writers == .unknown ? Leftovers.unleasedLingerMillis : Leftovers.lingerMillis
        guard isFinished, watch.wasRead, hurrying || age >= linger else { return false }
        discard(path)
        return true
    }

    private func record(_ reading: FileReading, digest: Bytes, in leftover: inout Leftover, of entry: Entry)
        throws
    {
        var sightings = ReadTracker.Sightings()
        sightings.sawSave = true
        context.syncBeforeCommit(leftover.temporary)
        try recorder.record(
            reading, digest: digest, of: entry, file: &leftover.file, sightings: sightings)
        if let successor = leftover.successor {
            store[disk: entry].file?.lineage.adopt(leftover.file.lineage, before: successor)
        }
    }

    /// Puts back, under a name of its own, what a racing writer left that cannot be merged.
    private func rescue(_ leftover: Leftover) throws -> Bool {
        let path = Names.suffixed(
            leftover.file.path, with: "kept \(context.randomID().description.prefix(6))")
        try context.makingParents(of: path) {
            try context.disk.move(leftover.temporary, to: path, replacing: false)
        }
        context.syncBeforeCommit(path.parent)
        context.reporter.report(
            .notice, "\(leftover.file.path) was written to just as it was replaced. That is now \(path).",
            path: path)
        return true
    }
}

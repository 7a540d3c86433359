import Basics
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// How far each entry's write-back has got: done, to be tried again, or failed. A failure is one standing
/// problem, which follows the entry through renames.
final class WriteProgress: MirrorPart {
    let workspace: Workspace
    private let leftovers: Leftovers
    private let supply: AttachmentSupply
    /// Entries whose files a rename could not take to another file system.
    private(set) var crossings: Set<Int> = []
    /// The old versions of attachments that stay in place for now, by the number of the new one.
    private var predecessors: [Int: Int] = [:]
    /// The path that each failure was reported under, by entry number.
    private var failedPaths: [Int: Path] = [:]

    init(workspace: Workspace, leftovers: Leftovers, supply: AttachmentSupply) {
        (self.workspace, self.leftovers, self.supply) = (workspace, leftovers, supply)
    }

    func hasFailed(_ entry: Entry) -> Bool {
        failedPaths[entry.number] != nil
    }

    func raise(_ advice: String, about entry: Entry, at path: Path, isGrave: Bool = false) {
        if let former = failedPaths.updateValue(path, forKey: entry.number), former != path {
            context.reporter.clear(.writing, at: former)
        }
        context.reporter.raise(.writing, at: path, "Cannot write \(path): \(advice)", isGrave: isGrave)
    }

    /// The entries that wait for another try, and have not failed so far.
    func delayedEntries() throws -> [Entry] {
        try ledger.entries(queues.unsettled.postponed.filter { failedPaths[$0] == nil }).filter {
            $0.disk.isUnsettled
        }
    }

    func fail(_ entry: Entry, _ error: SystemError) {
        let path = entry.wanted ?? entry.path
        raise(error.advice, about: entry, at: path, isGrave: error.isHardwareOrSpace)
        // A new name wakes the entry by itself.
        wait(entry, longestMillis: error.refusesName ? 300_000 : 5000)
    }

    func wait(_ entry: Entry, longestMillis: Int64 = 1000) {
        queues.unsettled.retry(entry.number, at: context.uptime, longestMillis: longestMillis)
    }

    /// As `wait`, until something happens to the successor. Its content may be days in coming.
    func wait(_ entry: Entry, for successor: Entry) {
        predecessors[successor.number] = entry.number
    }

    func wakePredecessor(of entry: Entry) {
        predecessors.removeValue(forKey: entry.number).map { queues.unsettled.add($0) }
    }

    /// The file has the latest text, but may still have to move.
    func finishWriting(_ entry: Entry) throws {
        let hasModes = entry.disk.shown.modesInHistory == entry.history.attributes.modes
        if entry.file?.path == entry.wanted, hasModes {
            try finish(entry)
        } else {
            try queues.unsettle(entry)
        }
    }

    /// The disk is right.
    func finish(_ entry: Entry) throws {
        store[disk: entry].isUnsettled = false
        queues.unsettled.finish(entry.number)
        crossings.remove(entry.number)
        if let path = failedPaths.removeValue(forKey: entry.number) {
            context.reporter.clear(.writing, at: path)
        }
        if entry.isAttachment { try supply.noteSettled(entry) }
        try store.save(entry)
    }

    /// A step has failed, and left the file as it was.
    func abandon(_ step: WriteStep, _ error: SystemError) throws {
        let entry =
            switch step {
            case .move(let entry, _), .write(let entry, _), .remove(let entry), .place(let entry, _, _): entry
            }
        let intent = entry.disk.intent
        if let intent {
            store[disk: entry].intent = nil
            leftovers.discard(intent.temporary, intent.aside)
            try store.save(entry)
        }
        if error.crossesFileSystems,
            intent.map(staging.noteCrossing) ?? crossings.insert(entry.number).inserted
        {
            return queues.unsettled.add(entry.number)
        }
        var mayPass = error.isMissing || error.isTaken
        // A note may hold the name that a directory needs.
        for path in (entry.wanted ?? .root).ancestors where error.isBlockedByNonDirectory {
            guard let blocker = try ledger.entry(withFileAt: path), blocker !== entry else { continue }
            mayPass = true
            // One that is marked has its own tries, and two that block each other must not wake each other.
            if !blocker.disk.isUnsettled { try queues.unsettle(blocker) }
        }
        if mayPass, queues.unsettled.attempts(of: entry.number) < 8 {
            wait(entry)
        } else {
            fail(entry, error)
        }
    }

    /// Those who want a path that has come free, or that of a directory which has.
    func wakeClaimants(of path: Path) throws {
        for freed in [path] + path.ancestors {
            for entry in try ledger.currentEntries(wanting: freed)
            where entry.isLive && entry.file?.path != freed {
                try queues.unsettle(entry)
            }
        }
    }
}

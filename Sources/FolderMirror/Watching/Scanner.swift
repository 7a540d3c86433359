import Basics
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Walks directories, to find the changes that no event has told of.
final class Scanner: MirrorPart {
    private typealias Listing = () throws -> [DirectoryEntry]

    /// How many directories are listed ahead of the walk. Each holds a descriptor for a moment, and at a process's 65th the
    /// kernel pauses it for some 10 ms to enlarge its table.
    private static let mostListedAhead: Int = 26

    let workspace: Workspace
    private let looker: Looker
    private let moves: Moves
    private(set) var nextPollMillis: Int64?
    /// When the whole folder was last scanned.
    private(set) var lastScanMillis: Int64 = 0

    init(workspace: Workspace, looker: Looker, moves: Moves) {
        (self.workspace, self.looker, self.moves) = (workspace, looker, moves)
    }

    /// Compares the directories that are due with what is recorded beneath them, and watches them.
    func scan() throws {
        if agenda.scansDue.contains(.root) {
            lastScanMillis = context.uptime
            // The rules come before all that they govern.
            if try !looker.noteIfAbsent(Names.ignoreFile) {
                try looker.look(at: Names.ignoreFile, cause: LookQueue.Cause(at: context.uptime))
            }
            try rules.refresh()
            try reviewMounts()
        }
        var due: Set<Path> = []
        for directory in agenda.scansDue {
            due.insert(try spellings.directory(directory))
            // One that has gone may have been recorded under another spelling.
            if !directory.isRoot { due.formUnion(try store.directories(spelledLike: directory)) }
        }
        agenda.noteScansBegun()
        var changed: [(path: Path, inode: UInt64)] = []
        var scanned = 0
        for top in due.sorted()
        where top.isRoot || !(top.ancestors + [.root]).contains(where: due.contains) {
            var recorded = try store.files(beneath: top)
            scanned += recorded.count
            context.reporter.clear(.listing, beneath: top)
            context.reporter.clear(.skipping, beneath: top)
            unsynced.forget(beneath: top)
            if top.isRoot || scope.exclusion(of: top, isDirectory: true) == nil {
                try walk(top, recorded: &recorded, changed: &changed)
            } else {
                unsynced.set(nil, in: top.parent)
                agenda.look(at: top)
            }
            for (path, file) in recorded.sorted(by: { $0.key < $1.key })
            where scope.exclusion(of: path) == nil {
                witness.noteScanned(changed: path, isRecorded: true)
                if let entry = try ledger.entry(file.entry) {
                    try absences.noteAbsence(of: entry, isEmptied: false)
                }
            }
        }
        if due.contains(.root) { witness.noteScannedAll() }
        changed.sort { $0.path > $1.path }
        let known = try changed.filter { try !store.entries(withInode: $0.inode).isEmpty }
        try moves.followMoves(to: known.reversed().map(\.path), changed: changed.map(\.path))
        agenda.addToBacklog(changed.map(\.path))
        planPoll(after: scanned)
        mounts.planPoll(after: scanned)
    }

    /// Plans the scans that no event calls for: where mounts have changed, and where the disk must be polled.
    /// - Parameter isIdle: Whether all that the last scan found has been read.
    func planScans(isIdle: Bool) throws {
        if let nextPollMillis, nextPollMillis <= context.uptime { agenda.scan(.root) }
        // A scan of the whole folder reviews them itself, once it has read the rules.
        if mounts.isStale, !agenda.scansDue.contains(.root) { try reviewMounts() }
        if isIdle { mounts.takeDuePolls().forEach(agenda.scan) }
    }

    func reviewMounts() throws {
        let changes = try mounts.review(scope: scope)
        for point in changes.abandoned {
            let files = try store.files(beneath: point).values.map(\.entry).sorted()
            for entry in try ledger.entries(files) { try records.forgetFile(of: entry) }
        }
        guard !changes.rescans.isEmpty else { return }
        changes.rescans.forEach(agenda.scan)
        for number in try store.entries(marked: .unsettled) { queues.unsettled.add(number) }
    }

    /// Takes from `recorded` every file that is found, or that cannot be told to be missing.
    private func walk(
        _ directory: Path, listed: Listing? = nil, recorded: inout [Path: (entry: Int, stampHash: UInt64)],
        changed: inout [(path: Path, inode: UInt64)]
    ) throws {
        guard !mounts.waits(directory) else {
            recorded = recorded.filter { !directory.contains($0.key) }
            return
        }
        let items: [DirectoryEntry]
        do {
            items = try listed?() ?? disk.list(directory, watching: true)
        } catch {
            guard let error = error as? SystemError, !error.isMissing, !error.isBlockedByNonDirectory else {
                return
            }
            // Any of them may have been saved unseen, and be saved again before the next scan can tell.
            for path in recorded.keys where directory.contains(path) {
                witness.noteScanned(changed: path, isRecorded: true)
            }
            recorded = recorded.filter { !directory.contains($0.key) }
            let name = directory.isRoot ? "the folder" : "\(directory)/"
            context.reporter.raise(.listing, at: directory, "Cannot list \(name): \(error.advice)")
            if error.isHardwareOrSpace {
                let retryMillis = context.uptime + 2000
                nextPollMillis = retryMillis
                absences.awaitRescan(at: retryMillis)
            }
            return
        }
        var unsyncedCount = 0
        let listing = Spellings.Listing(items.map(\.name))
        var ahead: [Path: Listing] = [:]
        for (index, item) in items.enumerated() {
            var path = directory.appending(item.name)
            if item.status.kind == .directory {
                path = try spellings.directory(path, in: listing)
            } else if item.status.kind == .file {
                var known = recorded.removeValue(forKey: path)
                if known == nil, !Names.isHidden(path) || scope.exclusion(of: path) == nil,
                    case let spelled = try spellings.file(path, in: listing), spelled != path
                {
                    known = recorded.removeValue(forKey: spelled)
                    path = try moves.followCaseOnlyRename(of: spelled, in: listing)
                }
                if known?.stampHash == FileStamp(item.status).hash { continue }
                witness.noteScanned(changed: path, isRecorded: known != nil)
                if agenda.isStarting, Staging.isTemporary(item.name) { try removeIfAbandoned(path) }
            }
            if let exclusion = rules.exclusion(of: path, item.status) {
                if exclusion != .hidden { unsyncedCount += 1 }
                if exclusion.needsAttention { unsynced.reportSkipped(path, exclusion) }
            } else if item.status.kind == .directory {
                if ahead.isEmpty { ahead = listAhead(items[index...], in: directory) }
                try walk(
                    path, listed: ahead.removeValue(forKey: path), recorded: &recorded, changed: &changed)
            } else {
                changed.append((path, item.status.inode))
            }
        }
        if unsyncedCount > 0 { unsynced.set(unsyncedCount, in: directory) }
    }

    /// The first of the directories among `items` that will be walked.
    private func listAhead(_ items: ArraySlice<DirectoryEntry>, in parent: Path) -> [Path: Listing] {
        // Such a directory must be watched under its recorded spelling, which only the walk finds.
        guard !spellings.isNeeded else { return [:] }
        var paths: [Path] = []
        for item in items where item.status.kind == .directory {
            let path = parent.appending(item.name)
            if rules.exclusion(of: path, item.status) == nil, !mounts.waits(path) { paths.append(path) }
            if paths.count == Scanner.mostListedAhead { break }
        }
        return Dictionary(zip(paths, disk.listings(of: paths))) { first, _ in first }
    }

    /// Removes a temporary file that a crash left among the notes.
    private func removeIfAbandoned(_ temporary: Path) throws {
        let isInUse = try ledger.entries(store.entries(marked: .busy)).contains { entry in
            entry.disk.intent?.temporary == temporary
                || entry.disk.leftovers.contains { $0.temporary == temporary }
        }
        if !isInUse { try? disk.remove(temporary) }
    }

    /// Without watches only scans see changes, and nothing sees reads.
    private func planPoll(after files: Int) {
        if let nextPollMillis, nextPollMillis <= context.uptime { self.nextPollMillis = nil }
        guard disk.lacksWatches else { return context.reporter.clear(.watching) }
        witness.startWatch()
        nextPollMillis = nextPollMillis ?? context.uptime + 1000 + Int64(files / 10)
        context.reporter.raise(
            .watching,
            "Not every directory can be watched, so the folder is polled. Raise fs.inotify.max_user_watches.")
    }
}

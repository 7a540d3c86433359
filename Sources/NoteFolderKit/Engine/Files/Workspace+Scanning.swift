import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore

extension Workspace {
    /// Compares the directories that are due with what is recorded beneath them, and watches them.
    func scan() throws {
        if scansDue.contains(.root) {
            lastScanMillis = context.uptime
            // The rules come before all that they govern.
            if try !noteIfAbsent(Names.ignoreFile) {
                try look(at: Names.ignoreFile, cause: LookQueue.Cause(at: context.uptime))
            }
            try refreshScope()
            try reviewMounts()
        }
        var due: Set<Path> = []
        for directory in scansDue {
            due.insert(try spellings.directory(directory))
            // One that has gone may have been recorded under another spelling.
            if !directory.isRoot { due.formUnion(try context.store.directories(spelledLike: directory)) }
        }
        scansDue = []
        var changed: [(path: Path, inode: UInt64)] = []
        var scanned = 0
        for top in due.sorted()
        where top.isRoot
            || !sequence(first: top.parent, next: { $0.isRoot ? nil : $0.parent }).contains(
                where: due.contains)
        {
            var recorded = try context.store.files(beneath: top)
            scanned += recorded.count
            context.reporter.clear(.listing, beneath: top)
            context.reporter.clear(.skipping, beneath: top)
            unsyncedCounts = unsyncedCounts.filter { !top.contains($0.key) }
            if top.isRoot || scope.exclusion(of: top, isDirectory: true) == nil {
                try walk(top, recorded: &recorded, changed: &changed)
            } else {
                unsyncedCounts[top.parent] = .some(nil)
                looks.add(top, now: context.uptime)
            }
            for (path, file) in recorded.sorted(by: { $0.key < $1.key })
            where scope.exclusion(of: path) == nil {
                if let entry = try ledger.entry(file.entry) { try noteAbsence(of: entry, isEmptied: false) }
            }
        }
        if due.contains(.root) { witness.noteScannedAll() }
        changed.sort { $0.path > $1.path }
        let known = try changed.filter { try !context.store.entries(withInode: $0.inode).isEmpty }
        try followMoves(to: known.reversed().map(\.path))
        backlog += changed.map(\.path)
        backlogTotal += changed.count
        planPoll(after: scanned)
        mounts.planPoll(after: scanned)
    }

    /// Plans the scans that mounts call for, when they change or because they give no events.
    func followMounts() throws {
        // A scan of the whole folder reviews them itself, once it has read the rules.
        if mounts.isStale, !scansDue.contains(.root) { try reviewMounts() }
        if backlog.isEmpty, hashings.isEmpty { scansDue.formUnion(mounts.takeDuePolls()) }
    }

    func reviewMounts() throws {
        let changes = try mounts.review(scope: scope)
        for point in changes.abandoned {
            let files = try context.store.files(beneath: point).values.map(\.entry).sorted()
            for entry in try ledger.entries(files) { try forgetFile(of: entry) }
        }
        guard !changes.rescans.isEmpty else { return }
        scansDue.formUnion(changes.rescans)
        for number in try context.store.entries(marked: .unsettled) { ledger.unsettled.add(number) }
    }

    func countUnsynced() -> Int {
        for (directory, count) in unsyncedCounts where count == nil {
            let count = unsyncedFiles(in: directory).count
            unsyncedCounts[directory] = count > 0 ? .some(count) : .none
        }
        return unsyncedCounts.values.reduce(0) { $0 + ($1 ?? 0) }
    }

    /// The unsynced files in one directory. A directory that is passed over counts as one.
    func unsyncedFiles(in directory: Path) -> [(path: Path, exclusion: Scope.Exclusion)] {
        ((try? disk.list(directory, watching: false)) ?? []).compactMap { item in
            let path = directory.appending(item.name)
            return exclusion(of: path, item.status).flatMap { $0 == .hidden ? nil : (path, $0) }
        }
    }

    func exclusion(of path: Path, _ status: FileStatus) -> Scope.Exclusion? {
        if let exclusion = scope.exclusion(of: path, isDirectory: status.kind == .directory) {
            return exclusion
        }
        if status.kind == .link || status.kind == .other { return .notRegular }
        return status.kind == .file && status.size > Limits.attachmentBytes ? .tooLarge : nil
    }

    /// Takes from `recorded` every file that is found, or that cannot be told to be missing.
    private func walk(
        _ directory: Path, recorded: inout [Path: (entry: Int, stampHash: UInt64)],
        changed: inout [(path: Path, inode: UInt64)]
    ) throws {
        guard !mounts.waits(directory) else {
            recorded = recorded.filter { !directory.contains($0.key) }
            return
        }
        let items: [DirectoryEntry]
        do {
            items = try disk.list(directory, watching: true)
        } catch {
            guard let error = error as? SystemError, !error.isMissing, !error.isBlockedByNonDirectory else {
                return
            }
            recorded = recorded.filter { !directory.contains($0.key) }
            let name = directory.isRoot ? "the folder" : "\(directory)/"
            context.reporter.raise(.listing, at: directory, "Cannot list \(name): \(error.advice)")
            if error.isHardwareOrSpace { nextPollMillis = context.uptime + 2000 }
            return
        }
        var unsynced = 0
        let listing = Spellings.Listing(items.map(\.name))
        for item in items {
            var path = directory.appending(item.name)
            if item.status.kind == .directory {
                path = try spellings.directory(path, in: listing)
            } else if item.status.kind == .file {
                var known = recorded.removeValue(forKey: path)
                if known == nil, !Names.isHidden(path),
                    case let spelled = try spellings.file(path, in: listing), spelled != path
                {
                    known = recorded.removeValue(forKey: spelled)
                    path = try followCaseOnlyRename(of: spelled, in: listing)
                }
                if known?.stampHash == FileStamp(item.status).hash { continue }
                if known != nil { witness.noteScanned(changed: path) }
                if isStarting, Staging.isTemporary(item.name) { try removeIfAbandoned(path) }
            }
            if let exclusion = exclusion(of: path, item.status) {
                if exclusion != .hidden { unsynced += 1 }
                if exclusion.needsAttention { reportSkipped(path, exclusion) }
            } else if item.status.kind == .directory {
                try walk(path, recorded: &recorded, changed: &changed)
            } else {
                changed.append((path, item.status.inode))
            }
        }
        if unsynced > 0 { unsyncedCounts[directory] = unsynced }
    }

    /// Removes a temporary file that a crash left among the notes.
    private func removeIfAbandoned(_ temporary: Path) throws {
        let isInUse = try ledger.entries(context.store.entries(marked: .busy)).contains { entry in
            entry.intent?.temporary == temporary || entry.leftovers.contains { $0.temporary == temporary }
        }
        if !isInUse { try? disk.remove(temporary) }
    }

    func reportSkipped(_ path: Path, _ exclusion: Scope.Exclusion) {
        context.reporter.raise(.skipping, at: path, "\(path) is not synced: \(exclusion.reason).")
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

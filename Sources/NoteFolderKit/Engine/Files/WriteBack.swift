import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

/// Makes the disk show what the nodes say.
///
/// It works in two steps around a commit. `prepare` writes new bytes to temporary files and logs an intent
/// for each; `perform` then takes the visible steps. A file that is swapped out becomes a `Leftover`, and
/// is reread before it is removed. docs/saves.md gives the state after a crash at each point.
final class WriteBack {
    enum Step {
        case move(Entry, to: Path)
        /// Carries out the entry's intent. The status is that of the temporary file.
        case write(Entry, FileStatus)
        case remove(Entry)
        /// Moves a complete attachment into place.
        case place(Entry, from: Path, to: Path)
    }

    private static let entriesPerTurn: Int = 1024
    private static let entriesPerUrgentTurn: Int = 4
    private static let bytesPerTurn: Int = 8 << 20
    /// After this many tries, about two seconds, a file is swapped out even under a writer.
    private static let triesUnderWriter: Int = 9

    let context: Context
    let ledger: Ledger
    let workspace: Workspace
    let transfers: Transfers
    let leftovers: Leftovers
    let failures: WriteFailures
    let vacancies: Vacancies
    /// Entries whose files a rename could not take to another file system.
    var crossings: Set<Int> = []
    /// While a catch-up is half done, two notes may only seem to want one name.
    var isCatchingUp: Bool = false

    var disk: any Disk { context.disk }

    init(workspace: Workspace, transfers: Transfers) throws {
        (self.workspace, self.transfers) = (workspace, transfers)
        (ledger, context) = (workspace.ledger, workspace.context)
        leftovers = Leftovers(workspace: workspace)
        failures = WriteFailures(ledger: workspace.ledger)
        vacancies = Vacancies(workspace: workspace, transfers: transfers, failures: failures)
        try recover()
    }

    /// - Parameter isUrgent: Whether a live edit is among the first, so that the rest should wait a turn.
    func prepare(isUrgent: Bool) throws -> [Step] {
        ledger.unsettled.admitDue(at: context.uptime)
        guard !ledger.unsettled.isEmpty, workspace.scansDue.isEmpty else { return [] }
        var steps: [Step] = []
        var planned: Set<Int> = []
        var bytes = 0
        vacancies.beginTurn()
        workspace.staging.beginTurn()
        for _ in 0..<(isUrgent ? WriteBack.entriesPerUrgentTurn : WriteBack.entriesPerTurn) {
            guard bytes < WriteBack.bytesPerTurn, let number = ledger.unsettled.next() else { break }
            guard let entry = try ledger.entry(number), entry.marks.contains(.unsettled),
                !planned.contains(number)
            else { continue }
            do {
                guard let step = try plan(for: entry) else { continue }
                if case .write(_, let status) = step { bytes += status.size }
                steps.append(step)
                planned.insert(number)
            } catch let error as SystemError {
                fail(entry, error)
            }
        }
        return steps
    }

    func fail(_ entry: Entry, _ error: SystemError) {
        let path = entry.wanted ?? entry.path
        failures.raise(error.advice, about: entry, at: path, isGrave: error.isHardwareOrSpace)
        // A new name wakes the entry by itself.
        wait(entry, longestMillis: error.refusesName ? 300_000 : 5000)
    }

    func wait(_ entry: Entry, longestMillis: Int64 = 1000) {
        ledger.unsettled.retry(entry.number, at: context.uptime, longestMillis: longestMillis)
    }

    /// The next thing to do for the entry. Nil if it is settled, or has been set to wait.
    private func plan(for entry: Entry) throws -> Step? {
        // The entry is queued again when its disk is back.
        if let path = entry.file?.path ?? entry.wanted, entry.file != nil || entry.isLive,
            workspace.mounts.waits(path)
        {
            return nil
        }
        guard try resolveCopies(of: entry), try resolveDepth(of: entry) else { return nil }
        let rivals = try ledger.rivals(of: entry)
        if !rivals.isEmpty {
            guard try resolveContest(of: entry, with: rivals) else { return nil }
        }
        var target = try ledger.target(of: entry, rivals: rivals)
        if entry.marks.contains(.dropped) { target = nil }

        guard let file = entry.file else {
            guard let target, workspace.scope.exclusion(of: target) == nil,
                entry.isAttachment || entry.node.version != .empty
            else {
                return try finish(entry)
            }
            // An untracked file at the target, or a sidecar, may yet turn out to be this note.
            guard !workspace.isStarting, try vacancies.isFree(target, for: entry),
                vacancies.claimDirectories(above: target)
            else { return waiting(entry) }
            guard entry.isAttachment else { return try stageText(of: entry, at: target) }
            return try transfers.completeFile(for: entry).map { .place(entry, from: $0, to: target) }
        }

        if workspace.scope.exclusion(of: file.path) != nil, entry.node.purged == nil {
            guard let target, workspace.scope.exclusion(of: target) == nil else { return try finish(entry) }
            // The note has left the part that is not synced. Its file comes along, to be looked at there.
            if try disk.status(of: file.path)?.kind == .file { return .move(entry, to: target) }
            try workspace.forgetFile(of: entry)
            return nil
        }
        if entry.marks.contains(.held) || workspace.absences[entry.number] != nil {
            if target == nil, entry.marks.contains(.held), try disk.status(of: file.path) == nil {
                try workspace.forgetFile(of: entry)
            }
            return nil
        }
        if target == file.path, entry.isAttachment || file.version == entry.node.version {
            return try finish(entry)
        }
        guard let status = try disk.status(of: file.path), FileStamp(status) == file.stamp else {
            workspace.looks.add(file.path, now: context.uptime)
            return waiting(entry)
        }
        var isLeaving = target == nil
        if let target, target != file.path {
            // A person has put this file in place of a directory, whose files are about to count as deleted.
            if file.path == entry.wanted, try workspace.hasAbsence(beneath: file.path) {
                return waiting(entry)
            }
            let isAway = workspace.mounts.waits(target)
            // A note that cannot take its new name goes on getting its text under the old one.
            let isStale = !entry.isAttachment && file.version != entry.node.version
            if !(isStale && (isAway || failures.contains(entry))) {
                guard !isAway else { return nil }
                guard try needsDetour(entry, from: file.path, to: target) else {
                    return .move(entry, to: target)
                }
                isLeaving = true
            }
        }
        if try disk.writers(of: file.path) == .present,
            entry.isAttachment || ledger.unsettled.attempts(of: entry.number) < WriteBack.triesUnderWriter
        {
            return waiting(entry)
        }
        guard isLeaving else { return try stageText(of: entry, at: file.path) }
        if try isAwaitingSuccessor(entry) { return nil }
        if target != nil, let blob = entry.node.blob {
            try workspace.staging.copy(file.path, to: Transfers.completePath(of: blob.id), replacing: true)
        }
        try intend(
            Intent(path: file.path, temporary: workspace.staging.temporary(for: file.path, isNew: false)),
            for: entry)
        return .remove(entry)
    }

    /// Whether no rename can take the file there, so that it must be removed and then written anew. That is so
    /// across file systems, and where the file stands in its own way: as `a` to `a/b`, or `a/b` to `a`.
    private func needsDetour(_ entry: Entry, from source: Path, to target: Path) throws -> Bool {
        if crossings.contains(entry.number) || source.contains(target) { return true }
        return try target.contains(source)
            && source.ancestors.filter(target.contains).allSatisfy { try disk.names(in: $0).count == 1 }
    }

    /// Moves that were each within the limits can together put a file past them. It then keeps the place that it
    /// has here, on every machine. Returns whether the entry can go on.
    private func resolveDepth(of entry: Entry) throws -> Bool {
        guard entry.isLive, entry.wanted == nil, let path = entry.file?.path,
            workspace.scope.exclusion(of: path) == nil
        else { return true }
        if isCatchingUp {
            wait(entry)
        } else {
            try ledger.rename(entry, to: path)
            context.reporter.report(
                .notice,
                "\(path) stays here, since moving its directory would make its path too deep or too long.",
                path: path)
        }
        return false
    }

    /// A copy that equals a version in a note's history is that version, and so follows its rename or
    /// deletion. Returns whether the entry can go on.
    private func resolveCopies(of entry: Entry) throws -> Bool {
        let (copy, isDeleted) = try (ledger.predecessor(of: entry), ledger.livesOnlyAsCopy(entry))
        guard copy != nil || isDeleted else { return true }
        if isCatchingUp {
            wait(entry)
        } else if isDeleted {
            try ledger.delete(entry, seen: entry.node.version)
        } else if let copy, try ledger.areCopies(entry, copy) {
            return try !ledger.uniteIfSafe(entry, copy)
        } else {
            return true
        }
        return false
    }

    /// Returns whether the entry can go on to take its name, plain or suffixed.
    private func resolveContest(of entry: Entry, with rivals: [Entry]) throws -> Bool {
        if isCatchingUp, entry.file?.path != entry.wanted {
            wait(entry)
            return false
        }
        for rival in rivals where !isCatchingUp && rival.intent == nil {
            if try ledger.areOne(entry, rival), try ledger.uniteIfSafe(entry, rival) { return false }
        }
        if !isCatchingUp, let copy = try ledger.copy(of: entry), try ledger.uniteIfSafe(entry, copy) {
            return false
        }
        for rival in rivals where !rival.marks.contains(.unsettled) {
            if let path = rival.file?.path, try path != ledger.target(of: rival) {
                try ledger.unsettle(rival)
            }
        }
        return true
    }

    /// An attachment's old version stays in place while the new one is on its way.
    private func isAwaitingSuccessor(_ entry: Entry) throws -> Bool {
        guard entry.isAttachment, !entry.isLive, let path = entry.file?.path else { return false }
        for successor in try ledger.entries(context.store.entries(wanting: path))
        where successor.isLive && successor.isAttachment && successor.file == nil
            && !successor.marks.contains(.dropped)
        {
            if try transfers.completeFile(for: successor) == nil, !successor.marks.contains(.dropped) {
                wait(entry, longestMillis: 5000)
                return true
            }
        }
        return false
    }

    private func stageText(of entry: Entry, at path: Path) throws -> Step? {
        try ledger.recordCostlyMerge(of: entry)
        let content = try ledger.content(of: entry)
        // Bytes that must differ are hashed later, while the disk is writing them.
        let digest = content.count == entry.file?.lineage.onDisk.size ? sha256(content[...]) : nil
        if digest != nil, digest == entry.file?.digest {
            entry.file?.lineage.relabel(as: entry.node.version)
            ledger.describeLater(entry)
            try finishWriting(entry)
            return nil
        }
        // After a detour, the old file is still at hand.
        let model = entry.file?.path ?? entry.leftovers.last?.temporary
        let temporary = workspace.staging.temporary(for: path, isNew: model == nil)
        let status = try disk.create(
            temporary, holding: content, like: model, modifiedNanos: modifiedNanos(for: entry))
        context.syncBeforeCommit(temporary)
        if entry.file == nil, ledger.roster.borrowed[entry.id]?.isReadOnly == true {
            try disk.setMode(status.mode & 0o444, of: temporary)
        }
        try intend(
            Intent(
                path: path, temporary: temporary, version: entry.node.version,
                digest: digest ?? sha256(content[...]),
                size: content.count), for: entry)
        return .write(entry, status)
    }

    private func intend(_ intent: Intent, for entry: Entry) throws {
        entry.intent = intent
        context.store.requireSync()
        try ledger.save(entry)
    }

    /// A new file is dated as its author left it. A replacement moves into a later second, since some
    /// editors notice nothing finer; in a burst, only past versions that somebody may have loaded.
    private func modifiedMillis(for entry: Entry) -> Int64 {
        let now = min(max(context.now.wallMillis, 0), .max / 2_000_000)
        guard let file = entry.file else {
            return min(max(entry.node.modified?.timeMillis ?? now, 0), now)
        }
        let old = file.stamp.modifiedNanos / 1_000_000
        guard old / 1000 >= now / 1000, old - now < 3_600_000 else { return now }
        let mayBeLoaded =
            file.lineage.onDisk.mayBeHeld || file.watch != workspace.witness.watch
            || workspace.witness.reads.wasRead(file.path)
        return mayBeLoaded || old - now < 1000 ? (old / 1000 + 1) * 1000 : old + 1
    }

    /// Random nanoseconds tell our time from any that the kernel would set, and from our last: Neovim
    /// overlooks a difference of exactly one second.
    private func modifiedNanos(for entry: Entry) -> Int64 {
        modifiedMillis(for: entry) * 1_000_000 + Int64.random(in: 1..<1_000_000, using: &context.random)
    }

    /// The file has the latest text, but may still have to move.
    func finishWriting(_ entry: Entry) throws {
        if entry.file?.path == entry.wanted { try finish(entry) } else { try ledger.unsettle(entry) }
    }

    private func waiting(_ entry: Entry) -> Step? {
        wait(entry)
        return nil
    }

    @discardableResult
    func finish(_ entry: Entry) throws -> Step? {
        entry.marks.remove(.unsettled)
        ledger.unsettled.finish(entry.number)
        crossings.remove(entry.number)
        failures.clear(entry)
        if entry.isAttachment { transfers.noteSettled(entry) }
        try ledger.save(entry)
        return nil
    }
}

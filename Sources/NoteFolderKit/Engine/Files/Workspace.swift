import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Follows the files in the folder, and records what people do to them.
///
/// Events and scans only say where to look. A look compares the file with its entry's `FileRecord`, and
/// finds a move, a save, a new file or a loss.
final class Workspace {
    /// A file that is missing or empty, and may be in the middle of a save or a move.
    struct Absence {
        let sinceMillis: Int64
        let isEmptied: Bool
    }

    private static let lookedAtPerTurn: Int = 512
    private static let rulesAwaitedMillis: Int64 = 100
    private static let readPerTurnBytes: Int = 4 << 20

    let context: Context
    let ledger: Ledger
    let witness: Witness
    let recorder: SaveRecorder
    let mounts: Mounts
    let spellings: Spellings
    let staging: Staging
    var scope: Scope
    var looks: LookQueue = LookQueue()

    var scansDue: Set<Path> = [.root]
    var nextPollMillis: Int64?
    /// When the whole folder was last scanned.
    var lastScanMillis: Int64 = 0
    /// What scans found changed, last first.
    var backlog: [Path] = []
    var backlogTotal: Int = 0
    var isStarting: Bool = true
    /// Whether no earlier run has scanned the folder.
    let isNewFolder: Bool
    /// How many unsynced files each directory holds. Nil means that it must be counted again.
    var unsyncedCounts: [Path: Int?] = [:]

    /// Paths that hold another note's file, while that path's own note has not turned up elsewhere.
    var unclearMoves: Set<Path> = []
    var absences: [Int: Absence] = [:]
    /// When the latest new file that is empty will have had its time to be filled.
    var emptyUntilMillis: Int64 = .min
    /// The absent entries by the digests of their files.
    var absentDigests: [Bytes: [Int]] = [:]
    var lookalikes: Lookalikes = Lookalikes()
    /// The paths that this turn is going to look at.
    var duePaths: [Path] = []
    var deletionGuard: DeletionGuard = DeletionGuard()
    var hasRecalledDeletions: Bool = false
    var hashings: [Hashing] = []
    var scopeIsStale: Bool = false
    /// Events beneath `.notefolder`, for the keeper of sidecars.
    var sidecarEvents: [DiskEvent] = []

    var disk: any Disk { context.disk }

    init(ledger: Ledger) throws {
        (self.ledger, context) = (ledger, ledger.context)
        witness = Witness(context: context)
        recorder = try SaveRecorder(ledger: ledger, witness: witness)
        mounts = try Mounts(context: context)
        (spellings, staging) = try (Spellings(context: context), Staging(context: context))
        scope = Scope(settings: context.settings)
        isNewFolder = try context.store.value(for: "scope") == nil
        for entry in try ledger.entries(context.store.entries(marked: .held)) { indexAbsent(entry) }
    }

    var nextDeadline: Int64? {
        if !scansDue.isEmpty || !backlog.isEmpty || !hashings.isEmpty || scopeIsStale || mounts.isStale {
            return 0
        }
        let grace = absences.values.lazy.map { $0.sinceMillis + LookQueue.graceMillis }.min()
        return [looks.nextDeadline, grace, nextPollMillis, mounts.nextPollMillis].compactMap { $0 }.min()
    }

    /// Whether everything that is ready has been recorded.
    var isSettled: Bool {
        scansDue.isEmpty && backlog.isEmpty && hashings.isEmpty && absences.isEmpty && !scopeIsStale
            && looks.nextDeadline ?? .max > max(context.uptime, emptyUntilMillis)
    }

    /// Takes in the disk's events.
    /// - Parameter placed: Paths that we have just moved files to or from, whose move events are ours.
    func observe(placed: Set<Path> = []) {
        let now = context.uptime
        for event in spellings.widening(disk.takeEvents()) {
            if event.kind == .overflow {
                witness.startWatch()
                looks.forgetWriters()
                scansDue.insert(.root)
                sidecarEvents.append(event)
            } else if Layout.home.contains(event.path) {
                if !event.kind.isRead { sidecarEvents.append(event) }
            } else if event.kind == .listed {
                witness.observe(event)
            } else if event.kind == .directoryChanged {
                if !Names.isHidden(event.path) { scansDue.insert(event.path) }
            } else if (event.kind == .movedHere || event.kind == .movedAway) && placed.contains(event.path) {
                continue
            } else if let exclusion = scope.exclusion(of: event.path) {
                witness.observeSideFile(event)
                guard exclusion != .hidden, !event.kind.isRead, event.kind != .modified else { continue }
                unsyncedCounts[event.path.parent] = .some(nil)
                if exclusion.needsAttention { looks.add(event.path, now: now) }
            } else {
                witness.observe(event)
                looks.note(event.kind, at: event.path, now: now)
            }
        }
    }

    /// Does a bounded part of the looking that is due.
    func work() throws {
        // A rule must hold for a file that is written just after it.
        if let cause = looks.take(Names.ignoreFile) {
            try followMoves(to: [Names.ignoreFile])
            try look(at: Names.ignoreFile, cause: cause)
            if looks.contains(Names.ignoreFile), cause.wasWritten,
                context.uptime - cause.sinceMillis < Workspace.rulesAwaitedMillis
            {
                return
            }
        }
        if scopeIsStale { try refreshScope() }
        if let nextPollMillis, nextPollMillis <= context.uptime { scansDue.insert(.root) }
        try followMounts()
        if !scansDue.isEmpty { try scan() }

        var due = try takeDueLooks()
        try followMoves(to: due.map(\.path))
        if due.count > Workspace.lookedAtPerTurn {
            for look in due[Workspace.lookedAtPerTurn...] {
                looks.postpone(look.path, look.cause, until: context.uptime)
            }
            due.removeSubrange(Workspace.lookedAtPerTurn...)
        }
        // Absences come first, since a new file may be one of them moved.
        let present = try due.filter { try !noteIfAbsent($0.path) }
        duePaths = present.map(\.path)
        for (path, cause) in present { try look(at: path, cause: cause) }

        // A live save is committed and sent on its own, ahead of the backlog.
        if due.isEmpty || due.allSatisfy({ !$0.cause.wasWritten }) {
            var (count, bytes) = (0, 0)
            while count < Workspace.lookedAtPerTurn, bytes < Workspace.readPerTurnBytes,
                let path = backlog.popLast()
            {
                count += 1
                if !looks.contains(path) {
                    bytes += try look(at: path, cause: LookQueue.Cause(at: context.uptime))
                }
            }
            try continueHashing()
        }
        if backlog.isEmpty && hashings.isEmpty {
            (backlog, backlogTotal) = ([], 0)
            if absences.isEmpty { lookalikes = Lookalikes() }
            try settleAbsences()
        }
    }

    /// Applies the settings, and the ignore rules as they were last recorded: the file itself may be half
    /// written or briefly missing.
    func refreshScope() throws {
        scopeIsStale = false
        var fresh = Scope(settings: context.settings)
        var text = Bytes()
        if let entry = try ledger.entry(withFileAt: Names.ignoreFile), let file = entry.file,
            !entry.isAttachment
        {
            text = try ledger.content(of: ledger.principal(of: entry), at: file.version)
            fresh.rules = IgnoreRules(parsing: text)
        }
        scope = fresh
        var summary = ByteWriter()
        summary.blob(text)
        summary.put(context.settings.excluded)
        summary.list(context.settings.attachmentExtensions) { $0.blob($1) }
        let mark = ID(hashing: summary.bytes).bytes
        guard try context.store.value(for: "scope") != mark else { return }
        try context.store.setValue(mark, for: "scope")
        var affected: [Int] = []
        try context.store.forEachEntry { entry in
            let isOut = entry.file.map { scope.exclusion(of: $0.path) != nil }
            if isOut == nil ? entry.isLive : isOut != entry.file?.isDormant { affected.append(entry.number) }
        }
        for entry in try ledger.entries(affected) {
            if let file = entry.file, scope.exclusion(of: file.path) != nil {
                entry.file?.isDormant = true
                entry.marks.remove(.held)
            }
            try ledger.unsettle(entry)
        }
        scansDue.insert(.root)
    }
}

import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Follows the files in the folder, and records in history what people do to them. `WriteBack` is the other
/// direction.
///
/// Events and scans only say where to look. A look compares the file with its entry's `FileRecord`, and finds
/// a move, a save, a new file or a loss.
package final class FileMirror: MirrorPart {
    private static let lookedAtPerTurn: Int = 512
    private static let rulesAwaitedMillis: Int64 = 100
    private static let readPerTurnBytes: Int = 4 << 20

    package let losses: Losses
    package let attachments: AttachmentFiles
    package let sidecars: Sidecars
    let workspace: Workspace
    let moves: Moves
    private let hasher: WholeFiles
    private let looker: Looker
    private let scanner: Scanner

    package init(context: DiskContext, ledger: Ledger, typing: Typing) throws {
        workspace = try Workspace(context: context, ledger: ledger, typing: typing)
        moves = Moves(workspace: workspace)
        let texts = TextFiles(workspace: workspace, moves: moves)
        hasher = WholeFiles(workspace: workspace, moves: moves)
        looker = Looker(workspace: workspace, moves: moves, texts: texts, hasher: hasher)
        scanner = Scanner(workspace: workspace, looker: looker, moves: moves)
        losses = Losses(workspace: workspace, scanner: scanner, moves: moves, texts: texts)
        attachments = try AttachmentFiles(workspace: workspace)
        sidecars = Sidecars(workspace: workspace)
    }

    /// The standing problems that the store can tell of, for a folder that is not running.
    package static func problems(in store: any CommonStore) throws -> [(path: Path, message: String)] {
        try Mounts.problems(in: store)
    }

    /// When `work` next has something to do.
    package var nextDeadline: Int64? {
        if hasBulkWork || mounts.isStale { return 0 }
        return [agenda.nextLookMillis, absences.nextDeadline, scanner.nextPollMillis, mounts.nextPollMillis]
            .compactMap { $0 }.min()
    }

    /// When `endTurn` next has something to do.
    package var idleDeadline: Int64? { witness.nextDeadline }

    /// Whether everything that is ready has been recorded.
    package var isSettled: Bool {
        !hasBulkWork && absences.isEmpty && !agenda.isStarting
            && agenda.nextLookMillis ?? .max > max(context.uptime, looker.waitsUntilMillis)
    }

    /// How far the files that a scan found, and the attachment that is being hashed, have been read.
    package var progress: (files: Transfer?, attachment: Transfer?) { (agenda.progress, hasher.progress) }

    /// Whether the first scan is over, and the rules for what travels are up to date.
    package var knowsItsFiles: Bool { !agenda.isStarting && !rules.isStale }

    package var hasBacklog: Bool { !agenda.backlog.isEmpty }

    /// How many files are waiting to be written.
    package var unwrittenCount: Int { queues.unsettled.count }

    /// Whether files are still being scanned or read.
    package var hasBulkWork: Bool {
        !agenda.scansDue.isEmpty || hasBacklog || !hasher.isIdle || rules.isStale
    }

    /// The note of a buffer which is being attached. See `AttachedNames`.
    package func note(openedAs path: Path, holding text: Bytes) throws -> Entry? {
        try AttachedNames(workspace: workspace).note(openedAs: path, holding: text)
    }

    /// The version that has the text of a buffer which is being attached. See `LiveEditors`.
    package func version(ofAttached text: Bytes, in note: Entry, isOpenElsewhere: Bool) throws -> Version {
        try LiveEditors(workspace: workspace).version(of: text, in: note, isOpenElsewhere: isOpenElsewhere)
    }

    /// The notes that are open in live editors. For the start, and whenever they have changed.
    package func noteOpen(_ notes: Set<ID>) throws {
        try LiveEditors(workspace: workspace).noteOpen(notes)
    }

    // MARK: A turn

    package func observe() {
        listener.observe()
    }

    /// Does a bounded part of the looking that is due.
    package func work() throws {
        // A rule must hold for a file that is written just after it.
        if let cause = agenda.takeLook(at: Names.ignoreFile) {
            try moves.followMoves(to: [Names.ignoreFile])
            try looker.look(at: Names.ignoreFile, cause: cause)
            if agenda.awaitsLook(Names.ignoreFile), cause.wasWritten,
                context.uptime - cause.sinceMillis < FileMirror.rulesAwaitedMillis
            {
                return
            }
        }
        if rules.isStale { try rules.refresh() }
        try scanner.planScans(isIdle: agenda.backlog.isEmpty && hasher.isIdle)
        if !agenda.scansDue.isEmpty { try scanner.scan() }

        var due = try looker.takeDueLooks()
        try moves.followMoves(to: due.map(\.path))
        if due.count > FileMirror.lookedAtPerTurn {
            for look in due[FileMirror.lookedAtPerTurn...] {
                agenda.postpone(look.path, look.cause, until: context.uptime)
            }
            due.removeSubrange(FileMirror.lookedAtPerTurn...)
        }
        // Absences come first, since a new file may be one of them moved.
        let present = try due.filter { try !looker.noteIfAbsent($0.path, wasWritten: $0.cause.wasWritten) }
        agenda.noteDue(present.map(\.path))
        for (path, cause) in present { try looker.look(at: path, cause: cause) }

        // A live save is committed and sent on its own, ahead of the backlog.
        if due.isEmpty || due.allSatisfy({ !$0.cause.wasWritten }) {
            var (count, bytes) = (0, 0)
            while count < FileMirror.lookedAtPerTurn, bytes < FileMirror.readPerTurnBytes,
                let path = agenda.takeFromBacklog()
            {
                count += 1
                if !agenda.awaitsLook(path) {
                    bytes += try looker.look(at: path, cause: LookQueue.Cause(at: context.uptime))
                }
            }
            try hasher.work()
        }
        if agenda.backlog.isEmpty && hasher.isIdle {
            agenda.noteBacklogDone()
            absences.forgetMatches()
            try losses.settleAbsences()
        }
        for path in moves.takeEntered() where !present.contains(where: { $0.path == path }) {
            try looker.look(at: path, cause: LookQueue.Cause(at: context.uptime))
        }
        if agenda.isStarting, agenda.backlog.isEmpty { try endStart() }
        if isSettled { try SharedRoots(workspace: workspace).remember() }
    }

    private func endStart() throws {
        agenda.endStart()
        queues.unsettled.admitDue(at: .max)
        let (notes, attachments) = try store.liveCounts()
        let found =
            counted(notes, "note") + (attachments > 0 ? " and \(counted(attachments, "attachment"))" : "")
        context.reporter.dropRoutineEvents(of: .saved)
        context.reporter.report(.scanned, "Found \(found).")
    }

    /// - Parameter isQuiet: Whether this turn has had no save or arrival to hurry for.
    package func endTurn(isQuiet: Bool) {
        witness.endTurn(isQuiet: isQuiet)
    }

    /// The turn has succeeded, and its warnings are about to go out.
    package func noteWarningsTold() {
        recorder.warnings.noteTold()
    }

    package func forgetToldWarnings() throws {
        try recorder.warnings.forgetTold()
    }

    // MARK: What no event tells of

    package func applySettings() throws {
        rules.markStale()
        try attachments.budget.settingsChanged()
    }

    /// Looks at every file, and tries again at once to write those that could not be.
    package func lookEverywhere() {
        agenda.scan(.root)
        queues.unsettled.admitDue(at: .max)
    }

    package func checkSurroundings() {
        mounts.markStale()
        attachments.budget.noteTimePassed()
    }

    package func noteHook(isRunning: Bool) {
        guard witness.reads.isHookRunning != isRunning else { return }
        listener.observe()
        witness.noteHook(isRunning: isRunning)
    }

    /// The ledger has been filled from a damaged history, whose moves the disk has seen already.
    package func noteSalvaged() {
        _ = queues.takeMovedDirectories()
    }

    /// Lets go of a borrowed note's file, which the next look records as a note of this machine's own.
    /// Returns false, and does nothing, while the file is still being written.
    package func release(_ entry: Entry) -> Bool {
        guard entry.disk.leftovers.isEmpty, entry.disk.intent == nil,
            entry.file == nil || entry.file?.version == entry.node.version
        else { return false }
        if let sidecar = entry.disk.sidecar { try? context.disk.remove(Sidecar.path(for: sidecar.notePath)) }
        if let path = entry.file?.path {
            if let mode = try? context.disk.status(of: path)?.mode {
                try? context.disk.setMode(mode | 0o200, of: path)
            }
            agenda.look(at: path)
            guard entry.isBorrowedAlone else { return true }
            context.reporter.report(
                .notice, "\(path) is no longer shared with you. You keep it as a plain note.", path: path)
        }
        return true
    }

    // MARK: What is not synced

    package func exclusion(of path: Path) -> Scope.Exclusion? {
        scope.exclusion(of: path)
    }

    /// Why no member syncs a file at this path. Nil if one would.
    package func groupExclusion(of path: Path) -> Scope.Exclusion? {
        scope.groupExclusion(of: path)
    }

    /// Whether moving this directory could change what is ignored inside it.
    package func rulesDependOnPlace(of directory: Path) -> Bool {
        scope.rules.dependOnPlace(of: directory)
    }

    /// Whether text under this name is merged here.
    package func mayBeNote(_ path: Path) -> Bool {
        scope.mayBeText(path)
    }

    package func countUnsynced() -> Int {
        unsynced.total()
    }

    package func hasRoom(for bytes: Int) -> Bool {
        context.hasRoom(for: bytes)
    }

    /// Files here that do not travel, and files elsewhere that are not held here.
    package func unsyncedFiles() throws -> [(path: Path, reason: String)] {
        var files = unsynced.all.map {
            (path: $0.path, reason: $0.exclusion.reason)
        }
        try store.forEachEntry { entry in
            guard entry.isLive, !entry.isHere else { return }
            let reason =
                scope.exclusion(of: entry.path)?.reason
                ?? (entry.disk.isDropped
                    ? "over the attachment budget; `notefolder fetch` gets it"
                    : "waiting for a machine that holds it")
            files.append((entry.path, "not held here: \(reason)"))
        }
        return files.sorted { $0.path < $1.path }
    }
}

import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore

/// The engine's parts, from one start until a stop or a fault, and the order of their work in a turn:
///
///     events → saves → messages → shares → temporary files → commit → swap files in → commit → send
final class Run {
    /// Sidecars wait for a pause this long, but no longer than `sidecarsLatestMillis`.
    private static let sidecarsPauseMillis: Int64 = 40
    /// The same where many are due, since bulk work comes in batches with gaps between them.
    private static let manySidecars: (count: Int, pauseMillis: Int64) = (256, 500)
    private static let sidecarsLatestMillis: Int64 = 2000
    private static let restMillis: Int64 = 2000

    let context: Context
    let ledger: Ledger
    let workspace: Workspace
    let transfers: Transfers
    let shares: Shares
    let exchange: Exchange
    let writeBack: WriteBack
    let sidecars: Sidecars
    let guesses: Guesses
    let scrubber: Scrubber
    var needsTurn: Bool = true

    /// When a record was last added or a file last written.
    private var activeMillis: Int64
    /// When a turn last did bulk work.
    private var bulkMillis: Int64 = .min / 2
    private var sidecarsWaitingSince: Int64?
    private var restDueMillis: Int64?
    private var progressToldMillis: Int64

    init(context: Context) throws {
        self.context = context
        for directory in [Layout.temporaries, Layout.attachments, Sidecar.directory] {
            try context.makeDirectories(directory)
        }
        try Ledger.adoptIdentity(in: context)
        ledger = try Ledger(context: context)
        try ledger.announceName()
        try ledger.announceFormat()
        guesses = Guesses(ledger: ledger)
        workspace = try Workspace(ledger: ledger)
        transfers = try Transfers(workspace: workspace)
        shares = try Shares(workspace: workspace)
        ledger.rosterChanged = true
        try shares.update()
        exchange = try Exchange(transfers: transfers, shares: shares)
        writeBack = try WriteBack(workspace: workspace, transfers: transfers)
        sidecars = Sidecars(workspace: workspace)
        scrubber = try Scrubber(context: context)
        (activeMillis, progressToldMillis) = (context.uptime, context.uptime)
        try context.commit()
        ledger.endTurn(resting: false)
    }

    var isSettled: Bool { workspace.isSettled && ledger.unsettled.isEmpty && !workspace.isStarting }

    var nextDeadline: Int64? {
        guard !needsTurn else { return 0 }
        return [
            workspace.nextDeadline, ledger.unsettled.nextDeadline, writeBack.leftovers.nextDeadline,
            transfers.nextDeadline, exchange.nextDeadline, sidecars.lookDeadline, sidecarsDeadline,
            workspace.witness.nextDeadline, restDueMillis, scrubber.retryMillis, shares.nextDeadline,
        ].compactMap { $0 }.min()
    }

    func applySettings() throws {
        workspace.scopeIsStale = true
        try transfers.budget.settingsChanged()
    }

    func turn(inbox: inout [(peer: ID, input: Exchange.Input)]) throws {
        needsTurn = false
        let before = ledger.end
        try workspace.recorder.warnings.forgetTold()
        workspace.observe()
        let touchesFiles =
            !inbox.isEmpty || workspace.nextDeadline ?? .max <= context.uptime
            || ledger.unsettled.nextDeadline != nil
        guard !touchesFiles || context.disk.isInPlace else { throw FolderGone() }

        let steps = try context.store.reading { try takeIn(&inbox) }
        try commit()

        try writeBack.perform(steps)
        if ledger.end != before || !steps.isEmpty { activeMillis = context.uptime }
        if max(ledger.end.position - before.position, steps.count) > 16 { bulkMillis = context.uptime }
        try doTrailingWork()
        try shares.update()
        if context.store.hasUncommittedWrites || activeMillis == context.uptime, restDueMillis != 0 {
            restDueMillis = context.uptime + Run.restMillis
        }
        try commit()
        try context.store.reading { try exchange.pump(isSettled: isSettled && !sidecars.isAuditing) }
        if !exchange.isCatchingUp { try guesses.reportNew() }
        reportProgress()
        try restIfDue()
        workspace.recorder.warnings.noteTold()
    }

    /// Makes a command's records durable, and the roster's effects immediate.
    func commitCommand() throws {
        try shares.update()
        try commit()
        needsTurn = true
    }

    func finish() throws {
        try workspace.recorder.warnings.forgetTold()
        try writeBack.leftovers.checkDue(hurrying: true)
        while !ledger.undescribed.isEmpty {
            try sidecars.write()
            ledger.endTurn(resting: false)
        }
        try commit()
        try tidyStore(hurrying: true)
    }

    /// Records what has happened here and elsewhere, and prepares the files that must follow.
    private func takeIn(_ inbox: inout [(peer: ID, input: Exchange.Input)]) throws -> [WriteBack.Step] {
        try writeBack.leftovers.checkDue()
        try workspace.work()
        if workspace.isStarting, workspace.backlog.isEmpty { try endStart() }
        let isUrgent = try receive(&inbox)
        try transfers.work()
        shares.isLevelWithMembers = !exchange.isCatchingUp && exchange.links.contains(where: \.isMember)
        try shares.update()
        if writeBack.isCatchingUp, !exchange.isCatchingUp { ledger.unsettled.admitDue(at: .max) }
        writeBack.isCatchingUp = exchange.isCatchingUp
        return try writeBack.prepare(isUrgent: isUrgent)
    }

    /// A live edit that passed a catch-up gets a turn to itself. Returns whether this is one.
    private func receive(_ inbox: inout [(peer: ID, input: Exchange.Input)]) throws -> Bool {
        func isPush(_ item: (peer: ID, input: Exchange.Input)) -> Bool {
            if case .message(let bytes) = item.input { Message.isPush(bytes) } else { false }
        }
        let pushes = inbox.filter(isPush)
        let taken = pushes.isEmpty ? inbox : pushes
        inbox = pushes.isEmpty ? [] : inbox.filter { !isPush($0) }
        for (peer, input) in taken { try exchange.handle(input, from: peer) }
        return !pushes.isEmpty
    }

    private func commit() throws {
        let rosterChanged = ledger.rosterChanged
        if rosterChanged { try describeAudiences() }
        try context.commit()
        writeBack.leftovers.removeDiscarded()
        guard rosterChanged else { return }
        ledger.rosterChanged = false
        try exchange.updatePeers()
        do {
            try ledger.saveMembers()
            context.reporter.clear(.writing, at: Layout.members)
        } catch let error as SystemError {
            context.reporter.raise(
                .writing, at: Layout.members, "Cannot write \(Layout.members): \(error.advice)")
        }
    }

    /// Sidecars name a note's guests.
    private func describeAudiences() throws {
        for note in Set(ledger.roster.loans.values.map(\.note)).sorted() {
            guard let entry = try ledger.entry(id: note).map(ledger.principal), entry.file != nil else {
                continue
            }
            ledger.describeLater(entry)
            try ledger.save(entry)
        }
    }

    private func endStart() throws {
        workspace.isStarting = false
        ledger.unsettled.admitDue(at: .max)
        let (notes, attachments) = try (
            context.store.tally(of: .note).live,
            context.store.attachmentEntries().isEmpty ? 0 : context.store.tally(of: .attachment).live
        )
        let found =
            counted(notes, "note") + (attachments > 0 ? " and \(counted(attachments, "attachment"))" : "")
        context.reporter.dropRoutineEvents(of: .saved)
        context.reporter.report(.scanned, "Found \(found).")
    }

    private var isBulk: Bool { !workspace.backlog.isEmpty || exchange.isBusy }

    private var sidecarsDeadline: Int64? {
        guard let due = ledger.undescribed.nextDeadline else { return nil }
        guard !isBulk else { return max(due, activeMillis + Run.sidecarsLatestMillis) }
        if ledger.undescribed.count > Run.manySidecars.count,
            bulkMillis + Run.manySidecars.pauseMillis > context.uptime
        {
            return bulkMillis + Run.manySidecars.pauseMillis
        }
        let pause = activeMillis + Run.sidecarsPauseMillis
        return max(due, min(pause, (sidecarsWaitingSince ?? pause) + Run.sidecarsLatestMillis))
    }

    private func doTrailingWork() throws {
        workspace.witness.endTurn(isQuiet: activeMillis < context.uptime)
        if activeMillis < context.uptime, sidecars.lookDeadline ?? .max <= context.uptime {
            try sidecars.look()
        }

        if ledger.undescribed.isEmpty || isBulk {
            sidecarsWaitingSince = nil
        } else {
            sidecarsWaitingSince = sidecarsWaitingSince ?? context.uptime
        }
        if sidecarsDeadline ?? .max <= context.uptime { try sidecars.write() }
        if try scrubber.isRetryDue
            || (ledger.undescribed.isEmpty && restDueMillis != nil && scrubber.hasNewWork())
        {
            restDueMillis = 0
        }
    }

    private func restIfDue() throws {
        let isResting = restDueMillis ?? .max <= context.uptime
        ledger.endTurn(resting: isResting)
        guard isResting else { return }
        restDueMillis = nil
        try tidyStore(hurrying: false)
        context.reporter.reportTotals()
        guesses.releaseMemory()
        context.compressor.releaseMemory()
        context.outbox.append(.wentIdle)
    }

    private func tidyStore(hurrying: Bool) throws {
        try context.store.setNumber(workspace.countUnsynced(), for: "unsynced")
        try context.store.setNumber(Review(run: self).items().count, for: "review")
        try context.commit()
        try scrubber.work(hurrying: hurrying)
        try context.store.rest()
    }

    private func reportProgress() {
        guard context.uptime - progressToldMillis >= 1000 else { return }
        progressToldMillis = context.uptime
        guard let transfer = Status.transfers(of: self).first(where: { !$0.path.isRoot }), transfer.total > 0
        else { return }
        context.reporter.report(.progress, "\(transfer.activity): \(transfer.done * 100 / transfer.total)%")
    }
}

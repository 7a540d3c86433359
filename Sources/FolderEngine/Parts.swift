import Basics
import FolderAPI
import FolderHistory
import FolderIO
import FolderMirror
import FolderSync
import NoteStore
import SyncCore

/// The engine's parts, from one start until a stop or a fault, and the order of their work in a turn:
///
///     events → saves → messages → typing → mailboxes → shares → temporary files → commit → swap files in → commit → send
final class Parts {
    typealias Inbox = [(peer: ID, input: Exchange.Input)]

    /// After this long without work, caches are emptied and the store is tidied.
    private static let restMillis: Int64 = 2000
    /// After this many records the rest comes as soon as their sidecars are written, since there is much to tidy.
    private static let manyRecords: Int = 1024
    private static let littleBytes: Int = 1 << 20

    let surroundings: Surroundings
    let history: History
    let mirror: FileMirror
    let writeBack: WriteBack
    let transfers: Transfers
    let exchange: Exchange
    let partners: Partners
    let mailboxes: Mailboxes
    private let scrubber: Scrubber
    private let archiver: Archiver
    private var pace: SidecarPace
    private var needsTurn: Bool = true
    private var openNotes: Set<ID>?
    private var restDueMillis: Int64?
    /// What the loaded histories took after the last rest.
    private var restingBytes: Int = 0
    /// Where the log ended then.
    private var restingPosition: Int
    private var progressToldMillis: Int64

    var context: Context { surroundings.context }
    var store: Store { surroundings.store }
    var ledger: Ledger { history.ledger }
    var typing: Typing { surroundings.typing }
    private var sidecars: Sidecars { mirror.sidecars }

    init(in surroundings: Surroundings) throws {
        self.surroundings = surroundings
        let (context, store, outbox) = (surroundings.context, surroundings.store, surroundings.outbox)
        try surroundings.files.makeOwnDirectories()
        try Ledger.adoptIdentity(
            in: store, context: context, rosterCopy: RosterFile(context: surroundings.files).read)
        let ledger = try Ledger(context: context, store: store)
        try ledger.announceFiles()
        try ledger.announceName()
        try ledger.announceFormat()
        history = try History(
            ledger: ledger, buffers: surroundings.buffers, typing: surroundings.typing,
            catalogues: surroundings.catalogues)
        mirror = try FileMirror(context: surroundings.files, ledger: ledger, typing: surroundings.typing)
        transfers = Transfers(context: context, outbox: outbox, storage: mirror.attachments)
        mailboxes = Mailboxes(
            ledger: ledger, store: store, outbox: outbox, transfers: transfers, files: mirror,
            storage: mirror.attachments)
        try surroundings.mailboxes.map(mailboxes.adopt)
        partners = try Partners(
            ledger: ledger, store: store, outbox: outbox, files: mirror, storage: mirror.attachments)
        exchange = try Exchange(
            ledger: ledger, store: store, outbox: outbox, files: mirror, transfers: transfers,
            partners: partners,
            relay: LiveRelay(ledger: ledger, typing: surroundings.typing, outbox: outbox, partners: partners))
        writeBack = try WriteBack(mirror: mirror, fetcher: transfers)
        try surroundings.typing.recordLeftovers(in: ledger)
        scrubber = try Scrubber(in: surroundings)
        archiver = try Archiver(in: surroundings, startingAt: context.uptime + Parts.restMillis)
        restingPosition = ledger.end.position
        (pace, progressToldMillis) = (SidecarPace(at: context.uptime), context.uptime)
        try surroundings.commit()
        ledger.endTurn(resting: false)
    }

    var isSettled: Bool { mirror.isSettled && writeBack.isSettled && !typing.isDue }

    var nextDeadline: Int64? {
        guard !needsTurn else { return 0 }
        return [
            mirror.nextDeadline, mirror.idleDeadline, writeBack.nextDeadline, sidecars.lookDeadline,
            sidecarsDeadline,
            transfers.nextDeadline, exchange.nextDeadline, partners.nextDeadline, restDueMillis,
            scrubber.retryMillis, typing.nextDeadline, context.reporter.nextDeadline, mailboxes.nextDeadline,
            archivingDeadline,
        ].compactMap { $0 }.min()
    }

    /// The long work that is under way.
    var progress: [Transfer] {
        let (files, attachment) = mirror.progress
        return (files.map { [$0] } ?? []) + exchange.progress + (attachment.map { [$0] } ?? [])
            + transfers.progress
    }

    func requestLevel() {
        exchange.requestLevel()
        typing.hurry()
        needsTurn = true
    }

    /// Returns whether it ended in a rest.
    @discardableResult
    func turn(inbox: inout Inbox) throws -> Bool {
        needsTurn = false
        let (before, hasMessages) = (ledger.end, !inbox.isEmpty)
        try mirror.forgetToldWarnings()
        mirror.observe()
        let touchesFiles =
            hasMessages || mirror.nextDeadline ?? .max <= context.uptime || writeBack.hasWork
            || typing.isDue || mailboxes.nextDeadline ?? .max <= context.uptime
        guard !touchesFiles || surroundings.disk.isInPlace else { throw FolderGone() }
        let steps = try store.reading { try takeIn(&inbox) }
        try commit()
        try writeBack.perform()
        pace.noteWork(records: ledger.end.position - before.position, files: steps, at: context.uptime)
        let isPause = try doTrailingWork(isAnswering: hasMessages)
        try partners.update()
        if store.hasUncommittedWrites || pace.activeMillis == context.uptime, restDueMillis != 0 {
            restDueMillis = context.uptime + Parts.restMillis
        }
        try commit()
        try store.reading {
            try typing.catchUp(with: ledger)
            try exchange.pump(isSettled: isSettled && !sidecars.isAuditing)
        }
        if mailboxes.relax(isSettled: isSettled) { needsTurn = true }
        context.reporter.reportTyping(dueBy: context.uptime)
        if !isCatchingUp { try history.guesses.reportNew() }
        reportProgress()
        if isPause, surroundings.outbox.isEmpty { try store.prepareForSave() }
        let hasRested = try restIfDue()
        mirror.noteWarningsTold()
        return hasRested
    }

    func noteOpenNotes() throws {
        guard case let open = typing.openNotes, open != openNotes else { return }
        try mirror.noteOpen(open)
        openNotes = open
    }

    /// For before a command, which should see all that has been typed.
    func recordTyping() throws {
        typing.hurry()
        try typing.recordDue(in: ledger)
    }

    /// Makes a command's records durable, and the roster's effects immediate.
    func commitCommand() throws {
        try partners.update()
        try commit()
        needsTurn = true
    }

    /// A command that has only read leaves nothing to tidy, unless it has loaded much.
    func endCommand() {
        ledger.endCommand()
        guard ledger.documentBytes > restingBytes + Parts.littleBytes else { return }
        restDueMillis = restDueMillis ?? context.uptime + Parts.restMillis
    }

    func finish() throws {
        try mirror.forgetToldWarnings()
        try writeBack.checkLeftovers(hurrying: true)
        while sidecars.dueCount > 0 {
            try sidecars.write()
            ledger.endTurn(resting: false)
        }
        try mailboxes.save(isFinal: true)
        try commit()
        try tidyStore(hurrying: true)
    }

    /// Records what has happened here and elsewhere, and prepares the files that must follow. Returns their
    /// number.
    private func takeIn(_ inbox: inout Inbox) throws -> Int {
        try writeBack.checkLeftovers()
        try noteOpenNotes()
        try mirror.work()
        let isUrgent = try receive(&inbox)
        try typing.recordDue(in: ledger)
        try transfers.work()
        try mailboxes.work(isScanning: mirror.hasBulkWork)
        try partners.work(isCatchingUp: isCatchingUp, isLevelWithMembers: exchange.isLevelWithMembers)
        return try writeBack.prepare(isUrgent: isUrgent, isCatchingUp: isCatchingUp)
    }

    /// A live edit that passed a catch-up gets a turn to itself. Returns whether this is one.
    private func receive(_ inbox: inout Inbox) throws -> Bool {
        func isPush(_ item: Inbox.Element) -> Bool {
            if case .message(let bytes) = item.input { Message.isPush(bytes) } else { false }
        }
        // Not while a link has come or gone: what that turn sent for the old link would go out on the new one.
        let hasOnlyMessages = inbox.allSatisfy { if case .message = $0.input { true } else { false } }
        let pushes = hasOnlyMessages ? inbox.filter(isPush) : []
        let taken = pushes.isEmpty ? inbox : pushes
        inbox = pushes.isEmpty ? [] : inbox.filter { !isPush($0) }
        for (peer, input) in taken { try exchange.handle(input, from: peer) }
        return !pushes.isEmpty
    }

    private func commit() throws {
        try store.finishCheck()
        let rosterChanged = ledger.rosterChanged
        if rosterChanged { try sidecars.noteRosterChanged() }
        try mailboxes.save()
        try surroundings.commit()
        writeBack.noteCommitted()
        guard rosterChanged else { return }
        ledger.noteRosterApplied()
        try exchange.updatePeers()
        try RosterFile(context: surroundings.files).write(ledger.rosterCopy())
    }

    private var isCatchingUp: Bool { exchange.isCatchingUp || mailboxes.isCatchingUp }

    private var isBulk: Bool { mirror.hasBacklog || exchange.isBusy || mailboxes.isCatchingUp }

    private var sidecarsDeadline: Int64? {
        sidecars.writeDeadline.map {
            pace.deadline(for: sidecars.dueCount, due: $0, isBulk: isBulk, at: context.uptime)
        }
    }

    /// Work that is not due while anything else goes on.
    private var archivingDeadline: Int64? { restDueMillis == nil ? archiver.nextDeadline : nil }

    /// Returns whether sidecars were written, which happens in pauses between saves.
    private func doTrailingWork(isAnswering: Bool) throws -> Bool {
        let isQuiet = pace.activeMillis < context.uptime
        mirror.endTurn(isQuiet: isQuiet)
        if isQuiet, sidecars.lookDeadline ?? .max <= context.uptime {
            try sidecars.look(isAnswering: isAnswering)
        }
        pace.noteWaiting(sidecars.dueCount > 0 && !isBulk, at: context.uptime)
        let isPause = sidecarsDeadline ?? .max <= context.uptime
        if isPause { try sidecars.write() }
        let hasDoneMuch = !isBulk && isQuiet && ledger.end.position - restingPosition >= Parts.manyRecords
        if try scrubber.isRetryDue
            || (sidecars.dueCount == 0 && restDueMillis != nil && (hasDoneMuch || scrubber.hasNewWork()))
        {
            restDueMillis = 0
        }
        return isPause
    }

    private func restIfDue() throws -> Bool {
        var isResting = restDueMillis ?? .max <= context.uptime
        if isResting || archivingDeadline ?? .max <= context.uptime {
            try archiver.work()
            // The last volume leaves as much to tidy as any other work.
            isResting = isResting || archiver.nextDeadline == nil
        }
        ledger.endTurn(resting: isResting, catchingUp: isCatchingUp)
        guard isResting else { return false }
        (restDueMillis, restingBytes, restingPosition) = (nil, ledger.documentBytes, ledger.end.position)
        try tidyStore(hurrying: false)
        context.reporter.reportTotals()
        history.guesses.releaseMemory()
        surroundings.outbox.releaseMemory()
        return true
    }

    private func tidyStore(hurrying: Bool) throws {
        // For the status of a folder that is not running.
        try exchange.noteSightings()
        for peer in exchange.peers where peer.role == .guest {
            try store.setNumber(partners.countUnsent(to: peer.machine.id), for: "unsent \(peer.machine.id)")
        }
        try store.setNumber(mirror.countUnsynced(), for: "unsynced")
        try store.setNumber(history.openItems().count, for: "review")
        try surroundings.commit()
        try scrubber.work(hurrying: hurrying)
        try store.rest()
    }

    private func reportProgress() {
        guard context.uptime - progressToldMillis >= 1000 else { return }
        progressToldMillis = context.uptime
        guard let transfer = progress.first(where: { !$0.path.isRoot }), transfer.total > 0
        else { return }
        context.reporter.report(.progress, "\(transfer.activity): \(transfer.done * 100 / transfer.total)%")
    }
}

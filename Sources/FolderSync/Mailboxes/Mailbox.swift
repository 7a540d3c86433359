import Basics
import FolderAPI
import FolderHistory
import MailboxCore
import NoteStore
import SyncCore

/// Decides what to ask of one mailbox next. One operation is under way at a time.
///
/// Text travels in rounds: list, collect, then post. Attachments use the time between rounds, a piece at a time.
final class Mailbox {
    private enum Phase { case resting, listing, collecting, posting }

    /// Saves that follow each other closely share a segment.
    private static let ownDelayMillis: Int64 = 1000
    /// What came over a link is likely to be posted by its author.
    private static let relayedDelayMillis: Int64 = 30_000
    /// A round waits up to this long for a scan, so that a first upload is a few large segments.
    private static let scanMillis: Int64 = 30_000
    /// Something that cannot be read may be half written, so it is news only after this long.
    private static let shortfallMillis: Int64 = 60_000
    /// How often one object is read back, to find what has rotted where nobody reads.
    private static let scrubMillis: Int64 = 3_600_000

    let place: Bytes
    /// Whether rounds come by themselves, and whether there may be any at all.
    var mode: (polls: Bool, isPaused: Bool) = (false, false)
    /// Whether a person is waiting. That ends once the mailbox is level with this machine, or has failed.
    private(set) var isUrgent: Bool = false

    let station: Station
    let collector: Collector
    let shelf: PieceShelf
    private let inspector: Inspector
    private let poster: Poster
    private let outbox: Outbox
    private let transfers: Transfers
    private var phase: Phase = .resting
    private var pending: (ticket: UInt64, errand: Errand, result: StorageResult?)?
    private var pace: PollPace = PollPace()
    private var setbacks: (log: Setbacks, files: Setbacks) = (Setbacks(), Setbacks())
    private var postDueMillis: Int64?
    private var seenLogEnd: Int
    private var scanSinceMillis: Int64?
    private var scrubDueMillis: Int64
    private var tallyBefore: Tally = Tally()
    private var reachedMillis: Int64?
    private var shortfall: (message: String, sinceMillis: Int64)?
    private var isServingFiles: Bool = false

    private var context: Context { station.context }
    private var id: ID { ID(hashing: place) }
    private var isActive: Bool { !mode.isPaused && (mode.polls || isUrgent) }

    init(
        place: Bytes, station: Station, outbox: Outbox, transfers: Transfers, files: any LocalFiles,
        storage: any AttachmentStorage
    ) {
        (self.place, self.station, self.outbox, self.transfers) = (place, station, outbox, transfers)
        (collector, inspector) = (Collector(station: station, files: files), Inspector(station: station))
        poster = Poster(station: station, inspector: inspector)
        shelf = PieceShelf(station: station, storage: storage) { [unowned transfers] blob, piece, bytes in
            try transfers.receive(.piece(blob: blob, piece: piece, bytes), from: ID(hashing: place))
        }
        (seenLogEnd, scrubDueMillis) = (
            station.ledger.end.position, station.context.uptime + Mailbox.scrubMillis
        )
    }

    var nextDeadline: Int64? {
        if let pending { return pending.result == nil ? nil : 0 }
        guard isActive else { return isServingFiles ? 0 : nil }
        guard phase == .resting, seenLogEnd == station.ledger.end.position else { return 0 }
        let files = shelf.hasWork || !isServingFiles ? 0 : shelf.auditDueMillis
        return min(
            roundDueMillis, postDueMillis ?? .max,
            isReached ? max(files, setbacks.files.notBeforeMillis) : .max)
    }

    /// Has a round start now, and everything checked that a poll leaves out.
    func hurry() {
        isUrgent = true
        setbacks.log.hurry()
        setbacks.files.hurry()
        pace.bringForward(to: 0)
        collector.forgive()
        shelf.audit()
        collector.news.hasFiles = true
    }

    /// A person has named the place: it may be filled, and what has been waited for in vain is done without.
    func confirm() {
        (station.mayFill, station.isProved, collector.isForcing) = (
            true, false, station.state.isWaiting
        )
        for index in station.state.holdings.indices { station.state.holdings[index].check = .doubted }
        // What is under way may be with a server or password that is no longer in use.
        (pending, phase) = (nil, .resting)
        collector.endRound()
        pace.bringForward(to: 0)
        (setbacks.log, setbacks.files) = (Setbacks(), Setbacks())
    }

    func receive(_ result: StorageResult, for ticket: UInt64) {
        if pending?.ticket == ticket { pending?.result = result }
    }

    /// - Parameter isScanning: Whether many files are yet to be recorded.
    func work(isScanning: Bool) throws {
        do {
            if let (_, errand, result) = pending, let result {
                pending = nil
                try errand.then(result.get())
                if phase == .resting { setbacks.files = Setbacks() }
            }
            try noteNewRecords()
            serveFiles(isReached && isActive && setbacks.files.notBeforeMillis <= context.uptime)
            guard pending == nil, isActive, let errand = try nextErrand(isScanning: isScanning) else {
                return
            }
            let ticket = context.randomBits()
            pending = (ticket, errand, nil)
            outbox.add(.store(StorageCall(place: place, ticket: ticket, operation: errand.operation)))
        } catch let fault as StorageFault {
            if phase == .resting {
                setbacks.files.note(fault, at: context.uptime)
            } else {
                setbacks.log.note(fault, at: context.uptime)
            }
            phase = .resting
            collector.endRound()
            serveFiles(false)
            tell()
        }
    }

    /// Ends the urgency if nothing more can be done. Returns whether it did.
    /// - Parameter isSettled: Whether every save is recorded, and all that arrived is written.
    func relax(isSettled: Bool) -> Bool {
        guard isUrgent else { return false }
        let isIdle = pending == nil && phase == .resting
        let isLevel =
            isIdle && isReached && isServingFiles && !shelf.hasWork && postDueMillis == nil
            && pace.dueMillis > 0
            && seenLogEnd == station.ledger.end.position && isSettled && transfers.isIdle
        let hasFailed = [setbacks.log, setbacks.files].contains { $0.exhaustsPatience(at: context.uptime) }
        guard isLevel || (isIdle && hasFailed) || mode.isPaused else { return false }
        (station.state.problem, station.state.reachedMillis) = (
            problem, reachedMillis ?? station.state.reachedMillis
        )
        (isUrgent, station.mayFill, station.recoveryKey, collector.isForcing) = (false, false, nil, false)
        return true
    }

    func save(isFinal: Bool) throws {
        // An idle poll writes nothing to the disk.
        if station.hasChanged || isFinal, let reachedMillis { station.state.reachedMillis = reachedMillis }
        try station.save()
    }

    func status() throws -> MailboxStatus {
        var status = try MailboxStatus(place: place, state: station.state, store: station.store)
        if let reachedMillis { status.lastReached = Timestamp(wallMillis: reachedMillis) }
        status.missing = transfers.parkedPaths
        let circle = station.circle
        let strangers = station.listing.keys.filter { circle.signer(of: $0) == nil }.map(\.writer)
        status.strangers = Set(strangers).subtracting(circle.former).count
        return status
    }

    func close() throws {
        serveFiles(false)
        try station.forget()
    }

    private var isReached: Bool { reachedMillis != nil && setbacks.log.fault == nil }

    private var problem: String? {
        (setbacks.log.fault ?? setbacks.files.fault)?.message ?? shortfall?.message
    }

    private var roundDueMillis: Int64 {
        let due = setbacks.log.fault == nil ? pace.dueMillis : setbacks.log.notBeforeMillis
        return max(due, scanSinceMillis.map { $0 + Mailbox.scanMillis } ?? 0)
    }

    private func serveFiles(_ serves: Bool) {
        guard serves != isServingFiles else { return }
        isServingFiles = serves
        shelf.cancelRequests()
        if serves { transfers.attach(shelf, as: id) } else { transfers.disconnected(id) }
    }

    private func noteNewRecords() throws {
        if case let end = station.ledger.end.position, end != seenLogEnd {
            let isOwn = try !station.store.ownRecordEntries(after: seenLogEnd).isEmpty
            schedulePost(after: isOwn ? Mailbox.ownDelayMillis : Mailbox.relayedDelayMillis)
            seenLogEnd = end
        }
        let hasFinishedFiles = station.state.hasUntoldFiles && !shelf.hasWork
        if phase == .resting, setbacks.log.fault == nil, hasFinishedFiles || !station.complaints.isEmpty {
            schedulePost(after: 0)
        }
        guard phase == .resting, let due = postDueMillis, isUrgent || due <= context.uptime else { return }
        postDueMillis = nil
        if try poster.hasNews() { pace.bringForward(to: 0) }
    }

    private func schedulePost(after millis: Int64) {
        postDueMillis = min(postDueMillis ?? .max, context.uptime + millis)
    }

    private func nextErrand(isScanning: Bool) throws -> Errand? {
        switch phase {
        case .resting:
            scanSinceMillis = isScanning ? scanSinceMillis ?? context.uptime : nil
            guard roundDueMillis <= context.uptime else {
                guard isServingFiles else { return nil }
                let errand = try shelf.next(isWhole: shortfall == nil)
                if errand == nil, !shelf.hasWork { setbacks.files = Setbacks() }
                if errand == nil { try noteNewRecords() }
                tell()
                return errand
            }
            (phase, scanSinceMillis, tallyBefore) = (.listing, nil, station.state.tally)
            pace.noteRoundBegun()
            return station.mayFill ? Errand(.prepare) { _ in } : list()
        case .listing: return list()
        case .collecting:
            if let errand = try collector.next() { return errand }
            guard !collector.isTaking else { return nil }
            phase = .posting
            collector.endRound()
            inspector.beginRound()
            poster.beginRound()
            return try nextErrand(isScanning: isScanning)
        case .posting:
            try poster.discountPurged()
            if let errand = try inspector.next() ?? poster.next(isUrgent: isUrgent) { return errand }
            try endRound()
            return nil
        }
    }

    private func list() -> Errand {
        Errand(.list(.log)) { [unowned self] answer in
            let named = (answer.listing ?? []).compactMap { object in
                ObjectName(parsing: object.name).map { ($0, object) }
            }
            station.listing = Dictionary(named) { first, _ in first }
            if scrubDueMillis <= context.uptime, !station.state.holdings.isEmpty {
                scrubDueMillis = context.uptime + Mailbox.scrubMillis
                station.state.holdings[context.random(in: 0...station.state.holdings.count - 1)].check =
                    .doubted
                collector.forgive()
            }
            collector.beginRound()
            phase = .collecting
        }
    }

    private func endRound() throws {
        let now = context.uptime
        (phase, setbacks.log, reachedMillis) = (.resting, Setbacks(), context.now.wallMillis)
        pace.noteRound(wasIdle: station.state.tally == tallyBefore, at: now)
        shortfall = collector.shortfall.map { ($0, shortfall?.sinceMillis ?? now) }
        station.state.isWaiting = shortfall != nil
        if inspector.takeLosses() || !station.state.doubtedPieces.isEmpty && collector.news.hasSegments {
            shelf.audit()
        }
        if collector.news.hasSegments { shelf.isStale = true }
        if collector.news.hasFiles {
            shelf.noteNewFiles()
            serveFiles(false)
        }
        collector.news = (false, false)
        try noteNewRecords()
        tell()
    }

    /// Whoever is waiting gets the problem as an answer instead.
    private func tell() {
        let isLasting = shortfall.map { context.uptime - $0.sinceMillis >= Mailbox.shortfallMillis } ?? false
        guard !isUrgent, problem != station.state.problem,
            problem == nil || isLasting || setbacks.log.isWorthTelling || setbacks.files.isWorthTelling
        else { return }
        // The words for one cause may differ from try to try.
        if let problem, station.state.problem?.prefix(16) != problem.prefix(16) {
            context.reporter.report(.problem, MailboxStatus.sentence(about: place, problem))
        } else if problem == nil {
            context.reporter.report(.notice, MailboxStatus.sentence(about: place, "It works again."))
        }
        station.state.problem = problem
    }
}

import Basics
import FolderAPI
import FolderEngine
import PeerLink
import SyncCore

/// `sync`: ends once every machine and mailbox that can be reached is level with this one, and fails if the files here
/// are not.
struct SyncJob: Job {
    private static let progressMillis: Int64 = 250

    private let timeoutMillis: Int64?
    private var reach: ReachTimer
    private var round: MailboxRound
    private var mailboxes: [MailboxStatus]?
    private var linked: Set<ID> = []
    private var level: Set<ID> = []
    /// With several machines, a second round hands each what the first brought from the others.
    private var isLastRound = false
    private var progressAtMillis: Int64
    /// Since when the exchange has been held up here, and since when only files have been waited for.
    private var stoppedSinceMillis: Int64?
    private var delayedSinceMillis: Int64?

    var deadline: Int64? { min(progressAtMillis, timeoutMillis ?? .max) }

    init(timeoutSeconds: Int?, in folder: RunningFolder, at now: Now) throws {
        try folder.requireUnpaused()
        guard !folder.partners.isEmpty || folder.hasMailboxes else {
            throw Failure("No machine is paired, so there is nobody to sync with. Run `notefolder pair`.")
        }
        timeoutMillis = timeoutSeconds.map { now.uptimeMillis + Int64(Int32(clamping: $0)) * 1000 }
        progressAtMillis = now.uptimeMillis + SyncJob.progressMillis
        reach = ReachTimer(in: folder, at: now)
        // Some saves cause no event, such as one through a hard link.
        folder.engine.lookEverywhere()
        round = try MailboxRound(in: folder, at: now)
    }

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        try folder.requireUnpaused()
        let partners = folder.partners
        let connected = Set(partners.map(\.id).filter(folder.isConnected))
        if !connected.isSubset(of: linked) { startRound(in: folder) }
        if !linked.subtracting(connected).isSubset(of: level) { reach = ReachTimer(in: folder, at: now) }
        linked = connected
        if mailboxes == nil, let outcome = try round.outcome(in: folder) {
            mailboxes = outcome.mailboxes
            // Linked machines get what was collected.
            if folder.hasMailboxes, !isLastRound { startRound(in: folder) }
        }
        if !folder.needsTurn { level.formUnion(connected.filter(folder.engine.isLevel)) }

        let behind = partners.filter { connected.contains($0.id) && !level.contains($0.id) }
        let absent = partners.filter { !connected.contains($0.id) && !level.contains($0.id) }
        let isOverdue = now.uptimeMillis >= timeoutMillis ?? .max
        if behind.isEmpty, let mailboxes,
            isOverdue || !absent.contains(where: { reach.mayStillLink($0.id, in: folder, at: now) })
        {
            guard !level.isEmpty || mailboxes.contains(where: { $0.problem == nil }) else {
                throw folder.unreachable(absent, mailboxes: mailboxes)
            }
            if connected.isEmpty || connected.count + mailboxes.count < 2 || isLastRound || isOverdue {
                if try filesAreInStep(in: folder, at: now, isOverdue: isOverdue) {
                    return SyncOutcome {
                        $0.level = partners.filter { level.contains($0.id) }.map(\.name)
                        ($0.unreachable, $0.mailboxes) = (absent.map(\.name), mailboxes)
                    }
                }
            } else {
                startRound(in: folder)
                isLastRound = true
                // A mailbox that has just failed is not waited for twice.
                let working = mailboxes.filter { $0.problem == nil }.map(\.place)
                round = try MailboxRound(in: folder, at: now) { working.forEach($0.hurry) }
                self.mailboxes = nil
            }
        } else if isOverdue {
            if let stoppage = try folder.engine.shortfall.stoppage { throw stoppage }
            let late = (behind.map(\.name.printable) + (mailboxes == nil ? ["a mailbox"] : [])).joined(
                separator: ", ")
            throw Failure(
                "The time ran out before \(late) was in sync. See `notefolder status`, or allow more time.")
        }
        if now.uptimeMillis >= progressAtMillis {
            progressAtMillis = now.uptimeMillis + SyncJob.progressMillis
            try failIfStopped(in: folder, at: now)
            interim(try folder.status(StatusRequest(), at: now))
        }
        return nil
    }

    /// False while files may yet be written.
    /// - Throws: A failure that names the files, once there is no more point in waiting.
    private mutating func filesAreInStep(in folder: RunningFolder, at now: Now, isOverdue: Bool) throws
        -> Bool
    {
        let shortfall = try folder.engine.shortfall
        let since = delayedSinceMillis ?? now.uptimeMillis
        delayedSinceMillis = since
        let mayPass = !shortfall.delays.isEmpty || !folder.engine.isSettled
        if mayPass, !isOverdue, now.uptimeMillis - since < RequestQueue.patienceMillis { return false }
        if let failure = shortfall.failure { throw failure }
        return true
    }

    /// On a full disk no machine ever becomes level.
    private mutating func failIfStopped(in folder: RunningFolder, at now: Now) throws {
        let stoppage = try folder.engine.shortfall.stoppage
        stoppedSinceMillis = stoppage == nil ? nil : stoppedSinceMillis ?? now.uptimeMillis
        guard let since = stoppedSinceMillis, now.uptimeMillis - since >= RequestQueue.patienceMillis else {
            return
        }
        if let stoppage { throw stoppage }
    }

    private mutating func startRound(in folder: RunningFolder) {
        level = level.filter { !folder.isConnected($0) }
        isLastRound = false
        folder.engine.requestLevel()
        folder.requestTurn()
    }

}

/// Dials every machine, and decides how long one that has not answered is waited for.
struct ReachTimer {
    private static let connectingMillis: Int64 = 5000
    /// A machine whose old address fails may yet be found at a new one, or may dial us.
    private static let findingMillis: Int64 = 1500

    private let startMillis: Int64

    init(in folder: RunningFolder, at now: Now) {
        startMillis = now.uptimeMillis
        folder.network.dialNow()
    }

    func mayStillLink(_ id: ID, in folder: RunningFolder, at now: Now) -> Bool {
        let waitedMillis = now.uptimeMillis - startMillis
        if case .connecting = folder.network.linkState(of: id) {
            return waitedMillis < ReachTimer.connectingMillis
        }
        return waitedMillis < ReachTimer.findingMillis
    }
}

extension RunningFolder {
    func unreachable(_ machines: [Machine], mailboxes: [MailboxStatus] = []) -> Failure {
        guard mailboxes.isEmpty else {
            return Failure(mailboxes.compactMap(\.complaint).joined(separator: "\n"))
        }
        let reasons = machines.map { "\($0.name.printable): \(detail(of: $0.id) ?? "the link closed"). " }
        return Failure(
            "No paired machine can be reached. \(reasons.joined())Start `notefolder watch` there, "
                + "or give its address with `notefolder peers address NAME HOST:PORT`.")
    }
}

extension SyncRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        try SyncJob(timeoutSeconds: timeoutSeconds, in: folder, at: now)
    }
}

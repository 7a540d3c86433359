import Basics
import FolderAPI
import FolderEngine

/// `fetch`: asks the engine for an attachment until it is here.
struct FetchJob: Job {
    private static let askMillis: Int64 = 100
    /// A transfer that makes no progress for this long is given up on.
    private static let stallMillis: Int64 = 20_000

    private let request: FetchRequest
    private let reach: ReachTimer
    private let round: MailboxRound
    private var progress: (transfers: [Transfer], sinceMillis: Int64)
    private(set) var deadline: Int64?

    init(_ request: FetchRequest, in folder: RunningFolder, at now: Now) throws {
        self.request = request
        // The attachment is asked for before a mailbox can find that nothing is wanted of it.
        _ = try folder.engine.perform(request, at: now)
        round = try MailboxRound(in: folder, at: now)
        reach = ReachTimer(in: folder, at: now)
        progress = ([], now.uptimeMillis)
    }

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        guard now.uptimeMillis >= deadline ?? 0 else { return nil }
        deadline = now.uptimeMillis + FetchJob.askMillis
        let reply = try folder.engine.perform(request, at: now)
        if reply.isHere { return reply }
        folder.requestTurn()
        try folder.requireUnpaused()
        guard try round.outcome(in: folder) != nil else {
            progress.sinceMillis = now.uptimeMillis
            interim(try folder.status(StatusRequest(), at: now))
            return nil
        }
        let partners = folder.partners
        if partners.contains(where: { folder.isConnected($0.id) }) {
            let status = try folder.status(StatusRequest(), at: now)
            if status.transfers != progress.transfers {
                progress = (status.transfers, now.uptimeMillis)
            }
            interim(status)
        } else if !partners.contains(where: { reach.mayStillLink($0.id, in: folder, at: now) }) {
            throw folder.unreachable(partners)
        }
        let mayBeOffered =
            reply.isReachable
            || partners.contains { reach.mayStillLink($0.id, in: folder, at: now) }
        guard mayBeOffered, now.uptimeMillis - progress.sinceMillis < FetchJob.stallMillis else {
            throw Failure(
                "No linked machine is sending \(reply.path). Start `notefolder watch` on "
                    + "one that holds it, and look at `notefolder status` for what else may be in the way.")
        }
        return nil
    }
}

extension FetchRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        try FetchJob(self, in: folder, at: now)
    }
}

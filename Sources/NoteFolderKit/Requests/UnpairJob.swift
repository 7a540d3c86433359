import Basics
import FolderAPI
import FolderEngine
import SyncCore

/// `unpair`. Nothing that a machine posted is taken once it is removed, so the mailboxes are collected from first: a
/// lost laptop's last notes may be only there. Afterwards the removal is posted.
private struct UnpairJob: Job {
    /// A mailbox that does not answer holds the removal up no longer than this, at each of the two steps.
    private static let patienceMillis: Int64 = 5000

    private let request: UnpairRequest
    private var round: MailboxRound
    private var reply: Unpairing?
    private(set) var deadline: Int64?

    init(_ request: UnpairRequest, in folder: RunningFolder, at now: Now) throws {
        (self.request, deadline) = (request, now.uptimeMillis + UnpairJob.patienceMillis)
        round = try MailboxRound(in: folder, at: now)
    }

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        guard try round.outcome(in: folder) != nil || now.uptimeMillis >= deadline ?? 0 else { return nil }
        if let reply { return folder.needsTurn ? nil : reply }
        reply = try folder.engine.perform(request, at: now)
        round = try MailboxRound(in: folder, at: now)
        deadline = now.uptimeMillis + UnpairJob.patienceMillis
        return nil
    }
}

extension UnpairRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        guard folder.hasMailboxes, try folder.engine.peer(named: name).role == .member else {
            return Settling(
                result: try folder.engine.perform(self, at: now),
                deadline: now.uptimeMillis + RequestQueue.patienceMillis)
        }
        return try UnpairJob(self, in: folder, at: now)
    }
}

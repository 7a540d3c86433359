import Basics

/// `fetch`: asks the engine for an attachment until it is here.
struct FetchJob: Job {
    private static let askMillis: Int64 = 100
    /// A transfer that makes no progress for this long is given up on.
    private static let stallMillis: Int64 = 20_000

    private let request: JSON
    private let reach: ReachTimer
    private var progress: (transfers: JSON, sinceMillis: Int64)
    private(set) var deadline: Int64?

    init(_ request: JSON, in session: Session, at now: Now) {
        self.request = request
        reach = ReachTimer(in: session, at: now)
        progress = ([], now.uptimeMillis)
    }

    mutating func advance(in session: Session, at now: Now, interim: (JSON) -> Void) throws -> JSON? {
        guard now.uptimeMillis >= deadline ?? 0 else { return nil }
        deadline = now.uptimeMillis + FetchJob.askMillis
        let reply = try session.engine.perform(request, at: now)
        if reply["held"] == true { return reply }
        session.needsTurn = true
        try session.requireUnpaused()
        let partners = session.partners
        if partners.contains(where: { session.isConnected($0.id) }) {
            let status = try session.status(["command": "status"], at: now)
            if status["transfers"] != progress.transfers {
                progress = (status["transfers"], now.uptimeMillis)
            }
            interim(status)
        } else if !partners.contains(where: { reach.mayStillLink($0.id, in: session, at: now) }) {
            throw session.unreachable(partners)
        }
        let mayBeOffered =
            reply["reachable"] != false
            || partners.contains { reach.mayStillLink($0.id, in: session, at: now) }
        guard mayBeOffered, now.uptimeMillis - progress.sinceMillis < FetchJob.stallMillis else {
            throw Failure(
                "No linked machine is sending \((reply["path"].bytes ?? []).printable). Start `notefolder watch` on "
                    + "one that holds it, and look at `notefolder status` for what else may be in the way.")
        }
        return nil
    }
}

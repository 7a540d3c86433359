/// Bounds how often strangers can claim the person's attention. Keys cost nothing, so it counts by address.
package struct InvitationGate {
    package static let lifeMillis: Int64 = 60_000
    package static let waitingLimit: Int = 4
    package static let windowMillis: Int64 = 600_000
    package static let limitPerHost: Int = 4
    package static let limit: Int = 12

    private var recent: [(host: String, millis: Int64)] = []

    package init() {}

    /// Whether to show an invitation from `host`, given the hosts whose invitations are waiting.
    package mutating func admits(from host: String, waiting: [String], at now: Int64) -> Bool {
        recent.removeAll { now - $0.millis >= InvitationGate.windowMillis }
        guard waiting.count < InvitationGate.waitingLimit, !waiting.contains(host),
            recent.count < InvitationGate.limit,
            recent.count(where: { $0.host == host }) < InvitationGate.limitPerHost
        else { return false }
        recent.append((host, now))
        return true
    }
}

/// Judges from times alone whether a link still works, with as few wake-ups as possible.
///
/// A link in doubt is kept while a new one is dialed beside it. TCP's retries grow far apart during an
/// outage, so a new connection is often through seconds before the old one stirs.
package struct Liveness {
    package static let heartbeatMillis: Int64 = 9000
    package static let doubtMillis: Int64 = 11_000
    package static let silenceMillis: Int64 = 14_000
    /// How long an answer to a probe, or TCP's acknowledgement of a message, may take.
    package static let replyMillis: Int64 = 1500

    private var heardMillis: Int64
    private var sentMillis: Int64
    private var replyDueMillis: Int64?
    private var deliveryCheckMillis: Int64?
    private var isUndelivered: Bool = false
    private var lastMessageMillis: Int64 = 0

    package init(at now: Int64) {
        heardMillis = now
        sentMillis = now
    }

    package mutating func heard(at millis: Int64) {
        heardMillis = millis
    }

    package mutating func sentHeartbeat(at now: Int64) {
        sentMillis = now
    }

    package mutating func sentMessage(at now: Int64) {
        (sentMillis, lastMessageMillis) = (now, now)
        deliveryCheckMillis = deliveryCheckMillis ?? now + Liveness.replyMillis
    }

    package mutating func sentProbe(at now: Int64) {
        sentMillis = now
        replyDueMillis = replyDueMillis ?? now + Liveness.replyMillis
    }

    package mutating func probeAnswered() {
        replyDueMillis = nil
    }

    /// Asks `isRetrying` about TCP's state, but only a while after a message was sent.
    package mutating func checkDelivery(at now: Int64, isRetrying: () -> Bool) {
        guard let due = deliveryCheckMillis, now >= due else { return }
        isUndelivered = isRetrying()
        let isSettled = !isUndelivered && now - lastMessageMillis >= Liveness.replyMillis
        deliveryCheckMillis = isSettled ? nil : now + Liveness.replyMillis
    }

    /// True from half the interval on. A process that is awake anyway sends early, so that all
    /// its links, and both ends of each, come to share one wake-up.
    package func wantsHeartbeat(at now: Int64) -> Bool { now - sentMillis >= Liveness.heartbeatMillis / 2 }

    package func isInDoubt(at now: Int64) -> Bool { isUndelivered || now >= doubtStartMillis }

    package func isDead(at now: Int64) -> Bool { now - heardMillis >= Liveness.silenceMillis }

    package func nextDeadline(after now: Int64) -> Int64 {
        let verdict = doubtStartMillis > now ? doubtStartMillis : heardMillis + Liveness.silenceMillis
        return min(sentMillis + Liveness.heartbeatMillis, verdict, deliveryCheckMillis ?? .max)
    }

    private var doubtStartMillis: Int64 { min(heardMillis + Liveness.doubtMillis, replyDueMillis ?? .max) }
}

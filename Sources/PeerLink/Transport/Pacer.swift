/// Limits how much history and attachment data is on its way, so that a live message is never far behind it.
///
/// TCP fills every buffer on the path, which on a slow link holds many seconds. So probes go out between the data.
/// Each reply shows that all before it has arrived, and how long that took. The window grows while replies are
/// prompt, at most to double in a round trip, and shrinks while they are late.
package struct Pacer {
    private struct Probe {
        let bytes: Int
        let sentMillis: Int64
        let isOwn: Bool
    }

    private static let windowRange: ClosedRange<Int> = (12 << 10)...(16 << 20)
    /// A reply is late if it takes this much longer than the quickest did.
    private static let queueMillis: Int64 = 400
    /// After such a pause, the link may be another.
    private static let idleMillis: Int64 = 2000

    /// A reply over a fast link is awaited this long, while the window is still smaller than this.
    private static let prompt: (millis: Int64, windowBytes: Int) = (3, 1 << 20)

    private var windowBytes: Int = Pacer.windowRange.lowerBound
    private var unconfirmedBytes: Int = 0
    private var unprobedBytes: Int = 0
    private var probes: [Probe] = []
    private var quickestMillis: Int64?
    private var repliedMillis: Int64 = 0

    package init() {}

    /// Whether to send a probe before more data.
    package var wantsProbe: Bool { unprobedBytes >= windowBytes / 4 }

    /// Until when a reply may be about to come that would widen a narrow window. A sender that looked for replies
    /// only between long turns of work would take a turn for each doubling.
    package var promptReplyMillis: Int64? {
        guard windowBytes < Pacer.prompt.windowBytes, quickestMillis ?? 0 <= Pacer.prompt.millis else {
            return nil
        }
        return probes.last.map { $0.sentMillis + Pacer.prompt.millis }
    }

    /// How much may be sent at once now.
    package mutating func room(at now: Int64) -> Int {
        if probes.isEmpty, now - repliedMillis > Pacer.idleMillis {
            windowBytes = Pacer.windowRange.lowerBound
        }
        return max(0, min(windowBytes - unconfirmedBytes, windowBytes / 4))
    }

    package mutating func noteSent(_ bytes: Int) {
        unconfirmedBytes += bytes
        unprobedBytes += bytes
    }

    /// Replies are told apart only by their order, so this must hear of every probe.
    /// - Parameter isOwn: Whether `wantsProbe` asked for it.
    package mutating func noteProbe(isOwn: Bool, at now: Int64) {
        probes.append(Probe(bytes: unprobedBytes, sentMillis: now, isOwn: isOwn))
        unprobedBytes = 0
    }

    /// Returns whether it answers a probe that `wantsProbe` asked for.
    package mutating func noteReply(at now: Int64) -> Bool {
        guard !probes.isEmpty else { return false }
        let probe = probes.removeFirst()
        let trip = now - probe.sentMillis
        let quickest = min(quickestMillis ?? trip, trip)
        let slack = max(Pacer.queueMillis - (trip - quickest), -Pacer.queueMillis / 2)
        if slack < 0 || unconfirmedBytes >= windowBytes / 2 {
            windowBytes += probe.bytes * Int(slack) / Int(Pacer.queueMillis)
            windowBytes = min(max(windowBytes, Pacer.windowRange.lowerBound), Pacer.windowRange.upperBound)
        }
        unconfirmedBytes -= probe.bytes
        (quickestMillis, repliedMillis) = (quickest, now)
        return probe.isOwn
    }
}

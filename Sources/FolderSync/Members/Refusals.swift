import SyncCore

/// Makes sure that a record which was refused on one link is asked for again. The reason may pass: what it
/// builds on may come from a third machine, or a later version may understand it.
///
/// The stored cursor stays before the first such record, so every new link offers it again. On this link it is
/// asked for again once more has been learned, at growing intervals.
struct Refusals {
    private static let firstWaitMillis: Int64 = 1000
    private static let longestWaitMillis: Int64 = 600_000

    /// How long our own log was when a record was refused. Nil if none has been since the last request.
    private var logEnd: Int?
    private var notBeforeMillis: Int64 = 0
    private var waitMillis: Int64 = Refusals.firstWaitMillis

    /// Whether the stored cursor must stay where it is.
    var holdsCursor: Bool { logEnd != nil }

    mutating func noteRefusal(logEnd end: Cursor, now: Int64) {
        guard logEnd == nil else { return }
        (logEnd, notBeforeMillis) = (end.position, now + waitMillis)
        waitMillis = min(2 * waitMillis, Refusals.longestWaitMillis)
    }

    /// When to ask again. Nil until our log has grown.
    func retryMillis(logEnd end: Cursor) -> Int64? {
        logEnd.flatMap { $0 < end.position ? notBeforeMillis : nil }
    }

    mutating func noteRetry() {
        logEnd = nil
    }
}

import MailboxCore

/// When a mailbox is next asked: soon after something has happened, and less and less often while nothing does.
struct PollPace {
    private static let shortestMillis: Int64 = 2000
    private static let longestMillis: Int64 = 60_000

    private(set) var dueMillis: Int64 = 0
    private var gapMillis: Int64 = PollPace.shortestMillis

    mutating func noteRoundBegun() {
        dueMillis = .max
    }

    /// A round that was asked for during this one stays due.
    mutating func noteRound(wasIdle: Bool, at now: Int64) {
        gapMillis = wasIdle ? min(gapMillis * 3 / 2, PollPace.longestMillis) : PollPace.shortestMillis
        bringForward(to: now + gapMillis)
    }

    mutating func bringForward(to millis: Int64) {
        dueMillis = min(dueMillis, millis)
    }
}

/// The failures of one shelf since its last success.
struct Setbacks {
    private static let longestMillis: Int64 = 300_000
    /// A person who is waiting is told of a passing fault after this many tries, or if the wait would be longer than
    /// `longestUrgentMillis`.
    private static let mostUrgentTries: Int = 6
    private static let longestUrgentMillis: Int64 = 30_000

    private(set) var fault: StorageFault?
    private(set) var notBeforeMillis: Int64 = 0
    private var count: Int = 0
    /// What the storage asked for, which not even a person overrides.
    private var askedUntilMillis: Int64 = 0

    /// A fault that may pass is no news until it has lasted.
    var isWorthTelling: Bool { fault.map { !$0.mayPass || count >= 3 } ?? false }

    mutating func note(_ fault: StorageFault, at now: Int64) {
        self.fault = fault
        askedUntilMillis = now + fault.retryAfterMillis
        let waitMillis = min((fault.mayPass ? 250 : 2000) << min(count, 16), Setbacks.longestMillis)
        (notBeforeMillis, count) = (max(now + waitMillis, askedUntilMillis), count + 1)
    }

    mutating func hurry() {
        (notBeforeMillis, count) = (askedUntilMillis, 0)
    }

    func exhaustsPatience(at now: Int64) -> Bool {
        guard let fault else { return false }
        return notBeforeMillis - now > Setbacks.longestUrgentMillis
            || (count > 0 && (!fault.mayPass || count >= Setbacks.mostUrgentTries))
    }
}

import Basics

/// When to dial a machine again: within two seconds for as long as it is likely to come back soon,
/// and after that seldom, since a machine that returns dials out by itself.
package struct Backoff {
    package static let eagerMillis: Int64 = 600_000
    package static let eagerDelayMillis: Int64 = 2000
    package static let longestDelayMillis: Int64 = 30_000
    private static let firstDelayMillis: Int64 = 100

    package private(set) var dueMillis: Int64
    package private(set) var startMillis: Int64
    private var delayMillis: Int64 = Backoff.firstDelayMillis

    /// The first dial is due at once.
    package init(at now: Int64) {
        dueMillis = now
        startMillis = now
    }

    /// Records a dial. Jitter only ever shortens the wait, and keeps two machines out of step.
    package mutating func dialed(at now: Int64, using random: inout some RandomNumberGenerator) {
        dueMillis = now + delayMillis - .random(in: 0...delayMillis / 4, using: &random)
        let isEager = now - startMillis < Backoff.eagerMillis
        delayMillis = min(delayMillis * 2, isEager ? Backoff.eagerDelayMillis : Backoff.longestDelayMillis)
    }

    /// After a link that did not last: eager again, yet not at once, so that a faulty link cannot spin.
    package mutating func renew(at now: Int64) {
        startMillis = now
        delayMillis = min(delayMillis, Backoff.eagerDelayMillis)
        dueMillis = min(dueMillis, now + delayMillis)
    }

    package mutating func postpone(until millis: Int64) {
        dueMillis = max(dueMillis, millis)
    }
}

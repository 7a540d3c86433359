/// Keeps one link between two machines although both dial. The one with the lower id, the arbiter,
/// selects a connection and numbers it; the other follows the highest number.
package enum Arbitration {
    /// The link that two machines have now.
    package struct Standing: Equatable {
        /// The other machine's run.
        package var run: UInt64
        package var number: UInt64
        package var sinceMillis: Int64

        package init(run: UInt64, number: UInt64, sinceMillis: Int64) {
            self.run = run
            self.number = number
            self.sinceMillis = sinceMillis
        }
    }

    package enum Verdict: Equatable {
        /// The arbiter selects the connection; the follower waits for it to be selected.
        case proceed
        case duplicate
        /// Another process has the key. If the old one still answers it is a clone, and otherwise a restart.
        case contest
    }

    /// For this long, a greeting that does not know of the link may merely have crossed its selection.
    package static let crossingMillis: Int64 = 3000

    /// What to do with a connection on which `greeting` arrived. A machine dials only when it has no
    /// link or doubts the one it has.
    package static func judge(
        _ greeting: Greeting, dialedByUs: Bool, isArbiter: Bool, current: Standing?, at now: Int64
    ) -> Verdict {
        guard let current, !dialedByUs else { return .proceed }
        guard greeting.run == current.run else { return .contest }
        let mayHaveCrossed = greeting.lastLink != current.number && now - current.sinceMillis < crossingMillis
        return isArbiter && mayHaveCrossed ? .duplicate : .proceed
    }

    /// Whether the follower takes a selection. An earlier one may arrive late, on its own connection.
    package static func follows(_ selected: Standing, current: Standing?) -> Bool {
        guard let current, current.run == selected.run else { return true }
        return selected.number > current.number
    }
}

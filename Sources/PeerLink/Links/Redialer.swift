import Basics

/// Dials one peer in rounds, for as long as it is given turns, and remembers why that fails.
/// A round tries the most promising address, and the others a moment later.
final class Redialer {
    private static let headStartMillis: Int64 = 150
    /// A dial that has had no outcome for this long counts as unanswered.
    private static let answerMillis: Int64 = 3000
    private static let sightingLimit: Int = 8

    let dialer: Dialer
    var knownAddresses: () -> [Address] = { [] }
    var onRefusal: (ConnectionEnd) -> Void = { _ in }

    private unowned let switchboard: Switchboard
    private var backoff: Backoff
    private var isActive: Bool = true
    /// From discovery. Anyone can claim these, so they are never stored or passed on.
    private var sightings: [Address] = []
    private var waiting: [Address] = []
    private var waitingDueMillis: Int64 = 0
    /// The most telling failure of the latest round that had one.
    private var failure: (address: Address, reason: ConnectionEnd)?
    private var isFailureStale: Bool = false

    init(switchboard: Switchboard, key: Bytes) {
        self.switchboard = switchboard
        dialer = Dialer(switchboard: switchboard, pinning: key)
        backoff = Backoff(at: switchboard.now)
        dialer.onFailure = { [unowned self] in record($1, at: $0) }
    }

    var nextDeadline: Int64? {
        isActive ? earlier(backoff.dueMillis, waiting.isEmpty ? nil : waitingDueMillis) : nil
    }

    /// The state while there is no link. Discovery gets `searchMillis` to find a better address.
    func state(searchMillis: Int64) -> LinkState {
        if let reason = failure?.reason, reason.retryMillis != nil { return .refused(reason.description) }
        let patience =
            dialer.isIdle && waiting.isEmpty && (failure != nil || addresses.isEmpty)
            ? searchMillis : Redialer.answerMillis
        guard switchboard.now - backoff.startMillis >= patience else { return .connecting }
        if let failure { return .unreachable("\(failure.reason) (\(failure.address))") }
        return .unreachable(
            addresses.first.map { "\(ConnectionEnd.timedOut) (\($0))" }
                ?? "no address is known; give one with `notefolder peers address`")
    }

    /// Dials in the next turn, as if nothing had failed yet.
    func restart() {
        (backoff, failure) = (Backoff(at: switchboard.now), nil)
    }

    /// Takes addresses at which the peer was just seen, and tries new ones in the next turn.
    func sighted(at addresses: [Address]) {
        let isNews =
            !addresses.allSatisfy(sightings.contains)
            || backoff.dueMillis - switchboard.now > Backoff.eagerDelayMillis
        sightings = Array((addresses + sightings).withoutRepeats.prefix(Redialer.sightingLimit))
        if isActive, isNews, failure?.reason.retryMillis == nil { hurry(addresses) }
    }

    /// Tries `addresses` in the next turn, outside the rounds.
    func hurry(_ addresses: [Address]) {
        guard waiting.isEmpty else {
            waiting = Array((waiting + addresses).withoutRepeats.suffix(4 * Redialer.sightingLimit))
            return
        }
        (waiting, waitingDueMillis) = (addresses, switchboard.now)
    }

    func turn() {
        let now = switchboard.now
        if !isActive { restart() }
        isActive = true
        if now >= backoff.dueMillis {
            var random = SystemRandomNumberGenerator()
            backoff.dialed(at: now, using: &random)
            let addresses = addresses
            (waiting, waitingDueMillis, isFailureStale) = (
                Array(addresses.dropFirst()), now + Redialer.headStartMillis, true
            )
            if let first = addresses.first { dialer.dial(first) }
        }
        guard !waiting.isEmpty, now >= waitingDueMillis || dialer.isIdle else { return }
        let due = waiting
        waiting = []
        for address in due { dialer.dial(address) }
    }

    /// Stops dialing. An attempt that has greeted goes on, since the peer may already have selected it.
    func rest() {
        guard isActive else { return }
        (isActive, waiting) = (false, [])
        dialer.cancel { $0.phase != .open }
    }

    func linked() {
        (failure, sightings) = (nil, [])
        dialer.cancel()
        rest()
    }

    func linkDropped(wasSteady: Bool) {
        isActive = true
        if wasSteady { restart() } else { backoff.renew(at: switchboard.now) }
    }

    func linkEnded(_ reason: ConnectionEnd, at address: Address) {
        if reason.retryMillis != nil { record(reason, at: address) }
    }

    private var addresses: [Address] { (sightings + knownAddresses()).withoutRepeats }

    private func record(_ reason: ConnectionEnd, at address: Address) {
        guard reason != .refused(.duplicate) else { return }
        if let retryMillis = reason.retryMillis {
            backoff.postpone(until: switchboard.now + retryMillis)
            waiting = []
            onRefusal(reason)
        }
        if isFailureStale || failure == nil || reason.retryMillis != nil { failure = (address, reason) }
        isFailureStale = false
    }
}

extension ConnectionEnd {
    /// How long to leave a peer alone that was reached and said no. Nil if it was not reached.
    fileprivate var retryMillis: Int64? {
        switch self {
        case .refused(.duplicate): nil
        // Word of a new member may be on its way.
        case .refused(.unknownMachine): 0
        case .refused(.removed), .otherVersion: Backoff.longestDelayMillis
        case .refused, .malformed: Backoff.eagerDelayMillis
        default: nil
        }
    }
}

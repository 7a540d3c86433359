import Basics

/// Dials one peer in rounds, for as long as it is given turns, and remembers why that fails.
/// A round tries the most promising address, the others a moment later, and last the relays.
final class Redialer {
    private static let headStartMillis: Int64 = 150
    /// The head start of all direct addresses, unless they have failed sooner.
    private static let relayDelayMillis: Int64 = 400
    /// A dial that has had no outcome for this long counts as unanswered.
    private static let answerMillis: Int64 = 3000
    private static let sightingLimit: Int = 8

    let dialer: Dialer
    var knownAddresses: () -> [Address] = { [] }
    var relayLines: () -> [RelayLine] = { [] }
    var onRefusal: (ConnectionEnd) -> Void = { _ in }

    private unowned let switchboard: Switchboard
    private let id: ID
    private var backoff: Backoff
    private var isActive: Bool = true
    /// From discovery. Anyone can claim these, so they are never stored or passed on.
    private var sightings: [Address] = []
    private var waiting: [Address] = []
    private var waitingDueMillis: Int64 = 0
    /// The most telling failure of the latest round that had one.
    private var failure: (address: Address, reason: ConnectionEnd)?
    private var isFailureStale: Bool = false
    /// False while a relayed link works, and only a direct one is sought.
    private var callsRelays: Bool = true
    private var relayDueMillis: Int64?
    /// Why the latest call through a relay failed.
    private var relayFailure: ConnectionEnd?

    init(switchboard: Switchboard, key: Bytes) {
        self.switchboard = switchboard
        id = ID(hashing: key)
        dialer = Dialer(switchboard: switchboard, pinning: .key(key))
        backoff = Backoff(at: switchboard.now)
        dialer.onFailure = { [unowned self] in record($1, at: $0) }
    }

    var nextDeadline: Int64? {
        isActive
            ? earlier(earlier(backoff.dueMillis, relayDueMillis), waiting.isEmpty ? nil : waitingDueMillis)
            : nil
    }

    /// The state while there is no link. Discovery gets `searchMillis` to find a better address.
    func state(searchMillis: Int64) -> LinkState {
        if let reason = failure?.reason, reason.retryMillis != nil { return .refused(reason.description) }
        let relays = relayOutcomes
        let patience =
            dialer.isIdle && waiting.isEmpty && (failure != nil || addresses.isEmpty) && !relays.contains(nil)
            ? searchMillis : Redialer.answerMillis
        guard switchboard.now - backoff.startMillis >= patience else { return .connecting }
        let direct =
            failure.map { "\($0.reason) (\($0.address))" }
            ?? addresses.first.map { "\(ConnectionEnd.timedOut) (\($0))" }
        let reasons =
            (direct.map { [$0] } ?? [])
            + relays.map { $0 ?? "it does not answer through the relay" }.withoutRepeats
        return .unreachable(
            reasons.isEmpty
                ? "no address is known; give one with `notefolder peers address`"
                : reasons.joined(separator: ", and "))
    }

    /// Dials in the next turn, as if nothing had failed yet.
    func restart() {
        (backoff, failure, relayFailure) = (Backoff(at: switchboard.now), nil, nil)
    }

    /// Calls through the relays soon, outside the rounds.
    func hurryRelay() {
        guard isActive, callsRelays else { return }
        relayFailure = nil
        relayDueMillis = relayDueMillis ?? switchboard.now + Redialer.relayDelayMillis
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

    func turn(callingRelays: Bool) {
        let now = switchboard.now
        if !isActive || callingRelays && !callsRelays { restart() }
        (isActive, callsRelays) = (true, callingRelays)
        if now >= backoff.dueMillis {
            var random = SystemRandomNumberGenerator()
            backoff.dialed(at: now, using: &random)
            let addresses = addresses
            (waiting, waitingDueMillis, isFailureStale) = (
                Array(addresses.dropFirst()), now + Redialer.headStartMillis, true
            )
            if !relayLines().isEmpty { relayDueMillis = relayDueMillis ?? now + Redialer.relayDelayMillis }
            if let first = addresses.first { dialer.dial(first) }
        }
        if !waiting.isEmpty, now >= waitingDueMillis || dialer.isIdle {
            let due = waiting
            waiting = []
            for address in due { dialer.dial(address) }
        }
        if !callsRelays { relayDueMillis = nil }
        if let due = relayDueMillis, now >= due || dialer.isIdle {
            relayDueMillis = nil
            for line in relayLines() where line.state == .connected {
                dialer.dial(.machine(id), through: line)
            }
        }
    }

    /// Stops dialing. An attempt that has greeted goes on, since the peer may already have selected it.
    func rest() {
        guard isActive else { return }
        (isActive, waiting, relayDueMillis) = (false, [], nil)
        dialer.cancel { $0.phase != .open }
    }

    /// Beside a relayed link the rounds go on, so that a direct one takes over as soon as it can be made.
    func linked(isRelayed: Bool) {
        (failure, relayFailure) = (nil, nil)
        guard !isRelayed else {
            (isActive, callsRelays, relayDueMillis) = (true, false, nil)
            return dialer.cancelCalls(at: relayLines().map(\.address.place))
        }
        sightings = []
        dialer.cancel()
        rest()
    }

    func linkDropped(wasSteady: Bool) {
        (isActive, callsRelays) = (true, true)
        if wasSteady { restart() } else { backoff.renew(at: switchboard.now) }
    }

    func linkEnded(_ reason: ConnectionEnd, at address: Address) {
        if reason.retryMillis != nil { record(reason, at: address) }
    }

    private var addresses: [Address] { (sightings + knownAddresses()).withoutRepeats }

    /// For each relay, why it gave no link, or nil while that is open.
    private var relayOutcomes: [String?] {
        relayLines().map { line in
            if case .failed(let reason, _) = line.state {
                return "the relay at \(line.address) fails: \(reason)"
            }
            return relayFailure.map { $0 == RelayLine.absent ? "\($0)" : "through the relay, \($0)" }
        }
    }

    private func record(_ reason: ConnectionEnd, at address: Address) {
        guard reason != .refused(.duplicate) else { return }
        if reason.retryMillis == nil, relayLines().contains(where: { $0.address.place == address }) {
            relayFailure = reason
            // An earlier refusal no longer tells why.
            if isFailureStale, failure?.address == address { failure = nil }
            return
        }
        if let retryMillis = reason.retryMillis {
            backoff.postpone(until: switchboard.now + retryMillis)
            (waiting, relayDueMillis) = ([], nil)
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

import Basics
import Posix

/// A machine's standing connection to one relay, on which it calls others and is called. It carries no notes.
/// It dials again by itself for as long as it is given turns.
final class RelayLine {
    /// Often enough to keep a router's mapping open.
    static let probeMillis: Int64 = 25_000
    /// How long the relay may take over any answer.
    static let answerMillis: Int64 = 5000
    /// A line that ends sooner does not reset the backoff.
    private static let steadyMillis: Int64 = 5000

    static let absent: ConnectionEnd = .failed("it is not at the relay")
    private static let busy: ConnectionEnd = .failed("the relay has no room for another link")

    let address: RelayAddress
    /// Called when `state` has become `connected` or `failed`.
    var onChange: (RelayLine) -> Void = { _ in }
    private(set) var state: RelayState = .connecting

    private unowned let switchboard: Switchboard
    private let dialer: Dialer
    private var backoff: Backoff
    /// Set once the relay has taken the secret.
    private var connection: Connection?
    /// When the present attempt, or else the connection, began.
    private var sinceMillis: Int64 = 0
    private var offers: [Int] = []
    /// Calls that have no answer yet, oldest first.
    private var calls: [(Result<RelayLeg, ConnectionEnd>) -> Void] = []
    /// When a probe or a call that is still unanswered was sent.
    private var askedMillis: Int64?
    private var sentMillis: Int64 = 0

    init(_ address: RelayAddress, switchboard: Switchboard) {
        self.address = address
        self.switchboard = switchboard
        dialer = Dialer(switchboard: switchboard, pinning: .fingerprint(address.fingerprint))
        backoff = Backoff(at: switchboard.now)
        dialer.handler = { [unowned self] in try handleDialed($0, $1) }
        dialer.onFailure = { [unowned self] in fail($1) }
    }

    var nextDeadline: Int64 {
        guard connection != nil else {
            let verdict = state == .connecting && !dialer.isIdle ? sinceMillis + RelayLine.answerMillis : .max
            return min(backoff.dueMillis, verdict)
        }
        return askedMillis.map { $0 + RelayLine.answerMillis } ?? sentMillis + RelayLine.probeMillis
    }

    private var now: Int64 { switchboard.now }

    /// - Parameter numbers: Of the codes that others may take up through this relay.
    func turn(offering numbers: [Int]) {
        guard let connection else { return redial() }
        if case let latest = Array(numbers.suffix(RelayMessage.offerLimit)), latest != offers {
            offers = latest
            connection.send(.relay(.offers(offers)))
        }
        guard now >= nextDeadline else { return }
        if askedMillis == nil { ask(.probe) } else { connection.end(.timedOut) }
    }

    /// `completion` is called once, and at once if the line is down.
    func call(_ callee: Callee, then completion: @escaping (Result<RelayLeg, ConnectionEnd>) -> Void) {
        guard connection != nil else { return completion(.failure(.failed("the relay cannot be reached"))) }
        calls.append(completion)
        ask(.relay(.call(callee)))
    }

    /// Dials in the next turn, if the line is down.
    func dialNow() {
        if connection == nil { backoff = Backoff(at: now) }
    }

    /// The same, and the state is `connecting` until that has an outcome.
    func retry() {
        dialNow()
        if connection == nil { (state, sinceMillis) = (.connecting, now) }
    }

    /// After a change of network or a sleep: drops a line from an address that is gone, or else tests it.
    func recheck(ownIPs: [Bytes]) {
        if let connection, connection.hasLostItsAddress(ownIPs: ownIPs) { connection.end(.closed) }
        if connection != nil { ask(.probe) }
        dialer.cancel { $0.phase == .connecting }
        dialNow()
    }

    /// Links that were made through the line do not depend on it, and stay.
    func close() {
        dialer.cancel()
        connection?.finish(at: now)
        hangUp()
    }

    private func redial() {
        if state == .connecting, !dialer.isIdle, now - sinceMillis >= RelayLine.answerMillis {
            fail(.timedOut)
        }
        guard now >= backoff.dueMillis else { return }
        var random = SystemRandomNumberGenerator()
        backoff.dialed(at: now, using: &random)
        if dialer.isIdle { sinceMillis = now }
        dialer.dial(address.place)
    }

    private func ask(_ message: LinkMessage) {
        (sentMillis, askedMillis) = (now, askedMillis ?? now)
        connection?.send(message)
    }

    private func handleDialed(_ dialed: Connection, _ event: Connection.Event) throws {
        switch event {
        case .secured:
            dialed.send(.relay(.hello(secret: address.secret)))
        case .control(.relay(.welcome)):
            dialer.release(dialed)
            dialer.cancel()
            dialed.deadline = nil
            dialed.handler = { [unowned self] in try handle($1, on: $0) }
            (connection, state, sinceMillis, sentMillis) = (dialed, .connected, now, now)
            onChange(self)
        default: throw MalformedData.outOfTurn
        }
    }

    private func handle(_ event: Connection.Event, on connection: Connection) throws {
        func leg(_ token: ID) throws -> RelayLeg {
            guard let target = connection.socket.remoteAddress else { throw ConnectionEnd.closed }
            return RelayLeg(relay: address, target: target, token: token)
        }
        switch event {
        case .control(.relay(.ring(let token))): switchboard.answer(through: try leg(token))
        case .control(.relay(.accepted(let token))): try answerCall(.success(leg(token)))
        case .control(.relay(.absent)): try answerCall(.failure(RelayLine.absent))
        case .control(.relay(.busy)): try answerCall(.failure(RelayLine.busy))
        case .control(.probeReply): if calls.isEmpty { askedMillis = nil }
        case .ended(let reason):
            if now - sinceMillis >= RelayLine.steadyMillis {
                backoff = Backoff(at: now)
            } else {
                backoff.renew(at: now)
            }
            hangUp()
            fail(reason)
        default: throw MalformedData.outOfTurn
        }
    }

    private func answerCall(_ answer: Result<RelayLeg, ConnectionEnd>) throws {
        guard !calls.isEmpty else { throw MalformedData.outOfTurn }
        let completion = calls.removeFirst()
        askedMillis = calls.isEmpty ? nil : now
        completion(answer)
    }

    private func hangUp() {
        let unanswered = calls
        (connection, calls, offers, askedMillis) = (nil, [], [], nil)
        for completion in unanswered { completion(.failure(.failed("the relay cannot be reached"))) }
    }

    private func fail(_ reason: ConnectionEnd) {
        let isMistaken = [.wrongKey, .notNotefolder, .refused(.wrongSecret)].contains(reason)
        // Another of the host's addresses may yet answer.
        guard connection == nil, isMistaken || reason == .timedOut || dialer.isIdle else { return }
        let text =
            reason == .wrongKey ? "what answers there does not have the key in this address" : "\(reason)"
        state = .failed(text, isMistaken: isMistaken)
        onChange(self)
    }
}

/// How a machine stands with a relay.
package enum RelayState: Equatable, Sendable {
    case connecting
    case connected
    /// The reason is a clause about the relay. `isMistaken` says that something answered, and showed the
    /// address to be wrong.
    case failed(String, isMistaken: Bool)
}

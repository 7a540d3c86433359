import Basics

/// The search for the machine that offers a code. However many machines answer to the number,
/// only one gets to try the secret.
final class Joining {
    /// Time for three queries and their answers.
    static let searchMillis: Int64 = 3500
    private static let connectMillis: Int64 = 6000
    private static let addressLimit: Int = 32
    /// An offer that was just made may not have reached the relay yet, so it is asked for again.
    private static let callMillis: Int64 = 250

    let code: PairingCode
    /// Whether addresses come from discovery, not from the person.
    let isSearching: Bool
    /// Whether the offer must be agreed to before it is stored.
    var needsDecision: Bool = false

    private unowned let pairings: Pairings
    private let ticket: Ticket
    private let dialer: Dialer
    private let startMillis: Int64
    private var untried: [Address] = []
    private var known: Set<Address> = []
    private(set) var session: PairingSession?
    private var failure: (address: Address, reason: ConnectionEnd)?
    private var line: RelayLine?
    private var calledMillis: Int64?

    init(_ ticket: Ticket, code: PairingCode, isSearching: Bool, pairings: Pairings) {
        self.ticket = ticket
        self.code = code
        self.isSearching = isSearching
        self.pairings = pairings
        startMillis = pairings.switchboard.now
        dialer = Dialer(switchboard: pairings.switchboard, pinning: nil)
        dialer.handler = { [unowned self] connection, _ in
            guard connection.peerKey != self.pairings.switchboard.keys.publicKey else {
                throw Joining.sameKey
            }
            try begin(on: connection)
        }
        dialer.onFailure = { [unowned self] in failed(at: $0, $1) }
    }

    private static let sameKey: ConnectionEnd = .failed("it is this folder, or a copy that has its key")

    var nextDeadline: Int64? { earlier(endMillis, callDueMillis) }

    var isOverdue: Bool { pairings.switchboard.now >= endMillis ?? .max }

    /// When it gives up.
    private var endMillis: Int64? {
        guard session == nil else { return nil }
        if !dialer.isIdle || line?.state == .connecting { return startMillis + Joining.connectMillis }
        return startMillis + (isSearching || callDueMillis != nil ? Joining.searchMillis : 0)
    }

    private var callDueMillis: Int64? {
        guard line?.state == .connected, session == nil, dialer.isIdle,
            failure == nil || failure?.reason == RelayLine.absent
        else { return nil }
        return calledMillis.map { $0 + Joining.callMillis } ?? startMillis
    }

    /// Looks for the offer at a relay.
    func call(through relay: RelayAddress) {
        line = pairings.links.relays.hold(relay)
    }

    func turn() {
        let now = pairings.switchboard.now
        guard let line, let due = callDueMillis, now >= due, calledMillis == nil || !isOverdue else { return }
        calledMillis = now
        dialer.dial(.offer(code.number), through: line)
    }

    func consider(_ addresses: [Address]) {
        for address in addresses where known.count < Joining.addressLimit && known.insert(address).inserted {
            untried.append(address)
            if session == nil { dialer.dial(address) }
        }
    }

    /// Tries the code on a secured connection.
    func begin(on connection: Connection) throws {
        session = try PairingSession(
            on: connection, isOfferer: false, needsDecision: needsDecision, pairings: pairings
        ) {
            try PairingExchange(joining: code, as: pairings.introduction, binding: $0)
        } completion: { [self] outcome in
            session = nil
            guard case .untried(let reason) = outcome else { return pairings.conclude(ticket, outcome) }
            failed(at: connection.address, reason)
            for address in untried { dialer.dial(address) }
        }
        dialer.release(connection)
        dialer.cancel()
    }

    func cancel() {
        dialer.cancel()
        if let line = line.take() { pairings.links.relays.release(line.address) }
        session.take()?.connection.refuse(.cancelled, at: pairings.switchboard.now)
    }

    /// Why it gives up, once it is overdue.
    func verdict(seesOthers: Bool) -> Failure {
        if let line { return verdict(at: line) }
        let byAddress = "`notefolder pair \(code) --address HOST:PORT`"
        guard let (address, reason) = failure ?? untried.first.map({ ($0, .timedOut) }) else {
            return Failure(
                seesOthers
                    ? "No machine nearby offers a code that starts with \(code.number). Check the number, and that the code is still shown. "
                        + "If multicast is blocked on the way there, run \(byAddress) with the address shown beside the code."
                    : "No machine answered on the local network, so multicast seems to be blocked or the code is no longer offered. "
                        + "Run \(byAddress) with the address shown beside the code.")
        }
        switch reason {
        case .refused(.noOffer):
            return Failure(
                "The machine at \(address) offers no code that starts with \(code.number): the code is wrong or has expired. "
                    + "Check it, or run `notefolder pair` there for a new one.")
        case .refused:
            return Failure(
                "Cannot pair with \(address.host): \(reason). Run `notefolder pair` there for a new code.")
        case .otherVersion:
            return Failure("Cannot pair with \(address): \(reason).")
        case Joining.sameKey:
            return Failure(
                "Cannot pair with \(address): \(reason). Choose another folder, or delete the copy's .notefolder directory first."
            )
        default:
            return Failure(
                "Cannot reach \(address): \(reason). Check the address, that the code is still shown there, "
                    + "and that no firewall blocks the port.")
        }
    }

    private func verdict(at line: RelayLine) -> Failure {
        let relay = "the relay at \(line.address)"
        if case .failed(let reason, _) = line.state {
            return Failure(
                "Cannot use \(relay): \(reason). Check the address, that `notefolder relay serve` "
                    + "runs there, and that no firewall blocks the port.")
        }
        switch failure?.reason ?? .timedOut {
        case RelayLine.absent, .refused(.noOffer):
            return Failure(
                "No machine at \(relay) offers a code that starts with \(code.number): the code is "
                    + "wrong, used or expired. On the other machine, run `notefolder pair` for a new one, "
                    + "and `notefolder relay` to see that it is connected."
            )
        case let reason:
            return Failure(
                "Cannot pair through \(relay): \(reason). "
                    + "Run `notefolder pair` on the other machine for a new code."
            )
        }
    }

    private func failed(at address: Address, _ reason: ConnectionEnd) {
        untried.removeAll { $0 == address }
        if case .refused = failure?.reason { return }
        failure = (address, reason)
    }
}

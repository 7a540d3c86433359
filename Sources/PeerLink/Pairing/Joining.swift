import Basics

/// The search for the machine that offers a code. However many machines answer to the number,
/// only one gets to try the secret.
final class Joining {
    /// Time for three queries and their answers.
    static let searchMillis: Int64 = 3500
    private static let connectMillis: Int64 = 6000
    private static let addressLimit: Int = 32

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

    var nextDeadline: Int64? {
        guard session == nil else { return nil }
        return startMillis + (!dialer.isIdle ? Joining.connectMillis : isSearching ? Joining.searchMillis : 0)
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
        session.take()?.connection.refuse(.cancelled, at: pairings.switchboard.now)
    }

    /// Why it gives up, once `nextDeadline` has passed.
    func verdict(seesOthers: Bool) -> Failure {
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

    private func failed(at address: Address, _ reason: ConnectionEnd) {
        untried.removeAll { $0 == address }
        if case .refused = failure?.reason { return }
        failure = (address, reason)
    }
}

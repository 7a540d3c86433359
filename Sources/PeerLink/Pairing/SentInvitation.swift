import Basics

/// Tells a nearby machine of an offer, and holds the connection on which it accepts or declines.
final class SentInvitation {
    private unowned let pairings: Pairings
    private let ticket: Ticket
    private let number: Int
    private let machine: NearbyMachine
    private let dialer: Dialer
    private var connection: Connection?
    private var hasDialedAll: Bool = false

    init(_ ticket: Ticket, number: Int, to machine: NearbyMachine, pairings: Pairings) {
        self.ticket = ticket
        self.number = number
        self.machine = machine
        self.pairings = pairings
        dialer = Dialer(switchboard: pairings.switchboard, pinning: nil)
    }

    /// What to say when it has lapsed.
    var lapse: String {
        "\(name) did not answer within 60 seconds, and the invitation has lapsed. Invite it again."
    }

    private var name: String { machine.name.printable }

    func deliver() {
        dialer.handler = { [weak self] connection, _ in try self?.reached(connection) }
        dialer.onFailure = { [weak self] _, reason in
            if let self, hasDialedAll, dialer.isIdle { fail(reason) }
        }
        let addresses = [machine.address] + machine.otherAddresses
        for address in addresses {
            hasDialedAll = address == addresses.last
            dialer.dial(address)
        }
    }

    func withdraw(telling refusal: Refusal, sparing spared: Connection? = nil) {
        dialer.cancel()
        if connection !== spared { connection?.refuse(refusal, at: pairings.switchboard.now) }
    }

    private func reached(_ connection: Connection) throws {
        guard machine.id == nil || machine.id == connection.peerKey.map(ID.init(hashing:)) else {
            throw ConnectionEnd.wrongKey
        }
        dialer.release(connection)
        dialer.cancel()
        self.connection = connection
        // The offer's own expiry ends it.
        connection.deadline = nil
        connection.handler = { [weak self] connection, event in
            guard let self else { return }
            switch event {
            case .control(.join(number, let share)):
                pairings.receiveJoin(number: number, share: share, on: connection)
            case .ended(let reason): fail(reason)
            default: throw MalformedData.outOfTurn
            }
        }
        connection.send(.invite(offer: number, pairings.introduction))
    }

    private func fail(_ reason: ConnectionEnd) {
        let text =
            reason == .refused(.declined)
            ? "\(name) declined the invitation."
            : "Cannot invite \(name): \(reason). Try again later, or pair with a code from `notefolder pair`."
        pairings.conclude(ticket, .failed(Failure(text)))
    }
}

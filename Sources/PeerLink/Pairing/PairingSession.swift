import Basics
import SyncCore

/// Runs a `PairingExchange` over a connection, and stores the trust when the exchange says so.
final class PairingSession {
    enum Outcome {
        case paired(Machine)
        /// The connection ended before the code was put to the test.
        case untried(ConnectionEnd)
        case failed(Failure)
    }

    let connection: Connection

    private unowned let pairings: Pairings
    private let isOfferer: Bool
    private let key: Bytes
    private let completion: (Outcome) -> Void
    private var exchange: PairingExchange
    private var machine: Machine?

    /// Takes over a secured connection and sends the exchange's opening.
    init(
        on connection: Connection, isOfferer: Bool, pairings: Pairings,
        exchange makeExchange: (PairingExchange.Binding) throws -> PairingExchange,
        completion: @escaping (Outcome) -> Void
    ) throws {
        guard let key = connection.peerKey else { throw ConnectionEnd.closed }
        let ownKey = pairings.switchboard.keys.publicKey
        self.connection = connection
        self.isOfferer = isOfferer
        self.pairings = pairings
        self.key = key
        self.completion = completion
        exchange = try makeExchange(
            PairingExchange.Binding(
                session: connection.channelBinding(), joinerKey: isOfferer ? key : ownKey,
                offererKey: isOfferer ? ownKey : key))
        connection.handler = { [self] in try handle($1) }
        connection.send(exchange.opening)
    }

    private var now: Int64 { pairings.switchboard.now }

    private func handle(_ event: Connection.Event) throws {
        switch event {
        case .control(let message):
            do {
                for step in try exchange.receive(message) { try perform(step) }
            } catch let failure as Failure {
                connection.finish(at: now)
                completion(.failed(failure))
            }
        case .ended(let reason):
            completion(exchange.hasSpentCode ? .failed(failure(for: reason)) : .untried(reason))
        case .secured, .message:
            throw MalformedData.outOfTurn
        }
    }

    private func perform(_ step: PairingExchange.Step) throws {
        switch step {
        case .send(let message):
            connection.send(message)
        case .proved:
            connection.authenticate()
            connection.deadline = now + Pairings.storingMillis
        case .wrongCode:
            connection.refuse(.wrongCode, at: now)
            throw failure(for: .refused(.wrongCode))
        case .store(let other, let terms):
            let machine = Machine(key: key, name: other.name)
            do {
                try pairings.admit(machine, terms, isOfferer)
            } catch {
                connection.finish(saying: .notStored(Bytes("\(error)")), at: now)
                throw Failure("\(error)")
            }
            self.machine = machine
            pairings.links.recordUse(of: connection, by: machine.id, listeningPort: other.port)
        case .done:
            connection.finish(at: now)
            if let machine { completion(.paired(machine)) }
        }
    }

    private func failure(for reason: ConnectionEnd) -> Failure {
        let host = connection.address.host
        return switch (reason, isOfferer) {
        case (.refused(.wrongCode), true):
            Failure(
                "The machine at \(host) tried a wrong code, and a code is good for one try. Run the command again for a new one."
            )
        case (.refused(.wrongCode), false):
            Failure("The code is wrong, and a code is good for one try. Get a new one on the other machine.")
        default:
            Failure("Pairing with \(host) broke off: \(reason). Try again with a new code.")
        }
    }
}

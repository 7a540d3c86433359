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
    private var needsDecision: Bool
    /// The offer that waits for `decide`, and the steps that agreeing to it leads to.
    private var held: (proposal: Proposal, steps: [PairingExchange.Step])?

    /// Takes over a secured connection and sends the exchange's opening.
    /// - Parameter needsDecision: Whether to stop before storing, until `decide` is called.
    init(
        on connection: Connection, isOfferer: Bool, needsDecision: Bool = false, pairings: Pairings,
        exchange makeExchange: (PairingExchange.Binding) throws -> PairingExchange,
        completion: @escaping (Outcome) -> Void
    ) throws {
        guard let key = connection.peerKey else { throw ConnectionEnd.closed }
        let ownKey = pairings.switchboard.keys.publicKey
        self.connection = connection
        self.isOfferer = isOfferer
        self.needsDecision = needsDecision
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

    var proposal: Proposal? { held?.proposal }

    /// Does nothing unless a proposal waits.
    func decide(_ decision: Proposal.Decision) {
        guard let steps = held.take()?.steps else { return }
        needsDecision = false
        switch decision {
        case .agree:
            connection.deadline = now + Pairings.storingMillis
            do {
                for step in steps { try perform(step) }
            } catch {
                fail(error)
            }
        case .refuse(let failure, let reason):
            connection.finish(saying: .notStored(Bytes(reason)), at: now)
            completion(.failed(failure))
        }
    }

    private var now: Int64 { pairings.switchboard.now }

    private func handle(_ event: Connection.Event) throws {
        switch event {
        case .control(let message):
            guard held == nil else { throw MalformedData.outOfTurn }
            do {
                let steps = try exchange.receive(message)
                if needsDecision, case .store(let other, let terms) = steps.first {
                    held = (Proposal(machine: Machine(key: key, name: other.name), terms: terms), steps)
                    connection.deadline = now + Pairings.decidingMillis
                    return
                }
                for step in steps { try perform(step) }
            } catch let failure as Failure {
                fail(failure)
            }
        case .ended(let reason):
            if let name = held.take()?.proposal.machine.name.printable {
                let text =
                    "\(name) stopped waiting before you had answered, so nothing was paired. Get a new code "
                    + "there, and answer sooner or add --yes."
                return completion(.failed(Failure(text)))
            }
            completion(exchange.hasSpentCode ? .failed(failure(for: reason)) : .untried(reason))
        case .secured, .message:
            throw MalformedData.outOfTurn
        }
    }

    private func fail(_ failure: Failure) {
        connection.finish(at: now)
        completion(.failed(failure))
    }

    private func perform(_ step: PairingExchange.Step) throws(Failure) {
        switch step {
        case .send(let message):
            connection.send(message)
        case .proved:
            connection.authenticate()
            connection.deadline = now + (isOfferer ? Pairings.decidingMillis : Pairings.storingMillis)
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
            if !isOfferer, let relay = connection.leg?.relay {
                pairings.links.events.post(.relayLearned(Bytes(relay.text), of: machine.id))
            }
        case .done:
            connection.finish(at: now)
            if let machine { completion(.paired(machine)) }
        }
    }

    private func failure(for reason: ConnectionEnd) -> Failure {
        let host = connection.whereabouts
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

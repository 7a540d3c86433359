import Basics

/// One side of the conversation that turns a code into trust:
///
///     joiner                      offerer
///     join(number, share)    →              the code is spent
///                            ←    answer(share, proof)
///     confirm(proof, name)   →
///                            ←    welcome(name, terms)
///     stores; stored         →
///                            ←    stores; stored
///
/// The joiner stores first, so a pairing that breaks off has never opened the offerer's notes.
package struct PairingExchange {
    /// What ties the exchange to one TLS session between two keys. A machine in the middle has two
    /// sessions, and so gets two different keys out of the same code.
    package struct Binding {
        package var session: Bytes
        package var joinerKey: Bytes
        package var offererKey: Bytes

        package init(session: Bytes, joinerKey: Bytes, offererKey: Bytes) {
            self.session = session
            self.joinerKey = joinerKey
            self.offererKey = offererKey
        }
    }

    /// To be carried out in order, stopping at the first that fails.
    package enum Step: Equatable {
        case send(LinkMessage)
        /// The other side has proved that it knows the code.
        case proved
        case wrongCode
        case store(Introduction, terms: Bytes)
        case done
    }

    private enum State {
        case awaitingAnswer(CPace)
        case awaitingWelcome
        case awaitingConfirmation(proof: Bytes, terms: Bytes)
        case awaitingJoinerStored(Introduction, terms: Bytes)
        case awaitingOffererStored
        case over
    }

    /// The message that this side starts with.
    package let opening: LinkMessage
    private let own: Introduction
    private var state: State

    package init(joining code: PairingCode, as own: Introduction, binding: Binding) throws {
        let side = try PairingExchange.side(code, binding)
        self.own = own
        opening = .join(offer: code.number, share: side.share)
        state = .awaitingAnswer(side)
    }

    /// Answers a `join` that brought `share`.
    package init(
        offering code: PairingCode, terms: Bytes, to share: Bytes, as own: Introduction, binding: Binding
    ) throws {
        let side = try PairingExchange.side(code, binding)
        let agreement = try side.agree(with: share, asInitiator: false)
        self.own = own
        opening = .answer(share: side.share, proof: agreement.responderProof)
        state = .awaitingConfirmation(proof: agreement.initiatorProof, terms: terms)
    }

    /// Whether the other side has had its guess at the code.
    package var hasSpentCode: Bool {
        if case .awaitingAnswer = state { false } else { true }
    }

    package mutating func receive(_ message: LinkMessage) throws -> [Step] {
        let current = state
        state = .over
        switch (current, message) {
        case (.awaitingAnswer(let side), .answer(let share, let proof)):
            let agreement = try side.agree(with: share, asInitiator: true)
            guard CPace.matches(proof, agreement.responderProof) else { return [.wrongCode] }
            state = .awaitingWelcome
            return [.proved, .send(.confirm(proof: agreement.initiatorProof, own))]
        case (.awaitingConfirmation(let expected, let terms), .confirm(let proof, let joiner)):
            guard CPace.matches(proof, expected) else { return [.wrongCode] }
            state = .awaitingJoinerStored(joiner, terms: terms)
            return [.proved, .send(.welcome(own, terms: terms))]
        case (.awaitingWelcome, .welcome(let offerer, let terms)):
            state = .awaitingOffererStored
            return [.store(offerer, terms: terms), .send(.stored)]
        case (.awaitingJoinerStored(let joiner, let terms), .stored):
            return [.store(joiner, terms: terms), .send(.stored), .done]
        case (.awaitingOffererStored, .stored):
            return [.done]
        case (.awaitingJoinerStored, .notStored(let reason)),
            (.awaitingOffererStored, .notStored(let reason)):
            throw Failure("The other machine could not pair: \(reason.printable)")
        default:
            throw MalformedData.outOfTurn
        }
    }

    private static func side(_ code: PairingCode, _ binding: Binding) throws -> CPace {
        try CPace(
            secret: Bytes(code.description), channel: CPace.joined(binding.joinerKey, binding.offererKey),
            session: binding.session)
    }
}

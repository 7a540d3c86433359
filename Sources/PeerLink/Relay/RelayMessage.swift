import Basics

/// What a machine and a relay say on the line between them. docs/protocols.md gives the order and the bytes.
package enum RelayMessage: Equatable, Sendable, BinaryValue {
    package static let offerLimit: Int = 16

    case hello(secret: ID)
    case welcome
    /// The numbers of the codes that the machine has open, in place of the last list.
    case offers([Int])
    /// The relay answers each call in order, with one of the next three.
    case call(Callee)
    /// The caller is to open a new connection, and show the token there.
    case accepted(token: ID)
    case absent
    case busy
    /// The same as `accepted`, for the machine that is called.
    case ring(token: ID)

    private enum Tag: UInt8 {
        case hello, welcome, offers, callMachine, callOffer, accepted, absent, busy, ring
    }

    package func write(to writer: inout ByteWriter) {
        func start(_ tag: Tag, _ id: ID? = nil) {
            writer.byte(tag.rawValue)
            if let id { writer.id(id) }
        }
        switch self {
        case .hello(let secret): start(.hello, secret)
        case .welcome: start(.welcome)
        case .offers(let numbers):
            start(.offers)
            writer.list(numbers) { $0.count($1) }
        case .call(.machine(let id)): start(.callMachine, id)
        case .call(.offer(let number)):
            start(.callOffer)
            writer.count(number)
        case .accepted(let token): start(.accepted, token)
        case .absent: start(.absent)
        case .busy: start(.busy)
        case .ring(let token): start(.ring, token)
        }
    }

    package init(from reader: inout ByteReader) throws {
        self =
            switch Tag(rawValue: try reader.byte()) {
            case .hello: .hello(secret: try reader.id())
            case .welcome: .welcome
            case .offers: .offers(try reader.list(atMost: RelayMessage.offerLimit) { try $0.offer() })
            case .callMachine: .call(.machine(try reader.id()))
            case .callOffer: .call(.offer(try reader.offer()))
            case .accepted: .accepted(token: try reader.id())
            case .absent: .absent
            case .busy: .busy
            case .ring: .ring(token: try reader.id())
            case nil: throw MalformedData("a message is of no known kind")
            }
    }
}

/// Whom a machine asks a relay for.
package enum Callee: Hashable, Sendable {
    case machine(ID)
    /// Whoever offers the code with this number.
    case offer(Int)
}

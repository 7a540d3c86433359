import Basics
import SyncCore

extension LinkMessage {
    /// The first byte of a message.
    private enum Tag: UInt8 {
        case versions = 0
        case refuse = 1
        case greet = 2
        case select = 3
        case heartbeat = 4
        case probe = 5
        case probeReply = 6
        case addresses = 7
        case cloneSeen = 8
        case relayInUse = 9
        case join = 16
        case answer = 17
        case confirm = 18
        case welcome = 19
        case stored = 20
        case notStored = 21
        case invite = 22
        case relay = 32
    }

    static let reasonBytes: Int = 1024

    package init(decoding bytes: Bytes) throws {
        var reader = ByteReader(bytes)
        guard let tag = Tag(rawValue: try reader.byte()) else {
            throw MalformedData("a message is of no known kind")
        }
        switch tag {
        case .versions:
            let (oldest, newest) = (try reader.count(atMost: .max), try reader.count(atMost: .max))
            guard oldest <= newest else { throw MalformedData("a range of versions is empty") }
            self = .versions(oldest...newest)
        case .refuse: self = .refuse(Refusal(rawValue: try reader.byte()) ?? .unspecified)
        case .greet:
            self = .greet(try Greeting(run: reader.fixed(), port: reader.port(), lastLink: reader.fixed()))
        case .select: self = .select(link: try reader.fixed())
        case .heartbeat: self = .heartbeat
        case .probe: self = .probe
        case .probeReply: self = .probeReply
        case .addresses:
            self = .addresses(try reader.list(atMost: AddressBook.machineLimit) { try $0.report() })
        case .cloneSeen: self = .cloneSeen
        case .relayInUse: self = .relayInUse(try reader.blob(atMost: RelayChoice.addressBytes))
        case .relay: self = .relay(try reader.take())
        case .join: self = try .join(offer: reader.offer(), share: reader.raw(CPace.shareBytes))
        case .answer:
            self = try .answer(share: reader.raw(CPace.shareBytes), proof: reader.raw(CPace.proofBytes))
        case .confirm: self = try .confirm(proof: reader.raw(CPace.proofBytes), reader.introduction())
        case .welcome: self = try .welcome(reader.introduction(), terms: reader.blob())
        case .stored: self = .stored
        case .notStored: self = .notStored(try reader.blob(atMost: LinkMessage.reasonBytes))
        case .invite:
            self = try .invite(offer: reader.offer(), reader.introduction())
        }
        try reader.finish()
    }

    package func encoded() -> Bytes {
        var writer = ByteWriter()
        func start(_ tag: Tag) { writer.byte(tag.rawValue) }
        switch self {
        case .versions(let range):
            start(.versions)
            writer.count(range.lowerBound)
            writer.count(range.upperBound)
        case .refuse(let refusal):
            start(.refuse)
            writer.byte(refusal.rawValue)
        case .greet(let greeting):
            start(.greet)
            writer.fixed(greeting.run)
            writer.count(Int(greeting.port))
            writer.fixed(greeting.lastLink)
        case .select(let link):
            start(.select)
            writer.fixed(link)
        case .heartbeat: start(.heartbeat)
        case .probe: start(.probe)
        case .probeReply: start(.probeReply)
        case .addresses(let reports):
            start(.addresses)
            writer.list(reports) { writer, report in
                writer.id(report.id)
                writer.list(report.addresses) { $1.write(to: &$0) }
            }
        case .cloneSeen: start(.cloneSeen)
        case .relayInUse(let address):
            start(.relayInUse)
            writer.blob(address)
        case .relay(let message):
            start(.relay)
            writer.put(message)
        case .join(let offer, let share):
            start(.join)
            writer.count(offer)
            writer.raw(share)
        case .answer(let share, let proof):
            start(.answer)
            writer.raw(share + proof)
        case .confirm(let proof, let introduction):
            start(.confirm)
            writer.raw(proof)
            writer.introduction(introduction)
        case .welcome(let introduction, let terms):
            start(.welcome)
            writer.introduction(introduction)
            writer.blob(terms)
        case .stored: start(.stored)
        case .notStored(let reason):
            start(.notStored)
            writer.blob(reason.prefix(LinkMessage.reasonBytes))
        case .invite(let offer, let introduction):
            start(.invite)
            writer.count(offer)
            writer.introduction(introduction)
        }
        return writer.bytes
    }
}

extension ByteReader {
    mutating func offer() throws -> Int { try count(atMost: PairingCode.largestNumber) }

    fileprivate mutating func introduction() throws -> Introduction {
        try Introduction(name: blob(atMost: Limits.machineNameBytes), port: port())
    }

    fileprivate mutating func report() throws -> AddressReport {
        try AddressReport(id: id(), addresses: list(atMost: AddressReport.addressLimit, Address.init(from:)))
    }
}

extension ByteWriter {
    fileprivate mutating func introduction(_ value: Introduction) {
        blob(value.name)
        count(Int(value.port))
    }
}

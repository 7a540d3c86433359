import Basics
import PeerLink

extension FuzzTarget {
    /// Frames however they are cut, the link and pairing messages in them, and the stored address book.
    /// The first byte says whether the link is authenticated, and where the stream is cut.
    static let frames: FuzzTarget = FuzzTarget("frames", seeds: frameSeeds) { input in
        let (mode, stream) = (Int(input.first ?? 0), Bytes(input.dropFirst()))
        let whole = try accepted { try FrameDecoder.messages(in: stream, isAuthenticated: mode & 1 == 1) }
        let pieced = try? messages(in: stream, cutEvery: mode / 2 + 1, isAuthenticated: mode & 1 == 1)
        try require(whole?.map(\.bytes) == pieced, "cuts in a stream change nothing")

        var book = AddressBook()
        var isAccepted = false
        for (_, bytes) in (whole ?? []).prefix(32) {
            if let stored = try accepted({ try AddressBook(decoding: bytes) }) { book = stored }
            guard let message = try accepted({ try LinkMessage(decoding: bytes) }) else { continue }
            isAccepted = true
            try require(try LinkMessage(decoding: message.encoded()) == message, "a link message round-trips")
            try take(message, into: &book)
        }
        try require(try AddressBook(decoding: book.encoded()) == book, "the address book round-trips")
        return isAccepted
    }

    /// A row of packets, heard by a cache and a responder.
    static let dns: FuzzTarget = FuzzTarget("dns", seeds: packetSeeds) { input in
        var (cache, responder, random) = (RecordCache(), Responder(ips: ips), SeededRandom(seed: 1))
        var now: Int64 = 0
        var isAccepted = false
        for (delay, packet) in Script(reading: input).steps {
            now += Int64(delay) * 500
            guard let message = try accepted({ try DNSMessage(decoding: packet) }) else { continue }
            isAccepted = true
            _ = cache.hear(message, interface: UInt32(delay & 1), at: now)
            responder.hear(message, advert: advert, at: now, using: &random)
            var replies = responder.takeDue(advert: advert, at: now)
            replies += responder.reply(toOneShot: message, advert: advert).map { [$0] } ?? []
            replies.append(DNSMessage(isResponse: false, questions: Array(cache.gaps(at: now).prefix(8))))
            for reply in replies {
                try require((try? DNSMessage(decoding: reply.encoded())) != nil, "our own packets parse")
            }
            for machine in cache.instances(at: now).compactMap({ cache.machine($0, at: now) }) {
                try requirePrintable(machine.address)
            }
        }
        try require(cache.count <= RecordCache.recordLimit, "the cache is bounded")
        return isAccepted
    }
}

private let ips: [Bytes] = [[192, 0, 2, 1], [0x20, 1, 0x0D, 0xB8] + Bytes(repeating: 0, count: 11) + [1]]
private let introduction: Introduction = Introduction(name: Bytes("attic"), port: 300)

private var advert: Advert {
    var advert = Advert(name: Bytes("attic"), key: Bytes(repeating: 5, count: 32), token: Bytes("abcdef"))
    (advert.port, advert.offers) = (300, [1234])
    return advert
}

private func messages(in stream: Bytes, cutEvery length: Int, isAuthenticated: Bool) throws -> [Bytes] {
    var decoder = FrameDecoder()
    decoder.isAuthenticated = isAuthenticated
    var messages: [Bytes] = []
    for start in stride(from: 0, to: stream.count, by: length) {
        try stream[start...].prefix(length).withUnsafeBytes {
            var piece = $0
            while let message = try decoder.next(from: &piece) { messages.append(message.bytes) }
        }
    }
    return messages
}

private func take(_ message: LinkMessage, into book: inout AddressBook) throws {
    let code = try PairingCode(parsing: "1234-owl-fox-jam")
    let binding = PairingExchange.Binding(session: [1], joinerKey: [2], offererKey: [3])
    switch message {
    case .addresses(let reports):
        for report in reports {
            book.record(report, isFirstHand: report.id.low & 1 == 0)
            try book.report(on: report.id, forSameHost: false).addresses.forEach(requirePrintable)
        }
    case .join(_, let share):
        _ = try accepted {
            try PairingExchange(offering: code, terms: [], to: share, as: introduction, binding: binding)
        }
    case .answer:
        var joiner = try PairingExchange(joining: code, as: introduction, binding: binding)
        let steps = try accepted { try joiner.receive(message) }
        try require(steps?.contains(.proved) != true, "nothing but the code proves the code")
    default: break
    }
}

@Sendable private func frameSeeds() throws -> [Bytes] {
    let share = try CPace(secret: [1], channel: [2], session: [3], scalar: Bytes(repeating: 4, count: 32))
        .share
    let proof = Bytes(repeating: 2, count: CPace.proofBytes)
    let report = AddressReport(
        id: ID(high: 1, low: 2),
        addresses: ["attic.example", "2001:db8::1", "192.0.2.1"].map { Address(host: $0, port: 300) })
    var book = AddressBook()
    book.record(report, isFirstHand: true)
    book.setManual(report.addresses[0], of: .zero)
    let conversations: [[LinkMessage]] = [
        [.versions(1...2), .greet(Greeting(run: 1, port: 300, lastLink: 2)), .select(link: 3), .heartbeat],
        [.probe, .probeReply, .addresses([report]), .cloneSeen, .refuse(.paused)],
        [.join(offer: 1234, share: share), .confirm(proof: proof, introduction), .stored],
        [.answer(share: share, proof: proof), .welcome(introduction, terms: [0]), .notStored(Bytes("full"))],
        [.invite(offer: 1234, introduction)],
    ]
    return conversations.enumerated().map { index, messages in
        var (queue, stream) = (FrameQueue(), [UInt8(index * 7)])
        if index == 1 { _ = queue.append(book.encoded(), to: .history) }
        for message in messages { _ = queue.append(message.encoded(), to: .control) }
        while !queue.isEmpty { stream += queue.takeFrames(atMost: 60) }
        return stream
    }
}

@Sendable private func packetSeeds() -> [Bytes] {
    let names = [
        Advert.service, Advert.allServices, advert.instance, advert.host, Advert.name(ofOffer: 1234),
    ]
    let queries = names.map {
        DNSMessage(isResponse: false, questions: [DNSQuestion($0, .any)], answers: advert.listing)
    }
    let response = DNSMessage(
        isResponse: true, answers: advert.listing,
        additionals: advert.additionals(for: advert.listing, ips: ips))
    let goodbye = Responder(ips: ips).goodbye(advert).map { [$0] } ?? []
    return (queries.map { [$0] } + [[response], [response] + goodbye + [response]]).map { packets in
        Script(packets.map { (1, $0.encoded()) }).input
    }
}

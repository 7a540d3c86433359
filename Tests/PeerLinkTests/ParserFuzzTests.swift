import Basics
import PeerLink
import Testing

/// Damages valid input at random. Nothing may trap, and whatever is accepted must survive a round trip.
@Suite struct ParserFuzzTests {
    private static let report: AddressReport = AddressReport(
        id: ID(high: 1, low: 2),
        addresses: [Address(host: "attic", port: 7), Address(host: "2001:db8::1", port: 300)])

    private static let messages: [LinkMessage] = {
        let (share, proof) = (Bytes(repeating: 1, count: 32), Bytes(repeating: 2, count: 64))
        let own = Introduction(name: Bytes("a"), port: 300)
        return [
            .versions(1...2), .refuse(.paused), .greet(Greeting(run: 1, port: 300, lastLink: 2)),
            .select(link: 3), .heartbeat,
            .probe, .probeReply, .addresses([report]), .cloneSeen, .join(offer: 1234, share: share),
            .answer(share: share, proof: proof), .confirm(proof: proof, own), .welcome(own, terms: [1]),
            .stored, .notStored([65]),
            .invite(offer: 1234, own),
        ]
    }()

    private func fuzz<Value: Equatable>(
        _ samples: [Value], rounds: Int = 4000, encode: (Value) -> Bytes, decode: (Bytes) throws -> Value
    ) throws {
        var random = SeededRandom(seed: 7)
        for sample in samples { #expect(try decode(encode(sample)) == sample) }
        let valid = samples.map(encode)
        var accepted = 0
        for round in 0..<rounds {
            guard let value = try? decode(random.damaged(valid[round % valid.count])) else { continue }
            accepted += 1
            #expect(try decode(encode(value)) == value)
        }
        #expect(accepted > 0 && accepted < rounds)
    }

    @Test func linkMessages() throws {
        try fuzz(Self.messages, encode: { $0.encoded() }, decode: LinkMessage.init(decoding:))
    }

    @Test func linkMessagesKeepTheBytesOfVersionOne() {
        #expect(
            Self.messages.map { $0.encoded().prefix(20).hex } == [
                "000102", "0103", "020000000000000001ac020000000000000002", "030000000000000003", "04", "05",
                "06",
                "0701000000000000000100000000000000020205", "08", "10d2090101010101010101010101010101010101",
                "1101010101010101010101010101010101010101", "1202020202020202020202020202020202020202",
                "130161ac020101", "14",
                "150141", "16d2090161ac02",
            ])
    }

    @Test func relayMessagesAndTheirBytes() throws {
        let id = ID(high: 1, low: 2)
        let spoken: [RelayMessage] = [
            .hello(secret: id), .welcome, .offers([1234, 7]), .call(.machine(id)), .call(.offer(1234)),
            .accepted(token: id), .absent, .busy, .ring(token: id),
        ]
        let messages = spoken.map(LinkMessage.relay) + [.relayInUse([65])]
        #expect(
            messages.map { $0.encoded().hex } == [
                "2000\(id)", "2001", "200202d20907", "2003\(id)", "2004d209", "2005\(id)", "2006", "2007",
                "2008\(id)", "090141",
            ])
        try fuzz(messages, encode: { $0.encoded() }, decode: LinkMessage.init(decoding:))
    }

    @Test func relayAddresses() throws {
        let addresses = Self.report.addresses.map {
            RelayAddress(place: $0, fingerprint: ID(high: 1, low: 2), secret: ID(high: 3, low: 4))
        }
        try fuzz(addresses, rounds: 1000) {
            Bytes($0.text)
        } decode: {
            try RelayAddress(typed: String(decoding: $0, as: UTF8.self))
        }
    }

    @Test func frames() throws {
        func encode(_ messages: [Bytes]) -> Bytes {
            var queue = FrameQueue()
            for message in messages { _ = queue.append(message, to: .live) }
            return (0..<40).flatMap { _ in queue.takeFrames(atMost: 30) }
        }
        try fuzz([[[1, 2], [], Bytes(repeating: 3, count: 70)]], rounds: 1000) {
            encode($0)
        } decode: {
            try FrameDecoder.messages(in: $0, isAuthenticated: true).map(\.bytes)
        }
    }

    @Test func codes() throws {
        try fuzz([PairingCode(parsing: "1234-owl-fox-jam")], rounds: 1000) {
            Bytes($0.description)
        } decode: {
            try PairingCode(parsing: String(decoding: $0, as: UTF8.self))
        }
    }

    @Test func addressBooks() throws {
        var book = AddressBook()
        book.record(Self.report, isFirstHand: true)
        book.setManual(Address(host: "192.0.2.1", port: 1), of: .zero)
        try fuzz([book], encode: { $0.encoded() }, decode: AddressBook.init(decoding:))
    }

    @Test func dnsPacketsAndWhatIsDoneWithThem() throws {
        let advert = Advert.sample()
        let response = DNSMessage(
            isResponse: true, answers: advert.listing,
            additionals: advert.additionals(for: advert.listing, ips: [[192, 0, 2, 1]]))
        let query = DNSMessage(isResponse: false, questions: [DNSQuestion(advert.instance, .any)])
        try fuzz([response, query], rounds: 1500) {
            $0.encoded()
        } decode: {
            let message = try DNSMessage(decoding: $0)
            var cache = RecordCache()
            _ = cache.hear(message, interface: 1, at: 0)
            for instance in cache.instances(at: 0) { _ = cache.machine(instance, at: 0) }
            _ = Responder(ips: [[192, 0, 2, 1]]).reply(toOneShot: message, advert: advert)?.encoded()
            return message
        }
    }

    @Test func dnsNamesThatLoopOrRunOnAreRefused() {
        let header: Bytes = [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
        let label: Bytes = [63] + Bytes(repeating: 97, count: 63)
        for name in [
            [0xC0, 12], [1, 97, 0xC0, 12], [0xC0, 0xFF], label + label + label + label + [0],
            [64] + label + [0],
        ] {
            #expect(throws: MalformedData.self) { try DNSMessage(decoding: header + name + [0, 1, 0, 1]) }
        }
    }
}

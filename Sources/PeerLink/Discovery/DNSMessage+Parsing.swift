import Basics

extension DNSMessage {
    /// Parses a packet from anyone, in time and memory bounded by `packetBytes`.
    package init(decoding packet: Bytes) throws {
        guard packet.count <= DNSMessage.packetBytes else { throw MalformedData("a DNS packet is too long") }
        var reader = DNSReader(packet: packet, end: packet.count)
        let (id, flags) = (try reader.short(), try reader.short())
        guard flags & 0x780F == 0 else {
            throw MalformedData("a DNS packet is not a plain query or response")
        }
        let counts = try (0..<4).map { _ in try reader.short() }
        self.init(isResponse: flags & 0x8000 != 0)
        self.id = id
        isContinued = flags & 0x0200 != 0
        let asked = try (0..<counts[0]).compactMap { _ in try reader.question() }
        questions = asked.map(\.question)
        unicastQuestions = Set(asked.filter(\.wantsUnicast).map(\.question))
        answers = try (0..<counts[1]).compactMap { _ in try reader.record() }
        for _ in 0..<counts[2] { _ = try reader.record() }
        additionals = try (0..<counts[3]).compactMap { _ in try reader.record() }
    }
}

private struct DNSReader {
    /// More than a real name needs, and few enough that chains of pointers cost little.
    private static let stepLimit: Int = 48

    let packet: Bytes
    var offset: Int = 0
    /// The end of the packet, or of one record's data.
    var end: Int

    mutating func raw(_ count: Int) throws -> Bytes {
        guard count <= end - offset else { throw MalformedData("a DNS packet ends early") }
        offset += count
        return Bytes(packet[offset - count..<offset])
    }

    mutating func byte() throws -> Int {
        guard offset < end else { throw MalformedData("a DNS packet ends early") }
        offset += 1
        return Int(packet[offset - 1])
    }

    mutating func short() throws -> UInt16 { UInt16(try byte() << 8 | byte()) }

    mutating func name() throws -> DNSName {
        var labels: [Bytes] = []
        var wireBytes = 1
        var cursor = self
        var hasJumped = false
        for _ in 0..<DNSReader.stepLimit {
            let length = try cursor.byte()
            if length >= 0xC0 {
                let target = try (length & 0x3F) << 8 | cursor.byte()
                if !hasJumped { offset = cursor.offset }
                (cursor, hasJumped) = (DNSReader(packet: packet, offset: target, end: packet.count), true)
            } else if length == 0 {
                if !hasJumped { offset = cursor.offset }
                return DNSName(labels)
            } else {
                wireBytes += 1 + length
                guard length <= DNSName.labelBytes, wireBytes <= DNSName.wireBytes else { break }
                labels.append(try cursor.raw(length))
            }
        }
        throw MalformedData("a DNS name is too long, or loops")
    }

    mutating func question() throws -> (question: DNSQuestion, wantsUnicast: Bool)? {
        let (name, number, kind) = (try name(), try short(), try short())
        guard [1, 255].contains(kind & 0x7FFF), let type = DNSType(rawValue: number) else { return nil }
        return (DNSQuestion(name, type), kind & 0x8000 != 0)
    }

    /// Nil for a record that is of no use or whose data is damaged, which leaves the others readable.
    mutating func record() throws -> DNSRecord? {
        let (name, type, kind) = (try name(), try short(), try short())
        let life = try UInt32(short()) << 16 | UInt32(short())
        let length = Int(try short())
        guard length <= end - offset else { throw MalformedData("a DNS record ends early") }
        var data = DNSReader(packet: packet, offset: offset, end: offset + length)
        offset += length
        guard kind & 0x7FFF == 1, let content = try? data.content(DNSType(rawValue: type)),
            data.offset == data.end
        else { return nil }
        return DNSRecord(name, content, lifeSeconds: life, isUnique: kind & 0x8000 != 0)
    }

    private mutating func content(_ type: DNSType?) throws -> DNSRecord.Content? {
        switch type {
        case .ipv4: return .address(try raw(4))
        case .ipv6: return .address(try raw(16))
        case .pointer: return .pointer(try name())
        case .text:
            var strings: [Bytes] = []
            while offset < end { strings.append(try raw(byte())) }
            return .text(strings)
        case .service:
            _ = try raw(4)
            let port = try short()
            return .service(host: try name(), port: port)
        case .existingTypes, .any, nil: return nil
        }
    }
}

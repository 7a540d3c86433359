import Basics

extension DNSMessage {
    package func encoded() -> Bytes {
        var writer = DNSWriter()
        let flags = (isResponse ? 0x8400 : 0) | (isContinued ? 0x0200 : 0)
        for value in [Int(id), flags, questions.count, answers.count, 0, additionals.count] {
            writer.short(value)
        }
        for question in questions {
            writer.name(question.name)
            writer.short(Int(question.type.rawValue))
            writer.short(unicastQuestions.contains(question) ? 0x8001 : 1)
        }
        for record in answers + additionals { writer.record(record) }
        return writer.bytes
    }
}

private struct DNSWriter {
    var bytes: Bytes = []
    /// Where each name, and each ending of one, was first written.
    private var offsets: [[Bytes]: Int] = [:]

    mutating func short(_ value: Int) {
        bytes += [UInt8(truncatingIfNeeded: value >> 8), UInt8(truncatingIfNeeded: value)]
    }

    mutating func name(_ name: DNSName) {
        for (index, label) in name.labels.enumerated() {
            let ending = Array(name.labels[index...])
            if let offset = offsets[ending] { return short(0xC000 | offset) }
            if bytes.count < 0x4000 { offsets[ending] = bytes.count }
            bytes += [UInt8(label.count)] + label
        }
        bytes.append(0)
    }

    mutating func record(_ record: DNSRecord) {
        name(record.name)
        let life = Int(record.lifeSeconds)
        for value in [Int(record.type.rawValue), record.isUnique ? 0x8001 : 1, life >> 16, life, 0] {
            short(value)
        }
        let start = bytes.count
        switch record.content {
        case .address(let ip):
            bytes += ip
        case .pointer(let target):
            name(target)
        case .text(let strings):
            for string in strings { bytes += [UInt8(string.count)] + string }
        case .service(let host, let port):
            for value in [0, 0, Int(port)] { short(value) }
            name(host)
        case .existingTypes(let types):
            name(record.name)
            var bitmap = Bytes(repeating: 0, count: Int(types.map(\.rawValue).max() ?? 0) / 8 + 1)
            for type in types { bitmap[Int(type.rawValue / 8)] |= 0x80 >> (type.rawValue % 8) }
            bytes += [0, UInt8(bitmap.count)] + bitmap
        }
        let length = bytes.count - start
        (bytes[start - 2], bytes[start - 1]) = (UInt8(length >> 8), UInt8(length & 0xFF))
    }
}

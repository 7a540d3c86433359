extension JSON {
    /// Parses UTF-8, or UTF-16 with a byte-order mark. The error names the line.
    package init(parsing bytes: Bytes) throws {
        var parser = JSONParser(input: JSON.utf8(of: bytes))
        self = try parser.value(depth: 0)
        parser.skipSpace()
        guard parser.offset == parser.input.count else { throw parser.expected("nothing more") }
    }

    private static func utf8(of bytes: Bytes) -> Bytes {
        if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { return Bytes(bytes[3...]) }
        guard bytes.starts(with: [0xFF, 0xFE]) || bytes.starts(with: [0xFE, 0xFF]) else { return bytes }
        let high = bytes[0] == 0xFF ? 1 : 0
        let units = stride(from: 2, to: bytes.count - 1, by: 2).map {
            UInt16(bytes[$0 + high]) << 8 | UInt16(bytes[$0 + 1 - high])
        }
        return Bytes(String(decoding: units, as: UTF16.self))
    }
}

private struct JSONParser {
    static let depthLimit = 64

    let input: Bytes
    var offset = 0

    func expected(_ what: String) -> MalformedData {
        MalformedData("expected \(what) on line \(input[..<offset].count { $0 == 0x0A } + 1)")
    }

    mutating func skipSpace() {
        while offset < input.count, input[offset] <= 0x20, [0x20, 0x09, 0x0A, 0x0D].contains(input[offset]) {
            offset += 1
        }
    }

    mutating func value(depth: Int) throws -> JSON {
        guard depth < JSONParser.depthLimit else { throw expected("less nesting") }
        if take("{") {
            return .object(
                try items(until: "}") { parser in
                    guard parser.take("\"") else { throw parser.expected("a key in double quotes") }
                    let key = try parser.string()
                    guard parser.take(":") else { throw parser.expected("':'") }
                    return JSON.Member(key: key, value: try parser.value(depth: depth + 1))
                })
        }
        if take("[") { return .array(try items(until: "]") { try $0.value(depth: depth + 1) }) }
        if take("\"") { return .string(try string()) }
        if take(word: "true") { return true }
        if take(word: "false") { return false }
        if take(word: "null") { return .null }
        let digits = input[offset...].prefix { "+-.0123456789eE".utf8.contains($0) }
        let spelling = String(decoding: digits, as: UTF8.self)
        guard let number = Int(spelling).map(JSON.integer) ?? Double(spelling).map(JSON.fraction) else {
            throw expected("a value")
        }
        offset += digits.count
        return number
    }

    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        skipSpace()
        guard offset < input.count, input[offset] == UInt8(ascii: mark) else { return false }
        offset += 1
        return true
    }

    private mutating func take(word: String) -> Bool {
        guard input[offset...].starts(with: word.utf8) else { return false }
        offset += word.utf8.count
        return true
    }

    private mutating func items<Item>(
        until end: Unicode.Scalar, _ item: (inout JSONParser) throws -> Item
    ) throws -> [Item] {
        var items: [Item] = []
        if take(end) { return items }
        items.reserveCapacity(6)
        repeat { items.append(try item(&self)) } while take(",")
        guard take(end) else { throw expected("',' or '\(end)'") }
        return items
    }

    /// The rest of a string whose opening quote has been taken.
    private mutating func string() throws -> Bytes {
        var output = Bytes(input[offset...].prefix { $0 != 0x22 && $0 != 0x5C && $0 != 0x0A })
        offset += output.count
        while offset < input.count, input[offset] != 0x0A {
            let byte = input[offset]
            offset += 1
            if byte == 0x22 { return output }
            if byte == 0x5C { output += try escape() } else { output.append(byte) }
        }
        throw expected("a closing quote")
    }

    private mutating func escape() throws -> Bytes {
        if offset < input.count, let index = Bytes("\"\\/bfnrt").firstIndex(of: input[offset]) {
            offset += 1
            return [Bytes("\"\\/\u{8}\u{C}\n\r\t")[index]]
        }
        var value = try codeUnit()
        if (0xDC80...0xDCFF).contains(value) { return [UInt8(value & 0xFF)] }
        if (0xD800..<0xDC00).contains(value), input[offset...].first == 0x5C {
            offset += 1
            let low = try codeUnit()
            if (0xDC00..<0xE000).contains(low) { value = 0x10000 + (value - 0xD800) << 10 + low - 0xDC00 }
        }
        guard let scalar = Unicode.Scalar(value) else { throw expected("a whole surrogate pair") }
        return Bytes(scalar.utf8)
    }

    private mutating func codeUnit() throws -> UInt32 {
        guard input.count - offset >= 5, input[offset] == 0x75,
            let pair = Bytes(hex: input[offset + 1..<offset + 5])
        else { throw expected("a valid escape after '\\'") }
        offset += 5
        return UInt32(pair[0]) << 8 | UInt32(pair[1])
    }
}

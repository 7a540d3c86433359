extension JSON {
    /// One line, or with `indented` a line for each member and a final newline. Control codes are escaped.
    package func encoded(indented: Bool = false) -> Bytes {
        var output = Bytes()
        write(to: &output, depth: indented ? 0 : nil)
        if indented { output.append(0x0A) }
        return output
    }

    private func write(to output: inout Bytes, depth: Int?) {
        switch self {
        case .null: output += "null".utf8
        case .bool(let value): output += String(value).utf8
        case .integer(let value): output += String(value).utf8
        case .fraction(let value): output += (value.isFinite ? String(value) : "null").utf8
        case .string(let value): JSON.write(string: value, to: &output)
        case .array(let values):
            JSON.write(values, within: "[]", to: &output, depth: depth) { value, output in
                value.write(to: &output, depth: depth.map { $0 + 1 })
            }
        case .object(let members):
            JSON.write(members, within: "{}", to: &output, depth: depth) { member, output in
                JSON.write(string: member.key, to: &output)
                output += ": ".utf8
                member.value.write(to: &output, depth: depth.map { $0 + 1 })
            }
        }
    }

    private static func write<Item>(
        _ items: [Item], within brackets: String, to output: inout Bytes, depth: Int?,
        each: (Item, inout Bytes) -> Void
    ) {
        func startLine(_ depth: Int) {
            output.append(0x0A)
            output += repeatElement(0x20, count: depth * 2)
        }
        output += brackets.utf8.prefix(1)
        for (index, item) in items.enumerated() {
            if index > 0 { output += (depth == nil ? ", " : ",").utf8 }
            if let depth { startLine(depth + 1) }
            each(item, &output)
        }
        if let depth, !items.isEmpty { startLine(depth) }
        output += brackets.utf8.suffix(1)
    }

    private static func write(string: Bytes, to output: inout Bytes) {
        output.append(0x22)
        var offset = string.prefix { $0 >= 0x20 && $0 < 0x7F && $0 != 0x22 && $0 != 0x5C }.count
        output += string[..<offset]
        while offset < string.count {
            let (value, length) = string.scalar(at: offset) ?? (0xDC00 + UInt32(string[offset]), 1)
            switch value {
            case 0x22, 0x5C: output += [0x5C, UInt8(value)]
            case 0x0A: output += "\\n".utf8
            case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069, 0xDC80...0xDCFF:
                output += ("\\u" + [UInt8(value >> 8), UInt8(value & 0xFF)].hex).utf8
            case 0x20..<0x7F: output.append(UInt8(value))
            default: output += string[offset..<offset + length]
            }
            offset += length
        }
        output.append(0x22)
    }
}

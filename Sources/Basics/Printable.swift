extension Collection<UInt8> {
    /// The bytes as text that is safe on a terminal or in a log. Control codes, line separators,
    /// direction overrides and invalid UTF-8 appear as `\xNN`.
    package var printable: String {
        let bytes = Bytes(self)
        if bytes.allSatisfy({ $0 >= 0x20 && $0 < 0x7F }) { return String(decoding: bytes, as: UTF8.self) }
        var shown = Bytes()
        var offset = 0
        while offset < bytes.count {
            let scalar = bytes.scalar(at: offset)
            let piece = bytes[offset..<offset + (scalar?.length ?? 1)]
            if let scalar, !steersDisplay(scalar.value) {
                shown += piece
            } else {
                for byte in piece { shown += Bytes("\\x" + [byte].hex) }
            }
            offset = piece.endIndex
        }
        return String(decoding: shown, as: UTF8.self)
    }
}

extension [UInt8] {
    package var isUTF8: Bool { String(validating: self, as: UTF8.self) != nil }

    /// The Unicode scalar that starts at `offset`, or nil if no valid UTF-8 starts there.
    package func scalar(at offset: Int) -> (value: UInt32, length: Int)? {
        let first = self[offset]
        if first < 0x80 { return (UInt32(first), 1) }
        let length = (~first).leadingZeroBitCount
        guard (2...4).contains(length), length <= count - offset else { return nil }
        var value = UInt32(first) & (0x7F >> UInt32(length))
        for byte in self[offset + 1..<offset + length] {
            guard byte & 0xC0 == 0x80 else { return nil }
            value = value << 6 | UInt32(byte & 0x3F)
        }
        let least: UInt32 = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000
        guard value >= least, Unicode.Scalar(value) != nil else { return nil }
        return (value, length)
    }
}

private func steersDisplay(_ scalar: UInt32) -> Bool {
    switch scalar {
    case 0..<0x20, 0x7F...0x9F, 0x2028...0x202E, 0x2066...0x2069: true
    default: false
    }
}

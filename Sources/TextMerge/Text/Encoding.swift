import Basics

/// How a file spells its characters. Of two that were chosen at the same time, the later case wins.
enum Encoding: UInt8 {
    /// Windows-1252, which also covers Latin-1 and keeps the bytes of any other single-byte encoding.
    case legacy
    /// May hold stray bytes, which are kept as they are.
    case utf8
    case markedUTF8, utf16LittleEndian, utf16BigEndian

    /// Where the bytes allow several readings, `previous` is kept, so that an edit changes only what it touched.
    init(of bytes: Bytes, previous: Encoding?) {
        if bytes.count >= 2, bytes[0] >= 0xFE, bytes[0] ^ bytes[1] == 1, bytes.count.isMultiple(of: 2) {
            self = bytes[0] == 0xFF ? .utf16LittleEndian : .utf16BigEndian
            return
        }
        if bytes.count >= 3, bytes[0] == 0xEF, bytes[1] == 0xBB, bytes[2] == 0xBF {
            self = .markedUTF8
            return
        }
        var (valid, stray) = (0, 0)
        var offset = bytes.endOfASCII(from: 0)
        while offset < bytes.count, previous == .utf8 ? valid == 0 : previous != .legacy || stray == 0 {
            let length = bytes.scalar(at: offset, before: bytes.count)?.length
            if length == nil { stray += 1 } else { valid += 1 }
            offset += length ?? 1
            if offset < bytes.count, bytes[offset] < 0x80 { offset = bytes.endOfASCII(from: offset) }
        }
        switch previous {
        case .utf8: self = valid == 0 && stray > 0 ? .legacy : .utf8
        case .legacy: self = valid > 0 && stray == 0 ? .utf8 : .legacy
        default: self = stray > valid ? .legacy : .utf8
        }
    }

    /// The UTF-8 of `bytes`, which must have been found to be in this encoding.
    func decode(_ bytes: Bytes) -> Bytes {
        switch self {
        case .utf8: bytes
        case .markedUTF8: Bytes(bytes[3...])
        case .legacy: Self.decodeLegacy(bytes)
        case .utf16LittleEndian, .utf16BigEndian: decodeUTF16(bytes)
        }
    }

    /// Gives UTF-8 if this encoding cannot hold all of `text`.
    func encode(_ text: Bytes) -> Bytes {
        switch self {
        case .utf8: text
        case .markedUTF8: [0xEF, 0xBB, 0xBF] + text
        case .legacy: Self.encodeLegacy(text) ?? text
        case .utf16LittleEndian, .utf16BigEndian: encodeUTF16(text) ?? text
        }
    }

    /// What Windows-1252 means by 0x80 to 0x9F. Its five gaps stand for themselves.
    private static let windowsScalars: [UInt32] = [
        0x20AC, 0x81, 0x201A, 0x192, 0x201E, 0x2026, 0x2020, 0x2021, 0x2C6, 0x2030, 0x160, 0x2039, 0x152,
        0x8D, 0x17D, 0x8F, 0x90, 0x2018, 0x2019, 0x201C, 0x201D, 0x2022, 0x2013, 0x2014, 0x2DC, 0x2122, 0x161,
        0x203A, 0x153, 0x9D, 0x17E, 0x178,
    ]

    private static func decodeLegacy(_ bytes: Bytes) -> Bytes {
        var text = Bytes()
        text.reserveCapacity(bytes.count + bytes.count / 8)
        var offset = 0
        while true {
            let end = bytes.endOfASCII(from: offset)
            text.append(offset..<end, of: bytes)
            guard end < bytes.count else { return text }
            text.append(
                scalar: bytes[end] < 0xA0 ? windowsScalars[Int(bytes[end]) - 0x80] : UInt32(bytes[end]))
            offset = end + 1
        }
    }

    private static func encodeLegacy(_ text: Bytes) -> Bytes? {
        var bytes = Bytes()
        bytes.reserveCapacity(text.count)
        var offset = 0
        while true {
            let end = text.endOfASCII(from: offset)
            bytes.append(offset..<end, of: text)
            guard end < text.count else { return bytes }
            guard let (value, length) = text.scalar(at: end, before: text.count) else { return nil }
            if value >= 0xA0, value <= 0xFF {
                bytes.append(UInt8(value))
            } else {
                guard let index = windowsScalars.firstIndex(of: value) else { return nil }
                bytes.append(UInt8(0x80 + index))
            }
            offset = end + length
        }
    }

    private func decodeUTF16(_ bytes: Bytes) -> Bytes {
        let high = self == .utf16BigEndian ? 0 : 1
        func unit(_ offset: Int) -> UInt32 {
            UInt32(bytes[offset + high]) << 8 | UInt32(bytes[offset + 1 - high])
        }
        var text = Bytes()
        text.reserveCapacity(bytes.count / 2)
        var offset = 2
        while offset < bytes.count {
            var value = unit(offset)
            offset += 2
            if value & 0xFC00 == 0xD800, offset < bytes.count, unit(offset) & 0xFC00 == 0xDC00 {
                value = 0x10000 + ((value & 0x3FF) << 10 | unit(offset) & 0x3FF)
                offset += 2
            }
            text.append(scalar: value)
        }
        return text
    }

    private func encodeUTF16(_ text: Bytes) -> Bytes? {
        let firstShift: UInt32 = self == .utf16BigEndian ? 8 : 0
        var bytes = Bytes()
        bytes.reserveCapacity(2 * text.count + 2)
        func put(_ unit: UInt32) {
            bytes.append(UInt8(truncatingIfNeeded: unit >> firstShift))
            bytes.append(UInt8(truncatingIfNeeded: unit >> (8 - firstShift)))
        }
        put(0xFEFF)
        var offset = 0
        while offset < text.count {
            guard let (value, length) = text.scalar(at: offset, before: text.count) else { return nil }
            if value >= 0x10000 { put(0xD800 | (value - 0x10000) >> 10) }
            put(value >= 0x10000 ? 0xDC00 | value & 0x3FF : value)
            offset += length
        }
        return bytes
    }
}

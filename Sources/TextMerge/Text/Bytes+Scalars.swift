/// UTF-8, widened to lone surrogates so that any UTF-16 file can be held.
extension [UInt8] {
    /// The scalar that starts at `offset` and ends by `end`, or nil if the bytes there spell none.
    func scalar(at offset: Int, before end: Int) -> (value: UInt32, length: Int)? {
        let lead = UInt32(self[offset])
        if lead < 0x80 { return (lead, 1) }
        let length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4
        guard lead >= 0xC2, lead <= 0xF4, offset + length <= end else { return nil }
        var value = lead & (0x7F >> UInt32(length))
        var next = offset + 1
        while next < offset + length {
            guard self[next] & 0xC0 == 0x80 else { return nil }
            value = value << 6 | UInt32(self[next] & 0x3F)
            next += 1
        }
        let least: UInt32 = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000
        return value >= least && value <= 0x10FFFF ? (value, length) : nil
    }

    /// Cuts a stretch into scalars. A byte that is part of none stands alone.
    func letters(in range: Range<Int>) -> [Range<Int>] {
        var (letters, offset) = ([Range<Int>](), range.lowerBound)
        while offset < range.upperBound {
            letters.append(offset..<offset + (scalar(at: offset, before: range.upperBound)?.length ?? 1))
            offset += letters[letters.count - 1].count
        }
        return letters
    }

    /// The first character that is no digit, sign or blank of ASCII.
    func firstLetter(in range: Range<Int>) -> Range<Int>? {
        range.first { self[$0] >= 0x80 || self[$0].isLetter }.map {
            $0..<$0 + (scalar(at: $0, before: range.upperBound)?.length ?? 1)
        }
    }

    mutating func append(scalar value: UInt32) {
        if value < 0x80 { return append(UInt8(value)) }
        let trailing: UInt32 = value < 0x800 ? 1 : value < 0x10000 ? 2 : 3
        append(UInt8(truncatingIfNeeded: 0xFF80 >> trailing | value >> (6 * trailing)))
        var shift = 6 * trailing
        while shift > 0 {
            shift -= 6
            append(UInt8(0x80 | value >> shift & 0x3F))
        }
    }
}

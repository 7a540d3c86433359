/// Raw bytes: the type of all note content, names and messages.
@usableFromInline package typealias Bytes = [UInt8]

extension [UInt8] {
    /// The UTF-8 of `text`.
    package init(_ text: String) {
        self.init(text.utf8)
    }

    /// Parses pairs of hexadecimal digits in either case.
    package init?(hex: some Collection<UInt8>) {
        guard hex.count.isMultiple(of: 2) else { return nil }
        let values = hex.compactMap(\.hexDigitValue)
        guard values.count == hex.count else { return nil }
        self = stride(from: 0, to: values.count, by: 2).map { values[$0] << 4 | values[$0 + 1] }
    }
}

extension Collection<UInt8> {
    /// Two lower-case hexadecimal digits for each byte.
    package var hex: String { hexDigits(of: Bytes(self)) }

    /// The bytes with `A` to `Z` lowered, and all others as they are.
    @inlinable package var asciiLowercased: Bytes {
        map { $0 >= 0x41 && $0 <= 0x5A ? $0 + 0x20 : $0 }
    }
}

extension BidirectionalCollection<UInt8> {
    @inlinable package func ends(with suffix: some BidirectionalCollection<UInt8>) -> Bool {
        reversed().starts(with: suffix.reversed())
    }
}

extension UInt8 {
    package var isDigit: Bool { (0x30...0x39).contains(self) }

    /// In ASCII.
    package var isLetter: Bool { (0x61...0x7A).contains(self | 0x20) }

    package var isLetterOrDigit: Bool { isDigit || isLetter }

    package var hexDigitValue: UInt8? {
        switch self {
        case 0x30...0x39: self - 0x30
        case 0x41...0x46: self - 0x37
        case 0x61...0x66: self - 0x57
        default: nil
        }
    }
}

private func hexDigits(of bytes: Bytes) -> String {
    String(unsafeUninitializedCapacity: 2 * bytes.count) { digits in
        for (index, byte) in bytes.enumerated() {
            (digits[2 * index], digits[2 * index + 1]) = (hexDigit(byte >> 4), hexDigit(byte & 15))
        }
        return 2 * bytes.count
    }
}

private func hexDigit(_ value: UInt8) -> UInt8 {
    value < 10 ? 0x30 + value : 0x57 + value
}

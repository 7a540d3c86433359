import Basics

/// Recognises the parts of a number, which a merge treats as one word however the diff cuts it.
enum Numerals {
    /// ASCII, Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
    private static let zeros: [UInt32] = [0x30, 0x660, 0x6F0, 0x966, 0x9E6, 0xE50, 0xFF10]
    private static let han: [UInt32] = "〇零一二两兩三四五六七八九十廿卅百千万萬亿億兆壹贰貳叁參肆伍陆陸柒捌玖拾佰仟".unicodeScalars.map(\.value)
    /// What may stand between the groups of a number: commas, points, apostrophes and spaces of several kinds.
    private static let separators: [UInt32] = [
        0x20, 0x27, 0x2C, 0x2E, 0xA0, 0x66B, 0x66C, 0x2009, 0x2019, 0x202F, 0x70B9, 0xFF0E,
    ]

    /// Whether the range holds a numeral that is not part of a name, as the 4 of `A4` is.
    static func occur(in text: Bytes, _ range: Range<Int>) -> Bool {
        var isInName = false
        return !allScalars(in: text, range) { value in
            guard !isNumeral(value) else { return isInName }
            isInName = value < 0x80 && UInt8(value).isLetter
            return true
        }
    }

    /// Whether the range holds a number and nothing else.
    static func fill(_ text: Bytes, _ range: Range<Int>) -> Bool {
        occur(in: text, range) && allScalars(in: text, range) { isNumeral($0) || separators.contains($0) }
    }

    /// Whether numerals on both sides of the range would be one number with it, as with `,` or `,200,`.
    static func join(_ text: Bytes, _ range: Range<Int>) -> Bool {
        // The digits since the last separator, once there has been one.
        var digits: Int?
        return allScalars(in: text, range) { value in
            if isNumeral(value) {
                digits = han.contains(value) ? nil : digits.map { $0 + 1 }
                return true
            }
            defer { digits = 0 }
            return separators.contains(value)
                && (digits == nil || digits == 3 || digits == 2 && value == 0x2C)
        }
    }

    private static func isNumeral(_ value: UInt32) -> Bool {
        value < 0x80 ? value &- 0x30 < 10 : zeros.contains { value &- $0 < 10 } || han.contains(value)
    }

    private static func allScalars(in text: Bytes, _ range: Range<Int>, satisfy test: (UInt32) -> Bool)
        -> Bool
    {
        var offset = range.lowerBound
        while offset < range.upperBound {
            let (value, length) = text.scalar(at: offset, before: range.upperBound) ?? (0xFFFD, 1)
            guard test(value) else { return false }
            offset += length
        }
        return true
    }
}

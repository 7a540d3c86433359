import Basics

/// The smallest piece of text that an edit may replace. It never ends inside a word or a grapheme cluster.
struct Token {
    /// A `letter` token is a word, and a `space` token is a line ending or a run of blanks.
    let kind: ScalarClass
    let range: Range<Int>

    /// Cuts all of `range` into tokens. Bytes that are not UTF-8 count as letters.
    static func all(in text: Bytes, _ range: Range<Int>) -> [Token] {
        var tokens: [Token] = []
        var cutter = Cutter(text: text, offset: range.lowerBound, end: range.upperBound)
        while cutter.offset < cutter.end {
            let start = cutter.offset
            let kind = cutter.next()
            tokens.append(Token(kind: kind, range: start..<cutter.offset))
        }
        return tokens
    }

    /// Whether a token starts at `offset`, judged by the byte before it and three from it on alone.
    static func surelyStarts(at offset: Int, in text: Bytes) -> Bool {
        if text[offset] == 0x20 { return text[offset - 1] > 0x20 && text[offset - 1] < 0x80 }
        guard let value = text.scalar(at: offset, before: offset + 3)?.value else { return false }
        // A Han character, unless the byte before may end a mark that stacks consonants.
        let isHan =
            value >= 0x4E00 && value < 0xA000 && ![0x80, 0x84, 0x92, 0xA0, 0xB9].contains(text[offset - 1])
        return isHan || value == 0x3002
    }
}

private struct Cutter {
    let text: Bytes
    var offset: Int
    let end: Int

    private func peek(_ position: Int) -> (value: UInt32, length: Int) {
        text.scalar(at: position, before: end) ?? (0xFFFD, 1)
    }

    private var endingLength: Int {
        if text[offset] == newline { return 1 }
        return text[offset] == carriageReturn && offset + 1 < end && text[offset + 1] == newline ? 2 : 0
    }

    mutating func next() -> ScalarClass {
        if endingLength > 0 {
            offset += endingLength
            return .space
        }
        let (first, length) = peek(offset)
        let kind = ScalarClass(first)
        offset += length
        var previous = first
        var isHalfAFlag = Self.isRegionalIndicator(first)
        while offset < end {
            let (value, length) = peek(offset)
            guard
                continues(kind, after: previous, with: value, length: length)
                    || isHalfAFlag && Self.isRegionalIndicator(value)
            else { break }
            isHalfAFlag = false
            previous = value
            offset += length
        }
        return kind
    }

    private func continues(_ kind: ScalarClass, after previous: UInt32, with value: UInt32, length: Int)
        -> Bool
    {
        let next = ScalarClass(value)
        switch kind {
        case .letter:
            if next == .letter { return true }
            if Self.joinsWords(value), offset + length < end,
                ScalarClass(peek(offset + length).value) == .letter
            {
                return true
            }
        case .space:
            if next == .space { return endingLength == 0 }
        case .unspaced:
            if next == .unspaced, Self.stacksConsonants(previous) { return true }
        case .symbol:
            break
        }
        let followsJoiner = previous == 0x200D && next == .symbol && value >= 0x80 && value != 0x3002
        return followsJoiner || ScalarClass.extends(value)
    }

    /// Apostrophes, hyphens, and the marks inside numbers, times and addresses.
    private static func joinsWords(_ value: UInt32) -> Bool {
        value == 0x27 || value >= 0x2D && value <= 0x2F || value == 0x3A || value == 0x2019
    }

    private static func stacksConsonants(_ value: UInt32) -> Bool {
        value == 0x1039 || value == 0x17D2 || value == 0x1A60 || value == 0x1B44 || value == 0xA9C0
    }

    private static func isRegionalIndicator(_ value: UInt32) -> Bool {
        value >= 0x1F1E6 && value <= 0x1F1FF
    }
}

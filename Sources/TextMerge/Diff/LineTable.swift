import Basics

/// Numbers the distinct lines of the texts being compared, and knows their words.
final class LineTable {
    private var lines: Interner = Interner()
    private var vocabulary: Interner = Interner()
    private var wordsOfLine: [Int: [Int]] = [:]

    func number(_ text: Bytes, _ range: Range<Int>) -> Int {
        lines.number(text, range)
    }

    func text(of numbers: some Sequence<Int>) -> Bytes {
        var text = Bytes()
        for number in numbers { text.append(lines.range(of: number), of: lines.bytes) }
        return text
    }

    /// False for blank lines and rules, which recur without being the same line.
    func hasWords(_ line: Int) -> Bool {
        lines.bytes.hasWords(in: lines.range(of: line))
    }

    /// Whether at least half of the words of the shortest line, punctuation aside, are in all the lines.
    func areVersionsOfOneLine(_ numbers: [Int]) -> Bool {
        let sets = numbers.map(distinctWords)
        return 2 * sets.reduce(sets[0]) { $0.intersection($1) }.count >= sets.map(\.count).min()!
    }

    /// The line's words without its punctuation.
    func distinctWords(of line: Int) -> Set<Int> {
        Set(words(of: line).filter { vocabulary.bytes.hasWords(in: vocabulary.range(of: $0)) })
    }

    /// The line's tokens other than spaces, numbered.
    func words(of line: Int) -> [Int] {
        if let known = wordsOfLine[line] { return known }
        var words: [Int] = []
        for token in Token.all(in: lines.bytes, lines.range(of: line)) where token.kind != .space {
            words.append(vocabulary.number(lines.bytes, token.range))
        }
        wordsOfLine[line] = words
        return words
    }
}

extension [UInt8] {
    /// Whether the range holds anything but ASCII spaces and punctuation.
    func hasWords(in range: Range<Int>) -> Bool {
        var offset = range.lowerBound
        while offset < range.upperBound {
            if self[offset] >= 0x80 || ScalarClass(UInt32(self[offset])) == .letter { return true }
            offset += 1
        }
        return false
    }
}

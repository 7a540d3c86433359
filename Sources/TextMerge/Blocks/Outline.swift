import Basics

/// A text read as lines that nest: under headings, and under lines that are indented less.
///
/// Any bytes have an outline, and reading one takes one pass. It only guides a merge: a wrong reading can misplace
/// a line, but never lose one. It does not change once read, and is a class so that passing it about is cheap.
final class Outline {
    enum Kind: UInt8 {
        case blank, text, heading, item, row
        /// After a fence that opens a block of code, up to and including the one that closes it.
        case code
    }

    struct Line {
        var kind: Kind = .text
        /// Lower for a line that holds others. A blank line has the rank and the parent of the next line.
        var rank: Int16 = 0
        /// The bytes before the words: indentation, a bullet or number, and a check box.
        var markerLength: Int16 = 0
        var parent: Int32 = -1
        /// Equal for lines that differ only in a table's padding or a list's numbering.
        var key: Int = 0
    }

    /// An item of a list that counts from 0 or 1.
    struct Ordinal {
        let digits: Range<Int>
        let value: Int
        /// The line of the list's first item.
        let first: Int
    }

    /// The rank of text that is not indented. Headings rank from 1 to 6.
    static let textRank: Int = 8
    private static let deepestIndent: Int = 1000

    let draft: Draft
    private var starts: [Int] = [0]
    private(set) var lines: [Line] = []
    private(set) var ordinals: [Int: Ordinal] = [:]
    /// The first items of the lists whose numbers do not go up by one.
    private(set) var irregularLists: Set<Int> = []
    private(set) var tables: [Range<Int>] = []

    init(_ draft: Draft) {
        self.draft = draft
        while let end = bytes.first(newline, in: starts.last!..<bytes.count) { starts.append(end + 1) }
        if starts.last! < bytes.count { starts.append(bytes.count) }
        lines.reserveCapacity(starts.count)
        readLines()
        readTables()
    }

    var bytes: Bytes { draft.bytes }
    var count: Int { starts.count - 1 }

    subscript(line: Int) -> Line { lines[line] }

    func range(_ line: Int) -> Range<Int> { starts[line]..<starts[line + 1] }

    func range(_ lines: Range<Int>) -> Range<Int> { starts[lines.lowerBound]..<starts[lines.upperBound] }

    /// The line without its marker.
    func body(_ line: Int) -> Range<Int> { range(line).dropFirst(Int(lines[line].markerLength)) }

    func hasWords(_ line: Int) -> Bool { bytes.hasWords(in: body(line)) }

    func words(_ lines: Range<Int>) -> [Int] {
        lines.count == 1
            ? bytes.words(in: body(lines.lowerBound)) : lines.flatMap { bytes.words(in: body($0)) }
    }

    func parent(_ line: Int) -> Int? { lines[line].parent < 0 ? nil : Int(lines[line].parent) }

    /// Whether a line goes on from the one before it, as in a wrapped paragraph, a ledger's entry or a block of code.
    func continues(_ line: Int) -> Bool {
        guard line > 0, line < count else { return false }
        let (kind, before) = (lines[line].kind, lines[line - 1].kind)
        return kind == .code || kind == .text && before != .blank && before != .row
    }

    private func readLines() {
        // The lines that could hold the next one, outermost first.
        var open: [Int] = []
        var fence: (mark: UInt8, length: Int, rank: Int)?
        for index in 0..<count {
            let (whole, content) = (range(index), bytes.trimmed(range(index)))
            var line = Line(key: bytes.key(whole))
            if content.isEmpty, fence == nil {
                lines.append(Line(kind: .blank, rank: Int16(Self.textRank), key: line.key))
                continue
            }
            let blanks =
                content.isEmpty ? [] : bytes[whole.lowerBound..<content.lowerBound].prefix(Self.deepestIndent)
            var rank = Self.textRank + blanks.reduce(0) { $0 + ($1 == 0x09 ? 4 : 1) }
            var digits: Range<Int>?
            if let opened = fence {
                (line.kind, rank) = (.code, max(rank, opened.rank) + 1)
                if !content.isEmpty, bytes[content.lowerBound] == opened.mark, content.count >= opened.length,
                    repeats(in: content) == content.count
                {
                    fence = nil
                }
            } else {
                var start = content.lowerBound
                if blanks.isEmpty, let level = headingLevel(content) {
                    (line.kind, rank, start) = (.heading, level, start + level)
                } else if blanks.count < Self.deepestIndent, let marker = itemMarker(content) {
                    (line.kind, start, digits) = (.item, marker.end, marker.digits)
                }
                if line.kind != .text { line.markerLength = Int16(start - whole.lowerBound) }
                if let length = fenceLength(start..<content.upperBound) {
                    fence = (bytes[start], length, rank)
                }
            }
            var sibling: Int?
            while let last = open.last, lines[last].rank >= rank {
                if lines[last].rank == rank { sibling = last }
                open.removeLast()
            }
            (line.rank, line.parent) = (Int16(rank), Int32(open.last ?? -1))
            open.append(index)
            if let digits, number(index, digits: digits, after: sibling) {
                line.key = bytes.key(digits.upperBound..<whole.upperBound, seed: rank)
            }
            for blank in lines.indices.reversed() {
                guard lines[blank].kind == .blank else { break }
                (lines[blank].rank, lines[blank].parent) = (line.rank, line.parent)
            }
            lines.append(line)
        }
    }

    /// Records an item's number, if it starts a list or goes on with one. Other numbers, such as days, are words.
    private func number(_ line: Int, digits: Range<Int>, after sibling: Int?) -> Bool {
        let value = bytes[digits].reduce(0) { 10 * $0 + Int($1 - 0x30) }
        var previous = sibling.flatMap { ordinals[$0] }
        if let before = previous, value <= 1, before.value > 1, lines[line - 1].kind == .blank {
            previous = nil
        }
        guard previous != nil || value <= 1 else { return false }
        if let previous, value != previous.value + 1 { irregularLists.insert(previous.first) }
        ordinals[line] = Ordinal(digits: digits, value: value, first: previous?.first ?? line)
        return true
    }

    /// A table is a row, a rule with as many cells, and the rows that follow.
    private func readTables() {
        func mayBeRow(_ line: Int) -> Bool {
            lines[line].kind == .text && bytes.first(TableRow.bar, in: range(line)) != nil
        }
        var start = 0
        while start + 1 < count {
            var end = start + 1
            if mayBeRow(start), mayBeRow(end), case let rule = TableRow(range(end), in: bytes), rule.isRule,
                rule.cells.count == TableRow(range(start), in: bytes).cells.count
            {
                while end < count, mayBeRow(end) { end += 1 }
                for line in start..<end {
                    (lines[line].kind, lines[line].key) = (.row, TableRow(range(line), in: bytes).key)
                }
                tables.append(start..<end)
            }
            start = end
        }
    }

    /// How often the first byte repeats.
    private func repeats(in range: Range<Int>) -> Int {
        range.prefix { bytes[$0] == bytes[range.lowerBound] }.count
    }

    private func headingLevel(_ content: Range<Int>) -> Int? {
        guard bytes[content.lowerBound].is("#") else { return nil }
        let level = repeats(in: content)
        return level <= 6 && level < content.count && bytes[content.lowerBound + level].isBlank ? level : nil
    }

    private func fenceLength(_ content: Range<Int>) -> Int? {
        guard let first = content.first, bytes[first].is("`") || bytes[first].is("~") else { return nil }
        let length = repeats(in: content)
        return length >= 3 && bytes.first(bytes[first], in: content.dropFirst(length)) == nil ? length : nil
    }

    private func itemMarker(_ content: Range<Int>) -> (end: Int, digits: Range<Int>?)? {
        let digits = content.prefix(9).prefix { bytes[$0].isDigit }
        var end = content.lowerBound + digits.count
        guard end < content.upperBound else { return nil }
        let mark = bytes[end]
        guard digits.isEmpty ? mark.is("-") || mark.is("*") || mark.is("+") : mark.is(".") || mark.is(")")
        else {
            return nil
        }
        end += 1
        guard end == content.upperBound || bytes[end].isBlank else { return nil }
        end = min(end + 1, content.upperBound)
        if end + 3 <= content.upperBound, bytes[end].is("["), bytes[end + 2].is("]") { end += 3 }
        return (end, digits.isEmpty ? nil : digits)
    }
}

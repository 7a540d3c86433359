import Basics
import SyncCore
import TextMerge

/// UTF-8 text in pieces of a few kilobytes, so that an edit or the search for a position reads only one of them.
struct Rope {
    /// An amount of text, or the amount that comes before a place.
    private struct Measure {
        var bytes: Int = 0
        var scalars: Int = 0
        var lines: Int = 0

        mutating func add(_ byte: UInt8) {
            bytes += 1
            if byte & 0xC0 != 0x80 { scalars += 1 }
            if byte == 0x0A { lines += 1 }
        }

        static func + (left: Measure, right: Measure) -> Measure {
            Measure(
                bytes: left.bytes + right.bytes, scalars: left.scalars + right.scalars,
                lines: left.lines + right.lines)
        }
    }

    private static let pieceBytes: Int = 2048

    /// None is empty.
    private var pieces: [Bytes] = []
    private var measures: [Measure] = []
    private(set) var count: Int = 0

    init(_ text: Bytes) {
        replace(0..<0, with: text)
        count = text.count
    }

    var bytes: Bytes { pieces.reduce(into: []) { $0 += $1 } }
    var last: UInt8? { pieces.last?.last }
    var startsWithByteOrderMark: Bool { pieces.joined().starts(with: [0xEF, 0xBB, 0xBF]) }

    /// Nil if the line, or that line's character, is past the end.
    func offset(of position: TextPosition) -> Int? {
        let start = startOfLine(position.line)
        let place = walk { $0.scalars > start.scalars + position.character }
        guard start.lines == position.line, place.lines == position.line,
            place.scalars == start.scalars + position.character
        else { return nil }
        return place.bytes
    }

    /// Nil if the offset is past the end, or inside a character.
    func position(of offset: Int) -> TextPosition? {
        let place = walk { $0.bytes > offset }
        guard place.bytes == offset, walk(until: { $0.scalars > place.scalars }).bytes == offset else {
            return nil
        }
        return TextPosition(line: place.lines, character: place.scalars - startOfLine(place.lines).scalars)
    }

    /// They must fit.
    mutating func apply(_ splices: [Splice]) {
        guard splices.count < 16 else {
            self = Rope(splices.applied(to: bytes))
            return
        }
        for splice in splices.reversed() {
            var (first, start) = (0, 0)
            while first < pieces.count - 1, start + measures[first].bytes < splice.range.lowerBound {
                (first, start) = (first + 1, start + measures[first].bytes)
            }
            var (end, text) = (first, Bytes())
            while end < pieces.count, end == first || start + text.count < splice.range.upperBound {
                text += pieces[end]
                end += 1
            }
            text.replaceSubrange(
                splice.range.lowerBound - start..<splice.range.upperBound - start, with: splice.inserted)
            replace(first..<end, with: text)
        }
        count += splices.growth
    }

    private mutating func replace(_ range: Range<Int>, with text: Bytes) {
        let size = text.count < 2 * Rope.pieceBytes ? 2 * Rope.pieceBytes : Rope.pieceBytes
        let parts = stride(from: 0, to: text.count, by: size).map { Bytes(text[$0...].prefix(size)) }
        pieces.replaceSubrange(range, with: parts)
        measures.replaceSubrange(range, with: parts.map { $0.reduce(into: Measure()) { $0.add($1) } })
    }

    private func startOfLine(_ line: Int) -> Measure {
        guard line > 0 else { return Measure() }
        var place = walk { $0.lines >= line }
        if place.bytes < count { place.add(0x0A) }
        return place
    }

    /// The last place, or the end, before `isPast` turns true.
    @inline(__always) private func walk(until isPast: (Measure) -> Bool) -> Measure {
        var (place, index) = (Measure(), 0)
        while index < measures.count, !isPast(place + measures[index]) {
            (place, index) = (place + measures[index], index + 1)
        }
        for byte in index < pieces.count ? pieces[index] : [] {
            var next = place
            next.add(byte)
            if isPast(next) { break }
            place = next
        }
        return place
    }
}

import Basics

/// Replaces some bytes. In a list, all ranges are of the text before any splice, ascending and not overlapping.
package struct Splice: Equatable, Sendable {
    package var range: Range<Int>
    package var inserted: Bytes

    package init(_ range: Range<Int>, _ inserted: Bytes = []) {
        (self.range, self.inserted) = (range, inserted)
    }

    /// A diff down to the letter, so that a cursor within a changed word stays where it is.
    package static func between(_ old: Bytes, and new: Bytes) -> [Splice] {
        func isInside(_ text: Bytes, _ offset: Int) -> Bool {
            offset < text.count && text[offset] & 0xC0 == 0x80
        }
        return TextDiff.words(from: old, to: new).map { hunk in
            var start = old.commonPrefix(hunk.old, with: new, hunk.new)
            while start > 0,
                isInside(old, hunk.old.lowerBound + start) || isInside(new, hunk.new.lowerBound + start)
            {
                start -= 1
            }
            let (before, after) = (hunk.old.dropFirst(start), hunk.new.dropFirst(start))
            var end = old.commonSuffix(before, with: new, after)
            while end > 0, isInside(old, before.upperBound - end) { end -= 1 }
            return Splice(before.dropLast(end), Bytes(new[after.dropLast(end)]))
        }
    }
}

/// How a note's text changes. That text is UTF-8 in which every line ends in LF, whatever its file has. In a file with
/// mixed endings, a line that ends the less usual way has a CR before its LF.
package struct TextDelta: Equatable, Sendable {
    package var splices: [Splice]
    /// Whether the file has the text's last LF from now on.
    package var hasFinalNewline: Bool

    package init(_ splices: [Splice], hasFinalNewline: Bool) {
        (self.splices, self.hasFinalNewline) = (splices, hasFinalNewline)
    }
}

extension [Splice] {
    package var growth: Int { reduce(0) { $0 + $1.inserted.count - $1.range.count } }

    package func fit(length: Int) -> Bool {
        zip([0] + map(\.range.upperBound), map(\.range.lowerBound) + [length]).allSatisfy { $0 <= $1 }
    }

    /// They must fit the text.
    package func applied(to text: Bytes) -> Bytes {
        var (result, offset) = (Bytes(), 0)
        result.reserveCapacity(text.count + growth)
        for splice in self {
            result.append(offset..<splice.range.lowerBound, of: text)
            result += splice.inserted
            offset = splice.range.upperBound
        }
        result.append(offset..<text.count, of: text)
        return result
    }

    /// Adds a splice, as part of the last one if they touch.
    package mutating func extend(_ range: Range<Int>, with inserted: ArraySlice<UInt8>) {
        guard let start = last?.range.lowerBound, last?.range.upperBound == range.lowerBound else {
            return append(Splice(range, Bytes(inserted)))
        }
        self[count - 1].range = start..<range.upperBound
        self[count - 1].inserted += inserted
    }
}

extension Patch {
    /// Nil if the splices are out of order, or beyond any text.
    init?(_ splices: [Splice]) {
        guard splices.fit(length: Patch.maximumTextBytes) else { return nil }
        self.init()
        var shift = 0
        for splice in splices {
            self.splice(
                at: splice.range.lowerBound + shift, deleting: splice.range.count, inserting: splice.inserted)
            shift += splice.inserted.count - splice.range.count
        }
    }

    /// Nil if the edits go back and forth.
    var splices: [Splice]? {
        var (splices, shift, used) = ([Splice](), 0, 0)
        for edit in edits {
            let start = edit.position - shift
            guard start >= splices.last?.range.upperBound ?? 0 else { return nil }
            splices.append(Splice(start..<start + edit.deleted, Bytes(inserted[used..<used + edit.inserted])))
            (shift, used) = (shift + edit.inserted - edit.deleted, used + edit.inserted)
        }
        return splices
    }
}

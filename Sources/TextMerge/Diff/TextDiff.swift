import Basics

/// Compares any two runs of bytes. Hunks are byte ranges, in ascending order.
package enum TextDiff {
    /// Hunks of whole lines.
    package static func lines(from old: Bytes, to new: Bytes) -> [Hunk] {
        let lines = NumberedLines(old, new, in: changedLines(old, new))
        return SequenceDiff.hunks(lines.old, lines.new, anchored: true).map(lines.bytes)
    }

    /// Whole lines where lines came or went, and words within the lines that changed.
    package static func words(from old: Bytes, to new: Bytes) -> [Hunk] {
        words(old, new, inChanged: changedLines(old, new))
    }

    /// As `words`, but quick where the first and the last edit lie far apart. Its hunks may differ, so no merge may use it.
    package static func distantWords(from old: Bytes, to new: Bytes) -> [Hunk] {
        let part = changedLines(old, new)
        guard let middle = landmark(old, new, in: part) else { return words(old, new, inChanged: part) }
        let halves = [
            Hunk(old: part.old.lowerBound..<middle.old, new: part.new.lowerBound..<middle.new),
            Hunk(old: middle.old..<part.old.upperBound, new: middle.new..<part.new.upperBound),
        ].map { changedLines(old, new, in: $0) }
        // Otherwise the landmark may be in a passage that has moved.
        guard 4 * (halves[0].old.count + halves[1].old.count) < part.old.count else {
            return words(old, new, inChanged: part)
        }
        return halves.flatMap { words(old, new, inChanged: $0) }
    }

    /// The start of a line in the middle of the old part, and of the only line near there in the new one from which the
    /// text goes on alike.
    private static func landmark(_ old: Bytes, _ new: Bytes, in part: Hunk) -> Match? {
        let (length, reach) = (256, 256 + abs(part.old.count - part.new.count))
        guard part.old.count > 4 * (length + reach),
            let end = old.first(newline, in: part.old.dropFirst(part.old.count / 2).dropLast(length))
        else { return nil }
        let expected = part.new.lowerBound + end - part.old.lowerBound
        let found = new.lineRanges(
            in: (expected - reach..<expected + reach).clamped(to: part.new.dropLast(length))
        )
        .map(\.upperBound).filter {
            new[$0 - 1] == newline && old.matches(end + 1..<end + 1 + length, new, $0..<$0 + length)
        }
        return found.count == 1 ? (end + 1, found[0]) : nil
    }

    private static func words(_ old: Bytes, _ new: Bytes, inChanged part: Hunk) -> [Hunk] {
        if part.old.isEmpty || part.new.isEmpty { return part.old.isEmpty && part.new.isEmpty ? [] : [part] }
        if old.first(newline, in: part.old.dropLast()) == nil,
            new.first(newline, in: part.new.dropLast()) == nil
        {
            return words(old, new, in: part)
        }
        let lines = NumberedLines(old, new, in: part)
        let hunks = SequenceDiff.hunks(lines.old, lines.new, anchored: true)
        return LineAlignment(from: lines.old, to: lines.new, hunks: hunks, table: lines.table).blocks
            .flatMap { words(old, new, in: lines.bytes($0)) }.joined(across: \.isEmpty)
    }

    /// Compares token by token, with line ends as tokens. Words are matched first, then the spaces between them.
    static func words(_ old: Bytes, _ new: Bytes, in whole: Hunk) -> [Hunk] {
        if whole.old.isEmpty || whole.new.isEmpty { return [whole] }
        let part = changedTokens(old, new, in: whole)
        let (before, after) = (Token.all(in: old, part.old), Token.all(in: new, part.new))
        var interner = Interner()
        let oldNumbers = before.map { interner.number(old, $0.range) }
        let newNumbers = after.map { interner.number(new, $0.range) }
        let oldWords = before.indices.filter { before[$0].kind != .space }
        let newWords = after.indices.filter { after[$0].kind != .space }
        let wordHunks = SequenceDiff.hunks(
            oldWords.map { oldNumbers[$0] }, newWords.map { newNumbers[$0] }, anchored: false)
        let anchors = Hunk(old: oldWords.indices, new: newWords.indices).matches(around: wordHunks)
            .map { (oldWords[$0.old], newWords[$0.new]) }
        var hunks: [Hunk] = []
        for gap in Hunk(old: before.indices, new: after.indices).gaps(between: anchors)
        where oldNumbers[gap.old] != newNumbers[gap.new] {
            for found in SequenceDiff.hunks(
                Array(oldNumbers[gap.old]), Array(newNumbers[gap.new]), anchored: false)
            {
                let hunk = found.shifted(old: gap.old.lowerBound, new: gap.new.lowerBound)
                hunks.append(
                    Hunk(
                        old: span(hunk.old, end: part.old.upperBound, count: before.count) {
                            before[$0].range
                        },
                        new: span(hunk.new, end: part.new.upperBound, count: after.count) { after[$0].range })
                )
            }
        }
        return hunks
    }

    /// Leaves out the lines that both texts start and end with.
    private static func changedLines(_ old: Bytes, _ new: Bytes, in lines: Hunk? = nil) -> Hunk {
        let whole = lines ?? Hunk(old: old.indices, new: new.indices)
        var prefix = old.commonPrefix(whole.old, with: new, whole.new)
        if prefix < whole.old.count || prefix < whole.new.count {
            prefix =
                old.last(newline, in: whole.old.prefix(prefix)).map { $0 + 1 - whole.old.lowerBound } ?? 0
        }
        let rest = Hunk(old: whole.old.dropFirst(prefix), new: whole.new.dropFirst(prefix))
        var suffix = old.commonSuffix(rest.old, with: new, rest.new)
        func startsLine(_ text: Bytes, _ range: Range<Int>) -> Bool {
            suffix == range.count || text[range.upperBound - suffix - 1] == newline
        }
        if !startsLine(old, rest.old) || !startsLine(new, rest.new) {
            suffix = old.first(newline, in: rest.old.suffix(suffix)).map { rest.old.upperBound - $0 - 1 } ?? 0
        }
        return Hunk(old: rest.old.dropLast(suffix), new: rest.new.dropLast(suffix))
    }

    /// Leaves out most of the tokens that both start and end with, so that a very long line costs little.
    private static func changedTokens(_ old: Bytes, _ new: Bytes, in part: Hunk) -> Hunk {
        var prefix = max(0, old.commonPrefix(part.old, with: new, part.new) - 3)
        while prefix > 0, !Token.surelyStarts(at: part.old.lowerBound + prefix, in: old) { prefix -= 1 }
        let (oldRest, newRest) = (part.old.dropFirst(prefix), part.new.dropFirst(prefix))
        // A margin lets an insertion that repeats its surroundings settle as it would with all of them in view.
        let margin = 64 + abs(oldRest.count - newRest.count)
        var suffix = old.commonSuffix(oldRest, with: new, newRest) - margin
        while suffix >= 3, !Token.surelyStarts(at: oldRest.upperBound - suffix, in: old) { suffix -= 1 }
        if suffix < 3 { suffix = 0 }
        return Hunk(old: oldRest.dropLast(suffix), new: newRest.dropLast(suffix))
    }
}

extension Hunk {
    /// The elements of this hunk that are in none of `hunks`.
    func matches(around hunks: [Hunk]) -> [Match] {
        var matches: [Match] = []
        var next = (old: old.lowerBound, new: new.lowerBound)
        for hunk in hunks + [Hunk(old: old.upperBound..<old.upperBound, new: new.upperBound..<new.upperBound)]
        {
            while next.old < hunk.old.lowerBound {
                matches.append(next)
                next = (next.old + 1, next.new + 1)
            }
            next = (hunk.old.upperBound, hunk.new.upperBound)
        }
        return matches
    }
}

/// The bytes of some of `count` adjacent pieces, of which the last ends at `end`.
private func span(_ pieces: Range<Int>, end: Int, count: Int, range: (Int) -> Range<Int>) -> Range<Int> {
    let start = pieces.lowerBound < count ? range(pieces.lowerBound).lowerBound : end
    return start..<(pieces.isEmpty ? start : range(pieces.upperBound - 1).upperBound)
}

private struct NumberedLines {
    let table: LineTable
    let old: [Int]
    let new: [Int]
    private let part: Hunk
    private let oldRanges: [Range<Int>]
    private let newRanges: [Range<Int>]

    init(_ oldText: Bytes, _ newText: Bytes, in part: Hunk) {
        let table = LineTable()
        (self.table, self.part) = (table, part)
        (oldRanges, newRanges) = (oldText.lineRanges(in: part.old), newText.lineRanges(in: part.new))
        old = oldRanges.map { table.number(oldText, $0) }
        new = newRanges.map { table.number(newText, $0) }
    }

    func bytes(_ lines: Hunk) -> Hunk {
        Hunk(
            old: span(lines.old, end: part.old.upperBound, count: old.count) { oldRanges[$0] },
            new: span(lines.new, end: part.new.upperBound, count: new.count) { newRanges[$0] })
    }
}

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
        let part = changedLines(old, new)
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
    private static func changedLines(_ old: Bytes, _ new: Bytes) -> Hunk {
        let prefix = old.commonPrefix(old.indices, with: new, new.indices)
        if prefix == old.count, prefix == new.count {
            return Hunk(old: prefix..<prefix, new: prefix..<prefix)
        }
        let start = old.last(newline, in: 0..<prefix).map { $0 + 1 } ?? 0
        var suffix = old.commonSuffix(start..<old.count, with: new, start..<new.count)
        func startsLine(_ text: Bytes) -> Bool {
            text.count - suffix == start || text[text.count - suffix - 1] == newline
        }
        if !startsLine(old) || !startsLine(new) {
            suffix = old.first(newline, in: old.count - suffix..<old.count).map { old.count - $0 - 1 } ?? 0
        }
        return Hunk(old: start..<old.count - suffix, new: start..<new.count - suffix)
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

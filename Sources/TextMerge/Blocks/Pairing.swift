import Basics

/// Works out which line of an old text became which line of a new one: kept, reworded, rewrapped or moved.
///
/// Equal lines are paired first, then moved ones, then those that are alike. Pairs that have not moved, and the
/// replacements, ascend in both texts. The work grows in step with the texts.
struct Pairing {
    /// Lines that took the place of others, where at least one of the two is not a single line or they are unalike.
    struct Replacement {
        let lines: Hunk
        let isAlike: Bool
    }

    /// The partner of a line that was deleted or added.
    static let none: Int = -1
    /// The partner of a line in a replacement.
    static let replaced: Int = -2

    /// A larger stretch of changed lines is first divided at lines that begin or end alike.
    private static let smallStretch: Int = 24
    /// So few repeated lines between changed ones may be equal by chance.
    private static let chanceLines: Int = 3
    private static let largestStretch: Int = 2000
    private static let edgeBytes: Int = 20
    private static let longestSlide: Int = 64

    private let old: Outline
    private let new: Outline
    /// For each old line its new partner, and the reverse.
    private(set) var targets: [Int]
    private(set) var sources: [Int]
    /// By new line.
    private(set) var isMoved: [Bool]
    private(set) var replacements: [Replacement] = []

    init(from old: Outline, to new: Outline) {
        (self.old, self.new) = (old, new)
        targets = Array(repeating: Self.none, count: old.count)
        sources = Array(repeating: Self.none, count: new.count)
        isMoved = Array(repeating: false, count: new.count)
        let (changed, moves) = pairEqualLines()
        for move in moves { pairMove(move) }
        for stretch in changed.joined(across: { !$0.contains(where: old.hasWords) }) {
            pairAlikeLines(in: stretch)
        }
        pairRewordedMoves()
        joinBrokenLines()
        let moved = isMoved
        Self.slide(&sources, &targets, in: new) { line, partner in
            !moved[line] && new[line].key == old[partner].key
        }
        Self.slide(&targets, &sources, in: old) { line, partner in
            !moved[partner] && old[line].key == new[partner].key
        }
    }

    private mutating func pair(_ match: Match, moved: Bool = false) {
        (targets[match.old], sources[match.new], isMoved[match.new]) = (match.new, match.old, moved)
    }

    private func isFree(_ match: Match) -> Bool {
        targets.indices.contains(match.old) && sources.indices.contains(match.new)
            && targets[match.old] == Self.none && sources[match.new] == Self.none
    }

    /// Gives the stretches that are left, and the lines that each text has once but out of order.
    private mutating func pairEqualLines() -> (changed: [Hunk], moves: [Match]) {
        let whole = Hunk(old: 0..<old.count, new: 0..<new.count)
        let unique = Anchors.unique(in: whole, old: { old[$0].key }, new: { new[$0].key }).filter {
            old.hasWords($0.old)
        }
        // When an item crosses a heading or a parent, it is the item that has moved.
        let anchors = Anchors.inOrder(unique) { match in
            let isParent = match.old + 1 < old.count && old.parent(match.old + 1) == match.old
            return old[match.old].kind == .heading ? 1000 : isParent ? 4 : 1
        }
        for match in anchors { pair(match) }
        var changed: [Hunk] = []
        for gap in whole.gaps(between: anchors) {
            let hunks = SequenceDiff.hunks(
                gap.old.map { old[$0].key }, gap.new.map { new[$0].key }, anchored: false
            )
            .map { $0.shifted(old: gap.old.lowerBound, new: gap.new.lowerBound) }
            for match in gap.matches(around: hunks) { pair(match) }
            changed += hunks.joined { $0.count <= Self.chanceLines }
        }
        return (changed, anchors.count == unique.count ? [] : unique.filter(isFree))
    }

    /// Blank and repeated lines move with a neighbour that is sure to have moved.
    private mutating func pairMove(_ move: Match) {
        if isFree(move) { pair(move, moved: true) }
        for step in [1, -1] {
            var next = (old: move.old + step, new: move.new + step)
            while isFree(next), old[next.old].key == new[next.new].key {
                pair(next, moved: true)
                next = (next.old + step, next.new + step)
            }
        }
    }

    private mutating func pairAlikeLines(in stretch: Hunk) {
        guard !stretch.old.isEmpty, !stretch.new.isEmpty else { return }
        // Blank and repeated lines between changed ones may have been paired by chance.
        for line in stretch.old where targets[line] >= 0 && !isMoved[targets[line]] {
            sources[targets[line]] = Self.none
            targets[line] = Self.none
        }
        for part in divide(stretch, atStarts: true) {
            for rest in divide(part, atStarts: false) {
                let pieces = 1 + max(rest.old.count, rest.new.count) / Self.largestStretch
                func piece(_ index: Int, of lines: Range<Int>) -> Range<Int> {
                    lines.prefix(lines.count * (index + 1) / pieces).dropFirst(lines.count * index / pieces)
                }
                for index in 0..<pieces {
                    align(
                        piece(index, of: rest.old).filter { targets[$0] == Self.none },
                        piece(index, of: rest.new).filter { sources[$0] == Self.none })
                }
            }
        }
    }

    private mutating func divide(_ stretch: Hunk, atStarts: Bool) -> [Hunk] {
        guard min(stretch.old.count, stretch.new.count) > Self.smallStretch else { return [stretch] }
        func edge(_ line: Int, of text: Outline) -> Int {
            text.bytes.key(
                atStarts ? text.body(line).prefix(Self.edgeBytes) : text.body(line).suffix(Self.edgeBytes))
        }
        let anchors = Anchors.inOrder(
            Anchors.unique(in: stretch, old: { edge($0, of: old) }, new: { edge($0, of: new) })
                .filter { isFree($0) && areClose($0) })
        for match in anchors { pair(match) }
        return stretch.gaps(between: anchors)
    }

    private mutating func align(_ before: [Int], _ after: [Int]) {
        guard !before.isEmpty, !after.isEmpty else { return }
        if before.count == 1, after.count == 1 {
            let match = (old: before[0], new: after[0])
            if old[match.old].key == new[match.new].key { return pair(match) }
            if old.hasWords(match.old) && new.hasWords(match.new)
                || old[match.old].kind == .row && new[match.new].kind == .row
            {
                replace(before[...], by: after[...])
            }
            return
        }
        let table = LineTable()
        func number(_ line: Int, of text: Outline) -> Int {
            guard text[line].kind == .row else { return table.number(text.bytes, text.body(line)) }
            let words = text.bytes[text.body(line)].map { $0 == TableRow.bar ? 0x20 : $0 }
            return table.number(words, words.indices)
        }
        let whole = Hunk(old: before.indices, new: after.indices)
        let blocks = LineAlignment(
            from: before.map { number($0, of: old) }, to: after.map { number($0, of: new) }, hunks: [whole],
            table: table
        ).blocks
        for match in whole.matches(around: blocks) { pair((before[match.old], after[match.new])) }
        for block in blocks {
            let pairs = grownLines(before[block.old], after[block.new])
            for match in pairs { pair((before[match.old], after[match.new])) }
            for rest in block.gaps(between: pairs) { replace(before[rest.old], by: after[rest.new]) }
        }
    }

    /// A short line that grew or shrank much is too unlike itself to have been paired. It is known by sharing its
    /// words with one line and no other. Gives indices into the slices.
    private func grownLines(_ before: ArraySlice<Int>, _ after: ArraySlice<Int>) -> [Match] {
        guard before.count + after.count > 2, max(before.count, after.count) <= Self.smallStretch else {
            return []
        }
        let (oldWords, newWords) = (
            before.map { Set(old.words($0..<$0 + 1)) }, after.map { Set(new.words($0..<$0 + 1)) }
        )
        let links = oldWords.map { words in newWords.indices.filter { !words.isDisjoint(with: newWords[$0]) }
        }
        let found = links.indices.compactMap { first -> Match? in
            guard links[first].count == 1, case let second = links[first][0],
                links.count(where: { $0.contains(second) }) == 1,
                2 * oldWords[first].intersection(newWords[second]).count
                    > min(oldWords[first].count, newWords[second].count)
            else { return nil }
            return (before.startIndex + first, after.startIndex + second)
        }
        return Anchors.inOrder(found)
    }

    private mutating func replace(_ before: ArraySlice<Int>, by after: ArraySlice<Int>) {
        guard let oldStart = before.first, let newStart = after.first else { return }
        let lines = Hunk(old: oldStart..<before.last! + 1, new: newStart..<after.last! + 1)
        guard lines.old.count == before.count, lines.new.count == after.count else { return }
        let isSingle = before.count == 1 && after.count == 1
        if isSingle, areClose((oldStart, newStart)) { return pair((oldStart, newStart)) }
        let (oldWords, newWords) = (old.words(lines.old).sorted(), new.words(lines.new).sorted())
        let shared = oldWords.sharedCount(with: newWords)
        let measure = isSingle ? min(oldWords.count, newWords.count) : max(oldWords.count, newWords.count)
        let isAlike = 5 * shared >= 2 * measure || shared == oldWords.count
        if isSingle, isAlike { return pair((oldStart, newStart)) }
        replacements.append(Replacement(lines: lines, isAlike: isAlike))
        for line in before { targets[line] = Self.replaced }
        for line in after { sources[line] = Self.replaced }
    }

    /// A quick test that spares most lines the cutting into words: two thirds of their bytes are at common ends.
    private func areClose(_ match: Match) -> Bool {
        let (before, after) = (old.body(match.old), new.body(match.new))
        let prefix = old.bytes.commonPrefix(before, with: new.bytes, after)
        let suffix = old.bytes.commonSuffix(
            before.dropFirst(prefix), with: new.bytes, after.dropFirst(prefix))
        return before.count > Self.edgeBytes && 3 * (prefix + suffix) >= 2 * max(before.count, after.count)
    }

    /// Lines that were paired as moved and reworded are no longer part of a replacement.
    private mutating func pairRewordedMoves() {
        let unalike = replacements.filter { !$0.isAlike }.map(\.lines)
        let gone = targets.indices.filter { targets[$0] == Self.none } + unalike.flatMap(\.old)
        let come = sources.indices.filter { sources[$0] == Self.none } + unalike.flatMap(\.new)
        let found = RewordedMoves.find(gone, in: old, come, in: new) { match in
            match.new > 0 && isMoved[match.new - 1] && sources[match.new - 1] == match.old - 1
        }
        guard !found.isEmpty else { return }
        for match in found { pair(match, moved: true) }
        let isBroken = replacements.map {
            targets[$0.lines.old].contains { $0 >= 0 } || sources[$0.lines.new].contains { $0 >= 0 }
        }
        for (replacement, isBroken) in zip(replacements, isBroken) where isBroken {
            for line in replacement.lines.old { targets[line] = max(targets[line], Self.none) }
            for line in replacement.lines.new { sources[line] = max(sources[line], Self.none) }
        }
        replacements = zip(replacements, isBroken).filter { !$1 }.map(\.0)
    }

    /// Where a line was broken in two and one half typed in, only the other half is alike enough to have been paired. The
    /// first must not pass for a new line, or its words would stand again in the other side's version.
    private mutating func joinBrokenLines() {
        let count = replacements.count
        for (line, half) in targets.enumerated() where half >= 0 && old[line].key != new[half].key {
            guard !isMoved[half], let halves = BrokenLine.halves(of: line, in: old, with: half, in: new),
                halves.allSatisfy({ $0 == half || sources[$0] == Self.none })
            else { continue }
            replacements.append(Replacement(lines: Hunk(old: line..<line + 1, new: halves), isAlike: true))
            targets[line] = Self.replaced
            for half in halves { sources[half] = Self.replaced }
        }
        if replacements.count > count {
            replacements.sort { $0.lines.old.lowerBound < $1.lines.old.lowerBound }
        }
    }

    /// A run of unpaired lines that repeats its neighbours could be cut in several ways. This cuts it so that it
    /// starts with its outermost line, and otherwise as late as it can.
    private static func slide(
        _ partners: inout [Int], _ reverse: inout [Int], in text: Outline,
        isKept: (_ line: Int, _ partner: Int) -> Bool
    ) {
        func canHandOver(from kept: Int, to free: Int) -> Bool {
            partners.indices.contains(kept) && partners[kept] >= 0 && text[kept].key == text[free].key
                && isKept(kept, partners[kept])
        }
        func handOver(from kept: Int, to free: Int) {
            partners.swapAt(kept, free)
            reverse[partners[free]] = free
        }
        func depth(_ line: Int) -> Int { 2 * Int(text[line].rank) + (text.continues(line) ? 1 : 0) }
        var start = 0
        while let first = partners[start...].firstIndex(of: none) {
            var run = first..<first + 1
            while true {
                if run.upperBound < partners.count, partners[run.upperBound] == none {
                    run = run.lowerBound..<run.upperBound + 1
                } else if canHandOver(from: run.upperBound, to: run.lowerBound) {
                    handOver(from: run.upperBound, to: run.lowerBound)
                    run = run.lowerBound + 1..<run.upperBound + 1
                } else {
                    break
                }
            }
            var (steps, best) = (0, 0)
            while steps < min(longestSlide, run.count),
                canHandOver(from: run.lowerBound - steps - 1, to: run.upperBound - steps - 1)
            {
                steps += 1
                if depth(run.lowerBound - steps) < depth(run.lowerBound - best) { best = steps }
            }
            for step in 0..<best { handOver(from: run.lowerBound - step - 1, to: run.upperBound - step - 1) }
            start = run.upperBound
        }
    }
}

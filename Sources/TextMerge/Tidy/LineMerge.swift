import Basics

/// The three-way merge of two texts with a common base. docs/merging.md states its rules.
struct LineMerge {
    private typealias Block = MergeSide.Block

    private let table: LineTable
    private let base: [Line]
    private let leftPrevails: Bool
    private var output: [Line] = []
    /// Since the last line that neither side touched: where the output stood, and the lines that each side wrote.
    private var stretch: (start: Int, left: [Line], right: [Line]) = (0, [], [])
    /// Lines that wait for their neighbours: at most one of these pairs is in use at a time.
    private var added: (left: [Line], right: [Line]) = ([], [])
    private var rivals: (left: [Line], right: [Line]) = ([], [])

    /// With `leftPrevails`, a collision leaves the left side's version alone instead of both.
    static func merge(
        base: [Line], _ left: [Line], _ right: [Line], table: LineTable, leftPrevails: Bool = false
    ) -> [Line] {
        let numbers = base.map(\.number)
        let shared = Set(left.map(\.number)).intersection(right.map(\.number))
        var leftSide = MergeSide(from: base, to: left, table: table, favoured: shared)
        var rightSide = MergeSide(from: base, to: right, table: table, favoured: shared)
        rightSide.followMoves(with: &leftSide, base: numbers)
        leftSide.followMoves(with: &rightSide, base: numbers)
        if !leftPrevails {
            leftSide.meetRewordedMoves(of: &rightSide, base: numbers, table: table)
            rightSide.meetRewordedMoves(of: &leftSide, base: numbers, table: table)
            leftSide.keepChosenRivals(with: &rightSide, in: base)
            leftSide.joinConflicts(of: rightSide, in: base)
            rightSide.joinConflicts(of: leftSide, in: base)
        }
        var merge = LineMerge(table: table, base: base, leftPrevails: leftPrevails)
        merge.sweep(leftSide, rightSide)
        return merge.output
    }

    private mutating func sweep(_ leftSide: MergeSide, _ rightSide: MergeSide) {
        var (left, right) = (leftSide.blocks[...], rightSide.blocks[...])
        var position = 0
        while true {
            while let block = left.first, block.old == position..<position {
                stretch.left += block.new
                add(left.removeFirst().new, [])
            }
            while let block = right.first, block.old == position..<position {
                stretch.right += block.new
                add([], right.removeFirst().new)
            }
            guard position < base.count else { return closeStretch() }
            var end = position + 1
            var group: (left: [Block], right: [Block]) = ([], [])
            while true {
                if let block = left.first, block.old.lowerBound < end {
                    group.left.append(left.removeFirst())
                    end = max(end, block.old.upperBound)
                } else if let block = right.first, block.old.lowerBound < end {
                    group.right.append(right.removeFirst())
                    end = max(end, block.old.upperBound)
                } else {
                    break
                }
            }
            if group.left.isEmpty, group.right.isEmpty {
                closeStretch()
                stretch.start += 1
                output.append(
                    Line(
                        base[position], keptAs: leftSide.untouched[position]!, rightSide.untouched[position]!)
                )
            } else {
                resolve(position..<end, group.left, group.right, leftSide: leftSide)
            }
            position = end
        }
    }

    /// A line that both sides wrote in one stretch lands once, whatever else they did around it.
    private mutating func closeStretch() {
        flush()
        if !stretch.left.isEmpty, !stretch.right.isEmpty {
            output[stretch.start...] =
                table.sharingLines(in: Array(output[stretch.start...]), of: stretch.left, stretch.right)[...]
        }
        stretch = (output.count, [], [])
    }

    /// Settles a stretch of the base in which every line was changed by one side or both.
    private mutating func resolve(_ range: Range<Int>, _ left: [Block], _ right: [Block], leftSide: MergeSide)
    {
        let (leftLines, rightLines) = (left.flatMap(\.new), right.flatMap(\.new))
        stretch.left += leftLines
        stretch.right += rightLines
        if leftPrevails, !left.isEmpty, !right.isEmpty {
            let untouched = range.compactMap { index in
                leftSide.untouched[index].map { Block(old: index..<index + 1, new: [$0]) }
            }
            let own = (left + untouched).sorted {
                ($0.old.lowerBound, $0.old.count) < ($1.old.lowerBound, $1.old.count)
            }
            emit(mergeWords(range, left, right) ?? own.flatMap(\.new))
        } else if leftPrevails, range.allSatisfy({ leftSide.untouched[$0]?.isRival == true }) {
            // Taking back one version in a conflict leaves the others, not the old lines beside them.
            return
        } else if !left.contains(where: \.isReplacement) || !right.contains(where: \.isReplacement) {
            if leftPrevails || (left + right).contains(where: \.isRewording) {
                emit(table.union(ofAdded: leftLines, rightLines))
            } else if !leftLines.isEmpty || !rightLines.isEmpty {
                add(leftLines, rightLines)
            }
        } else if leftLines.map(\.number) == rightLines.map(\.number) {
            emit(zip(leftLines, rightLines).map { $1.isRival ? $1 : $0 })
        } else if let merged = mergeWords(range, left, right) {
            emit((leftLines + rightLines).contains(where: \.isRival) ? merged.map(\.asRival) : merged)
        } else {
            if !added.left.isEmpty || !added.right.isEmpty { flush() }
            rivals.left += leftLines
            rivals.right += rightLines
        }
    }

    private func mergeWords(_ range: Range<Int>, _ left: [Block], _ right: [Block]) -> [Line]? {
        guard (left + right).allSatisfy(\.isReplacement) else { return nil }
        let merge = WordMerge(base: table.text(of: base[range]))
        let lines = merge.base.lineRanges(in: merge.base.indices)
        func rewordings(_ block: Block) -> [WordMerge.Rewording] {
            let start = lines[block.old.lowerBound - range.lowerBound].lowerBound
            let end = lines[block.old.upperBound - range.lowerBound - 1].upperBound
            return merge.rewordings(of: start..<end, to: table.text(of: block.new))
        }
        guard
            let text = merge.merge(
                left.flatMap(rewordings), right.flatMap(rewordings), leftPrevails: leftPrevails)
        else {
            return nil
        }
        let model = left[0].new[0]
        return table.lines(of: text).map {
            Line(number: $0.number, places: model.places, isDerived: true)
        }
    }

    private mutating func add(_ left: [Line], _ right: [Line]) {
        if !rivals.left.isEmpty { flush() }
        added.left += left
        added.right += right
    }

    private mutating func emit(_ lines: [Line]) {
        guard !lines.isEmpty else { return }
        flush()
        output += lines
    }

    /// A version in a conflict may pass for an added line. Those at either end of a run are set apart, so that
    /// the other side's lines do not come between them and their rivals.
    private func parts(of run: [Line]) -> [[Line]] {
        let start = output.last?.isRival == true ? run.prefix(while: \.isRival).count : 0
        let end = run[start...].lastIndex { !$0.isRival }.map { $0 + 1 } ?? start
        return [Array(run[..<start]), Array(run[start..<end]), Array(run[end...])]
    }

    private mutating func flush() {
        if !rivals.left.isEmpty {
            output += table.union(ofRivals: rivals.left, rivals.right)
            rivals = ([], [])
        } else if !added.left.isEmpty || !added.right.isEmpty {
            for (mine, theirs) in zip(parts(of: added.left), parts(of: added.right)) {
                output += table.union(ofAdded: mine, theirs)
            }
            added = ([], [])
        }
    }
}

extension Line {
    /// A line that neither side edited. It is in a conflict if either side put it in one and neither settled it.
    fileprivate init(_ original: Line, keptAs left: Line, _ right: Line) {
        self = left.identity == original.identity ? right : left
        isRival = original.isRival ? left.isRival && right.isRival : left.isRival || right.isRival
    }
}

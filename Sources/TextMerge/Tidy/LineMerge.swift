import Basics

/// The three-way merge of two texts with a common base. docs/merging.md states its rules.
struct LineMerge {
    private typealias Block = MergeSide.Block

    private let table: LineTable
    private let base: [Int]
    private let leftPrevails: Bool
    private var output: [Line] = []
    /// Lines that wait for their neighbours: at most one of these pairs is in use at a time.
    private var added: (left: [Line], right: [Line]) = ([], [])
    private var rivals: (left: [Line], right: [Line]) = ([], [])

    /// With `leftPrevails`, a collision leaves the left side's version alone instead of both.
    static func merge(
        base: [Line], _ left: [Line], _ right: [Line], table: LineTable, leftPrevails: Bool = false
    ) -> [Line] {
        let numbers = base.map(\.number)
        let shared = Set(left.map(\.number)).intersection(right.map(\.number))
        var leftSide = MergeSide(from: numbers, to: left, table: table, favoured: shared)
        var rightSide = MergeSide(from: numbers, to: right, table: table, favoured: shared)
        rightSide.followMoves(with: &leftSide, base: numbers)
        leftSide.followMoves(with: &rightSide, base: numbers)
        var merge = LineMerge(table: table, base: numbers, leftPrevails: leftPrevails)
        merge.sweep(leftSide, rightSide)
        return merge.output
    }

    private mutating func sweep(_ leftSide: MergeSide, _ rightSide: MergeSide) {
        var (left, right) = (leftSide.blocks[...], rightSide.blocks[...])
        var position = 0
        while true {
            while let block = left.first, block.old == position..<position { add(left.removeFirst().new, []) }
            while let block = right.first, block.old == position..<position {
                add([], right.removeFirst().new)
            }
            guard position < base.count else { return flush() }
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
                flush()
                output.append(leftSide.untouched[position]!)
            } else {
                resolve(position..<end, group.left, group.right, leftSide: leftSide)
            }
            position = end
        }
    }

    /// Settles a stretch of the base in which every line was changed by one side or both.
    private mutating func resolve(_ range: Range<Int>, _ left: [Block], _ right: [Block], leftSide: MergeSide)
    {
        let (leftLines, rightLines) = (left.flatMap(\.new), right.flatMap(\.new))
        if leftPrevails, !left.isEmpty, !right.isEmpty {
            let untouched = range.compactMap { index in
                leftSide.untouched[index].map { Block(old: index..<index + 1, new: [$0]) }
            }
            let own = (left + untouched).sorted {
                ($0.old.lowerBound, $0.old.count) < ($1.old.lowerBound, $1.old.count)
            }
            emit(mergeWords(range, left, right) ?? own.flatMap(\.new))
        } else if !left.contains(where: \.isReplacement) || !right.contains(where: \.isReplacement) {
            emit(table.union(ofAdded: leftLines, rightLines))
        } else if leftLines.map(\.number) == rightLines.map(\.number) {
            emit(leftLines)
        } else if let merged = mergeWords(range, left, right) {
            emit(merged)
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
            Line(number: $0.number, places: model.places, isRival: model.isRival)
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

    private mutating func flush() {
        if !rivals.left.isEmpty {
            output += table.union(ofRivals: rivals.left, rivals.right)
            rivals = ([], [])
        } else if !added.left.isEmpty || !added.right.isEmpty {
            output += table.union(ofAdded: added.left, added.right)
            added = ([], [])
        }
    }
}

/// What one side of a merge did to the base's lines.
struct MergeSide {
    /// An insertion, a deletion of one line, or a replacement.
    struct Block {
        let old: Range<Int>
        var new: [Line]
        /// Whether the new lines are like the old ones, rather than others that took their place.
        var isRewording: Bool = false

        var isReplacement: Bool { !old.isEmpty && !new.isEmpty }
    }

    private static let maximumComparisons: Int = 20_000

    private(set) var blocks: [Block]
    /// For each line of the base, this side's copy if it left the line alone.
    private(set) var untouched: [Line?]
    /// The lines that were deleted in one place and added in one other, and the block that added each.
    private var moves: [Int: (block: Int, place: Int)] = [:]

    init(from base: [Line], to lines: [Line], table: LineTable, favoured: Set<Int>) {
        let (old, new) = (base.map(\.number), lines.map(\.number))
        // Lines that are the same in the weave are matched first, so that equal texts cannot mislead the diff.
        let hunks = SequenceDiff.hunks(base.map(\.identity), lines.map(\.identity), anchored: true).flatMap {
            part in
            SequenceDiff.hunks(Array(old[part.old]), Array(new[part.new]), anchored: true)
                .map { $0.shifted(old: part.old.lowerBound, new: part.new.lowerBound) }
        }
        let alignment = LineAlignment(from: old, to: new, hunks: hunks, table: table, favoured: favoured)
        blocks = alignment.blocks.map {
            Block(old: $0.old, new: Array(lines[$0.new]), isRewording: alignment.isRewording($0))
        }
        untouched = Array(repeating: nil, count: base.count)
        for match in Hunk(old: base.indices, new: lines.indices).matches(around: alignment.blocks) {
            untouched[match.old] = lines[match.new]
        }
        guard !alignment.moved.isEmpty else { return }
        let (before, after) = (base.census, lines.census)
        for (index, block) in blocks.enumerated() where block.old.isEmpty {
            for line in block.new where before[line.number] == 1 && after[line.number] == 1 {
                moves[line.number] = (index, line.places.upperBound)
            }
        }
    }

    /// A line that this side moved and reworded meets the other's rewording of it, as a conflict. Their words are
    /// not merged, since likeness alone says that it is the same line.
    mutating func meetRewordedMoves(of other: inout MergeSide, base: [Int], table: LineTable) {
        let deleted = Set(blocks.lazy.filter { !$0.isRewording }.flatMap(\.old))
        let orphans = other.blocks.indices.filter {
            let block = other.blocks[$0]
            return block.isRewording && block.old.count == 1 && !block.new.isEmpty
                && deleted.contains(block.old.lowerBound)
        }
        guard !orphans.isEmpty else { return }
        let known = Set(base)
        var added = blocks.indices.filter { !blocks[$0].isRewording }.flatMap { index in
            blocks[index].new.filter { !known.contains($0.number) }.map { (block: index, number: $0.number) }
        }
        guard orphans.count * added.count <= Self.maximumComparisons else { return }
        for orphan in orphans {
            let words = table.distinctWords(of: base[other.blocks[orphan].old.lowerBound])
            let found = added.firstIndex {
                let theirs = table.distinctWords(of: $0.number)
                let shared = words.intersection(theirs).count
                return shared >= 3 && 3 * shared >= 2 * max(words.count, theirs.count)
            }
            guard let (block, number) = found.map({ added.remove(at: $0) }),
                let index = blocks[block].new.firstIndex(where: { $0.number == number })
            else { continue }
            let rivals = table.union(ofRivals: [blocks[block].new[index]], other.blocks[orphan].new)
            blocks[block].new.replaceSubrange(index...index, with: rivals)
            other.blocks[orphan].new = []
        }
    }

    /// If the two sides settled a conflict for different versions, so that none would be left, both choices stay.
    mutating func keepChosenRivals(with other: inout MergeSide, in base: [Line]) {
        var chosen: Set<Int> = []
        for run in base.indices.split(whereSeparator: { !base[$0].isRival }) {
            let (mine, theirs) = (
                Set(run.filter { untouched[$0] != nil }), Set(run.filter { other.untouched[$0] != nil })
            )
            if !mine.isEmpty, !theirs.isEmpty, mine.isDisjoint(with: theirs) {
                chosen.formUnion(mine.union(theirs))
            }
        }
        restore(chosen, from: other)
        other.restore(chosen, from: self)
    }

    /// Rewording a line without knowing that the other side has it in a conflict does not settle that conflict.
    mutating func joinConflicts(of other: MergeSide, in base: [Line]) {
        for (index, block) in blocks.enumerated()
        where block.old.contains(where: { !base[$0].isRival && other.untouched[$0]?.isRival == true }) {
            blocks[index].new = block.new.map(\.asRival)
        }
    }

    private mutating func restore(_ chosen: Set<Int>, from other: MergeSide) {
        guard !chosen.isEmpty else { return }
        for (index, block) in blocks.enumerated()
        where block.new.isEmpty && chosen.contains(block.old.lowerBound) {
            guard let line = other.untouched[block.old.lowerBound], moves[line.number] == nil else {
                continue
            }
            blocks[index].new = [line.asRival]
            blocks[index].isRewording = true
        }
    }

    /// Lets the lines that this side moved share the fate that the other gave them in their old place: a rewording
    /// follows the line, a deletion removes it, and of two moves the earlier in the text stays.
    mutating func followMoves(with other: inout MergeSide, base: [Int]) {
        guard !moves.isEmpty else { return }
        var fates: [Int: [Line]] = [:]
        for (index, block) in other.blocks.enumerated() where !block.old.isEmpty {
            let numbers = base[block.old]
            for number in numbers {
                guard let move = moves[number], other.moves[number]?.place ?? .min <= move.place else {
                    continue
                }
                fates[number] = []
                other.moves[number] = nil
            }
            let first = base[block.old.lowerBound]
            if let target = moves[first]?.block, numbers.allSatisfy({ moves[$0]?.block == target }),
                block.isRewording
            {
                fates[first] = block.new
                other.blocks[index].new = []
            }
        }
        for index in Set(moves.values.map(\.block)) {
            blocks[index].new = blocks[index].new.flatMap { moved in
                fates[moved.number]?.map {
                    Line(number: $0.number, places: moved.places, isRival: $0.isRival, isDerived: true)
                } ?? [moved]
            }
        }
    }
}

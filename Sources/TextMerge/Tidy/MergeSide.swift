/// What one side of a merge did to the base's lines.
struct MergeSide {
    /// An insertion, a deletion of one line, or a replacement.
    struct Block {
        let old: Range<Int>
        var new: [Line]

        var isReplacement: Bool { !old.isEmpty && !new.isEmpty }
    }

    private(set) var blocks: [Block]
    /// For each line of the base, this side's copy if it left the line alone.
    private(set) var untouched: [Line?]
    /// The lines that were deleted in one place and added in one other, and the block that added each.
    private var moves: [Int: Int] = [:]

    init(from base: [Int], to lines: [Line], table: LineTable, favoured: Set<Int>) {
        let alignment = LineAlignment(from: base, to: lines.map(\.number), table: table, favoured: favoured)
        blocks = alignment.blocks.map { Block(old: $0.old, new: Array(lines[$0.new])) }
        untouched = Array(repeating: nil, count: base.count)
        for match in Hunk(old: base.indices, new: lines.indices).matches(around: alignment.blocks) {
            untouched[match.old] = lines[match.new]
        }
        guard !alignment.moved.isEmpty else { return }
        let (before, after) = (base.map { Line(number: $0) }.census, lines.census)
        for (index, block) in blocks.enumerated() where block.old.isEmpty {
            for line in block.new where before[line.number] == 1 && after[line.number] == 1 {
                moves[line.number] = index
            }
        }
    }

    /// Lets the lines that this side moved share the fate that the other gave them in their old place: a rewording
    /// follows the line, a deletion removes it, and of two moves only the other's stays.
    mutating func followMoves(with other: inout MergeSide, base: [Int]) {
        guard !moves.isEmpty else { return }
        var fates: [Int: [Line]] = [:]
        for (index, block) in other.blocks.enumerated() where !block.old.isEmpty {
            let numbers = base[block.old]
            guard let target = moves[numbers.first!], numbers.allSatisfy({ moves[$0] == target }) else {
                continue
            }
            for number in numbers {
                fates[number] = number == numbers.first ? block.new : []
                other.moves[number] = nil
            }
            other.blocks[index].new = []
        }
        for index in Set(moves.values) {
            blocks[index].new = blocks[index].new.flatMap { moved in
                fates[moved.number]?.map {
                    Line(number: $0.number, places: moved.places, isRival: $0.isRival)
                } ?? [moved]
            }
        }
    }
}

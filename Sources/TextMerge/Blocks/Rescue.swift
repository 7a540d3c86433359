import Basics

/// Chooses which of one side's blocks stay although the other side deleted them: each paragraph that this side
/// edited, whole, with the headings and parents that it stands under.
struct Rescue {
    private let side: BlockSide
    private let other: BlockSide
    /// The blocks that stay, with the new ones among them.
    private(set) var blocks: Set<Int> = []
    /// Deleted blank lines beside them, which stay where paragraphs would otherwise run together.
    private(set) var margins: Set<Int> = []

    /// `isEdited` is asked of deleted blocks, and of new ones to say that the other side did not add them too.
    init(_ side: BlockSide, from other: BlockSide, isEdited: (_ block: Int) -> Bool) {
        (self.side, self.other) = (side, other)
        guard side.items.indices.contains(where: isDeleted) else { return }
        // The last block with text that was in the base, and the first block of this paragraph.
        var (above, opener) = (Int?.none, 0)
        for block in side.items.indices {
            if !side.continues(block) { opener = block }
            guard side.kind(block) != .blank || side.lines(block).count > 1 else { continue }
            if isNew(block) {
                guard above.map(isDeleted) == true, isEdited(block) else { continue }
                let isInside =
                    opener < block && isDeleted(opener) && side.continues(block + 1) && isDeleted(block + 1)
                if isInside || side.parent(block).map(isDeleted) == true { keep(around: block) }
                continue
            }
            above = block
            guard isDeleted(block) else { continue }
            // A line such as a ledger's account may be part of a new entry, and only seem to have moved there.
            let isInNewEntry =
                side.items[block].isMoved && side.continues(block) && isNew(opener)
                && side.parent(block).map(isNew) == true
            if isInNewEntry || isEdited(block) { keep(around: block) }
        }
        for block in blocks {
            margins.formUnion(
                [block - 1, block + 1].filter {
                    side.items.indices.contains($0) && side.kind($0) == .blank && isDeleted($0)
                })
        }
        margins.subtract(blocks)
    }

    private func isNew(_ block: Int) -> Bool { side.items[block].base == nil }

    private func isDeleted(_ block: Int) -> Bool {
        side.items[block].base.map { other.block(keyed: $0) == nil } ?? false
    }

    private mutating func keep(around block: Int) {
        guard blocks.insert(block).inserted else { return }
        var (first, last) = (block, block)
        while side.continues(first), isDeleted(first - 1) || isNew(first - 1),
            blocks.insert(first - 1).inserted
        { first -= 1 }
        while side.continues(last + 1), isDeleted(last + 1) || isNew(last + 1),
            blocks.insert(last + 1).inserted
        { last += 1 }
        if side.kind(block) == .row {
            let (line, tables) = (side.lines(block).lowerBound, side.text.tables)
            let header = tables[tables.boundary(past: { $0.upperBound > line })].prefix(2)
            blocks.formUnion(header.map(side.block(holding:)).filter(isDeleted))
        }
        var ancestor = side.parent(block)
        while let next = ancestor, isDeleted(next) {
            guard blocks.insert(next).inserted || next >= first else { break }
            ancestor = side.parent(next)
        }
    }
}

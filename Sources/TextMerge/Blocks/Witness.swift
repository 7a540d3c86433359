import Basics

/// What the history can tell a three-way merge about the bytes of its drafts.
struct Witness {
    /// A number for the author of a change that only one side knows. Nil for other changes, and for repairs.
    var writer: (Node) -> Int?
    /// The saves that only a side knows, and that deleted bytes at some places of the weave.
    var deleters: (_ side: Int, _ places: Range<Int>) -> [Node]
    /// Stands in where no save of a side can be named.
    var latestSaves: Sides<[Node]>
    /// Whether a side has a repair that the other lacks, so that a merge may have moved its lines.
    var isRepaired: Sides<Bool>
    /// Whether the result will not be merged again.
    var isFinal: Bool
    var id: (Node) -> ChangeID

    /// The same, with the sides exchanged.
    var swapped: Witness {
        Witness(
            writer: writer, deleters: { deleters(1 - $0, $1) },
            latestSaves: Sides(latestSaves.right, latestSaves.left),
            isRepaired: Sides(isRepaired.right, isRepaired.left), isFinal: isFinal, id: id)
    }

    func addition(_ range: Range<Int>, of draft: Draft) -> Addition {
        var addition = Addition(
            key: draft.bytes.key(range), place: range.isEmpty ? -1 : draft.place(at: range.lowerBound))
        draft.forEachSpan(in: range) { _, _, node in addition.writer = addition.writer ?? writer(node) }
        return addition
    }

    /// The changes by which a side turned part of the base into part of its own text.
    func editors(side: Int, from base: (Draft, Range<Int>), to own: (Draft, Range<Int>)) -> [ChangeID] {
        var nodes: [Node] = []
        own.0.forEachSpan(in: own.1) { _, _, node in if writer(node) != nil { nodes.append(node) } }
        base.0.forEachSpan(in: base.1) { part, place, _ in
            if place >= 0 { nodes += deleters(side, place..<place + part.count) }
        }
        return Set(nodes.isEmpty ? latestSaves[side] : nodes).map(id).sorted()
    }
}

import Basics

/// What some saves deleted, copied out of the weave so that a merge can go on without it.
struct Deletions {
    /// In the weave's order.
    private var strands: [(place: Int, length: Int32, node: Int32)] = []
    /// The bytes that each edit deleted, one edit after the other.
    private(set) var text: Bytes = []
    private var starts: [Int] = [0]
    private var edits: [Node: Range<Int>] = [:]

    /// Of the saves that `holders` knows. They must be in the weave, and it must be readable.
    init(by holders: Holders, in history: History, weave: Weave) {
        func counts(_ node: Node) -> Bool {
            holders.nodes.contains(node) && holders[node] != 0 && history.entries[node].kind == .save
        }
        weave.forEachStrand(seenBy: holders) { strand in
            guard !strand.survives else { return true }
            for node in weave.deleters(of: strand) where counts(node) {
                strands.append((strand.place, Int32(strand.bytes.count), Int32(node)))
            }
            return true
        }
        for node in holders.nodes where counts(node) {
            let first = starts.count - 1
            weave.forEachDeletion(by: node, in: history) { bytes in
                text += bytes
                starts.append(text.count)
            }
            if starts.count - 1 > first { edits[node] = first..<starts.count - 1 }
        }
    }

    /// The saves that deleted bytes at some places of the weave.
    func deleters(at places: Range<Int>) -> [Node] {
        strands[strands.boundary(past: { $0.place + Int($0.length) > places.lowerBound })...]
            .prefix { $0.place < places.upperBound }.map { Node($0.node) }
    }

    /// Visits what each edit of a save deleted, as a range of `text`.
    func forEach(by node: Node, visit: (Range<Int>) -> Void) {
        for edit in edits[node] ?? 0..<0 { visit(starts[edit]..<starts[edit + 1]) }
    }
}

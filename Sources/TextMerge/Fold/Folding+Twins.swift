extension Folding {
    /// Bounds the texts that one search reads, by their number and by their bytes.
    private static let mostTexts: Int = 48
    private static let mostBytes: Int = 32 << 20

    /// The latest version of one side that the other side has had too, letter for letter, though the history does
    /// not say so: one that git or a backup carried across. It is a better base than the common ancestors.
    ///
    /// `holders` tells the sides apart, with 1 for the left and 2 for the right. Only texts of equal length are read.
    func twin(among holders: Holders, after common: [Node]) -> [Node]? {
        var candidates = Sides { side in versions(of: holders.nodes.filter { holders[$0] == side + 1 }) }
        let lengths = Set(candidates.left.map(\.length)).intersection(candidates.right.map(\.length))
        guard let longest = lengths.max() else { return nil }
        let limit = max(2, min(Self.mostTexts, Self.mostBytes / (longest + 1)) / 2)
        for side in 0..<2 {
            candidates[side] = Array(
                candidates[side].filter { lengths.contains($0.length) }
                    .sorted {
                        $0.node == $1.node
                            ? $0.heads.count < $1.heads.count : history.precedes($1.node, $0.node)
                    }.prefix(limit))
        }
        let keys = Sides { side in
            candidates[side].map { candidate in
                let text = draft(at: candidate.heads).bytes
                return text.key(text.indices)
            }
        }
        // The nearer a pair is to both heads the better, and a tie goes by the text.
        var pairs: [(distance: Int, key: Int, left: [Node], right: [Node])] = []
        for (index, key) in keys.left.enumerated() {
            guard let other = keys.right.firstIndex(of: key) else { continue }
            let (left, right) = (candidates.left[index], candidates.right[other])
            pairs.append(
                (
                    -history.graph.depth(of: left.node) - history.graph.depth(of: right.node), key,
                    left.heads, right.heads
                ))
        }
        for pair in pairs.sorted(by: { ($0.distance, $0.key) < ($1.distance, $1.key) }) {
            // A version that lacks some of what both sides know would make a worse base, not a better one. And a
            // save that equals such a version has removed that part, as an undo does.
            let holders = history.graph.holders([pair.left, pair.right], after: floor)
            if common.allSatisfy({ holders[$0] == holders.all }) { return pair.left }
        }
        return nil
    }

    /// The version after each change, and the merge that it was made on if that needed no repair.
    private func versions(of nodes: [Node]) -> [(heads: [Node], node: Node, length: Int)] {
        var versions: [(heads: [Node], node: Node, length: Int)] = []
        for node in nodes {
            let entry = history.entries[node]
            versions.append(([node], node, entry.length))
            guard entry.kind == .save, history.graph.soleParent(of: node) == nil else { continue }
            let growth = history.edits[entry.edits].reduce(0) { $0 + $1.inserted - $1.deleted }
            versions.append((history.graph.parents(of: node).sorted(), node, entry.length - growth))
        }
        return versions
    }
}

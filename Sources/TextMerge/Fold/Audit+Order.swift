import Basics

extension Audit {
    /// The lines of the merge in an order in which each author's stand as the head has them. Nil if they do already.
    func restoredOrder(_ comparison: Comparison, unknown: [Node], disputes: [Dispute]) -> [Int]? {
        let all = comparison.sameLines
        guard Anchors.inOrder(all).count < all.count else { return nil }
        let ledger = WordLedger(of: unknown, in: history, weave: weave) { _ in true }
        guard !ledger.hasMovedLine else { return nil }
        let disputed = Set(LineIndex(comparison.merged.bytes).place(disputes).flatMap(\.lines))
        let typists = typists
        // A line is by whoever typed its oldest word, and by nobody in particular if that is older than the floor.
        var authors: [Int: Bytes] = [:]
        let lines = all.filter { match in
            let words = comparison.own.words(match.old..<match.old + 1)
            let saves = words.compactMap { typists[$0] }
            if saves.count == words.count {
                authors[match.new] = saves.min(by: history.precedes).map { history.entries[$0].author }
            }
            return !disputed.contains(match.new) && !words.contains(where: ledger.retyped.contains)
        }.map(\.new)
        var order = Array(0..<comparison.merged.count)
        for author in [nil] + Set(authors.values).ascending.prefix(Self.mostAuthors).map(Optional.some) {
            let chain = lines.filter { authors[$0] == nil || authors[$0] == author }
            order = Self.sorting(chain, in: order) { authors[$0] == nil ? chain.count : 1 }
        }
        return order.elementsEqual(order.indices) ? nil : order
    }

    /// Bounds the passes over the text.
    private static var mostAuthors: Int { 256 }

    /// For each word, the first save since the floor that inserted it.
    private var typists: [Int: Node] {
        var typists: [Int: Node] = [:]
        for node in nodes.filter({ history.entries[$0].kind == .save }).sorted(by: history.precedes)
            .reversed()
        {
            history.forEachInsertion(by: node) { range in
                history.inserted.forEachWord(in: range) { typists[history.inserted.key($0)] = node }
            }
        }
        return typists
    }

    /// Moves the lightest lines of `chain` that are out of its order, each next to its neighbour in the chain.
    private static func sorting(_ chain: [Int], in order: [Int], weight: (_ line: Int) -> Int) -> [Int] {
        var positions = order
        for (position, line) in order.enumerated() { positions[line] = position }
        let fixed = Anchors.inOrder(chain.indices.map { ($0, positions[chain[$0]]) }) {
            weight(chain[$0.old])
        }.map(\.old)
        guard fixed.count < chain.count else { return order }
        var groups: [Int: ArraySlice<Int>] = [:]
        for (number, index) in fixed.enumerated() {
            groups[chain[index]] =
                chain[
                    (number == 0 ? 0 : index)..<(number + 1 < fixed.count ? fixed[number + 1] : chain.count)]
        }
        let members = Set(chain)
        return order.flatMap { groups[$0] ?? (members.contains($0) ? [] : [$0]) }
    }
}

import Basics

/// Knows which roots are old copies of versions in other roots' histories.
struct Kinship {
    /// For each root, the changes found so far that had its text, just before or just after them.
    private(set) var twins: [Node: [Node]] = [:]
    /// For each root, the changes before this one have been compared with it.
    private var compared: [Node: Node] = [:]

    /// Compares the roots with the changes that are new since the last call. Only texts of equal length are built.
    mutating func update(in history: History, walker: inout Walker) {
        for root in history.roots {
            let entry = history.entries[root]
            let start = compared[root] ?? 0
            var text: Bytes?
            let descends = history.graph.descendants(of: root)
            for node in start..<history.entries.count where !descends[node] {
                var candidates = history.entries[node].length == entry.length ? [[node]] : []
                if history.graph.soleParent(of: node) == nil, history.entries[node].kind == .save {
                    let growth = history.edits[history.entries[node].edits].reduce(0) {
                        $0 + $1.inserted - $1.deleted
                    }
                    if history.entries[node].length - growth == entry.length {
                        candidates.append(history.graph.parents(of: node).sorted())
                    }
                }
                guard !candidates.isEmpty else { continue }
                let wanted = text ?? walker.text(at: [root], in: history)
                text = wanted
                if candidates.contains(where: { walker.text(at: $0, in: history).matches(wanted) }) {
                    twins[root, default: []].append(node)
                }
            }
            compared[root] = history.entries.count
        }
    }

    /// The version that `head`'s history began as, if that is a version in the history of `others`.
    func start(of head: Node, among others: [Node], in history: History) -> [Node]? {
        guard !twins.isEmpty || !history.copies.isEmpty else { return nil }
        let holders = history.graph.holders([[head], others], after: EventGraph.origin)
        let roots = history.roots.filter { holders[$0] == 1 }.sorted {
            history.entries[$0].id < history.entries[$1].id
        }
        for root in roots {
            if twins[root]?.contains(where: { holders[$0] == 2 }) == true { return [root] }
            if let copied = history.copies[root], let nodes = try? history.nodes(of: copied),
                nodes.allSatisfy({ holders[$0] == 2 })
            {
                return history.graph.reduced(nodes)
            }
        }
        return nil
    }

    /// The roots that began as a version, and that only one of two sides has.
    static func copiedRoots(onOneSideOf holders: Holders, in history: History) -> [Node] {
        history.copies.keys.filter { holders[$0] == 1 || holders[$0] == 2 }.sorted {
            history.entries[$0].id < history.entries[$1].id
        }
    }

    /// Those of them whose version only the other side has whole.
    static func copies(across holders: Holders, in history: History) -> [(root: Node, version: [Node])] {
        copiedRoots(onOneSideOf: holders, in: history).compactMap { root in
            let other = holders.all & ~holders[root]
            guard let copied = history.copies[root], let nodes = try? history.nodes(of: copied),
                nodes.allSatisfy({ holders[$0] & other != 0 }),
                nodes.contains(where: { holders[$0] == other })
            else { return nil }
            return (root, history.graph.reduced(nodes))
        }
    }

    /// The same order, except that a head comes last if it began as a version which only the others make up.
    static func puttingCopiesLast(_ heads: [Node], in history: History) -> [Node] {
        guard (3...64).contains(heads.count), !history.copies.isEmpty else { return heads }
        let late = heads.filter { head in
            let holders = history.graph.holders(
                [[head], heads.filter { $0 != head }], after: EventGraph.origin)
            return copies(across: holders, in: history).contains { holders[$0.root] == 1 }
        }
        return heads.filter { !late.contains($0) } + late
    }

    /// Id order, except that heads with a root in common come together, and copies after what they copied.
    func foldingOrder(of heads: [Node], in history: History) -> [Node] {
        var rest = heads.sorted { history.entries[$0].id < history.entries[$1].id }
        guard history.roots.count > 1, heads.count <= 64 else { return rest }
        let sorted = rest
        let holders = history.graph.holders(sorted.map { [$0] }, after: EventGraph.origin)
        let families = history.roots.map { holders[$0] }
        func bit(_ head: Node) -> UInt64 { 1 << UInt64(sorted.firstIndex(of: head)!) }
        var (order, relatives) = ([Node](), UInt64(0))
        while !rest.isEmpty {
            func isCopy(_ head: Node, of others: [Node]) -> Bool {
                start(of: head, among: others.filter { $0 != head }, in: history) != nil
            }
            var index = rest.firstIndex { relatives & bit($0) != 0 }
            index = index ?? rest.firstIndex { isCopy($0, of: order) }
            index = index ?? rest.firstIndex { !isCopy($0, of: rest) }
            let head = rest.remove(at: index ?? 0)
            order.append(head)
            for family in families where family & bit(head) != 0 { relatives |= family }
        }
        return order
    }
}

extension EventGraph {
    /// For each change, whether it is `ancestor` or descends from it.
    fileprivate func descendants(of ancestor: Node) -> [Bool] {
        var descends = [Bool](repeating: false, count: count)
        descends[ancestor] = true
        for node in ancestor + 1..<count { descends[node] = parents(of: node).contains { descends[$0] } }
        return descends
    }
}

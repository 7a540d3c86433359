import Basics

/// A version's text as people see it.
struct Tidied {
    let text: Bytes
    /// The places where this very merge kept several versions.
    var marks: [ConflictMark] = []
}

/// One computation of a tidied merge: a pure function of the heads and their ancestors.
///
/// If the weave shows no collision, the raw merge stands. Otherwise the heads' texts are folded together in id order
/// by three-way merges, each on the tidied merge of the common ancestors. A budget, divided at each level of that
/// recursion, bounds it; beyond the budget the ancestors' raw merge serves as the base.
struct Tidying {
    private static let budget: Int = 64

    private struct Request: Hashable {
        let heads: [Node]
        let budget: Int
    }

    private let history: History
    private let weave: Weave
    private let kinship: Kinship
    private let table: LineTable = LineTable()
    private var results: [Request: (lines: [Line], isTidy: Bool)] = [:]

    /// Gives nil if the raw merge stands. The weave must hold the heads and be readable.
    static func tidy(_ heads: [Node], in history: History, weave: Weave, kinship: Kinship) -> Tidied? {
        var tidying = Tidying(history: history, weave: weave, kinship: kinship)
        guard tidying.collide(heads) else { return nil }
        let lines = tidying.fold(heads, budget: budget)
        return Tidied(text: tidying.table.text(of: lines), marks: tidying.marks(in: lines, heads: heads))
    }

    private func collide(_ heads: [Node]) -> Bool {
        guard heads.count <= 64 else { return true }
        let holders = history.graph.holders(heads.map { [$0] }, after: weave.base)
        return hasUnsharedRootOrRepair(holders)
            || CollisionScan.findsCollision(among: holders, in: weave, history: history)
    }

    /// Roots and repairs copy text, so where they are concurrent the identity of bytes says too little.
    private func hasUnsharedRootOrRepair(_ holders: Holders) -> Bool {
        holders.nodes.contains {
            holders[$0] != 0 && holders[$0] != holders.all && history.entries[$0].kind != .save
        }
    }

    private mutating func lines(at heads: [Node], budget: Int) -> (lines: [Line], isTidy: Bool) {
        let request = Request(heads: heads, budget: heads.count < 2 ? 0 : budget)
        if let known = results[request] { return known }
        let needsTidying = heads.count > 1 && collide(heads)
        let result =
            needsTidying && budget >= heads.count - 1
            ? (fold(heads, budget: budget), true)
            : (weave.lines(at: heads, in: history, table: table), !needsTidying)
        results[request] = result
        return result
    }

    private mutating func fold(_ heads: [Node], budget: Int) -> [Line] {
        let order = kinship.foldingOrder(of: heads, in: history)
        let share = budget / max(2, heads.count - 1)
        var merged = lines(at: [order[0]], budget: 0).lines
        for count in 1..<order.count {
            let (folded, head) = (Array(order[..<count]), order[count])
            let next = lines(at: [head], budget: 0).lines
            let common = history.graph.commonAncestors(folded, [head])
            guard
                let ancestors = common.isEmpty ? kinship.start(of: head, among: folded, in: history) : common
            else {
                merged = table.union(ofStrangers: merged, next)
                continue
            }
            var (base, isTidy) = lines(at: ancestors, budget: share)
            if !isTidy { base = withoutSurplus(base, merged, next) }
            let result = LineMerge.merge(base: base, merged, next, table: table)
            let hasCopies =
                count > 1
                || hasUnsharedRootOrRepair(history.graph.holders([folded, [head]], after: weave.base))
            merged = hasCopies ? table.limitingCopies(in: result, to: merged, next, beyond: base) : result
        }
        return merged
    }

    /// A raw base may hold a line twice that each side holds once, and the sides must not each seem to delete one.
    private func withoutSurplus(_ base: [Line], _ left: [Line], _ right: [Line]) -> [Line] {
        var allowed = left.census.merging(right.census, uniquingKeysWith: max)
        return base.filter { line in
            guard let count = allowed[line.number] else { return true }
            allowed[line.number] = count - 1
            return count > 0
        }
    }

    private func marks(in lines: [Line], heads: [Node]) -> [ConflictMark] {
        let runs = lines.split { !$0.isRival }.filter { $0.count > 1 }
        guard !runs.isEmpty else { return [] }
        let touches = unsharedTouches(heads)
        return runs.map { run in
            // A root's author may yet change, so each root counts as an author of its own.
            var byAuthor: [Bytes: ChangeID] = [:]
            for line in run {
                let reach = line.places
                for touch in touches[touches.partition { $0.places.upperBound >= reach.lowerBound }...] {
                    guard touch.places.lowerBound < reach.upperBound else { break }
                    guard touch.places.upperBound > reach.lowerBound || touch.isDeletion else { continue }
                    let entry = history.entries[touch.node]
                    let key = entry.kind == .root ? [0] + entry.id.raw.bytes : [1] + entry.author
                    byAuthor[key] = min(entry.id, byAuthor[key] ?? entry.id)
                }
            }
            let text = table.text(of: run)
            return ConflictMark(
                lines: text.lineRanges(in: text.indices).map { text.fingerprint($0) },
                changes: Version(Array(byAuthor.values)))
        }
    }

    /// In weave order, the insertions and deletions by authors that some of the heads lack.
    private func unsharedTouches(_ heads: [Node]) -> [(places: Range<Int>, node: Node, isDeletion: Bool)] {
        let ordered = heads.sorted { history.entries[$0].id < history.entries[$1].id }
        let holders = history.graph.holders(
            ordered.prefix(63).map { [$0] } + (heads.count > 63 ? [Array(ordered[63...])] : []),
            after: weave.base)
        var touches: [(places: Range<Int>, node: Node, isDeletion: Bool)] = []
        weave.forEachStrand(seenBy: holders) { strand in
            guard strand.knownBy != holders.all else { return true }
            let inserter = weave.inserter(of: strand)
            for node in weave.deleters(of: strand) + [inserter]
            where holders[node] != 0 && holders[node] != holders.all && history.entries[node].kind != .repair
            {
                touches.append((strand.place..<strand.place + strand.bytes.count, node, node != inserter))
            }
            return true
        }
        return touches
    }
}

extension Array {
    /// The index of the first element that satisfies `isPast`, which all later ones must satisfy too.
    fileprivate func partition(where isPast: (Element) -> Bool) -> Int {
        var (low, high) = (0, count)
        while low < high {
            let middle = (low + high) / 2
            if isPast(self[middle]) { high = middle } else { low = middle + 1 }
        }
        return low
    }
}

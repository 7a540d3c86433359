import Basics

/// A version's text as people see it.
struct Tidied {
    let text: Bytes
    /// The places where this very merge kept several versions.
    var marks: [ConflictMark] = []
    /// What a format 2 merge has in the place of marks.
    var verdicts: Verdicts = Verdicts()
}

/// One computation of a format 1 merge, which is frozen: a pure function of the heads and their ancestors.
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

    let history: History
    let weave: Weave
    let table: LineTable = LineTable()
    /// The marks of all repairs that the heads descend from.
    let oldMarks: [(node: Node, mark: ConflictMark)]
    private let kinship: Kinship
    /// The change that is critical for the heads.
    private let floor: Node
    private var results: [Request: (lines: [Line], isTidy: Bool)] = [:]

    /// Gives nil if the raw merge stands. The weave must hold the heads and be readable.
    static func tidy(_ heads: [Node], in history: History, weave: Weave, kinship: Kinship) -> Tidied? {
        guard collide(heads, in: weave, history: history) else { return nil }
        var tidying = Tidying(heads, in: history, weave: weave, kinship: kinship)
        let lines = tidying.fold(heads, budget: budget)
        return Tidied(text: tidying.table.text(of: lines), marks: tidying.newMarks(in: lines, heads: heads))
    }

    private init(_ heads: [Node], in history: History, weave: Weave, kinship: Kinship) {
        (self.history, self.weave, self.kinship) = (history, weave, kinship)
        floor = history.graph.criticalNode(of: heads)
        let holders = history.graph.holders([history.marks.isEmpty ? [] : heads], after: EventGraph.origin)
        oldMarks = history.marks.filter { holders[$0.key] != 0 }.flatMap { node, marks in
            marks.map { (node, $0) }
        }
    }

    static func collide(_ heads: [Node], in weave: Weave, history: History) -> Bool {
        guard heads.count <= 64 else { return true }
        let holders = history.graph.holders(heads.map { [$0] }, after: weave.base)
        return history.hasUnsharedCopying(holders)
            || CollisionScan.findsCollision(among: holders, in: weave, history: history)
    }

    private mutating func lines(at heads: [Node], budget: Int) -> (lines: [Line], isTidy: Bool) {
        let canFold = heads.count > 1 && budget >= heads.count - 1
        let request = Request(heads: heads, budget: canFold ? budget : 0)
        if let known = results[request] { return known }
        let collides = heads.count > 1 && Self.collide(heads, in: weave, history: history)
        let result =
            collides && canFold ? (fold(heads, budget: budget), true) : (rawLines(at: heads), !collides)
        results[request] = result
        return result
    }

    private func rawLines(at heads: [Node]) -> [Line] {
        var lines = weave.lines(at: heads, after: floor, in: history, table: table)
        if !oldMarks.isEmpty {
            let holders = history.graph.holders([heads], after: floor)
            table.flagRivals(in: &lines, by: oldMarks.filter { holders[$0.node] != 0 }.map(\.mark))
        }
        return lines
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
            if !isTidy { base = withoutGarbling(base, at: ancestors, sides: merged + next) }
            if ancestors.count > 1 { base = withoutSurplus(base, merged, next) }
            let result = LineMerge.merge(base: base, merged, next, table: table)
            merged = table.limitingCopies(in: result, to: merged, next, beyond: base)
        }
        merged = inCanonicalOrder(merged)
        return repairsCross(in: heads) ? table.placing(merged, asIn: rawLines(at: heads)) : merged
    }

    /// Whether no head knows of all the repairs, and all of them know of all the roots.
    private func repairsCross(in heads: [Node]) -> Bool {
        guard heads.count <= 64 else { return false }
        let holders = history.graph.holders(heads.map { [$0] }, after: floor)
        func knowingAll(_ kind: Change.Kind) -> UInt64 {
            holders.nodes.reduce(holders.all) {
                holders[$1] != 0 && history.entries[$1].kind == kind ? $0 & holders[$1] : $0
            }
        }
        return knowingAll(.repair) == 0 && knowingAll(.root) == holders.all
    }

    /// A raw merge with only the lines that somebody really had.
    private mutating func withoutGarbling(_ raw: [Line], at heads: [Node], sides: [Line]) -> [Line] {
        var doubtful = Set(raw.map(\.number)).subtracting(sides.lazy.map(\.number))
        for head in heads where !doubtful.isEmpty {
            doubtful.subtract(lines(at: [head], budget: 0).lines.lazy.map(\.number))
        }
        return raw.filter { !doubtful.contains($0.number) }
    }

    /// A merged base may hold a line twice that each side holds once. They must not each seem to delete another copy.
    private func withoutSurplus(_ base: [Line], _ left: [Line], _ right: [Line]) -> [Line] {
        let repeated = base.census.filter { $1 > 1 && table.hasWords($0) }
        guard !repeated.isEmpty else { return base }
        let allowed = left.census.merging(right.census, uniquingKeysWith: max).filter {
            repeated[$0.key] != nil
        }
        func surplus(in lines: [Line]) -> [Int: Int] {
            lines.census.filter { allowed[$0.key] != nil }.merging(allowed, uniquingKeysWith: -)
        }
        let kept = Set((left + right).map(\.identity))
        let thinned = base.droppingLast(surplus(in: base)) { !kept.contains($0.identity) }
        return thinned.droppingLast(surplus(in: thinned)) { _ in true }
    }

    /// Sorts three or more versions of one line, so that merges which met them in different orders agree.
    private func inCanonicalOrder(_ lines: [Line]) -> [Line] {
        var ordered = lines
        for run in lines.split(whereSeparator: { !$0.isRival })
        where run.count > 2 && table.areVersionsOfOneLine(run.map(\.number))
            && !isMarked(fingerprints(of: run))
        {
            ordered[run.indices] =
                run.sorted { table.text(of: [$0]).lexicographicallyPrecedes(table.text(of: [$1])) }[...]
        }
        return ordered
    }
}

extension History {
    /// Roots and repairs copy text, so where they are concurrent the identity of bytes says too little.
    fileprivate func hasUnsharedCopying(_ holders: Holders) -> Bool {
        holders.nodes.contains { holders[$0] != 0 && holders[$0] != holders.all && entries[$0].kind != .save }
    }
}

import Basics

extension Audit {
    /// Drops the later copies of a line that the merge has more often than any head, and more often than anybody
    /// typed one of its words. A poor base can make one line look like an addition by each side.
    func dropCopies(
        in merge: inout ThreeWayMerge, heads: [Bytes], twins: [Node: [Node]] = [:],
        textAfter: ((Node) -> Bytes)? = nil, floor: () -> Bytes
    ) {
        func census(_ text: Bytes) -> [Int: Int] {
            text.lineRanges(in: text.indices).filter(text.hasWords).reduce(into: [:]) {
                $0[text.key($1), default: 0] += 1
            }
        }
        let text = merge.draft.bytes
        let counts = census(text).filter { $1 > 1 }
        guard !counts.isEmpty else { return }
        var allowed: [Int: Int] = [:]
        for head in heads { allowed.merge(census(head), uniquingKeysWith: max) }
        let surplus = counts.filter { $1 > allowed[$0] ?? 1 }
        guard !surplus.isEmpty, JSONTree(text) == nil else { return }
        let index = LineIndex(text)
        var words: [Int: [Int]] = [:]
        for range in index.ranges where surplus[text.key(range)] != nil {
            words[text.key(range)] = text.words(in: range)
        }
        let origins = WordOrigins(
            of: Set(words.values.joined()), since: floor(), through: nodes, in: history, twins: twins)
        let typed = origins.timesTyped(rarestOf: words, textAfter: textAfter)
        var spare = surplus
        for (key, count) in surplus { spare[key] = count - max(allowed[key] ?? 1, typed[key] ?? count) }
        var thinning = Thinning(index, disputes: index.place(merge.disputes + open), spare: spare)
        thinning.dropCopies { origins.rewritten.isSuperset(of: text.words(in: index.ranges[$0])) }
        let passage = thinning.passage(of: merge.draft)
        merge.draft = passage.draft
        merge.disputes += passage.disputes
    }
}

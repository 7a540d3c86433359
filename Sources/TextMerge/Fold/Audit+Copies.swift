import Basics

extension Audit {
    /// Drops the later copies of a line that the merge has more often than any head, and more often than anybody
    /// typed it or one of its words. A poor base can make one line look like an addition by each side.
    func dropCopies(
        in merge: inout ThreeWayMerge, heads: [Bytes], twins: [Node: [Node]] = [:],
        textAfter: ((Node) -> Bytes)? = nil, ledger: () -> LineLedger? = { nil }, floor: () -> Bytes
    ) {
        let text = merge.draft.bytes
        let counts = text.lineCensus.filter { $1 > 1 }
        guard !counts.isEmpty else { return }
        var allowed: [Int: Int] = [:]
        for head in heads { allowed.merge(head.lineCensus, uniquingKeysWith: max) }
        let surplus = counts.filter { $1 > allowed[$0] ?? 1 }
        guard !surplus.isEmpty, JSONTree(text) == nil else { return }
        let index = LineIndex(text)
        var (words, written) = ([Int: [Int]](), [Int: Int]())
        for range in index.ranges where surplus[text.key(range)] != nil {
            words[text.key(range)] = text.words(in: range)
            written[text.key(range)] = ledger()?.timesWritten(range, of: text)
        }
        let origins = WordOrigins(
            of: Set(words.values.joined()), since: floor(), through: nodes, in: history, twins: twins)
        let typed = origins.timesTyped(rarestOf: words, textAfter: textAfter).merging(
            written, uniquingKeysWith: min)
        var spare = surplus
        for (key, count) in surplus { spare[key] = count - max(allowed[key] ?? 1, typed[key] ?? count) }
        var thinning = Thinning(index, disputes: index.place(merge.disputes + open), spare: spare)
        thinning.dropCopies { origins.rewritten.isSuperset(of: text.words(in: index.ranges[$0])) }
        let passage = thinning.passage(of: merge.draft)
        merge.draft = passage.draft
        merge.disputes += passage.disputes
    }
}

extension [UInt8] {
    /// How often each line with words occurs, by its key.
    var lineCensus: [Int: Int] {
        lineRanges(in: indices).filter(hasWords).reduce(into: [:]) { $0[key($1), default: 0] += 1 }
    }
}

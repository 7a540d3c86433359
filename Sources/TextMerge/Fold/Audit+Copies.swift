import Basics

extension Audit {
    /// Drops the later copies of a line that the merge has more often than any head, and more often than anybody
    /// typed one of its words. A poor base can make one line look like an addition by each side.
    func dropCopies(
        in merge: inout ThreeWayMerge, heads: [Bytes], twins: [Node: [Node]] = [:], floor: () -> Bytes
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
        let (typed, copied) = insertedWords(after: floor(), twins: twins)
        let index = LineIndex(text)
        var spare: [Int: Int] = [:]
        for range in index.ranges {
            guard case let key = text.key(range), let count = surplus[key] else { continue }
            spare[key] =
                count - max(allowed[key] ?? 1, text.words(in: range).map { typed[$0] ?? 1 }.min() ?? count)
        }
        var thinning = Thinning(index, disputes: index.place(merge.disputes + open), spare: spare)
        thinning.dropCopies { copied.isSuperset(of: text.words(in: index.ranges[$0])) }
        let passage = thinning.passage(of: merge.draft)
        merge.draft = passage.draft
        merge.disputes += passage.disputes
    }

    /// How often each word was typed, and the words that repairs have written anew.
    private func insertedWords(after floor: Bytes, twins: [Node: [Node]]) -> (
        typed: [Int: Int], copied: Set<Int>
    ) {
        var (first, later, repeated, copied) = ([Int: Int](), [Int: Int](), [Int: Int](), Set<Int>())
        floor.forEachWord(in: floor.indices) { first[floor.key($0), default: 0] += 1 }
        for node in nodes {
            var own: [Int: Int] = [:]
            history.forEachInsertion(by: node) { range in
                history.inserted.forEachWord(in: range) { own[history.inserted.key($0), default: 0] += 1 }
            }
            switch history.entries[node].kind {
            case .repair: copied.formUnion(own.keys)
            // What two beginnings of one note share was typed once, and so was what a copy of a version has.
            case .root where history.copies[node] != nil || twins[node] != nil:
                repeated.merge(own, uniquingKeysWith: max)
            case .root: first.merge(own, uniquingKeysWith: max)
            default: later.merge(own, uniquingKeysWith: +)
            }
        }
        return (first.merging(later, uniquingKeysWith: +).merging(repeated, uniquingKeysWith: max), copied)
    }
}

import Basics

extension Audit {
    /// Drops the later copies of a line that the merge has more often than any head, and more often than anybody
    /// typed one of its words. A poor base can make one line look like an addition by each side.
    func dropCopies(in merge: inout ThreeWayMerge, heads: [Bytes], floor: () -> Bytes) {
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
        var surplus = counts.filter { $1 > allowed[$0] ?? 1 }
        guard !surplus.isEmpty, JSONTree(text) == nil else { return }
        var typed: [Int: Int] = [:]
        let old = floor()
        old.forEachWord(in: old.indices) { typed[old.key($0), default: 0] += 1 }
        for node in nodes where history.entries[node].kind != .repair {
            history.forEachInsertion(by: node) { range in
                history.inserted.forEachWord(in: range) { typed[history.inserted.key($0), default: 0] += 1 }
            }
        }
        let index = LineIndex(text)
        let disputed = Set(index.place(merge.disputes + open).flatMap(\.lines))
        let kept = index.ranges.enumerated().reversed().filter { line, range in
            let key = text.key(range)
            guard let count = surplus[key], !disputed.contains(line),
                count > max(allowed[key] ?? 1, text.words(in: range).map { typed[$0] ?? 1 }.min() ?? count)
            else { return true }
            surplus[key] = count - 1
            return false
        }
        var draft = Draft()
        for (_, range) in kept.reversed() { draft.append(range, of: merge.draft) }
        merge.draft = draft
    }
}

/// Finds the lines that were moved and reworded at once: a line that left one place and a line that appeared in
/// another, each much like the other and like no third.
enum RewordedMoves {
    private static let maximumComparisons: Int = 20_000
    /// Of a longer line, only so many words are compared.
    private static let mostWords: Int = 64

    /// - Parameter followsMove: Whether the lines above the two are one line, which moved.
    static func find(
        _ gone: [Int], in old: Outline, _ come: [Int], in new: Outline, followsMove: (Match) -> Bool
    ) -> [Match] {
        let (gone, come) = (gone.filter(old.hasWords), come.filter(new.hasWords))
        guard !gone.isEmpty, !come.isEmpty, gone.count * come.count <= maximumComparisons else { return [] }
        let oldWords = gone.map { old.words($0..<$0 + 1).prefix(mostWords).sorted() }
        let newWords = come.map { new.words($0..<$0 + 1).prefix(mostWords).sorted() }
        var rare: Set<Int>?
        var found: [Match] = []
        var counts = (old: gone.map { _ in 0 }, new: come.map { _ in 0 })
        for (first, before) in oldWords.enumerated() {
            for (second, after) in newWords.enumerated() {
                let (shared, match) = (before.sharedCount(with: after), (old: gone[first], new: come[second]))
                let (least, most) = (min(before.count, after.count), max(before.count, after.count))
                guard 2 * shared >= least, shared > 0, old[match.old].key != new[match.new].key else {
                    continue
                }
                let isTicked = before == after && old[match.old].kind == .item
                var isSame =
                    isTicked || shared >= 3 && 3 * shared >= 2 * most
                    || 2 * shared >= most && followsMove(match)
                if !isSame, 2 * shared > least, most <= 5 * shared, old[match.old].kind == new[match.new].kind
                {
                    if rare == nil {
                        rare = once(Set(oldWords.joined()), in: old).intersection(
                            once(Set(newWords.joined()), in: new))
                    }
                    isSame = before.contains { rare!.contains($0) && after.contains($0) }
                }
                guard isSame else { continue }
                found.append((first, second))
                counts.old[first] += 1
                counts.new[second] += 1
            }
        }
        return found.filter { counts.old[$0.old] == 1 && counts.new[$0.new] == 1 }.map {
            (gone[$0.old], come[$0.new])
        }
    }

    /// Those of the words that the text has exactly once.
    private static func once(_ words: Set<Int>, in outline: Outline) -> Set<Int> {
        var counts = Dictionary(uniqueKeysWithValues: words.map { ($0, 0) })
        let text = outline.bytes
        text.forEachWord(in: text.indices) { counts[text.key($0)]? += 1 }
        return Set(counts.filter { $1 == 1 }.keys)
    }
}

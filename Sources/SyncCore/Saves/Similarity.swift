import Basics
import TextMerge

/// How alike two texts are, from 0 to 1: the share of the longer one's lines, by length, that the other has too.
package func likeness(of one: Bytes, to other: Bytes) -> Double {
    one == other ? 1 : LineSet(one).likeness(to: LineSet(other))
}

/// Texts that are more alike than this are related.
package let relatedLikeness: Double = 0.5

/// Whether two texts look like versions of one note. Notes made from one template do too.
package func areRelated(_ one: Bytes, _ other: Bytes) -> Bool {
    likeness(of: one, to: other) > relatedLikeness
}

/// Pairs texts that have gone with related ones that have appeared, the most alike first.
/// - Returns: For the index of each new text that has a match, the index of the old one.
/// - Complexity: The size of the old texts times the number of new ones.
package func bestMatches(of old: [Bytes], among new: [Bytes]) -> [Int: Int] {
    let (olds, news) = (old.map(LineSet.init), new.map(LineSet.init))
    let pairs = olds.indices.flatMap { from in
        news.indices.map { to in
            // Equal bytes come before equal lines in another order.
            (from: from, to: to, score: old[from] == new[to] ? 2 : olds[from].likeness(to: news[to]))
        }
    }
    var (matches, taken) = ([Int: Int](), Set<Int>())
    for pair in pairs.filter({ $0.score > relatedLikeness }).sorted(by: { $0.score > $1.score })
    where matches[pair.to] == nil && taken.insert(pair.from).inserted {
        matches[pair.to] = pair.from
    }
    return matches
}

private struct LineSet {
    private let lines: Set<ArraySlice<UInt8>>
    private let length: Int

    init(_ text: Bytes) {
        lines = Set(text.split(separator: 0x0A))
        length = lines.reduce(0) { $0 + $1.count }
    }

    func likeness(to other: LineSet) -> Double {
        let shared = lines.reduce(0) { $0 + (other.lines.contains($1) ? $1.count : 0) }
        return Double(shared) / Double(max(length, other.length, 1))
    }
}

/// Whether `new` lacks most of some line of `old`, and has text of its own.
package func replacesLines(of old: Bytes, with new: Bytes) -> Bool {
    let (forward, backward) = (Comparison(old, with: new), Comparison(new, with: old))
    return forward.losesMostOfALine && backward.losesMostOfALine
}

/// Whether nothing is left in `new` of some line of `old`.
package func lacksLine(of old: Bytes, in new: Bytes) -> Bool {
    Comparison(old, with: new).lacksLine
}

/// The lines of a file, as plain UTF-8. Empty ones are left out.
func distinctLines(of file: Bytes) -> Set<ArraySlice<UInt8>> {
    Set(NoteText.plain(file).split(separator: 0x0A))
}

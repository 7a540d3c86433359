import Basics

/// What the saves of a merge did to whole lines, read from their own edits.
///
/// Counting words cannot tell that `b fed the hens` has gone while `a fed the hens` and `b fed the cat` stand. This can, for the
/// lines that were added, moved and removed whole. A line that shares a word with an edited one may be a version of it, and
/// this says nothing of such a line.
struct LineLedger {
    /// A line, or part of one, that a save deleted and did not put elsewhere; and whether that save added any line.
    private typealias Cut = (bytes: Range<Int>, isReplaced: Bool)

    /// By the key of a line: its copies at the floor, and those that saves have added.
    private var copies: [Int: Int]
    /// The keys of the lines that saves have removed.
    private var removed: Set<Int> = []
    /// The words of the lines that may have been edited.
    private var edited: Set<Int>

    /// - Parameter nodes: The changes since the floor, with no root or keystroke among them.
    /// - Parameter retired: The words that the merge's own rules gave up.
    init(
        of nodes: [Node], in history: History, deletions: Deletions, floor: Bytes, heads: [Bytes],
        retired: [Int]
    ) {
        (copies, edited) = (floor.lineCensus, Set(retired))
        var cuts: [Cut] = []
        for node in nodes {
            edited.formUnion(history.verdicts[node]?.retired ?? [])
            if history.entries[node].kind == .save { cuts += enter(node, in: history, deletions: deletions) }
        }
        // A line that two saves have replaced may be one that both have moved and reworded.
        var replaced: Set<Int> = []
        for (bytes, isReplaced) in cuts {
            let key = deletions.text.key(bytes)
            removed.insert(key)
            if copies[key] == nil || isReplaced && !replaced.insert(key).inserted {
                edited.formUnion(deletions.text.words(in: bytes))
            }
        }
        // An edit within a line leaves one that nobody added whole.
        for text in heads {
            var left = copies
            for line in text.lineRanges(in: text.indices) {
                left[text.key(line), default: 0] -= 1
                if left[text.key(line)]! < 0 { edited.formUnion(text.words(in: line)) }
            }
        }
    }

    /// How often the line was written. Nil if it may have been edited.
    func timesWritten(_ line: Range<Int>, of text: Bytes) -> Int? {
        edited.isDisjoint(with: text.words(in: line)) ? copies[text.key(line)] : nil
    }

    /// Whether nobody has done more to the line than move it.
    func isUntouched(_ line: Range<Int>, of text: Bytes) -> Bool {
        !removed.contains(text.key(line)) && timesWritten(line, of: text) != nil
    }

    private mutating func enter(_ save: Node, in history: History, deletions: Deletions) -> [Cut] {
        let (old, new) = (deletions.text, history.inserted)
        var (added, cuts) = ([Int: Int](), [Range<Int>]())
        history.forEachInsertion(by: save) { range in
            for line in new.lineRanges(in: range) {
                if new[line.upperBound - 1] == newline {
                    added[new.key(line), default: 0] += 1
                } else {
                    edited.formUnion(new.words(in: line))
                }
            }
        }
        deletions.forEach(by: save) { range in
            for line in old.lineRanges(in: range) {
                if added[old.key(line)] ?? 0 > 0 { added[old.key(line)]! -= 1 } else { cuts.append(line) }
            }
        }
        copies.merge(added, uniquingKeysWith: +)
        let isReplaced = added.values.contains { $0 > 0 }
        return cuts.map { ($0, isReplaced) }
    }
}

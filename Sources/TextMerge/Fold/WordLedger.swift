import Basics

/// What some changes did to words, read from their own edits. No merge and no diff has a say in it.
struct WordLedger {
    /// How often each word was deleted, by its key. A move counts.
    private(set) var deleted: [Int: Int] = [:]
    /// The words of which some change left fewer than it found.
    private(set) var removed: Set<Int> = []

    /// The keys of the lines that one save both deleted and inserted.
    private(set) var movedLines: Set<Int> = []

    /// Counts only the words for which `matters` holds. A repair only copies text about, so it counts only for the
    /// words that it retired. A keystroke edits letters, which say nothing of words.
    init(of nodes: [Node], in history: History, deletions: Deletions, matters: (Int) -> Bool) {
        for node in nodes {
            retire((history.verdicts[node]?.retired ?? []).filter(matters))
            guard history.entries[node].kind == .save, !history.entries[node].isKeystroke else { continue }
            var (gone, lines) = ([Int: (deleted: Int, inserted: Int)](), Set<Int>())
            let old = deletions.text
            deletions.forEach(by: node) { range in
                old.forEachWord(in: range) {
                    if case let word = old.key($0), matters(word) {
                        gone[word, default: (0, 0)].deleted += 1
                    }
                }
                guard old[range.upperBound - 1] == newline else { return }
                lines.formUnion(old.lineRanges(in: range).filter(old.hasWords).map { old.key($0) })
            }
            guard !gone.isEmpty || !lines.isEmpty else { continue }
            let text = history.inserted
            history.forEachInsertion(by: node) { range in
                text.forEachWord(in: range) { gone[text.key($0)]?.inserted += 1 }
                guard !lines.isEmpty else { return }
                movedLines.formUnion(text.lineRanges(in: range).map { text.key($0) }.filter(lines.contains))
            }
            for (word, counts) in gone {
                deleted[word, default: 0] += counts.deleted
                if counts.inserted < counts.deleted { removed.insert(word) }
            }
        }
    }

    mutating func retire(_ words: [Int]) {
        for word in words { deleted[word, default: 0] += 1 }
        removed.formUnion(words)
    }
}

extension History {
    /// Visits what each edit of a change inserted, as a range of `inserted`.
    func forEachInsertion(by node: Node, visit: (Range<Int>) -> Void) {
        var start = entries[node].inserted.lowerBound
        for edit in edits[entries[node].edits] where edit.inserted > 0 {
            visit(start..<start + edit.inserted)
            start += edit.inserted
        }
    }
}

import Basics

extension Document {
    /// A format 1 merge cannot be altered, so its echoes take a save to remove. This gives the content for that.
    /// - Parameter millis: From when a save counts as typing, as one does that an editor brings along when it attaches.
    /// - Returns: Nil if there are none, or if no head lacks any typing by `author`.
    package func contentWithoutEchoes(ofTypingBy author: Bytes, since millis: Int64) -> Bytes? {
        let (history, heads) = (history, history.graph.heads)
        guard crossesTyping(by: author, since: millis),
            let format = history.clock(at: heads)?.format
        else { return nil }
        // Every machine that typed does this. If they kept different copies of a letter, their saves together would keep none.
        let order = heads.sorted {
            let (one, other) = (history.entries[$0], history.entries[$1])
            return one.author == other.author
                ? one.id < other.id : one.author.lexicographicallyPrecedes(other.author)
        }
        var merged = text(at: [order[0]])
        for (count, head) in order.enumerated().dropFirst() {
            let base = text(at: history.graph.commonAncestors(order[..<count].sorted(), [head]))
            let edits = Sides { TextDiff.letters(from: base, to: $0 == 0 ? merged : text(at: [head])) }
            let mild = Sides { Echoes.sparing(wordsOf: edits[1 - $0], from: edits[$0], in: base) }
            merged = Echoes.mergeByLetter(mild, on: base)
        }
        // A base that has a line twice can make each head seem to have erased another copy.
        let shortfalls = heads.map {
            Set(Echoes.letters(in: text(at: [$0]), beyond: merged).filter { $1 > 0 }.keys)
        }
        // Letters may match by chance, and a merge by them then maims words.
        guard shortfalls.dropFirst().reduce(shortfalls[0], { $0.intersection($1) }).isEmpty,
            Echoes.areIn(text(at: heads), beyond: merged, open: marks.compactMap(Dispute.init)),
            Echoes.wordsLiveOn(of: text(at: heads), in: merged)
        else { return nil }
        return format.file(of: merged)
    }

    /// For the echoes that cannot be removed: the lines, counted from 0, that may hold some. They are found by counting, which needs
    /// no match between the texts.
    package func linesWithEchoes(ofTypingBy author: Bytes, since millis: Int64) -> [Int] {
        guard crossesTyping(by: author, since: millis) else { return [] }
        let (graph, heads) = (history.graph, history.graph.heads)
        let (merged, texts) = (text(at: heads), heads.map { text(at: [$0]) })
        let bases = heads.indices.dropFirst().map {
            text(at: graph.commonAncestors(Array(heads[..<$0]), [heads[$0]]))
        }
        return Echoes.lines(of: merged, beyondSumOf: texts, on: bases, open: marks.compactMap(Dispute.init))
    }

    /// Whether it is a format 1 merge, of which some head lacks typing by `author`.
    private func crossesTyping(by author: Bytes, since millis: Int64) -> Bool {
        let (history, heads) = (history, history.graph.heads)
        guard heads.count > 1, rules == .format1 else { return false }
        var isOwn = false
        for head in heads {
            history.graph.difference(heads, [head]) { node, _ in
                let entry = history.entries[node]
                isOwn =
                    isOwn || (entry.author == author && (entry.burst != nil || entry.timeMillis >= millis))
            }
        }
        return isOwn
    }

    private func text(at version: [Node]) -> Bytes {
        storage.replica.tidied(at: version).text
    }
}

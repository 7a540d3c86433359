import Basics

extension Audit {
    /// Lists the lines that saves have removed, and that stand all the same outside any dispute. One step of a fold can keep
    /// such a line in a dispute which a later step, or the restoring of order, breaks up.
    /// - Parameter raw: The raw merge of the heads. It has every word that somebody typed again, or moved.
    func listRemovedLines(in merge: inout ThreeWayMerge, heads texts: [(node: Node, text: Bytes)], raw: Draft)
    {
        lazy var lines = texts.map { Echoes.lineKeys(of: $0.text) }
        let hasRepairs = nodes.contains { history.entries[$0].kind == .repair }
        let (text, raw) = (
            merge.draft.bytes, hasRepairs ? withoutOvertakenMoves(raw, held: lines) : raw.bytes
        )
        let hunks = TextDiff.lines(from: raw, to: text)
        var surplus: [Int: Int] = [:]
        for hunk in hunks {
            for word in text.words(in: hunk.new) { surplus[word, default: 0] += 1 }
            for word in raw.words(in: hunk.old) { surplus[word, default: 0] -= 1 }
        }
        surplus = surplus.filter { $1 > 0 }
        guard !surplus.isEmpty, JSONTree(text) == nil else { return }
        let removed = WordLedger(of: nodes, in: history, deletions: deletions) { surplus[$0] != nil }.removed
        let index = LineIndex(text)
        let disputed = Set(index.place(merge.disputes + open).flatMap(\.lines))
        for word in disputed.flatMap({ text.words(in: index.ranges[$0]) }) { surplus[word]? -= 1 }
        for range in hunks.flatMap({ text.lineRanges(in: $0.new) }) {
            let (line, words) = (index.line(at: range.lowerBound), text.words(in: range))
            guard !disputed.contains(line), !words.isEmpty,
                words.allSatisfy({ surplus[$0] ?? 0 > 0 && removed.contains($0) })
            else { continue }
            func choice(keeping: Bool) -> Dispute.Choice {
                let heads = texts.indices.filter { lines[$0].contains(text.key(range)) == keeping }
                return Dispute.Choice(
                    editors: heads.map { history.entries[history.nearestSave(upTo: texts[$0].node)].id },
                    content: .lines(0..<(keeping ? 1 : 0)))
            }
            merge.disputes.append(
                index.dispute(
                    .editInDeletedPassage, at: line..<line + 1,
                    choices: [choice(keeping: true), choice(keeping: false)]))
        }
    }

    /// The raw merge without the lines that a repair has moved while a save removed them from their old place.
    /// - Parameter held: The keys of each head's lines.
    private func withoutOvertakenMoves(_ raw: Draft, held: [Set<Int>]) -> Bytes {
        let text = raw.bytes
        var moved: [Node: [Range<Int>]] = [:]
        for line in text.lineRanges(in: text.indices) where !held.allSatisfy({ $0.contains(text.key(line)) })
        {
            if let writer = text.firstLetter(in: line).flatMap({ raw.writer(at: $0.lowerBound) }),
                history.entries[writer].kind == .repair
            {
                moved[writer, default: []].append(line)
            }
        }
        let overtaken = moved.flatMap { repair, lines in
            let words = Set(lines.flatMap { text.words(in: $0) })
            let removed = WordLedger(
                of: changes(unknownTo: repair), in: history, deletions: deletions, matters: words.contains
            ).removed
            return lines.filter { removed.isSuperset(of: text.words(in: $0)) }
        }
        return overtaken.sorted { $0.lowerBound < $1.lowerBound }.map { Splice($0, []) }.applied(to: text)
    }
}

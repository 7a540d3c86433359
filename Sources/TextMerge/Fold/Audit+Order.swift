import Basics

extension Audit {
    /// Bounds the passes over the text.
    private static let mostAuthors: Int = 256

    /// Puts each author's lines in the order that the heads have them in.
    ///
    /// Merges of different heads may differ on the order of two authors' lines, and repairs would go on moving them
    /// to and fro. So where the heads disagree and no save is the cause, the order of the raw merge comes first: on
    /// that, all agree.
    func restoreOrder(in merge: inout ThreeWayMerge, heads: [(node: Node, text: Bytes)], raw: Bytes) {
        let merged = Outline(merge.draft)
        let comparisons = heads.map { Comparison(own: Outline(Draft($0.text)), merged: merged) }
        let matches = comparisons.map(\.sameLines)
        guard matches.contains(where: { Anchors.inOrder($0).count < $0.count }), JSONTree(merged.bytes) == nil
        else { return }
        let binding = heads.indices.filter { !mayHaveMovedLines(in: merged, unknownTo: heads[$0].node) }
        let disputes = LineIndex(merged.bytes).place(merge.disputes + open).map(\.lines)
        let disputed = Set(disputes.joined())
        var order = LineOrder(
            merged,
            leaders: Set(matches.joined().map(\.new)).subtracting(disputed).union(disputes.map(\.lowerBound)))
        if binding.count == heads.count {
            let text = Outline(Draft(raw))
            var places = Dictionary(
                matches.joined().filter { !disputed.contains($0.new) }.map { (merged[$0.new].key, $0.new) }
            ) { first, _ in first }
            order.sort(text.lines.compactMap { places.removeValue(forKey: $0.key) }) { _ in 1 }
        }
        let (chains, authors) = chains(comparisons, matches: matches, binding: binding, disputed: disputed)
        order.leaders.formUnion(chains.joined())
        let names = Set(authors.values).ascending.prefix(Self.mostAuthors)
        // Heads may disagree on where a line stands among the old ones, so an author's own lines have the last word.
        for includesOld in [true, false, false] {
            for lines in chains {
                for author in (includesOld ? [nil] : []) + names.map(Optional.some) {
                    let chain = lines.filter { authors[$0] == author || includesOld && authors[$0] == nil }
                    order.sort(chain) {
                        authors[$0] == nil
                            ? chain.count * chain.count : disputed.contains($0) ? chain.count : 1
                    }
                }
            }
        }
        merge.draft = Draft()
        for line in order.lines { merge.draft.append(merged.range(line), of: merged.draft) }
    }

    /// A line that stands in several places, such as `Decision:`, may go here and be typed there without any move.
    private func mayHaveMovedLines(in merged: Outline, unknownTo head: Node) -> Bool {
        let unknown = changes(unknownTo: head)
        // Cutting and pasting are two keystrokes, which nothing ties together.
        guard !unknown.contains(where: { history.entries[$0].isKeystroke }) else { return true }
        let ledger = WordLedger(of: unknown, in: history, deletions: deletions) { _ in true }
        guard !ledger.movedLines.isEmpty else { return false }
        let copies = Dictionary(grouping: 0..<merged.count) { merged.bytes.key(merged.range($0)) }
        return ledger.movedLines.contains { copies[$0]?.count ?? 0 < 2 }
    }

    /// For each head whose order binds, the lines of the merge in that order; and who wrote those lines.
    private func chains(
        _ comparisons: [Comparison], matches: [[Match]], binding: [Int], disputed: Set<Int>
    ) -> (chains: [[Int]], authors: [Int: Bytes]) {
        let (merged, typists, shared) = (comparisons[0].merged, typists, linesOfSeveralAuthors)
        let ledger = WordLedger(of: nodes, in: history, deletions: deletions) { _ in true }
        var copies: [Int: Int] = [:]
        for word in disputed.flatMap({ merged.words($0..<$0 + 1) }) { copies[word, default: 0] += 1 }
        // A line is by whoever typed its oldest word, and by nobody in particular if that is older than the floor.
        var authors: [Int: Bytes] = [:]
        var retyped: Set<Int> = []
        let chains = binding.map { head in
            matches[head].filter { match in
                let own = comparisons[head].own
                guard !shared.contains(own.bytes.key(own.range(match.old))) else { return false }
                let words = own.words(match.old..<match.old + 1)
                let saves = words.compactMap { typists[$0] }
                let first = saves.count == words.count ? saves.min(by: history.precedes) : nil
                if let first { authors[match.new] = history.entries[first].author }
                // Of the versions of one line, none is the line.
                let isVersion =
                    disputed.contains(match.new)
                    && (authors[match.new] == nil || words.contains { copies[$0] ?? 0 > 1 })
                let oldest = words.filter { typists[$0] == first }
                if oldest.allSatisfy({ ledger.deleted[$0] != nil }) { retyped.insert(match.new) }
                // A line that was deleted, and then typed again or brought back, may stand anywhere.
                return !isVersion && !oldest.allSatisfy(ledger.removed.contains)
            }.map(\.new)
        }
        let moved = Self.displaced(among: retyped, in: matches.map { $0.map(\.new) })
        return (chains.map { $0.filter { !moved.contains($0) } }, authors)
    }

    /// A save that deletes a line and types it again may have moved it, or its diff may only have been coarse. These
    /// are the lines that did move: the heads differ on which of their common lines they follow.
    private static func displaced(among retyped: Set<Int>, in heads: [[Int]]) -> Set<Int> {
        guard !retyped.isEmpty else { return [] }
        let common = heads.dropFirst().reduce(Set(heads[0]).subtracting(retyped)) { $0.intersection($1) }
        var (places, displaced) = ([Int: Int](), Set<Int>())
        for lines in heads {
            var above = -1
            for line in lines {
                if common.contains(line) { above = line }
                if retyped.contains(line), places.updateValue(above, forKey: line) ?? above != above {
                    displaced.insert(line)
                }
            }
        }
        return displaced
    }

    /// The keys of the lines that more than one author typed. Such a line may stand once, in any one's place.
    private var linesOfSeveralAuthors: Set<Int> {
        var (authors, shared) = ([Int: Bytes](), Set<Int>())
        let text = history.inserted
        for node in nodes where history.entries[node].kind == .save {
            let author = history.entries[node].author
            history.forEachInsertion(by: node) { range in
                for key in text.lineRanges(in: range).map({ text.key($0) })
                where authors.updateValue(author, forKey: key) ?? author != author { shared.insert(key) }
            }
        }
        return shared
    }

    /// For each word, the first save since the floor that inserted it.
    private var typists: [Int: Node] {
        var typists: [Int: Node] = [:]
        for node in nodes.filter({ history.entries[$0].kind == .save }).sorted(by: history.precedes)
            .reversed()
        {
            history.forEachInsertion(by: node) { range in
                history.inserted.forEachWord(in: range) { typists[history.inserted.key($0)] = node }
            }
        }
        return typists
    }
}

/// The lines of a text, as they are being put in another order.
private struct LineOrder {
    private let text: Outline
    /// The lines that can move. Each takes along the blank lines before it and the other lines with words after it.
    /// Fences and rules stay where they are.
    var leaders: Set<Int>
    private(set) var lines: [Int]

    init(_ text: Outline, leaders: Set<Int>) {
        (self.text, self.leaders, lines) = (text, leaders, Array(0..<text.count))
    }

    /// Moves the lightest lines of `chain` that are out of its order, each next to its neighbour in the chain.
    mutating func sort(_ chain: [Int], weight: (_ line: Int) -> Int) {
        var positions = lines
        for (position, line) in lines.enumerated() { positions[line] = position }
        let fixed = Anchors.inOrder(chain.indices.map { ($0, positions[chain[$0]]) }) {
            weight(chain[$0.old])
        }.map(\.old)
        guard fixed.count < chain.count else { return }
        var (units, unitOf) = ([[Int]](), [Int: Int]())
        for line in lines {
            let followsBlank = units.last?.last.map { text[$0].kind == .blank } ?? false
            if units.isEmpty || !followsBlank && (!text.hasWords(line) || leaders.contains(line)) {
                units.append([])
            }
            units[units.count - 1].append(line)
            unitOf[line] = units.count - 1
        }
        var groups = units
        for line in chain { groups[unitOf[line]!] = [] }
        for (number, index) in fixed.enumerated() {
            let members = chain[
                (number == 0 ? 0 : index)..<(number + 1 < fixed.count ? fixed[number + 1] : chain.count)]
            groups[unitOf[chain[index]]!] = members.flatMap { units[unitOf[$0]!] }
        }
        lines = Array(groups.joined())
    }
}

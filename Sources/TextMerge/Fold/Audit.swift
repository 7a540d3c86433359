import Basics

/// Holds a merge to two promises, whatever the shape of its history and however good its bases were.
///
/// 1. A word that a head has is in the merge, unless a save which that head does not know removed it.
/// 2. One author's lines are in the order that a head has them in, unless such a save moved lines.
///
/// Every save is made on a head or on an audited merge. So, by induction, a word that nobody removed is in every
/// later version. Where a promise is broken, the head's whole line is put back and listed.
struct Audit {
    /// Bounds the search for the line that a restored line is a version of.
    private static let nearbyLines: Int = 64

    let history: History
    let deletions: Deletions
    let heads: [Node]
    /// The changes of the merge since its floor.
    let nodes: [Node]
    /// The disputes that the history has open.
    let open: [Dispute]

    /// Whether the merge was more than one three-way merge on a base that both sides really had. If it was not, it
    /// has kept each side's order and copied no line.
    var isCrossed: Bool { heads.count > 2 || nodes.contains { history.graph.soleParent(of: $0) == nil } }

    func changes(unknownTo head: Node) -> [Node] {
        var unknown: [Node] = []
        history.graph.difference(heads, [head]) { node, _ in unknown.append(node) }
        return unknown
    }

    /// The merge's disputes that stand in its text, and that the history does not have yet.
    func newDisputes(in merge: ThreeWayMerge) -> [Dispute] {
        guard !merge.disputes.isEmpty else { return [] }
        let recorded = Set(open.map(\.id))
        return Standing.all(open + merge.disputes, in: merge.draft.bytes).map(\.dispute).filter {
            !recorded.contains($0.id)
        }
    }

    /// - Parameter retyped: For each head, the words that keystrokes which it does not know have altered or removed.
    func restoreWords(
        in merge: inout ThreeWayMerge, heads texts: [(node: Node, text: Bytes)], retyped: [Node: [Int]] = [:]
    ) {
        var merged = Outline(merge.draft)
        let carried = newDisputes(in: merge).flatMap(\.carriedWords)
        for (head, text) in texts where !text.matches(merged.bytes) {
            let comparison = Comparison(own: Outline(Draft(text)), merged: merged)
            let lost = lostWords(
                in: comparison, unknown: changes(unknownTo: head),
                retired: merge.retired + carried + (retyped[head] ?? []))
            guard !lost.isEmpty else { continue }
            restore(
                lost, in: &merge, comparison: comparison, editors: Sides([head], heads.filter { $0 != head }))
            merged = Outline(merge.draft)
        }
    }

    /// How many copies of each word must come back.
    private func lostWords(in comparison: Comparison, unknown: [Node], retired: [Int]) -> [Int: Int] {
        var missing = comparison.missingWords
        guard !missing.isEmpty else { return [:] }
        var ledger = WordLedger(of: unknown, in: history, deletions: deletions) { missing[$0] != nil }
        ledger.retire(retired)
        // A word that was only moved must be somewhere. Of the others, each deletion excuses one copy.
        var absent = Set(missing.keys).subtracting(ledger.removed)
        let text = comparison.merged.bytes
        if !absent.isEmpty { text.forEachWord(in: text.indices) { absent.remove(text.key($0)) } }
        missing = missing.filter { $1 > ledger.deleted[$0] ?? 0 }
        for word in missing.keys { missing[word]! -= ledger.deleted[word] ?? 0 }
        // Nobody wrote the copies that repairs made, so they may go.
        for node in nodes where !missing.isEmpty && history.entries[node].kind == .repair {
            history.forEachInsertion(by: node) { range in
                history.inserted.forEachWord(in: range) { missing[history.inserted.key($0)]? -= 1 }
            }
        }
        for word in absent { missing[word] = max(1, missing[word] ?? 1) }
        return missing.filter { $1 > 0 }
    }

    private func restore(
        _ words: [Int: Int], in merge: inout ThreeWayMerge, comparison: Comparison, editors: Sides<[Node]>
    ) {
        let (own, merged) = (comparison.own, comparison.merged)
        let editors = Sides { editors[$0].map { history.entries[history.nearestSave(upTo: $0)].id } }
        func choices(_ contents: Dispute.Content...) -> [Dispute.Choice] {
            zip([editors.right, editors.left], contents).map { Dispute.Choice(editors: $0, content: $1) }
        }
        if let tree = JSONTree(merged.bytes), let whole = JSONTree(own.bytes)?[0].range {
            // A line would break the JSON, so the head's whole text goes with the dispute.
            let contents = choices(
                .value(Bytes(merged.bytes[tree[0].range])), .value(Bytes(own.bytes[whole])))
            merge.disputes.append(JSONIndex(tree).dispute(.jsonValue, at: 0, choices: contents))

            return
        }
        var (wanted, disputedEnds) = (words, [Int: Int]())
        for (lines, _) in LineIndex(merged.bytes).place(merge.disputes + open) {
            for line in lines { disputedEnds[line] = lines.upperBound }
        }
        // By the line of the merge that they go before.
        var restored: [Int: [(line: Int, hasRival: Bool)]] = [:]
        for gap in comparison.gaps {
            for line in gap.old {
                let present = own.words(line..<line + 1)
                guard present.contains(where: { wanted[$0] ?? 0 > 0 }) else { continue }
                for word in present { wanted[word]? -= 1 }
                let (distinct, expected) = (
                    Set(present), min(gap.new.upperBound, gap.new.lowerBound + line - gap.old.lowerBound)
                )
                let rival = gap.new.clamped(to: expected - Self.nearbyLines..<expected + Self.nearbyLines)
                    .map { (line: $0, shared: distinct.intersection(merged.words($0..<$0 + 1)).count) }
                    .filter { 2 * $0.shared >= distinct.count }.max { $0.shared < $1.shared }?.line
                let place = rival.map { $0 + 1 } ?? expected
                restored[disputedEnds[place - 1] ?? place, default: []].append(
                    (line, rival != nil && disputedEnds[place - 1] == nil))
            }
        }
        var (passage, next) = (Passage(), 0)
        for (place, lines) in restored.sorted(by: { $0.key < $1.key }) {
            passage.draft.append(merged.range(next..<place), of: merge.draft)
            let hasRival = lines[0].hasRival
            let start = passage.draft.count - (hasRival ? merged.range(place - 1).count : 0)
            for (line, _) in lines { passage.draft.append(own.range(line), of: own.draft) }
            let contents =
                hasRival
                ? choices(.lines(0..<1), .lines(1..<lines.count + 1))
                : choices(.lines(0..<0), .lines(0..<lines.count)).reversed()
            passage.findings.append(
                Passage.Finding(
                    reason: hasRival ? .overlap : .editInDeletedPassage, bytes: start..<passage.draft.count,
                    choices: contents))
            next = place
        }
        passage.draft.append(merged.range(next..<merged.count), of: merge.draft)
        merge.draft = passage.draft
        merge.disputes += passage.disputes
    }
}

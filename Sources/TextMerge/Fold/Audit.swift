import Basics

/// Holds a merge to three promises, whatever the shape of its history and however good its bases were.
///
/// 1. A word that a head has is in the merge, unless a save which that head does not know removed it.
/// 2. So is a line that was only added and moved, however common its words are.
/// 3. One author's lines are in the order that a head has them in, unless such a save moved lines.
///
/// Every save is made on a head or on an audited merge. So, by induction, a word that nobody removed is in every
/// later version. Where a word is missing, the head's whole line is put back and listed.
struct Audit {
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
            var lost = lostWords(
                in: comparison, unknown: changes(unknownTo: head),
                retired: merge.retired + carried + (retyped[head] ?? []))
            guard !lost.isEmpty else { continue }
            let lines = comparison.gaps.flatMap(\.old).filter { line in
                let words = comparison.own.words(line..<line + 1)
                guard words.contains(where: { lost[$0] ?? 0 > 0 }) else { return false }
                for word in words { lost[word]? -= 1 }
                return true
            }
            restoration(of: head, by: comparison).putBack(Set(lines), in: &merge)
            merged = Outline(merge.draft)
        }
    }

    /// Puts back the lines that nobody has touched. One is listed only beside a like line that no head has, into which the fold may
    /// have merged it.
    func restoreLines(
        in merge: inout ThreeWayMerge, heads texts: [(node: Node, text: Bytes)], ledger: () -> LineLedger?
    ) {
        var present = Echoes.lineKeys(of: merge.draft.bytes)
        for (head, text) in texts {
            let absent = text.lineRanges(in: text.indices).filter {
                !present.contains(text.key($0)) && ledger()?.isUntouched($0, of: text) == true
            }
            guard !absent.isEmpty, JSONTree(merge.draft.bytes) == nil else { continue }
            let comparison = Comparison(own: Outline(Draft(text)), merged: Outline(merge.draft))
            restoration(of: head, by: comparison).putBack(
                comparison.lostLines(startingAt: Set(absent.map(\.lowerBound))), in: &merge,
                sure: Set(texts.flatMap { Echoes.lineKeys(of: $0.text) }))
            present = Echoes.lineKeys(of: merge.draft.bytes)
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

    private func restoration(of head: Node, by comparison: Comparison) -> Restoration {
        let editors = Sides { side in
            heads.filter { ($0 == head) == (side == 0) }.map {
                history.entries[history.nearestSave(upTo: $0)].id
            }
        }
        return Restoration(comparison: comparison, editors: editors, open: open)
    }
}

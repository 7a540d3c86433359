import Basics

/// Puts lines of a head back into a merge that has lost them, and lists them.
struct Restoration {
    /// Bounds the search for the line that a restored line is a version of, which is its rival.
    private static let nearbyLines: Int = 64

    let comparison: Audit.Comparison
    /// A save of the head, and one of each other head.
    let editors: Sides<[ChangeID]>
    /// The disputes that the history has open.
    let open: [Dispute]

    /// - Parameter sure: The keys of the lines that are no rivals. If it is given, only a line with a rival is listed.
    func putBack(_ lost: Set<Int>, in merge: inout ThreeWayMerge, sure: Set<Int>? = nil) {
        let (own, merged) = (comparison.own, comparison.merged)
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
        var disputedEnds: [Int: Int] = [:]
        for (lines, _) in LineIndex(merged.bytes).place(merge.disputes + open) {
            for line in lines { disputedEnds[line] = lines.upperBound }
        }
        // By the line of the merge that they go before.
        var restored: [Int: [(line: Int, hasRival: Bool)]] = [:]
        for gap in comparison.gaps {
            for line in gap.old where lost.contains(line) {
                let distinct = Set(own.words(line..<line + 1))
                let expected = min(gap.new.upperBound, gap.new.lowerBound + line - gap.old.lowerBound)
                let rival = gap.new.clamped(to: expected - Self.nearbyLines..<expected + Self.nearbyLines)
                    .filter { sure?.contains(merged.bytes.key(merged.range($0))) != true }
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
            next = place
            guard hasRival || sure == nil else { continue }
            let contents =
                hasRival
                ? choices(.lines(0..<1), .lines(1..<lines.count + 1))
                : choices(.lines(0..<0), .lines(0..<lines.count)).reversed()
            passage.findings.append(
                Passage.Finding(
                    reason: hasRival ? .overlap : .editInDeletedPassage, bytes: start..<passage.draft.count,
                    choices: contents))
        }
        passage.draft.append(merged.range(next..<merged.count), of: merge.draft)
        merge.draft = passage.draft
        merge.disputes += passage.disputes
    }
}

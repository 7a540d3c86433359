import Basics

extension BlockMerge {
    /// Follows each side's open disputes into the rows, so that an edit made without knowing of one does not end it.
    mutating func carry(_ disputes: Sides<[Dispute]>) {
        for side in 0..<2 where !disputes[side].isEmpty {
            let placed = LineIndex(sides[side].text.bytes).place(disputes[side])
            guard !placed.isEmpty else { continue }
            let rowsByLine = Dictionary(grouping: rows.indices) { rows[$0].lines[side] }
            for (lines, dispute) in placed {
                func rows(_ part: Range<Int>) -> [Int] {
                    part.flatMap { rowsByLine[lines.lowerBound + $0] ?? [] }
                }
                if let rivals = dispute.rivals {
                    let versions = zip(rivals, dispute.choices).map { (rows: rows($0), editors: $1.editors) }
                        .filter { !$0.rows.isEmpty }
                    if versions.count > 1 {
                        contests.append(Contest(reason: dispute.reason, versions: versions))
                    }
                } else if case let own = rows(0..<lines.count).sorted(), let first = own.first,
                    own.last! - first < 2 * own.count
                {
                    var choices = dispute.choices
                    if case .lines = choices[0].content {
                        choices[0].content = .lines(0..<own.last! + 1 - first)
                    }
                    guesses.append(
                        Guess(reason: dispute.reason, rows: first..<own.last! + 1, choices: choices))
                }
            }
        }
    }

    /// Makes one guess of all the contests that share rows. In it each version stands once and in one piece, and
    /// rows that came between them are put outside it.
    mutating func joinContests() {
        guard !contests.isEmpty else { return }
        var groups: [(span: Range<Int>, contests: [Contest])] = []
        // For each row, how many before it both sides have.
        var shared = [0]
        for row in rows {
            shared.append(shared.last! + (row.lines.left != nil && row.lines.right != nil ? 1 : 0))
        }
        let spans = contests.map { contest in
            let own = contest.versions.flatMap(\.rows)
            return (own.min() ?? 0)..<(own.max().map { $0 + 1 } ?? 0)
        }
        for index in spans.indices.sorted(by: { (spans[$0].lowerBound, $0) < (spans[$1].lowerBound, $1) }) {
            let (span, contest) = (spans[index], contests[index])
            // Versions that somebody has moved apart are no longer rivals.
            guard
                shared[span.upperBound] - shared[span.lowerBound] <= 2
                    * contest.versions.reduce(2, { $0 + $1.rows.count })
            else { continue }
            if let last = groups.last?.span, last.overlaps(span) {
                groups[groups.count - 1].span = last.lowerBound..<max(last.upperBound, span.upperBound)
                groups[groups.count - 1].contests.append(contest)
            } else {
                groups.append((span, [contest]))
            }
        }
        var (order, joined, next) = ([Int](), [Guess](), 0)
        for (span, contests) in groups {
            order += next..<span.lowerBound
            let (versions, strangers) = versions(in: span, of: contests)
            // A row goes before the versions if its side has none of them above it.
            let firsts = Sides { side in
                versions.flatMap(\.rows).compactMap { rows[$0].lines[side] }.min() ?? 0
            }
            func leads(_ row: Int) -> Bool { (0..<2).allSatisfy { rows[row].lines[$0] ?? -1 < firsts[$0] } }
            order += strangers.filter(leads)
            let start = order.count
            var choices: [Dispute.Choice] = []
            for version in versions {
                rows[version.rows[0]].startsRival = !choices.isEmpty
                choices.append(
                    Dispute.Choice(
                        editors: version.editors,
                        content: .lines(order.count - start..<order.count - start + version.rows.count)))
                order += version.rows
            }
            if choices.count > 1 {
                joined.append(Guess(reason: contests[0].reason, rows: start..<order.count, choices: choices))
            }
            order += strangers.filter { !leads($0) }
            next = span.upperBound
        }
        order += next..<rows.count
        var positions = [Int](repeating: 0, count: rows.count) + [order.count]
        for (position, row) in order.enumerated() { positions[row] = position }
        let contested = Set(groups.flatMap(\.span))
        guesses =
            guesses.filter { !$0.rows.contains(where: contested.contains) }.map {
                let start = positions[$0.rows.lowerBound]
                return Guess(
                    reason: $0.reason, rows: start..<start + $0.rows.count, choices: $0.choices,
                    otherRow: $0.otherRow.map { positions[$0] })
            } + joined
        rows = order.map { rows[$0] }
    }

    /// Rows belong to one version if every contest puts them in one.
    private func versions(in span: Range<Int>, of contests: [Contest]) -> (
        versions: [(rows: [Int], editors: [ChangeID])], strangers: [Int]
    ) {
        var labels: [Int: [[Int]]] = [:]
        for (number, contest) in contests.enumerated() {
            for (index, version) in contest.versions.enumerated() {
                for row in version.rows { labels[row, default: []].append([number, index]) }
            }
        }
        // A row that was put in the middle of a version is part of it.
        let labelled = labels.keys.sorted()
        for (above, below) in zip(labelled, labelled.dropFirst()) where labels[above] == labels[below] {
            for row in above + 1..<below { labels[row] = labels[above] }
        }
        var versions: [(rows: [Int], text: Bytes, editors: [ChangeID])] = []
        var indices: [[[Int]]: Int] = [:]
        for row in span {
            guard let label = labels[row] else { continue }
            if indices[label] == nil {
                indices[label] = versions.count
                // An older dispute, which was added later, knows best who wrote its versions.
                versions.append(([], [], contests[label.last![0]].versions[label.last![1]].editors))
            }
            versions[indices[label]!].rows.append(row)
            versions[indices[label]!].text.append(rows[row].bytes, of: draft(of: rows[row]).bytes)
        }
        if contests.allSatisfy({ $0.versions.count < versions.count }),
            versions.allSatisfy({ $0.rows.count == versions[0].rows.count })
        {
            versions.sort { $0.text.lexicographicallyPrecedes($1.text) }
        }
        var distinct: [(rows: [Int], editors: [ChangeID])] = []
        for (index, version) in versions.enumerated() {
            if index > 0, versions[index - 1].text == version.text {
                distinct[distinct.count - 1].editors += version.editors
            } else {
                distinct.append((version.rows, version.editors))
            }
        }
        return (distinct, span.filter { labels[$0] == nil })
    }
}

import Basics

/// Translates between places in a text and the names by content that disputes give them.
struct LineIndex {
    typealias Placed = (lines: Range<Int>, dispute: Dispute)

    /// Of a line that repeats more often than this, only the first copies are tried as a dispute's start.
    private static let mostCandidates: Int = 1024

    let text: Bytes
    let ranges: [Range<Int>]
    private let keys: [Int]
    /// The lines, ordered by key and then by position.
    private let sorted: [Int]

    init(_ text: Bytes) {
        self.text = text
        ranges = text.lineRanges(in: text.indices)
        let keys = ranges.map { text.key($0) }
        self.keys = keys
        sorted = keys.indices.sorted { (keys[$0], $0) < (keys[$1], $1) }
    }

    /// The line that holds a byte, or the number of lines for the end of the text.
    func line(at offset: Int) -> Int { ranges.boundary(past: { $0.upperBound > offset }) }

    func bytes(of lines: Range<Int>) -> Range<Int> {
        let start = lines.lowerBound < ranges.count ? ranges[lines.lowerBound].lowerBound : text.count
        return start..<(lines.isEmpty ? start : ranges[lines.upperBound - 1].upperBound)
    }

    func dispute(_ reason: Conflict.Reason, at lines: Range<Int>, choices: [Dispute.Choice]) -> Dispute {
        let site = Array(keys[lines])
        return Dispute(
            reason: reason, site: site, occurrence: starts(of: site).count { $0 < lines.lowerBound },
            choices: choices)
    }

    /// The disputes about lines that stand in the text, in order. Of two that overlap, the longer.
    func place(_ disputes: [Dispute]) -> [Placed] {
        let found = disputes.filter { !$0.isInJSON }.compactMap { dispute in
            start(of: dispute.site, dispute.occurrence).map {
                (lines: $0..<$0 + dispute.site.count, dispute: dispute)
            }
        }
        var (placed, taken) = ([Placed](), Set<Int>())
        for next in found.sorted(by: { ($1.lines.count, $0.dispute.id) < ($0.lines.count, $1.dispute.id) })
        where !next.lines.contains(where: taken.contains) {
            placed.append(next)
            taken.formUnion(next.lines)
        }
        return placed.sorted { $0.lines.lowerBound < $1.lines.lowerBound }
    }

    /// Names the place before a line, as it would be if `absent` were not there.
    func anchor(before line: Int, without absent: Range<Int> = 0..<0) -> Dispute.Anchor {
        var blanks = 0
        for above in (0..<line).reversed() where !absent.contains(above) {
            guard isBlank(above) else {
                return Dispute.Anchor(
                    line: keys[above], occurrence: starts(of: [keys[above]]).count { $0 < above },
                    blanks: blanks)
            }
            blanks += 1
        }
        return Dispute.Anchor(line: 0, occurrence: 0, blanks: blanks)
    }

    /// The line that an anchor names, if any, and the line before which its place is. Nil if it has gone.
    func place(of anchor: Dispute.Anchor) -> (after: Int?, before: Int)? {
        let above = start(of: [anchor.line], anchor.occurrence)
        guard above != nil || anchor.line == 0 else { return nil }
        let first = above.map { $0 + 1 } ?? 0
        return (above, first + (first..<ranges.count).prefix(anchor.blanks).prefix(while: isBlank).count)
    }

    private func isBlank(_ line: Int) -> Bool { text.trimmed(ranges[line]).isEmpty }

    private func start(of site: [Int], _ occurrence: Int) -> Int? {
        starts(of: site).prefix(occurrence + 1).last
    }

    private func starts(of site: [Int]) -> [Int] {
        sorted[sorted.boundary(past: { keys[$0] >= site[0] })...].prefix(Self.mostCandidates)
            .prefix { keys[$0] == site[0] }.filter { keys[$0...].starts(with: site) }
    }
}

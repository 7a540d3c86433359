import Basics

/// A dispute at the place where it stands in a text.
struct Standing {
    let dispute: Dispute
    let lines: Range<Int>
    /// For a JSON value: its bytes, and those to delete to be rid of it.
    private let value: (range: Range<Int>, extent: Range<Int>)?
    private let index: LineIndex

    /// Of longer lines, only a JSON value itself is shown.
    private static let longestExcerpt: Int = 1024

    /// Those of the disputes that stand in the text, in order.
    static func all(_ disputes: [Dispute], in text: Bytes) -> [Standing] {
        guard !disputes.isEmpty else { return [] }
        let index = LineIndex(text)
        var found = index.place(disputes).filter { lines, dispute in
            // Lines that were moved twice are settled by moving them.
            guard case .moved(let anchor) = dispute.choices[0].content else { return true }
            return index.anchor(before: lines.lowerBound).line == anchor.line
        }.map { Standing(dispute: $1, lines: $0, value: nil, index: index) }
        if disputes.contains(where: \.isInJSON), let values = JSONTree(text).map(JSONIndex.init) {
            var seen: Set<Int> = []
            for dispute in disputes where dispute.isInJSON {
                guard let value = values.value(of: dispute),
                    seen.insert(combined(value, dispute.alternativesKey)).inserted
                else { continue }
                let range = values.tree[value].range
                found.append(
                    Standing(
                        dispute: dispute,
                        lines: index.line(at: range.lowerBound)..<index.line(at: range.upperBound - 1) + 1,
                        value: (range, value == 0 ? range : values.tree.extent(of: value)), index: index))
            }
        }
        return found.sorted { ($0.start, $0.dispute.id) < ($1.start, $1.dispute.id) }
    }

    private var start: Int { (value?.range ?? bytes).lowerBound }
    private var bytes: Range<Int> { index.bytes(of: lines) }
    private var shown: Range<Int> { bytes.count > Self.longestExcerpt ? value?.range ?? bytes : bytes }

    var excerpt: Bytes { Bytes(index.text[shown]) }

    /// How the excerpt reads if a choice is kept.
    func excerpt(keeping content: Dispute.Content) -> Bytes {
        switch content {
        case .lines(let own):
            return Bytes(
                index.text[
                    index.bytes(
                        of: (lines.lowerBound + own.lowerBound..<lines.lowerBound + own.upperBound).clamped(
                            to: lines))])
        case .value(let text):
            guard let range = value?.range, !text.isEmpty else { return [] }
            return index.text[shown.lowerBound..<range.lowerBound] + text
                + index.text[range.upperBound..<shown.upperBound]
        case .moved: return excerpt
        }
    }

    /// The line that moved lines follow if a choice is kept. Empty for the top of the text.
    func lineAbove(keeping content: Dispute.Content) -> Bytes? {
        guard case .moved(let anchor) = content, let place = index.place(of: anchor) else { return nil }
        return place.after.map { Bytes(index.text[index.ranges[$0]]) } ?? []
    }

    /// The whole text if a choice is kept. Nil if the place that it would move the lines to has gone.
    func text(keeping content: Dispute.Content) -> Bytes? {
        var text = index.text
        switch content {
        case .lines: text.replaceSubrange(bytes, with: excerpt(keeping: content))
        case .value(let new):
            text.replaceSubrange((new.isEmpty ? value?.extent : value?.range) ?? bytes, with: new)
        case .moved(let anchor):
            guard let line = index.place(of: anchor)?.before else { return nil }
            guard !lines.contains(line) else { break }
            let target = index.bytes(of: line..<line).lowerBound
            text.removeSubrange(bytes)
            text.insert(
                contentsOf: index.text[bytes], at: line < lines.lowerBound ? target : target - bytes.count)
        }
        return text
    }
}

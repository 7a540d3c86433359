extension Outline {
    /// Lines that two texts share are taken for chance if fewer than this many stand together.
    private static let tellingLines: Int = 3

    /// A stand-in for the base of two texts that have none, such as two notes made from one template: the lines of
    /// the left one that the right one has too. A few lines under different parents belong to different entries.
    static func sharedLines(of texts: Sides<Outline>) -> Draft {
        let (left, right) = (texts.left, texts.right)
        let whole = Hunk(old: 0..<left.count, new: 0..<right.count)
        var partners = [Int?](repeating: nil, count: left.count)
        let hunks = SequenceDiff.hunks(left.lines.map(\.key), right.lines.map(\.key), anchored: true)
        let once = Anchors.unique(in: whole, old: { left[$0].key }, new: { right[$0].key }).filter {
            left.hasWords($0.old)
        }
        for match in whole.matches(around: hunks) + once { partners[match.old] = match.new }
        var (shared, start) = (Draft(), 0)
        while start < left.count {
            var run = start..<start + 1
            defer { start = run.upperBound }
            guard let first = partners[start] else { continue }
            while run.upperBound < left.count, partners[run.upperBound] == first + run.count {
                run = start..<run.upperBound + 1
            }
            let wordy = run.filter {
                left.hasWords($0) && left[$0].kind != .code
                    && left.bytes.first(0x60, in: left.body($0).prefix(1)) == nil
            }
            let isEdge =
                start == 0 && first == 0 || run.upperBound == left.count && first + run.count == right.count
            var kept = run
            if wordy.count < tellingLines {
                let opening = wordy.first { line in
                    left[line].kind == .heading
                        || left.parent(line).map { left[$0].key }
                            == right.parent(partners[line]!).map { right[$0].key }
                }
                guard
                    let opening = opening
                        ?? (isEdge && !run.contains { left[$0].kind != .blank } ? start : nil)
                else { continue }
                let hasMargin = opening > start && left[opening - 1].kind == .blank
                kept = run.dropFirst(opening - start - (hasMargin ? 1 : 0))
            }
            shared.append(left.range(kept), of: left.draft)
        }
        return shared
    }
}

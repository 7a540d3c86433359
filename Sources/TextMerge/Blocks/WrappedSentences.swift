/// In wrapped prose a sentence runs over lines. These find the lines that must merge as one block, lest half a
/// sentence be left behind or another side's words land in the middle of one.
struct WrappedSentences {
    let base: Outline
    /// One side, and what became of the base's lines on it.
    let text: Outline
    let pairing: Pairing
    /// Whether the other side reworded a line of the base.
    let isReworded: (Int) -> Bool

    /// Deletions that start or end in the middle of a line, and in which the other side reworded a whole one.
    var deleted: [Hunk] {
        func shortened(_ line: Int) -> Int? {
            let target = pairing.targets[line]
            return target >= 0 && !pairing.isMoved[target]
                && text.range(target).count < base.range(line).count ? target : nil
        }
        return (0..<base.count).split { pairing.targets[$0] != Pairing.none }.compactMap { run in
            guard run.contains(where: isReworded) else { return nil }
            let above = base.wraps(run.lowerBound) ? shortened(run.lowerBound - 1) : nil
            let below = base.wraps(run.upperBound) ? shortened(run.upperBound) : nil
            guard let first = above ?? below, let last = below ?? above, last - first <= 1 else { return nil }
            return Hunk(
                old: run.lowerBound - (above == nil ? 0 : 1)..<run.upperBound + (below == nil ? 0 : 1),
                new: first..<last + 1)
        }
    }

    /// Sentences that were added to a line which the other side reworded too, and that run on into new lines.
    var added: [Hunk] {
        (0..<base.count).compactMap { line in
            let first = pairing.targets[line]
            guard first >= 0, text.wraps(first + 1), pairing.sources[first + 1] == Pairing.none,
                base.endsSentence(line), isReworded(line)
            else { return nil }
            var end = first + 1
            while text.wraps(end), pairing.sources[end] == Pairing.none, !text.endsSentence(end - 1) {
                end += 1
            }
            return end > first + 1 ? Hunk(old: line..<line + 1, new: first..<end) : nil
        }
    }
}

extension Outline {
    /// Whether a line of prose goes on from the one before it.
    fileprivate func wraps(_ line: Int) -> Bool {
        continues(line) && self[line].kind == .text && self[line - 1].kind != .heading
    }

    fileprivate func endsSentence(_ line: Int) -> Bool {
        bytes[bytes.trimmed(range(line))].last.map(".!?".utf8.contains) ?? false
    }
}

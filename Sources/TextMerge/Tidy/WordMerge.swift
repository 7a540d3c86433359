import Basics

/// Merges two rewordings of the same lines, if they concern different words.
struct WordMerge {
    /// Replaces a range of the base.
    struct Rewording: Equatable {
        let range: Range<Int>
        let text: Bytes
    }

    let base: Bytes

    /// The rewordings that turn `range` of the base into `text`.
    func rewordings(of range: Range<Int>, to text: Bytes) -> [Rewording] {
        TextDiff.words(base, text, in: Hunk(old: range, new: text.indices)).map {
            Rewording(range: $0.old, text: Bytes(text[$0.new]))
        }
    }

    /// The merged text, or nil if the sides collide or it would not read as they wrote it.
    /// With `leftPrevails`, the right side's colliding rewordings are left out instead.
    func merge(_ left: [Rewording], _ right: [Rewording], leftPrevails: Bool) -> Bytes? {
        // Two ways of wrapping one paragraph would mix into a ragged third.
        let leftRewraps = left.contains(where: movesLineEnd)
        var accepted: [Rewording] = []
        var yielded: Set<Int> = []
        var first = 0
        for rewording in right where !(leftRewraps && movesLineEnd(rewording)) {
            while first < left.count, left[first].range.upperBound + 1 < rewording.range.lowerBound {
                first += 1
            }
            let near = left[first...].prefix { $0.range.lowerBound <= rewording.range.upperBound + 1 }
            if near.contains(rewording) { continue }
            let rivals = near.indices.filter { collide(left[$0], rewording) }
            if rivals.allSatisfy({ isRespacing(left[$0]) }), rivals.isEmpty || !isRespacing(rewording) {
                yielded.formUnion(rivals)
                accepted.append(rewording)
            } else if !isRespacing(rewording), !leftPrevails {
                return nil
            }
        }
        let kept = left.indices.filter { !yielded.contains($0) }.map { left[$0] }
        let merged = apply(
            (kept + accepted).sorted {
                ($0.range.lowerBound, $0.range.upperBound) < ($1.range.lowerBound, $1.range.upperBound)
            })
        return merged.last == newline && isFaithful(merged, apply(left), apply(right), leftPrevails)
            ? merged : nil
    }

    private func apply(_ rewordings: [Rewording]) -> Bytes {
        var (text, offset) = (Bytes(), 0)
        for rewording in rewordings {
            text.append(offset..<rewording.range.lowerBound, of: base)
            text += rewording.text
            offset = rewording.range.upperBound
        }
        text.append(offset..<base.count, of: base)
        return text
    }

    private func collide(_ left: Rewording, _ right: Rewording) -> Bool {
        let gap =
            max(left.range.lowerBound, right.range.lowerBound)
            - min(left.range.upperBound, right.range.upperBound)
        if left.range.lowerBound < right.range.upperBound, right.range.lowerBound < left.range.upperBound {
            return true
        }
        if isRespacing(left) || isRespacing(right) { return false }
        // One space apart, a word that both bring is the same edit spelled in two ways.
        return gap == 0 || !Self.words(in: left.text).isDisjoint(with: Self.words(in: right.text))
    }

    /// Whether it only puts other white space in the place of some.
    private func isRespacing(_ rewording: Rewording) -> Bool {
        !rewording.range.isEmpty && !rewording.text.isEmpty && rewording.text.allSatisfy { $0 <= 0x20 }
            && base[rewording.range].allSatisfy { $0 <= 0x20 }
    }

    private func movesLineEnd(_ rewording: Rewording) -> Bool {
        isRespacing(rewording) && rewording.text.contains(newline) != base[rewording.range].contains(newline)
    }

    /// Whether `merged` has no word that neither side has, and every word that a side newly wrote.
    private func isFaithful(_ merged: Bytes, _ left: Bytes, _ right: Bytes, _ leftPrevails: Bool) -> Bool {
        let (result, leftWords) = (Self.words(in: merged), Self.words(in: left))
        let written = leftWords.union(Self.words(in: right))
        return result.isSubset(of: written)
            && (leftPrevails ? leftWords : written).subtracting(Self.words(in: base)).isSubset(of: result)
    }

    /// Fingerprints of the words as a reader sees them, punctuation and all. Fields of a table row count apart.
    private static func words(in text: Bytes) -> Set<UInt64> {
        var (words, start) = (Set<UInt64>(), 0)
        func close(at end: Int, resumingAt next: Int) {
            if start < end { words.insert(text.fingerprint(start..<end)) }
            start = next
        }
        for token in Token.all(in: text, text.indices) {
            let (lower, upper) = (token.range.lowerBound, token.range.upperBound)
            if token.kind == .space {
                close(at: lower, resumingAt: upper)
            } else if token.kind == .unspaced {
                close(at: lower, resumingAt: lower)
                close(at: upper, resumingAt: upper)
            } else if token.kind == .letter, lower > 0, ",;|".utf8.contains(text[lower - 1]) {
                close(at: lower, resumingAt: lower)
            }
        }
        close(at: text.count, resumingAt: text.count)
        return words
    }
}

/// Ways to keep the lines of two sides that stand in one place.
extension LineTable {
    /// Two texts with nothing known in common: the lines that they share once, and all the others.
    func union(ofStrangers left: [Line], _ right: [Line]) -> [Line] {
        let hunks = SequenceDiff.hunks(left.map(\.number), right.map(\.number), anchored: true)
        return limitingCopies(
            in: combine(left, right, at: hunks, with: Self.inWeaveOrder), to: left, right, beyond: [])
    }

    /// Lines that both sides added in one place. Each side's run stays whole, unless they are largely the same.
    func union(ofAdded left: [Line], _ right: [Line]) -> [Line] {
        if left.isEmpty || right.isEmpty { return left + right }
        return combine(left, right, at: differences(left, right), with: Self.inWeaveOrder)
    }

    /// Two versions of the same lines, one after the other and marked as rivals.
    func union(ofRivals left: [Line], _ right: [Line]) -> [Line] {
        combine(left, right, at: differences(left, right)) { first, second in
            if first.isEmpty || second.isEmpty { return Array(first + second) }
            // The order of the texts is the same in every merge that meets these two, unlike that of the heads.
            let isInOrder = text(of: first).lexicographicallyPrecedes(text(of: second))
            return (isInOrder ? first + second : second + first).map {
                Line(number: $0.number, places: $0.places, isRival: true)
            }
        }
    }

    /// Drops the later copies of each line that both sides have more often than `base`, beyond what one side has.
    func limitingCopies(in merged: [Line], to left: [Line], _ right: [Line], beyond base: [Line]) -> [Line] {
        let (inBase, inLeft, inRight) = (base.census, left.census, right.census)
        var seen: [Int: Int] = [:]
        return merged.filter { line in
            let counts = (left: inLeft[line.number] ?? 0, right: inRight[line.number] ?? 0)
            guard min(counts.left, counts.right) > inBase[line.number] ?? 0, hasWords(line.number) else {
                return true
            }
            seen[line.number, default: 0] += 1
            return seen[line.number]! <= max(counts.left, counts.right)
        }
    }

    /// The parts of two runs that are not the same edit.
    private func differences(_ left: [Line], _ right: [Line]) -> [Hunk] {
        let hunks = SequenceDiff.hunks(left.map(\.number), right.map(\.number), anchored: false)
        if hunks.allSatisfy(\.old.isEmpty) || hunks.allSatisfy(\.new.isEmpty) { return hunks }
        func wordy(_ lines: ArraySlice<Line>) -> Int { lines.count { hasWords($0.number) } }
        let shared = hunks.reduce(wordy(left[...])) { $0 - wordy(left[$1.old]) }
        let isLargelySame = 2 * shared >= min(wordy(left[...]), wordy(right[...]))
        let before = Hunk(old: 0..<0, new: 0..<0)
        let after = Hunk(old: left.count..<left.count, new: right.count..<right.count)
        return ([before] + hunks + [after]).joined { between in
            let isAtAnEnd = between.lowerBound == 0 || between.upperBound == left.count
            return wordy(left[between]) == 0 || !isAtAnEnd && !isLargelySame
        }
    }

    private func combine(
        _ left: [Line], _ right: [Line], at hunks: [Hunk],
        with both: (ArraySlice<Line>, ArraySlice<Line>) -> [Line]
    ) -> [Line] {
        var (lines, next) = ([Line](), 0)
        for hunk in hunks {
            lines += left[next..<hunk.old.lowerBound]
            lines += both(left[hunk.old], right[hunk.new])
            next = hunk.old.upperBound
        }
        return lines + left[next...]
    }

    /// The order of the raw merge, which keeps runs together and is the same whichever heads are merged first.
    private static func inWeaveOrder(_ left: ArraySlice<Line>, _ right: ArraySlice<Line>) -> [Line] {
        var (lines, rest) = ([Line](), right)
        for line in left {
            while let first = rest.first, first.places.upperBound < line.places.upperBound {
                lines.append(rest.removeFirst())
            }
            lines.append(line)
        }
        return lines + rest
    }
}

extension [Line] {
    /// How often each line's text occurs.
    var census: [Int: Int] {
        var counts: [Int: Int] = Dictionary(minimumCapacity: count)
        for line in self { counts[line.number, default: 0] += 1 }
        return counts
    }
}

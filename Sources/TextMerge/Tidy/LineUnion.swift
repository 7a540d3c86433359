/// Ways to keep the lines of two sides that stand in one place.
extension LineTable {
    /// Two texts with nothing known in common: the lines that they share once, and all the others.
    func union(ofStrangers left: [Line], _ right: [Line]) -> [Line] {
        let hunks = SequenceDiff.hunks(left.map(\.number), right.map(\.number), anchored: true)
        return sharingLines(in: combine(left, right, at: hunks, with: Self.inWeaveOrder), of: left, right)
    }

    /// Drops the later copies of each line with words that both sides have, beyond what one side has.
    func sharingLines(in merged: [Line], of left: [Line], _ right: [Line]) -> [Line] {
        let (inLeft, inRight) = (left.census, right.census)
        var surplus: [Int: Int] = [:]
        for (number, count) in merged.census where count > 1 && hasWords(number) {
            if let mine = inLeft[number], let theirs = inRight[number] {
                surplus[number] = count - max(mine, theirs)
            }
        }
        return merged.droppingLast(surplus) { _ in true }
    }

    /// Lines that both sides added in one place. Each side's run stays whole, but for lines with words that both have.
    func union(ofAdded left: [Line], _ right: [Line]) -> [Line] {
        if left.isEmpty || right.isEmpty { return left + right }
        let hunks = differences(left, right)
        // Where only the ends are alike, the first run stays whole. So every merge keeps the same copy.
        if hunks.count == 1, let own = hunks.first, own.old.first == 0, own.new.first == 0 {
            return left[left.count - 1].places.upperBound < right[right.count - 1].places.upperBound
                ? Self.inWeaveOrder(left[...], right[own.new]) : Self.inWeaveOrder(left[own.old], right[...])
        }
        return combine(left, right, at: hunks, with: Self.inWeaveOrder)
    }

    /// Two versions of the same lines, one after the other and marked as rivals.
    func union(ofRivals left: [Line], _ right: [Line]) -> [Line] {
        combine(left, right, at: differences(left, right)) { first, second in
            if first.isEmpty || second.isEmpty { return Array(first + second) }
            // The order of the texts is the same in every merge that meets these two, unlike that of the heads.
            let isInOrder = text(of: first).lexicographicallyPrecedes(text(of: second))
            return (isInOrder ? first + second : second + first).map(\.asRival)
        }
    }

    /// Drops the later copies of a line beyond what the sides' edits add up to. What both sides added counts once if
    /// a merge wrote it, or if it is one and the same line.
    func limitingCopies(in merged: [Line], to left: [Line], _ right: [Line], beyond base: [Line]) -> [Line] {
        var surplus = merged.census.filter { $1 > 1 && hasWords($0) }
        guard !surplus.isEmpty else { return merged }
        let (inBase, inLeft, inRight) = (base.census, left.census, right.census)
        var (copied, identities) = (Set<Int>(), Set<Int>())
        for line in merged where surplus[line.number] != nil {
            if line.isDerived || !identities.insert(line.identity).inserted { copied.insert(line.number) }
        }
        for number in surplus.keys {
            let counts = (left: inLeft[number] ?? 0, right: inRight[number] ?? 0)
            let sum = copied.contains(number) ? 0 : counts.left + counts.right - (inBase[number] ?? 0)
            surplus[number]! -= max(1, counts.left, counts.right, sum)
        }
        return merged.droppingLast(surplus) { _ in true }
    }

    /// Puts each line that `merged` has once where `raw` first has it. Merges of different heads may differ on the
    /// order of lines, and repairs would go on moving them to and fro; on the raw order, all agree.
    func placing(_ merged: [Line], asIn raw: [Line]) -> [Line] {
        let (wanted, present) = (merged.census, raw.census)
        var fixed: [Int: Line] = [:]
        for line in merged
        where wanted[line.number] == 1 && present[line.number] != nil && hasWords(line.number) {
            fixed[line.number] = line
        }
        var frame = raw.droppingLast(present.mapValues { $0 - 1 }) { fixed[$0.number] != nil }
        for index in frame.indices { frame[index].isRival = fixed[frame[index].number]?.isRival ?? false }
        let hunks = SequenceDiff.hunks(frame.map(\.number), merged.map(\.number), anchored: true)
        return combine(frame, merged, at: hunks) { old, new in
            new.filter { fixed[$0.number] == nil } + old.filter { fixed[$0.number] != nil }
        }
    }

    /// The parts of two runs that are not the same edit.
    private func differences(_ left: [Line], _ right: [Line]) -> [Hunk] {
        let hunks = SequenceDiff.hunks(left.map(\.number), right.map(\.number), anchored: false)
        if hunks.allSatisfy(\.old.isEmpty) || hunks.allSatisfy(\.new.isEmpty) { return hunks }
        let before = Hunk(old: 0..<0, new: 0..<0)
        let after = Hunk(old: left.count..<left.count, new: right.count..<right.count)
        return ([before] + hunks + [after]).joined { !left[$0].contains { hasWords($0.number) } }.filter {
            !$0.old.isEmpty || !$0.new.isEmpty
        }
    }

    private func combine(
        _ left: [Line], _ right: [Line], at hunks: [Hunk],
        with both: (ArraySlice<Line>, ArraySlice<Line>) -> [Line]
    ) -> [Line] {
        var (lines, next) = ([Line](), (left: 0, right: 0))
        for hunk in hunks + [Hunk(old: left.count..<left.count, new: right.count..<right.count)] {
            for (mine, theirs) in zip(left[next.left..<hunk.old.lowerBound], right[next.right...]) {
                // Of two copies, the first that keeps the lines in weave order.
                let (first, second) =
                    mine.places.upperBound <= theirs.places.upperBound ? (mine, theirs) : (theirs, mine)
                let line = first.places.upperBound >= lines.last?.places.upperBound ?? 0 ? first : second
                lines.append(mine.isRival || theirs.isRival ? line.asRival : line)
            }
            lines += both(left[hunk.old], right[hunk.new])
            next = (hunk.old.upperBound, hunk.new.upperBound)
        }
        return lines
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
    /// Leaves out, for each text, as many as `counts` says of the last lines that satisfy `isSpare`.
    func droppingLast(_ counts: [Int: Int], where isSpare: (Line) -> Bool) -> [Line] {
        var counts = counts
        return reversed().filter { line in
            guard counts[line.number] ?? 0 > 0, isSpare(line) else { return true }
            counts[line.number]! -= 1
            return false
        }.reversed()
    }

    /// How often each line's text occurs.
    var census: [Int: Int] {
        var counts: [Int: Int] = Dictionary(minimumCapacity: count)
        for line in self { counts[line.number, default: 0] += 1 }
        return counts
    }
}

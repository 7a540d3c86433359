/// Works out what became of each line: kept, deleted, added, reworded, or reflowed with its neighbours.
struct LineAlignment {
    /// Bounds the comparisons of words made in pairing the lines of one hunk.
    private static let pairingSteps: Int = 4_000_000
    /// Lines are paired if they share at least this many hundredths of their words.
    private static let leastLikeness: Int = 40

    private let table: LineTable
    private let old: [Int]
    private let new: [Int]
    private let favoured: Set<Int>
    /// Lines that left one place and appeared in another. They are never taken for rewordings.
    private(set) var moved: Set<Int> = []
    /// Lines of which a copy was removed and a copy is left.
    private var surviving: Set<Int> = []
    /// Ascending ranges of lines: insertions, deletions of one line each, and replacements.
    private(set) var blocks: [Hunk] = []

    /// Refines `hunks`, a diff of the lines. Where several new lines could be the rewording of an old one, one in `favoured` is preferred.
    init(from old: [Int], to new: [Int], hunks: [Hunk], table: LineTable, favoured: Set<Int> = []) {
        (self.old, self.new, self.table, self.favoured) = (old, new, table, favoured)

        let removed = Set(hunks.lazy.flatMap { old[$0.old] })
        if !removed.isEmpty {
            surviving = Set(new.filter { removed.contains($0) && table.hasWords($0) })
            moved = Set(
                hunks.lazy.flatMap { new[$0.new] }.filter { removed.contains($0) && table.hasWords($0) })
        }
        for hunk in hunks.joined(across: { !old[$0].contains(where: table.hasWords) }) { refine(hunk) }
    }

    /// Whether a block's new lines are like its old ones.
    func isRewording(_ block: Hunk) -> Bool {
        guard !block.old.isEmpty, !block.new.isEmpty else { return false }
        let (before, after) = (bag(old[block.old]), bag(new[block.new]))
        return 100 * Self.shared(before, after) >= Self.leastLikeness * min(before.count, after.count)
    }

    private func bag(_ lines: ArraySlice<Int>) -> [Int] {
        lines.flatMap(table.words).sorted()
    }

    private mutating func refine(_ hunk: Hunk) {
        if hunk.old.isEmpty || hunk.new.isEmpty || hunk.old.count + hunk.new.count == 2 {
            blocks += unpaired(hunk)
            return
        }
        var run: [Hunk] = []
        var (oldStart, newStart) = (hunk.old.lowerBound, hunk.new.lowerBound)
        for pair in pairs(in: hunk) {
            run += unpaired(Hunk(old: oldStart..<pair.old, new: newStart..<pair.new))
            (oldStart, newStart) = (pair.old + 1, pair.new + 1)
            if old[pair.old] == new[pair.new] {
                blocks += reflowed(run) ?? run
                run = []
            } else {
                run.append(Hunk(old: pair.old..<oldStart, new: pair.new..<newStart))
            }
        }
        run += unpaired(Hunk(old: oldStart..<hunk.old.upperBound, new: newStart..<hunk.new.upperBound))
        blocks += reflowed(run) ?? run
    }

    private func holdsMove(_ hunk: Hunk) -> Bool {
        !moved.isEmpty
            && (old[hunk.old].contains(where: moved.contains)
                || new[hunk.new].contains(where: moved.contains))
    }

    /// Lines with no counterpart are a rewrite if words took the place of words.
    private func unpaired(_ hunk: Hunk) -> [Hunk] {
        if old[hunk.old].contains(where: { table.hasWords($0) && !surviving.contains($0) }),
            new[hunk.new].contains(where: table.hasWords),
            !holdsMove(hunk)
        {
            return [hunk]
        }
        let insertion = Hunk(old: hunk.old.lowerBound..<hunk.old.lowerBound, new: hunk.new)
        let deletions = hunk.old.map {
            Hunk(old: $0..<$0 + 1, new: hunk.new.upperBound..<hunk.new.upperBound)
        }
        return hunk.new.isEmpty ? deletions : [insertion] + deletions
    }

    /// The order-keeping pairs of lines with the greatest total likeness, sought in a band along the diagonal.
    private func pairs(in hunk: Hunk) -> [Match] {
        let oldBags = old[hunk.old].map { table.words(of: $0).sorted() }
        let newBags = new[hunk.new].map { table.words(of: $0).sorted() }
        let (rows, columns) = (oldBags.count, newBags.count)
        let rowCost =
            oldBags.reduce(rows) { $0 + $1.count } + newBags.reduce(columns) { $0 + $1.count } * rows
            / columns
        let radius = max(2, min(256, Self.pairingSteps / (2 * rowCost)))
        var chains: [(pair: Match, score: Int, previous: Int)] = []
        // For each count of columns, the best chain that stays within them. Beyond `reached` it is that of `reached`.
        var best = [Int](repeating: -1, count: columns + 1)
        var reached = 0
        func score(_ chain: Int) -> Int { chain < 0 ? 0 : chains[chain].score }
        for row in 0..<rows {
            let centre = row * columns / rows
            let band = max(0, centre - radius)..<min(columns, centre + radius + 1)
            while reached < band.upperBound {
                best[reached + 1] = best[reached]
                reached += 1
            }
            var diagonal = best[band.lowerBound]
            for column in band {
                let pair = (old: hunk.old.lowerBound + row, new: hunk.new.lowerBound + column)
                let above = best[column + 1]
                var winner = score(best[column]) > score(above) ? best[column] : above
                let gain = likeness(pair, oldBags[row], newBags[column])
                if gain > 0, score(diagonal) + gain > score(winner) {
                    chains.append((pair, score(diagonal) + gain, diagonal))
                    winner = chains.count - 1
                }
                (diagonal, best[column + 1]) = (above, winner)
            }
        }
        return sequence(first: best[reached]) { chains[$0].previous }.prefix { $0 >= 0 }.map {
            chains[$0].pair
        }.reversed()
    }

    private func likeness(_ pair: Match, _ oldBag: [Int], _ newBag: [Int]) -> Int {
        let (before, after) = (old[pair.old], new[pair.new])
        if before == after { return table.hasWords(before) ? 200 : 10 }
        guard !oldBag.isEmpty, !newBag.isEmpty else { return 0 }
        let share = 200 * Self.shared(oldBag, newBag) / (oldBag.count + newBag.count)
        guard share >= Self.leastLikeness, !moved.contains(before), !moved.contains(after) else { return 0 }
        // Squared, so that one close pair outweighs two that share little more than a list's bullet.
        return share * share / 100 + (favoured.contains(after) ? 25 : 0)
    }

    private static func shared(_ left: [Int], _ right: [Int]) -> Int {
        var (leftIndex, rightIndex, count) = (0, 0, 0)
        while leftIndex < left.count, rightIndex < right.count {
            let (first, second) = (left[leftIndex], right[rightIndex])
            if first == second { count += 1 }
            if first <= second { leftIndex += 1 }
            if second <= first { rightIndex += 1 }
        }
        return count
    }

    /// Adjacent blocks as larger ones, if letting words cross line ends explains them much better.
    private func reflowed(_ run: [Hunk]) -> [Hunk]? {
        guard run.count > 1, let whole = run.last.map(run[0].through), !holdsMove(whole) else { return nil }
        let (before, after) = (words(of: old, whole.old), words(of: new, whole.new))
        let total = before.words.count + after.words.count
        let paired = run.reduce(0) {
            $0 + Self.shared(bag(old[$1.old]), bag(new[$1.new]))
        }
        let matches = SequenceDiff.matches(
            before.words, after.words, in: Hunk(old: before.words.indices, new: after.words.indices),
            anchored: false)
        guard matches.count > paired, 3 * (total - 2 * matches.count) <= 2 * (total - 2 * paired) else {
            return nil
        }
        var blocks: [Hunk] = []
        var (oldStart, newStart) = (whole.old.lowerBound, whole.new.lowerBound)
        for match in matches {
            guard let oldEnd = before.lineEnds[match.old], let newEnd = after.lineEnds[match.new] else {
                continue
            }
            blocks.append(Hunk(old: oldStart..<oldEnd, new: newStart..<newEnd))
            (oldStart, newStart) = (oldEnd, newEnd)
        }
        return blocks.filter { old[$0.old] != new[$0.new] }
            + unpaired(Hunk(old: oldStart..<whole.old.upperBound, new: newStart..<whole.new.upperBound))
    }

    /// The words of some lines, and for each word that ends a line, the index of the next line.
    private func words(of lines: [Int], _ range: Range<Int>) -> (words: [Int], lineEnds: [Int: Int]) {
        var result: (words: [Int], lineEnds: [Int: Int]) = ([], [:])
        for index in range where !table.words(of: lines[index]).isEmpty {
            result.words += table.words(of: lines[index])
            result.lineEnds[result.words.count - 1] = index + 1
        }
        return result
    }
}

/// A stretch of the old sequence and what stands in its place in the new one. Either may be empty.
package struct Hunk: Equatable, Sendable {
    package var old: Range<Int>
    package var new: Range<Int>

    package init(old: Range<Int>, new: Range<Int>) {
        self.old = old
        self.new = new
    }

    /// From the start of this hunk to the end of a later one.
    func through(_ later: Hunk) -> Hunk {
        Hunk(old: old.lowerBound..<later.old.upperBound, new: new.lowerBound..<later.new.upperBound)
    }

    func shifted(old oldOffset: Int, new newOffset: Int) -> Hunk {
        Hunk(
            old: old.lowerBound + oldOffset..<old.upperBound + oldOffset,
            new: new.lowerBound + newOffset..<new.upperBound + newOffset)
    }

    /// What lies around and between `matches`, which ascend and are inside this hunk. Nothing is given for no gap.
    func gaps(between matches: [Match]) -> [Hunk] {
        var gaps: [Hunk] = []
        var (oldStart, newStart) = (old.lowerBound, new.lowerBound)
        var index = 0
        while index <= matches.count {
            let match = index < matches.count ? matches[index] : (old.upperBound, new.upperBound)
            if match.0 > oldStart || match.1 > newStart {
                gaps.append(Hunk(old: oldStart..<match.0, new: newStart..<match.1))
            }
            (oldStart, newStart) = (match.0 + 1, match.1 + 1)
            index += 1
        }
        return gaps
    }
}

extension [Hunk] {
    /// Joins neighbours where `isSlight` holds for the old range between them.
    func joined(across isSlight: (Range<Int>) -> Bool) -> [Hunk] {
        var joined: [Hunk] = []
        for hunk in self {
            if let last = joined.last, isSlight(last.old.upperBound..<hunk.old.lowerBound) {
                joined[joined.count - 1] = last.through(hunk)
            } else {
                joined.append(hunk)
            }
        }
        return joined
    }
}

/// The places of two elements that are taken to be the same one.
typealias Match = (old: Int, new: Int)

/// Compares sequences of numbers in a number of steps proportional to their lengths.
///
/// Myers' search finds a shortest diff. Where that takes too many steps, elements that each side has once
/// divide the work, and a part that is still too hard is replaced whole.
enum SequenceDiff {
    private static let stepsPerElement: Int = 128
    private static let maximumDistance: Int = 2048

    /// With `anchored`, elements that each side has once are matched first, even if the diff grows by it.
    static func hunks(_ old: [Int], _ new: [Int], anchored: Bool) -> [Hunk] {
        let middle = trim(Hunk(old: old.indices, new: new.indices), old, new)
        if middle.old.isEmpty && middle.new.isEmpty { return [] }
        if middle.old.isEmpty || middle.new.isEmpty || middle.old.count + middle.new.count == 2 {
            return [middle]
        }
        return slide(middle.gaps(between: matches(old, new, in: middle, anchored: anchored)), old, new)
    }

    static func matches(_ old: [Int], _ new: [Int], in part: Hunk, anchored: Bool) -> [Match] {
        var census: [Int: (old: Int, new: Int)] = Dictionary(minimumCapacity: part.old.count)
        for index in part.old { census[old[index], default: (0, 0)].old += 1 }
        var newPlaces: [Int] = []
        for index in part.new {
            guard let entry = census.index(forKey: new[index]) else { continue }
            census.values[entry].new += 1
            newPlaces.append(index)
        }
        let oldPlaces = part.old.filter { census[old[$0]]!.new > 0 }
        let (left, right) = (oldPlaces.map { old[$0] }, newPlaces.map { new[$0] })
        let whole = Hunk(old: left.indices, new: right.indices)
        var found = anchored ? nil : shortest(left, right, in: whole)
        if found == nil {
            let anchors = anchors(left, right) { census[$0]! == (1, 1) }
            let rest = whole.gaps(between: anchors).flatMap { shortest(left, right, in: $0) ?? [] }
            found = rest.isEmpty ? anchors : (anchors + rest).sorted { $0.old < $1.old }
        }
        return (found ?? []).map { (oldPlaces[$0.old], newPlaces[$0.new]) }
    }

    private static func trim(_ hunk: Hunk, _ old: [Int], _ new: [Int]) -> Hunk {
        var (oldStart, newStart) = (hunk.old.lowerBound, hunk.new.lowerBound)
        var (oldEnd, newEnd) = (hunk.old.upperBound, hunk.new.upperBound)
        while oldStart < oldEnd, newStart < newEnd, old[oldStart] == new[newStart] {
            (oldStart, newStart) = (oldStart + 1, newStart + 1)
        }
        while oldStart < oldEnd, newStart < newEnd, old[oldEnd - 1] == new[newEnd - 1] {
            (oldEnd, newEnd) = (oldEnd - 1, newEnd - 1)
        }
        return Hunk(old: oldStart..<oldEnd, new: newStart..<newEnd)
    }

    /// Moves each pure insertion or deletion as late as it can go, so that one edit has one spelling.
    private static func slide(_ hunks: [Hunk], _ old: [Int], _ new: [Int]) -> [Hunk] {
        var slid: [Hunk] = []
        var index = 0
        while index < hunks.count {
            var hunk = trim(hunks[index], old, new)
            index += 1
            while hunk.old.isEmpty != hunk.new.isEmpty, hunk.old.upperBound < old.count,
                hunk.new.upperBound < new.count
            {
                if index < hunks.count, hunk.old.upperBound == hunks[index].old.lowerBound {
                    hunk = trim(hunk.through(hunks[index]), old, new)
                    index += 1
                } else if old[hunk.old.lowerBound] == new[hunk.new.lowerBound] {
                    hunk = hunk.shifted(old: 1, new: 1)
                } else {
                    break
                }
            }
            if !hunk.old.isEmpty || !hunk.new.isEmpty { slid.append(hunk) }
        }
        return slid.joined(across: \.isEmpty)
    }

    /// The longest series of unique elements that both sides have in one order.
    private static func anchors(_ old: [Int], _ new: [Int], isUnique: (Int) -> Bool) -> [Match] {
        var places: [Int: Int] = [:]
        for index in new.indices where isUnique(new[index]) { places[new[index]] = index }
        var candidates: [(match: Match, previous: Int)] = []
        var tails: [Int] = []
        for index in old.indices {
            guard let place = places[old[index]] else { continue }
            var (low, high) = (0, tails.count)
            while low < high {
                let middle = (low + high) / 2
                if candidates[tails[middle]].match.new < place { low = middle + 1 } else { high = middle }
            }
            candidates.append(((index, place), low > 0 ? tails[low - 1] : -1))
            if low == tails.count {
                tails.append(candidates.count - 1)
            } else {
                tails[low] = candidates.count - 1
            }
        }
        var series: [Match] = []
        var link = tails.last ?? -1
        while link >= 0 {
            series.append(candidates[link].match)
            link = candidates[link].previous
        }
        return series.reversed()
    }

    /// Myers' greedy search, or nil when it runs out of steps.
    private static func shortest(_ old: [Int], _ new: [Int], in part: Hunk) -> [Match]? {
        let (width, height) = (part.old.count, part.new.count)
        if width == 0 || height == 0 { return [] }
        let (oldStart, newStart) = (part.old.lowerBound, part.new.lowerBound)
        // Row `distance` holds, for each of its `distance + 1` diagonals, how far into `old` it reaches.
        var reach: [Int32] = []
        func entry(_ distance: Int, _ column: Int) -> (x: Int, column: Int) {
            if distance == 0 { return (0, 0) }
            let row = distance * (distance - 1) / 2
            let inserts = column == 0 || column < distance && reach[row + column - 1] < reach[row + column]
            return inserts
                ? (Int(reach[row + column]), column) : (Int(reach[row + column - 1]) + 1, column - 1)
        }
        var steps = stepsPerElement * (width + height)
        var (distance, column) = (0, 0)
        while true {
            var x = entry(distance, column).x
            var y = x - (2 * column - distance)
            while x < width, y < height, old[oldStart + x] == new[newStart + y] {
                (x, y, steps) = (x + 1, y + 1, steps - 1)
            }
            reach.append(Int32(x))
            if x >= width, y >= height { break }
            (distance, column) = column == distance ? (distance + 1, 0) : (distance, column + 1)
            steps -= 1
            if steps < 0 || distance > maximumDistance { return nil }
        }
        var matches: [Match] = []
        while distance >= 0 {
            let start = entry(distance, column)
            var x = Int(reach[distance * (distance + 1) / 2 + column])
            while x > start.x {
                x -= 1
                matches.append((oldStart + x, newStart + x - (2 * column - distance)))
            }
            (distance, column) = (distance - 1, start.column)
        }
        return matches.reversed()
    }
}

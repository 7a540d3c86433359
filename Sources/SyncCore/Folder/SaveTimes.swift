/// Dates a note's saves so that none comes before one that it builds on, whatever the clocks said.
///
/// Where a save is dated before its parent, one of two clocks was wrong. The times that are believed are the
/// most that agree with the order of the saves, leaving out any in the future. The others move no further than
/// they must. So a clock that was wrong for a while misdates only the saves that it stamped.
package enum SaveTimes {
    package struct Save: Sendable {
        let timeMillis: Int64
        /// The indices of the saves that it builds on, which are all lower than its own.
        let parents: [Int]

        package init(timeMillis: Int64, parents: [Int]) {
            (self.timeMillis, self.parents) = (timeMillis, parents)
        }
    }

    /// Clocks that are only this far apart both count as right.
    private static let slackMillis: Int64 = 60_000

    /// Each save's time, and the length of the longest chain of saves before it.
    /// - Complexity: O(n log n).
    package static func settle(_ saves: [Save], nowMillis: Int64) -> [(timeMillis: Int64, depth: Int)] {
        var depths: [Int] = []
        for save in saves { depths.append(save.parents.reduce(0) { max($0, depths[$1] + 1) }) }
        let candidates = saves.indices.filter { saves[$0].timeMillis <= nowMillis &+ slackMillis }
            .sorted { (depths[$0], saves[$0].timeMillis) < (depths[$1], saves[$1].timeMillis) }
        let believed = longestRisingRun(in: candidates) { saves[$0].timeMillis }

        var ceilings = [Int64](repeating: nowMillis, count: saves.count)
        var times = saves.map(\.timeMillis)
        for index in saves.indices.reversed() {
            if believed.contains(index) { ceilings[index] = times[index] }
            times[index] = min(times[index], ceilings[index])
            for parent in saves[index].parents { ceilings[parent] = min(ceilings[parent], ceilings[index]) }
        }
        for index in saves.indices {
            times[index] = saves[index].parents.reduce(times[index]) { max($0, times[$1]) }
        }
        return Array(zip(times, depths))
    }

    /// A longest subsequence whose times never fall.
    private static func longestRisingRun(in items: [Int], time: (Int) -> Int64) -> Set<Int> {
        // For each length, the item with the earliest time that ends a run so long.
        var ends: [Int] = []
        var before: [Int: Int] = [:]
        for item in items {
            var (low, high) = (0, ends.count)
            while low < high {
                let middle = (low + high) / 2
                if time(ends[middle]) <= time(item) { low = middle + 1 } else { high = middle }
            }
            if low > 0 { before[item] = ends[low - 1] }
            if low == ends.count { ends.append(item) } else { ends[low] = item }
        }
        return ends.last.map { Set(sequence(first: $0) { before[$0] }) } ?? []
    }
}

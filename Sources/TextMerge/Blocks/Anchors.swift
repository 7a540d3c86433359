/// Finds the points at which two sequences surely correspond, in O(n log n) steps.
enum Anchors {
    /// The elements whose key each side has once within `part`, in the old order.
    static func unique(in part: Hunk, old: (Int) -> Int, new: (Int) -> Int) -> [Match] {
        let (absent, repeated) = (Int32(-1), Int32(-2))
        var numbers: [Int: Int32] = Dictionary(minimumCapacity: part.old.count)
        var partners = [Int32](repeating: absent, count: part.old.count)
        for (offset, index) in part.old.enumerated() {
            guard let earlier = numbers.updateValue(Int32(offset), forKey: old(index)) else { continue }
            (partners[Int(earlier)], partners[offset]) = (repeated, repeated)
        }
        for index in part.new {
            guard let offset = numbers[new(index)].map(Int.init) else { continue }
            partners[offset] = partners[offset] == absent ? Int32(index) : repeated
        }
        return zip(part.old, partners).compactMap { $1 >= 0 ? ($0, Int($1)) : nil }
    }

    /// Of pairs in the old order, the heaviest series that is in the new order too. The others have moved.
    static func inOrder(_ pairs: [Match], weight: (Match) -> Int = { _ in 1 }) -> [Match] {
        if zip(pairs, pairs.dropFirst()).allSatisfy({ $0.new < $1.new }) { return pairs }
        let lowest = pairs.lazy.map(\.new).min()!
        // A Fenwick tree of the best series that end before each new index.
        var tree = [Int](repeating: -1, count: pairs.lazy.map(\.new).max()! - lowest + 2)
        var series: [(weight: Int, previous: Int)] = []
        func total(_ link: Int) -> Int { link < 0 ? 0 : series[link].weight }
        func best(before end: Int) -> Int {
            var (index, found) = (end, -1)
            while index > 0 {
                if total(tree[index]) > total(found) { found = tree[index] }
                index &= index - 1
            }
            return found
        }
        for (number, pair) in pairs.enumerated() {
            let previous = best(before: pair.new - lowest)
            series.append((total(previous) + weight(pair), previous))
            var index = pair.new - lowest + 1
            while index < tree.count {
                if total(number) > total(tree[index]) { tree[index] = number }
                index += index & -index
            }
        }
        return sequence(first: best(before: tree.count - 1)) { series[$0].previous }.prefix { $0 >= 0 }
            .map { pairs[$0] }.reversed()
    }
}

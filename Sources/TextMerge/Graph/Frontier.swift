/// The changes that a walk back from two versions has yet to visit, each with a bit for either version that has it.
struct Frontier {
    static let both: Int = 3

    /// The first `count` are in use, ascending. Each is a node times 4, plus its bits.
    private var slots: [Int] = []
    private var count: Int = 0
    private var unshared: Int = 0

    mutating func reset() {
        (count, unshared) = (0, 0)
    }

    mutating func add(_ node: Node, sides: Int) {
        if count == slots.count { slots += repeatElement(0, count: count + 8) }
        var (count, unshared) = (count, unshared)
        slots.withUnsafeMutableBufferPointer { slots in
            var index = count
            while index > 0, slots[index - 1] >> 2 > node { index -= 1 }
            if index > 0, slots[index - 1] >> 2 == node {
                let had = slots[index - 1] & Self.both
                if had != Self.both, had | sides == Self.both { unshared -= 1 }
                slots[index - 1] |= sides
            } else {
                var moved = node << 2 | sides
                for place in index...count { swap(&moved, &slots[place]) }
                count += 1
                if sides != Self.both { unshared += 1 }
            }
        }
        (self.count, self.unshared) = (count, unshared)
    }

    /// Nil once both versions have all that are left.
    mutating func takeNewest() -> (node: Node, sides: Int)? {
        guard unshared > 0 else { return nil }
        count -= 1
        let sides = slots[count] & Self.both
        if sides != Self.both { unshared -= 1 }
        return (slots[count] >> 2, sides)
    }
}

/// A change's number on this machine. Parents have lower numbers than their children.
typealias Node = Int

/// Which change was made on which.
struct EventGraph {
    /// Stands before every root.
    static let origin: Node = -1

    private struct Entry {
        private let parentsStart, parentsEnd, narrowDominator, narrowDepth: Int32

        init(parents: Range<Int>, dominator: Node, depth: Int) {
            (parentsStart, parentsEnd) = (Int32(parents.lowerBound), Int32(parents.upperBound))
            (narrowDominator, narrowDepth) = (Int32(dominator), Int32(depth))
        }

        var parents: Range<Int> { Int(parentsStart)..<Int(parentsEnd) }
        var dominator: Node { Node(narrowDominator) }
        var depth: Int { Int(narrowDepth) }
    }

    private var entries: [Entry] = []
    private var parentList: [Node] = []
    /// The changes without children, ascending.
    private(set) var heads: [Node] = []

    var count: Int { entries.count }

    func parents(of node: Node) -> ArraySlice<Node> { parentList[entries[node].parents] }

    func forEachParent(of node: Node, _ visit: (Node) -> Void) {
        for index in entries[node].parents { visit(parentList[index]) }
    }

    /// The only parent, `origin` for a root, and nil for a merge.
    func soleParent(of node: Node) -> Node? {
        entries[node].parents.count > 1 ? nil : entries[node].dominator
    }

    /// The longest way from a root: a logical clock.
    func depth(of node: Node) -> Int { entries[node].depth }

    mutating func reserve(_ changeCount: Int) {
        entries.reserveCapacity(changeCount)
    }

    mutating func append(parents: [Node]) {
        let range = parentList.count..<parentList.count + parents.count
        var depth = 0
        for parent in parents {
            depth = max(depth, entries[parent].depth + 1)
            parentList.append(parent)
            if let index = heads.lastIndex(of: parent) { heads.remove(at: index) }
        }
        heads.append(count)
        entries.append(Entry(parents: range, dominator: criticalNode(of: parents), depth: depth))
    }

    /// The latest change that every other in `version` either precedes or descends from.
    func criticalNode(of version: [Node]) -> Node {
        guard var common = version.first else { return Self.origin }
        for var other in version {
            while common != other {
                if common > other {
                    common = entries[common].dominator
                } else {
                    other = entries[other].dominator
                }
            }
        }
        return common
    }

    /// Visits, newest first, each change that just one of two versions has.
    /// - Complexity: O(n) in the changes since the two diverged.
    func difference(_ first: [Node], _ second: [Node], visit: (Node, _ isInFirst: Bool) -> Void) {
        var queue = Frontier()
        difference(first, second, using: &queue, visit: visit)
    }

    /// The same, for a caller that asks so often that making a queue each time would show.
    func difference(
        _ first: [Node], _ second: some Sequence<Node>, using queue: inout Frontier,
        visit: (Node, _ isInFirst: Bool) -> Void
    ) {
        queue.reset()
        for node in first { queue.add(node, sides: 1) }
        for node in second { queue.add(node, sides: 2) }
        while let (node, sides) = queue.takeNewest() {
            if sides != Frontier.both { visit(node, sides == 1) }
            for index in entries[node].parents { queue.add(parentList[index], sides: sides) }
        }
    }

    /// Which of up to 64 versions hold each change after `floor`, which all of them must hold.
    func holders(_ versions: [[Node]], after floor: Node) -> Holders {
        var masks = [UInt64](repeating: 0, count: (versions.joined().max() ?? floor) - floor)
        for (bit, version) in versions.enumerated() {
            for node in version where node > floor { masks[node - floor - 1] |= 1 << UInt64(bit) }
        }
        var index = masks.count - 1
        while index >= 0 {
            let range = entries[index + floor + 1].parents
            var link = range.lowerBound
            while link < range.upperBound {
                if parentList[link] > floor { masks[parentList[link] - floor - 1] |= masks[index] }
                link += 1
            }
            index -= 1
        }
        return Holders(all: UInt64.max >> UInt64(64 - versions.count), floor: floor, masks: masks)
    }

    /// The heads of what two versions both hold.
    func commonAncestors(_ first: [Node], _ second: [Node]) -> [Node] {
        let floor = criticalNode(of: first + second)
        let holders = holders([first, second], after: floor)
        var isCovered = [Bool](repeating: false, count: holders.nodes.count)
        var heads: [Node] = []
        for node in holders.nodes.reversed() where holders[node] == 3 {
            if !isCovered[node - floor - 1] { heads.append(node) }
            for link in entries[node].parents where parentList[link] > floor {
                isCovered[parentList[link] - floor - 1] = true
            }
        }
        return heads.isEmpty && floor != Self.origin ? [floor] : heads.reversed()
    }

    /// The same version, ascending, without the changes that others in it descend from.
    func reduced(_ version: [Node]) -> [Node] {
        let sorted = version.sorted()
        return sorted.count < 2 || sorted == heads ? sorted : commonAncestors(sorted, sorted)
    }
}

/// For each change, one bit for each of some versions: set if that version holds the change.
struct Holders {
    let all: UInt64
    fileprivate let floor: Node
    fileprivate let masks: [UInt64]

    /// Earlier changes count as held by all, and later ones are held by none.
    var nodes: Range<Node> { floor + 1..<floor + 1 + masks.count }

    subscript(node: Node) -> UInt64 {
        node <= floor ? all : node - floor - 1 < masks.count ? masks[node - floor - 1] : 0
    }
}

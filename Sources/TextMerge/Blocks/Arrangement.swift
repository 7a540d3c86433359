/// One value for each of a merge's two sides, which are numbered 0 and 1.
struct Sides<Value> {
    var left: Value
    var right: Value

    init(_ left: Value, _ right: Value) {
        (self.left, self.right) = (left, right)
    }

    init(_ make: (_ side: Int) -> Value) {
        self.init(make(0), make(1))
    }

    subscript(side: Int) -> Value {
        get { side == 0 ? left : right }
        _modify { if side == 0 { yield &left } else { yield &right } }
    }
}

/// The merged order of keyed blocks: lines, a table's columns, front matter's keys, or the members of a JSON value.
///
/// It knows nothing of their content. A block stands where a side moved it, or else where the base had it, and new
/// blocks go in the gap where their side put them. No block appears twice. Whether one stays that a side deleted is
/// for the caller to say.
struct Arrangement {
    /// A block of one side.
    struct Item {
        /// Its index in the base, or nil if it is new. Those that have not moved ascend.
        var base: Int?
        var isMoved: Bool = false
        /// The base's block that it follows to wherever the other side has moved that.
        var host: Int?
    }

    /// A block of the result, by its index in each version that has it.
    struct Slot {
        var base: Int?
        var sides: Sides<Int?>
        /// The side that put it here.
        var placedBy: Int = 0
    }

    private(set) var slots: [Slot] = []
    /// For each of the base's blocks that was moved to two places, the index of the slot after the later place.
    private(set) var otherPlaces: [Int: Int] = [:]

    /// - Parameter survivor: For a block of the base that one side has deleted, its place in the weave if it stays
    ///   all the same, and nil if it goes. Then it gets no slot, and the gaps around it are one.
    init(
        baseCount: Int, _ items: Sides<[Item]>, survivor: (_ base: Int) -> Int?,
        describe: (_ side: Int, _ item: Int) -> Addition
    ) {
        var indices = Sides { _ in [Int?](repeating: nil, count: baseCount) }
        for side in 0..<2 {
            for (index, item) in items[side].enumerated() { item.base.map { indices[side][$0] = index } }
        }
        func slot(_ side: Int, _ index: Int) -> Slot {
            let base = items[side][index].base
            return Slot(
                base: base, sides: Sides { $0 == side ? index : base.flatMap { indices[1 - side][$0] } },
                placedBy: side)
        }
        var runs = Sides { _ in [Int: [Int]]() }
        var followers: [Int: [Int]] = [:]
        for side in 0..<2 {
            var gap = 0
            for (index, item) in items[side].enumerated() {
                if let base = item.base, !item.isMoved {
                    gap = base + 1
                } else if let host = item.host, let mover = indices[1 - side][host],
                    items[1 - side][mover].host == nil
                {
                    // A host follows nothing itself, so that two blocks never wait for each other.
                    followers[host, default: []].append(index)
                } else {
                    runs[side][gap, default: []].append(index)
                }
            }
        }
        var isPlaced = [Bool](repeating: false, count: baseCount)
        func place(_ slot: Slot) {
            if let base = slot.base {
                if isPlaced[base] {
                    otherPlaces[base] = slots.count
                    return
                }
                isPlaced[base] = true
            }
            slots.append(slot)
        }
        slots.reserveCapacity(max(items.left.count, items.right.count))
        func place(_ runs: Sides<[Int]>) {
            var waiting: (side: Int, items: [Int]) = (0, [])
            func release() {
                for index in waiting.items { place(slot(waiting.side, index)) }
                waiting.items = []
            }
            for next in Self.unite(runs, slot: slot, describe: describe) {
                // The mover's own new children come before the followers.
                if let first = waiting.items.first,
                    next.base != nil
                        || describe(next.placedBy, next.sides[next.placedBy]!).rank
                            <= describe(waiting.side, first).rank
                {
                    release()
                }
                place(next)
                if let found = next.base.flatMap({ followers[$0] }) { waiting = (1 - next.placedBy, found) }
            }
            release()
        }
        var pending = Sides([Int](), [Int]())
        for gap in 0...baseCount {
            for side in 0..<2 { pending[side] += runs[side][gap] ?? [] }
            guard gap < baseCount else { break }
            let kept = Sides { indices[$0][gap] }
            guard kept.left != nil || kept.right != nil,
                !(0..<2).contains(where: { side in kept[side].map { items[side][$0].isMoved } == true })
            else { continue }
            var later = Sides([Int](), [Int]())
            if kept.left == nil || kept.right == nil {
                guard let position = survivor(gap) else { continue }
                // The side that deleted it has additions on either side of it, and the weave knows which are which.
                let deleter = kept.left == nil ? 0 : 1
                let cut = pending[deleter].firstIndex { describe(deleter, $0).place > position }
                if cut == 0 {
                    swap(&later[deleter], &pending[deleter])
                } else if let cut, !pending[deleter][cut...].allSatisfy({ describe(deleter, $0).isFamiliar })
                {
                    later[deleter] = Array(pending[deleter][cut...])
                    pending[deleter].removeSubrange(cut...)
                }
            }
            if !pending.left.isEmpty || !pending.right.isEmpty { place(pending) }
            place(Slot(base: gap, sides: kept, placedBy: kept.left == nil ? 1 : 0))
            pending = later
        }
        place(pending)
    }

    /// Arranges blocks that have names, distinct within each version. A name that both sides add is one block.
    init(base: [Int], _ keys: Sides<[Int]>, describe: (_ side: Int, _ item: Int) -> Addition) {
        let items = Sides { side in
            var items = keys[side].map { _ in Item() }
            let pairs = Anchors.unique(
                in: Hunk(old: base.indices, new: items.indices), old: { base[$0] }, new: { keys[side][$0] })
            for pair in pairs { items[pair.new] = Item(base: pair.old, isMoved: true) }
            for pair in Anchors.inOrder(pairs) { items[pair.new].isMoved = false }
            return items
        }
        func named(side: Int, index: Int) -> Addition {
            var addition = describe(side, index)
            (addition.key, addition.isMoved) = (keys[side][index], true)
            return addition
        }
        self.init(baseCount: base.count, items, survivor: { _ in .max }, describe: named)
        var added: [Int: Int] = [:]
        var united: [Slot] = []
        for slot in slots {
            let (side, key) = (slot.placedBy, keys[slot.placedBy][slot.sides[slot.placedBy]!])
            if slot.base == nil, let twin = added[key], united[twin].sides[side] == nil {
                united[twin].sides[side] = slot.sides[side]
            } else {
                if slot.base == nil { added[key] = united.count }
                united.append(slot)
            }
        }
        (slots, otherPlaces) = (united, [:])
    }

    private static func unite(
        _ runs: Sides<[Int]>, slot: (Int, Int) -> Slot, describe: (Int, Int) -> Addition
    ) -> [Slot] {
        if runs.left.isEmpty || runs.right.isEmpty {
            return runs.left.map { slot(0, $0) } + runs.right.map { slot(1, $0) }
        }
        let additions = Sides { side in runs[side].map { describe(side, $0) } }
        return Addition.unite(additions.left, additions.right).flatMap { choice -> [Slot] in
            let (left, right) = (
                choice.left.map { slot(0, runs.left[$0]) }, choice.right.map { slot(1, runs.right[$0]) }
            )
            guard let left, let right, left.base == right.base else {
                return [left, right].compactMap { $0 }
            }
            let isLeftFirst = additions.left[choice.left!].place <= additions.right[choice.right!].place
            return [
                Slot(
                    base: left.base, sides: Sides(left.sides.left, right.sides.right),
                    placedBy: isLeftFirst ? 0 : 1)
            ]
        }
    }
}

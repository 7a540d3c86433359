import Basics

/// Eg-walker's working state: every byte that the changes after `base` saw or wrote, in one order.
///
/// One placeholder record stands for the text at `base`. The weave is always *prepared* for some version, whose
/// positions it can then look up. It serves any version in which `base` is critical, and grows on demand.
struct Weave {
    private static let noByte: Int = .min
    private static let manyEdits: Int = 100_000

    /// What an edit did to `length` bytes, from the start of `record` on through its continuations.
    private struct Effect {
        let record: Int
        let length: Int
    }

    let base: Node
    /// The text at `base`. Merging needs only its length, so it is fetched when text is first read.
    var baseText: Bytes?
    private(set) var tree: RecordTree = RecordTree()
    /// Linked lists, which the halves of a split record share.
    private(set) var deleters: [(node: Node, next: Int32)] = []
    private var prepared: [Node]
    private var effects: [Effect] = []
    /// For each change after `base`, its range in `effects` once it is woven in.
    private var woven: [Range<Int>?] = []
    /// These are kept between calls only to save allocating them for each change.
    private var stack: [(node: Node, isReady: Bool)] = []
    private var queue: Frontier = Frontier()
    private var ahead: [Node] = []

    init(base: Node, in history: History) {
        self.base = base
        prepared = base == EventGraph.origin ? [] : [base]
        let length = base == EventGraph.origin ? 0 : history.entries[base].length
        guard length > 0 else {
            baseText = []
            return
        }
        let placeholder = Record(
            start: -length, length: length, node: base, leftByte: Self.noByte, leftRecord: RecordTree.none,
            right: RecordTree.none)
        tree.insert(placeholder, at: RecordTree.start)
    }

    var footprintBytes: Int { 110 * tree.records.count + 24 * woven.count + (baseText?.count ?? 0) }

    /// The changes of `version` that are not woven in, parents first and branch by branch. They must be added next,
    /// or else the weave dropped. So it must be if this gives nil, as it does when `base` is not critical in `version`.
    mutating func claimMissing(from version: [Node], in graph: EventGraph) -> [Node]? {
        var order: [Node] = []
        for node in version { stack.append((node, false)) }
        while let (node, isReady) = stack.popLast() {
            if isReady {
                if order.isEmpty { order.reserveCapacity(8) }
                order.append(node)
            } else if node < base {
                return nil
            } else if node > base, node - base > woven.count || woven[node - base - 1] == nil {
                if base != EventGraph.origin, graph.soleParent(of: node) == EventGraph.origin { return nil }
                note(0..<0, for: node)
                stack.append((node, true))
                graph.forEachParent(of: node) { stack.append(($0, false)) }
            }
        }
        return order
    }

    /// Weaves in changes whose parents are woven in already or come earlier in the list.
    mutating func add(_ nodes: [Node], from history: History) {
        if effects.isEmpty {
            // An edit cuts a record at each end and adds one. Growing to that in steps would take twice the memory.
            let editCount = nodes.reduce(0) { $0 + history.entries[$1].edits.count }
            if editCount > Self.manyEdits {
                tree.records.reserveCapacity(3 * editCount + 1)
                effects.reserveCapacity(2 * editCount)
            }
        }
        for node in nodes {
            if prepared.count != 1 || prepared[0] != history.graph.soleParent(of: node) {
                prepare(history.graph.parents(of: node), in: history.graph)
            }
            addPrepared(node, from: history)
        }
    }

    /// Weaves in a change whose parents are the prepared version.
    mutating func addPrepared(_ node: Node, from history: History) {
        let first = effects.count
        var start = history.entries[node].inserted.lowerBound
        for index in history.entries[node].edits {
            let edit = history.edits[index]
            if edit.deleted > 0 { delete(edit.deleted, at: edit.position, by: node) }
            if edit.inserted > 0 {
                insert(start..<start + edit.inserted, at: edit.position, by: node, in: history)
            }
            start += edit.inserted
        }
        note(first..<effects.count, for: node)
        prepared.removeAll(keepingCapacity: true)
        prepared.append(node)
    }

    /// Retreats from what `version` lacks, newest first, and advances to the rest, oldest first.
    mutating func prepare(_ version: some Collection<Node>, in graph: EventGraph) {
        guard !version.elementsEqual(prepared) else { return }
        var queue = Frontier()
        swap(&queue, &self.queue)
        graph.difference(prepared, version, using: &queue) { node, isBehind in
            guard isBehind else { return ahead.append(node) }
            for index in woven[node - base - 1]!.reversed() { step(effects[index], by: -1) }
        }
        swap(&queue, &self.queue)
        while let node = ahead.popLast() {
            for index in woven[node - base - 1]! { step(effects[index], by: 1) }
        }
        prepared.removeAll(keepingCapacity: true)
        for node in version { prepared.append(node) }
    }

    /// Visits the bytes that each edit of a change deleted. The change must be woven in, and the weave readable.
    func forEachDeletion(by node: Node, in history: History, visit: (Bytes) -> Void) {
        var (next, deleted) = (woven[node - base - 1]!.lowerBound, Bytes())
        for edit in history.edits[history.entries[node].edits] {
            deleted.removeAll(keepingCapacity: true)
            while deleted.count < edit.deleted {
                let start = tree.records[effects[next].record].start
                let (text, range) = locate(start..<start + effects[next].length, in: history)
                deleted.append(range, of: text)
                next += 1
            }
            if edit.inserted > 0 { next += 1 }
            if edit.deleted > 0 { visit(deleted) }
        }
    }

    private mutating func note(_ effects: Range<Int>, for node: Node) {
        while woven.count < node - base { woven.append(nil) }
        woven[node - base - 1] = effects
    }

    private mutating func step(_ effect: Effect, by step: Int32) {
        var (record, rest) = (effect.record, effect.length)
        while rest > 0 {
            tree.changeState(of: record, by: step)
            rest -= tree.records[record].length
            record = Int(tree.records[record].continuation)
        }
    }

    private mutating func delete(_ count: Int, at position: Int, by node: Node) {
        var rest = count
        while rest > 0 {
            var (record, offset) = tree.find(position)
            if offset > 0 { record = tree.split(record, after: offset) }
            if tree.records[record].length > rest { tree.split(record, after: rest) }
            tree.changeState(of: record, by: 1)
            deleters.append((node, tree.records[record].deleters))
            tree.records[record].deleters = Int32(deleters.count - 1)
            effects.append(Effect(record: record, length: tree.records[record].length))
            rest -= tree.records[record].length
        }
    }

    private mutating func insert(_ bytes: Range<Int>, at position: Int, by node: Node, in history: History) {
        var (cursor, leftByte, leftRecord) = (RecordTree.start, Self.noByte, RecordTree.none)
        if position > 0 {
            let (record, offset) = tree.find(position - 1)
            if offset + 1 < tree.records[record].length { tree.split(record, after: offset + 1) }
            (cursor, leftByte, leftRecord) = (
                tree.cursor(after: record), tree.records[record].start + offset, Int32(record)
            )
        }
        let record = Record(
            start: bytes.lowerBound, length: bytes.count, node: node, leftByte: leftByte,
            leftRecord: leftRecord,
            right: tree.firstKnown(from: cursor))
        let number = tree.insert(record, at: destination(of: record, from: cursor, in: history))
        effects.append(Effect(record: number, length: bytes.count))
    }

    /// Orders a new record among those that others put in the same gap, by the YjsMod rule.
    private func destination(of new: Record, from start: RecordTree.Cursor, in history: History)
        -> RecordTree.Cursor
    {
        var cursor = start
        guard let first = tree.next(&cursor), first != new.right, tree.records[first].leftByte == new.leftByte
        else {
            return start
        }
        var gap: Set<Int32> = [Int32(first)]
        while let record = tree.next(&cursor), record != new.right { gap.insert(Int32(record)) }
        var (destination, isHeld) = (start, false)
        cursor = start
        while let record = tree.next(&cursor), record != new.right {
            let other = tree.records[record]
            if other.leftByte == new.leftByte {
                if other.right == new.right, history.entries[new.node].id < history.entries[other.node].id {
                    break
                }
                isHeld = gap.contains(other.right)
            } else if !gap.contains(other.leftRecord) {
                break
            }
            if !isHeld { destination = cursor }
        }
        return destination
    }
}

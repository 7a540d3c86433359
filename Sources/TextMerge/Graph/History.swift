import Basics

/// Every change of a document, in columns. It holds only changes that were found valid.
struct History {
    struct Entry {
        let id: ChangeID
        let kind: Change.Kind
        let isKeystroke: Bool
        /// The format of the change itself, and the highest among it and its ancestors.
        let rules: MergeRules
        let highestRules: MergeRules
        let clock: FormatClock
        /// The first change of its burst, if it was typed live.
        let burst: Node?
        /// Ranges in `History.edits` and `History.inserted`.
        let edits: Range<Int>
        let inserted: Range<Int>
        /// The length of the text after the change.
        let length: Int
        fileprivate(set) var author: Bytes
        fileprivate(set) var timeMillis: Int64
    }

    private(set) var graph: EventGraph = EventGraph()
    private(set) var entries: [Entry] = []
    private(set) var edits: [Edit] = []
    /// All bytes ever inserted. An offset here is the identity of a byte of text.
    private(set) var inserted: Bytes = []
    private(set) var roots: [Node] = []
    private(set) var copies: [Node: Version] = [:]
    private(set) var marks: [Node: [ConflictMark]] = [:]
    private(set) var verdicts: [Node: Verdicts] = [:]
    /// The last change of each burst, by its first.
    private(set) var burstEnds: [Node: Node] = [:]
    private var burstStarts: [Stamp: Node] = [:]
    private var messages: [Node: Bytes] = [:]
    private var nodes: [ChangeID: Node] = [:]

    var footprintBytes: Int { inserted.count + 24 * edits.count + 200 * entries.count }

    func node(_ id: ChangeID) -> Node? {
        entries.last?.id == id ? entries.count - 1 : nodes[id]
    }

    /// Whether a change was appended twice, for a caller that did not look before each.
    var hasRepeats: Bool {
        entries.last.map { nodes.count < entries.count - 1 || nodes[$0.id] != nil } ?? false
    }

    func nodes(of version: Version) throws -> [Node] {
        try version.heads.map {
            guard let node = node($0) else { throw DocumentError("change \($0) is not in this history") }
            return node
        }
    }

    func version(of nodes: some Sequence<Node>) -> Version {
        Version(nodes.map { entries[$0].id }.sorted())
    }

    /// The merged format of a version, or nil for the empty one.
    func clock(at version: [Node]) -> FormatClock? {
        guard var clock = version.first.map({ entries[$0].clock }) else { return nil }
        for node in version { clock.merge(entries[node].clock) }
        return clock
    }

    /// The rules that merge a version.
    func rules(at version: [Node]) -> MergeRules {
        version.contains { entries[$0].highestRules == .format2 } ? .format2 : .format1
    }

    func stamp(of node: Node) -> Stamp {
        Stamp(
            author: entries[node].author, timeMillis: entries[node].timeMillis, message: messages[node] ?? [])
    }

    func change(_ node: Node) -> Change {
        let entry = entries[node]
        return Change(
            id: entry.id, parents: version(of: graph.parents(of: node)), isRepair: entry.kind == .repair,
            isKeystroke: entry.isKeystroke, rules: entry.rules,
            copyOf: copies[node] ?? .empty, format: entry.clock.format,
            patch: Patch(edits: Array(edits[entry.edits]), inserted: Bytes(inserted[entry.inserted])),
            marks: marks[node] ?? [], verdicts: verdicts[node] ?? Verdicts(), stamp: stamp(of: node))
    }

    /// Orders changes alike on every machine, ancestors first.
    func precedes(_ left: Node, _ right: Node) -> Bool {
        (graph.depth(of: left), entries[left].id) < (graph.depth(of: right), entries[right].id)
    }

    /// The change itself, or for a repair the latest save or root before it.
    func nearestSave(upTo start: Node) -> Node {
        var node = start
        while entries[node].kind == .repair { node = graph.parents(of: node).max(by: precedes)! }
        return node
    }

    mutating func reserve(_ changeCount: Int) {
        entries.reserveCapacity(changeCount)
        nodes.reserveCapacity(changeCount)
        graph.reserve(changeCount)
    }

    mutating func append(_ change: Change, parents: [Node], length: Int) {
        let node = entries.count
        var clock = clock(at: parents) ?? FormatClock(change.format)
        clock.set(change.format)
        // Sharing the bytes with the change before saves an allocation for each change.
        let author =
            node > 0 && entries[node - 1].author == change.author ? entries[node - 1].author : change.author
        let burst = change.isTyped ? burstStarts[change.stamp] ?? node : nil
        if let burst { burstEnds[burst] = node }
        if burst == node { burstStarts[change.stamp] = node }
        entries.append(
            Entry(
                id: change.id, kind: change.kind, isKeystroke: change.isKeystroke, rules: change.rules,
                highestRules: max(change.rules, rules(at: parents)), clock: clock, burst: burst,
                edits: edits.count..<edits.count + change.patch.edits.count,
                inserted: inserted.count..<inserted.count + change.patch.inserted.count, length: length,
                author: author, timeMillis: change.timeMillis))
        if node == 0 {
            (edits, inserted) = (change.patch.edits, change.patch.inserted)
        } else {
            edits += change.patch.edits
            inserted += change.patch.inserted
            nodes[entries[node - 1].id] = node - 1
        }
        graph.append(parents: parents)
        if change.isRoot { roots.append(node) }
        if !change.copyOf.heads.isEmpty { copies[node] = change.copyOf }
        if !change.marks.isEmpty { marks[node] = change.marks }
        if !change.verdicts.isEmpty { verdicts[node] = change.verdicts }
        if !change.message.isEmpty { messages[node] = change.message }
    }

    /// Of two stamps on one root, the earlier is kept.
    mutating func offer(_ stamp: Stamp, forRoot node: Node) {
        guard stamp < self.stamp(of: node) else { return }
        (entries[node].author, entries[node].timeMillis) = (stamp.author, stamp.timeMillis)
        messages[node] = stamp.message.isEmpty ? nil : stamp.message
    }
}

import Basics

/// Every change of a document, in columns. It holds only changes that were found valid.
struct History {
    /// There is one for each keystroke, so its fields are narrow, and ordered to leave no gaps.
    struct Entry {
        let id: ChangeID
        fileprivate(set) var author: Bytes
        fileprivate(set) var timeMillis: Int64
        fileprivate let insertedStart: Int
        fileprivate let insertedCount, editsStart, editsCount, textLength, burstStart: Int32
        fileprivate(set) var clock: FormatClock
        let kind: Change.Kind
        let isKeystroke: Bool
        /// The format of the change itself, and the highest among it and its ancestors.
        let rules: MergeRules
        let highestRules: MergeRules

        /// The first change of its burst, if it was typed live.
        var burst: Node? { burstStart < 0 ? nil : Node(burstStart) }
        /// Ranges in `History.edits` and `History.inserted`.
        var edits: Range<Int> { Int(editsStart)..<Int(editsStart) + Int(editsCount) }
        var inserted: Range<Int> { insertedStart..<insertedStart + Int(insertedCount) }
        /// The length of the text after the change.
        var length: Int { Int(textLength) }
    }

    private static let authorsShared: Int = 8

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
    private var nodes: [ChangeID: Int32] = [:]
    private var latestAuthors: [Bytes] = []
    /// Whether its first change stands for a longer history.
    private(set) var startsMidway: Bool = false
    /// Whether some change but the first is no keystroke.
    private(set) var hasLaterSaves: Bool = false

    init() {}

    /// A history whose root has the id, the format and the text that `node` has in a longer one.
    init(startingAt node: Node, of whole: History, text: Bytes) {
        let entry = whole.entries[node]
        let root = Change(
            id: entry.id, parents: .empty, isRepair: false, isKeystroke: false, rules: entry.highestRules,
            copyOf: .empty, format: entry.clock.format, patch: Patch(inserting: text), marks: [],
            verdicts: Verdicts(), stamp: Stamp(timeMillis: entry.timeMillis))
        append(root, parents: [], length: text.count)
        (entries[0].clock, startsMidway) = (entry.clock, true)
    }

    /// With the room that growing arrays hold spare.
    var footprintBytes: Int { inserted.count + 36 * edits.count + 240 * entries.count }

    func mayRevive(_ node: Node) -> Bool {
        messages[node].map(SaveMark.mayRevive) ?? false
    }

    /// Whether the save is known to have a line that had been removed.
    func isRevival(_ node: Node) -> Bool {
        messages[node]?.elementsEqual(SaveMark.revival.utf8) ?? false
    }

    func node(_ id: ChangeID) -> Node? {
        entries.last?.id == id ? entries.count - 1 : nodes[id].map(Node.init)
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
        if !entries.isEmpty, !change.isKeystroke { hasLaterSaves = true }
        let node = entries.count
        var clock = clock(at: parents) ?? FormatClock(change.format)
        clock.set(change.format)
        let author = shared(change.author)
        let burst = change.isTyped ? burstStarts[change.stamp] ?? node : nil
        if let burst { burstEnds[burst] = node }
        if burst == node { burstStarts[change.stamp] = node }
        entries.append(
            Entry(
                id: change.id, author: author, timeMillis: change.timeMillis, insertedStart: inserted.count,
                insertedCount: Int32(change.patch.inserted.count), editsStart: Int32(edits.count),
                editsCount: Int32(change.patch.edits.count), textLength: Int32(length),
                burstStart: Int32(burst ?? -1), clock: clock, kind: change.kind,
                isKeystroke: change.isKeystroke,
                rules: change.rules, highestRules: max(change.rules, rules(at: parents))))
        if node == 0 {
            (edits, inserted) = (change.patch.edits, change.patch.inserted)
        } else {
            for edit in change.patch.edits { edits.append(edit) }
            inserted += change.patch.inserted
            nodes[entries[node - 1].id] = Int32(node - 1)
        }
        graph.append(parents: parents)
        if change.isRoot { roots.append(node) }
        if !change.copyOf.heads.isEmpty { copies[node] = change.copyOf }
        if !change.marks.isEmpty { marks[node] = change.marks }
        if !change.verdicts.isEmpty { verdicts[node] = change.verdicts }
        if !change.message.isEmpty { messages[node] = change.message }
    }

    /// The same bytes as an earlier change has, if possible, which saves an allocation for each change.
    private mutating func shared(_ author: Bytes) -> Bytes {
        if let known = latestAuthors.last(where: { $0 == author }) { return known }
        if !entries.isEmpty { latestAuthors = latestAuthors.suffix(Self.authorsShared - 1) + [author] }
        return author
    }

    /// Of two stamps on one root, the earlier is kept.
    mutating func offer(_ stamp: Stamp, forRoot node: Node) {
        guard stamp < self.stamp(of: node) else { return }
        (entries[node].author, entries[node].timeMillis) = (stamp.author, stamp.timeMillis)
        messages[node] = stamp.message.isEmpty ? nil : stamp.message
    }
}

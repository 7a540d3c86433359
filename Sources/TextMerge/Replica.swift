import Basics

/// A document's history with the caches that reading it fills.
struct Replica {
    private(set) var history: History = History()
    private(set) var walker: Walker = Walker()
    private var kinship: Kinship = Kinship()
    private var merges: RecentValues<Tidied> = RecentValues(atMost: 4)

    var footprintBytes: Int { 600 + history.footprintBytes + walker.footprintBytes + merges.bytes }

    mutating func reserve(_ changeCount: Int) {
        history.reserve(changeCount)
    }

    /// For each root, the changes that had its text and do not descend from it.
    mutating func twins() -> [Node: [Node]] {
        kinship.update(in: history, walker: &walker)
        return kinship.twins
    }

    /// Checks a change and adds it. Gives false if it was known.
    mutating func apply(_ change: Change) throws -> Bool {
        if let known = history.node(change.id) {
            if change.isRoot { history.offer(change.stamp, forRoot: known) }
            return false
        }
        try add(change, parents: history.nodes(of: change.parents))
        return true
    }

    /// Checks and adds a change that is not known yet.
    mutating func add(_ change: Change, parents: [Node]) throws {
        guard let length = change.patch.length(after: walker.length(at: parents, in: history)) else {
            throw DocumentError("change \(change.id) edits beyond the end of the text")
        }
        guard length <= Patch.maximumTextBytes else {
            throw DocumentError("change \(change.id) makes the text too long")
        }
        history.append(change, parents: parents, length: length)
    }

    /// Records a save on `heads`, after the repair that makes their tidied merge real, if it needs one.
    mutating func save(_ content: Bytes, on heads: [Node], copyOf: Version = .empty, stamp: Stamp) throws
        -> [Change]
    {
        guard stamp.author.count <= Stamp.maximumAuthorBytes, stamp.message.count <= Stamp.maximumMessageBytes
        else {
            throw DocumentError(
                "an author may take \(Stamp.maximumAuthorBytes) bytes and a message \(Stamp.maximumMessageBytes): shorten it"
            )
        }
        let (text, format) = TextFormat.split(content, previous: history.clock(at: heads)?.format)
        guard text.count <= Patch.maximumTextBytes else {
            throw DocumentError("the text is longer than \(Patch.maximumTextBytes) bytes: split it")
        }
        let repair = repair(at: heads)
        let save = Change(
            parents: repair.map { Version([$0.id]) } ?? history.version(of: heads), copyOf: copyOf,
            format: format,
            patch: heads.isEmpty ? Patch(inserting: text) : Patch(from: tidied(at: heads).text, to: text),
            stamp: stamp)
        let changes = repair.map { [$0, save] } ?? [save]
        var isNew = false
        for change in changes { isNew = try apply(change) }
        if isNew, !save.isRoot { walker.remember(text, at: history.entries.count - 1) }
        return changes
    }

    /// The change that turns the raw merge of `heads` into the tidied one, if they differ.
    mutating func repair(at heads: [Node]) -> Change? {
        guard heads.count > 1, let format = history.clock(at: heads)?.format else { return nil }
        let (tidy, raw) = (tidied(at: heads), rawText(at: heads))
        guard !tidy.marks.isEmpty || !tidy.text.matches(raw) else { return nil }
        // A root's time may differ between machines, and a repair's bytes must not.
        let time = heads.map { history.entries[$0] }.filter { $0.kind != .root }.map(\.timeMillis)
            .max()
        return Change(
            parents: history.version(of: heads), isRepair: true, format: format,
            patch: Patch(repairing: raw, to: tidy.text),
            marks: tidy.marks, stamp: Stamp(timeMillis: time ?? 0))
    }

    mutating func rawText(at heads: [Node]) -> Bytes {
        walker.text(at: heads, in: history)
    }

    /// `heads` must be as `EventGraph.reduced` gives them.
    mutating func tidied(at heads: [Node]) -> Tidied {
        guard heads.count > 1 else { return Tidied(text: rawText(at: heads)) }
        if let known = merges.value(at: heads) { return known }
        if heads == history.graph.heads { walker.trim(for: heads, in: history.graph) }
        if history.roots.count > 1, history.graph.criticalNode(of: heads) == EventGraph.origin {
            kinship.update(in: history, walker: &walker)
        }
        let result =
            Tidying.tidy(
                heads, in: history, weave: walker.readableWeave(for: heads, in: history), kinship: kinship)
            ?? Tidied(text: rawText(at: heads))
        merges.remember(result, at: heads, bytes: result.text.count)
        return result
    }

    mutating func content(at heads: [Node]) -> Bytes {
        history.clock(at: heads)?.format.file(of: tidied(at: heads).text) ?? []
    }
}

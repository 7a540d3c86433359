import Basics

/// A document's history with the caches that reading it fills.
struct Replica {
    private static let fewEdits: Int = 256

    private(set) var history: History
    private(set) var walker: Walker = Walker()
    private var kinship: Kinship = Kinship()
    private var merges: RecentValues<Tidied> = RecentValues(atMost: 4)

    init(history: History = History()) {
        self.history = history
    }

    var footprintBytes: Int { 600 + history.footprintBytes + walker.footprintBytes + merges.bytes }

    mutating func reserve(_ changeCount: Int) {
        history.reserve(changeCount)
    }

    mutating func shedCaches() {
        walker.shedCaches()
        merges.shed()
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
        if parents.count > 1, change.patch.edits.count <= Replica.fewEdits { walker.weaveLatest(in: history) }
    }

    /// Records a save on `heads`, after the repair that makes their tidied merge real, if it needs one.
    mutating func save(
        _ content: Bytes, on heads: [Node], copyOf: Version = .empty, stamp: Stamp,
        rules: MergeRules = .format1, settling: Set<Int> = []
    ) throws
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
        let parents = repair.map { Version([$0.id]) } ?? history.version(of: heads)
        let save: Change
        if rules == .format1 || heads.isEmpty {
            let patch = heads.isEmpty ? Patch(inserting: text) : Patch(from: tidied(at: heads).text, to: text)
            save = Change(parents: parents, copyOf: copyOf, format: format, patch: patch, stamp: stamp)
        } else {
            let open = openDisputes(at: heads)
            let left = Set(Standing.all(open, in: text).map(\.dispute.id)).subtracting(settling)
            save = Change(
                parents: parents, rules: .format2, format: format,
                patch: Patch(rewriting: tidied(at: heads).text, to: text),
                verdicts: Verdicts(settled: Set(open.map(\.id)).subtracting(left).sorted()), stamp: stamp)
        }
        let changes = repair.map { [$0, save] } ?? [save]
        var isNew = false
        for change in changes { isNew = try apply(change) }
        if isNew, !save.isRoot { walker.remember(text, at: history.entries.count - 1) }
        return changes
    }

    /// Records a keystroke on `heads`, after a repair as for a save. Unless that is needed, no text is read.
    mutating func type(_ delta: TextDelta, on heads: [Node], format: TextFormat? = nil, stamp: Stamp) throws
        -> [Change]
    {
        guard var format = format ?? history.clock(at: heads)?.format, let patch = Patch(delta.splices) else {
            throw DocumentError("the edits are out of order, or there is no text to edit")
        }
        format.hasFinalNewline = delta.hasFinalNewline
        let repair = repair(at: heads)
        guard delta.splices.last?.range.upperBound ?? 0 <= length(at: heads) else {
            throw DocumentError("an edit lies beyond the end of the text")
        }
        let keystroke = Change(
            parents: repair.map { Version([$0.id]) } ?? history.version(of: heads), isKeystroke: true,
            rules: .format2, format: format, patch: patch, stamp: stamp)
        let changes = repair.map { [$0, keystroke] } ?? [keystroke]
        for change in changes { _ = try apply(change) }
        return changes
    }

    /// The length of the tidied text.
    mutating func length(at heads: [Node]) -> Int {
        TypedMerge(heads, in: history).isAllTyped
            ? walker.length(at: heads, in: history) : tidied(at: heads).text.count
    }

    /// The edits that lead from the tidied text of one version to that of a later one.
    mutating func splices(from old: [Node], to new: [Node]) -> [Splice] {
        guard old != new else { return [] }
        if old.count == 1, new.count == 1, history.graph.soleParent(of: new[0]) == old[0],
            history.entries[new[0]].isKeystroke, let splices = history.change(new[0]).patch.splices
        {
            return splices
        }
        var isTyped = [old, new].allSatisfy { TypedMerge($0, in: history).isAllTyped }
        history.graph.difference(new, old) { node, _ in isTyped = isTyped && history.entries[node].isKeystroke
        }
        return isTyped
            ? walker.splices(from: old, to: new, in: history)
            : Splice.between(tidied(at: old).text, and: tidied(at: new).text)
    }

    /// The change that turns the raw merge of `heads` into the tidied one, if they differ.
    mutating func repair(at heads: [Node]) -> Change? {
        guard !TypedMerge(heads, in: history).isAllTyped, let format = history.clock(at: heads)?.format else {
            return nil
        }
        let (tidy, raw) = (tidied(at: heads), rawText(at: heads))
        guard !tidy.marks.isEmpty || !tidy.verdicts.isEmpty || !tidy.text.matches(raw) else { return nil }
        guard history.rules(at: heads) == .format1 else { return format2Repair(at: heads, to: tidy) }
        return Change(
            parents: history.version(of: heads), isRepair: true, format: format,
            patch: Patch(repairing: raw, to: tidy.text),
            marks: tidy.marks, stamp: repairStamp(at: heads))
    }

    /// The change that makes the format 2 merge of `heads` a version of its own, even if it has no edits.
    mutating func format2Repair(at heads: [Node]) -> Change? {
        let isTidied = heads.count < 2 || history.rules(at: heads) == .format2
        return format2Repair(at: heads, to: isTidied ? tidied(at: heads) : merge(heads, under: .format2))
    }

    private mutating func format2Repair(at heads: [Node], to tidy: Tidied) -> Change? {
        guard let format = history.clock(at: heads)?.format else { return nil }
        return Change(
            parents: history.version(of: heads), isRepair: true, rules: .format2, format: format,
            patch: Patch(tidying: rawText(at: heads), to: tidy.text), verdicts: tidy.verdicts,
            stamp: repairStamp(at: heads))
    }

    /// A root's time may differ between machines, and a repair's bytes must not.
    private func repairStamp(at heads: [Node]) -> Stamp {
        Stamp(
            timeMillis: heads.map { history.entries[$0] }.filter { $0.kind != .root }.map(\.timeMillis).max()
                ?? 0)
    }

    /// Those that repairs have recorded and no save has settled, and those of the merge of `heads` itself.
    mutating func openDisputes(at heads: [Node]) -> [Dispute] {
        history.openDisputes(at: heads, asOf: heads)
            + (heads.count > 1 ? tidied(at: heads).verdicts.disputes : [])
    }

    mutating func rawText(at heads: [Node]) -> Bytes {
        walker.text(at: heads, in: history)
    }

    /// `heads` must be as `EventGraph.reduced` gives them.
    mutating func tidied(at heads: [Node]) -> Tidied {
        guard heads.count > 1 else { return Tidied(text: rawText(at: heads)) }
        if let known = merges.value(at: heads) { return known }
        let result = merge(heads, under: history.rules(at: heads))
        merges.remember(result, at: heads, bytes: result.text.count)
        return result
    }

    private mutating func merge(_ heads: [Node], under rules: MergeRules) -> Tidied {
        if heads == history.graph.heads { walker.trim(for: heads, in: history.graph) }
        let typed = TypedMerge(heads, in: history)
        if typed.stands(in: walker.readableWeave(for: heads, in: history)) {
            return Tidied(text: rawText(at: heads))
        }
        if history.roots.count > 1, history.graph.criticalNode(of: heads) == EventGraph.origin {
            kinship.update(in: history, walker: &walker)
        }
        if rules == .format2 {
            var folding = Folding(
                heads, in: history, weave: walker.readableWeave(for: heads, in: history), kinship: kinship)
            walker.shedIfLarge()
            var tidy = folding.tidy()
            guard typed.mayFallBackOnRaw, case let raw = rawText(at: heads),
                Echoes.areIn(
                    tidy.text, beyond: raw,
                    open: tidy.verdicts.disputes + history.openDisputes(at: heads, asOf: heads)
                        + history.markedDisputes(at: heads)),
                !(typed.savesHaveCrossed && !folding.echoes.isEmpty && folding.hasSpareLetters(raw))
            else {
                tidy.verdicts.disputes += folding.echoes
                return tidy
            }
            return Tidied(text: raw)
        }
        return Tidying.tidy(
            heads, in: history, weave: walker.readableWeave(for: heads, in: history), kinship: kinship)
            ?? Tidied(text: rawText(at: heads))
    }

    mutating func content(at heads: [Node]) -> Bytes {
        history.clock(at: heads)?.format.file(of: tidied(at: heads).text) ?? []
    }
}

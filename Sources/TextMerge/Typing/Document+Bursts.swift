import Basics

/// What a person calls one version: a save, or a burst of typing. A repair is a step too, though nobody's.
package struct Step {
    /// Of a burst, the last change, whose id names it.
    package let change: Change
    /// The steps that it began on. Two bursts that were typed side by side may each have seen part of the other.
    package let origins: [ChangeID]
    /// How many bytes of text it puts in and takes out.
    package fileprivate(set) var extent: (added: Int, removed: Int)
    /// The start of what it puts in.
    package fileprivate(set) var firstInsertion: ArraySlice<UInt8>
}

extension Change {
    /// The message of the saves that stand for keystrokes in format 1, which has none.
    package static let typingMessage: String = "typing"

    /// Whether it is part of a burst: all such changes with one author and one time.
    package var isTyped: Bool {
        isKeystroke
            || (!stamp.message.isEmpty && kind == .save && message.elementsEqual(Change.typingMessage.utf8))
    }
}

extension History {
    /// The node itself, unless it is part of a burst.
    func endOfBurst(_ node: Node) -> Node {
        entries[node].burst.flatMap { burstEnds[$0] } ?? node
    }
}

extension Document {
    private static let insertionBytes: Int = 256

    /// The whole history, each step after those that it began on.
    package var steps: [Step] {
        let history = history
        var (steps, indices) = ([Step](), [Node: Int]())
        for node in history.entries.indices {
            if let burst = history.entries[node].burst, let index = indices[burst] {
                add(node, to: &steps[index])
            } else {
                if history.entries[node].burst != nil { indices[node] = steps.count }
                steps.append(step(startingAt: node))
            }
        }
        return steps
    }

    /// The last changes of the latest `count` saves and bursts, newest first. Nil unless there are more, and each was made
    /// on the one before it, so that their order is beyond doubt.
    /// - Complexity: O(n) in their changes, however long the history is.
    package func latestSteps(_ count: Int) -> [Change]? {
        let history = history
        guard history.graph.heads.count == 1, count < history.entries.count else { return nil }
        var (ends, node) = ([Node](), history.graph.heads[0])
        while ends.count <= count {
            let end = node
            guard history.endOfBurst(end) == end else { return nil }
            while true {
                let entry = history.entries[node]
                guard entry.kind == .save, entry.burst == history.entries[end].burst,
                    let parent = history.graph.soleParent(of: node)
                else { return nil }
                defer { node = parent }
                if entry.burst ?? node == node { break }
            }
            ends.append(end)
        }
        return ends.dropLast().map(history.change)
    }

    /// The step that a change is part of.
    package func step(with id: ChangeID) -> Step? {
        let history = history
        guard let node = history.node(id) else { return nil }
        let first = history.entries[node].burst ?? node
        var step = step(startingAt: first)
        for later in (first...history.endOfBurst(node)).dropFirst()
        where history.entries[later].burst == first {
            add(later, to: &step)
        }
        return step
    }

    /// The id of the step that a change is part of.
    package func stepID(of id: ChangeID) -> ChangeID {
        history.node(id).map { history.entries[history.endOfBurst($0)].id } ?? id
    }

    /// The changes of all bursts whose ids match. Each has named its burst for a moment.
    package func typedChanges(where matches: (ChangeID) -> Bool) -> [Change] {
        let history = history
        return history.entries.indices.filter {
            history.entries[$0].burst != nil && matches(history.entries[$0].id)
        }.map(history.change)
    }

    /// The version that a change was made on, or that its burst began on.
    package func start(of change: Change) -> Version {
        let first = history.node(change.id).flatMap { history.entries[$0].burst }
        return origin(of: first.map(history.change) ?? change)
    }

    /// The content at a change, had it not been made. What others typed during a burst stays.
    package func content(without change: Change) throws -> Bytes {
        guard change.isTyped, let node = history.node(change.id),
            let format = history.clock(at: try heads(of: start(of: change)))?.format
        else { return try content(at: origin(of: change)) }
        return format.file(of: text(withoutBurstUpTo: node))
    }

    func text(withoutBurstUpTo node: Node) -> Bytes {
        let history = history
        let first = history.entries[node].burst ?? node
        let base = history.graph.criticalNode(of: history.graph.parents(of: first) + [node])
        var weave = Weave(holding: [node], from: base, in: history)
        if base != EventGraph.origin { weave.baseText = storage.replica.rawText(at: [base]) }
        func isOwn(_ change: Node) -> Bool { change > base && history.entries[change].burst == first }
        var text = Bytes()
        weave.forEachStrand(seenBy: history.graph.holders([[node]], after: base)) { strand in
            guard !isOwn(weave.inserter(of: strand)), weave.deleters(of: strand).allSatisfy(isOwn) else {
                return true
            }
            let (source, range) = weave.locate(strand.bytes, in: history)
            text.append(range, of: source)
            return true
        }
        return text.isEmpty || text.last == newline ? text : text + [newline]
    }

    private func step(startingAt node: Node) -> Step {
        let (history, first) = (history, history.change(node))
        let end = history.endOfBurst(node)
        return Step(
            change: end == node ? first : history.change(end), origins: origin(of: first).heads.map(stepID),
            extent: first.extent, firstInsertion: first.firstInsertion)
    }

    private func add(_ node: Node, to step: inout Step) {
        let (history, entry) = (history, history.entries[node])
        step.extent.added += entry.inserted.count
        step.extent.removed += history.edits[entry.edits].reduce(0) { $0 + $1.deleted }
        if step.firstInsertion.count < Self.insertionBytes {
            step.firstInsertion += history.inserted[entry.inserted].prefix(Self.insertionBytes)
        }
    }
}

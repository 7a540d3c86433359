import Basics

/// A *tail* is the end of a long history: one change that stands for all before it, and the keystrokes since.
///
/// Every one of those descends from that change, and keystrokes merge without tidying, so nothing earlier has a say in
/// their texts. A note that is typed in for days then takes little memory. A tail may be asked only about versions that
/// it `holds`, and given only changes that it `canTake`.
///
/// A *chain* is a tail with saves, each made on the change before it. It has no merge, and takes only what `canFollow`.
extension Document {
    package var isTail: Bool { history.startsMidway }

    package var isChain: Bool { isTail && history.hasLaterSaves }

    package var changeCount: Int { history.entries.count }

    package func holds(_ version: Version) -> Bool {
        hasHeads(of: version) && !(isTail && version == .empty)
    }

    /// As `holds`, but always true of the empty version.
    package func hasHeads(of version: Version) -> Bool {
        version.heads.allSatisfy(contains)
    }

    /// True unless this is a tail, and one of the changes needs what came before it.
    package func canTake(_ changes: [Change]) -> Bool {
        guard isTail else { return true }
        guard !isChain else { return false }
        var taken: Set<ChangeID> = []
        return changes.allSatisfy { change in
            defer { taken.insert(change.id) }
            return change.isKeystroke
                && change.parents.heads.allSatisfy { taken.contains($0) || contains($0) }
        }
    }

    /// Whether this is a chain, and each of the changes that it lacks goes on from the one before.
    package func canFollow(_ changes: [Change]) -> Bool {
        var last = version
        return isChain
            && changes.filter { !contains($0.id) }.allSatisfy { change in
                defer { last = Version([change.id]) }
                return change.parents == last && !change.isRepair && change.verdicts.isEmpty
            }
    }

    /// The changes of a tail, without the one that stands for the rest.
    package var tailChanges: [Change] { history.entries.indices.dropFirst().map(history.change) }

    /// The shortest tail that holds these versions and the latest `count` changes. Nil if that would be more than half of
    /// the history, or have other changes than keystrokes, or lose a conflict.
    package func tail(holding versions: [Version], andLatest count: Int) -> Document? {
        let history = history
        guard count < history.entries.count, let held = try? versions.flatMap(history.nodes) else {
            return nil
        }
        let start = history.graph.criticalNode(
            of: history.graph.heads + [history.entries.count - 1 - count] + held)
        let rest = start + 1..<history.entries.count
        return history.entries[rest].allSatisfy(\.isKeystroke) ? tail(after: start) : nil
    }

    /// The chain of the latest `count` changes. Nil if they are none, or as for `tail`.
    package func chain(ofLatest count: Int) -> Document? {
        let (history, start) = (history, changeCount - 1 - count)
        guard start > 0, history.graph.heads.count == 1, case let rest = start + 1..<changeCount,
            rest.allSatisfy({
                history.graph.soleParent(of: $0) == $0 - 1 && history.entries[$0].kind == .save
            }),
            !history.entries[rest].allSatisfy(\.isKeystroke)
        else { return nil }
        return tail(after: start)
    }

    private func tail(after start: Node) -> Document? {
        let (history, rest) = (history, start + 1..<changeCount)
        guard rest.count <= start, !hasMarks, history.openDisputes(at: [start], asOf: [start]).isEmpty else {
            return nil
        }
        var tail = Document()
        tail.storage.replica = Replica(
            history: History(startingAt: start, of: history, text: storage.replica.rawText(at: [start])))
        for node in rest {
            guard (try? tail.apply(history.change(node))) == true else { return nil }
        }
        return tail
    }
}

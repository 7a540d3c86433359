import Basics
import NoteStore
import SyncCore
import TextMerge

/// Whether two nodes are really one note, and making them so.
extension Ledger {

    /// Whether two rivals are one note that was started twice, or a note and a copy of it. Notes that both
    /// came to the path by renaming never are.
    /// - Parameter byLikeness: Whether it is enough that their texts are alike.
    package func areOne(_ one: Entry, _ other: Entry, byLikeness: Bool) throws -> Bool {
        guard one.tie == nil, other.tie == nil, one.node.blob == other.node.blob else { return false }
        if one.isAttachment { return true }
        // While a lost history is not all back, the rename that parted them may be among what is missing.
        if try [one, other].contains(where: { try document(of: $0).lacksAnOrigin }) {
            return try areCopies(one, other)
        }
        func directory(of entry: Entry) -> ID { entry.node.place(in: tree)?.directory ?? .zero }
        // A note that a sidecar has brought back at another path was renamed, though the record may be yet to come.
        func isRenamed(_ entry: Entry) -> Bool {
            entry.node.isRenamed || Set(entry.node.birthplaces.compactMap(tree.path)).count > 1
        }
        let moved = [one, other].count { isRenamed($0) || tree.hasMoved(directory(of: $0)) }
        let shareDirectory = directory(of: one) == directory(of: other)
        let renamed = [one, other].count(where: isRenamed)
        if moved == 0 || (shareDirectory && renamed == 0) { return true }
        return try moved == 1 && ((byLikeness && haveRelatedText(one, other)) || areCopies(one, other))
    }

    /// A note that was renamed to a name may only look like the one that was made there, while that is an exact copy of a
    /// third, which has left the name. Returns the copy and its original.
    package func closerPair(than one: Entry, _ other: Entry, among leavers: Leavers) throws -> (Entry, Entry)?
    {
        func areKin(_ one: Entry, _ other: Entry) throws -> Bool {
            // Equal files are one change.
            try document(of: one).changes(since: .empty).filter { $0.parents == .empty }.map(\.id).contains(
                where: document(of: other).contains) || areCopies(one, other)
        }
        guard one.isNote, one.node.isRenamed != other.node.isRenamed, try !areKin(one, other) else {
            return nil
        }
        let copy = one.node.isRenamed ? other : one
        guard let name = copy.wanted else { return nil }
        return try leavers.notes(thatLeft: name).first { try $0.disk.intent == nil && areKin(copy, $0) }.map {
            (copy, $0)
        }
    }

    package func haveRelatedText(_ one: Entry, _ other: Entry) throws -> Bool {
        try areRelated(NoteText.plain(content(of: one)), NoteText.plain(content(of: other)))
    }

    /// Whether one of two notes began as a version of the other.
    package func areCopies(_ one: Entry, _ other: Entry) throws -> Bool {
        var both = try document(of: one)
        let repeatedAlready = try both.repeatedRoots.union(document(of: other).repeatedRoots)
        try Ledger.trusting { try both.merge(document(of: other)) }
        return try both.repeatedRoots.subtracting(repeatedAlready).contains { root in
            try Ledger.trusting { try !both.content(at: Version([root])).isEmpty }
        }
    }

    /// Whether all that keeps a deleted note alive is our own unedited copy of a version that was deleted.
    package func livesOnlyAsCopy(_ entry: Entry) throws -> Bool {
        guard entry.isLive, entry.isNote, entry.tie == nil, entry.node.deletion != nil else { return false }
        let document = try document(of: entry)
        let heads = entry.node.unburiedHeads.compactMap(document.change)
        return heads.allSatisfy { $0.parents == .empty && $0.author == context.machine.id.bytes }
            && document.repeatedRoots.isSuperset(of: heads.map(\.id))
    }

    /// Makes two nodes one, unless that would give a guest text from the other. Returns whether it did.
    package func uniteIfSafe(_ one: Entry, _ other: Entry) throws -> Bool {
        for (note, shared) in one.id < other.id
            ? [(one, other), (other, one)] : [(other, one), (one, other)]
        where try wouldShare(content(of: note), through: shared) {
            try keepApart(note, from: shared)
            return false
        }
        let audiences = [one, other].map { borders.shares(holding: $0).map(\.id) }
        guard
            try audiences[0] == audiences[1]
                || (one.wanted == other.wanted && content(of: one) == content(of: other))
        else { return false }
        try unite(one, other)
        try raiseRules(of: principal(of: one))
        return true
    }

    func unite(_ one: Entry, _ other: Entry) throws {
        try add(.node(max(one.id, other.id), .join(min(one.id, other.id))))
    }
}

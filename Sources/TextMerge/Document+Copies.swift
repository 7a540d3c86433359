import Basics

extension Document {
    /// The roots that only repeat a version from elsewhere in the history, as an old copy of the file does.
    /// Of two that repeat each other, the later. A file that went back from a known version is a save.
    package var repeatedRoots: Set<ChangeID> {
        let history = history
        guard history.roots.count > 1 else { return [] }
        func seniority(_ root: Change) -> (Int, Int64, ChangeID) {
            (root.copyOf.heads.count, root.timeMillis, root.id)
        }
        let twins = storage.replica.twins()
        let repeated = history.roots.filter { node in
            guard let root = change(history.entries[node].id) else { return false }
            var others = (twins[node] ?? []).compactMap { change(history.entries[$0].id) }
            if case let origin = origin(of: root), origin != .empty {
                if case let own = try? content(at: Version([root.id])), (try? content(at: origin)) != own {
                    let older = Set(changes(in: origin, notIn: .empty).map(\.id))
                    // A twin may only have been made on this text, and then no other save shows it.
                    others.removeAll { older.contains($0.id) || (try? content(at: Version([$0.id]))) != own }
                    // Nor does a merge, or a root that is itself left out as the copy of one.
                    others.removeAll {
                        let copied = self.origin(of: $0)
                        let isMerge =
                            copied.heads.count > 1 || copied.heads.first.flatMap(change)?.isRepair == true
                        return $0.isRepair || ($0.isRoot && isMerge && (try? content(at: copied)) == own)
                    }
                } else if origin.heads.count > 1 {
                    return true
                }
            }
            return others.contains { !$0.isRoot || seniority($0) < seniority(root) }
        }
        return Set(repeated.map { history.entries[$0].id })
    }

    /// The heads that are roots by `author`, and began as a version which is here too.
    package func copiedHeads(by author: Bytes) -> [(id: ChangeID, origin: Version)] {
        history.graph.heads.compactMap { node in
            guard history.entries[node].author == author, let origin = history.copies[node],
                hasHeads(of: origin)
            else { return nil }
            return (history.entries[node].id, origin)
        }
    }

    /// The one of `copiedHeads` whose origin has all the other heads. Nothing has happened beside it, so its text is the right
    /// merge.
    package func copyAheadOfAll(by author: Bytes) -> Version? {
        copiedHeads(by: author).filter { copy in
            changes(in: Version(version.heads.filter { $0 != copy.id }), notIn: copy.origin).isEmpty
        }.map(\.id).min().map { Version([$0]) }
    }

    /// Whether some root began as a version that is not here.
    package var lacksAnOrigin: Bool {
        history.copies.values.contains { !hasHeads(of: $0) }
    }

    /// Whether the change is such a root.
    package func lacksOrigin(of change: Change) -> Bool {
        !hasHeads(of: change.copyOf)
    }

    /// What a change was made on: its parents, or for a root the version that it is known to have begun as.
    package func origin(of change: Change) -> Version {
        change.isRoot && hasHeads(of: change.copyOf) ? change.copyOf : change.parents
    }
}

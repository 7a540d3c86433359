import Basics

extension Document {
    /// The latest save whose bytes are exactly `content`. Only the latest few of the same length are compared.
    package func save(withContent content: Bytes) -> Version? {
        let (history, length) = (history, TextFormat.split(content, previous: nil).text.count)
        return history.entries.reversed().lazy.filter { $0.length == length }.prefix(64).map {
            Version([$0.id])
        }
        .first { (try? self.content(at: $0)) == content }
    }

    /// Whether a change is a root that began as a version of this very history, or is an ancestor of such a version.
    /// That is so when a machine has lost its history and found it again.
    package func isKnownCopy(_ change: Change) -> Bool {
        change.copyOf != .empty || repeatedRoots.contains(change.id)
            || history.copies.values.contains { origin in
                changes(in: origin, notIn: .empty).contains { $0.id == change.id }
            }
    }
}

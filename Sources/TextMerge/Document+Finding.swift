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

    /// Whether a change is a root that began as a version of this very history, or an ancestor of the version that
    /// a root by `author` began as. Such roots are made when a machine has lost its history.
    package func isKnownCopy(_ change: Change, to author: Bytes) -> Bool {
        let history = history
        return change.copyOf != .empty || repeatedRoots.contains(change.id)
            || history.copies.contains { root, origin in
                history.entries[root].author == author
                    && changes(in: origin, notIn: .empty).contains { $0.id == change.id }
            }
    }
}

import Basics

extension Document {
    /// The latest save whose bytes are exactly `content`. Only the latest few of the same length are compared.
    package func save(withContent content: Bytes) -> Version? {
        let (history, length) = (history, TextFormat.split(content, previous: nil).text.count)
        return history.entries.indices.reversed().lazy
            .filter { history.entries[$0].length == length && history.endOfBurst($0) == $0 }.prefix(64)
            .map { history.version(of: [$0]) }.first { (try? self.content(at: $0)) == content }
    }

    /// The latest of some versions that reads as `content` does, whatever the encoding and line ends of each. Only the
    /// latest few of the same length are compared.
    /// - Parameter versions: Oldest first. Nil for the version after each change.
    package func version(among versions: [Version]? = nil, readingAs content: Bytes) -> Version? {
        let (plain, length) = (NoteText.plain(content), TextFormat.split(content, previous: nil).text.count)
        let all = versions ?? history.entries.filter { $0.length == length }.map { Version([$0.id]) }
        // A merge of keystrokes may lack the newline that ends every other text.
        return all.reversed().lazy.filter { (length - 1...length).contains((try? self.length(at: $0)) ?? -2) }
            .prefix(64)
            .first { (try? NoteText.plain(self.content(at: $0))) == plain }
    }

    /// A root that began as `version`, which this history may lack.
    package func root(copying version: Version) -> Version? {
        history.copies.filter { $0.value == version }.keys.min().map { history.version(of: [$0]) }
    }

    /// Whether a change is a root that began as a version of this very history, or an ancestor of the version that
    /// a root by `author` began as. Such roots are made when a machine has lost its history.
    /// Only the copies that `version` goes back to count for the latter. Any other may be of a note that was joined with this one.
    package func isKnownCopy(_ change: Change, to author: Bytes, at version: Version) -> Bool {
        guard change.copyOf == .empty, !repeatedRoots.contains(change.id) else { return true }
        let history = history
        var copies = history.copies.filter { history.entries[$0.key].author == author }
        var sources = [version]
        while let source = sources.popLast() {
            for (root, origin) in copies where changes(in: history.version(of: [root]), notIn: source).isEmpty
            {
                if changes(in: origin, notIn: .empty).contains(where: { $0.id == change.id }) { return true }
                copies[root] = nil
                sources.append(origin)
            }
        }
        return false
    }
}

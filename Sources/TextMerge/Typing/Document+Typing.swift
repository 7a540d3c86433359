import Basics

/// Editing by keystrokes. As long as they meet only each other, none of this costs more in a long text.
extension Document {
    /// Records a keystroke by someone who had `base`.
    /// - Parameter timeMillis: When its burst began. One author's keystrokes with one time are one burst.
    /// - Returns: The changes to pass on, already applied, as for a save.
    package mutating func type(_ delta: TextDelta, on base: Version, author: Bytes, timeMillis: Int64) throws
        -> [Change]
    {
        let heads = try heads(of: base)
        return try ownStorage().replica.type(
            delta, on: heads, stamp: Stamp(author: author, timeMillis: timeMillis))
    }

    /// Records, as a keystroke by nobody, whatever leads from `base` to `content`.
    package mutating func type(_ content: Bytes, on base: Version) throws -> Change {
        let heads = try heads(of: base)
        let (new, format) = TextFormat.split(content, previous: history.clock(at: heads)?.format)
        let delta = TextDelta(
            Splice.between(try text(at: base), and: new), hasFinalNewline: format.hasFinalNewline)
        let changes = try ownStorage().replica.type(
            delta, on: heads, format: format, stamp: Stamp(timeMillis: 0))
        return changes[changes.count - 1]
    }

    /// What leads from a version to a later one. From the empty version, it is the whole text.
    package func delta(from old: Version, to new: Version) throws -> TextDelta {
        let (start, end) = try (heads(of: old), heads(of: new))
        let splices =
            start.isEmpty ? [Splice(0..<0, try text(at: new))] : storage.replica.splices(from: start, to: end)
        return TextDelta(splices, hasFinalNewline: history.clock(at: end)?.format.hasFinalNewline ?? true)
    }

    /// The text that a `TextDelta` counts in.
    package func text(at version: Version) throws -> Bytes {
        storage.replica.tidied(at: try heads(of: version)).text
    }

    package func length(at version: Version) throws -> Int {
        storage.replica.length(at: try heads(of: version))
    }
}

import Basics

/// The history of one text file, from which any of its versions can be read.
///
/// Documents that hold the same changes have the same content, in whatever order the changes came. Content is a
/// file's exact bytes, in any encoding. A document is a value, but reading it fills caches that its copies share,
/// so it is not `Sendable`: pass changes or `saved()` between threads.
public struct Document {
    /// Copies of a document share one of these until either changes.
    final class Storage {
        var replica: Replica

        init(_ replica: Replica) {
            self.replica = replica
        }
    }

    private(set) var storage: Storage = Storage(Replica())

    /// A document with no changes and no content.
    public init() {}

    var history: History { storage.replica.history }

    /// The changes that no other descends from.
    public var version: Version { history.version(of: history.graph.heads) }

    /// The rules that merge the current version.
    public var rules: MergeRules { history.rules(at: history.graph.heads) }

    /// The merge of all changes.
    public var content: [UInt8] { storage.replica.content(at: history.graph.heads) }

    /// The content as of any version. Throws if one of its heads is unknown.
    public func content(at version: Version) throws -> [UInt8] {
        storage.replica.content(at: try heads(of: version))
    }

    /// Records that someone who had `base`, or else the current version, saved `content`.
    ///
    /// - Returns: The changes to pass on, already applied: a repair if `base` is a merge that needed tidying, and
    ///   then the save, even if it alters nothing. The content at the save is exactly `content`.
    @discardableResult
    public mutating func change(
        to content: [UInt8], on base: Version? = nil, author: [UInt8], timeMillis: Int64,
        message: [UInt8] = []
    ) throws -> [Change] {
        try change(
            to: content, on: base, author: author, timeMillis: timeMillis, message: message, rules: .format1)
    }

    /// As `change(to:on:author:timeMillis:message:)`, which writes format 1, but in the format of `rules`.
    ///
    /// A root is always of format 1, and a repair is of the format that merged `base`.
    /// - Parameter settling: Conflicts that this save ends, even if it leaves their lines as they are. Naming one that
    ///   a format 2 merge found makes the save format 2, as its history is already.
    @discardableResult
    public mutating func change(
        to content: [UInt8], on base: Version? = nil, author: [UInt8], timeMillis: Int64,
        message: [UInt8] = [], rules: MergeRules, settling: [Conflict] = []
    ) throws -> [Change] {
        let (heads, settled) = (
            try base.map(heads) ?? history.graph.heads, Set(settling.compactMap(\.disputeID))
        )
        let rules = settled.isEmpty ? rules : max(rules, history.rules(at: heads))
        return try ownStorage().replica.save(
            content, on: heads, stamp: Stamp(author: author, timeMillis: timeMillis, message: message),
            rules: rules, settling: settled)
    }

    /// Merges the current heads under format 2, and records the result as a repair: a change with no author, which is
    /// the same on every machine that has these heads.
    ///
    /// This raises a history to format 2 without a save, which may alter the content if it has several heads. It also
    /// spares whoever loads the history from merging them again.
    /// - Returns: The change to pass on, already applied. Nil if there is no change yet, or one head in format 2.
    @discardableResult
    public mutating func recordMerge() throws -> Change? {
        let heads = history.graph.heads
        guard heads.count > 1 || rules == .format1, let repair = storage.replica.format2Repair(at: heads)
        else { return nil }
        try apply(repair)
        return repair
    }

    /// Adds a root for a file that began as `copyOf`. Once that version is known, it is the base for merging the root.
    package mutating func addRoot(_ content: Bytes, copyOf: Version, author: Bytes, timeMillis: Int64) throws
        -> Change
    {
        try ownStorage().replica.save(
            content, on: [], copyOf: copyOf, stamp: Stamp(author: author, timeMillis: timeMillis))[0]
    }

    /// Adds a change from elsewhere. Throws, altering nothing, if a parent is unknown or an edit does not fit.
    ///
    /// - Returns: False if the change was known. A known root still takes the earlier of the two authors and times.
    @discardableResult
    public mutating func apply(_ change: Change) throws -> Bool {
        try ownStorage().replica.apply(change)
    }

    public func contains(_ id: ChangeID) -> Bool {
        storage.replica.history.node(id) != nil
    }

    public func change(_ id: ChangeID) -> Change? {
        history.node(id).map(history.change)
    }

    /// The changes that `version` lacks, parents first. Heads that are unknown here are ignored.
    public func changes(since version: Version) -> [Change] {
        changes(in: self.version, notIn: version)
    }

    package func changes(in version: Version, notIn other: Version) -> [Change] {
        let history = history
        var nodes: [Node] = []
        history.graph.difference(version.heads.compactMap(history.node), other.heads.compactMap(history.node))
        {
            if $1 { nodes.append($0) }
        }
        return nodes.reversed().map(history.change)
    }

    /// An independent copy, which is what assignment gives too.
    public func fork() -> Document { self }

    /// Adds all the changes of `other`.
    public mutating func merge(_ other: Document) throws {
        let theirs = other.history
        for node in theirs.entries.indices
        where theirs.entries[node].kind == .root || !contains(theirs.entries[node].id) {
            try apply(theirs.change(node))
        }
    }

    /// Roughly how much memory the document takes.
    package var footprintBytes: Int { storage.replica.footprintBytes }

    /// Gives up all that only speeds reading, but for the latest texts.
    package func shedCaches() {
        storage.replica.shedCaches()
    }

    /// The text of the current version before any tidying and encoding.
    package var rawText: Bytes { storage.replica.rawText(at: history.graph.heads) }

    /// The same version, without the heads that others descend from.
    package func reduced(_ version: Version) throws -> Version {
        history.version(of: try heads(of: version))
    }

    func heads(of version: Version) throws -> [Node] {
        history.graph.reduced(try history.nodes(of: version))
    }

    mutating func ownStorage() -> Storage {
        if !isKnownUniquelyReferenced(&storage) { storage = Storage(storage.replica) }
        return storage
    }
}

import Basics

/// One step in a document's history: a save, a keystroke, or a repair that makes a tidied merge real.
///
/// A change with no parents is a root. Its id depends on its content alone, so a file that two machines
/// import is one change.
public struct Change: Sendable {
    public internal(set) var id: ChangeID
    /// The version that the change was made on.
    public internal(set) var parents: Version
    /// Empty for a repair.
    public var author: [UInt8] { stamp.author }
    /// Milliseconds since 1970 by the author's clock. It never decides anything about text.
    public var timeMillis: Int64 { stamp.timeMillis }
    public var message: [UInt8] { stamp.message }
    /// Whether this is a merge's tidying, which has no author and is the same on every machine.
    public internal(set) var isRepair: Bool
    /// Whether it is a save of one edit in a live editor. Keystrokes merge with each other without tidying.
    public internal(set) var isKeystroke: Bool
    /// The format that it is written in. A root is always of format 1.
    public internal(set) var rules: MergeRules

    /// For a root, the version that it began as, in a history that its author had lost.
    var copyOf: Version
    var format: TextFormat
    var patch: Patch
    /// For a format 1 repair, the places where it kept both versions.
    var marks: [ConflictMark]
    /// Empty in format 1.
    var verdicts: Verdicts
    var stamp: Stamp

    var isRoot: Bool { parents.heads.isEmpty }
}

extension Change {
    /// Makes a change and derives its id.
    init(
        parents: Version, isRepair: Bool = false, isKeystroke: Bool = false, rules: MergeRules = .format1,
        copyOf: Version = .empty,
        format: TextFormat, patch: Patch,
        marks: [ConflictMark] = [], verdicts: Verdicts = Verdicts(), stamp: Stamp
    ) {
        self.init(
            id: ChangeID(.zero), parents: parents, isRepair: isRepair, isKeystroke: isKeystroke, rules: rules,
            copyOf: copyOf,
            format: format,
            patch: patch,
            marks: marks, verdicts: verdicts, stamp: stamp)
        id = ChangeID(ID(hashing: encoded(withStamp: !isRoot)))
    }

    /// How many bytes of text it puts in and takes out.
    package var extent: (added: Int, removed: Int) {
        (patch.inserted.count, patch.edits.reduce(0) { $0 + $1.deleted })
    }

    /// The first run of text that it puts in.
    package var firstInsertion: ArraySlice<UInt8> {
        patch.inserted.prefix(patch.edits.first { $0.inserted > 0 }?.inserted ?? 0)
    }

    /// A save of given edits to UTF-8 text, for replaying recorded histories.
    package init(parents: Version, patch: Patch, author: Bytes) {
        self.init(
            parents: parents, format: TextFormat(), patch: patch, stamp: Stamp(author: author, timeMillis: 0))
    }
}

/// Who made a change, when and why. Stamps order by time, then author, then message.
struct Stamp: Comparable, Hashable {
    static let maximumAuthorBytes: Int = 1024
    static let maximumMessageBytes: Int = 65_536

    var author: Bytes = []
    var timeMillis: Int64
    var message: Bytes = []

    static func < (left: Stamp, right: Stamp) -> Bool {
        if left.timeMillis != right.timeMillis { return left.timeMillis < right.timeMillis }
        if left.author != right.author { return left.author.lexicographicallyPrecedes(right.author) }
        return left.message.lexicographicallyPrecedes(right.message)
    }
}

/// Why a document refused a request. It is unchanged.
public struct DocumentError: Error, Equatable, CustomStringConvertible {
    public let description: String

    init(_ description: String) {
        self.description = description
    }
}

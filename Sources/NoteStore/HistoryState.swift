import Basics
import SyncCore
import TextMerge

/// What history knows of one note or attachment. Only the ledger changes it, through `HistoryStore`.
package struct HistoryState {
    /// Marks an entry that holds a share's history, which members never get. For a single note, its id is the share's.
    package enum Tie: Equatable {
        /// On the guest's machine, with the path that the guest keeps it at.
        case borrowed(Path)
        /// On the owner's. The two versions, of the note and of the share, hold the same text.
        case lent(note: Version, share: Version)
    }

    package var node: Node = Node()
    /// The node that this one has become part of.
    package var joinedInto: ID?
    package var tie: Tie?
    /// For a borrowed file whose share any member may carry.
    package var accord: Accord?
    /// The path that the node's place comes to. A deleted node keeps it.
    package var wanted: Path?
    package var attributes: FileAttributes = FileAttributes()
    /// Whether the text may hold a conflict. Set when branches meet, and cleared once a count finds none.
    package var isConflicted: Bool = false
    /// Whether it was made at several paths, so that any directory's move may change which one counts.
    package var isScattered: Bool = false

    /// Leaves out `wanted` and the flags, which have columns of their own, and `attributes`, which come last.
    func write(to writer: inout ByteWriter) {
        writer.put(node)
        writer.put(optional: joinedInto)
        switch tie {
        case nil: writer.byte(0)
        case .borrowed(let path):
            writer.byte(accord == nil ? 1 : 3)
            writer.put(path)
            if let accord { writer.put(accord) }
        case .lent(let note, let share):
            writer.byte(2)
            writer.version(note)
            writer.version(share)
        }
    }
}

extension HistoryState {
    init(from reader: inout ByteReader, wanted: Path?, flags: Entry.Flags) throws {
        node = try reader.take()
        joinedInto = try reader.takeOptional()
        let kind = try reader.byte()
        tie =
            switch kind {
            case 0: nil
            case 1, 3: .borrowed(try reader.take())
            case 2: try .lent(note: reader.version(), share: reader.version())
            default: throw MalformedData("an entry's kind is unknown")
            }
        if kind == 3 { accord = try Accord(from: &reader) }
        self.wanted = wanted
        (isConflicted, isScattered) = (flags.contains(.conflicted), flags.contains(.scattered))
    }
}

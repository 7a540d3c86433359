import Basics
import SyncCore
import TextMerge

/// All that this machine knows of one note or attachment: the shared node, and its state on this disk.
package final class Entry {
    /// The numbers are part of the format. Those from 16 up are rare, and indexed.
    package struct Flags: OptionSet, Sendable {
        package let rawValue: Int

        package init(rawValue: Int) {
            self.rawValue = rawValue
        }

        package static let live: Flags = Flags(rawValue: 1)
        /// A note that a person would count: not an attachment, and not the ignore file.
        package static let note: Flags = Flags(rawValue: 2)
        package static let attachment: Flags = Flags(rawValue: 4)
        /// An attachment that is left to other machines, to save space.
        package static let dropped: Flags = Flags(rawValue: 8)
        /// The disk may not show what the node says.
        package static let unsettled: Flags = Flags(rawValue: 16)
        package static let sidecarDue: Flags = Flags(rawValue: 32)
        /// Branches have met, or a conflict stands; the sidecar's update looks again.
        package static let conflicted: Flags = Flags(rawValue: 64)
        /// Deleted or emptied with many others, and waiting for the person.
        package static let held: Flags = Flags(rawValue: 128)
        /// Has an intent or leftovers.
        package static let busy: Flags = Flags(rawValue: 256)
        package static let tied: Flags = Flags(rawValue: 512)
        /// Its path is past the limits.
        package static let pathless: Flags = Flags(rawValue: 1024)
        /// Has a name or title that lost to another.
        package static let disputed: Flags = Flags(rawValue: 2048)
        /// Its birthplaces have different paths, so any directory's move may change which one counts.
        package static let scattered: Flags = Flags(rawValue: 4096)

        /// The flags that are set and cleared; the others follow from the state.
        static let marks: Flags = [.dropped, .unsettled, .sidecarDue, .conflicted, .held, .scattered]
    }

    /// An entry that holds a share's history, which members never get. Its id is the share's.
    package enum Tie: Equatable {
        /// On the guest's machine, with the path that the guest keeps it at.
        case borrowed(Path)
        /// On the owner's. The two versions, of the note and of the share, hold the same text.
        case lent(note: Version, share: Version)
    }

    package let number: Int
    package let id: ID
    package var node: Node = Node()
    /// The node that this one has become part of.
    package var joinedInto: ID?
    package var tie: Tie?
    /// The path that the node's place comes to. A deleted node keeps it.
    package var wanted: Path?
    package var file: FileRecord?
    /// What editors may still hold of a file that was deleted, in case the note comes back.
    package var formerLineage: Lineage?
    package var intent: Intent?
    package var leftovers: [Leftover] = []
    package var sidecar: SidecarRecord?
    /// When an attachment was last read or fetched here, or a forwarder was left.
    package var usedMillis: Int64 = 0
    package var marks: Flags = []
    /// Nil until it has a row.
    var storedKeys: UnwrittenEntries.Keys?

    init(number: Int, id: ID) {
        self.number = number
        self.id = id
    }

    package var isBorrowed: Bool { if case .borrowed = tie { true } else { false } }

    /// A guest's deletion is their own affair, so the owner's edits do not undo it.
    package var isLive: Bool {
        isBorrowed ? node.deletion == nil : joinedInto == nil && node.exists && node.isLive
    }

    package var isAttachment: Bool { node.blob != nil }

    package var isNote: Bool {
        !isAttachment && wanted != Names.ignoreFile && (isBorrowed || node.exists)
    }

    /// Whether it only stands, on this machine, at a note's former path, to take saves that are made there.
    package var isForwarder: Bool { joinedInto != nil && !node.exists && wanted != nil }

    /// Whether its file is here and kept in step.
    package var isHeld: Bool { file?.isDormant == false }

    /// The path to show a person.
    package var path: Path {
        file?.path ?? wanted ?? Path((node.renames.winner?.value ?? node.birthplaces.first)?.name ?? [])
    }

    package var title: Bytes { node.title.isEmpty ? Names.stem(of: (wanted ?? path).name) : node.title }

    package var flags: Flags {
        var flags = marks
        if isLive { flags.insert(.live) }
        if isNote { flags.insert(.note) }
        if isAttachment { flags.insert(.attachment) }
        if intent != nil || !leftovers.isEmpty { flags.insert(.busy) }
        if tie != nil { flags.insert(.tied) }
        if wanted == nil && node.exists { flags.insert(.pathless) }
        if isLive && !(node.renames.losers.isEmpty && node.titles.losers.isEmpty) { flags.insert(.disputed) }
        return flags
    }

    func encodedState() -> Bytes {
        var writer = ByteWriter()
        writer.reserve(400)
        writer.put(node)
        writer.put(optional: joinedInto)
        switch tie {
        case nil: writer.byte(0)
        case .borrowed(let path):
            writer.byte(1)
            writer.put(path)
        case .lent(let note, let share):
            writer.byte(2)
            writer.version(note)
            writer.version(share)
        }
        file?.writeWithoutPath(to: &writer)
        writer.put(optional: formerLineage)
        writer.put(optional: intent)
        writer.put(leftovers)
        writer.put(optional: sidecar)
        writer.signed(usedMillis)
        return writer.bytes
    }

    func decodeState(_ bytes: Bytes, filePath: Path?) throws {
        var reader = ByteReader(bytes)
        node = try reader.take()
        joinedInto = try reader.takeOptional()
        tie =
            switch try reader.byte() {
            case 0: nil
            case 1: .borrowed(try reader.take())
            case 2: try .lent(note: reader.version(), share: reader.version())
            default: throw MalformedData("an entry's kind is unknown")
            }
        file = try filePath.map { try FileRecord(path: $0, from: &reader) }
        formerLineage = try reader.takeOptional()
        intent = try reader.takeOptional()
        leftovers = try reader.takeList()
        sidecar = try reader.takeOptional()
        usedMillis = try reader.signed()
        try reader.finish()
    }
}

import Basics
import SyncCore
import TextMerge

/// The store's row for one note or attachment. It has two halves, which anybody may read and which have one
/// writer each: what history knows, and what this disk shows. They share a row so that one commit keeps both.
package final class Entry {
    /// What the store can search entries by. The numbers are part of the format. Those from 16 up are rare,
    /// and indexed.
    package struct Flags: OptionSet, Sendable {
        package let rawValue: Int

        package init(rawValue: Int) {
            self.rawValue = rawValue
        }

        package static let live: Flags = Flags(rawValue: 1)
        /// A note that a person would count: not an attachment, and not the ignore file.
        package static let note: Flags = Flags(rawValue: 2)
        package static let attachment: Flags = Flags(rawValue: 4)
        package static let dropped: Flags = Flags(rawValue: 8)
        package static let unsettled: Flags = Flags(rawValue: 16)
        package static let sidecarDue: Flags = Flags(rawValue: 32)
        package static let conflicted: Flags = Flags(rawValue: 64)
        package static let held: Flags = Flags(rawValue: 128)
        /// Has an intent or leftovers.
        package static let busy: Flags = Flags(rawValue: 256)
        /// Holds the history of a single note's share.
        package static let tied: Flags = Flags(rawValue: 512)
        /// Its path is past the limits.
        package static let pathless: Flags = Flags(rawValue: 1024)
        /// Has a name or title that lost to another.
        package static let disputed: Flags = Flags(rawValue: 2048)
        package static let scattered: Flags = Flags(rawValue: 4096)
        package static let onlyHere: Flags = Flags(rawValue: 8192)
    }

    package let number: Int
    package let id: ID
    package internal(set) var history: HistoryState = HistoryState()
    package internal(set) var disk: DiskState = DiskState()
    /// Nil until it has a row.
    var storedKeys: UnwrittenEntries.Keys?

    init(number: Int, id: ID) {
        self.number = number
        self.id = id
    }

    package var node: Node { history.node }
    package var joinedInto: ID? { history.joinedInto }
    package var tie: HistoryState.Tie? { history.tie }
    package var wanted: Path? { history.wanted }
    package var file: FileRecord? { disk.file }

    package var isBorrowed: Bool { if case .borrowed = tie { true } else { false } }

    package var accord: Accord? { history.accord }

    /// Whether it is a file of a borrowed subfolder.
    package var isInBorrowedFolder: Bool { accord.map { $0.share != id } ?? false }

    /// Whether it is a note that was borrowed by itself.
    package var isBorrowedAlone: Bool { isBorrowed && !isInBorrowedFolder }

    /// A guest's deletion of a single note is their own affair, so the owner's edits do not undo it.
    package var isLive: Bool {
        isBorrowedAlone
            ? history.node.deletion == nil : joinedInto == nil && history.node.exists && history.node.isLive
    }

    package var isAttachment: Bool { history.node.blob != nil }

    package var isNote: Bool {
        !isAttachment && wanted != Names.ignoreFile && (isBorrowedAlone || history.node.exists)
    }

    /// Whether it only marks a renamed note's former path on this machine, to take saves that are made there.
    package var isForwarder: Bool { joinedInto != nil && !history.node.exists && wanted != nil }

    /// Whether its file is here and kept in step.
    package var isHere: Bool { disk.file?.isDormant == false }

    /// The path to show a person.
    package var path: Path {
        disk.file?.path ?? wanted
            ?? Path((history.node.renames.winner?.value ?? history.node.birthplaces.first)?.name ?? [])
    }

    package var title: Bytes {
        history.node.title.isEmpty ? Names.stem(of: (wanted ?? path).name) : history.node.title
    }

    package var flags: Flags {
        var flags: Flags = []
        let isLive = isLive
        func set(_ flag: Flags, if isSet: Bool) { if isSet { flags.insert(flag) } }
        set(.live, if: isLive)
        set(.note, if: isNote)
        set(.attachment, if: isAttachment)
        set(.tied, if: history.tie != nil && !isInBorrowedFolder)
        set(.pathless, if: history.wanted == nil && history.node.exists)
        set(.disputed, if: isLive && history.node.isDisputed)
        set(.conflicted, if: history.isConflicted)
        set(.scattered, if: history.isScattered)
        set(.unsettled, if: disk.isUnsettled)
        set(.sidecarDue, if: disk.isSidecarDue)
        set(.held, if: disk.isLossHeld)
        set(.dropped, if: disk.isDropped)
        set(.onlyHere, if: disk.isOnlyHere && isLive)
        set(.busy, if: disk.intent != nil || !disk.leftovers.isEmpty)
        return flags
    }

    func encodedState() -> Bytes {
        var writer = ByteWriter()
        writer.reserve(400)
        history.write(to: &writer)
        disk.write(to: &writer)
        if history.attributes != FileAttributes() || disk.shown != ShownAttributes() {
            writer.put(history.attributes)
            writer.put(disk.shown)
        }
        return writer.bytes
    }

    func decodeState(_ bytes: Bytes, flags: Flags, wanted: Path?, filePath: Path?) throws {
        var reader = ByteReader(bytes)
        history = try HistoryState(from: &reader, wanted: wanted, flags: flags)
        disk = try DiskState(from: &reader, filePath: filePath, flags: flags)
        if reader.remaining > 0 { (history.attributes, disk.shown) = try (reader.take(), reader.take()) }
        try reader.finish()
    }
}

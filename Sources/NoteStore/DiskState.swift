import Basics
import SyncCore

/// What this machine's disk shows of one note or attachment. Only the mirror changes it, through `DiskStore`.
package struct DiskState {
    package var file: FileRecord?
    /// What editors may still hold of a file that was deleted, in case the note comes back.
    package var formerLineage: Lineage?
    package var intent: Intent?
    package var leftovers: [Leftover] = []
    package var sidecar: SidecarRecord?
    /// When an attachment was last read or fetched here, or a forwarder was left.
    package var usedMillis: Int64 = 0
    package var shown: ShownAttributes = ShownAttributes()
    /// Whether the file may differ from what history says.
    package var isUnsettled: Bool = false
    package var isSidecarDue: Bool = false
    /// Whether it was deleted or emptied with many others, and waits for the person's decision.
    package var isLossHeld: Bool = false
    /// Whether it is an attachment that is left to other machines, to save space.
    package var isDropped: Bool = false
    /// Whether it is an attachment that was added here, and that no member has said it holds.
    package var isOnlyHere: Bool = false

    /// Leaves out the file's path and the flags, which have columns of their own, and `shown`, which comes last.
    func write(to writer: inout ByteWriter) {
        file?.writeWithoutPath(to: &writer)
        writer.put(optional: formerLineage)
        writer.byte(intent == nil ? 0 : intent?.stamp == nil ? 1 : 2)
        if let intent { writer.put(intent) }
        if let stamp = intent?.stamp { writer.put(stamp) }
        writer.put(leftovers)
        writer.put(optional: sidecar)
        writer.signed(usedMillis)
    }
}

/// How a file's mode and time stood when they were last compared with history's. Only a change on one side is carried
/// to the other, so a umask or a disk without modes never passes for somebody's choice.
package struct ShownAttributes: Equatable, Sendable, BinaryValue {
    package var modesOnDisk: FileModes = []
    package var modesInHistory: FileModes = []
    /// The last `FileDate` that was dealt with.
    package var dateMillis: Int64?

    package init() {}

    package func write(to writer: inout ByteWriter) {
        writer.put(modesOnDisk)
        writer.put(modesInHistory)
        writer.optional(dateMillis) { $0.signed($1) }
    }

    package init(from reader: inout ByteReader) throws {
        (modesOnDisk, modesInHistory) = try (reader.take(), reader.take())
        dateMillis = try reader.optional { try $0.signed() }
    }
}

extension DiskState {
    init(from reader: inout ByteReader, filePath: Path?, flags: Entry.Flags) throws {
        file = try filePath.map { try FileRecord(path: $0, from: &reader) }
        formerLineage = try reader.takeOptional()
        let intentKind = try reader.count(atMost: 2)
        if intentKind > 0 { intent = try Intent(from: &reader) }
        if intentKind > 1 { intent?.stamp = try FileStamp(from: &reader) }
        leftovers = try reader.takeList()
        sidecar = try reader.takeOptional()
        usedMillis = try reader.signed()
        (isUnsettled, isSidecarDue) = (flags.contains(.unsettled), flags.contains(.sidecarDue))
        (isLossHeld, isDropped) = (flags.contains(.held), flags.contains(.dropped))
        isOnlyHere = flags.contains(.onlyHere)
    }
}

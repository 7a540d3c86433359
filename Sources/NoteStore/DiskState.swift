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
    /// Whether the file may differ from what history says.
    package var isUnsettled: Bool = false
    package var isSidecarDue: Bool = false
    /// Whether it was deleted or emptied with many others, and waits for the person's decision.
    package var isLossHeld: Bool = false
    /// Whether it is an attachment that is left to other machines, to save space.
    package var isDropped: Bool = false

    /// Leaves out the file's path and the flags, which have columns of their own.
    func write(to writer: inout ByteWriter) {
        file?.writeWithoutPath(to: &writer)
        writer.put(optional: formerLineage)
        writer.put(optional: intent)
        writer.put(leftovers)
        writer.put(optional: sidecar)
        writer.signed(usedMillis)
    }
}

extension DiskState {
    init(from reader: inout ByteReader, filePath: Path?, flags: Entry.Flags) throws {
        file = try filePath.map { try FileRecord(path: $0, from: &reader) }
        formerLineage = try reader.takeOptional()
        intent = try reader.takeOptional()
        leftovers = try reader.takeList()
        sidecar = try reader.takeOptional()
        usedMillis = try reader.signed()
        (isUnsettled, isSidecarDue) = (flags.contains(.unsettled), flags.contains(.sidecarDue))
        (isLossHeld, isDropped) = (flags.contains(.held), flags.contains(.dropped))
    }
}

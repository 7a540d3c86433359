import Basics
import SyncCore
import TextMerge

/// What a guest has of a file, in the group's own terms. The guest keeps it sealed, and shows it with every claim, so
/// no member need remember anything about a guest.
struct Token: BinaryValue {
    var note: ID
    var version: Version
    /// The first version that the guest got.
    var since: Version
    /// For the guest's next edit, so that every member writes the same change.
    var rules: MergeRules
    /// The records that gave the file its name, its title, its directories' places and its deletion.
    var records: [ID]
    /// The renames that one by the guest replaces, and their latest clock.
    var renames: [ID]
    var clock: Int
    /// Whether the guest was told that the file is in the share.
    var isLive: Bool
}

extension Token {
    func write(to writer: inout ByteWriter) {
        writer.id(note)
        writer.version(version)
        writer.version(since)
        writer.flag(rules == .format2)
        writer.put(records)
        writer.put(renames)
        writer.count(clock)
        writer.flag(isLive)
    }

    init(from reader: inout ByteReader) throws {
        (note, version, since) = try (reader.id(), reader.version(), reader.version())
        rules = try reader.flag() ? .format2 : .format1
        (records, renames) = try (reader.takeList(), reader.takeList())
        (clock, isLive) = try (reader.count(atMost: Stamp.clockLimit), reader.flag())
    }
}

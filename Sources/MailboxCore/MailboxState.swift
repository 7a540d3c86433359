import Basics

/// What a machine remembers of one mailbox. It is committed with the log that it speaks of. If it is lost, reading
/// the mailbox once more brings it back.
package struct MailboxState: Equatable, Sendable, BinaryValue {
    package var holdings: [Holding] = []
    /// All that has been taken in or posted.
    package var tally: Tally = Tally()
    /// Up to here, every record of the log has been in some holding.
    package var postedPosition: Int = 0
    /// The keys that are known, under one that only this machine can form, since this lies in the notes folder.
    package var sealedKeys: Bytes = []
    /// See `Keyring.vouched`.
    package var vouched: Set<ID> = []
    /// See `Keyring.notice`.
    package var removalNotices: Set<ID> = []

    /// Whether the last round left something unread that `mailbox add` would do without.
    package var isWaiting: Bool = false
    /// The hashes of damaged objects that a person has chosen to do without.
    package var dismissed: Set<ID> = []
    /// Whether the holdings are yet to be checked for purged records.
    package var hasNewPurge: Bool = false

    /// The names of pieces that a reader found damaged.
    package var doubtedPieces: Set<ID> = []
    /// The hashes of pieces of deleted attachments, and from when on the wall clock each may go.
    package var deadPieces: [ID: Int64] = [:]
    /// Whether pieces have been posted that no segment has told of.
    package var hasUntoldFiles: Bool = false
    package var unsentFiles: Int = 0

    package var reachedMillis: Int64?
    package var problem: String?

    package init() {}

    package func write(to writer: inout ByteWriter) {
        writer.put(holdings)
        writer.put(tally)
        writer.count(postedPosition)
        writer.blob(sealedKeys)
        for ids in [vouched, removalNotices, dismissed, doubtedPieces] { writer.put(ids.sorted()) }
        for flag in [isWaiting, hasNewPurge, hasUntoldFiles] { writer.flag(flag) }
        writer.list(deadPieces.sorted { $0.key < $1.key }) {
            $0.id($1.key)
            $0.signed($1.value)
        }
        writer.count(unsentFiles)
        writer.optional(reachedMillis) { $0.signed($1) }
        writer.optional(problem) { $0.blob($1.utf8) }
    }

    package init(from reader: inout ByteReader) throws {
        (holdings, tally) = try (reader.takeList(), reader.take())
        (postedPosition, sealedKeys) = try (reader.count(atMost: 1 << 60), reader.blob())
        (vouched, removalNotices) = try (Set(reader.takeList()), Set(reader.takeList()))
        (dismissed, doubtedPieces) = try (Set(reader.takeList()), Set(reader.takeList()))
        isWaiting = try reader.flag()
        (hasNewPurge, hasUntoldFiles) = try (reader.flag(), reader.flag())
        deadPieces = Dictionary(try reader.list { try ($0.id(), $0.signed()) }, uniquingKeysWith: max)
        unsentFiles = try reader.count(atMost: 1 << 60)
        reachedMillis = try reader.optional { try $0.signed() }
        problem = try reader.optional { try $0.blob().printable }
    }
}

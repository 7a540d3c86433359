import Basics
import TextMerge

/// A position in one machine's log, with a digest of the log up to there.
package struct Cursor: Equatable, Sendable, BinaryValue {
    package static let start: Cursor = Cursor(position: 0, digest: 0)

    package let position: Int
    package let digest: UInt64

    package init(position: Int, digest: UInt64) {
        self.position = position
        self.digest = digest
    }

    /// The cursor after one more record.
    package func advanced(by record: ID) -> Cursor {
        var writer = ByteWriter()
        writer.fixed(digest)
        writer.id(record)
        return Cursor(position: position + 1, digest: ID(hashing: writer.bytes).high)
    }

    package func write(to writer: inout ByteWriter) {
        writer.count(position)
        writer.fixed(digest)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(position: try reader.count(atMost: 1 << 60), digest: try reader.fixed())
    }
}

/// Encoded records from the sender's log, in its order.
package struct Batch: Equatable, Sendable {
    package var records: [Bytes]
    /// With these, the receiver has all that it needs of the log up to here.
    package var cursor: Cursor
    /// How far the log goes beyond the cursor.
    package var remaining: Int
    package var wantsReceipt: Bool

    package init(records: [Bytes], cursor: Cursor, remaining: Int, wantsReceipt: Bool) {
        self.records = records
        self.cursor = cursor
        self.remaining = remaining
        self.wantsReceipt = wantsReceipt
    }
}

/// What two linked machines say to each other. docs/formats.md describes the exchange.
package enum Message: Sendable {
    /// Asks for the log after the cursor.
    case subscribe(Cursor)
    /// Answers `subscribe`: whether the cursor was found. If not, the log is sent from its start.
    case opening(cursorWasFound: Bool)
    case offer([ID])
    /// One flag for each offered record.
    case want([Bool])
    case batch(Batch)
    case receipt
    /// A live save, sent ahead of a catch-up. It comes again in its turn.
    case push(Bytes)

    case fetch(blob: ID, piece: Int)
    /// Nil if the sender does not hold the piece.
    case piece(blob: ID, piece: Int, Bytes?)
    /// The sender has just come to hold the blob.
    case have(blob: ID)
    /// Asks which of these blobs the receiver holds and will never drop for space.
    case askKept([ID])
    case kept([ID])

    /// The latest changes that the sender has of a share, and from its owner the title.
    case shareState(ID, known: Version, Title)
    case shareChanges(ID, [Change])
    case shareEnded(ID)
    /// About a share that any member may carry.
    case carried(share: ID, ShareMessage)

    /// Every editor that the sender knows of and the receiver may know of, in place of the last such list.
    case presence([Presence])
    /// Keystrokes that are not in the sender's log yet, for a member that has the note open.
    case keystrokes(note: ID, [Change])

    /// The first message on a link, from any machine but one of format 1.
    case format(Format)

    /// Asks for `level` once the receiver has sent all that it has, and written all that it got.
    case probe(Int)
    case level(Int)

    package static let mostIDs: Int = 4096

    package var lane: Lane {
        switch self {
        case .push, .keystrokes, .receipt, .want, .fetch: .live
        case .piece: .attachments
        default: .history
        }
    }

    /// Whether it is about an attachment's content, which also passes to and from the guest of a subfolder.
    package var isTransfer: Bool {
        switch self {
        case .fetch, .piece, .have: true
        default: false
        }
    }

    /// Whether any machine that is not a member may send this.
    package var isOpenToGuests: Bool {
        switch self {
        case .shareState, .shareChanges, .shareEnded, .carried, .presence, .format, .probe, .level: true
        default: false
        }
    }
}

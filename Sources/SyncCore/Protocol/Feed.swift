import Basics

/// A row of the log, without its record.
package struct LogHeader: Equatable, Sendable {
    /// The log up to and including this row.
    package let cursor: Cursor
    package let record: ID
    /// The record's unpacked size.
    package let size: Int
    /// False for a row that is private or erased, or that came from the very peer being fed.
    package let isForPeer: Bool
    package let isOwn: Bool

    package init(cursor: Cursor, record: ID, size: Int, isForPeer: Bool, isOwn: Bool) {
        (self.cursor, self.record, self.size) = (cursor, record, size)
        (self.isForPeer, self.isOwn) = (isForPeer, isOwn)
    }
}

/// Sends one machine's log to one peer, over one link.
///
/// Fresh saves and other small news go at once. Anything larger is offered by id first, since the peer may
/// have it from a third machine, and then goes in batches of which only a few large ones are ever unconfirmed. That
/// keeps the link's buffers short for the live lane.
package struct Feed: Sendable {
    package enum Step: Equatable, Sendable {
        case offer([ID])
        /// Send the records at these positions of the log.
        case send(positions: [Int], upTo: Cursor, wantsReceipt: Bool)
    }

    package static let batchBytes: Int = 512 << 10
    private static let batchRecords: Int = 1024
    static let unofferedBytes: Int = 4096
    /// Enough to keep the receiver busy while the sender is in a turn of its own.
    private static let batchesInFlight: Int = 4
    /// Past this many receipts that are due, small batches ask for none, and the next receipt covers them.
    private static let mostAwaited: Int = 4096
    /// A cursor that only passes over rows is worth a message after this many.
    private static let skippedBeforeTelling: Int = 256

    /// How far the log has been gone through.
    private var reached: Cursor
    private var toldPosition: Int
    private var offered: [LogHeader]?
    private var queue: ArraySlice<LogHeader> = []
    /// The batches that have had no receipt yet, oldest first, by where each ends.
    private var awaited: [(position: Int, isLarge: Bool)] = []
    /// The peer has stored all that it needs of the log up to here.
    package private(set) var confirmedPosition: Int
    private var hasCaughtUp: Bool = false
    /// Whether the peer expects more, and so must be told when there is none.
    private var owesEnd: Bool = true

    package init(from cursor: Cursor) {
        reached = cursor
        (toldPosition, confirmedPosition) = (cursor.position, cursor.position)
    }

    /// Whether all of a log that ends at `end` has been sent.
    package func isDrained(upTo end: Int) -> Bool {
        reached.position >= end && offered == nil && queue.isEmpty
    }

    /// Whether what is sent now might have to wait behind a large batch.
    package var isBacklogged: Bool { awaited.contains(where: \.isLarge) }

    /// What to send now, if anything. `headers` gives up to `Message.mostIDs` rows after a position.
    package mutating func next(logEnd: Int, headers: (Int) throws -> [LogHeader]) rethrows -> Step? {
        while offered == nil, awaited.count(where: \.isLarge) < Feed.batchesInFlight {
            if !queue.isEmpty { return nextBatch(logEnd: logEnd) }
            guard reached.position < logEnd, case let rows = try headers(reached.position),
                let last = rows.last
            else {
                let mustTell = owesEnd || reached.position - toldPosition >= Feed.skippedBeforeTelling
                hasCaughtUp = true
                return mustTell ? nextBatch(logEnd: logEnd) : nil
            }
            reached = last.cursor
            let wanted = rows.filter(\.isForPeer)
            let size = wanted.reduce(0) { $0 + $1.size }
            guard size <= Feed.unofferedBytes || (hasCaughtUp && wanted.allSatisfy(\.isOwn)) else {
                (offered, owesEnd) = (wanted, true)
                return .offer(wanted.map(\.record))
            }
            queue = wanted[...]
        }
        return nil
    }

    package mutating func receive(want flags: [Bool]) throws {
        guard let rows = offered, rows.count == flags.count else {
            throw MalformedData("it answered an offer that was not made")
        }
        queue = zip(rows, flags).filter(\.1).map(\.0)[...]
        offered = nil
    }

    package mutating func receiveReceipt() {
        if !awaited.isEmpty { confirmedPosition = awaited.removeFirst().position }
    }

    private mutating func nextBatch(logEnd: Int) -> Step {
        var size = 0
        var rows: [LogHeader] = []
        while let row = queue.first,
            rows.isEmpty || (size + row.size <= Feed.batchBytes && rows.count < Feed.batchRecords)
        {
            rows.append(queue.removeFirst())
            size += row.size
        }
        let cursor = queue.isEmpty ? reached : rows[rows.count - 1].cursor
        let wantsReceipt = !rows.isEmpty && (size > Feed.unofferedBytes || awaited.count < Feed.mostAwaited)
        if wantsReceipt {
            awaited.append((cursor.position, size > Feed.unofferedBytes))
        } else if rows.isEmpty, awaited.isEmpty {
            confirmedPosition = cursor.position
        } else if rows.isEmpty {
            awaited[awaited.count - 1].position = cursor.position
        }
        (toldPosition, owesEnd) = (cursor.position, cursor.position < logEnd)
        return .send(positions: rows.map(\.cursor.position), upTo: cursor, wantsReceipt: wantsReceipt)
    }
}

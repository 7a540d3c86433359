import Basics
import SyncCore

/// The log is append-only. A purge empties rows but keeps them, so positions and digests stay valid.
extension Store {
    /// Where a record came from, which decides whom it is sent to.
    package enum Origin: Equatable, Sendable {
        case own
        /// Made here or by a guest, and never sent to members.
        case `private`
        /// From that peer's log, which therefore needs no copy.
        case peer(number: Int)
        /// From elsewhere, and for all members.
        case relayed

        fileprivate var column: Int {
            switch self {
            case .own: 0
            case .private: -1
            case .relayed: -2
            case .peer(let number): number
            }
        }
    }

    /// The entry number of records about directories and the roster, which are all read at start-up.
    package static let folderEntry: Int = 0

    package struct LogRow: Sendable {
        package let position: Int
        package let id: ID
        package let entry: Int
        package let isPrivate: Bool
        package let bytes: Bytes
    }

    package func logEnd() throws -> Cursor {
        try database.rows("SELECT position, digest FROM checked_log ORDER BY position DESC LIMIT 1") {
            try Store.cursor(of: $0)
        }.first ?? .start
    }

    /// Whether the log has ever ended at `cursor`.
    package func logPassed(_ cursor: Cursor) throws -> Bool {
        try cursor == .start
            || database.rows("SELECT digest FROM checked_log WHERE position = ?", [.init(cursor.position)]) {
                $0.bits(0)
            }
                == [cursor.digest]
    }

    package func hasRecord(_ id: ID) throws -> Bool {
        try database.number("SELECT 1 FROM checked_log WHERE id = ?", [.init(id)]) == 1
    }

    /// Where a record is, or was until it was erased.
    package func position(ofRecord id: ID) throws -> Int? {
        try database.rows("SELECT position FROM checked_log WHERE id = ?", [.init(id)]) { $0.integer(0) }
            .first
    }

    /// Those of `positions` whose records have been erased.
    package func erasedPositions(in positions: Range<Int>) throws -> [Int] {
        try database.rows(
            "SELECT position FROM checked_log WHERE position >= ? AND position < ? AND +size = 0",
            [.init(positions.lowerBound), .init(positions.upperBound)]
        ) { $0.integer(0) }
    }

    /// `entry` is nil for a record that must outlast a purge.
    package func append(
        _ id: ID, at cursor: Cursor, entry: Int?, from origin: Origin, bytes: Bytes
    ) throws {
        requireSync()
        try begin()
        // Each start reads the folder's own records, and would unpack a block for every one.
        let slot = entry == Store.folderEntry ? nil : try blocks.add(bytes, at: cursor.position)
        try write(
            "INSERT INTO log VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, seal(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8))",
            [
                .init(cursor.position), .init(id), .init(cursor.digest), .init(entry), .init(origin.column),
                .init(bytes.count), .init(slot?.block), .init(slot?.start),
                .init(slot == nil ? blocks.compressor.pack(bytes) : nil),
            ])
    }

    package func headers(after position: Int, forPeer peer: Int) throws -> [LogHeader] {
        try database.rows(
            "SELECT position, digest, id, size, source FROM checked_log WHERE position > ? ORDER BY position LIMIT ?",
            [.init(position), .init(Message.mostIDs)]
        ) { row in
            let (size, source) = (min(row.integer(3), Limits.messageBytes), row.integer(4))
            return LogHeader(
                cursor: try Store.cursor(of: row), record: try row.id(2), size: size,
                isForPeer: size > 0 && source != peer && source != Origin.private.column,
                isOwn: source == Origin.own.column)
        }
    }

    /// Nil if the record has been erased.
    package func record(at position: Int) throws -> LogRow? {
        try database.rows(
            """
            SELECT position, id, entry, source, size, block, start, body FROM checked_log
            WHERE position = ? AND size > 0
            """,
            [.init(position)],
            logRow
        ).first
    }

    /// An entry's records, oldest first.
    package func forEachRecord(ofEntry entry: Int, _ body: (LogRow) throws -> Void) throws {
        try database.run(
            """
            SELECT position, id, entry, source, size, block, start, body FROM checked_log
            WHERE entry = ? ORDER BY position
            """,
            [.init(entry)]
        ) { try body(logRow($0)) }
    }

    /// Records about files, newest first.
    package func records(before position: Int, limit: Int) throws -> [LogRow] {
        try database.rows(
            """
            SELECT position, id, entry, source, size, block, start, body FROM checked_log
            WHERE position < ? AND +entry > 0 ORDER BY position DESC LIMIT ?
            """, [.init(position), .init(limit)], logRow)
    }

    /// The entries of the latest `limit` records, newest first, with repeats.
    package func latestEntries(limit: Int) throws -> [Int] {
        try database.rows("SELECT entry FROM checked_log ORDER BY position DESC LIMIT ?", [.init(limit)]) {
            $0.integer(0)
        }
    }

    package func moveRecords(ofEntry source: Int, to target: Int) throws {
        try write(
            """
            UPDATE log SET entry = ?1, checksum = seal(position, id, digest, ?1, source, size, block, start)
            WHERE position IN (SELECT position FROM checked_log WHERE entry = ?2)
            """, [.init(target), .init(source)])
    }

    package func eraseRecords(ofEntry entry: Int) throws {
        try begin()
        let inBlocks = try database.rows(
            "SELECT block, start, size FROM checked_log WHERE entry = ? AND block IS NOT NULL", [.init(entry)]
        ) {
            (slot: Blocks.Slot(block: $0.integer(0), start: $0.integer(1)), size: $0.integer(2))
        }
        try blocks.erase(inBlocks)
        try write(
            """
            UPDATE log SET entry = NULL, size = 0, block = NULL, start = NULL, body = NULL,
                checksum = seal(position, id, digest, NULL, source, 0, NULL, NULL)
            WHERE position IN (SELECT position FROM checked_log WHERE entry = ?)
            """,
            [.init(entry)])
    }

    /// Takes a record out of the log altogether. Only for a machine that no peer has a cursor into.
    package func removeRecord(at position: Int) throws {
        try write("DELETE FROM log WHERE position = ?", [.init(position)])
    }

    /// The stored size of the records of deleted notes. One in a block counts for half its length.
    package func trashBytes() throws -> Int {
        try searched.number(
            """
            SELECT total(coalesce(length(body), log.size / 2)) FROM entries JOIN log ON entry = number
            WHERE flags & ? = 0
            """,
            [.init(Entry.Flags([.live, .tied]).rawValue)])
    }

    private static func cursor(of row: Database.Row) throws -> Cursor {
        guard (1..<1 << 60).contains(row.integer(0)) else {
            throw StoreError.damaged("a position is out of range")
        }
        return Cursor(position: row.integer(0), digest: row.bits(1))
    }

    func logRow(_ row: Database.Row) throws -> LogRow {
        let bytes =
            row.isNull(5)
            ? try? blocks.compressor.unpack(row.bytes(7), atMost: Limits.messageBytes)
            : try blocks.read(Blocks.Slot(block: row.integer(5), start: row.integer(6)), size: row.integer(4))
        guard let bytes, try ID(hashing: bytes) == row.id(1) else {
            throw StoreError.damaged("a record does not match its id")
        }
        return LogRow(
            position: row.integer(0), id: try row.id(1), entry: row.integer(2),
            isPrivate: row.integer(3) == Origin.private.column, bytes: bytes)
    }
}

/// How far into each peer's log this machine has got.
extension Store {
    package func peer(_ id: ID) throws -> (number: Int, cursor: Cursor) {
        let found = try database.rows("SELECT number, cursor FROM checked_peers WHERE id = ?", [.init(id)]) {
            ($0.integer(0), (try? Cursor(decoding: $0.bytes(1))) ?? .start)
        }
        if let peer = found.first { return peer }
        let number = try database.number("SELECT max(number) FROM checked_peers") &+ 1
        try write("INSERT INTO peers VALUES (?1, ?2, NULL, seal(?1, ?2, NULL))", [.init(number), .init(id)])
        return (number, .start)
    }

    package func setCursor(_ cursor: Cursor, ofPeer number: Int) throws {
        try write(
            """
            UPDATE peers SET cursor = ?1, checksum = seal(number, id, ?1)
            WHERE number IN (SELECT number FROM checked_peers WHERE number = ?2)
            """, [.init(cursor.encoded()), .init(number)])
    }

    /// How many records after `position` are for that peer, and did not come from it.
    package func countRecords(after position: Int, forPeer peer: ID) throws -> Int {
        try database.number(
            "SELECT count(*) FROM log WHERE position > ? AND size > 0 AND source NOT IN (?, coalesce((SELECT number FROM peers WHERE id = ?), -1))",
            [.init(position), .init(Origin.private.column), .init(peer)])
    }

    package func countRecords(after position: Int, ofEntry entry: Int) throws -> Int {
        try database.number(
            "SELECT count(*) FROM log WHERE entry = ? AND position > ?", [.init(entry), .init(position)])
    }

    /// - Complexity: O(n) in the files beneath the directory, whatever else the log holds.
    package func countRecords(after position: Int, beneath directory: Path) throws -> Int {
        try searched.number(
            """
            SELECT count(*) FROM entries CROSS JOIN log INDEXED BY log_by_entry ON entry = number
            WHERE wanted > ? AND wanted < ? AND position > ?
            """, Store.bounds(of: directory) + [.init(position)])
    }

    /// The entry of each record after `position` that this machine wrote for its members. Zero where there is none.
    package func ownRecordEntries(after position: Int) throws -> [Int] {
        try database.rows(
            "SELECT entry FROM log WHERE position > ? AND size > 0 AND source = ?",
            [.init(position), .init(Origin.own.column)]
        ) { $0.integer(0) }
    }

    package func peerNumbers() throws -> [Int] {
        try database.rows("SELECT number FROM checked_peers") { $0.integer(0) }
    }

    /// The peer's log is not the one that we followed, so it may lack even what it once sent us.
    package func forgetProgress(ofPeer number: Int) throws {
        requireSync()
        try forgetSource(peer: number, after: 0)
        try setCursor(.start, ofPeer: number)
    }

    /// Stops counting on the peer to hold the records that came from it. That is safe only for those that our cursor
    /// into its log has passed, since the cursor is what shows when it has been restored from a backup.
    package func forgetSource(peer number: Int, after position: Int) throws {
        try write(
            """
            UPDATE log SET source = ?1, checksum = seal(position, id, digest, entry, ?1, size, block, start)
            WHERE position IN (SELECT position FROM checked_log WHERE position > ?3 AND +source = ?2)
            """, [.init(Origin.relayed.column), .init(number), .init(position)])
    }
}

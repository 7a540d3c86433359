import Basics
import SyncCore

/// The log is append-only. A purge empties rows but keeps them, so positions and digests stay valid.
/// Its older records are in the `Archive`, so each question goes to both.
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

        var column: Int {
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
        let last =
            try database.rows("SELECT position, digest FROM checked_log ORDER BY position DESC LIMIT 1") {
                try Store.cursor(of: $0)
            }.first ?? .start
        return try last.position > archive.end() ? last : archive.cursor(at: archive.end()) ?? last
    }

    /// Whether the log has ever ended at `cursor`.
    package func logPassed(_ cursor: Cursor) throws -> Bool {
        try cursor == .start
            || database.rows("SELECT digest FROM checked_log WHERE position = ?", [.init(cursor.position)]) {
                $0.bits(0)
            }
                == [cursor.digest]
            || archive.cursor(at: cursor.position) == cursor
    }

    package func hasRecord(_ id: ID) throws -> Bool {
        try position(ofRecord: id) != nil
    }

    /// Where a record is, or was until it was erased.
    package func position(ofRecord id: ID) throws -> Int? {
        try database.rows("SELECT position FROM checked_log WHERE id = ?", [.init(id)]) { $0.integer(0) }
            .first ?? archive.position(ofRecord: id)
    }

    /// Those of `positions` whose records have been erased.
    package func erasedPositions(in positions: Range<Int>) throws -> [Int] {
        var erased = try database.rows(
            "SELECT position FROM checked_log WHERE position >= ? AND position < ? AND +size = 0",
            [.init(positions.lowerBound), .init(positions.upperBound)]
        ) { $0.integer(0) }
        try archive.forEachItem(after: positions.lowerBound - 1, before: positions.upperBound) {
            if $0.size == 0 { erased.append($0.position) }
        }
        return erased.sorted()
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
        func header(_ cursor: Cursor, id: ID, size: Int, source: Int) -> LogHeader {
            LogHeader(
                cursor: cursor, record: id, size: min(size, Limits.messageBytes),
                isForPeer: size > 0 && source != peer && source != Origin.private.column,
                isOwn: source == Origin.own.column)
        }
        var (headers, reached): ([LogHeader], Int) = ([], position)
        while headers.count < Message.mostIDs {
            let volume = try archive.volume(after: reached)
            var part = try database.rows(
                """
                SELECT position, digest, id, size, source FROM checked_log WHERE position > ? AND position <= ?
                ORDER BY position LIMIT ?
                """, [.init(reached), .init(volume?.number ?? .max), .init(Message.mostIDs - headers.count)]
            ) { try header(Store.cursor(of: $0), id: $0.id(2), size: $0.integer(3), source: $0.integer(4)) }
            guard let volume else { return headers + part }
            for (item, link) in try zip(volume.items, archive.links(of: volume)) where item.position > reached
            {
                part.append(header(link.cursor, id: link.id, size: item.size, source: item.source))
            }
            headers += part.sorted { $0.cursor.position < $1.cursor.position }.prefix(
                Message.mostIDs - headers.count)
            reached = volume.number
        }
        return headers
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
        ).first ?? archive.record(at: position)
    }

    /// An entry's records, oldest first.
    package func forEachRecord(ofEntry entry: Int, _ body: (LogRow) throws -> Void) throws {
        var reached = 0
        func readRows(before end: Int) throws {
            guard reached + 1 < end else { return }
            try database.run(
                """
                SELECT position, id, entry, source, size, block, start, body FROM checked_log
                WHERE entry = ? AND position > ? AND position < ? ORDER BY position
                """,
                [.init(entry), .init(reached), .init(end)]
            ) { try body(logRow($0)) }
        }
        var nextRow = 0
        try archive.forEachItem(ofEntries: [entry]) { item, volume in
            if nextRow < item.position {
                try readRows(before: item.position)
                nextRow = try database.number(
                    "SELECT coalesce(min(position), ?3) FROM log WHERE entry = ?1 AND position > ?2",
                    [.init(entry), .init(item.position), .integer(.max)])
            }
            try body(archive.row(of: item, in: volume))
            reached = item.position
        }
        try readRows(before: .max)
    }

    /// Records about files, newest first.
    package func records(before position: Int, limit: Int) throws -> [LogRow] {
        var (old, floor): ([(item: Volume.Item, volume: Volume)], Int) = ([], 0)
        try archive.forEachItem(before: position) { item, volume in
            if item.entry != nil { old.append((item, volume)) }
            if old.count >= limit { floor = item.position }
            return old.count < limit
        }
        let rows = try database.rows(
            """
            SELECT position, id, entry, source, size, block, start, body FROM checked_log
            WHERE position > ? AND position < ? AND +entry > 0 ORDER BY position DESC LIMIT ?
            """, [.init(floor), .init(position), .init(limit)], logRow)
        let oldest =
            (rows.map(\.position) + old.map(\.item.position)).sorted(by: >).prefix(limit).last ?? .max
        return try (rows + old.prefix { $0.item.position >= oldest }.map(archive.row))
            .filter { $0.position >= oldest }.sorted { $0.position > $1.position }
    }

    /// The entries of the latest `limit` records, newest first, with repeats.
    package func latestEntries(limit: Int) throws -> [Int] {
        var found = try database.rows(
            "SELECT position, entry FROM checked_log ORDER BY position DESC LIMIT ?", [.init(limit)]
        ) { (position: $0.integer(0), entry: $0.integer(1)) }
        let enough = found.count + limit
        try archive.forEachItem(before: .max) { item, _ in
            found.append((item.position, item.entry ?? 0))
            return found.count < enough
        }
        return found.sorted { $0.position > $1.position }.prefix(limit).map(\.entry)
    }

    package func moveRecords(ofEntry source: Int, to target: Int) throws {
        try write(
            """
            UPDATE log SET entry = ?1, checksum = seal(position, id, digest, ?1, source, size, block, start)
            WHERE position IN (SELECT position FROM checked_log WHERE entry = ?2)
            """, [.init(target), .init(source)])
        try archive.moveRecords(ofEntry: source, to: target)
    }

    package func eraseRecords(ofEntry entry: Int) throws {
        try begin()
        let inBlocks = try database.rows(
            "SELECT block, start, size FROM checked_log WHERE entry = ? AND block IS NOT NULL", [.init(entry)]
        ) {
            (slot: Blocks.Slot(block: $0.integer(0), start: $0.integer(1)), size: $0.integer(2))
        }
        try blocks.erase(inBlocks)
        try archive.eraseRecords(ofEntry: entry)
        try write(
            """
            UPDATE log SET entry = NULL, size = 0, block = NULL, start = NULL, body = NULL,
                checksum = seal(position, id, digest, NULL, source, 0, NULL, NULL)
            WHERE position IN (SELECT position FROM checked_log WHERE entry = ?)
            """,
            [.init(entry)])
    }

    /// Takes one of the folder's own records out of the log altogether. Only for a machine that no peer has a cursor
    /// into.
    package func removeRecord(at position: Int) throws {
        try write("DELETE FROM log WHERE position = ?", [.init(position)])
    }

    /// The stored size of the records of deleted notes. One in a block or a volume counts for half its length.
    package func trashBytes() throws -> Int {
        let kept = Database.Value(Entry.Flags([.live, .tied]).rawValue)
        var old = 0
        try archive.forEachItem(
            ofEntries: searched.rows("SELECT number FROM entries WHERE flags & ? = 0", [kept]) {
                $0.integer(0)
            }
        ) { item, _ in old += item.size / 2 }
        return try old
            + database.number(
                """
                SELECT total(coalesce(length(body), log.size / 2)) FROM entries JOIN log ON entry = number
                WHERE flags & ? = 0
                """,
                [kept])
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

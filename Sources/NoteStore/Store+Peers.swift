import Basics
import SyncCore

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
        let own = Origin.private.column
        let theirs = try database.rows("SELECT number FROM peers WHERE id = ?", [.init(peer)]) {
            $0.integer(0)
        }
        var count = try database.number(
            "SELECT count(*) FROM log WHERE position > ? AND size > 0 AND source NOT IN (?, ?)",
            [.init(position), .init(own), .init(theirs.first ?? own)])
        try archive.forEachItem(after: position) {
            if $0.size > 0, $0.source != own, $0.source != theirs.first { count += 1 }
        }
        return count
    }

    package func countRecords(after position: Int, ofEntry entry: Int) throws -> Int {
        var count = try database.number(
            "SELECT count(*) FROM log WHERE entry = ? AND position > ?", [.init(entry), .init(position)])
        try archive.forEachItem(ofEntries: [entry], after: position) { _, _ in count += 1 }
        return count
    }

    /// - Complexity: O(n) in the files beneath the directory, whatever else the log holds.
    package func countRecords(after position: Int, beneath directory: Path) throws -> Int {
        var count = try searched.number(
            """
            SELECT count(*) FROM entries CROSS JOIN log INDEXED BY log_by_entry ON entry = number
            WHERE wanted > ? AND wanted < ? AND position > ?
            """, Store.bounds(of: directory) + [.init(position)])
        guard try position < archive.end() else { return count }
        try archive.forEachItem(ofEntries: entries(wantingBeneath: directory), after: position) { _, _ in
            count += 1
        }
        return count
    }

    /// The entry of each record after `position` that this machine wrote for its members. Zero where there is none.
    package func ownRecordEntries(after position: Int) throws -> [Int] {
        var entries: [Int] = []
        try archive.forEachItem(after: position) {
            if $0.size > 0, $0.source == Origin.own.column { entries.append($0.entry ?? 0) }
        }
        return try entries
            + database.rows(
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
        try archive.replace(source: number, with: Origin.relayed.column, after: position)
    }
}

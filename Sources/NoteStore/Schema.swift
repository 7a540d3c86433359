/// The tables of `history.db`, and the views through which they are read.
enum Schema {
    /// The columns that each table's checksum covers. A record's bytes are checked against its id instead.
    private static let sealed: [(table: String, columns: String)] =
        sealedSinceFormat1 + [
            ("volumes", "number, contents"), ("volume_bodies", "number, frame"), ("ids", "number, id"),
        ]

    private static let sealedSinceFormat1: [(table: String, columns: String)] = [
        ("log", "position, id, digest, entry, source, size, block, start"),
        ("entries", "number, flags, inode, stamp, size, state, wanted, path, blob, id, folded"),
        ("peers", "number, id, cursor"),
        ("local", "key, value"),
    ]

    private static let foldedIndex: String =
        "CREATE INDEX entries_by_folded ON entries (folded) WHERE folded IS NOT NULL;"

    /// Every earlier version of a file that is carried whole still wants its path. The second column lets a search pass
    /// over those without reading them.
    private static let wantedIndex: String =
        "CREATE INDEX entries_by_wanted ON entries (wanted, flags & 5 = 4);"

    private static let attachmentIndex: String =
        "CREATE INDEX live_attachments ON entries (wanted) WHERE flags & 5 = 5;"

    /// Those of `Archive` and of `Shorthand`.
    private static let format2Tables: String = """
        CREATE TABLE volumes (number INTEGER PRIMARY KEY, contents BLOB NOT NULL, checksum INTEGER);
        CREATE TABLE volume_bodies (number INTEGER PRIMARY KEY, frame BLOB NOT NULL, checksum INTEGER);
        CREATE TABLE volume_ids (key INTEGER, position INTEGER, PRIMARY KEY (key, position)) WITHOUT ROWID;
        CREATE TABLE volume_entries (entry INTEGER, volume INTEGER, PRIMARY KEY (entry, volume)) WITHOUT ROWID;
        CREATE TABLE ids (number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, checksum INTEGER);
        """

    static let tables: String = """
        CREATE TABLE log (
            position INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, digest INTEGER NOT NULL,
            entry INTEGER, source INTEGER, size INTEGER NOT NULL, block INTEGER, start INTEGER, body BLOB,
            checksum INTEGER);
        CREATE TABLE blocks (number INTEGER PRIMARY KEY, body BLOB NOT NULL);
        CREATE INDEX log_by_entry ON log (entry);
        CREATE TABLE entries (
            number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, flags INTEGER NOT NULL, wanted BLOB,
            path BLOB, inode INTEGER, stamp INTEGER, size INTEGER, blob BLOB, state BLOB NOT NULL,
            folded BLOB, checksum INTEGER);
        \(wantedIndex)
        \(attachmentIndex)
        CREATE INDEX entries_by_path ON entries (path);
        CREATE INDEX entries_by_inode ON entries (inode);
        CREATE INDEX entries_by_blob ON entries (blob) WHERE blob IS NOT NULL;
        CREATE INDEX entries_marked ON entries (number) WHERE flags >= 16;
        \(foldedIndex)
        CREATE TABLE peers (number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, cursor BLOB, checksum INTEGER);
        CREATE TABLE local (key BLOB PRIMARY KEY, value BLOB NOT NULL, checksum INTEGER) WITHOUT ROWID;
        \(format2Tables)
        PRAGMA user_version = \(Store.format);
        """

    /// What format 1 lacks.
    static let additions: [String] =
        [
            format2Tables, "ALTER TABLE entries ADD COLUMN folded BLOB", foldedIndex,
            "DROP INDEX entries_by_wanted",
            wantedIndex, attachmentIndex,
        ]
        + sealedSinceFormat1.map { "ALTER TABLE \($0.table) ADD COLUMN checksum INTEGER" }

    /// Gives every row the checksum of what it holds now.
    static let sealing: [String] = sealed.map { "UPDATE \($0.table) SET checksum = seal(\($0.columns))" }

    /// Makes `checked_log` and its like, which belong to one connection and are not stored. In format 1 they
    /// have nothing to check.
    ///
    /// To compare a column that has no index, write `+column = ?`. Given a plain equality, SQLite would put the
    /// value in place of the column in the check, and rows that hold another would fail it.
    static func views(format: Int) -> String {
        sealed.map { table, columns in
            """
            DROP VIEW IF EXISTS temp.checked_\(table);
            CREATE TEMP VIEW checked_\(table) AS SELECT * FROM \(table)
            \(format < 2 ? "" : "WHERE verified(checksum, \(columns))");
            """
        }.joined()
    }
}

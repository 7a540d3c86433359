import Basics

/// `history.db`: the log of records, what follows from it for each file, and each peer's cursor.
///
/// The first write opens a transaction, which lasts until `commit` or `rollBack`.
package final class Store {
    /// The moments at which a simulated disk can fail or take a copy.
    package enum Step: Sendable { case commit, sync }

    package static let format: Int = 1

    private static let schema: String = """
        CREATE TABLE log (
            position INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, digest INTEGER NOT NULL,
            entry INTEGER, source INTEGER, size INTEGER NOT NULL, block INTEGER, start INTEGER, body BLOB);
        CREATE TABLE blocks (number INTEGER PRIMARY KEY, body BLOB NOT NULL);
        CREATE INDEX log_by_entry ON log (entry);
        CREATE TABLE entries (
            number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, flags INTEGER NOT NULL, wanted BLOB,
            path BLOB, inode INTEGER, stamp INTEGER, size INTEGER, blob BLOB, state BLOB NOT NULL);
        CREATE INDEX entries_by_wanted ON entries (wanted);
        CREATE INDEX entries_by_path ON entries (path);
        CREATE INDEX entries_by_inode ON entries (inode);
        CREATE INDEX entries_by_blob ON entries (blob) WHERE blob IS NOT NULL;
        CREATE INDEX entries_marked ON entries (number) WHERE flags >= 16;
        CREATE TABLE peers (number INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE, cursor BLOB);
        CREATE TABLE local (key BLOB PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;
        PRAGMA user_version = \(format);
        """

    let database: Database
    private(set) lazy var blocks: Blocks = Blocks(database: database)
    var unwritten: UnwrittenEntries = UnwrittenEntries()
    var lastEntryNumber: Int?
    package private(set) var hasUncommittedWrites: Bool = false
    private let intercept: (Step) throws -> Void
    /// The last run may have ended between a commit and its sync.
    private var needsSync: Bool = true

    package init(path: Path, readOnly: Bool) throws {
        database = try Database(path: path.bytes, readOnly: readOnly)
        intercept = { _ in }
        let isNew = try checkFormat()
        guard !readOnly else {
            if isNew { throw StoreError(.other, "history.db is empty. Run `notefolder watch` to set it up.") }
            return
        }
        try database.runScript(
            """
            PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000;
            PRAGMA journal_size_limit = 262144; PRAGMA cache_size = -4000;
            """)
        if isNew { try database.runScript("BEGIN; \(Store.schema) COMMIT;") }
    }

    /// A store in memory, for simulations. It starts empty or from an `image()`, and calls `intercept`
    /// before each step.
    package init(image: Bytes?, intercept: @escaping (Step) throws -> Void = { _ in }) throws {
        database = try Database(path: Bytes(":memory:"), readOnly: false)
        self.intercept = intercept
        if let image { try database.load(image: image) }
        if try checkFormat() { try database.runScript(Store.schema) }
    }

    /// The database's bytes. No transaction may be open.
    package func image() -> Bytes {
        database.image()
    }

    /// Runs many searches under one lock, where each would take and release its own. `body` may write, but must
    /// not commit.
    package func reading<Result>(_ body: () throws -> Result) throws -> Result {
        if !database.isInTransaction { try database.run("BEGIN") }
        defer { if !hasUncommittedWrites { try? database.run("COMMIT") } }
        return try body()
    }

    /// Makes the coming commit durable. Without this it survives a crash but perhaps not a power cut.
    package func requireSync() {
        needsSync = true
    }

    package func commit() throws {
        if hasUncommittedWrites {
            try writeEntries()
            try blocks.finishTransaction()
            try intercept(.commit)
            try database.run("COMMIT")
            hasUncommittedWrites = false
        }
        guard needsSync else { return }
        try intercept(.sync)
        try database.syncLog()
        needsSync = false
    }

    package func rollBack() {
        blocks.forget()
        (unwritten, lastEntryNumber, hasUncommittedWrites) = (UnwrittenEntries(), nil, false)
        if database.isInTransaction { try? database.run("ROLLBACK") }
    }

    /// Folds the write-ahead log into the database and gives back cached pages. For idle moments.
    package func rest() throws {
        try database.run("PRAGMA wal_checkpoint(PASSIVE)")
        try database.run("PRAGMA wal_checkpoint(TRUNCATE)")
        database.releaseMemory()
        blocks.forget()
    }

    /// Rewrites the database, so that nothing erased lingers in a free page or in the write-ahead log.
    package func scrub() throws {
        try database.runScript("VACUUM")
        try rest()
    }

    package func checkIntegrity() throws {
        let verdict = try database.rows("PRAGMA quick_check(1)") { $0.bytes(0) }.first ?? []
        guard verdict == Bytes("ok") else { throw StoreError.damaged(verdict.printable) }
    }

    package func sizeInBytes() throws -> Int {
        try database.number("PRAGMA page_count") * database.number("PRAGMA page_size")
    }

    /// A small value that belongs to this machine alone.
    package func value(for key: String) throws -> Bytes? {
        try database.rows("SELECT value FROM local WHERE key = ?", [.init(Bytes(key))]) { $0.bytes(0) }.first
    }

    package func setValue(_ value: Bytes?, for key: String) throws {
        guard try value != self.value(for: key) else { return }
        if let value {
            try write("INSERT OR REPLACE INTO local VALUES (?, ?)", [.init(Bytes(key)), .init(value)])
        } else {
            try write("DELETE FROM local WHERE key = ?", [.init(Bytes(key))])
        }
    }

    package func number(for key: String) throws -> Int {
        try value(for: key).flatMap { Int(String(decoding: $0, as: UTF8.self)) } ?? 0
    }

    package func setNumber(_ number: Int, for key: String) throws {
        try setValue(number == 0 ? nil : Bytes(String(number)), for: key)
    }

    func write(_ sql: StaticString, _ values: [Database.Value] = []) throws {
        try begin()
        try database.run(sql, values)
    }

    func begin() throws {
        if !database.isInTransaction { try database.run("BEGIN IMMEDIATE") }
        hasUncommittedWrites = true
    }

    /// Whether the database is still empty.
    private func checkFormat() throws -> Bool {
        let format = try database.number("PRAGMA user_version")
        guard format <= Store.format else {
            throw StoreError(
                .newerFormat,
                "history.db has format \(format), from a newer notefolder. Upgrade notefolder on this machine."
            )
        }
        return format == 0
    }
}

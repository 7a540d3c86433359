import Basics
import Posix

/// `history.db`: the log of records, what follows from it for each file, and each peer's cursor.
///
/// The first write opens a transaction, which lasts until `commit` or `rollBack`.
package final class Store {
    /// The moments at which a simulated disk can fail or take a copy.
    package enum Step: Sendable { case commit, sync, migration }

    package static let format: Int = 2
    /// The size at which the write-ahead log's file is kept between saves. It has room for two.
    private static let logBytes: Int = 160 << 10

    let database: Database
    private(set) lazy var blocks: Blocks = Blocks(database: database)
    private(set) lazy var archive: Archive = Archive(database: database, exists: !isFormat1)
    private(set) lazy var shorthand: Shorthand = Shorthand(database: database)
    var unwritten: UnwrittenEntries = UnwrittenEntries()
    var answers: RecentAnswers = RecentAnswers()
    var lastEntryNumber: Int?
    /// The values of `number(for:)`, several of which every turn asks for.
    private var numbers: [String: Int] = [:]
    package private(set) var hasUncommittedWrites: Bool = false
    let intercept: (Step) throws -> Void
    /// Nil for a store in memory.
    let path: Path?
    /// The last run may have ended between a commit and its sync.
    private var needsSync: Bool = true
    /// Whether it is read as the first release left it.
    private(set) var isFormat1: Bool = false
    /// See `checkStateMeanwhile`.
    var pendingCheck: SideJob?

    /// A store of an older format is migrated, or with `readOnly` read as it is.
    package init(path: Path, readOnly: Bool, intercept: @escaping (Step) throws -> Void = { _ in }) throws {
        database = try Database(path: path.bytes, readOnly: readOnly)
        (self.path, self.intercept) = (path, intercept)
        let format = try checkFormat()
        guard !readOnly else {
            guard format > 0 else {
                throw StoreError(.other, "history.db is empty. Run `notefolder watch` to set it up.")
            }
            try database.runScript(Schema.views(format: format))
            isFormat1 = format == 1
            return
        }
        // This can only be chosen while the file is empty. Without it, freed pages wait to be used again.
        if format == 0 { try database.runScript("PRAGMA auto_vacuum = INCREMENTAL") }
        // The kernel caches the file too, so few pages are kept. A transaction may hold more, or it would write some twice.
        try database.runScript(
            """
            PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 16000;
            PRAGMA journal_size_limit = \(Store.logBytes); PRAGMA cache_size = -500; PRAGMA cache_spill = 500;
            """)
        try setUp(from: format)
        // A crash may have interrupted `scrub`.
        try? Files.remove(Store.copyPath(of: path))
    }

    /// A store in memory, for simulations. It starts empty or from an `image()`, and calls `intercept`
    /// before each step.
    package init(image: Bytes?, intercept: @escaping (Step) throws -> Void = { _ in }) throws {
        database = try Database(path: Bytes(":memory:"), readOnly: false)
        (path, self.intercept) = (nil, intercept)
        if let image { try database.load(image: image) }
        try setUp(from: checkFormat())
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

    /// Does the part of a commit that takes time and promises nothing yet.
    package func prepareCommit() throws {
        guard hasUncommittedWrites else { return }
        try writeEntries()
        try blocks.finishTransaction()
    }

    package func commit() throws {
        if hasUncommittedWrites {
            try finishCheck()
            try prepareCommit()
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
        forget()
        (unwritten, lastEntryNumber, hasUncommittedWrites) = (UnwrittenEntries(), nil, false)
        if database.isInTransaction { try? database.run("ROLLBACK") }
    }

    /// Folds the write-ahead log into the database and gives back cached pages. For idle moments.
    /// - Returns: False if another reader still needs the old pages, which therefore stay in the files.
    @discardableResult
    package func rest() throws -> Bool {
        // Whatever waited for a later sync should wait no longer.
        requireSync()
        try commit()
        let isFolded = try database.emptyLog()
        if isFolded, path != nil { database.padLog(to: Store.logBytes) }
        database.releaseMemory()
        forget()
        return isFolded
    }

    /// Makes room for the next save in the write-ahead log's file, if that is needed and quick. For pauses between
    /// saves, with no transaction open.
    /// - Parameter atAnyCost: Whether to do so also after a large commit.
    package func prepareForSave(atAnyCost: Bool = false) throws {
        if database.loggedPages >= 20, atAnyCost || database.loggedPages <= 256 {
            try database.rewindLog()
        }
    }

    /// Rewrites the database, so that nothing erased lingers in a free page or in the write-ahead log. It needs
    /// room for two more copies beside the database, and none anywhere else.
    /// - Returns: As `rest`. After false, the erased bytes are gone once a later `rest` returns true.
    @discardableResult
    package func scrub() throws -> Bool {
        if let path {
            try database.rewrite(through: Store.copyPath(of: path))
        } else {
            try database.runScript("VACUUM")
        }
        return try rest()
    }

    package func sizeInBytes() throws -> Int {
        try database.number("PRAGMA page_count") * database.number("PRAGMA page_size")
    }

    /// A small value that belongs to this machine alone.
    package func value(for key: String) throws -> Bytes? {
        try database.rows("SELECT value FROM checked_local WHERE key = ?", [.init(Bytes(key))]) {
            $0.bytes(0)
        }.first
    }

    package func setValue(_ value: Bytes?, for key: String) throws {
        guard try value != self.value(for: key) else { return }
        numbers[key] = nil
        if let value {
            try write(
                "INSERT OR REPLACE INTO local VALUES (?1, ?2, seal(?1, ?2))",
                [.init(Bytes(key)), .init(value)])
        } else {
            try write("DELETE FROM local WHERE key = ?", [.init(Bytes(key))])
        }
    }

    package func number(for key: String) throws -> Int {
        if let number = numbers[key] { return number }
        let number = try value(for: key).flatMap { Int(String(decoding: $0, as: UTF8.self)) } ?? 0
        numbers[key] = number
        return number
    }

    package func setNumber(_ number: Int, for key: String) throws {
        guard numbers[key] != number else { return }
        try setValue(number == 0 ? nil : Bytes(String(number)), for: key)
        numbers[key] = number
    }

    func write(_ sql: StaticString, _ values: [Database.Value] = []) throws {
        try begin()
        try database.run(sql, values)
    }

    func begin() throws {
        if !database.isInTransaction { try database.run("BEGIN IMMEDIATE") }
        hasUncommittedWrites = true
    }

    private func forget() {
        blocks.forget()
        archive.forget()
        shorthand.forget()
        (answers, numbers) = (RecentAnswers(), [:])
    }

    private static func copyPath(of path: Path) -> Path { Path(path.bytes + Bytes("-copy")) }

    private func setUp(from format: Int) throws {
        if format == 0 {
            try database.runScript("BEGIN; \(Schema.tables) COMMIT;")
        } else if format < Store.format {
            try database.runScript(Schema.views(format: format))
            try migrate()
        }
        try database.runScript(Schema.views(format: Store.format))
    }

    /// The stored format, which is zero while the database is empty.
    private func checkFormat() throws -> Int {
        let format = try database.number("PRAGMA user_version")
        guard format <= Store.format else {
            throw StoreError(
                .newerFormat,
                "history.db has format \(format), from a newer notefolder. Upgrade notefolder on this machine."
            )
        }
        return format
    }
}

import Basics
import CSQLite
import Posix

/// One SQLite connection. Statements are literals, prepared once; values are always bound.
final class Database {
    enum Value {
        case null
        case integer(Int64)
        case blob(Bytes)
        case id(ID)

        init(_ value: Int?) { self = value.map { .integer(Int64($0)) } ?? .null }
        init(_ value: UInt64?) { self = value.map { .integer(Int64(bitPattern: $0)) } ?? .null }
        init(_ value: Bytes?) { self = value.map(Value.blob) ?? .null }
        init(_ value: ID?) { self = value.map(Value.id) ?? .null }
        init(_ value: Path?) { self.init(value?.bytes) }
    }

    /// Valid only inside the closure that it is given to.
    struct Row {
        fileprivate let statement: OpaquePointer?

        func isNull(_ column: Int32) -> Bool { sqlite3_column_type(statement, column) == SQLITE_NULL }
        func integer(_ column: Int32) -> Int { Int(sqlite3_column_int64(statement, column)) }
        func bits(_ column: Int32) -> UInt64 { UInt64(bitPattern: sqlite3_column_int64(statement, column)) }

        func bytes(_ column: Int32) -> Bytes {
            let start = sqlite3_column_blob(statement, column)
            return Bytes(
                UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, column))))
        }

        /// Lends a blob without copying it.
        func withBytes<Result>(_ column: Int32, _ body: (UnsafeRawBufferPointer) -> Result) -> Result {
            let start = sqlite3_column_blob(statement, column)
            return body(
                UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, column))))
        }

        func path(_ column: Int32) -> Path? { isNull(column) ? nil : Path(bytes(column)) }

        func id(_ column: Int32) throws -> ID {
            guard let id = ID(bytes: bytes(column)) else {
                throw StoreError.damaged("an id has the wrong length")
            }
            return id
        }
    }

    private static let busyMillis: Int32 = 2000
    private static let setUp: Int32 = csqlite_skip_statistics()

    private let name: DatabaseName
    private var connection: OpaquePointer?
    /// By the address of the statement's literal.
    private var statements: [UnsafePointer<UInt8>: OpaquePointer] = [:]
    private var pagesBeforeLog: Int32 = 0

    init(path: Bytes, readOnly: Bool) throws {
        _ = Database.setUp
        let mode = readOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
        name = try DatabaseName(Path(path))
        try check(sqlite3_open_v2(name.path, &connection, mode | SQLITE_OPEN_NOMUTEX, name.layer))
        sqlite3_busy_timeout(connection, Database.busyMillis)
        try check(Checksums.register(on: connection))
        // The system's temporary directory may be small, and is no place for notes.
        try runScript("PRAGMA temp_store = MEMORY")
    }

    deinit {
        for statement in statements.values { sqlite3_finalize(statement) }
        sqlite3_close(connection)
    }

    var isInTransaction: Bool { sqlite3_get_autocommit(connection) == 0 }

    func runScript(_ sql: String) throws {
        try check(sqlite3_exec(connection, sql, nil, nil, nil))
    }

    func run(_ sql: StaticString, _ values: [Value] = [], each: (Row) throws -> Void = { _ in }) throws {
        let statement = try prepared(sql)
        defer {
            sqlite3_reset(statement)
            sqlite3_clear_bindings(statement)
        }
        let copy = unsafeBitCast(-1, to: sqlite3_destructor_type.self)
        for (index, value) in zip(Int32(1)..., values) {
            switch value {
            case .null: break
            case .integer(let number): try check(sqlite3_bind_int64(statement, index, number))
            case .id(let id):
                try withUnsafeBytes(of: (id.high.bigEndian, id.low.bigEndian)) {
                    try check(sqlite3_bind_blob(statement, index, $0.baseAddress, 16, copy))
                }
            case .blob(let bytes) where bytes.isEmpty: try check(sqlite3_bind_zeroblob(statement, index, 0))
            case .blob(let bytes):
                try check(sqlite3_bind_blob64(statement, index, bytes, UInt64(bytes.count), copy))
            }
        }
        while true {
            let result = sqlite3_step(statement)
            guard result == SQLITE_ROW else { return try check(result == SQLITE_DONE ? SQLITE_OK : result) }
            try each(Row(statement: statement))
        }
    }

    func rows<Item>(_ sql: StaticString, _ values: [Value] = [], _ item: (Row) throws -> Item) throws
        -> [Item]
    {
        var items: [Item] = []
        try run(sql, values) { items.append(try item($0)) }
        return items
    }

    /// The first column of the first row, or zero.
    func number(_ sql: StaticString, _ values: [Value] = []) throws -> Int {
        try rows(sql, values) { $0.integer(0) }.first ?? 0
    }

    /// Makes every commit so far durable. SQLite's own setting cannot change within a transaction, and
    /// only at its end do we know whether one needs this.
    func syncLog() throws {
        guard let file = try logFile(), let sync = file.pointee.pMethods?.pointee.xSync else { return }
        let result = sync(file, SQLITE_SYNC_NORMAL | SQLITE_SYNC_DATAONLY)
        if result != SQLITE_OK { throw StoreError(code: result, message: "the disk refused to sync") }
    }

    /// Moves the write-ahead log into the database and empties it. Returns false, without waiting, if another
    /// reader is in the way.
    func emptyLog() throws -> Bool {
        sqlite3_busy_timeout(connection, 0)
        defer { sqlite3_busy_timeout(connection, Database.busyMillis) }
        try run("PRAGMA main.wal_checkpoint(PASSIVE)")
        defer { pagesBeforeLog = pagesWritten }
        return try number("PRAGMA main.wal_checkpoint(TRUNCATE)") == 0
    }

    /// Fills the log's file with zeros, just after `emptyLog`. A commit that overwrites them syncs in little more than
    /// half the time of one that makes the file grow. A failure costs only that.
    func padLog(to size: Int) {
        guard let file = try? logFile(), let write = file.pointee.pMethods?.pointee.xWrite else { return }
        // SQLite takes less than 128 KiB at a time.
        let zeros = Bytes(repeating: 0, count: 32 << 10)
        for offset in stride(from: 0, to: size, by: zeros.count) {
            _ = write(file, zeros, Int32(zeros.count), Int64(offset))
        }
        try? syncLog()
    }

    /// Moves the write-ahead log into the database, so that the next commits overwrite its file from the start.
    func rewindLog() throws {
        let isMoved = try rows("PRAGMA main.wal_checkpoint(PASSIVE)") {
            $0.integer(0) == 0 && $0.integer(1) == $0.integer(2)
        }
        guard isMoved == [true] else { return }
        pagesBeforeLog = pagesWritten
        // The first commit after that syncs a new header, so it should not be a save's.
        try runScript("PRAGMA main.user_version = \(number("PRAGMA main.user_version"))")
        try syncLog()
    }

    /// How many pages have gone to the write-ahead log since it was emptied or rewound.
    var loggedPages: Int { Int(pagesWritten &- pagesBeforeLog) }

    private var pagesWritten: Int32 {
        var (count, peak): (Int32, Int32) = (0, 0)
        sqlite3_db_status(connection, SQLITE_DBSTATUS_CACHE_WRITE, &count, &peak, 0)
        return count
    }

    /// What `VACUUM` does, but with its copy at `path`. The copy comes back in one transaction.
    func rewrite(through path: Path) throws {
        let files = ["", "-journal"].map { Path(path.bytes + Bytes($0)) }
        for file in files { try Files.remove(file) }
        defer { for file in files { try? Files.remove(file) } }
        let copyName = try DatabaseName(path, like: name)
        defer { withExtendedLifetime(copyName) {} }
        try run(
            "VACUUM INTO CAST(? AS TEXT)", [.blob(copyName.path.dropLast().map { UInt8(bitPattern: $0) })])
        let copy = try Database(path: path.bytes, readOnly: true)
        defer { withExtendedLifetime(copy) {} }
        guard let backup = sqlite3_backup_init(connection, "main", copy.connection, "main") else {
            throw StoreError(.other, "history.db is in use. Try again.")
        }
        let result = sqlite3_backup_step(backup, -1)
        try check(sqlite3_backup_finish(backup))
        guard result == SQLITE_DONE else {
            throw StoreError(code: result, message: String(cString: sqlite3_errstr(result)))
        }
    }

    func releaseMemory() {
        sqlite3_db_release_memory(connection)
    }

    /// The whole database as one file's bytes.
    func image() -> Bytes {
        var size: Int64 = 0
        let start = sqlite3_serialize(connection, "main", &size, 0)
        defer { sqlite3_free(start) }
        return Bytes(UnsafeBufferPointer(start: start, count: start == nil ? 0 : Int(size)))
    }

    func load(image: Bytes) throws {
        guard let copy = sqlite3_malloc64(UInt64(image.count)) else { return }
        copy.copyMemory(from: image, byteCount: image.count)
        let flags = UInt32(SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE)
        let size = Int64(image.count)
        try check(
            sqlite3_deserialize(
                connection, "main", copy.assumingMemoryBound(to: UInt8.self), size, size, flags))
    }

    private func logFile() throws -> UnsafeMutablePointer<sqlite3_file>? {
        var file: UnsafeMutablePointer<sqlite3_file>?
        try check(sqlite3_file_control(connection, "main", SQLITE_FCNTL_JOURNAL_POINTER, &file))
        return file
    }

    private func prepared(_ sql: StaticString) throws -> OpaquePointer? {
        if let statement = statements[sql.utf8Start] { return statement }
        var statement: OpaquePointer?
        try check(
            sqlite3_prepare_v3(
                connection, sql.description, -1, UInt32(SQLITE_PREPARE_PERSISTENT), &statement, nil))
        statements[sql.utf8Start] = statement
        return statement
    }

    private func check(_ result: Int32) throws {
        guard result != SQLITE_OK else { return }
        throw StoreError(code: result, message: String(cString: sqlite3_errmsg(connection)))
    }
}

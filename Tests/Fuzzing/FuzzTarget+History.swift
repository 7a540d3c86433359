import Basics
import CSQLite
import NoteStore
import SyncCore

extension FuzzTarget {
    /// Stored state: each step replaces one value in `history.db`, or one file of `.notefolder`, of a stopped
    /// folder. The engine must then run, or say that the store is damaged.
    static let history: FuzzTarget = FuzzTarget("history", seeds: storedSeeds) { input in
        var image = try FuzzedFolder.start.get()
        let values = try StoredValue.all.get()
        for step in Script(reading: input).steps.prefix(3) {
            try values[Int(step.action) % values.count].replace(by: step.bytes, in: &image)
        }
        do {
            // With their old checksums, the values would be refused before anything decoded them.
            image.store = try image.store.map {
                let store = try Store(image: $0)
                try store.sealRows()
                try store.commit()
                return store.image()
            }
            let folder = try FuzzedFolder(image)
            for peer in folder.engine.peers { folder.engine.connected(peer.machine.id) }
            try folder.settle()
            folder.disk.put(Bytes("one\nthree\nfour\nfive\n"), at: FuzzedFolder.notes[0])
            try folder.settle()
            try folder.runCommands()
            _ = try folder.stop()
            return true
        } catch let error as StoreError where error.kind == .damaged {
            try requirePrintable(error)
            return false
        }
    }
}

private enum StoredValue {
    case cell(table: String, column: String, where: String)
    /// Some files are read only once the store has been lost.
    case file(Path, losingStore: Bool)

    static let all: Result<[StoredValue], any Error> = Result {
        let store = try Store(image: FuzzedFolder.start.get().store)
        var values: [StoredValue] = [.file(".notefolder/members", losingStore: true)]
        values += [true, false].map { .file(Sidecar.path(for: FuzzedFolder.notes[0]), losingStore: $0) }
        try store.forEachEntry { entry in
            values += ["state", "wanted", "path"].map {
                .cell(table: "entries", column: $0, where: "number = \(entry.number)")
            }
        }
        values += try (1...store.logEnd().position).map {
            .cell(table: "log", column: "body", where: "position = \($0)")
        }
        return values + [.cell(table: "local", column: "value", where: "key = CAST('clock' AS BLOB)")]
    }

    func read(from image: FuzzedFolder.Image) throws -> Bytes {
        switch self {
        case .file(let path, _): image.disk.items[path]?.bytes ?? []
        case .cell(let table, let column, let row):
            try run("SELECT \(column) FROM \(table) WHERE \(row)", on: image.store ?? []).value
        }
    }

    func replace(by bytes: Bytes, in image: inout FuzzedFolder.Image) throws {
        switch self {
        case .file(let path, let losingStore):
            let disk = MemoryDisk(image.disk)
            disk.put(bytes, at: path)
            image = FuzzedFolder.Image(disk: disk.image, store: losingStore ? nil : image.store)
        case .cell(let table, let column, let row):
            image.store = try image.store.map {
                try run("UPDATE \(table) SET \(column) = x'\(bytes.hex)' WHERE \(row)", on: $0).image
            }
        }
    }

    /// The first value that a statement gives, and the database afterwards.
    private func run(_ sql: String, on image: Bytes) throws -> (value: Bytes, image: Bytes) {
        var (connection, statement): (OpaquePointer?, OpaquePointer?)
        var buffer = image + Bytes(repeating: 0, count: 1 << 17)
        var (size, value) = (Int64(image.count), Bytes())
        try buffer.withUnsafeMutableBufferPointer { buffer in
            sqlite3_open(":memory:", &connection)
            defer { sqlite3_close(connection) }
            sqlite3_deserialize(connection, "main", buffer.baseAddress, size, Int64(buffer.count), 0)
            sqlite3_prepare_v2(connection, sql, -1, &statement, nil)
            defer { sqlite3_finalize(statement) }
            let result = sqlite3_step(statement)
            try require(result == SQLITE_ROW || result == SQLITE_DONE, "the schema allows: \(sql)")
            let start = sqlite3_column_blob(statement, 0)
            value = Bytes(
                UnsafeRawBufferPointer(start: start, count: Int(sqlite3_column_bytes(statement, 0))))
            sqlite3_serialize(connection, "main", &size, UInt32(SQLITE_SERIALIZE_NOCOPY))
        }
        return (value, Bytes(buffer.prefix(Int(size))))
    }
}

@Sendable private func storedSeeds() throws -> [Bytes] {
    try StoredValue.all.get().enumerated().compactMap { index, value in
        let bytes = try value.read(from: FuzzedFolder.start.get())
        return bytes.isEmpty ? nil : Script([(UInt8(index), bytes)]).input
    }
}

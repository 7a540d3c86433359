import Basics
import SyncCore

/// The old part of the log, in volumes of a few hundred records. A row of `log` and its indexes take twice the
/// room of a small save itself, and here that overhead is about 20 bytes.
///
/// The folder's own records and very large ones keep their rows, so the two parts interleave. Whoever changes
/// anything here has opened a transaction.
final class Archive {
    private static let cached: (count: Int, bytes: Int) = (64, 4 << 20)

    private let database: Database
    private let compressor: Compressor = Compressor()
    /// False for a store of format 1, which lacks the tables.
    private let exists: Bool
    private var knownEnd: Int?
    private var lastRead: Volume?
    /// The latest is last.
    private var bodies: [(number: Int, bytes: Bytes)] = []

    init(database: Database, exists: Bool) {
        (self.database, self.exists) = (database, exists)
    }

    /// Drops what is held in memory, as after a rollback.
    func forget() {
        (knownEnd, lastRead, bodies) = (nil, nil, [])
        compressor.releaseMemory()
    }

    // MARK: Reading

    /// The last position that is here, or zero.
    func end() throws -> Int {
        let end = try knownEnd ?? (exists ? database.number("SELECT max(number) FROM volumes") : 0)
        knownEnd = end
        return end
    }

    /// The first volume that reaches past `position`.
    func volume(after position: Int) throws -> Volume? {
        guard try max(position, 0) < end() else { return nil }
        if let lastRead, lastRead.covers(position + 1) { return lastRead }
        return try volume(
            database.number("SELECT min(number) FROM volumes WHERE number > ?", [.init(position)]))
    }

    /// Nil if the record has been erased, or is not here.
    func record(at position: Int) throws -> Store.LogRow? {
        guard let volume = try volume(after: position - 1), let item = volume.item(at: position),
            item.size > 0
        else { return nil }
        return try row(of: item, in: volume)
    }

    func position(ofRecord id: ID) throws -> Int? {
        guard try end() > 0 else { return nil }
        let candidates = try database.rows("SELECT position FROM volume_ids WHERE key = ?", [key(of: id)]) {
            $0.integer(0)
        }
        return try candidates.first { position in
            guard position > 0, let volume = try volume(after: position - 1),
                let item = volume.item(at: position)
            else { throw StoreError.damaged("an old record is missing") }
            return try item.erasedID ?? row(of: item, in: volume).id == id
        }
    }

    /// The log up to `position`, if that is here.
    func cursor(at position: Int) throws -> Cursor? {
        guard position > 0, let volume = try volume(after: position - 1), volume.item(at: position) != nil
        else { return nil }
        return try links(of: volume).first { $0.cursor.position == position }?.cursor
    }

    func links(of volume: Volume) throws -> [(id: ID, cursor: Cursor)] {
        try volume.links(in: body(of: volume))
    }

    func row(of item: Volume.Item, in volume: Volume) throws -> Store.LogRow {
        let bytes = Bytes(try body(of: volume)[item.range])
        return Store.LogRow(
            position: item.position, id: ID(hashing: bytes), entry: item.entry ?? 0,
            isPrivate: item.source == Store.Origin.private.column, bytes: bytes)
    }

    /// Oldest first. No body is read.
    func forEachItem(after start: Int, before end: Int = .max, _ visit: (Volume.Item) -> Void) throws {
        var reached = start
        while reached < end, let volume = try volume(after: reached) {
            for item in volume.items where item.position > start && item.position < end { visit(item) }
            reached = volume.number
        }
    }

    /// Newest first, until `visit` returns false.
    func forEachItem(before position: Int, _ visit: (Volume.Item, Volume) throws -> Bool) throws {
        var number = try volume(after: position - 1)?.number ?? end()
        while number > 0 {
            let volume = try volume(number)
            for item in volume.items.reversed() where item.position < position {
                guard try visit(item, volume) else { return }
            }
            number = try database.number("SELECT max(number) FROM volumes WHERE number < ?", [.init(number)])
        }
    }

    /// The items of some entries, oldest first.
    func forEachItem(
        ofEntries entries: [Int], after position: Int = 0, _ visit: (Volume.Item, Volume) throws -> Void
    ) throws {
        guard try position < end() else { return }
        let wanted = Set(entries)
        for number in try Set(entries.flatMap { try volumes(ofEntry: $0, after: position) }).sorted() {
            let volume = try volume(number)
            for item in volume.items where item.position > position && item.entry.map(wanted.contains) == true
            {
                try visit(item, volume)
            }
        }
    }

    /// Reads every volume, and finds each of its items in the two indexes.
    func check() throws {
        var reached = 0
        while let volume = try volume(after: reached) {
            for (item, link) in try zip(volume.items, links(of: volume)) {
                let found = try database.number(
                    """
                    SELECT EXISTS (SELECT 1 FROM volume_ids WHERE key = ?1 AND position = ?2)
                        AND (?3 IS NULL OR EXISTS (SELECT 1 FROM volume_entries WHERE entry = ?3 AND volume = ?4))
                    """, [key(of: link.id), .init(item.position), .init(item.entry), .init(volume.number)])
                guard found == 1 else { throw StoreError.damaged("an index lacks an old record") }
            }
            reached = volume.number
        }
    }

    // MARK: Changing

    /// - Parameter frame: The body, compressed.
    func add(_ volume: Volume, ids: [ID], frame: Bytes) throws {
        try write(volume, frame: frame)
        for (item, id) in zip(volume.items, ids) {
            try database.run("INSERT INTO volume_ids VALUES (?, ?)", [key(of: id), .init(item.position)])
        }
        for entry in Set(volume.items.compactMap(\.entry)).sorted() {
            try database.run(
                "INSERT INTO volume_entries VALUES (?, ?)", [.init(entry), .init(volume.number)])
        }
        knownEnd = volume.number
    }

    func moveRecords(ofEntry source: Int, to target: Int) throws {
        for var volume in try takeVolumes(ofEntry: source) {
            volume.move(entry: source, to: target)
            try write(volume)
            try database.run(
                "INSERT OR IGNORE INTO volume_entries VALUES (?, ?)", [.init(target), .init(volume.number)])
        }
    }

    func eraseRecords(ofEntry entry: Int) throws {
        for var volume in try takeVolumes(ofEntry: entry) {
            var body = try body(of: volume)
            volume.erase(entry: entry, from: &body)
            try write(volume, frame: compressor.compress(body, level: 3))
        }
    }

    func replace(source old: Int, with new: Int, after position: Int) throws {
        var reached = position
        while var volume = try volume(after: reached) {
            if volume.replace(source: old, with: new, after: position) { try write(volume) }
            reached = volume.number
        }
    }

    // MARK: The tables

    /// The start of an id. Records that share it are told apart by reading them.
    private func key(of id: ID) -> Database.Value {
        .integer(Int64(bitPattern: id.high) >> 32)
    }

    private func volumes(ofEntry entry: Int, after position: Int) throws -> [Int] {
        try database.rows(
            "SELECT volume FROM volume_entries WHERE entry = ? AND volume > ?",
            [.init(entry), .init(position)]
        ) { $0.integer(0) }
    }

    /// Also takes the entry out of the index.
    private func takeVolumes(ofEntry entry: Int) throws -> [Volume] {
        guard try end() > 0 else { return [] }
        let found = try volumes(ofEntry: entry, after: 0).map(volume)
        try database.run("DELETE FROM volume_entries WHERE entry = ?", [.init(entry)])
        return found
    }

    private func volume(_ number: Int) throws -> Volume {
        if let lastRead, lastRead.number == number { return lastRead }
        let packed = try database.rows(
            "SELECT contents FROM checked_volumes WHERE number = ?", [.init(number)]
        ) { $0.bytes(0) }
        guard let volume = try? Volume(decoding: compressor.unpack(packed.first ?? [], atMost: 1 << 20)),
            volume.number == number
        else { throw StoreError.damaged("a volume of old records is missing or unreadable") }
        lastRead = volume
        return volume
    }

    private func body(of volume: Volume) throws -> Bytes {
        if let index = bodies.lastIndex(where: { $0.number == volume.number }) {
            bodies.append(bodies.remove(at: index))
            return bodies[bodies.count - 1].bytes
        }
        let frame = try database.rows(
            "SELECT frame FROM checked_volume_bodies WHERE number = ?", [.init(volume.number)]
        ) { $0.bytes(0) }
        guard let body = try? compressor.decompress(frame.first ?? [], atMost: Volume.mostBodyBytes),
            body.count == volume.bodyBytes
        else { throw StoreError.damaged("a volume of old records is missing or unreadable") }
        bodies.append((volume.number, body))
        while bodies.count > Archive.cached.count
            || bodies.reduce(0, { $0 + $1.bytes.count }) > Archive.cached.bytes
        {
            bodies.removeFirst()
        }
        return body
    }

    /// - Parameter frame: Nil if the body stays as it is.
    private func write(_ volume: Volume, frame: Bytes? = nil) throws {
        try database.run(
            "INSERT OR REPLACE INTO volumes VALUES (?1, ?2, seal(?1, ?2))",
            [.init(volume.number), .blob(compressor.pack(volume.encoded()))])
        lastRead = volume
        guard let frame else { return }
        try database.run(
            "INSERT OR REPLACE INTO volume_bodies VALUES (?1, ?2, seal(?1, ?2))",
            [.init(volume.number), .blob(frame)])
        bodies.removeAll { $0.number == volume.number }
    }
}

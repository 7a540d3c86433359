import Basics
import SyncCore

/// An entry's state is one encoded value. The other columns repeat parts of it for searching, and the
/// searches give entry numbers, so that the caller can keep one object for each entry.
extension Store {
    package func makeEntry(id: ID) throws -> Entry {
        let number = try 1 + (lastEntryNumber ?? database.number("SELECT max(number) FROM entries"))
        let entry = Entry(number: number, id: id)
        lastEntryNumber = number
        try save(entry)
        return entry
    }

    /// The store holds on to the object until the commit, and may write later changes to it as well.
    package func save(_ entry: Entry) throws {
        try begin()
        unwritten.add(entry)
    }

    func writeEntries() throws {
        guard !unwritten.isEmpty else { return }
        answers = RecentAnswers()
        for entry in unwritten.entries {
            let (file, keys) = (entry.file, UnwrittenEntries.Keys(of: entry))
            let state = try shorthand.shortenedState(of: entry)
            let values: [Database.Value] = [
                .init(entry.number), .init(entry.flags.rawValue), .init(file?.stamp.inode),
                .init(file?.trustedStampHash), .init(entry.isHere ? file?.stamp.size : nil),
                .init(state), .init(keys.wanted), .init(keys.path), .init(keys.blob),
                .init(entry.id),
            ]
            if keys == entry.storedKeys {
                try write(
                    """
                    UPDATE entries SET flags = ?2, inode = ?3, stamp = ?4, size = ?5, state = ?6,
                        checksum = seal(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, folded)
                    WHERE number = ?1
                    """, values)
            } else {
                let folded = keys.path.map(Folding.fold)
                try write(
                    """
                    INSERT INTO entries
                        (number, flags, inode, stamp, size, state, wanted, path, blob, id, folded, checksum)
                    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11,
                        seal(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11))
                    ON CONFLICT (number) DO UPDATE
                    SET flags = ?2, inode = ?3, stamp = ?4, size = ?5, state = ?6, wanted = ?7, path = ?8, blob = ?9,
                        folded = ?11, checksum = excluded.checksum
                    """, values + [.init(folded == keys.path ? nil : folded)])
            }
            entry.storedKeys = keys
        }
        unwritten = UnwrittenEntries()
    }

    package func removeEntry(_ number: Int) throws {
        try writeEntries()
        try eraseRecords(ofEntry: number)
        answers = RecentAnswers()
        try write("DELETE FROM entries WHERE number = ?", [.init(number)])
    }

    package func entry(_ number: Int) throws -> Entry? {
        try unwritten[number]
            ?? database.rows(
                "SELECT number, id, flags, wanted, path, state FROM checked_entries WHERE number = ?",
                [.init(number)],
                entry(in:)
            ).first
    }

    /// Up to `limit` entries that have a file, in the order of their paths.
    package func entries(withFileAfter path: Path, limit: Int) throws -> [Entry] {
        try searched.rows(
            "SELECT number, id, flags, wanted, path, state FROM checked_entries WHERE path > ? ORDER BY path LIMIT ?",
            [.init(path), .init(limit)], entry(in:))
    }

    /// Up to `limit` entries, in the order of their numbers.
    package func entries(after number: Int, limit: Int) throws -> [Entry] {
        try searched.rows(
            "SELECT number, id, flags, wanted, path, state FROM checked_entries WHERE number > ? ORDER BY number LIMIT ?",
            [.init(number), .init(limit)], entry(in:))
    }

    /// Goes through every entry without keeping any. `body` must not write.
    package func forEachEntry(_ body: (Entry) throws -> Void) throws {
        try searched.run("SELECT number, id, flags, wanted, path, state FROM checked_entries") {
            try body(entry(in: $0))
        }
    }

    package func number(ofEntry id: ID) throws -> Int? {
        try unwritten.number(ofNewEntry: id)
            ?? stored(.id(id)).first
    }

    package func entries(wanting path: Path) throws -> [Int] {
        try unwritten.entries(
            wanting: path,
            stored: database.rows(
                "SELECT number FROM checked_entries WHERE wanted = ? ORDER BY number", [.init(path)]
            ) { $0.integer(0) })
    }

    /// As `entries(wanting:)`, in a time that does not grow with the deleted attachments there, which it may leave out.
    package func currentEntries(wanting path: Path) throws -> [Int] {
        try unwritten.entries(wanting: path, stored: stored(.claimants(path)))
    }

    package func entries(wantingBeneath directory: Path) throws -> [Int] {
        try numbers(
            "SELECT number FROM checked_entries WHERE wanted > ? AND wanted < ?", Store.bounds(of: directory))
    }

    package func hasLiveEntry(beneath directory: Path) throws -> Bool {
        try searched.number(
            "SELECT 1 FROM checked_entries WHERE wanted > ? AND wanted < ? AND flags & ? LIMIT 1",
            Store.bounds(of: directory) + [.init(Entry.Flags.live.rawValue)]) == 1
    }

    package func entry(withFileAt path: Path) throws -> Int? {
        try unwritten.entries(withFileAt: path, stored: stored(.file(path))).first
    }

    /// The recorded files whose paths are spellings of `path`, that one included.
    package func files(spelledLike path: Path) throws -> [Path] {
        if unwritten.changesPaths { try writeEntries() }
        return try answers.files(spelledLike: path) { [database] in
            try database.rows(
                """
                SELECT path FROM checked_entries WHERE folded = ?1
                UNION ALL SELECT path FROM checked_entries WHERE path = ?1
                """, [.init(Folding.fold(path))]
            ) { Path($0.bytes(0)) }
        }
    }

    /// Spellings of `directory` that have recorded files. If there is only one, it is among them.
    package func directories(spelledLike directory: Path) throws -> [Path] {
        if unwritten.changesPaths { try writeEntries() }
        return try answers.directories(spelledLike: directory) { [database] in
            let depth = directory.components.count
            return try database.rows(
                """
                SELECT * FROM (SELECT path FROM checked_entries WHERE folded > ?1 AND folded < ?2 LIMIT 1)
                UNION ALL SELECT * FROM (SELECT path FROM checked_entries WHERE path > ?1 AND path < ?2 LIMIT 1)
                """, Store.bounds(of: Folding.fold(directory))
            ) { Path($0.bytes(0)).components.prefix(depth).reduce(Path.root) { $0.appending($1) } }
        }
    }

    package func entries(withInode inode: UInt64) throws -> [Int] {
        try numbers("SELECT number FROM checked_entries WHERE inode = ?", [.init(inode)])
    }

    package func entries(withBlob blob: ID) throws -> [Int] {
        try numbers("SELECT number FROM checked_entries WHERE blob = ?", [.init(blob)])
    }

    package func attachmentEntries() throws -> [Int] {
        try numbers("SELECT number FROM checked_entries WHERE blob > x''").sorted()
    }

    /// One live attachment for each path that several of them want.
    package func contestedAttachments() throws -> [Int] {
        try numbers(
            "SELECT min(number) FROM entries WHERE flags & 5 = 5 GROUP BY wanted HAVING count(wanted) > 1")
    }

    /// The entries with any of `marks`, which must not include the flags that most entries have.
    package func entries(marked marks: Entry.Flags) throws -> [Int] {
        try numbers(
            "SELECT number FROM checked_entries WHERE flags >= 16 AND flags & ? ORDER BY number",
            [.init(marks.rawValue)])
    }

    /// The files beneath a directory, with the hashes of their stamps.
    package func files(beneath directory: Path) throws -> [Path: (entry: Int, stampHash: UInt64)] {
        var files: [Path: (entry: Int, stampHash: UInt64)] = [:]
        try searched.run(
            "SELECT path, number, stamp FROM checked_entries WHERE path > ? AND path < ?",
            Store.bounds(of: directory)
        ) {
            files[Path($0.bytes(0))] = ($0.integer(1), $0.bits(2))
        }
        return files
    }

    /// How many live entries have all of `flags`, and how many of those are held here, of what total size.
    package func tally(of flags: Entry.Flags) throws -> (live: Int, files: Int, bytes: Int) {
        try searched.rows(
            "SELECT count(*), count(size), sum(size) FROM entries WHERE flags & ?1 = ?1",
            [.init(flags.union(.live).rawValue)]
        ) { ($0.integer(0), $0.integer(1), $0.integer(2)) }[0]
    }

    package func liveCounts() throws -> (notes: Int, attachments: Int) {
        try searched.rows(
            """
            SELECT (SELECT count(*) FROM entries WHERE flags & 3 = 3),
                (SELECT count(*) FROM entries INDEXED BY live_attachments WHERE flags & 5 = 5)
            """
        ) { ($0.integer(0), $0.integer(1)) }[0]
    }

    /// The database, with every entry in it.
    var searched: Database {
        get throws {
            try writeEntries()
            return database
        }
    }

    private func numbers(_ sql: StaticString, _ values: [Database.Value] = []) throws -> [Int] {
        try searched.rows(sql, values) { $0.integer(0) }
    }

    /// Leaves out what is unwritten.
    private func stored(_ question: RecentAnswers.Question) throws -> [Int] {
        try answers.numbers(for: question) { [database] in
            let (sql, value): (StaticString, Database.Value) =
                switch question {
                case .id(let id): ("SELECT number FROM checked_entries WHERE id = ?", .init(id))
                case .file(let path): ("SELECT number FROM checked_entries WHERE path = ?", .init(path))
                case .claimants(let path):
                    (
                        "SELECT number FROM checked_entries WHERE wanted = ? AND (flags & 5 = 4) = 0",
                        .init(path)
                    )
                }
            return try database.rows(sql, [value]) { $0.integer(0) }
        }
    }

    /// Every path beneath a directory sorts between these. No name is 256 bytes long.
    static func bounds(of directory: Path) -> [Database.Value] {
        directory.isRoot
            ? [.blob([]), .blob(Bytes(repeating: 0xFF, count: 256))]
            : [.blob(directory.bytes + [Path.separator]), .blob(directory.bytes + [Path.separator + 1])]
    }

    private func entry(in row: Database.Row) throws -> Entry {
        let entry = Entry(number: row.integer(0), id: try row.id(1))
        let (wanted, filePath) = (row.path(3), row.path(4))
        guard wanted?.isAbsolute != true, filePath?.isAbsolute != true else {
            throw StoreError.damaged("a path leads out of the folder")
        }
        do {
            try entry.decodeState(
                shorthand.fullState(from: row.bytes(5), path: filePath ?? wanted),
                flags: Entry.Flags(rawValue: row.integer(2)), wanted: wanted, filePath: filePath)
        } catch let error where !(error is StoreError) {
            throw StoreError.damaged("\(error)")
        }
        entry.storedKeys = UnwrittenEntries.Keys(of: entry)
        return entry
    }
}

import Basics
import CLinux

/// A copy of notes' text for searching. It is made on first use, and any row can be dropped and made again.
extension Store {
    private static let searchKey: String = "search"

    /// The lines of a note's present text, or those that only its past has.
    package struct SearchText {
        /// Lines with their letter case folded.
        package let folded: Bytes
        /// Whatever else the searcher needs once it has a match. It is stored compressed.
        package let detail: Bytes

        package init(folded: Bytes, detail: Bytes) {
            (self.folded, self.detail) = (folded, detail)
        }
    }

    package func hasSearchTexts() throws -> Bool {
        try number(for: Store.searchKey) > 0
    }

    /// The notes that have no row yet: live ones for the present, and deleted ones too for the past.
    package func entriesWithoutSearchText(ofPast isPast: Bool) throws -> [Int] {
        if try !hasSearchTexts() {
            try begin()
            try database.runScript(
                "CREATE TABLE IF NOT EXISTS texts (key INTEGER PRIMARY KEY, folded BLOB NOT NULL, detail BLOB NOT NULL)"
            )
            try setNumber(1, for: Store.searchKey)
        }
        let flags: Entry.Flags = isPast ? .note : [.note, .live]
        return try searched.rows(
            "SELECT number FROM entries WHERE flags & ?1 = ?1 AND wanted IS NOT NULL AND NOT EXISTS (SELECT 1 FROM texts WHERE key = 2 * number + ?2)",
            [.init(flags.rawValue), .init(isPast ? 1 : 0)]
        ) { $0.integer(0) }
    }

    package func setSearchText(_ text: SearchText, ofEntry number: Int, isPast: Bool) throws {
        try write(
            "INSERT OR REPLACE INTO texts VALUES (?, ?, ?)",
            [
                .init(2 * number + (isPast ? 1 : 0)), .blob(text.folded),
                .blob(blocks.compressor.pack(text.detail)),
            ])
    }

    package func dropSearchTexts(ofEntry number: Int) throws {
        try write("DELETE FROM texts WHERE key IN (?1, ?1 + 1)", [.init(2 * number)])
    }

    package func dropSearchTexts() throws {
        if try hasSearchTexts() { try write("DELETE FROM texts") }
    }

    /// The rows whose folded text holds all the words, by path and with the present first.
    package func searchTexts(includingPast: Bool, holding words: [Bytes]) throws -> [(
        entry: Int, path: Path, isPast: Bool
    )] {
        var keys: [Int] = []
        try searched.run("SELECT key, folded FROM texts WHERE key & 1 <= ?", [.init(includingPast ? 1 : 0)]) {
            row in
            if row.withBytes(1, { text in words.allSatisfy { firstOffset(of: $0, in: text) != nil } }) {
                keys.append(row.integer(0))
            }
        }
        return try keys.flatMap { key in
            try database.rows(
                "SELECT coalesce(path, wanted) FROM entries WHERE number = ?", [.init(key >> 1)]
            ) {
                (entry: key >> 1, path: Path($0.bytes(0)), isPast: key & 1 == 1)
            }
        }.sorted { ($0.path, $0.isPast ? 1 : 0, $0.entry) < ($1.path, $1.isPast ? 1 : 0, $1.entry) }
    }

    /// Nil if the row is missing or damaged.
    package func searchText(ofEntry number: Int, isPast: Bool) throws -> SearchText? {
        try database.rows(
            "SELECT folded, detail FROM texts WHERE key = ?", [.init(2 * number + (isPast ? 1 : 0))]
        ) { row in
            (try? blocks.compressor.unpack(row.bytes(1), atMost: 1 << 30)).map {
                SearchText(folded: row.bytes(0), detail: $0)
            }
        }.first ?? nil
    }
}

/// Where `word` first stands in `text`, found with the C library's search.
package func firstOffset(of word: Bytes, in text: UnsafeRawBufferPointer) -> Int? {
    guard let start = text.baseAddress, let found = clinux_find(start, text.count, word, word.count) else {
        return nil
    }
    return found - start
}

import Basics
import Posix

/// A row is checked whenever it is read. That leaves the rows which a search should find and does not, because
/// a key or an index is damaged. These checks go through everything, and so find those too.
extension Store {
    /// After this many unreadable positions in a row, the log is taken to have ended.
    private static let longestDamagedStretch: Int = 10_000

    /// Checks everything but the log.
    /// - Complexity: O(n log n) in the entries.
    package func checkState() throws {
        try requireOK("PRAGMA main.integrity_check(entries)")
        try checkStateRows()
    }

    /// As `checkState`, on another core. No write is committed before it has passed.
    package func checkStateMeanwhile() throws {
        guard let path else { return try checkState() }
        pendingCheck = try SideJob { try Store(path: path, readOnly: true).checkState() }
    }

    /// Waits for `checkStateMeanwhile`, and throws what it found.
    package func finishCheck() throws {
        try pendingCheck?.wait()
        pendingCheck = nil
    }

    /// Checks every page, index, row and record.
    /// - Complexity: Linear in the size of the history.
    package func checkIntegrity() throws {
        try requireOK("PRAGMA main.integrity_check(1)")
        try checkStateRows()
        try database.run("SELECT position, id, entry, source, size, block, start, body FROM checked_log") {
            if $0.integer(4) > 0 { _ = try logRow($0) }
        }
        // A running folder may add a volume meanwhile.
        try reading(archive.check)
        archive.forget()
    }

    /// Goes through the records that can still be read from a damaged store, oldest first.
    package func forEachSoundRecord(_ body: (LogRow) throws -> Void) rethrows {
        var (position, failures) = (0, 0)
        while failures < Store.longestDamagedStretch, position < .max {
            let next = try? database.number(
                "SELECT position FROM log WHERE position > ? ORDER BY position LIMIT 1", [.init(position)])
            if next == 0, position >= (try? archive.end()) ?? 0 { return }
            // Keys that are out of order must not make it pass over the rows that follow.
            position += 1
            let isArchived = (try? archive.volume(after: position - 1))?.covers(position) == true
            failures = next == position || isArchived ? 0 : failures + 1
            if let row = try? record(at: position) { try body(row) }
        }
    }

    private func checkStateRows() throws {
        try database.run(
            """
            SELECT (SELECT count(*) FROM checked_entries), (SELECT count(*) FROM checked_peers),
                (SELECT count(*) FROM checked_local)
            """)
        if !isFormat1 { try database.run("SELECT count(*) FROM checked_ids") }
    }

    private func requireOK(_ pragma: StaticString) throws {
        let verdict = try database.rows(pragma) { $0.bytes(0) }.first ?? []
        guard verdict == Bytes("ok") else { throw StoreError.damaged(verdict.printable) }
    }
}

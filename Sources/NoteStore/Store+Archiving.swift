import Basics
import SyncCore

/// Moving rows of the log into the `Archive`. It takes two steps, so that the slow compression in between can run
/// on another thread while the log changes.
extension Store {
    /// The records of the next volume.
    package struct VolumeDraft: Sendable {
        /// The caller compresses this.
        package let body: Bytes
        fileprivate let positions: ClosedRange<Int>
    }

    private struct OldRow {
        let item: Volume.Item
        let id: ID
        let digest: UInt64
        let slot: Blocks.Slot?
    }

    /// A quick guess at whether `draftVolume` would give one.
    package func mayFillVolume() throws -> Bool {
        try logEnd().position - archive.end() > Volume.mostItems
    }

    /// Nil until there are enough rows to fill a volume. The last row always stays, since each start reads it.
    /// - Parameter count: How many records are enough at any rate. Tests choose fewer.
    package func draftVolume(count: Int = .max) throws -> VolumeDraft? {
        let (first, last) = try (archive.end() + 1, logEnd().position - 1)
        guard first <= last else { return nil }
        var (taken, size): ([Volume.Item], Int) = ([], 0)
        var isFull: Bool { taken.count >= count || Volume.isFull(count: taken.count, bytes: size) }
        for row in try oldRows(in: first...last, limit: min(count, Volume.mostItems)) where !isFull {
            taken.append(row.item)
            size += row.item.size
        }
        guard let end = taken.last?.position, isFull else { return nil }
        var body = Bytes()
        body.reserveCapacity(size)
        for item in taken { body += try record(at: item.position)?.bytes ?? [] }
        return VolumeDraft(body: body, positions: first...end)
    }

    /// Puts a volume in the place of its rows, unless some have been erased meanwhile. The caller commits.
    /// - Parameter frame: The draft's body, compressed.
    package func archive(_ draft: VolumeDraft, frame: Bytes) throws {
        let rows = try oldRows(in: draft.positions, limit: Volume.mostItems)
        guard try draft.positions.lowerBound == archive.end() + 1,
            rows.last?.item.position == draft.positions.upperBound
        else { return }
        var previous: Cursor?
        let volume = Volume(
            items: rows.map { row in
                var item = row.item
                let cursor = Cursor(position: item.position, digest: row.digest)
                item.digest = previous?.advanced(by: row.id) == cursor ? nil : row.digest
                previous = cursor
                return item
            })
        guard volume.bodyBytes == draft.body.count, volume.links(in: draft.body).map(\.id) == rows.map(\.id)
        else { return }
        for row in rows { try write("DELETE FROM log WHERE position = ?", [.init(row.item.position)]) }
        try blocks.release(rows.compactMap { row in row.slot.map { ($0, row.item.size) } })
        try archive.add(volume, ids: rows.map(\.id), frame: frame)
        try database.run("PRAGMA main.incremental_vacuum(1024)")
    }

    private func oldRows(in positions: ClosedRange<Int>, limit: Int) throws -> [OldRow] {
        try database.rows(
            """
            SELECT position, entry, source, size, id, digest, block, start FROM checked_log
            WHERE position BETWEEN ? AND ? AND +entry IS NOT ? AND size BETWEEN 0 AND ? ORDER BY position LIMIT ?
            """,
            [
                .init(positions.lowerBound), .init(positions.upperBound), .init(Store.folderEntry),
                .init(Volume.largestRecordBytes), .init(limit),
            ]
        ) { row in
            let id = try row.id(4)
            return OldRow(
                item: Volume.Item(
                    position: row.integer(0), entry: row.isNull(1) ? nil : row.integer(1),
                    source: row.integer(2), size: row.integer(3), erasedID: row.integer(3) == 0 ? id : nil),
                id: id, digest: row.bits(5),
                slot: row.isNull(6) ? nil : Blocks.Slot(block: row.integer(6), start: row.integer(7)))
        }
    }
}

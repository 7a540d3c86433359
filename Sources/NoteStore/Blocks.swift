import Basics
import Posix

/// Compresses the records of bulk work together. One by one, short notes shrink far less, and their rows
/// leave a quarter of each page empty.
///
/// A block is the records' bytes end to end, and is numbered with the position of the first.
final class Blocks {
    /// Where a record lies.
    struct Slot {
        let block: Int
        let start: Int
    }

    /// Reading one record unpacks its whole block.
    private static let fullBytes: Int = 64 << 10
    /// A transaction's first records stand alone, so that a save costs one row.
    private static let aloneInTransaction: Int = 4
    private static let mostClosed: Int = 32

    private let database: Database
    let compressor: Compressor = Compressor()
    private var added: Int = 0
    private var open: (number: Int, bytes: Bytes)?
    /// Full, and waiting to be compressed on both cores.
    private var closed: [(number: Int, bytes: Bytes)] = []
    private var lastRead: (number: Int, bytes: Bytes)?

    init(database: Database) {
        self.database = database
    }

    /// Nil if the record should stand alone. A transaction must be open.
    func add(_ record: Bytes, at position: Int) throws -> Slot? {
        added += 1
        guard added > Blocks.aloneInTransaction, record.count < Blocks.fullBytes else { return nil }
        if open?.bytes.count ?? 0 >= Blocks.fullBytes { try close() }
        let slot = Slot(block: open?.number ?? position, start: open?.bytes.count ?? 0)
        if open == nil { open = (position, record) } else { open?.bytes += record }
        return slot
    }

    func read(_ slot: Slot, size: Int) throws -> Bytes {
        let bytes = try content(of: slot.block)
        return Bytes(bytes[try range(of: slot, size: size, in: bytes)])
    }

    /// Overwrites records with zeros, which take next to no space.
    func erase(_ records: [(slot: Slot, size: Int)]) throws {
        for (block, group) in Dictionary(grouping: records, by: \.slot.block).sorted(by: { $0.key < $1.key })
        {
            try write()
            var bytes = try content(of: block)
            for (slot, size) in group {
                bytes.replaceSubrange(
                    try range(of: slot, size: size, in: bytes), with: repeatElement(0, count: size))
            }
            open = (block, bytes)
            try write()
        }
    }

    /// Lets go of records whose rows have been deleted. No copy stays, which a later purge would not find.
    func release(_ records: [(slot: Slot, size: Int)]) throws {
        try write()
        let shared = try Set(records.map(\.slot.block)).filter { block in
            try database.number(
                """
                SELECT 1 FROM log WHERE +block = ?1 AND position >= ?1
                    AND position < coalesce((SELECT min(number) FROM blocks WHERE number > ?1), ?2) LIMIT 1
                """, [.init(block), .integer(.max)]) == 1
        }
        try erase(records.filter { shared.contains($0.slot.block) })
        for block in Set(records.map(\.slot.block)).subtracting(shared).sorted() {
            try database.run("DELETE FROM blocks WHERE number = ?", [.init(block)])
        }
        lastRead = nil
    }

    /// To be called before a commit.
    func finishTransaction() throws {
        try write()
        added = 0
    }

    /// Drops what is held in memory, as after a rollback.
    func forget() {
        (open, closed, lastRead, added) = (nil, [], nil, 0)
        compressor.releaseMemory()
    }

    private func close() throws {
        guard let block = open, closed.count < Blocks.mostClosed else { return try write() }
        closed.append(block)
        open = nil
    }

    private func write() throws {
        let blocks = closed + (open.map { [$0] } ?? [])
        guard !blocks.isEmpty else { return }
        let frames = blocks.map(\.bytes).mapHalves { half in
            let compressor = Compressor()
            return half.map { compressor.compress($0) }
        }
        for (block, frame) in zip(blocks, frames) {
            try database.run(
                "INSERT OR REPLACE INTO blocks VALUES (?, ?)", [.init(block.number), .init(frame)])
        }
        (open, closed, lastRead) = (nil, [], blocks.last)
    }

    private func content(of number: Int) throws -> Bytes {
        if let open, open.number == number { return open.bytes }
        if let block = closed.first(where: { $0.number == number }) { return block.bytes }
        if let lastRead, lastRead.number == number { return lastRead.bytes }
        let frame = try database.rows("SELECT body FROM blocks WHERE number = ?", [.init(number)]) {
            $0.bytes(0)
        }
        guard let bytes = try? compressor.decompress(frame.first ?? [], atMost: 2 * Blocks.fullBytes) else {
            throw StoreError.damaged("a block of records is missing or unreadable")
        }
        lastRead = (number, bytes)
        return bytes
    }

    private func range(of slot: Slot, size: Int, in bytes: Bytes) throws -> Range<Int> {
        guard slot.start >= 0, size >= 0, size <= bytes.count - slot.start else {
            throw StoreError.damaged("a record lies outside its block")
        }
        return slot.start..<slot.start + size
    }
}

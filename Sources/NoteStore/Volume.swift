import Basics
import SyncCore

/// The table of contents of one volume of the `Archive`. The volume's body is its records' bytes, end to end.
///
/// It leaves out what can be worked out again: an id is the hash of the record, and a digest follows from the one before.
struct Volume {
    struct Item {
        let position: Int
        /// Nil for a record that belongs to no entry, or has been erased.
        var entry: Int?
        /// As `Store.Origin.column`.
        var source: Int
        var size: Int
        /// Nil where it follows from the item before.
        var digest: UInt64?
        /// Set once the bytes are gone.
        var erasedID: ID?
        /// Where the bytes begin in the body.
        fileprivate(set) var start: Int = 0

        var range: Range<Int> { start..<start + size }
    }

    private static let fullBytes: Int = 1 << 20
    static let mostItems: Int = 512
    /// A larger record gains little from its neighbours, and would slow the reading of them.
    static let largestRecordBytes: Int = 2 << 20
    static let mostBodyBytes: Int = fullBytes + largestRecordBytes

    /// By position, and never empty.
    private(set) var items: [Item]

    init(items: [Item]) {
        self.items = items
        place()
    }

    /// Reading one record unpacks its whole volume. Whole notes shrink much better in a large one. Small saves do not,
    /// and loading a note may touch another volume for each of them.
    static func isFull(count: Int, bytes: Int) -> Bool {
        count >= (bytes < count * 1024 ? 128 : mostItems) || bytes >= fullBytes
    }

    /// A volume is known by its last position.
    var number: Int { items[items.count - 1].position }

    var bodyBytes: Int { items[items.count - 1].range.upperBound }

    func covers(_ position: Int) -> Bool { (items[0].position...number).contains(position) }

    /// Only the rare gaps are searched past.
    func item(at position: Int) -> Item? {
        guard covers(position) else { return nil }
        let latest = items.prefix(position - items[0].position + 1).last { $0.position <= position }
        return latest?.position == position ? latest : nil
    }

    /// Each item's id, and the log up to it.
    func links(in body: Bytes) -> [(id: ID, cursor: Cursor)] {
        var cursor = Cursor.start
        return items.map { item in
            let id = item.erasedID ?? ID(hashing: Bytes(body[item.range]))
            cursor =
                item.digest.map { Cursor(position: item.position, digest: $0) } ?? cursor.advanced(by: id)
            return (id, cursor)
        }
    }

    mutating func move(entry source: Int, to target: Int) {
        for index in items.indices where items[index].entry == source { items[index].entry = target }
    }

    /// Returns whether any item had that source.
    mutating func replace(source old: Int, with new: Int, after position: Int) -> Bool {
        let found = items.indices.filter { items[$0].source == old && items[$0].position > position }
        for index in found { items[index].source = new }
        return !found.isEmpty
    }

    /// Takes an entry's records out of the body. Their items stay.
    mutating func erase(entry: Int, from body: inout Bytes) {
        var kept = Bytes()
        for (index, item) in items.enumerated() {
            if item.entry == entry {
                items[index].erasedID = ID(hashing: Bytes(body[item.range]))
                (items[index].entry, items[index].size) = (nil, 0)
            } else {
                kept += body[item.range]
            }
        }
        body = kept
        place()
    }

    private mutating func place() {
        var start = 0
        for index in items.indices {
            items[index].start = start
            start += items[index].size
        }
    }
}

extension Volume: BinaryValue {
    func write(to writer: inout ByteWriter) {
        var position = 0
        writer.list(items) { writer, item in
            writer.count(item.position - position)
            writer.optional(item.digest) { $0.fixed($1) }
            writer.count(item.entry ?? 0)
            writer.signed(Int64(item.source))
            writer.count(item.size)
            if let id = item.erasedID { writer.id(id) }
            position = item.position
        }
    }

    init(from reader: inout ByteReader) throws {
        var position = 0
        let items = try reader.list(atMost: Volume.mostItems) { reader in
            let step = try reader.count(atMost: (1 << 60) - position)
            let digest = try reader.optional { try $0.fixed() }
            guard step > 0, digest != nil || (step == 1 && position > 0) else {
                throw MalformedData("a volume's positions are out of order")
            }
            position += step
            let (entry, source) = try (reader.count(atMost: .max), Int(reader.signed()))
            let size = try reader.count(atMost: Volume.largestRecordBytes)
            return Item(
                position: position, entry: entry == 0 ? nil : entry, source: source, size: size,
                digest: digest,
                erasedID: size == 0 ? try reader.id() : nil)
        }
        guard !items.isEmpty else { throw MalformedData("a volume is empty") }
        self.init(items: items)
    }
}

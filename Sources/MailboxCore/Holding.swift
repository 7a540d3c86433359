import Basics

/// An object of the log shelf that this machine has written or taken in, and so can put back.
package struct Holding: Equatable, Sendable, BinaryValue {
    package enum Check: UInt8, Sendable {
        /// It was written here, and never read back.
        case unread
        case sound
        /// It is to be read before anything relies on it.
        case doubted
    }

    package let name: ObjectName
    package let size: Int
    package var stamp: UInt64?
    package var check: Check
    /// Of a keyring.
    package var digest: ID = .zero

    package var span: Span = Span()
    /// Where its records are in this machine's log. Erased ones are left out.
    package var positions: RangeSet<Int> = RangeSet()
    package var recordBytes: Int = 0
    /// Whether it holds a record that has been purged.
    package var isTainted: Bool = false
    /// Whether it holds a record that was refused. Such a segment is neither folded nor deleted here.
    package var isIncomplete: Bool = false

    package init(name: ObjectName, size: Int, stamp: UInt64?, check: Check) {
        (self.name, self.size, self.stamp, self.check) = (name, size, stamp, check)
    }

    package var isSegment: Bool { name.kind == .segment }

    var recordCount: Int { positions.ranges.reduce(0) { $0 + $1.count } }

    package func write(to writer: inout ByteWriter) {
        writer.put(name)
        writer.count(size)
        writer.optional(stamp) { $0.fixed($1) }
        writer.byte(check.rawValue)
        guard isSegment else { return writer.id(digest) }
        writer.put(span)
        writer.list(Array(positions.ranges)) {
            $0.count($1.lowerBound)
            $0.count($1.count)
        }
        writer.count(recordBytes)
        writer.flag(isTainted)
        writer.flag(isIncomplete)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            name: reader.take(), size: reader.count(atMost: StorageOperation.mostObjectBytes),
            stamp: reader.optional { try $0.fixed() }, check: Check(rawValue: reader.byte()) ?? .doubted)
        guard isSegment else {
            digest = try reader.id()
            return
        }
        span = try reader.take()
        positions = RangeSet(
            try reader.list {
                let start = try $0.count(atMost: 1 << 48)
                return try start..<start + $0.count(atMost: Segment.mostRecords)
            })
        recordBytes = try reader.count(atMost: StorageOperation.mostObjectBytes)
        (isTainted, isIncomplete) = try (reader.flag(), reader.flag())
    }
}

/// Bytes from a disk or a peer do not have the form that they should.
package struct MalformedData: Error, Equatable, CustomStringConvertible {
    package let description: String

    package init(_ description: String) {
        self.description = description
    }
}

/// Reads what `ByteWriter` wrote. Every length is checked against the input before it is used.
@usableFromInline package struct ByteReader {
    private let bytes: Bytes
    package private(set) var offset: Int = 0

    package init(_ bytes: Bytes) {
        self.bytes = bytes
    }

    @usableFromInline package var remaining: Int { bytes.count - offset }

    package mutating func byte() throws -> UInt8 {
        guard offset < bytes.count else { throw MalformedData("the data ends early") }
        offset += 1
        return bytes[offset - 1]
    }

    @usableFromInline package mutating func flag() throws -> Bool {
        let value = try byte()
        guard value <= 1 else { throw MalformedData("a flag is neither set nor clear") }
        return value == 1
    }

    /// Only the shortest spelling of a number is accepted, so that equal values have equal bytes.
    package mutating func unsigned() throws -> UInt64 {
        let first = try byte()
        guard first >= 0x80 else { return UInt64(first) }
        var (value, shift): (UInt64, UInt64) = (UInt64(first & 0x7F), 7)
        while true {
            let next = try byte()
            guard shift < 63 || next <= 1, next != 0 else {
                throw MalformedData("a number is too long")
            }
            value |= UInt64(next & 0x7F) &<< shift
            if next < 0x80 { return value }
            shift += 7
        }
    }

    @usableFromInline package mutating func count(atMost limit: Int) throws -> Int {
        let value = try unsigned()
        guard limit >= 0, value <= UInt64(limit) else {
            throw MalformedData("a size of \(value) is over the limit of \(limit)")
        }
        return Int(value)
    }

    package mutating func signed() throws -> Int64 {
        let value = try unsigned()
        return Int64(value >> 1) ^ -Int64(value & 1)
    }

    package mutating func fixed() throws -> UInt64 {
        guard remaining >= 8 else { throw MalformedData("the data ends early") }
        defer { offset += 8 }
        return bytes.withUnsafeBytes { $0.loadUnaligned(fromByteOffset: offset, as: UInt64.self) }.bigEndian
    }

    package mutating func id() throws -> ID {
        ID(high: try fixed(), low: try fixed())
    }

    package mutating func raw(_ length: Int) throws -> Bytes {
        guard length >= 0, length <= remaining else { throw MalformedData("the data ends early") }
        guard length > 0 else { return [] }
        offset += length
        return Bytes(bytes[offset - length..<offset])
    }

    /// As `raw`, into memory that is used again and again.
    package mutating func raw(_ length: Int, into buffer: inout Bytes) throws {
        guard length >= 0, length <= remaining else { throw MalformedData("the data ends early") }
        buffer.removeAll(keepingCapacity: true)
        bytes.withUnsafeBufferPointer {
            buffer.append(contentsOf: UnsafeBufferPointer(rebasing: $0[offset..<offset + length]))
        }
        offset += length
    }

    package mutating func blob(atMost limit: Int = .max) throws -> Bytes {
        try raw(count(atMost: limit))
    }

    /// Each element must take at least one byte.
    @inlinable package mutating func list<Element>(
        atMost limit: Int = .max, _ read: (inout ByteReader) throws -> Element
    ) throws -> [Element] {
        let count = try count(atMost: min(limit, remaining))
        var values: [Element] = []
        // A larger count is not believed before its elements have been read.
        if count > 0 { values.reserveCapacity(min(count, 64)) }
        for _ in 0..<count { values.append(try read(&self)) }
        return values
    }

    @inlinable package mutating func optional<Value>(_ read: (inout ByteReader) throws -> Value) throws
        -> Value?
    {
        try flag() ? read(&self) : nil
    }

    /// Throws unless all of the input has been read.
    package func finish() throws {
        guard remaining == 0 else { throw MalformedData("\(remaining) bytes are left over") }
    }
}

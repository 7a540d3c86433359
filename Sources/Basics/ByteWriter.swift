/// Builds the binary encodings that `ByteReader` takes apart.
///
/// The generic methods of both are inlinable, since another module would otherwise run them unspecialized.
@usableFromInline package struct ByteWriter {
    package private(set) var bytes: Bytes = []

    package init() {}

    /// Makes room for `count` bytes in all.
    package mutating func reserve(_ count: Int) {
        bytes.reserveCapacity(count)
    }

    /// Starts again, in the same memory.
    package mutating func reset() {
        bytes.removeAll(keepingCapacity: true)
    }

    package mutating func byte(_ value: UInt8) {
        bytes.append(value)
    }

    @usableFromInline package mutating func flag(_ value: Bool) {
        bytes.append(value ? 1 : 0)
    }

    /// LEB128.
    package mutating func unsigned(_ value: UInt64) {
        var rest = value
        while rest >= 0x80 {
            bytes.append(UInt8(truncatingIfNeeded: rest) | 0x80)
            rest >>= 7
        }
        bytes.append(UInt8(rest))
    }

    /// A length, index or count, which is never negative.
    @usableFromInline package mutating func count(_ value: Int) {
        unsigned(UInt64(value))
    }

    /// Zigzag, then LEB128.
    package mutating func signed(_ value: Int64) {
        unsigned(UInt64(bitPattern: value << 1 ^ value >> 63))
    }

    /// Eight bytes, most significant first.
    package mutating func fixed(_ value: UInt64) {
        withUnsafeBytes(of: value.bigEndian) { bytes.append(contentsOf: $0) }
    }

    package mutating func id(_ value: ID) {
        withUnsafeBytes(of: (value.high.bigEndian, value.low.bigEndian)) {
            bytes.append(contentsOf: $0.assumingMemoryBound(to: UInt8.self))
        }
    }

    /// The bytes alone, with no length.
    package mutating func raw(_ value: some Sequence<UInt8>) {
        bytes.append(contentsOf: value)
    }

    /// The same, without the cost of a generic call from another module.
    package mutating func raw(_ value: Bytes) {
        if !value.isEmpty { bytes.append(contentsOf: value) }
    }

    package mutating func raw(_ value: ArraySlice<UInt8>) {
        if !value.isEmpty { bytes.append(contentsOf: value) }
    }

    /// A length, then the bytes.
    package mutating func blob(_ value: some Collection<UInt8>) {
        count(value.count)
        raw(value)
    }

    package mutating func blob(_ value: Bytes) {
        count(value.count)
        raw(value)
    }

    /// A count, then each element.
    @inlinable package mutating func list<Element>(
        _ values: [Element], _ write: (inout ByteWriter, Element) -> Void
    ) {
        count(values.count)
        for value in values { write(&self, value) }
    }

    @inlinable package mutating func optional<Value>(
        _ value: Value?, _ write: (inout ByteWriter, Value) -> Void
    ) {
        flag(value != nil)
        if let value { write(&self, value) }
    }
}

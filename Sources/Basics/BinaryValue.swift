/// A value with a binary encoding.
@usableFromInline package protocol BinaryValue {
    func write(to writer: inout ByteWriter)
    init(from reader: inout ByteReader) throws
}

extension BinaryValue {
    package func encoded() -> Bytes {
        var writer = ByteWriter()
        writer.reserve(64)
        write(to: &writer)
        return writer.bytes
    }

    package init(decoding bytes: Bytes) throws {
        var reader = ByteReader(bytes)
        try self.init(from: &reader)
        try reader.finish()
    }
}

extension ByteWriter {
    @inlinable package mutating func put(_ value: some BinaryValue) {
        value.write(to: &self)
    }

    @inlinable package mutating func put(_ values: [some BinaryValue]) {
        list(values) { $1.write(to: &$0) }
    }

    @inlinable package mutating func put(optional value: (some BinaryValue)?) {
        optional(value) { $1.write(to: &$0) }
    }
}

extension ByteReader {
    @inlinable package mutating func take<Value: BinaryValue>() throws -> Value {
        try Value(from: &self)
    }

    @inlinable package mutating func takeList<Value: BinaryValue>(atMost limit: Int = .max) throws -> [Value]
    {
        try list(atMost: limit) { try Value(from: &$0) }
    }

    @inlinable package mutating func takeOptional<Value: BinaryValue>() throws -> Value? {
        try flag() ? Value(from: &self) : nil
    }
}

extension ID: BinaryValue {
    package func write(to writer: inout ByteWriter) { writer.id(self) }
    package init(from reader: inout ByteReader) throws { self = try reader.id() }
}

extension Path: BinaryValue {
    package func write(to writer: inout ByteWriter) { writer.blob(bytes) }
    package init(from reader: inout ByteReader) throws { self.init(try reader.blob()) }
}

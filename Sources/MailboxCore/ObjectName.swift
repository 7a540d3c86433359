import Basics

/// Stands for a machine or a recovery key in a mailbox. Only those who have its public key can tell which.
package struct Writer: Hashable, Comparable, Sendable {
    let bits: UInt64

    init(bits: UInt64) {
        self.bits = bits
    }

    package init(key: Bytes) {
        bits = ID(hashing: Bytes("notefolder mailbox writer") + key).high
    }

    package static func < (left: Writer, right: Writer) -> Bool { left.bits < right.bits }
}

/// The name of an object on the log shelf, such as `5f0c1d9be2a74c03-s17-a41e07c3d95b48f2b0c6e813f7d2a990`.
///
/// It ends in the hash of the object, so no name is ever used for two contents, even by a restored or cloned machine.
/// Names sort by rank: an object outranks all that its writer held when it was made.
package struct ObjectName: Hashable, Comparable, Sendable, BinaryValue {
    package enum Kind: UInt8, Sendable {
        case keyring = 0x6B
        case segment = 0x73
    }

    package static let mostNumber: Int = 1 << 48

    package let writer: Writer
    package let kind: Kind
    package let number: Int
    package let hash: ID

    init(writer: Writer, kind: Kind, number: Int, hash: ID) {
        (self.writer, self.kind, self.number, self.hash) = (
            writer, kind, min(number, ObjectName.mostNumber), hash
        )
    }

    /// Nil for any other file's name, such as that of a "conflicted copy".
    package init?(parsing name: Bytes) {
        let parts = name.split(separator: 0x2D)
        guard parts.count == 3, let bits = UInt64(parts[0].printable, radix: 16),
            let kind = parts[1].first.flatMap(Kind.init), let number = Int(parts[1].dropFirst().printable),
            let hash = ID(hex: parts[2])
        else { return nil }
        self.init(writer: Writer(bits: bits), kind: kind, number: number, hash: hash)
        guard Bytes(text) == name else { return nil }
    }

    package var text: String { "\(stem)-\(hash)" }

    /// All but the hash.
    var stem: String {
        "\(ID(high: writer.bits, low: 0).bytes.prefix(8).hex)-\(Unicode.Scalar(kind.rawValue))\(number)"
    }

    package static func < (left: ObjectName, right: ObjectName) -> Bool {
        (left.number, left.hash, left.writer, left.kind.rawValue)
            < (right.number, right.hash, right.writer, right.kind.rawValue)
    }

    package func write(to writer: inout ByteWriter) {
        writer.fixed(self.writer.bits)
        writer.flag(kind == .keyring)
        writer.count(number)
        writer.id(hash)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            writer: Writer(bits: reader.fixed()), kind: reader.flag() ? .keyring : .segment,
            number: reader.count(atMost: ObjectName.mostNumber), hash: reader.id())
    }
}

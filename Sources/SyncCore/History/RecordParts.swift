import Basics
import TextMerge

/// Who did something, and when by their clock.
package struct Signature: Hashable, Comparable, Sendable, BinaryValue {
    package var author: ID
    package var timeMillis: Int64

    package init(author: ID, timeMillis: Int64) {
        self.author = author
        self.timeMillis = timeMillis
    }

    package init(of change: Change) {
        self.init(author: ID(bytes: change.author) ?? .zero, timeMillis: change.timeMillis)
    }

    package static func < (left: Signature, right: Signature) -> Bool {
        (left.timeMillis, left.author) < (right.timeMillis, right.author)
    }

    package func write(to writer: inout ByteWriter) {
        writer.id(author)
        writer.signed(timeMillis)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(author: try reader.id(), timeMillis: try reader.signed())
    }
}

/// A signature with a reading of the folder's logical clock, which orders renames and titles.
package struct Stamp: Equatable, Sendable, BinaryValue {
    package static let clockLimit: Int = 1 << 48

    package var signature: Signature
    package var clock: Int

    package init(signature: Signature, clock: Int) {
        self.signature = signature
        self.clock = min(clock, Stamp.clockLimit)
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(signature)
        writer.count(clock)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(signature: try reader.take(), clock: try reader.count(atMost: Stamp.clockLimit))
    }
}

/// A name in a directory. The folder itself is the directory `ID.zero`.
package struct Place: Hashable, Comparable, Sendable, BinaryValue {
    package var directory: ID
    package var name: Bytes

    package init(directory: ID, name: Bytes) {
        self.directory = directory
        self.name = name
    }

    package static func < (left: Place, right: Place) -> Bool {
        (left.directory, Path(left.name)) < (right.directory, Path(right.name))
    }

    package func write(to writer: inout ByteWriter) {
        writer.id(directory)
        writer.blob(name)
    }

    /// Refuses every name that could leave the folder or enter `.notefolder` or `.git`.
    package init(from reader: inout ByteReader) throws {
        self.init(directory: try reader.id(), name: try reader.blob(atMost: Limits.nameBytes))
        guard Names.mayBeRecorded(name) || (directory == .zero && name == Names.ignoreFile.bytes) else {
            throw MalformedData("the name '\(name.printable)' is not allowed")
        }
    }
}

package struct Title: Equatable, Sendable, BinaryValue {
    /// Empty means that the title follows the file's name.
    package var bytes: Bytes

    package init(_ bytes: Bytes) {
        self.bytes = bytes
    }

    package func write(to writer: inout ByteWriter) { writer.blob(bytes) }

    package init(from reader: inout ByteReader) throws {
        bytes = try reader.blob(atMost: Limits.titleBytes)
    }
}

/// The content of a file that is carried whole, as the hashes of its pieces.
package struct Blob: Equatable, Sendable, BinaryValue {
    package static let pieceBytes: Int = 1 << 20

    package let size: Int
    /// The first half of each piece's SHA-256.
    package let pieces: [ID]

    package init(size: Int, pieces: [ID]) {
        self.size = size
        self.pieces = pieces
    }

    package var id: ID { ID(hashing: encoded()) }

    package func length(ofPiece index: Int) -> Int {
        min(Blob.pieceBytes, size - index * Blob.pieceBytes)
    }

    package func write(to writer: inout ByteWriter) {
        writer.count(size)
        for piece in pieces { writer.id(piece) }
    }

    package init(from reader: inout ByteReader) throws {
        size = try reader.count(atMost: Limits.attachmentBytes)
        pieces = try stride(from: 0, to: size, by: Blob.pieceBytes).map { _ in try reader.id() }
    }
}

extension Machine: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.raw(key)
        writer.blob(name)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(key: try reader.raw(32), name: try reader.machineName())
    }
}

extension ByteWriter {
    package mutating func version(_ value: Version) {
        list(value.heads) { $0.id($1.raw) }
    }

    package mutating func changes(_ values: [Change]) {
        list(values) { $0.blob($1.encoded()) }
    }
}

extension ByteReader {
    package mutating func version(atMost heads: Int = .max) throws -> Version {
        Version(try list(atMost: heads) { ChangeID(try $0.id()) })
    }

    mutating func machineName() throws -> Bytes {
        let name = try blob(atMost: Limits.machineNameBytes)
        guard !name.contains(where: { $0 < 0x20 || $0 == 0x7F }) else {
            throw MalformedData("the name '\(name.printable)' is not allowed")
        }
        return name
    }

    package mutating func changes() throws -> [Change] {
        try list(atMost: Message.mostIDs) { try Change(decoding: $0.blob()) }
    }
}

import Basics

extension Change {
    /// The first byte of an encoded change. Later formats will use other values.
    enum Kind: UInt8 {
        case root = 1
        case save, repair

        init(byte: UInt8) throws {
            guard let kind = Kind(rawValue: byte) else {
                throw MalformedData("a change is of an unknown kind: it is damaged, or from a newer version")
            }
            self = kind
        }
    }

    var kind: Kind { isRoot ? .root : isRepair ? .repair : .save }

    /// The change's one spelling in bytes. The id is not among them, since it follows from them.
    public func encoded() -> [UInt8] {
        encoded(withStamp: true)
    }

    /// Reads what `encoded()` gave, and throws for anything else.
    public init(decoding bytes: [UInt8]) throws {
        var reader = ByteReader(bytes)
        let kind = try Kind(byte: reader.byte())
        let version = try Version(from: &reader)
        let format = try TextFormat(byte: reader.byte())
        let (edits, insertedBytes) = try Patch.readEdits(from: &reader)
        let patch = Patch(edits: edits, inserted: try reader.raw(insertedBytes))
        let marks = kind == .repair ? try reader.list(ConflictMark.init) : []
        let stampOffset = reader.offset
        let stamp = Stamp(
            author: try reader.blob(atMost: Stamp.maximumAuthorBytes), timeMillis: try reader.signed(),
            message: try reader.blob(atMost: Stamp.maximumMessageBytes))
        try reader.finish()
        try kind.check(parentCount: kind == .root ? 0 : version.heads.count, stamp: stamp)
        self.init(
            id: ChangeID(ID(hashing: kind == .root ? Bytes(bytes[..<stampOffset]) : bytes)),
            parents: kind == .root ? .empty : version, isRepair: kind == .repair,
            copyOf: kind == .root ? version : .empty, format: format, patch: patch, marks: marks, stamp: stamp
        )
    }

    func encoded(withStamp: Bool) -> Bytes {
        var writer = ByteWriter()
        writer.reserve(patch.inserted.count + 6 * patch.edits.count + 96)
        writer.byte(kind.rawValue)
        (isRoot ? copyOf : parents).write(to: &writer)
        writer.byte(format.byte)
        patch.writeEdits(to: &writer)
        writer.raw(patch.inserted)
        if isRepair { writer.list(marks) { $1.write(to: &$0) } }
        if withStamp {
            writer.count(author.count)
            writer.raw(author)
            writer.signed(timeMillis)
            writer.count(message.count)
            writer.raw(message)
        }
        return writer.bytes
    }
}

extension Change.Kind {
    /// Throws unless a change of this kind can have such parents and such a stamp.
    func check(parentCount: Int, stamp: Stamp) throws {
        let fits =
            switch self {
            case .root: parentCount == 0
            case .save: parentCount > 0
            case .repair: parentCount > 1 && stamp.author.isEmpty && stamp.message.isEmpty
            }
        guard fits else {
            throw MalformedData("a change has parents or an author that its kind does not allow")
        }
    }
}

extension Version {
    init(from reader: inout ByteReader) throws {
        let count = try reader.count(atMost: reader.remaining / 16)
        var heads: [ChangeID] = []
        while heads.count < count { heads.append(ChangeID(try reader.id())) }
        guard heads.isAscending else { throw MalformedData("a version's ids are out of order") }
        self.init(heads)
    }

    func write(to writer: inout ByteWriter) {
        writer.count(heads.count)
        for head in heads { writer.id(head.raw) }
    }
}

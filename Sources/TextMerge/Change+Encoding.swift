import Basics

extension Change {
    enum Kind: UInt8 {
        case root = 1
        case save, repair
    }

    /// The first byte of an encoded change: 1 to 3 for the kinds of format 1, and 4 and 5 for a save and a repair of
    /// format 2. A keystroke has 6.
    struct Tag {
        let kind: Kind
        let rules: MergeRules

        var isKeystroke: Bool = false

        var byte: UInt8 { isKeystroke ? 6 : kind.rawValue + (rules == .format2 ? 2 : 0) }
    }

    var tag: Tag { Tag(kind: kind, rules: rules, isKeystroke: isKeystroke) }
    var kind: Kind { isRoot ? .root : isRepair ? .repair : .save }

    /// The change's one spelling in bytes. The id is not among them, since it follows from them.
    public func encoded() -> [UInt8] {
        encoded(withStamp: true)
    }

    /// Reads what `encoded()` gave, and throws for anything else.
    public init(decoding bytes: [UInt8]) throws {
        var reader = ByteReader(bytes)
        let tag = try Tag(byte: reader.byte())
        let kind = tag.kind
        let version = try Version(from: &reader)
        let format = try TextFormat(byte: reader.byte())
        let (edits, insertedBytes) = try Patch.readEdits(from: &reader)
        let patch = Patch(edits: edits, inserted: try reader.raw(insertedBytes))
        let (marks, verdicts) = try tag.readFindings(from: &reader)
        let stampOffset = reader.offset
        let stamp = Stamp(
            author: try reader.blob(atMost: Stamp.maximumAuthorBytes), timeMillis: try reader.signed(),
            message: try reader.blob(atMost: Stamp.maximumMessageBytes))
        try reader.finish()
        try tag.check(parentCount: kind == .root ? 0 : version.heads.count, stamp: stamp)
        self.init(
            id: ChangeID(ID(hashing: kind == .root ? Bytes(bytes[..<stampOffset]) : bytes)),
            parents: kind == .root ? .empty : version, isRepair: kind == .repair,
            isKeystroke: tag.isKeystroke, rules: tag.rules,
            copyOf: kind == .root ? version : .empty, format: format, patch: patch, marks: marks,
            verdicts: verdicts, stamp: stamp
        )
    }

    func encoded(withStamp: Bool) -> Bytes {
        var writer = ByteWriter()
        writer.reserve(patch.inserted.count + 6 * patch.edits.count + 96)
        write(to: &writer, withStamp: withStamp)
        return writer.bytes
    }

    func write(to writer: inout ByteWriter, withStamp: Bool) {
        writer.byte(tag.byte)
        if isRoot { copyOf.write(to: &writer) } else { parents.write(to: &writer) }
        writer.byte(format.byte)
        patch.writeEdits(to: &writer)
        writer.raw(patch.inserted)
        writeFindings(to: &writer)
        if withStamp {
            writer.blob(stamp.author)
            writer.signed(stamp.timeMillis)
            writer.blob(stamp.message)
        }
    }

    /// Writes the marks or the verdicts, whichever this change can have.
    func writeFindings(to writer: inout ByteWriter) {
        guard !isKeystroke else { return }
        if rules == .format2 {
            verdicts.write(to: &writer, of: kind)
        } else if isRepair {
            writer.list(marks) { $1.write(to: &$0) }
        }
    }
}

extension Change.Tag {
    init(byte: UInt8) throws {
        guard let kind = byte == 6 ? .save : Change.Kind(rawValue: byte > 3 ? byte - 2 : byte) else {
            throw MalformedData("a change is of an unknown kind: it is damaged, or from a newer version")
        }
        self.init(kind: kind, rules: byte > 3 ? .format2 : .format1, isKeystroke: byte == 6)
    }

    func readFindings(from reader: inout ByteReader) throws -> (marks: [ConflictMark], verdicts: Verdicts) {
        if rules == .format2, !isKeystroke { return ([], try Verdicts(from: &reader, of: kind)) }
        return (kind == .repair ? try reader.list(ConflictMark.init) : [], Verdicts())
    }

    /// Throws unless a change of this kind can have such parents and such a stamp.
    func check(parentCount: Int, stamp: Stamp) throws {
        let fits =
            switch kind {
            case .root: parentCount == 0
            case .save: parentCount > 0 && (!isKeystroke || stamp.message.isEmpty)
            case .repair:
                parentCount > (rules == .format2 ? 0 : 1) && stamp.author.isEmpty && stamp.message.isEmpty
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

import Basics

extension Document {
    private static let signature: Bytes = Bytes("TMRG")
    private static let formatVersion: UInt8 = 1
    private static let maximumUnpackedBytes: Int = 1 << 30

    /// The whole history in compact form. It holds no copy of the current content.
    public func saved() -> [UInt8] {
        let history = history
        var (outline, edits) = (ByteWriter(), ByteWriter())
        var authors: [Bytes: Int] = [:]
        var time: Int64 = 0
        outline.count(history.entries.count)
        for node in history.entries.indices {
            let change = history.change(node)
            outline.byte(change.tag.byte)
            outline.byte(change.format.byte)
            outline.list(history.graph.parents(of: node).sorted(by: >)) { $0.count(node - $1) }
            if change.isRoot { change.copyOf.write(to: &outline) }
            change.writeFindings(to: &outline)
            outline.count(authors[change.author] ?? authors.count)
            if authors[change.author] == nil {
                outline.blob(change.author)
                authors[change.author] = authors.count
            }
            outline.signed(change.timeMillis &- time)
            time = change.timeMillis
            outline.blob(change.message)
            change.patch.writeEdits(to: &edits)
        }
        var file = ByteWriter()
        file.raw(Self.signature)
        file.byte(Self.formatVersion)
        version.write(to: &file)
        let compressor = Compressor()
        for column in [outline.bytes, edits.bytes, history.inserted] {
            file.blob(compressor.compress(column, level: 3))
        }
        return file.bytes
    }

    /// Reads what `saved()` gave. Every change is checked, and damage is refused.
    public init(loading bytes: [UInt8]) throws {
        self.init()
        var file = ByteReader(bytes)
        guard (try? file.raw(Self.signature.count)) == Self.signature else {
            throw MalformedData("this is not a saved document")
        }
        guard try file.byte() == Self.formatVersion else {
            throw MalformedData("the document was saved in a newer format: update the program to read it")
        }
        let heads = try Version(from: &file)
        let compressor = Compressor()
        func column() throws -> ByteReader {
            ByteReader(try compressor.decompress(file.blob(), atMost: Self.maximumUnpackedBytes))
        }
        var columns = Columns(outline: try column(), edits: try column(), text: try column())
        var replica = Replica()
        let count = try columns.outline.count(atMost: columns.outline.remaining)
        replica.reserve(min(count, bytes.count))
        columns.ids.reserveCapacity(min(count, bytes.count))
        var change = Change(parents: .empty, patch: .empty, author: [])
        var parents: [Node] = []
        for _ in 0..<count {
            try columns.readNext(into: &change, parents: &parents)
            try replica.add(change, parents: parents)
        }
        guard !replica.history.hasRepeats else { throw MalformedData("the document holds a change twice") }
        storage.replica = replica
        for reader in [file, columns.outline, columns.edits, columns.text] { try reader.finish() }
        guard version == heads else {
            throw MalformedData("the document is damaged: its changes do not match their ids")
        }
    }
}

private struct Columns {
    var outline: ByteReader
    var edits: ByteReader
    var text: ByteReader
    var authors: [Bytes] = []
    var ids: [ChangeID] = []
    var encoding: ByteWriter = ByteWriter()

    /// One change and one array of parents serve for all, which saves several allocations for each.
    /// - Parameter change: The one before, whose time the next counts from.
    mutating func readNext(into change: inout Change, parents: inout [Node]) throws {
        let tag = try Change.Tag(byte: outline.byte())
        (change.isRepair, change.isKeystroke, change.rules) = (
            tag.kind == .repair, tag.isKeystroke, tag.rules
        )
        change.format = try TextFormat(byte: outline.byte())
        try readParents(&parents, heads: &change.parents.heads)
        change.copyOf = tag.kind == .root ? try Version(from: &outline) : .empty
        (change.marks, change.verdicts) = try tag.readFindings(from: &outline)
        let author = try outline.count(atMost: authors.count)
        if author == authors.count { authors.append(try outline.blob(atMost: Stamp.maximumAuthorBytes)) }
        change.stamp.author = authors[author]
        change.stamp.timeMillis &+= try outline.signed()
        change.stamp.message = try outline.blob(atMost: Stamp.maximumMessageBytes)
        try tag.check(parentCount: parents.count, stamp: change.stamp)
        let insertedBytes = try change.patch.readEdits(from: &edits)
        try text.raw(insertedBytes, into: &change.patch.inserted)
        encoding.reset()
        change.write(to: &encoding, withStamp: !change.isRoot)
        change.id = ChangeID(ID(hashing: encoding.bytes))
        ids.append(change.id)
    }

    private mutating func readParents(_ parents: inout [Node], heads: inout [ChangeID]) throws {
        parents.removeAll(keepingCapacity: true)
        heads.removeAll(keepingCapacity: true)
        for _ in 0..<(try outline.count(atMost: ids.count)) {
            let parent = try ids.count - outline.count(atMost: ids.count)
            guard parent < parents.last ?? ids.count else {
                throw MalformedData("a change's parents are out of order")
            }
            parents.append(parent)
            heads.append(ids[parent])
        }
        if heads.count == 2, heads[1] < heads[0] { heads.swapAt(0, 1) }
        if heads.count > 2 { heads.sort() }
    }
}

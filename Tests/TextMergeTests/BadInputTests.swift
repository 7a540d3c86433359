import Basics
import Testing

@testable import TextMerge

/// A short history with every kind of change.
func sampleDocument() throws -> Document {
    var document = Document()
    try document.change(to: Bytes("Plan\r\nMeet on Monday.\r\n"), author: Bytes("desk"), timeMillis: 1000)
    let root = document.version
    try document.change(
        to: Bytes("Plan\r\nMeet on Friday.\r\n"), author: Bytes("desk"), timeMillis: 2000,
        message: Bytes("moved"))
    try document.change(
        to: Bytes("Plan\r\nMeet on Sunday.\r\n"), on: root, author: Bytes("lap"), timeMillis: 3000)
    try document.change(to: document.content + Bytes("Café"), author: Bytes("lap"), timeMillis: 4000)
    _ = try document.addRoot(
        Bytes("Plans\r\nMeet on Monday.\r\n"), copyOf: root, author: Bytes("old"), timeMillis: 5000)
    return document
}

struct BadInputTests {
    private func mutated(_ original: Bytes, _ random: inout SeededRandom) -> Bytes {
        var bytes = original
        for _ in 0...random.below(2) where !bytes.isEmpty {
            let index = random.below(bytes.count)
            switch random.below(6) {
            case 0: bytes.remove(at: index)
            case 1: bytes.insert(contentsOf: Bytes(repeating: 0xFF, count: random.below(10)), at: index)
            case 2: bytes.removeSubrange(index...)
            case 3: bytes[index] = UInt8(random.below(256))
            default: bytes[index] ^= 1 << random.below(8)
            }
        }
        return bytes
    }

    private func readEverything(of document: Document) throws {
        var document = document
        let content = document.content
        #expect(document.conflicts.allSatisfy { $0.lines.upperBound <= document.blame().count })
        for head in document.version.heads { _ = try document.content(undoing: head) }
        #expect(try Document(loading: document.saved()).content == content)
        try document.change(to: content + [0x78], author: [], timeMillis: 0)
        #expect(try Document(loading: document.saved()).content == content + [0x78])
    }

    @Test(arguments: [(5, 0, 1), (4, 1, 0), (0, 5, 0), (Int(Int32.max), 0, 1), (0, Int(Int32.max), 0)])
    func anEditBeyondTheTextIsRefused(position: Int, deleted: Int, inserted: Int) throws {
        let edit = Edit(position: position, deleted: deleted, inserted: inserted)
        for var document in [try Document("abc\n"), try merged("a\nb\nc\nd\n", "b\nc\nd\n", "a\nb\nc\n")] {
            let (version, content) = (document.version, document.content)
            let change = Change(
                parents: version,
                patch: Patch(edits: [edit], inserted: Bytes(repeating: 0x78, count: inserted)), author: [])
            #expect(throws: DocumentError.self) { try document.apply(Change(decoding: change.encoded())) }
            #expect(document.version == version && document.content == content)
        }
    }

    @Test func unknownChangesAreRefused() throws {
        var document = try Document("a\n")
        let stranger = try Document("b\n").saving("c\n", by: "x")
        #expect(throws: DocumentError.self) { try document.apply(stranger.changes(since: .empty)[1]) }
        #expect(throws: DocumentError.self) { try document.content(at: stranger.version) }
        #expect(throws: DocumentError.self) { try document.content(undoing: stranger.version.heads[0]) }
        #expect(throws: DocumentError.self) { try document.save("x", on: stranger.version) }
        #expect(document.changes(since: .empty).count == 1)
    }

    @Test func stampsAreBounded() throws {
        var document = Document()
        let (author, message) = (Bytes(repeating: 1, count: 1024), Bytes(repeating: 1, count: 65_536))
        let change = try document.change(to: [], author: author, timeMillis: .max, message: message)[0]
        #expect(try Change(decoding: change.encoded()).message == message)
        #expect(throws: DocumentError.self) {
            try document.change(to: [], author: author + [1], timeMillis: 0)
        }
        #expect(throws: DocumentError.self) {
            try document.change(to: [], author: [], timeMillis: 0, message: message + [1])
        }
    }

    @Test(arguments: [
        "", "04", "01ffffffffffffffff7f", "010011ffffffff0f", "010011010000ffffffffffffffff7f",
        "01001101ffffffffffffffffff010001",
        "01001101000000000000", "0100170000000000", "0200110000000000", "02001100000000", "0300110000000000",
        "0100110000000000",
    ])
    func malformedChangesAreRefused(hex: String) throws {
        let bytes = try #require(Bytes(hex: hex.utf8))
        #expect(throws: MalformedData.self) { try Change(decoding: bytes) }
    }

    @Test func damagedChangesAreRefusedOrHarmless() throws {
        let sample = try sampleDocument()
        let changes = sample.changes(since: .empty).map { $0.encoded() }
        var (random, accepted) = (SeededRandom(seed: 5), 0)
        for _ in 0..<3000 {
            let bytes = mutated(random.pick(changes), &random)
            guard let change = try? Change(decoding: bytes) else { continue }
            #expect(change.encoded() == bytes)
            var document = sample
            guard (try? document.apply(change)) == true else { continue }
            accepted += 1
            try readEverything(of: document)
        }
        #expect(accepted > 100)
    }

    /// Valid edits that no diff would make: inside characters, without a final newline, on redundant parents.
    @Test(arguments: 0..<100) func arbitraryEditsAreHarmless(seed: Int) throws {
        var (random, document) = (SeededRandom(seed: seed), try sampleDocument())
        for _ in 0..<8 {
            let ids = document.changes(since: .empty).map(\.id)
            let parents = Version((0..<random.below(4)).map { _ in random.pick(ids) })
            var patch = Patch.empty
            patch.splice(
                at: random.below(2) * random.below(30), deleting: random.below(2) * random.below(12),
                inserting: random.pick([[], [0x0A], [0xC3], Bytes("Plan\n"), Bytes(" x")]))
            let format = try TextFormat(byte: UInt8(random.below(5) + 8 * random.below(4)))
            let isRepair = parents.heads.count > 1 && random.below(2) == 0
            _ = try? document.apply(
                Change(
                    parents: parents, isRepair: isRepair, format: format, patch: patch,
                    stamp: Stamp(timeMillis: 0)))
        }
        try readEverything(of: document)
    }

    /// The columns are damaged before they are packed as well as after, since damage rarely gets past unpacking.
    @Test func damagedDocumentsAreRefusedOrWhole() throws {
        let sample = try sampleDocument()
        let (saved, compressor) = (sample.saved(), Compressor())
        var reader = ByteReader(saved)
        let header = try reader.raw(6 + 16 * sample.version.heads.count)
        let columns = try (0..<3).map { _ in try compressor.decompress(reader.blob(), atMost: 1000) }
        var (random, refused) = (SeededRandom(seed: 6), 0)
        for round in 0..<3000 {
            var writer = ByteWriter()
            writer.raw(header)
            for (index, column) in columns.enumerated() {
                writer.blob(compressor.compress(index == round % 4 ? mutated(column, &random) : column))
            }
            guard let loaded = try? Document(loading: round % 4 == 3 ? mutated(saved, &random) : writer.bytes)
            else {
                refused += 1
                continue
            }
            #expect(loaded.content == sample.content)
        }
        #expect(refused > 2500)
    }

    @Test func aNewerFormatGetsAClearRefusal() throws {
        var saved = try sampleDocument().saved()
        saved[4] = 2
        let error = #expect(throws: MalformedData.self) { try Document(loading: saved) }
        #expect(error?.description.contains("newer format") == true)
    }
}

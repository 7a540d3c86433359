import Basics
import SyncCore
import Testing
import TextMerge

/// The bytes here are those of format and protocol version 1. They must never change.
struct EncodingTests {
    private static func changes() throws -> [Change] {
        var document = Document()
        return try ["a b\n", "a c\n"].flatMap {
            try document.change(to: Bytes($0), author: [7], timeMillis: 5)
        }
    }

    private static func records() throws -> [Record] {
        let (changes, name) = (try changes(), place("n.txt", in: id(2)))
        let share = Share(id: id(3), partner: machine("g"), isReadOnly: true)
        let renaming = Edition(value: name, stamp: stamp(300), replaces: [id(4)])
        let events: [NodeEvent] = [
            .createNote(name, Title([84]), root: changes[0]),
            .createAttachment(
                name, Blob(size: Blob.pieceBytes + 1, pieces: [id(5), id(6)]), signature(at: -5)),
            .edit([changes[1]]), .rename(renaming),
            .retitle(Edition(value: Title([84]), stamp: stamp(1), replaces: [])),
            .delete(seen: version(5, 6), signature()), .purge(seen: version(5), signature()), .join(id(2)),
        ]
        let roster: [RosterEvent] = [
            .grant(machine("b"), signature()), .revoke(grants: [id(4)], signature()), .name([98], stamp(2)),
            .share(share, note: id(9), signature()), .unshare(id(3), signature()), .borrow(share, "S/n.txt"),
        ]
        return events.map { .node(id(9), $0) } + roster.map(Record.roster) + [
            .directory(.create(place("d"), generation: 1)), .directory(.move(id(2), renaming)),
        ]
    }

    private static func messages() throws -> [Message] {
        let cursor = Cursor.start.advanced(by: id(1))
        return [
            .subscribe(cursor), .opening(cursorWasFound: true), .offer([id(1)]), .want([true, false]),
            .batch(Batch(records: [[0, 1], [0]], cursor: cursor, remaining: 300, wantsReceipt: true)),
            .receipt,
            .push([1]), .fetch(blob: id(1), piece: 2), .piece(blob: id(1), piece: 2, [3]),
            .piece(blob: id(1), piece: 2, nil), .have(blob: id(1)), .askKept([id(1)]), .kept([]),
            .shareState(id(3), known: version(5), Title([84])), .shareChanges(id(3), try changes()),
            .shareEnded(id(3)), .probe(300), .level(1),
        ]
    }

    @Test func recordsKeepTheirBytes() throws {
        try check(EncodingTests.records().map { $0.encoded() }, against: EncodingTests.recordBytes) {
            try Record(decoding: $0).encoded()
        }
    }

    @Test func messagesKeepTheirBytes() throws {
        let compressor = Compressor()
        try check(
            EncodingTests.messages().map { $0.encoded(with: compressor) }, against: EncodingTests.messageBytes
        ) {
            try Message(decoding: $0, with: compressor).encoded(with: compressor)
        }
    }

    @Test func manySmallRecordsShrinkTogether() throws {
        let records = try EncodingTests.records().map { [0] + $0.encoded() }
        let batch = Batch(records: records, cursor: .start, remaining: 0, wantsReceipt: false)
        let bytes = Message.batch(batch).encoded(with: Compressor())
        guard case .batch(let read) = try Message(decoding: bytes, with: Compressor()) else {
            throw Failure("A batch came back as another message.")
        }
        #expect(read == batch && bytes.count < records.joined().count / 2)
    }

    @Test(arguments: [0, 1]) func sizesAreTakenAtTheirLimitsAndNotPastThem(excess: Int) {
        func filler(_ limit: Int) -> Bytes { Bytes(repeating: 97, count: limit + excess) }
        let compressor = Compressor()
        let blob = Blob(
            size: Limits.attachmentBytes + excess, pieces: Array(repeating: .zero, count: 2048 + excess))
        let offer = Message.offer(Array(repeating: .zero, count: Message.mostIDs + excess))
        let piece = Message.piece(blob: .zero, piece: 0, filler(Blob.pieceBytes))
        let results: [Any?] = [
            try? Blob(decoding: blob.encoded()),
            try? Title(decoding: Title(filler(Limits.titleBytes)).encoded()),
            try? Place(decoding: Place(directory: .zero, name: filler(Limits.nameBytes)).encoded()),
            try? Record(decoding: Record.roster(.name(filler(Limits.machineNameBytes), stamp(1))).encoded()),
            try? Message(decoding: offer.encoded(with: compressor), with: compressor),
            try? Message(decoding: piece.encoded(with: compressor), with: compressor),
            try? compressor.unpack(compressor.pack(filler(1000)), atMost: 1000),
            try? compressor.unpack(compressor.pack(filler(10)), atMost: 10),
        ]
        #expect(results.map { $0 != nil } == results.map { _ in excess == 0 })
    }

    private func check(_ encodings: [Bytes], against golden: String, recode: (Bytes) throws -> Bytes) throws {
        let expected = golden.split(separator: ";").map { String($0.filter(\.isHexDigit)) }
        #expect(encodings.map(\.hex) == expected)
        for bytes in encodings {
            #expect(try recode(bytes) == bytes)
            #expect(throws: MalformedData.self) { try recode(bytes + [0]) }
            for end in bytes.indices {
                #expect(throws: MalformedData.self) { try recode(Bytes(bytes[..<end])) }
            }
        }
    }

    private static let recordBytes = """
        010000000000000000000000000000000900000000000000000000000000000002056e2e74787401540f010011010000
            046120620a01070a00;
        020000000000000000000000000000000900000000000000000000000000000002056e2e747874818040000000000000
            00000000000000000005000000000000000000000000000000060000000000000000000000000000000109;
        0300000000000000000000000000000009011c0201896119cde8d294e6a750cc8d4da54eb511010401016301070a00;
        040000000000000000000000000000000900000000000000000000000000000002056e2e747874000000000000000000
            000000000000010aac020100000000000000000000000000000004;
        05000000000000000000000000000000090154000000000000000000000000000000010a0100;
        060000000000000000000000000000000902000000000000000000000000000000050000000000000000000000000000
            0006000000000000000000000000000000010a;
        070000000000000000000000000000000901000000000000000000000000000000050000000000000000000000000000
            00010a;
        080000000000000000000000000000000900000000000000000000000000000002;
        20622d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d016200000000000000000000000000
            0000010a;
        210100000000000000000000000000000004000000000000000000000000000000010a;
        220162000000000000000000000000000000010a02;
        2300000000000000000000000000000003672d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d
            2d01670100000000000000000000000000000009000000000000000000000000000000010a;
        2400000000000000000000000000000003000000000000000000000000000000010a;
        2500000000000000000000000000000003672d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d2d
            2d01670107532f6e2e747874;
        1000000000000000000000000000000000016401;
        110000000000000000000000000000000200000000000000000000000000000002056e2e747874000000000000000000
            000000000000010aac020100000000000000000000000000000004
        """

    private static let messageBytes = """
        0101553e6c44223ed742;
        0201;
        030100000000000000000000000000000001;
        0403000100;
        0501553e6c44223ed742ac02010700020200010100;
        06;
        07020001;
        100000000000000000000000000000000102;
        110000000000000000000000000000000102010103;
        11000000000000000000000000000000010200;
        1200000000000000000000000000000001;
        130100000000000000000000000000000001;
        1400;
        200000000000000000000000000000000301000000000000000000000000000000050154;
        21000000000000000000000000000000032f00020f010011010000046120620a01070a001c0201896119cde8d294e6a7
            50cc8d4da54eb511010401016301070a00;
        2200000000000000000000000000000003;
        30ac02;
        3101
        """
}

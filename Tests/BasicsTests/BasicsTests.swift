import Basics
import Testing

@Suite struct ByteCodingTests {
    @Test(arguments: [0, 1, -1, 63, -64, 64, 1 << 40, Int64.max, Int64.min])
    func numbersComeBack(value: Int64) throws {
        var writer = ByteWriter()
        writer.signed(value)
        writer.unsigned(UInt64(bitPattern: value))
        writer.fixed(UInt64(bitPattern: value))
        var reader = ByteReader(writer.bytes)
        #expect(try reader.signed() == value)
        #expect(try reader.unsigned() == UInt64(bitPattern: value))
        #expect(try reader.fixed() == UInt64(bitPattern: value))
        try reader.finish()
    }

    @Test(arguments: [[0x80], [0x80, 0], Bytes(repeating: 0xFF, count: 11), [5, 1, 2]])
    func shortOrOverlongBlobsAreRefused(bytes: Bytes) {
        var reader = ByteReader(bytes)
        #expect(throws: MalformedData.self) { try reader.blob() }
    }

    @Test func idIsBlake2b() {
        #expect(ID(hashing: []).description == "cae66941d9efbd404e4d88758ea67670")
    }

    @Test func unpackingStopsAtTheLimit() throws {
        let compressor = Compressor()
        let zeros = Bytes(repeating: 0, count: 5000)
        let frame = compressor.compress(zeros)
        #expect(try compressor.decompress(frame, atMost: 5000) == zeros)
        #expect(throws: MalformedData.self) { try compressor.decompress(frame, atMost: 4999) }
    }

    @Test func controlCodesAreNeverPrinted() {
        #expect((Bytes("é\u{1B}[2J\u{9B}") + [0xFF]).printable == #"é\x1b[2J\xc2\x9b\xff"#)
    }

    @Test func pathsContainWholeComponentsOnly() {
        #expect(Path("a/b/c").relative(to: "a") == "b/c")
        #expect(Path("ab/c").relative(to: "a") == nil)
        #expect(Path("/a").parent == "/")
        #expect(Path("a").parent == .root)
        #expect(Path("a/b/c").ancestors == ["a/b", "a"] && Path("/a/b").ancestors == ["/a"])
    }

    @Test(arguments: [
        (0, "1970-01-01T00:00:00Z"), (951_868_799_000, "2000-02-29T23:59:59Z"),
        (Int64.max, "9999-12-31T23:59:59Z"), (-5000, "1970-01-01T00:00:00Z"),
    ])
    func timesAreRFC3339(millis: Int64, text: String) {
        #expect(CalendarTime(wallMillis: millis).rfc3339 == text)
    }
}

@Suite struct JSONTests {
    @Test(arguments: 0..<50) func anyBytesComeBack(seed: Int) throws {
        var dice = SeededRandom(seed: seed)
        let bytes = (0..<40).map { _ in UInt8.random(in: 0...255, using: &dice) } + Bytes("🐢")
        let value: JSON = ["name": .string(bytes), "list": [1, true, .null, [:]]]
        #expect(try JSON(parsing: value.encoded()) == value)
        #expect(try JSON(parsing: value.encoded(indented: true)) == value)
        #expect(String(validating: value.encoded(), as: UTF8.self) != nil)
    }

    @Test func surrogatePairsAreJoined() throws {
        #expect(try JSON(parsing: Bytes(#""\ud83d\udc22\u00f3""#)) == "🐢ó")
    }

    @Test func anErrorNamesItsLine() {
        #expect(throws: MalformedData("expected a key in double quotes on line 3")) {
            try JSON(parsing: Bytes("{\n\"a\": 1,\n}"))
        }
    }

    @Test func deepNestingIsRefused() {
        #expect(throws: MalformedData.self) { try JSON(parsing: Bytes(repeating: 0x5B, count: 100_000)) }
    }
}

import Basics
import Testing

@testable import TextMerge

private func utf16(_ text: String, bigEndian: Bool = false) -> Bytes {
    ([0xFEFF] + text.utf16).flatMap { unit in
        bigEndian ? [UInt8(unit >> 8), UInt8(unit & 0xFF)] : [UInt8(unit & 0xFF), UInt8(unit >> 8)]
    }
}

private func windows(_ text: String) -> Bytes {
    text.unicodeScalars.map { $0 == "€" ? 0x80 : UInt8($0.value) }
}

struct EncodingTests {
    private static let spellings: [@Sendable (String) -> Bytes] = [
        { Bytes($0) }, { [0xEF, 0xBB, 0xBF] + Bytes($0) }, { utf16($0) }, { utf16($0, bigEndian: true) },
        windows,
    ]

    /// Fragments that decoders trip on, in every short combination and in random longer ones.
    @Test func anyBytesComeBackExactly() throws {
        let fragments: [Bytes] = [
            [0x0A], [0x0D], [0x61], [0], [0xFF, 0xFE], [0xFE, 0xFF], [0xEF, 0xBB, 0xBF], [0xC3, 0xA9], [0xE9],
            [0x81],
            [0xD8], [0xDC], [0xED, 0xA0, 0x80], [0xF0, 0x9F, 0x98, 0x80], [0x0D, 0x0A], [0x20], [0x0A, 0],
            [0x0D, 0],
        ]
        var random = SeededRandom(seed: 1)
        var files = [[]] + fragments + fragments.flatMap { first in fragments.map { first + $0 } }
        files += (0..<3000).map { _ in (0..<random.below(9)).flatMap { _ in random.pick(fragments) } }
        var (document, versions) = (Document(), [Version]())
        for file in files {
            var alone = Document()
            try alone.change(to: file, author: [], timeMillis: 0)
            #expect(alone.content == file)
            try document.change(to: file, author: [], timeMillis: 0)
            versions.append(document.version)
        }
        let loaded = try Document(loading: document.saved())
        #expect(try versions.map(loaded.content) == files)
    }

    @Test(arguments: 0..<5, ["\n", "\r\n"]) func everyEncodingMergesAndKeepsItsBytes(
        index: Int, ending: String
    ) throws {
        func file(_ first: String, _ second: String) -> Bytes {
            Self.spellings[index](
                ["Thé: 3 €", "\(first) and \(second)", "no newline"].joined(separator: ending))
        }
        let document = try merged(file("one", "two"), [file("un café", "two"), file("one", "crème")])
        #expect(document.content == file("un café", "crème"))
        #expect(document.blame().map(\.text.string) == ["Thé: 3 €", "un café and crème", "no newline"])
        #expect(NoteText.plain(document.content).string == "Thé: 3 €\nun café and crème\nno newline")
        #expect(NoteText.isText(document.content))
    }

    @Test(arguments: 0..<5, 0..<5) func aConversionMergesWithAnEdit(from: Int, to: Int) throws {
        let (old, new) = (Self.spellings[from], Self.spellings[to])
        let document = try merged(old("thé\nend\n"), [new("thé\nend\n"), old("thé\ndéjà vu\nend\n")])
        #expect(document.content == new("thé\ndéjà vu\nend\n"))
    }

    @Test func aCharacterThatTheEncodingLacksTurnsTheNoteIntoUTF8() throws {
        var document = try merged(Bytes("a\nb\n"), [windows("thé\nb\n"), Bytes("a\n日本\n")])
        #expect(document.content == Bytes("thé\n日本\n"))
        try document.save("thé\n")
        #expect(document.content == Bytes("thé\n"))
    }

    @Test func strayBytesSurviveAMerge() throws {
        let stray = Bytes("é ") + [0xFF, 0xC3] + Bytes(" end\n")
        #expect(
            try merged(Bytes("a b\n") + stray, [Bytes("x b\n") + stray, Bytes("a y\n") + stray]).content
                == Bytes("x y\n") + stray)
    }

    @Test func changingTheFormatEditsNoText() throws {
        var document = try Document("one\ntwo\n")
        #expect(
            try document.change(to: utf16("one\r\ntwo"), author: [], timeMillis: 0)[0].patch.edits.isEmpty)
    }

    @Test func nulCharactersAreNotText() {
        #expect(!NoteText.isText([0x89, 0x50, 0, 0x47]))
        #expect(!NoteText.isText(utf16("a\0b")))
        #expect(NoteText.isText([]) && NoteText.isText([0xFF, 0xE9]))
    }
}

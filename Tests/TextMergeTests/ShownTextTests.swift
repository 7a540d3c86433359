import Basics
import Testing
import TextMerge

struct ShownTextTests {
    @Test(arguments: [
        (Bytes("a\r\nb\nc\r\n"), "a\nnew\nb!\nc\n", Bytes("a\r\nnew\r\nb!\nc\r\n")),
        (Bytes("caf") + [0xE9], "café crème", Bytes("caf") + [0xE9] + Bytes(" cr") + [0xE8] + Bytes("me")),
        ([0xFF, 0xFE, 0x61, 0, 0x0A, 0], "ab\n", [0xFF, 0xFE, 0x61, 0, 0x62, 0, 0x0A, 0]),
        (Bytes("é é ") + [0xFF] + Bytes(" x\n"), "é é \u{FFFD} y\n", Bytes("é é ") + [0xFF] + Bytes(" y\n")),
        (Bytes("\u{FEFF}a\rb\n"), "0 a\rb\n", Bytes("\u{FEFF}0 a\rb\n")),
    ])
    func whatWasNotTouchedKeepsItsBytes(file: Bytes, wanted: String, result: Bytes) {
        #expect(NoteText.editing(file, toShow: Bytes(wanted)) == result)
    }

    @Test(arguments: 0..<200) func anEditedFileShowsWhatWasWanted(seed: Int) {
        var random = SeededRandom(seed: seed)
        func text(of pieces: [String]) -> Bytes {
            (0..<12).flatMap { _ in Bytes(pieces.randomElement(using: &random)!) }
        }
        let file = text(of: ["a", "é ", "🎂", "\n", "\r\n", "\r\n", "word "])
        let wanted = text(of: ["a", "é ", "🎂", "\n", "word "])
        #expect(NoteText.shown(NoteText.editing(file, toShow: wanted)) == wanted)
        #expect(NoteText.editing(file, toShow: NoteText.shown(file)) == file)
    }
}

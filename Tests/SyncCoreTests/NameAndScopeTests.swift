import Basics
import SyncCore
import Testing

struct NamesTests {
    @Test(arguments: [
        "", ".", "..", ".notefolder", ".git", ".GIT.", ".g\u{200C}it", ".NoteFolder", "... ", "a/b", "/",
        "a\0b", "a\u{1B}[2J", "a\u{7F}",
    ])
    func aNameThatCouldEscapeOrSteerNeverTravels(name: String) {
        #expect(!Names.mayTravel(Bytes(name)))
        #expect(throws: MalformedData.self) { try Place(decoding: place(name).encoded()) }
        #expect(Names.mayTravel(Names.made(from: Bytes(name))))
    }

    @Test(arguments: [
        Bytes("-rf"), Bytes("a b\n.txt"), Bytes("a..b"), [0xFF, 0xE9], Bytes(repeating: 97, count: 255),
    ])
    func anOddNameTravelsExactly(name: Bytes) throws {
        #expect(try Place(decoding: Place(directory: .zero, name: name).encoded()).name == name)
    }

    @Test func theIgnoreFileTravelsOnlyAtTheTop() throws {
        #expect(try Place(decoding: place(".notefolderignore").encoded()).name == Names.ignoreFile.bytes)
        #expect(throws: MalformedData.self) {
            try Place(decoding: place(".notefolderignore", in: id(1)).encoded())
        }
    }

    @Test(arguments: [
        ("a.txt", true), ("a.TXT", true), ("a.b.Md", true), ("txt", false), ("a.txt~", false),
        ("a.txt.bak", false),
    ])
    func notesAreToldByTheirEnding(name: String, isNote: Bool) {
        #expect(Names.isNote(Bytes(name)) == isNote)
    }

    @Test func aSuffixKeepsTheEndingAndFitsTheName() {
        #expect(Names.suffixed("d/a.b.txt", with: "2") == "d/a.b (2).txt")
        #expect(Names.suffixed("plain", with: "2") == "plain (2)")
        let long = Names.suffixed(path(String(repeating: "é", count: 125) + ".txt"), with: "2")
        #expect(long == path(String(repeating: "é", count: 123) + " (2).txt"))
    }
}

struct ScopeTests {
    private static let deep = String(repeating: "d/", count: 64)
    private static let long = String(repeating: String(repeating: "d", count: 199) + "/", count: 19)

    static let files: [(String, Scope.Exclusion?)] = [
        ("n.txt", nil), ("d/P.JPG", nil), (".notefolderignore", nil), ("d/.notefolderignore", .hidden),
        (".git/n.txt", .hidden), ("d/.n.txt.swp", .hidden), ("n.txt~", .sideFile), ("#n.txt#", .sideFile),
        ("sheet.xlsx", .otherKind), ("work/old/n.txt", .leftOut), ("work/older/n.txt", nil),
        ("d/drafts/n.txt", .ignored), ("a\u{1B}/n.txt", .badName), (deep + "n.txt", nil),
        (deep + "d/n.txt", .tooDeep), (long + String(repeating: "n", count: 196) + ".txt", nil),
        (long + String(repeating: "n", count: 197) + ".txt", .tooLong),
    ]

    @Test(arguments: files) func eachFileIsSyncedOrHasAReason(name: String, exclusion: Scope.Exclusion?) {
        var settings = Settings()
        settings.excluded = ["work/old"]
        var scope = Scope(settings: settings)
        scope.rules = IgnoreRules(parsing: Bytes("drafts/\n.notefolderignore\n"))
        #expect(scope.exclusion(of: path(name)) == exclusion)
    }

    @Test func theReserveIsTheSmallerOfItsTwoBounds() {
        #expect([20 << 20, 2000 << 20, 1 << 40].map(Limits.reserveBytes) == [1 << 20, 100 << 20, 100 << 20])
    }
}

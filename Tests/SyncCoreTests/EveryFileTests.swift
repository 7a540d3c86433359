import Basics
import SyncCore
import Testing

@Suite struct EveryFileTests {
    private func scope(_ rules: String = "", files: FileChoice = .all, dots: Bool = true) -> Scope {
        var scope = Scope(settings: Settings(), breadth: Breadth(files: files, allowsDotNames: dots))
        scope.rules = IgnoreRules(parsing: Bytes(rules))
        return scope
    }

    @Test(arguments: [
        "n.txt~", "#n.org#", "big.iso.part", "a.CRDOWNLOAD", "x.tmp", "4913", "sedAb3xYz", "notes.db-wal",
        "a.sqlite-journal", "~$a.docx",
        "a.md___jb_tmp___", "Thumbs.db",
    ])
    func litterNeverTravels(name: String) {
        #expect(scope("!*\n!\(name)").exclusion(of: Path(Bytes(name))) == .sideFile)
    }

    @Test(arguments: [
        "TODO", "travel-journal", "sedations", "#1.org", "a.part.txt", "notes.db", "n.txt.bak", "tmp/a.c",
    ])
    func whatOnlyResemblesLitterDoes(name: String) {
        #expect(scope().exclusion(of: Path(Bytes(name))) == nil)
    }

    @Test(arguments: [
        ("!.obsidian/", ".obsidian/app.json", true), ("!.obsidian/", ".obsidian/plugins/a/main.js", true),
        ("!.obsidian/", "d/.obsidian/app.json", true), ("!/.obsidian/", "d/.obsidian/app.json", false),
        ("!.obsidian/", ".obsidian/.secret", false), ("!.obsidian/", ".trash/a.md", false),
        ("!.obsidian/\n.obsidian/workspace.json", ".obsidian/workspace.json", false),
        ("!.obsidian/app.json", ".obsidian/app.json", true),
        ("!.obsidian/app.json", ".obsidian/other.json", false),
        ("!.obsidian/**", ".obsidian/a/b.css", true), ("!.gitignore", "src/.gitignore", true),
        ("*\n!*/\n!*.md", ".private/a.md", false), ("!*.md", ".a.md", false), ("!**", ".env", false),
        ("!.*", ".env", true), ("!.*", ".git/config", false), ("!.git/", "d/.git/config", false),
        ("!.*", ".notefolder/members", false),
        ("!.*", ".n.txt.swp", false), ("!.*", ".#n.txt", false), ("!.*", ".n.txt.notefolder", false),
        ("!.*", ".goutputstream-AB12", false),
    ])
    func aDotFileTravelsOnlyIfAskedForByName(rules: String, path: String, travels: Bool) {
        let path = Path(Bytes(path))
        #expect((scope(rules).exclusion(of: path) == nil) == travels)
        if travels {
            #expect(path.ancestors.allSatisfy { scope(rules).exclusion(of: $0, isDirectory: true) == nil })
        }
        #expect(
            scope(rules, files: .notes).exclusion(of: path) != nil
                && scope(rules, dots: false).exclusion(of: path) != nil)
    }

    @Test(arguments: [
        ("a.org", "* a\n", true), ("TODO", "", true), ("a.canvas", "{}", true),
        ("a.log", "\u{1B}[1mbold\n", true), ("a.txt", "<?xml \u{1}", true),
        ("a.ui", "\u{FEFF} <?xml version", false), ("a", "<svg>", false), ("a.dat", "PK\u{3}\u{4}", false),
        ("a.org", "a\0", false),
    ])
    func textIsToldByItsBytes(name: String, text: String, isText: Bool) {
        #expect(FileKinds.isText(Bytes(text), named: Bytes(name)) == isText)
    }

    @Test(
        arguments: [
            (0o644, 1, 1, 0o600), (0o755, 3, 1, 0o700), (0o600, 0, 1, 0o644), (0o700, 2, 1, 0o755),
            (0o640, 2, 2, 0o750), (0o600, 3, 2, 0o700),
            (0o775, 0, 2, 0o664), (0o664, 3, 0, 0o664), (0o444, 1, 1, 0o400),
        ] as [(UInt32, UInt8, UInt8, UInt32)])
    func onlyTheModesThatChangedAreApplied(mode: UInt32, modes: UInt8, changed: UInt8, result: UInt32) {
        #expect(
            FileModes(rawValue: modes).applied(to: mode, changed: FileModes(rawValue: changed), usual: 0o644)
                == result)
    }

    @Test(
        arguments: [
            (50_000, 10_000, true, 50_000), (5_000, 10_000, false, 5_000), (5_000, 10_000, true, 99_500),
            (10_900, 10_000, false, 99_500),
            (99_400, 99_100, true, 100_000), (99_400, 101_000, true, 102_000),
            (99_400, 101_000, false, 101_001),
        ] as [(Int64, Int64, Bool, Int64)])
    func aReplacementHasItsAuthorsTimeUnlessAnEditorWouldMissIt(
        authored: Int64, old: Int64, mayBeLoaded: Bool, result: Int64
    ) {
        #expect(
            WriteTime.millis(authored: authored, replacing: old, now: 99_500, mayBeLoaded: mayBeLoaded)
                == result)
    }

    @Test func aFolderFromFormat1KeepsToNotesUntilSomebodyChooses() {
        for order in [[FileChoice.all, .notes], [.notes, .all]] {
            var roster = Roster()
            for first in order { roster.apply(.firstFiles(first), record: .zero) }
            #expect(roster.files == .notes)
            roster.apply(
                .files(
                    Register().edition(
                        .all, stamp: Stamp(signature: Signature(author: .zero, timeMillis: 0), clock: 1))),
                record: .zero)
            roster.apply(.firstFiles(.notes), record: .zero)
            #expect(roster.files == .all)
        }
    }
}

import Basics
import Foundation
import SyncCore
import Testing

@Suite struct IgnoreRulesTests {
    /// A path that ends in a slash is a directory.
    @Test(arguments: [
        ("*.md", "a/b.md", true), ("*.md", "a/b.txt", false), ("/b.md", "a/b.md", false),
        ("a/b.md", "x/a/b.md", false), ("drafts/", "drafts", false), ("drafts/", "x/drafts/", true),
        ("drafts/", "x/drafts/n.txt", true), ("a/**", "a/", false), ("a/**", "a/b/c", true),
        ("a/**/z", "a/z", true), ("**/z", "a/b/z", true), ("a/*", "a/b/c", true), ("a*z", "a/z", false),
        ("*.txt\n!keep.txt", "keep.txt", false), ("d/\n!d/keep.txt", "d/keep.txt", true),
        ("#x", "#x", false), ("\\#x", "#x", true), ("\\!x", "!x", true), ("x  ", "x", true),
        ("x\\ ", "x ", true), ("[a-c]", "b", true), ("[!a-c]", "b", false), ("[]]", "]", true),
        ("[[:digit:]]", "7", true), ("[a", "[a", false), ("x\\", "x", false), ("X", "x", false),
        ("\u{FEFF}a\r\nb\r\n", "a", true), ("\u{FEFF}a\r\nb\r\n", "b", true), ("?", "é", false),
        ("*", "", false),
    ])
    func patternsMeanWhatGitDocuments(patterns: String, path: String, expected: Bool) {
        let isDirectory = path.hasSuffix("/")
        let path = Path(Bytes(path.utf8.dropLast(isDirectory ? 1 : 0)))
        #expect(IgnoreRules(parsing: Bytes(patterns)).ignores(path, isDirectory: isDirectory) == expected)
    }

    @Test(arguments: [
        Bytes("#\rcafé/\r"), Bytes("cafe\u{301}/\n"), Bytes("caf") + [0xE9] + Bytes("/\r\n"),
        "\u{FEFF}café/\r\n".utf16.flatMap { [UInt8($0 & 0xFF), UInt8($0 >> 8)] },
        "\u{FEFF}café/\n".utf16.flatMap { [UInt8($0 >> 8), UInt8($0 & 0xFF)] },
    ])
    func theFileWorksHoweverItWasSaved(file: Bytes) {
        let rules = IgnoreRules(parsing: file)
        #expect(rules.ignores("café/n.md", isDirectory: false))
        #expect(rules.ignores("cafe\u{301}/n.md", isDirectory: false))
        #expect(!rules.ignores("cafe/n.md", isDirectory: false))
    }

    @Test func namesThatAreNotUTF8MatchByteForByte() {
        let rules = IgnoreRules(parsing: [0xE9, 0x2A])
        #expect(rules.ignores(Path([0xE9, 0x61]), isDirectory: false))
        #expect(!rules.ignores(Path([0xE8, 0x61]), isDirectory: false))
    }

    /// A matcher that backtracks over every star would not finish.
    @Test(.timeLimit(.minutes(1))) func manyStarsTakeLittleTime() {
        let stars = String(repeating: "*a", count: 60) + "b\n" + String(repeating: "**/a*/", count: 20) + "b"
        let path = Path(
            Bytes(Array(repeating: String(repeating: "a", count: 90), count: 40).joined(separator: "/")))
        #expect(!IgnoreRules(parsing: Bytes(stars)).ignores(path, isDirectory: false))
    }

    @Test func anyBytesParseAndIgnoreWholeDirectories() {
        var random = SeededRandom(seed: 1)
        let alphabet = Bytes("ab/*?[]!^-:\\ #\n\r") + [0, 0xFF]
        func noise(_ limit: Int) -> Bytes {
            (0..<Int.random(in: 0...limit, using: &random)).map { _ in alphabet.randomElement(using: &random)!
            }
        }
        var ignored = 0
        for _ in 0..<3000 {
            let (rules, path) = (IgnoreRules(parsing: noise(24)), Path(noise(6)))
            guard rules.ignores(path, isDirectory: true) else { continue }
            ignored += 1
            #expect(rules.ignores(path.appending(Bytes("x")), isDirectory: false))
        }
        #expect(ignored > 10)
    }

    @Test(.enabled(if: FileManager.default.isExecutableFile(atPath: "/usr/bin/git"), "needs git"))
    func randomPatternsAgreeWithGit() throws {
        let top = FileManager.default.temporaryDirectory.appending(path: "ignore-\(UUID())")
        defer { try? FileManager.default.removeItem(at: top) }
        let directories = ["a", "b", "a/a", "a/b", "b/a", "a/b/a", "a/b/ab"]
        let files = ([""] + directories.map { $0 + "/" }).flatMap { parent in
            ["c", "ac", "b.c", "]", "-", "c ", "!", "7"].map { parent + $0 }
        }
        var random = SeededRandom(seed: 2)
        var (asked, expected, sources) = ([String](), Set<String>(), [String: String]())
        for round in 0..<250 {
            let patterns = (0..<3).map { _ in Self.pattern(using: &random) }.joined(separator: "\n")
            for directory in directories {
                try FileManager.default.createDirectory(
                    at: top.appending(path: "\(round)/\(directory)"), withIntermediateDirectories: true)
            }
            try Data(patterns.utf8).write(to: top.appending(path: "\(round)/.gitignore"))
            let rules = IgnoreRules(parsing: Bytes(patterns))
            for path in directories + files {
                asked.append("\(round)/\(path)")
                sources["\(round)/\(path)"] = patterns
                if rules.ignores(Path(Bytes(path)), isDirectory: directories.contains(path)) {
                    expected.insert("\(round)/\(path)")
                }
            }
        }
        try Data(asked.joined(separator: "\0").utf8).write(to: top.appending(path: "asked"))
        let git = Process()
        git.executableURL = URL(filePath: "/bin/sh")
        git.arguments = ["-c", "git init -q . && git check-ignore -z --stdin < asked > answer"]
        git.environment = ["PATH": "/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1"]
        git.currentDirectoryURL = top
        try git.run()
        git.waitUntilExit()
        let answer = try Data(contentsOf: top.appending(path: "answer")).split(separator: 0)
        let actual = Set(answer.map { String(decoding: $0, as: UTF8.self) })
        #expect(actual.count > 1000)
        let differences = actual.symmetricDifference(expected).sorted().prefix(5).map {
            [$0, sources[$0] ?? ""]
        }
        #expect(differences == [])
    }

    /// Stars are doubled only as a whole name: versions of git disagree about `a**/b`.
    private static func pattern(using random: inout SeededRandom) -> String {
        let pieces = [
            "a", "b", "c", "a", "b", "c", "*", "*", "?", ".", "[ab]", "[!a]", "[^c]", "[a-c]", "[c-a]", "[]]",
            "[a-]", "[+-7]", "[[:alpha:]]", "[[:punct:]7]", "[[:odd:]]", "[\\]]", "[", "\\!", "\\ ", " ",
            "[a/]",
        ]
        func pick(_ choices: [String]) -> String { choices.randomElement(using: &random)! }
        let names = (0..<[1, 1, 2, 2, 3].randomElement(using: &random)!).map { _ in
            pick(["**", pick(pieces), pick(pieces), pick(pieces) + pick(pieces.filter { $0 != "*" })])
        }
        return pick(["", "", "", "!", "/", "!/"]) + names.joined(separator: "/")
            + pick(["", "", "", "/", " "])
    }
}

import Basics
import Testing

@testable import notefolder

struct CompletionTests {
    private func complete(_ line: String) -> [String] {
        let typed = words(line)
        return Completion(after: typed.dropLast(), typing: typed.last ?? []) { kind, _ in
            [.init(word: Bytes("\(kind)")), .init(word: Bytes("bad\u{1B}")), .init(word: [0xFF])]
        }.candidates.map(\.word.printable)
    }

    @Test(arguments: [
        ("visible ", ["on", "off"]), ("unshare ", ["noteOrSubfolder"]),
        ("unshare --folder d n.txt ", ["peer"]),
        ("restore ", ["noteOrDeleted"]), ("show n.txt --at ", ["version"]),
        ("show n.txt --at=", ["--at=version"]),
        ("purge --json -", ["--yes", "--folder", "--help"]), ("pause ", ["--folder", "--json", "--help"]),
        ("review ", ["accept", "reverse", "reviewItem"]), ("review reverse ", ["reviewItem"]),
        ("review 3fa9 --step --keep 1 ", ["--folder", "--json", "--help"]),
        ("new ", []), ("nonsense ", []), ("blame -- -", ["note"]), ("status --json=", []),
    ])
    func theTableDecidesWhatComesNext(line: String, expected: [String]) {
        #expect(complete(line) == expected)
    }

    @Test func everyCommandIsOffered() {
        #expect(complete("help ").count == Command.Name.allCases.count)
        #expect(!Command.all.contains { $0.summary.contains(where: "\"$`\\!".contains) })
    }

    @Test(arguments: [
        ("show m", "m", #"my\ \$x\ it\'s:1\!"#), (#"show my\ "#, #"my\ "#, #"my\ \$x\ it\'s:1\!"#),
        ("show 'my ", "my ", #"my $x it'\''s:1!"#), (#"show "my"#, "my", #"my \$x it's:1"\!""#),
        (#"show my\ \$x\ it\'s:"#, "", #"1\!"#), ("show other", "other", nil),
    ])
    func bashGetsTheWordQuotedAsItWasBegun(line: String, tail: String, expected: String?) {
        let replacement = BashLine.replacement(
            of: Bytes(tail), in: Bytes(line), toSpell: Bytes("my $x it's:1!"))
        #expect(replacement?.printable == expected)
    }
}

import Basics
import Testing

@testable import TextMerge

/// Two edits made apart, and what must come of them whichever has the lower id.
struct Meeting: Sendable, CustomTestStringConvertible {
    let testDescription: String
    let base: String
    let sides: [String]
    /// Any one of these.
    let results: [String]
    let listed: [Conflict.Reason]

    init(
        _ name: String, _ base: String, _ left: String, _ right: String, gives results: String...,
        listed: Conflict.Reason...
    ) {
        (testDescription, self.base, sides, self.results, self.listed) = (
            name, base, [left, right], results, listed
        )
    }

    /// Both sides add a run between `start` and `end`, and each must stay whole.
    init(_ name: String, after start: String, add one: String, and two: String, before end: String = "") {
        self.init(
            name, start + end, start + one + end, start + two + end, gives: start + one + two + end,
            start + two + one + end)
    }

    func check() throws {
        for var document in try mergedBothWays(base, sides[0], sides[1]) {
            let (text, conflicts) = (document.text, document.conflicts)
            #expect(results.contains(text), "\(text.debugDescription)")
            #expect(conflicts.map(\.reason) == listed, "\(text.debugDescription)")
            #expect(
                conflicts.allSatisfy {
                    $0.versions.map(\.authors).sorted { $0[0][0] < $1[0][0] } == [[Bytes("a")], [Bytes("b")]]
                })
            try document.save2(text)
            let loaded = try Document(loading: document.saved())
            #expect(loaded.text == text && loaded.conflicts.map(\.versions) == conflicts.map(\.versions))
            for index in 0..<2 {
                var settled = document
                for _ in conflicts { try settled.settle(#require(settled.conflicts.first), keeping: index) }
                #expect(settled.conflicts.isEmpty)
            }
        }
    }
}

struct Format2RuleTests {
    static let additions: [Meeting] = [
        Meeting(
            "a line that one side added and the other put in its neighbour's place", "top\ncall Bob\nend\n",
            "top\nbuy milk\ncall Bob\nend\n", "top\nbuy milk\nend\n", gives: "top\nbuy milk\nend\n"),
        Meeting(
            "journal entries", after: "# Meetings\n", add: "\n## Roof\nDecision:\nRepair now.\n",
            and: "\n## Boiler\nDecision:\nWait a year.\n"),
        Meeting(
            "ledger entries", after: "2026-03-01 Opening\n    assets:cash  100 EUR\n    equity\n",
            add: "\n2026-03-02 Bakery\n    expenses:food  4 EUR\n    assets:cash\n",
            and: "\n2026-03-03 Tram\n    expenses:travel  3 EUR\n    assets:cash\n"),
        Meeting(
            "ledger entries that end as the last one did", after: "03-01 Shop\n    food  9\n    cash\n",
            add: "\n03-02 Bakery\n    food  4\n    cash\n", and: "\n03-03 Bakery\n    food  4\n    cash\n"),
        Meeting(
            "code blocks", after: "# Snippets\n", add: "\nList files:\n```sh\nls -l\n```\n",
            and: "\nFree space:\n```sh\ndf -h\n```\n"),
        Meeting(
            "code blocks with comments, before another", after: "# Snippets\n\n",
            add: "```sh\nls\n# all\nls -a\n```\n\n", and: "```sh\ndf\n# more\ndf -h\n```\n\n",
            before: "```sh\npwd\n```\n"),
        Meeting("braces", after: "a {\n  x\n}\n", add: "b {\n  y\n}\n", and: "c {\n  y\n}\n"),
        Meeting(
            "newest entries first", after: "", add: "## Call\nAnn rang.\n\n", and: "## Call\nBob rang.\n\n",
            before: "## Call\nCy rang.\n"),
        Meeting(
            "entries under one heading's name", after: "top\n", add: "\nFriday\ntea\n", and: "\nFriday\njam\n"
        ),
        Meeting(
            "outlines", after: "- a\n\t- b\n", add: "- meeting\n\t- TODO call\n\t- x\n",
            and: "- lunch\n\t- TODO call\n\t- y\n", before: "- z\n"),
        Meeting("entries in an empty note", after: "", add: "one\nsame\n", and: "two\nsame\n"),
        Meeting(
            "days, which are not a list's numbers", after: "12. März Regen\n13. März Wind\n",
            add: "14. März Eis\n", and: "14. März Schnee\n"),
        Meeting(
            "a run that the other holds", "bread\n", "bread\nmilk\n", "bread\nmilk\neggs\n",
            gives: "bread\nmilk\neggs\n"),
        Meeting(
            "a run in the middle of the other", "a\nz\n", "a\ny\nz\n", "a\nx\ny\nw\nz\n",
            gives: "a\nx\ny\nw\nz\n"),
        Meeting(
            "the same line, beside other edits", "a\nz\n", "top\na\nnew\nz\n", "a\nnew\nz\nend\n",
            gives: "top\na\nnew\nz\nend\n"),
        Meeting(
            "a posting and an entry that has one like it", "1 Shop\n  food\n", "1 Shop\n  food\n  cash\n",
            "1 Shop\n  food\n\n2 Tram\n  cash\n",
            gives: "1 Shop\n  food\n  cash\n\n2 Tram\n  cash\n"),
        Meeting(
            "an entry edited and another added", "1 Shop\n  food 4\n  cash\n",
            "1 Shop\n  food 5\n  cash\n\n2 Tram\n  fare 1\n  cash\n",
            "1 Shop\n  food 4\n  cash\n\n3 Inn\n  beer 2\n  cash\n",
            gives: "1 Shop\n  food 5\n  cash\n\n2 Tram\n  fare 1\n  cash\n\n3 Inn\n  beer 2\n  cash\n",
            "1 Shop\n  food 5\n  cash\n\n3 Inn\n  beer 2\n  cash\n\n2 Tram\n  fare 1\n  cash\n"),
        Meeting(
            "an empty bullet filled twice", "# Day\n- \n", "# Day\n- tea\n", "# Day\n- jam\n",
            gives: "# Day\n- tea\n- jam\n", "# Day\n- jam\n- tea\n"),
        Meeting(
            "a child and a sibling", "- call the vet\n- buy hay\n",
            "- call the vet\n- mend the gate\n- buy hay\n", "- call the vet\n  id:: 6601aa10\n- buy hay\n",
            gives: "- call the vet\n  id:: 6601aa10\n- mend the gate\n- buy hay\n"),
        Meeting(
            "children and siblings on both sides", "- a\n", "- a\n\t- a1\n- b\n", "- a\n\t- a2\n- c\n",
            gives: "- a\n\t- a1\n\t- a2\n- b\n- c\n", "- a\n\t- a1\n\t- a2\n- c\n- b\n",
            "- a\n\t- a2\n\t- a1\n- b\n- c\n", "- a\n\t- a2\n\t- a1\n- c\n- b\n"),
        Meeting(
            "an item and a new section", "# A\n- a\n", "# A\n- a\n- b\n", "# A\n- a\n\n# B\n- c\n",
            gives: "# A\n- a\n- b\n\n# B\n- c\n"),
        Meeting(
            "a line and a new paragraph", "one\n", "one\ntwo\n", "one\n\nNew.\n", gives: "one\ntwo\n\nNew.\n"),
    ]

    static let words: [Meeting] = [
        Meeting(
            "a line broken within its first word", "windowsill one two three\n",
            "window\nXsill one two three\n",
            "Ywindowsill one two three\n", gives: "Ywindowsill one two three\nwindow\nXsill one two three\n",
            listed: .overlap),
        Meeting(
            "a line broken within its last word", "one two three windowsill\n",
            "one two three windowX\nsill\n",
            "one two three windowsillY\n", gives: "one two three windowX\nsill\none two three windowsillY\n",
            listed: .overlap),
        Meeting(
            "two sentences", "We met. The budget was agreed.\n",
            "We met. The budget was agreed. Bring cake.\n",
            "We met. The budget was agreed. The hall is shut.\n",
            gives: "We met. The budget was agreed. Bring cake. The hall is shut.\n",
            "We met. The budget was agreed. The hall is shut. Bring cake.\n"),
        Meeting(
            "two sentences that begin alike", "We met. We left.\n", "We met. We ate. We left.\n",
            "We met. We sang. We left.\n",
            gives: "We met. We ate. We sang. We left.\n", "We met. We sang. We ate. We left.\n"),
        Meeting(
            "a sentence that runs on into a new line", "We met.\n", "We met. Bring\ncake.\n",
            "We met. Come early.\n",
            gives: "We met. Bring\ncake. Come early.\n", "We met. Come early. Bring\ncake.\n"),
        Meeting(
            "two words", "a cat\n", "a big cat\n", "a grey cat\n", gives: "a big grey cat\n",
            "a grey big cat\n"),
        Meeting(
            "two Chinese sentences", "我们见面了。\n", "我们见面了。带蛋糕。\n", "我们见面了。门关了。\n", gives: "我们见面了。带蛋糕。门关了。\n",
            "我们见面了。门关了。带蛋糕。\n"),
        Meeting(
            "words that the other's hold", "buy tea\n", "buy tea and jam\n", "buy tea and jam and rice\n",
            gives: "buy tea and jam and rice\n"),
        Meeting(
            "words on both sides of one", "x one y\n", "x A one y\n", "x one B y\n", gives: "x A one B y\n"),
        Meeting(
            "a last word and a new sentence", "It was agreed.\n", "It was refused.\n",
            "It was agreed. Go home.\n", gives: "It was refused. Go home.\n"),
        Meeting(
            "words apart", "tea at four here\n", "jam at four here\n", "tea at five here\n",
            gives: "jam at five here\n"),
        Meeting(
            "the same fix beside another", "teh cat sat\n", "the cat sat\n", "the dog sat\n",
            gives: "the dog sat\n"),
        Meeting(
            "ticking and rewording", "- [ ] milk\n", "- [ ] eggs\n- [x] milk\n", "- [ ] oat milk\n",
            gives: "- [ ] eggs\n- [x] oat milk\n"),
        Meeting(
            "a task's state and its words", "- TODO call Ann\n", "- DONE call Ann\n", "- TODO ring Ann\n",
            gives: "- DONE ring Ann\n"),
        Meeting(
            "indenting and rewording", "- a\n- milk\n", "- a\n\t- milk\n", "- a\n- oat milk\n",
            gives: "- a\n\t- oat milk\n"),
        Meeting("fields of a row", "tea,4,kg\n", "jam,4,kg\n", "tea,5,kg\n", gives: "jam,5,kg\n"),
        Meeting(
            "reflowing and rewording", "one two three\nfour five six\nseven eight\n",
            "one two\nthree four\nfive six seven\neight\n",
            "one two THREE\nfour five six\nseven eight\n",
            gives: "one two\nTHREE four\nfive six seven\neight\n"),
        Meeting(
            "a day and its month", "Due 30 March here\n", "Due 31 March here\n", "Due 30 April here\n",
            gives: "Due 30 April here\nDue 31 March here\n", listed: .neighbouringWords),
        Meeting(
            "a day and its year", "On March 3, 2026\n", "On March 4, 2026\n", "On March 3, 2027\n",
            gives: "On March 3, 2027\nOn March 4, 2026\n", listed: .neighbouringWords),
        Meeting(
            "an amount and its currency", "pay 40 EUR\n", "pay 45 EUR\n", "pay 40 USD\n",
            gives: "pay 40 USD\npay 45 EUR\n", listed: .neighbouringWords),
        Meeting(
            "a word added to one that was replaced", "the dog\n", "the big dog\n", "the cat\n",
            gives: "the big dog\nthe cat\n", listed: .neighbouringWords),
        Meeting(
            "one word two ways", "on Monday at one\n", "on Friday at one\n", "on Sunday at one\n",
            gives: "on Friday at one\non Sunday at one\n", listed: .overlap),
        Meeting(
            "a line of one word", "a\nMonday\nz\n", "a\nFriday\nz\n", "a\nSunday\nz\n",
            gives: "a\nFriday\nSunday\nz\n", listed: .overlap),
        Meeting(
            "a word that nobody wrote", "see (it).\n", "see (that).\n", "see (it)!\n",
            gives: "see (it)!\nsee (that).\n", listed: .overlap),
        Meeting(
            "clashes in a row", "x one x\ny two y\n", "x a1 x\ny a2 y\n", "x b1 x\ny b2 y\n",
            gives: "x a1 x\ny a2 y\nx b1 x\ny b2 y\n", listed: .overlap),
        Meeting(
            "a number", "Budget: 1,200 EUR\n", "Budget: 1,500 EUR\n", "Budget: 2,200 EUR\n",
            gives: "Budget: 1,500 EUR\nBudget: 2,200 EUR\n", listed: .number),
        Meeting(
            "a long number", "is 1,200,000\n", "is 2,200,000\n", "is 1,200,500\n",
            gives: "is 1,200,500\nis 2,200,000\n", listed: .number),
        Meeting(
            "a number with spaces", "is 1 200 000\n", "is 2 200 000\n", "is 1 200 500\n",
            gives: "is 1 200 500\nis 2 200 000\n", listed: .number),
        Meeting(
            "a Chinese number", "共二十五人\n", "共三十五人\n", "共二十六人\n", gives: "共三十五人\n共二十六人\n", listed: .number),
        Meeting(
            "two figures for one blank", "Total:\n", "Total: 5\n", "Total: 7\n",
            gives: "Total: 5\nTotal: 7\n", listed: .number),
        Meeting(
            "a sign and a figure", "is 40 now\n", "is -40 now\n", "is 45 now\n",
            gives: "is -40 now\nis 45 now\n", listed: .overlap),
        Meeting(
            "two numbers", "from 10 to 20\n", "from 11 to 20\n", "from 10 to 21\n", gives: "from 11 to 21\n"),
        Meeting("Chinese words apart", "我们明天去北京。\n", "我们后天去北京。\n", "我们明天去南京。\n", gives: "我们后天去南京。\n"),
    ]

    private static let plan: String =
        "\n# Old plan\nWe take the early train to the\ncoast and walk from there to\nthe lighthouse.\n"

    static let deletions: [Meeting] = [
        Meeting(
            "an edit in a deleted section", "# Trip\nPack light.\n" + plan, "# Trip\nPack light.\n",
            "# Trip\nPack light.\n" + plan.replacing("walk", with: "cycle"),
            gives: "# Trip\nPack light.\n" + plan.replacing("walk", with: "cycle"),
            listed: .editInDeletedPassage),
        Meeting(
            "only the edited paragraph stays", "Top.\n\nOne a\nb.\n\nTwo c\nd e.\n\nThree.\n\nEnd.\n",
            "Top.\n\nEnd.\n", "Top.\n\nOne a\nb.\n\nTwo c\nd f.\n\nThree.\n\nEnd.\n",
            gives: "Top.\n\nTwo c\nd f.\n\nEnd.\n", listed: .editInDeletedPassage),
        Meeting(
            "only the edited item stays", "- a\n- b\n- two hats\n- c\n", "- a\n",
            "- a\n- b\n- six hats\n- c\n", gives: "- a\n- six hats\n", listed: .editInDeletedPassage),
        Meeting(
            "a ledger's entry stays whole", "1 A\n  x 1\n  cash\n\n2 B\n  food 4\n  cash\n",
            "1 A\n  x 1\n  cash\n", "1 A\n  x 1\n  cash\n\n2 B\n  food 5\n  cash\n",
            gives: "1 A\n  x 1\n  cash\n\n2 B\n  food 5\n  cash\n", listed: .editInDeletedPassage),
        Meeting(
            "a child of a deleted item", "- a\n- b\n- c\n", "- a\n- c\n", "- a\n- b\n  - new\n- c\n",
            gives: "- a\n- b\n  - new\n- c\n", listed: .editInDeletedPassage),
        Meeting(
            "an item in a deleted section", "# A\n- a\n# B\n- b\n", "# A\n- a\n", "# A\n- a\n# B\n- b\n- c\n",
            gives: "# A\n- a\n# B\n- c\n", listed: .editInDeletedPassage),
        Meeting(
            "an edit in a deleted sentence", "Go now. We take the train. Bye.\n", "Go now. Bye.\n",
            "Go now. We take a train. Bye.\n", gives: "Go now. Bye.\nGo now. We take a train. Bye.\n",
            listed: .overlap),
        Meeting(
            "an edit in a deleted sentence that wraps",
            "We take the\ntrain and walk to\nthe sea. Then we eat lunch.\n", "Then we eat lunch.\n",
            "We take the\ntrain and ride to\nthe sea. Then we eat lunch.\n",
            gives: "Then we eat lunch.\nWe take the\ntrain and ride to\nthe sea. Then we eat lunch.\n",
            listed: .overlap),
        Meeting(
            "a line among deleted ones", "a\nb\nc\nz\n", "a\nz\n", "a\nb\nnew\nc\nz\n", gives: "a\nnew\nz\n"),
        Meeting(
            "a section after a deleted one", "# A\na\n\n# B\nb\n", "# A\na\n", "# A\na\n\n# B\nb\n\n# C\nc\n",
            gives: "# A\na\n\n# C\nc\n"),
        Meeting("the same deletion", "a\nb\nc\nd\n", "a\nd\n", "a\nb\n", gives: "a\n"),
        Meeting(
            "rewrapping is not an edit", "top\n\none two three\nfour five\n", "top\n",
            "top\n\none two\nthree four\nfive\n", gives: "top\n"),
        Meeting(
            "an item done and another in its place", "- a\n- milk\n", "- a\n", "- a\n- eggs\n",
            gives: "- a\n- eggs\n"),
    ]

    private static let (work, garden): (String, String) = (
        "# Work\n- report\n# Home\n- fix the tap\n- paint\n", "# Garden\n- roses\n"
    )

    static let moves: [Meeting] = [
        Meeting(
            "an item in a moved section", work + garden, garden + work, work + garden + "- tulips\n",
            gives: garden + "- tulips\n" + work),
        Meeting(
            "a first item in a moved section", work + garden, garden + work,
            work + "# Garden\n- tulips\n- roses\n", gives: "# Garden\n- tulips\n- roses\n" + work),
        Meeting(
            "an item in a section moved down", garden + work, work + garden, garden + "- tulips\n" + work,
            gives: work + garden + "- tulips\n"),
        Meeting(
            "an edit in a moved section", work + garden, garden + work, work + "# Garden\n- red roses\n",
            gives: "# Garden\n- red roses\n" + work),
        Meeting(
            "an item in the section that was passed", work + garden, garden + work,
            work + "- sweep\n" + garden, gives: garden + work + "- sweep\n"),
        Meeting(
            "a section after a moved one", work + garden, garden + work, work + garden + "# Car\n- oil\n",
            gives: garden + work + "# Car\n- oil\n"),
        Meeting(
            "a paragraph in a moved section", "# A\n\na\n\n# B\n\nb\n\n# C\n\nc\n\n# D\n\nd\n",
            "# B\n\nb\n\n# C\n\nc\n\n# A\n\na\n\n# D\n\nd\n",
            "# A\n\na\n\nnew\n\n# B\n\nb\n\n# C\n\nc\n\n# D\n\nd\n",
            gives: "# B\n\nb\n\n# C\n\nc\n\n# A\n\na\n\nnew\n\n# D\n\nd\n"),
        Meeting(
            "a paragraph in a section moved to the end", "# A\n\na\n\n# B\n\nb\n\n# C\n\nc\n",
            "# B\n\nb\n\n# C\n\nc\n\n# A\n\na\n",
            "# A\n\na\n\nnew\n\n# B\n\nb\n\n# C\n\nc\n", gives: "# B\n\nb\n\n# C\n\nc\n\n# A\n\na\n\nnew\n"),
        Meeting(
            "a child of a moved item", "- a\n- b\n- c\n- d\n", "- b\n- c\n- d\n- a\n",
            "- a\n  - x\n- b\n- c\n- d\n", gives: "- b\n- c\n- d\n- a\n  - x\n"),
        Meeting(
            "a card added after one that moved", "## Todo\n\n- a\n\n## Done\n\n- z\n",
            "## Todo\n\n\n## Done\n\n- z\n- a\n", "## Todo\n\n- a\n- b\n\n## Done\n\n- z\n",
            gives: "## Todo\n\n- b\n\n## Done\n\n- z\n- a\n"),
        Meeting(
            "a card ticked and moved, and reworded", "## Todo\n- [ ] call Ann\n## Done\n",
            "## Todo\n## Done\n- [x] call Ann\n", "## Todo\n- [ ] call Ann today\n## Done\n",
            gives: "## Todo\n## Done\n- [x] call Ann today\n"),
        Meeting("a deletion follows a move", "x\nb\nc\nd\n", "b\nc\nd\nx\n", "b\nc\nd\n", gives: "b\nc\nd\n"),
        Meeting(
            "the same move", "x\nb\nc\nd\n", "b\nc\nd\nx\n", "top\nb\nc\nd\nx\n", gives: "top\nb\nc\nd\nx\n"),
        Meeting(
            "a card moved two ways",
            "## Todo\n- write the intro\n- book a hall\n## Doing\n- order food\n## Done\n- pick a date\n",
            "## Todo\n- book a hall\n## Doing\n- order food\n- write the intro\n## Done\n- pick a date\n",
            "## Todo\n- book a hall\n## Doing\n- order food\n## Done\n- pick a date\n- write the intro\n",
            gives:
                "## Todo\n- book a hall\n## Doing\n- order food\n- write the intro\n## Done\n- pick a date\n",
            listed: .movedTwice),
        Meeting(
            "a card moved two ways on an empty board", "## Todo\n- card\n## Doing\n## Done\n",
            "## Todo\n## Doing\n- card\n## Done\n", "## Todo\n## Doing\n## Done\n- card\n",
            gives: "## Todo\n## Doing\n- card\n## Done\n", listed: .movedTwice),
    ]

    @Test(arguments: additions + words + deletions + moves) func holdsWhicheverIDIsLower(meeting: Meeting)
        throws
    {
        try meeting.check()
    }
}

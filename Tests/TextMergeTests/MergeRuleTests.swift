import Basics
import Testing

@testable import TextMerge

struct MergeRuleTests {
    struct Rule: Sendable, CustomTestStringConvertible {
        let testDescription: String
        let base: String
        let sides: [String]
        /// Any one of these.
        let results: [String]
        let conflicts: [Range<Int>]

        init(
            _ name: String, _ base: String, _ sides: String..., gives results: [String],
            conflicts: [Range<Int>] = []
        ) {
            (testDescription, self.base, self.sides, self.results, self.conflicts) = (
                name, base, sides, results, conflicts
            )
        }
    }

    static let rules: [Rule] = [
        Rule(
            "the same fix lands once", "Mend teh gate.\n\nThen.\n\nRest.\n",
            "Mend the gate.\n\nNext.\n\nRest.\n", "Mend the gate.\n\nThen.\n\nRest.\nPS\n",
            gives: ["Mend the gate.\n\nNext.\n\nRest.\nPS\n"]),
        Rule(
            "the same fix beside another", "teh cat sat\n", "the cat sat\n", "the dog sat\n",
            gives: ["the dog sat\n"]),
        Rule(
            "the same line added twice", "a\nz\n", "a\nnew\nz\n", "a\nnew\nz\n", "a\nnew\nz\n",
            gives: ["a\nnew\nz\n"]),
        Rule("the same blank line added twice", "a\nz\n", "a\n\nz\n", "a\n\nz\n", gives: ["a\n\nz\n"]),
        Rule("the same deletion", "a\nb\nc\nd\n", "a\nd\n", "a\nb\n", gives: ["a\n"]),
        Rule(
            "different words of a line", "tea at four in the garden\n", "coffee at four in the garden\n",
            "tea at five in the garden\n", "tea at four in the shed\n",
            gives: ["coffee at five in the shed\n"]),
        Rule("neighbouring words", "red door\n", "blue door\n", "red gate\n", gives: ["blue gate\n"]),
        Rule("neighbouring lines", "one\ntwo\n", "uno\ntwo\n", "one\ndos\n", gives: ["uno\ndos\n"]),
        Rule(
            "one word two ways", "Plan\nLunch on Monday at one.\nEnd\n",
            "Plan\nLunch on Tuesday at one.\nEnd\n", "Plan\nLunch on Thursday at one.\nEnd\n",
            gives: ["Plan\nLunch on Thursday at one.\nLunch on Tuesday at one.\nEnd\n"], conflicts: [1..<3]),
        Rule(
            "two halves of a word", "a well-known cook\n", "a little-known cook\n", "a well-fed cook\n",
            gives: ["a little-known cook\na well-fed cook\n"], conflicts: [0..<2]),
        Rule(
            "edits that touch", "the dog\n", "the big dog\n", "the cat\n", gives: ["the big dog\nthe cat\n"],
            conflicts: [0..<2]),
        Rule(
            "a word that nobody wrote", "see (it).\n", "see (that).\n", "see (it)!\n",
            gives: ["see (it)!\nsee (that).\n"], conflicts: [0..<2]),
        Rule(
            "adjacent collisions stay in their runs", "x one x\ny two y\n", "x a1 x\ny a2 y\n",
            "x b1 x\ny b2 y\n", gives: ["x a1 x\ny a2 y\nx b1 x\ny b2 y\n"], conflicts: [0..<4]),
        Rule(
            "an edited line outlives its deletion", "a\nb\npack two hats\nc\nz\n", "a\nz\n",
            "a\nb\npack six hats\nc\nz\n", gives: ["a\npack six hats\nz\n"]),
        Rule(
            "so does a shortened one", "a\npack two hats\n", "a\n", "a\npack hats\n",
            gives: ["a\npack hats\n"]),
        Rule("and one in an emptied note", "a\nb c\n", "", "a\nb d\n", gives: ["b d\n"]),
        Rule(
            "a line added among deleted ones", "a\nb\nc\nz\n", "a\nz\n", "a\nb\nnew\nc\nz\n",
            gives: ["a\nnew\nz\n"]),
        Rule(
            "added lines stay in their runs", "top\n", "top\na1\n\na2\n", "top\nb1\n\nb2\n",
            gives: ["top\na1\n\na2\nb1\n\nb2\n", "top\nb1\n\nb2\na1\n\na2\n"]),
        Rule(
            "similar added lines stay whole", "top\n", "top\n- [ ] buy tea\n", "top\n- [ ] buy jam\n",
            gives: ["top\n- [ ] buy tea\n- [ ] buy jam\n", "top\n- [ ] buy jam\n- [ ] buy tea\n"]),
        Rule(
            "a shared heading lands once", "top\n", "top\n\nFriday\ntea\n", "top\n\nFriday\njam\n",
            gives: ["top\n\nFriday\ntea\njam\n", "top\n\nFriday\njam\ntea\n"]),
        Rule("a run inside another", "a\nz\n", "a\nx\ny\nz\n", "a\ny\nz\n", gives: ["a\nx\ny\nz\n"]),
        Rule(
            "and with other deletions around it", "a\nb\nc\nz\n", "a\nx\ny\nc\nz\n", "a\nb\ny\nz\n",
            gives: ["a\nx\ny\nz\n"]),
        Rule(
            "a line in the middle of two runs", "a\n", "a\nb\nc\nsame\nd\n", "a\nb\nsame\ne\nf\n",
            gives: ["a\nb\nc\nsame\nd\ne\nf\n", "a\nb\nc\nsame\ne\nf\nd\n"]),
        Rule(
            "the same lines in another order", "a\n", "a\nx\ny\n", "a\ny\nx\n",
            gives: ["a\nx\ny\n", "a\ny\nx\n"]),
        Rule(
            "the same line beside a conflict", "on Monday at one\n", "same\non Friday at one\n",
            "on Sunday at one\nsame\n", gives: ["same\non Friday at one\non Sunday at one\n"],
            conflicts: [1..<3]),
        Rule(
            "lines added around a conflict stay outside it", "on Monday at one\n", "on Friday at one\n",
            "on Sunday at one\n", "before\non Monday at one\nafter\n",
            gives: ["before\non Friday at one\non Sunday at one\nafter\n"], conflicts: [1..<3]),
        Rule(
            "one line added in two places", "a\nb\n", "done\na\nb\n", "a\nb\ndone\n",
            gives: ["done\na\nb\ndone\n"]),
        Rule(
            "a line added before an edited first word", "old line\n", "added\nold line\n", "very old line\n",
            gives: ["added\nvery old line\n"]),
        Rule(
            "a line added after an edited last word", "old line\n", "old line\nadded\n", "old line too\n",
            gives: ["old line too\nadded\n"]),
        Rule(
            "ticking, rewording and adding", "- [ ] milk\n", "- [ ] eggs\n- [x] milk\n", "- [ ] oat milk\n",
            gives: ["- [ ] eggs\n- [x] oat milk\n"]),
        Rule(
            "reflowing and rewording", "one two three\nfour five six\nseven eight\n",
            "one two\nthree four\nfive six seven\neight\n", "one two THREE\nfour five six\nseven eight\n",
            gives: ["one two\nTHREE four\nfive six seven\neight\n"]),
        Rule(
            "an edit follows a move", "first part here\nb\nc\nd\n", "b\nc\nd\nfirst part here\n",
            "first bit here\nb\nc\nd\n", gives: ["b\nc\nd\nfirst bit here\n"]),
        Rule(
            "a line moved and reworded meets its other rewording", "we meet at the mill\nb\nc\n",
            "b\nc\nwe meet at the inn\n", "we eat at the mill\nb\nc\n",
            gives: ["b\nc\nwe eat at the mill\nwe meet at the inn\n"], conflicts: [2..<4]),
        Rule("a deletion follows a move", "x\nb\nc\nd\n", "b\nc\nd\nx\n", "b\nc\nd\n", gives: ["b\nc\nd\n"]),
        Rule(
            "a line moved twice stands once", "x\nb\nc\nd\ne\n", "b\nc\nd\ne\nx\n", "b\nc\nd\nx\ne\n",
            gives: ["b\nc\nd\ne\nx\n", "b\nc\nd\nx\ne\n"]),
        Rule(
            "a final newline collides with nothing", "a\nlast word", "a\nlast word\n", "a\nlast thing",
            gives: ["a\nlast thing\n"]),
        Rule("lines added after no final newline", "a", "a\nb", "a\nc", gives: ["a\nb\nc", "a\nc\nb"]),
        Rule(
            "endings converted meanwhile", "a b\nc\n", "a b\r\nc\r\n", "a x\nc\nd\n",
            gives: ["a x\r\nc\r\nd\r\n"]),
        Rule("one odd ending", "a b\r\nc\r\n", "a b\r\nc\r\nd\n", "a x\r\nc\r\n", gives: ["a x\r\nc\r\nd\n"]),
        Rule("Chinese merges by character", "我们明天去北京。\n", "我们后天去北京。\n", "我们明天去南京。\n", gives: ["我们后天去南京。\n"]),
        Rule("Chinese collides too", "去北京\n", "去南京\n", "去东京\n", gives: ["去东京\n去南京\n"], conflicts: [0..<2]),
        Rule("Thai", "ฉันกินข้าวที่บ้าน\n", "เขากินข้าวที่บ้าน\n", "ฉันกินข้าวที่ร้าน\n", gives: ["เขากินข้าวที่ร้าน\n"]),
        Rule(
            "Russian words stay whole", "мы читали\n", "мы прочитали\n", "мы читаем\n",
            gives: ["мы прочитали\nмы читаем\n"], conflicts: [0..<2]),
        Rule(
            "Arabic", "ذهب الولد إلى البيت\n", "ذهب الرجل إلى البيت\n", "ذهب الولد إلى السوق\n",
            gives: ["ذهب الرجل إلى السوق\n"]),
        Rule("flags stay whole", "to 🇩🇪\n", "to 🇩🇰\n", "to 🇸🇪\n", gives: ["to 🇩🇰\nto 🇸🇪\n"], conflicts: [0..<2]),
        Rule("fields of a row", "tea,4,kg\n", "jam,4,kg\n", "tea,4,g\n", gives: ["jam,4,g\n"]),
    ]

    @Test(arguments: rules) func holdsWhicheverHeadIsFirst(rule: Rule) throws {
        for salt in Int64(0)..<6 {
            var document = try merged(Bytes(rule.base), rule.sides.map { Bytes($0) }, salt: salt)
            let text = document.text
            #expect(rule.results.contains(text), "\(text.debugDescription)")
            #expect(document.conflicts.map(\.lines) == rule.conflicts)
            try document.save(text)
            #expect(try Document(loading: document.saved()).text == text)
            #expect(document.conflicts.map(\.lines) == rule.conflicts)
        }
    }

    @Test(arguments: [3, 20]) func manyVersionsOfOneLineAreAllKept(count: Int) throws {
        let versions = (0..<count).map { "meet on day\($0) at noon" }
        let document = try merged(
            Bytes("top\nmeet on Monday at noon\nend\n"), versions.map { Bytes("top\n\($0)\nend\n") })
        #expect(document.text.lines.sorted() == (versions + ["top", "end"]).sorted())
        #expect(document.conflicts.map(\.lines) == [1..<count + 1])
        #expect(document.conflicts.first?.authors.count == count)
    }

    @Test func moreHeadsThanAMaskHolds() throws {
        let lines = (0..<70).map { "line\($0)" }
        let document = try merged(Bytes("top\n"), lines.map { Bytes("top\nshared\n\($0)\n") })
        #expect(document.text.lines.sorted() == (lines + ["top", "shared"]).sorted())
    }

    @Test func oneVeryLongLineMerges() throws {
        let words = (0..<20_000).map { "w\($0)" }
        func line(_ changed: Int...) -> String {
            words.enumerated().map { changed.contains($0) ? "new\($0)" : $1 }.joined(separator: " ")
        }
        #expect(try merged(line(), line(5, 19_000), line(9_000)).text == line(5, 9_000, 19_000))
    }

    @Test func aConflictLastsUntilItsPlaceIsEdited() throws {
        var here = try merged("top\non Monday\nend\n", "top\non Tuesday\nend\n", "top\non Friday\nend\n")
        #expect(here.conflicts == [Conflict(lines: 1..<3, authors: [Bytes("a"), Bytes("b")])])
        try here.save("new\n" + here.text)
        try here.save(here.text + "more\n")
        var there = Document()
        try there.pull(here)
        #expect(there.conflicts == [Conflict(lines: 2..<4, authors: [Bytes("a"), Bytes("b")])])
        try there.save("new\ntop\non Friday\nend\nmore\n")
        try here.save("first\n" + here.text)
        try here.pull(there)
        #expect(here.text == "first\nnew\ntop\non Friday\nend\nmore\n")
        #expect(here.conflicts.isEmpty)
    }

    @Test func settlingAConflictInTwoWaysKeepsBothChoices() throws {
        let conflicted = try merged("top\non Monday\n", "top\non Tuesday\n", "top\non Friday\n")
        var here = try conflicted.saving("top\non Tuesday\n", by: "a")
        try here.pull(conflicted.saving("top\non Friday\n", by: "b"))
        #expect(here.text == conflicted.text)
        #expect(here.conflicts.map(\.lines) == [1..<3])
    }

    @Test func aRepairIsOneChangeOnEveryMachineAndOnlyWhenNeeded() throws {
        var clean = try merged("a\nb\n", "A\nb\n", "a\nb\nc\n")
        #expect(try clean.change(to: Bytes("x\n"), author: [], timeMillis: 0).map(\.isRepair) == [false])

        var here = try merged("teh end\n", "the end\n", "the end\nPS\n", salt: 7)
        var there = Document()
        try there.pull(here)
        let mine = try here.change(to: Bytes("Title\nthe end\nPS\n"), author: Bytes("here"), timeMillis: 50)
        let theirs = try there.change(to: Bytes("the end\nPPS\n"), author: Bytes("there"), timeMillis: 60)
        #expect(mine.map(\.isRepair) == [true, false])
        #expect(mine[0].encoded() == theirs[0].encoded())
        #expect(mine[0].author.isEmpty && mine[0].timeMillis == 7)
        try here.pull(there)
        #expect(here.text == "Title\nthe end\nPPS\n")
    }

    @Test func aStaleEditorKeepsThePeersWorkSaveAfterSave() throws {
        var document = try Document("take the train\npack two hats\nwater plants\n")
        var buffer = document.version
        try document.save("take the train\npack two hats\nlock up\n", by: "peer")
        for (vehicle, count) in [("bus", "two"), ("bus", "six"), ("ferry", "six")] {
            buffer = try document.save("take the \(vehicle)\npack \(count) hats\nwater plants\n", on: buffer)
            #expect(document.text == "take the \(vehicle)\npack \(count) hats\nlock up\n")
            try document.save(document.text, by: "peer")
        }
    }

    @Test func aStaleEditorGoesOnEditingItsSideOfAConflict() throws {
        var document = try Document("we meet on Monday at noon\n")
        var buffer = document.version
        try document.save("we meet on Friday at noon\n", by: "peer")
        buffer = try document.save("we meet on Tuesday at noon\n", on: buffer)
        try document.save(document.text + "PS\n", by: "peer")
        try document.save("we meet on Tuesday at one\n", on: buffer)
        #expect(document.text == "we meet on Friday at noon\nwe meet on Tuesday at one\nPS\n")
    }
}

import Basics
import Testing

@testable import TextMerge

struct Format2Tests {
    private static let journal: [String] = [
        "top\n", "top\nRoof\nDecision:\nnow\n", "top\nBoiler\nDecision:\nwait\n",
    ]

    private func document(_ rules: [MergeRules]) throws -> Document {
        var document = try Document(Self.journal[0])
        let root = document.version
        for (text, rules) in zip(Self.journal.dropFirst(), rules) {
            try document.change(
                to: Bytes(text), on: root, author: Bytes(text.lines[1]), timeMillis: 1, rules: rules)
        }
        return document
    }

    private func decisions(in document: Document) -> Int { document.text.lines.count { $0 == "Decision:" } }

    @Test func oneFormat2ChangeRaisesTheRules() throws {
        let documents = try [[.format1, .format1], [.format1, .format2], [.format2, .format1]].map(document)
        #expect(documents.map(\.rules) == [.format1, .format2, .format2])
        #expect(documents.map(decisions) == [1, 2, 2])
    }

    @Test func rootsAndPlainSavesStayFormat1() throws {
        var (plain, asked) = (try Document("a\n"), Document())
        let root = try asked.change(to: Bytes("a\n"), author: [], timeMillis: 0, rules: .format2)[0]
        #expect(root.rules == .format1 && asked.version == plain.version)
        #expect(try plain.change(to: Bytes("b\n"), author: [], timeMillis: 0)[0].rules == .format1)
    }

    @Test func aFormat2SaveLeavesTheMergeThatItWasMadeOnAsItWas() throws {
        var document = try document([.format1, .format1])
        let (version, content) = (document.version, document.content)
        let made = try document.change(
            to: content + Bytes("end\n"), author: [], timeMillis: 2, rules: .format2)
        #expect(made.map(\.rules) == [.format1, .format2] && made.map(\.isRepair) == [true, false])
        #expect(try document.content(at: version) == content && document.content == content + Bytes("end\n"))
    }

    @Test func aFormat1SaveCanFollowFormat2() throws {
        var document = try merged2("on Monday\n", ["on Friday\n", "on Sunday\n"])
        let made = try document.change(to: Bytes("top\n") + document.content, author: [], timeMillis: 2)
        #expect(made.map(\.rules) == [.format2, .format1] && document.rules == .format2)
        #expect(try Document(loading: document.saved()).conflicts.map(\.lines) == [1..<3])
    }

    @Test func aFormat1ConflictOutlivesTheUpgrade() throws {
        var document = try merged("on Monday at one\n", "on Friday at one\n", "on Sunday at one\n")
        let friday = try #require(document.changes(since: .empty).first { $0.author == Bytes("a") })
        try document.save2(document.text + "PS\n")
        #expect(document.conflicts.map(\.lines) == [0..<2])
        try document.save2("on Friday at two\n", on: Version([friday.id]), by: "a")
        #expect(document.conflicts.map(\.text.string) == ["on Friday at two\non Sunday at one\n"])
    }

    @Test(arguments: [
        ("# Day\n## Roof\nDecision:\nnow\n", "# Day\n## Boiler\nDecision:\nwait\n", 7),
        ("# Day\n\n## Tasks\n- tea\n\n## Notes\nrain\n", "# Day\n\n## Tasks\n- jam\n\n## Notes\nwind\n", 7),
        ("---\ntags: [a]\n---\none\n", "---\ntags: [b]\n---\ntwo\n", 5),
        ("{\n\"a\": 1\n}\n", "{\n\"b\": 2\n}\n", 4),
        ("a\nb\nc\n", "c\nb\nd\na\n", 4), ("One:\n```sh\nls\n```\n", "Two:\n```sh\ndf\n```\n", 8),
    ])
    func recordingAMergeRaisesUnrelatedRoots(one: String, two: String, lineCount: Int) throws {
        var (here, there) = (try Document(one, by: "a"), try Document(two, by: "b"))
        try here.pull(there)
        try there.pull(here)
        let repair = try #require(try here.recordMerge())
        #expect(try there.recordMerge()?.encoded() == repair.encoded())
        #expect(repair.isRepair && repair.author.isEmpty && here.rules == .format2)
        #expect(here.text.lines.count == lineCount && here.conflicts.isEmpty, "\(here.text)")
        #expect(try here.recordMerge() == nil)
    }

    @Test func recordingAMergeOfOneHeadAltersNoText() throws {
        var (document, empty) = (try Document("a\r\nb"), Document())
        #expect(try document.recordMerge()?.rules == .format2 && empty.recordMerge() == nil)
        #expect(
            document.text == "a\r\nb"
                && document.blame().allSatisfy { document.change($0.change)?.isRepair == false })
    }

    @Test func oldCopiesAddNothingAndBringNothingBack() throws {
        var document = Document()
        let versions = try ["tea\njam\n", "tea\njam\nrice\n", "tea\nrice\nsalt\n", "green tea\nsalt\n"].map {
            try document.save2($0)
        }
        try document.pull(Document("tea\njam\nrice\n"))
        #expect(document.text == "green tea\nsalt\n")
        var lost = Document()
        _ = try lost.addRoot(Bytes("List\ntea\nrice\n"), copyOf: versions[2], author: [], timeMillis: 9)
        try document.pull(lost)
        #expect(document.text == "List\ngreen tea\n" && document.conflicts.isEmpty)
    }

    @Test(arguments: [3, 20, 70]) func manyVersionsOfOneLineAreOneConflict(count: Int) throws {
        let versions = (0..<count).map { "meet on day\($0) at noon\n" }
        let document = try merged2("top\nmeet on Monday at noon\nend\n", versions.map { "top\n\($0)end\n" })
        #expect(document.conflicts.map { $0.versions.map(\.text.string) } == [versions.sorted()])
        #expect(document.conflicts.first?.versions.allSatisfy { $0.authors.count == 1 } == true)
    }

    @Test func aStaleEditorGoesOnEditingItsSideOfAConflict() throws {
        var document = try Document("we meet on Monday at noon\n")
        var buffer = document.version
        try document.save2("we meet on Friday at noon\n", by: "peer")
        buffer = try document.save2("we meet on Tuesday at noon\n", on: buffer)
        try document.save2(document.text + "PS\n", by: "peer")
        try document.save2("we meet on Tuesday at one\n", on: buffer)
        #expect(document.text == "we meet on Friday at noon\nwe meet on Tuesday at one\nPS\n")
        #expect(document.conflicts.map(\.lines) == [0..<2])
    }

    @Test func blameAndUndoLookThroughARepair() throws {
        var document = try merged2(
            "top\nmeet on Monday at noon\n",
            ["top\nmeet on Friday at noon\n", "top\nmeet on Tuesday at noon\n"])
        let saves = document.version.heads
        try document.save2(document.text + "PS\n", by: "later")
        #expect(
            document.blame().map { document.change($0.change)?.author.string } == [
                "first", "a", "b", "later",
            ])
        #expect(
            try Set(saves.map { try document.content(undoing: $0).string }) == [
                "top\nmeet on Friday at noon\nPS\n", "top\nmeet on Tuesday at noon\nPS\n",
            ])
    }

    /// The change is so large that the save takes the quick diff, and every line must still find its partner.
    @Test func aLongNoteEditedThroughoutMerges() throws {
        func note(_ first: String, _ second: String, skipping: Int = -1) -> String {
            (0..<1500).filter { $0 != skipping }.map {
                "Line \($0) of the note says \(first) and then, a little later, \(second) as well.\n"
            }.joined()
        }
        let document = try merged2(
            note("one", "two"),
            ["new\n" + note("uno", "two", skipping: 700), note("one", "dos", skipping: 700) + "end\n"])
        #expect(document.text == "new\n" + note("uno", "dos", skipping: 700) + "end\n")
        #expect(document.changes(since: .empty).dropFirst().allSatisfy { $0.encoded().count < 12_000 })
    }

    /// The audit is handed a merge that has gone wrong in every way, as a poor base could make it.
    @Test func theAuditMendsABadMerge() throws {
        let document = try merged2(
            "old one\n", ["old one\nfirst\nsecond\n", "old one more\n", "top\nold one\n"])
        let (history, heads) = (document.history, document.history.graph.heads)
        var weave = Weave(holding: heads, from: EventGraph.origin, in: history)
        weave.baseText = []
        let audit = Audit(
            history: history,
            deletions: Deletions(by: history.graph.holders([heads], after: 0), in: history, weave: weave),
            heads: heads,
            nodes: heads, open: [])
        let texts = heads.map { (node: $0, text: document.storage.replica.rawText(at: [$0])) }
        var merge = ThreeWayMerge(draft: Draft(Bytes("top\nold one\nsecond\nfirst\ntop\n")))
        audit.dropCopies(in: &merge, heads: texts.map(\.text)) { Bytes("old one\n") }
        audit.restoreWords(in: &merge, heads: texts)
        audit.restoreOrder(in: &merge, heads: texts, raw: [])
        #expect(merge.draft.bytes.string == "top\nold one\nold one more\nfirst\nsecond\n")
        #expect(Standing.all(merge.disputes, in: merge.draft.bytes).map(\.lines) == [1..<3])
    }

    @Test(arguments: [(SaveMark.revival, 1), ("", 2)])
    func aLineThatTwoStaleSavesBringBackStandsOnce(message: String, copies: Int) throws {
        var document = Document()
        try document.save2("Trip\nPack.\n")
        let base = try document.save2("Trip\n")
        for line in ["Book.", "Lock up."] {
            _ = try document.change(
                to: Bytes("Trip\n\(line)\nPack.\n"), on: base, author: Bytes(line), timeMillis: 2,
                message: Bytes(message), rules: .format2)
        }
        let lines = document.content.string.split(separator: "\n")
        #expect(lines.count { $0 == "Pack." } == copies && lines.count == 3 + copies)
    }

    @Test(arguments: [(SaveMark.revival, 1), ("", 2)])
    func aLineThatAStaleSaveHasFromALaterVersionStandsOnce(message: String, copies: Int) throws {
        var document = try Document("Trip\nBook.\nLock up.\nGo.\n")
        let base = document.version
        try document.save2("Trip\nPack.\nBook.\nLock up.\nGo.\n", by: "desk")
        _ = try document.change(
            to: Bytes("Trip\nBook.\nLock up.\nGo.\nPack.\n"), on: base, author: Bytes("laptop"),
            timeMillis: 2,
            message: Bytes(message), rules: .format2)
        #expect(document.text.lines.count { $0 == "Pack." } == copies)
    }

    @Test func versionsThatShareASpareLineAreCutAtIt() {
        let text = Bytes("top\nred\nboth\ngreen\nblue\nboth\nend\n")
        let index = LineIndex(text)
        let choices = [0..<3, 3..<5].map { Dispute.Choice(editors: [], content: .lines($0)) }
        var thinning = Thinning(
            index, disputes: index.place([index.dispute(.overlap, at: 1..<6, choices: choices)]),
            spare: [text.key(index.ranges[2]): 1])
        thinning.dropCopies { _ in false }
        let passage = thinning.passage(of: Draft(text))
        #expect(passage.draft.bytes.string == "top\nred\nblue\nboth\ngreen\nend\n")
        #expect(Standing.all(passage.disputes, in: passage.draft.bytes).map(\.lines) == [1..<3])
        #expect(passage.disputes.map(\.rivals) == [[0..<1, 1..<2]])
    }

    /// If this fails, machines with different builds would disagree: change the code back.
    @Test func mergesGiveTheSameResults() throws {
        var ids = Bytes()
        let lists = [
            Format2RuleTests.additions, Format2RuleTests.words, Format2RuleTests.deletions,
            Format2RuleTests.moves, StructureTests.tables, StructureTests.lists, StructureTests.frontMatter,
            StructureTests.json,
        ]
        // The counts leave room to add cases at the ends.
        for meeting in zip(lists, [20, 28, 12, 15, 11, 10, 14, 12]).flatMap({ $0.prefix($1) }) {
            var document = try merged2(meeting.base, meeting.sides)
            ids += try document.save2("end\n").heads[0].raw.bytes
        }
        for seed in 0..<30 {
            var history = try CrossingHistory(seed: seed)
            try history.run(saves: 14)
            var document = try history.settle()
            ids += try document.save2(document.text).heads[0].raw.bytes
        }
        #expect(ID(hashing: ids).description == "78fcc5c54d1a686de0c7ee829e252c1f")
    }

    @Test func changesHaveTheirBytes() throws {
        var document = try merged2("a b\n", ["a c\n", "a d\n"])
        try document.save2("a c\n")
        let repair = """
            05023d6d34d23e75e1cca070897926eb9a7dd5a37efa89f4071569d7f0f1f45280ce11020601000200046120\
            640a010002accf58bf506ffa732688d809d475983b0002013d6d34d23e75e1cca070897926eb9a7d00000101\
            d5a37efa89f4071569d7f0f1f45280ce00010100000000
            """
        let save = "040183b859fe4b6adb6bae8dffcb5dabb8631101080400014976499b315988c607736f6d656f6e650200"
        #expect(document.changes(since: .empty).suffix(2).map { $0.encoded().hex } == [repair, save])
    }

    @Test(arguments: ["04001100000000", "0500110000000000", "06", "07"]) func malformedChangesAreRefused(
        hex: String
    ) throws {
        let bytes = try #require(Bytes(hex: hex.utf8))
        #expect(throws: MalformedData.self) { try Change(decoding: bytes) }
    }
}

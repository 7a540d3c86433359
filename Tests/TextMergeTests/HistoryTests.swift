import Basics
import Testing

@testable import TextMerge

extension Document {
    fileprivate var blamedAuthors: [String] { blame().map { change($0.change)?.author.string ?? "unknown" } }
}

struct HistoryTests {
    @Test func changesKeepTheirStampsThroughSavingAndLoading() throws {
        var document = try Document("a\n")
        let start = document.version
        let made = try document.change(
            to: Bytes("b\n"), author: Bytes("desk"), timeMillis: -5, message: Bytes("why"))[0]
        let loaded = try Document(loading: document.saved())
        let change = try #require(loaded.change(made.id))
        #expect(
            (change.author.string, change.timeMillis, change.message.string, change.parents) == (
                "desk", -5, "why", start
            ))
        #expect(try loaded.content(at: start) == Bytes("a\n") && loaded.content(at: .empty) == [])
        #expect(try Document(loading: Document().saved()).version == .empty)
    }

    @Test func aForkIsIndependentUntilMerged() throws {
        var document = try Document("a\nb\n")
        var fork = document.fork()
        try fork.save("a\nB\n")
        try document.save("A\nb\n")
        #expect((document.text, fork.text) == ("A\nb\n", "a\nB\n"))
        try document.merge(fork)
        #expect(document.text == "A\nB\n" && document.version.heads.count == 2)
        #expect(document.changes(since: fork.version).count == 1)
        #expect(fork.changes(since: Version([ChangeID(.zero)])).count == 2)
    }

    @Test func aVersionMayNameAChangeAndItsAncestor() throws {
        var document = try Document("teh\n")
        let heads = try document.version.heads + document.save("the\n").heads
        #expect(try document.content(at: Version(heads)).string == "the\n")
    }

    @Test func aSaveWithNoEditsIsStillRecorded() throws {
        var document = try Document("a\n")
        let before = document.version
        #expect(try document.save("a\n") != before)
    }

    @Test func aOneWordSaveStaysSmallHoweverLongTheHistory() throws {
        var (document, sizes) = (Document(), Set<Int>())
        let filler = String(repeating: "Some words that never change.\n", count: 40)
        for number in 1000..<2000 {
            let content = Bytes("\(filler)count \(number) so far\n\(filler)")
            let change = try document.change(
                to: content, author: Bytes("laptop"), timeMillis: 1_800_000_000_000)[0]
            if number > 1000 { sizes.insert(change.encoded().count) }
        }
        #expect(sizes == [42])
        #expect(document.storage.replica.walker.weave == nil, "linear history needs no weave")
    }

    @Test func editsThatJumpAboutALongTextAreReplayed() throws {
        var text = Bytes(String(repeating: "a line\n", count: 20_000))
        var document = Document()
        try document.change(to: text, author: [], timeMillis: 0)
        for step in 0..<40 {
            text.insert(contentsOf: Bytes("new\n"), at: step.isMultiple(of: 2) ? 0 : text.count)
            try document.change(to: text, author: [], timeMillis: 0)
        }
        #expect(try Document(loading: document.saved()).content == text)
    }

    @Test func blameNamesTheLastSaveToEditEachLine() throws {
        var document = try Document("one\ntwo words here\nthree\nfour\nfive\n")
        try document.save("one\ntwo here\nthree\nfour\nfive\n", by: "trimmer")
        try document.save("zero\none\ntwo here\nthree\nfour\nfive\n", by: "adder")
        try document.save("zero\none\ntwo here\nthree\nfive\n", by: "remover")
        try document.save("zero\none\ntwo here\nthree!\nfive\n", by: "editor")
        #expect(document.blamedAuthors == ["adder", "first", "trimmer", "editor", "first"])
        #expect(Document().blame().isEmpty)
    }

    @Test func blameLooksThroughRepairs() throws {
        var document = try merged(
            "top\nmeet on Monday at noon\nold line\n", "top\nmeet on Friday at noon\n",
            "top\nmeet on Tuesday at noon\nold lines\n")
        #expect(document.blamedAuthors == ["first", "a", "b", "b"])
        try document.save(document.text + "PS\n", by: "later")
        #expect(document.blamedAuthors == ["first", "a", "b", "b", "later"])
    }

    @Test(arguments: [
        (["a b c\n", "a X c\n", "a X c d\nnew\n"], "a b c d\nnew\n"),
        (["a\nb\nc\n", "a\nc\n", "top\na\nc\n"], "top\na\nb\nc\n"),
        (["a\n", "a\nadded\n", "a\nadded\nlater\n"], "a\nlater\n"),
        (["a\n", "a\nadded line\n", "a\nadded long line\n"], "a\nadded long line\n"),
        (["on Monday at one\n", "on Friday at two\n", "on Sunday at two\n"], "on Sunday at one\n"),
        (["a\nb\n", "a\nB\n", "a\n"], "a\n"),
        (["a\n", "a\r\n", "a\r\nb\r\n"], "a\nb\n"),
        (["x y\nb\nc\nd\n", "b\nc\nd\nx y\n", "b\nc\nd\nx y z\n"], "x y z\nb\nc\nd\n"),
    ])
    func undoTakesBackTheMiddleChangeAlone(saves: [String], result: String) throws {
        var document = Document()
        let versions = try saves.map { try document.save($0) }
        #expect(try document.content(undoing: versions[1].heads[0]).string == result)
        #expect(try document.content(undoing: versions[2].heads[0]).string == saves[1])
    }

    @Test func undoTakesBackAPeersChangeInAMerge() throws {
        let document = try merged("a b\nc\n", "A b\nc\n", "a b\nc\nd\n")
        #expect(
            try Set(document.version.heads.map { try document.content(undoing: $0).string }) == [
                "A b\nc\n", "a b\nc\nd\n",
            ])
    }

    @Test func undoingOneSideOfAConflictLeavesTheOther() throws {
        let document = try merged(
            "meet on Monday at noon\n", "meet on Friday at noon\n", "meet on Tuesday at noon\n")
        #expect(
            try Set(document.version.heads.map { try document.content(undoing: $0).string }) == [
                "meet on Friday at noon\n", "meet on Tuesday at noon\n",
            ])
    }
}

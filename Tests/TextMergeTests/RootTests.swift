import Basics
import Testing

@testable import TextMerge

struct RootTests {
    private static let drafts: [String] = [
        "tea\njam\nrice\n", "tea\nrice\nsalt\n", "green tea\nsalt\n", "green tea\noil\n",
    ]

    private func history() throws -> (document: Document, versions: [Version]) {
        var document = Document()
        let versions = try Self.drafts.map { try document.save($0) }
        return (document, versions)
    }

    private func union(_ documents: Document...) throws -> Document {
        var (forward, backward) = (Document(), Document())
        for document in documents { try forward.pull(document) }
        for document in documents.reversed() { try backward.merge(document) }
        #expect(forward.content == backward.content)
        return forward
    }

    @Test func oneNameStartedTwiceKeepsSharedLinesOnce() throws {
        let document = try union(
            Document("Friday\nmilk\n"), Document("Friday\nfresh eggs\n"), Document("bread\nFriday"))
        #expect(document.text.lines.sorted() == ["Friday", "bread", "fresh eggs", "milk"])
        #expect(document.conflicts.isEmpty)
    }

    @Test func sharedLinesInAnotherOrderLandOnce() throws {
        #expect(
            try union(Document("a\nb\nc\n"), Document("c\nb\nd\na\n")).text.lines.sorted() == [
                "a", "b", "c", "d",
            ])
    }

    @Test func equalFilesAreOneChangeWithTheEarliestStamp() throws {
        var (early, late) = (Document(), Document())
        let first = try early.change(to: Bytes("same\n"), author: Bytes("early"), timeMillis: 1)[0]
        let second = try late.change(to: Bytes("same\n"), author: Bytes("late"), timeMillis: 2)[0]
        #expect(first.id == second.id)
        #expect(try !early.apply(second) && !late.apply(first))
        #expect([early, late].map { $0.change(first.id)?.author.string } == ["early", "early"])
    }

    @Test func aRepairDoesNotDependOnItsRootsStamps() throws {
        let repairs = try [Int64(5), 9].map { time in
            var document = Document()
            for text in ["a\nb\n", "a\nc\n"] {
                try document.change(to: Bytes(text), on: .empty, author: [UInt8(time)], timeMillis: time)
            }
            return try document.change(to: [], author: [], timeMillis: 20)[0]
        }
        #expect(repairs[0].isRepair && repairs[0].encoded() == repairs[1].encoded())
    }

    @Test(arguments: drafts) func anOldCopyAddsNothingAndBringsNothingBack(draft: String) throws {
        let document = try history().document
        #expect(try union(document, Document(draft)).text == "green tea\noil\n")
        #expect(try union(Document(Self.drafts[1]), document, Document(draft)).text == "green tea\noil\n")
        #expect(
            try union(document, Document(draft).saving("List\n" + draft, by: "b")).text
                == "List\ngreen tea\noil\n")
    }

    @Test func aCopyOfAMergedVersionIsThatVersion() throws {
        var document = try merged("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n")
        let copy = try Document(document.text)
        try document.save("b\n")
        #expect(try union(document, copy).text == "b\n")
    }

    @Test func aCopyGoesOnBeingEditedAfterTheMerge() throws {
        let copy = try Document(Self.drafts[1])
        let joined = try union(history().document, copy).saving("green tea\noil\nnuts\n", by: "a")
        #expect(
            try union(joined, copy.saving("List\n" + Self.drafts[1], by: "b")).text
                == "List\ngreen tea\noil\nnuts\n")
    }

    @Test func aRootThatNamesItsOriginMergesAsAnEditOfIt() throws {
        let (document, versions) = try history()
        var lost = Document()
        let root = try lost.addRoot(
            Bytes("List\ntea\nrice\nsalt\n"), copyOf: versions[1], author: Bytes("b"), timeMillis: 9)
        #expect(try Change(decoding: root.encoded()).id == root.id)
        #expect(lost.text == "List\ntea\nrice\nsalt\n")
        let both = try union(lost, document)
        #expect(both.text == "List\ngreen tea\noil\n")
        #expect(try Document(loading: both.saved()).text == both.text)
    }

    @Test func anEmptyRootTakesNothingAway() throws {
        #expect(try union(Document(""), history().document).text == "green tea\noil\n")
        #expect(
            try union(
                Document("x\n").saving("", by: "a").saving("y\n", by: "a"),
                Document("").saving("z\n", by: "b")
            ).text.lines.sorted() == ["y", "z"])
    }
}

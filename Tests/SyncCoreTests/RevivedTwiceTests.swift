import Basics
import SyncCore
import Testing
import TextMerge

struct RevivedTwiceTests {
    /// Two saves add "milk" at different places, to a note that had `first` and then lost a line.
    private func crossed(first: String = "a\nmilk\nb\nc\n", mark: String = SaveMark.revival) throws
        -> Document
    {
        var document = Document()
        for text in [first, "a\nb\nc\n"] { try document.change(to: Bytes(text), author: [1], timeMillis: 0) }
        let base = document.version
        for (author, text) in [(UInt8(1), "milk\na\nb\nc\n"), (2, "a\nb\nc\nmilk\n")] {
            try document.change(
                to: Bytes(text), on: base, author: [author], timeMillis: 1, message: Bytes(mark))
        }
        try #require(document.content == Bytes("milk\na\nb\nc\nmilk\n"))
        return document
    }

    @Test func eitherSaverTakesOutTheSameCopyAndNobodyElseDoes() throws {
        let results = try (1...3).map {
            try RevivedTwice.contentWithoutCopies(in: crossed(), revivedBy: [$0])
        }
        #expect(results == [Bytes("milk\na\nb\nc\n"), Bytes("milk\na\nb\nc\n"), nil])
    }

    @Test func linesThatWereTypedBothStay() throws {
        for document in try [crossed(first: "a\ntea\nb\nc\n"), crossed(mark: "")] {
            #expect(try RevivedTwice.contentWithoutCopies(in: document, revivedBy: [1]) == nil)
        }
    }
}

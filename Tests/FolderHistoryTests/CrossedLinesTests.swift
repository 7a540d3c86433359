import Basics
import Testing

@testable import FolderHistory

struct CrossedLinesTests {
    @Test(arguments: [
        ("one\ntwo\nthree\n", "two\n", "one\nthree\n"),
        ("zero\nnil\none\ntwo\nthree\n", "two\n", "zero\nnil\none\nthree\n"),
        ("two\nthree\nfour\n", "two\n", "three\nfour\n"),
        ("one\ntw\no more\nthree\n", "tw\no more\n", "one\nthree\n"),
    ])
    func anEchoIsFollowedThroughTyping(now: String, shown: String, without: String) throws {
        let lines = try #require(CrossedLines(in: Bytes(now), following: 1, of: Bytes("one\ntwo\nthree\n")))
        #expect(lines.versions == [Bytes(shown), []])
        #expect(lines.content(keeping: 0) == Bytes(now) && lines.content(keeping: 1) == Bytes(without))
    }

    @Test func anEchoThatWasDeletedIsGone() {
        #expect(CrossedLines(in: Bytes("one\nthree\n"), following: 1, of: Bytes("one\ntwo\nthree\n")) == nil)
    }
}

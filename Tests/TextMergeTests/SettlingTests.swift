import Basics
import Testing

@testable import TextMerge

struct SettlingTests {
    @Test func aFormat1ConflictGivesEachAuthorsVersion() throws {
        let document = try merged(
            "top\r\nx one x\r\ny two y\r\n", "top\r\nx a1 x\r\ny a2 y\r\n", "top\r\nx b1 x\r\ny b2 y\r\n")
        let conflict = try #require(document.conflicts.first)
        #expect(conflict.reason == .overlap && conflict.text.string == "x a1 x\ny a2 y\nx b1 x\ny b2 y\n")
        #expect(conflict.versions.map(\.authors) == [[Bytes("a")], [Bytes("b")]])
        #expect(conflict.versions.map(\.text.string) == ["x a1 x\ny a2 y\n", "x b1 x\ny b2 y\n"])
        #expect(try document.content(settling: conflict, keeping: 1).string == "top\r\nx b1 x\r\ny b2 y\r\n")
    }

    @Test func oneAuthorsTwoSavesAreTwoVersions() throws {
        var document = try Document("on Monday\n")
        let root = document.version
        for day in ["Friday", "Sunday"] { try document.save("on \(day)\n", on: root) }
        try document.save(document.text + "PS\n")
        #expect(document.conflicts.first?.versions.map(\.text.string) == ["on Friday\n", "on Sunday\n"])
    }

    @Test func aStaleConflictOrAMissingVersionIsRefused() throws {
        var document = try merged("on Monday\n", "on Friday\n", "on Sunday\n")
        let conflict = try #require(document.conflicts.first)
        for index in [-1, 2] {
            #expect(throws: DocumentError.self) { try document.content(settling: conflict, keeping: index) }
        }
        try document.save(document.content(settling: conflict, keeping: 0).string)
        #expect(document.text == "on Friday\n" && document.conflicts.isEmpty)
        #expect(throws: DocumentError.self) { try document.content(settling: conflict, keeping: 0) }
    }

    private func outcomes(_ document: Document) throws -> [String] {
        let conflict = try #require(document.conflicts.first)
        return try conflict.versions.indices.map {
            try document.content(settling: conflict, keeping: $0).string
        }
    }

    @Test func anEditInADeletedPassageSettlesForEitherSide() throws {
        let (deleted, edited) = ("Top.\n\nEnd.\n", "Top.\n\nWe cycle\nthere.\n\nEnd.\n")
        let document = try merged2("Top.\n\nWe walk\nthere.\n\nEnd.\n", [deleted, edited])
        #expect(try outcomes(document) == [edited, deleted])
        #expect(document.conflicts[0].versions.map(\.authors) == [[Bytes("b")], [Bytes("a")]])
        #expect(document.conflicts[0].versions[1].text.isEmpty)
    }

    @Test func aLineMovedTwiceSettlesForEitherPlace() throws {
        let boards = [
            "# A\n- card\n# B\n# C\n- z\n", "# A\n# B\n- card\n# C\n- z\n", "# A\n# B\n# C\n- z\n- card\n",
        ]
        var document = try merged2(boards[0], [boards[2], boards[1]])
        #expect(try outcomes(document) == [boards[1], boards[2]])
        #expect(document.conflicts[0].versions.map(\.lineAbove) == [Bytes("# B\n"), Bytes("- z\n")])
        try document.save2(boards[0])
        #expect(document.conflicts.isEmpty)
    }

    @Test func aJSONClashCarriesTheOtherValueThroughLaterEdits() throws {
        var document = try merged2(
            #"[{"id":1,"x":0}]"#,
            [#"[{"id":1,"x":"a"}]"#, #"[{"id":1,"x":"b"}]"#, #"[{"id":2},{"id":1,"x":0}]"#])
        try document.save2(document.text.replacing(#""id":2"#, with: #""id":2,"x":"b""#))
        #expect(try outcomes(document) == ["b", "a"].map { #"[{"id":2,"x":"b"},{"id":1,"x":"\#($0)"}]"# })
    }

    @Test func aJSONClashOutlivesAnEditMadeWithoutKnowingOfIt() throws {
        var document = try merged2(#"{"x":0}"#, [#"{"x":"a"}"#, #"{"x":"b"}"#])
        let winner = try #require(document.changes(since: .empty).first { $0.author == Bytes("b") })
        try document.recordMerge()
        try document.save2(#"{"x":"c"}"#, on: Version([winner.id]), by: "b")
        #expect(try outcomes(document) == [#"{"x":"c"}"#, #"{"x":"a"}"#])
    }

    @Test func aDeletedJSONMemberSettlesToValidJSON() throws {
        let document = try merged2(#"{"a": 1, "b": 2}"#, [#"{"b": 2}"#, #"{"a": 5, "b": 2}"#])
        #expect(try outcomes(document) == [#"{"a": 5, "b": 2}"#, #"{"b": 2}"#])
    }

    @Test func keepingWhatStandsEndsAConflictOnEveryMachine() throws {
        var here = try merged2("a\nb c\n", ["a\n", "a\nb d\n"])
        var there = here
        try there.save2("top\n" + there.text)
        #expect(there.conflicts.count == 1)
        try here.settle(here.conflicts[0], keeping: 0)
        try there.pull(here)
        #expect(there.text == "top\na\nb d\n" && there.conflicts.isEmpty)
    }

    @Test func settlingInTwoWaysKeepsBothChoicesListed() throws {
        var here = try merged2("top\non Monday\n", ["top\non Tuesday\n", "top\non Friday\n"])
        var there = here
        let text = here.text
        try here.settle(here.conflicts[0], keeping: 0, by: "x")
        try there.settle(there.conflicts[0], keeping: 1, by: "y")
        try here.pull(there)
        #expect(here.text == text && here.conflicts.map(\.authors) == [[Bytes("x"), Bytes("y")]])
        try here.save2(text + "PS\n")
        #expect(here.conflicts.map(\.lines) == [1..<3])
    }
}

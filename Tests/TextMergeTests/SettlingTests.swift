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
}

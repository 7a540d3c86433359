import Basics
import FolderAPI
import Testing

@testable import notefolder

/// `review`, against a folder that gives canned replies.
final class ReviewTests {
    private let views: Views = Views(clock: LocalClock(nowMillis: 0) { _ in 3600 })
    private var items: [JSON] = [
        ReviewTests.item("aaaa00000001", kind: "stale", texts: ["Lock the door.\r\n"]),
        ReviewTests.item("aaaa00000002", kind: "text", texts: ["at 9\n", "at 10\n"]),
        ReviewTests.item("bbbb00000003", kind: "name", texts: []),
    ]
    /// Each request to settle an item, as its action, id and version.
    private var settled: [String] = []
    private var refusesToSettle: Bool = false

    private static func item(_ id: String, kind: String, texts: [String]) -> JSON {
        [
            "id": JSON(id), "path": "n.txt", "kind": JSON(kind), "authors": ["a", "b"],
            "time": "2026-12-01T08:30:00Z", "why": "It was unclear.", "accept": "Keeps it.",
            "reverse": "Drops it.",
            "texts": .array(texts.map { ["label": "From b", "text": JSON($0)] }),
        ]
    }

    private var review: Review {
        Review(views: views) { [self] in
            try ReviewList(reading: ["items": .array(items)])
        } settle: { [self] request in
            if refusesToSettle { throw Failure("The disk is full.") }
            settled.append("\(request.action) \(request.id.printable) \(request.keep ?? 0)")
            items.removeAll { $0["id"] == .string(request.id) }
            return Settlement {
                ($0.id, $0.path, $0.action, $0.message) = (request.id, "n.txt", request.action, "Done.")
            }
        }
    }

    private func run(_ line: String) throws -> (reply: JSON, lines: [Line]) {
        let invocation = try Invocation(parsing: words(line))
        let (reply, lines) = try review.carryOut(
            invocation.request(resolving: { Path($0) }, clock: views.clock), id: invocation.operands.last)
        return (reply.json, lines)
    }

    private func step(answering answers: [String]) throws -> [String] {
        var (answers, shown): (ArraySlice<String>, [Line]) = (answers[...], [])
        try review.step(show: { shown += $0 }, ask: { _ in answers.popFirst() })
        #expect(answers.isEmpty)
        return shown.plain
    }

    @Test func theListGivesWhoWhenWhyTheTextsAndTheCommands() throws {
        items.removeLast()
        let expected = """
            aaaa00000001  n.txt  stale
              a and b, 2026-12-01 09:30:00
              It was unclear.
              From b
                | Lock the door.
              notefolder review accept aaaa00000001
                Keeps it.
              notefolder review reverse aaaa00000001
                Drops it.

            aaaa00000002  n.txt  text
              a and b, 2026-12-01 09:30:00
              It was unclear.
              1. From b
                | at 9
              2. From b
                | at 10
              notefolder review accept aaaa00000002
                Keeps it.
              notefolder review reverse aaaa00000002
                Drops it.
              notefolder review reverse aaaa00000002 --keep N
                Keeps only version N.

            2 items to review. `notefolder review --step` goes through the list.
            """
        #expect(try run("review").lines.plain.joined(separator: "\n") == expected)
        items = []
        #expect(try run("review").lines.plain == ["Nothing to review."])
    }

    @Test(arguments: [String(repeating: "line\n", count: 11), String(repeating: "é", count: 241)])
    func aLongTextIsCutInTheListAndWholeByItself(text: String) throws {
        items = [ReviewTests.item("aaaa00000001", kind: "stale", texts: [text])]
        func quoted(_ lines: [Line]) -> [String] {
            lines.plain.filter { $0.hasPrefix("    | ") }.map { String($0.dropFirst(6)) }
        }
        let (list, one) = (try run("review"), try run("review aa"))
        let cut = text.hasPrefix("line") ? Array(repeating: "line", count: 10) : [text.prefix(239) + "…"]
        #expect(quoted(list.lines) == cut)
        #expect(list.lines.plain.contains("    Cut short. `notefolder review aaaa00000001` shows it all."))
        #expect(quoted(one.lines) == text.split(separator: "\n").map(String.init))
        #expect(one.reply == ["items": .array(items)] && list.reply == one.reply)
    }

    @Test func noFieldCanSteerTheTerminal() throws {
        let hostile: JSON = .string([0x1B, 0x5B, 0xFF, 0x0D, 0x07] + Bytes("\u{202E}"))
        for key in ["id", "path", "kind", "time", "why", "accept", "reverse"] { items[0][key] = hostile }
        (items[0]["authors"], items[0]["texts"]) = ([hostile], [["label": hostile, "text": hostile], [:]])
        let shown = try run("review").lines.plain
        #expect(shown.contains(#"    | \x1b[\xff\x0d\x07\xe2\x80\xae"#))
        #expect(shown.joined().utf8.allSatisfy { (0x20..<0x7F).contains($0) })
    }

    @Test func theStartOfAnIdIsEnoughIfOnlyOneHasIt() throws {
        #expect(throws: Failure("2 items have an id that starts with aaaa. Give more of it.")) {
            try self.run("review accept aaaa")
        }
        #expect(
            #expect(throws: Failure.self) { try self.run("review c") }?.description.hasPrefix("No open item")
                == true)
        #expect(try run("review accept B").lines.plain == ["n.txt: Done."])
        _ = try run("review reverse aaaa00000002 --keep 2")
        #expect(settled == ["accept bbbb00000003 0", "reverse aaaa00000002 2"])
    }

    @Test func steppingSettlesAsAnsweredAndAsksAgainAfterASlip() throws {
        #expect(try step(answering: ["1", "x", "v", "A", "3", "2", "r"]).last == "Nothing to review.")
        #expect(settled == ["accept aaaa00000001 0", "reverse aaaa00000002 2", "reverse bbbb00000003 0"])
    }

    @Test(arguments: [["s", "q"], [""], ["s", "s", "s"]]) func skippingQuittingAndTheEndOfInputSettleNothing(
        answers: [String]
    ) throws {
        #expect(try step(answering: answers).last == "3 items left to review.")
        #expect(settled.isEmpty)
    }

    @Test func steppingGoesOnAfterARefusalAndThenFails() {
        refusesToSettle = true
        #expect(throws: Failure("2 items could not be settled. The reasons are above.")) {
            try self.step(answering: ["a", "s", "r"])
        }
    }

    @Test func idsAreCompletedWithTheirNotes() throws {
        let first = try Completer.candidates(inReview: ReviewList(reading: ["items": .array(items)])).first
        #expect(first == Completion.Candidate(word: Bytes("aaaa00000001"), summary: "n.txt (stale)"))
    }
}

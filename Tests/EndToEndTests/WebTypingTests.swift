import Basics
import Foundation
import Testing

/// A browser's typing, live and after a lost connection.
struct WebTypingTests {
    private struct Tab {
        let browser: Browser
        let stream: (id: JSON, lines: Browser.Connection)
        let note: JSON
        let base: JSON

        init(_ browser: Browser, _ path: String) throws {
            let read = try browser.post("read", ["note": JSON(path)]).json
            (self.browser, stream, note, base) = (browser, try browser.stream(), read["id"], read["version"])
            try send(["type": "open", "buffer": 1, "note": note, "on": base])
            try stream.lines.next("opened")
        }

        func send(_ message: JSON) throws {
            try browser.post("live", ["stream": stream.id, "messages": [message]])
        }

        func type(_ step: JSON, revision: Int = 0) throws {
            try send(["type": "edit", "buffer": 1, "revision": JSON(revision), "delta": step["delta"]])
        }

        @discardableResult
        func save(_ content: String, trail: [JSON]) throws -> Browser.Answer {
            try browser.post(
                "save", ["note": note, "on": base, "trail": .array(trail), "content": JSON(content)])
        }
    }

    private static func step(_ range: Range<Int>, _ text: String) -> JSON {
        let ends = [range.lowerBound, range.upperBound].map { ["line": 0, "character": JSON($0)] as JSON }
        return ["delta": [["range": ["start": ends[0], "end": ends[1]], "replacement": JSON(text)]]]
    }

    private static let released: String? = ProcessInfo.processInfo.environment["NOTEFOLDER_RELEASED"]
    /// The third text is the first again, which must not pass for it.
    private static let trail: [JSON] = [
        step(0..<0, "ab "), step(1..<2, ""), step(1..<1, "b"), step(3..<3, "c "),
    ]

    @Test(arguments: ["member", "guest"] + (released == nil ? [] : ["released"]))
    func aDraftCountsOnceHoweverMuchOfItHadArrived(other: String) async throws {
        try await World.run { world in
            let (a, b) = try (world.machine("a"), world.machine("b", start: false))
            if other == "released" { b.binary = Path(Bytes(try #require(Self.released))) }
            try b.start()
            if other != "guest" { try a.pair(with: b) }
            let browser = try Browser(on: a)
            for arrived in 0...Self.trail.count {
                let name = "n\(arrived).txt"
                let path = other == "guest" ? "Shared/b/\(name)" : name
                try b.write(name, "one\r\ntwo\r\n")
                if other == "guest" { try b.pair(with: a, offering: ["share", name]) }
                try a.expectArrival(path, "one\r\ntwo\r\n")
                let tab = try Tab(browser, path)
                for step in Self.trail.prefix(arrived) { try tab.type(step) }
                try tab.stream.lines.next("recorded") { $0["revision"] == JSON(arrived) }
                try b.append(name, "three\r\n")
                try wait(for: "the line") { try a.read(path).contains("three") }
                // The answers to the first two are lost, and the person types on.
                var trail = Self.trail + [Self.step(5..<5, "d ")]
                for _ in 0..<2 { try tab.save("ab c d one\ntwo\n", trail: trail) }
                trail.append(Self.step(7..<7, "e "))
                #expect(try tab.save("ab c d e one\ntwo\n", trail: trail).status == 200)
                // An edit that was held up comes too late to count.
                try tab.type(Self.step(0..<0, "late "))
                try wait(for: "\(arrived): \((try? b.read(name)) ?? "")") {
                    try b.read(name) == "ab c d e one\r\ntwo\r\nthree\r\n"
                }
            }
            #expect(try a.json("review")["items"] == [])
        }
    }

    @Test func othersTypingInTheTrailIsNotSavedAgain() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n"])
            let (tab, plugin) = try (Tab(Browser(on: a), "n.txt"), Plugin.opening(on: b))
            try plugin.call("edit", plugin.edit("my ", at: .init()))
            let edit = try tab.stream.lines.next("edit")
            try tab.save("my own one\n", trail: [edit, Self.step(3..<3, "own ")])
            try world.expect(["n.txt": "my own one\n"])
        }
    }

    @Test func aDraftRevivesItsNoteOrIsRefusedForGood() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n", "m.txt": "other\n"])
            let browser = try Browser(on: a)
            let (deleted, purged) = try (Tab(browser, "n.txt"), Tab(browser, "m.txt"))
            try browser.post("call", ["command": "delete", "note": deleted.note])
            try a.run("purge", "m.txt", "--yes")
            try deleted.save("x one\n", trail: [Self.step(0..<0, "x ")])
            #expect(try purged.save("x other\n", trail: [Self.step(0..<0, "x ")]).status == 409)
            try world.expect(["n.txt": "x one\n"])
        }
    }

    @Test func aWrongEditClosesItsBufferAndHarmsNothing() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let browser = try Browser(on: a)
            for (step, revision) in [
                (Self.step(9..<99, "x"), 0), (Self.step(0..<0, "\0"), 0), (Self.step(0..<0, "x"), 7),
                (.null, 0),
            ] {
                let tab = try Tab(browser, "n.txt")
                try tab.type(step, revision: revision)
                try tab.stream.lines.next("closed")
            }
            try a.expectVersions(1, of: "n.txt")
        }
    }

    /// A live editor's save of a text that it has just had changes nothing. A browser makes no such save.
    @Test func aFileThatTakesABrowsersTypingBackIsAnEdit() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let tab = try Tab(Browser(on: a), "n.txt")
            try tab.type(Self.step(0..<0, "spam\n"))
            try a.expectArrival("n.txt", "spam\none\n")
            try a.edit("n.txt", "spam\n", "")
            try tab.stream.lines.next("edit")
            try world.expect(["n.txt": "one\n"])
        }
    }
}

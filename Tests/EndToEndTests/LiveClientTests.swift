import Basics
import FolderAPI
import Foundation
import SyncCore
import Testing
import TextMerge

/// `notefolder client` as a process, with bad input too.
struct LiveClientTests {
    private static let start = TextPosition()

    @Test func typingCursorsAndPresenceCrossTheLink() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["é 1.txt": "one\n"])
            let (one, two) = try (Plugin.opening("é 1.txt", on: a), Plugin.opening("é 1.txt", on: b))
            try one.call("edit", one.edit("🚆", at: TextPosition(line: 0, character: 3)))
            #expect(try two.notice("edit")["delta"].array?.first?["replacement"] == "🚆")
            try one.call("save")
            #expect(try a.read("é 1.txt") == "one🚆\n")

            let bystander = try Plugin(on: b)
            try one.call("cursor", ["ranges": [TextRange().json]])
            let cursor = try bystander.notice("cursor")
            #expect(cursor["name"] == "a" && cursor["uri"] == JSON("file://\(b.folder)/%C3%A9%201.txt"))
            #expect(try b.run("status").output.contains(/Open in an editor\n +é 1.txt +a and b/))
            one.job.kill()
            #expect(try bystander.notice("cursor")["ranges"] == [])
        }
    }

    @Test func theExitStatusTellsALostDaemonFromNone() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let plugin = try Plugin.opening(on: a)
            try plugin.call("edit", plugin.edit("x", at: Self.start))
            try a.stop()
            #expect(try plugin.job.finish().status == 0 && a.read("n.txt") == "xone\n")
            let second = try Plugin(on: a)
            let late = try withExtendedLifetime(second) { try second.job.finish() }
            #expect(late.status == 1 && late.errors.contains("notefolder watch"))
        }
    }

    @Test func badRequestsGetErrorsAndLoseNothing() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n", "p.png": "\0pixels"])
            try TestFiles.write(a.home / "outside.txt", Bytes("secret\n"))
            try a.shell("ln -s ../outside.txt link.txt").succeeding()
            let plugin = try Plugin(on: a)
            let root = "file://\(a.folder)"
            for uri in [
                "\(root)/../outside.txt", "\(root)/%2e%2e/outside.txt", "\(root)/link.txt",
                "\(root)/.notefolder/config.json", "\(root)/p.png", "\(root)/new.txt", "\(root)/n%00.txt",
                root, "n.txt",
            ] {
                #expect(
                    try plugin.call("open", ["uri": JSON(uri), "content": "x"])["error"]["message"] != .null,
                    "\(uri)")
            }
            #expect(try plugin.call("edit", plugin.edit("x", at: Self.start))["error"] != .null)
            #expect(try plugin.call("rewrite")["error"]["code"] == -32601)
            plugin.write(Bytes("Content-Length: 2\r\n\r\n{]"))
            #expect(try plugin.next { $0["error"] != .null }["error"]["code"] == -32700)

            let whole = TextRange(start: Self.start, end: TextPosition(line: 0, character: 3)).json
            let edits: [JSON] = [
                plugin.edit("x", at: TextPosition(line: 0, character: 4)),
                plugin.edit("x", at: TextPosition(line: 2, character: 0)),
                plugin.edit("x", at: TextPosition(line: 0, character: .max)),
                plugin.edit("\0", at: Self.start),
                plugin.edit("", at: TextPosition(line: 0, character: 2), to: Self.start),
                ["revision": 7, "delta": []],
                ["revision": -1, "delta": []],
                [
                    "revision": 0,
                    "delta": [["range": whole, "replacement": ""], ["range": whole, "replacement": ""]],
                ],
                ["revision": 0, "delta": [["range": whole]]],
            ]
            for edit in edits {
                #expect(try plugin.call("open", ["content": "one\n"])["result"] != .null)
                #expect(
                    try plugin.call("edit", edit)["error"]["message"] != .null, "\(edit.encoded().printable)")
            }
            try a.expectVersions(1, of: "n.txt")
            #expect(
                try TestFiles.read(a.home / "outside.txt") == Bytes("secret\n") && a.size("new.txt") == nil)
        }
    }

    @Test(arguments: [
        "Content-Length: 99999999999\r\n\r\n", "Content-Length: -1\r\n\r\n", "{\"id\": 1}\n",
        String(repeating: "x", count: 5000),
    ])
    func brokenFramingEndsThatClientAlone(rubbish: String) async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let (broken, other) = try (Plugin.opening(on: a), Plugin.opening(on: a))
            broken.send("edit", broken.edit("x", at: Self.start))
            broken.write(Bytes(rubbish))
            #expect(
                try broken.job.finish().status == 1 && broken.next { $0["error"] != .null }["id"] == .null)
            try other.next { $0["method"] == "edit" }
            try other.call("edit", other.edit("y", at: Self.start))
            try world.expect(["n.txt": "yxone\n"])
        }
    }

    @Test func anEditorThatStopsReadingHoldsNobodyUpAndIsStillHeard() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let (deaf, other) = try (Plugin.opening(on: a), Plugin.opening(on: a))
            let line = String(repeating: "word ", count: 4000) + "\n"
            for _ in 0..<10 { try other.call("edit", other.edit(line, at: Self.start)) }
            try other.call("save")
            deaf.send("edit", deaf.edit("x", at: TextPosition(line: 0, character: 3)))
            try world.expect(["n.txt": String(repeating: line, count: 10) + "onex\n"])
        }
    }

    @Test(.needs("git")) func theHookAndAnExportSeeABurstAsOne() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "\n"])
            try b.write(
                ".notefolder/config.json", #"{"name": "b", "hook": ["sh", "-c", "cat n.txt >>../hook.log"]}"#)
            try b.run("status")
            let plugin = try Plugin.opening(on: a)
            for (index, letter) in "burst".enumerated() {
                try plugin.call(
                    "edit", plugin.edit(String(letter), at: TextPosition(line: 0, character: index)))
                try plugin.call("save")
            }
            try wait(for: "the hook") { (try? TestFiles.read(b.home / "hook.log"))?.isEmpty == false }
            #expect(try TestFiles.read(b.home / "hook.log") == Bytes("burst\n"))
            #expect(
                try b.shell("notefolder export ../past >/dev/null; git -C ../past log --format=%s")
                    .succeeding().lines == ["Edit n.txt", "Add n.txt"])
        }
    }

    @Test func aGuestsLiveMessagesReachOnlyItsNote() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n", "diary.txt": "private\n"])
            let guest = try TestPeer(joining: a, offering: ["share", "n.txt"])
            let (diary, shared) = try (Plugin.opening("diary.txt", on: a), Plugin.opening(on: a))
            try diary.call("cursor", ["ranges": [TextRange().json]])
            try diary.call("edit", diary.edit("thought ", at: Self.start))
            let ids = try ["diary.txt", "n.txt"].map { try a.entry($0).id }
            try guest.catchUp()
            try guest.send(.format(.current))
            let known = try guest.document(of: guest.share).version
            try guest.send(.shareState(guest.share, known: known, Title([])))
            let token = try #require(guest.claimAll()[.root]).state.token
            try guest.send(.carried(share: guest.share, .receipt(1)))
            let claims = (ids + [guest.share]).map {
                Presence(editor: $0, note: $0, name: Bytes("a"), ranges: [TextRange()])
            }
            try guest.send(.presence(claims))
            try guest.catchUp()
            let heard = try shared.next { $0["method"] == "cursor" && $0["params"]["name"] != "a" }
            #expect(heard["params"]["uri"] == JSON(shared.uri))
            #expect(try a.json("status")["editing"].array?.map { $0["names"].array?.count } == [1, 2])
            try shared.call("edit", shared.edit("x", at: Self.start))
            try guest.run(until: "the typing") {
                let answers = try guest.claim([Claim(file: guest.share, token: token)])
                guard case .state(let state) = answers.first?.outcome else { return false }
                return state.steps.first?.revision.applied(to: Bytes("one\n")) == Bytes("xone\n")
            }
            for secret in ids.map(\.bytes) + [Bytes("thought"), Bytes("diary")] {
                #expect(!guest.traffic.contains(secret))
            }
            try guest.expectHangUp { try guest.send(.keystrokes(note: ids[0], [])) }
        }
    }
}

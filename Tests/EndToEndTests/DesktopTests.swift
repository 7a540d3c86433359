import Basics
import Foundation
import Testing

/// Real editors among the other programs of a desktop. Where the evidence is clear, `review` stays empty.
struct DesktopTests {
    private static let door = "Lock the door.\n"
    private static let git = "git -c user.name=n -c user.email=n@example.invalid"

    /// Two machines, where a line from the second has reached the first after `open` has run there.
    private static func withArrival<Opened>(
        _ open: @escaping @Sendable (Computer) throws -> Opened,
        then body: @escaping @Sendable (World, Computer, Opened) throws -> Void
    ) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let opened = try open(a)
            try b.append("n.txt", door)
            try a.expectArrival("n.txt", trip + door)
            try body(world, a, opened)
        }
    }

    private static func kinds(on computer: Computer) throws -> [JSON]? {
        try computer.json("review")["items"].array?.map { $0["kind"] }
    }

    @Test(
        .needs("tmux", "vim", "nvim"), arguments: ["vim", "nvim"],
        [
            // Both tools fail if any file changes or goes under them. It only matters that they read the note.
            "grep -r door . | grep '^./n.txt:'", "tar c --exclude=.notefolder . | tar xO ./n.txt", "restart",
        ])
    func aStaleBufferSavedTwiceKeepsThePeersLine(program: String, between: String) async throws {
        try await Self.withArrival {
            try Vim(program, on: $0)
        } then: { world, a, vim in
            try vim.typeAndSave("Long ")
            try a.expectArrival("n.txt", "Long " + trip + Self.door)
            if between == "restart" {
                try a.stop()
                try a.start()
            } else {
                try a.shell(between).succeeding()
            }
            try vim.save()
            try world.expect(["n.txt": "Long " + trip + Self.door])
            #expect(try Self.kinds(on: a) == [])
        }
    }

    @Test(.needs("tmux", "nvim", "git")) func theHooksReadIsNoLoad() async throws {
        try await Self.withArrival { a in
            try a.shell("git init -q").succeeding()
            let script = "git add --all && \(Self.git) commit -qm arrived && touch ../committed"
            try a.write(
                ".notefolder/config.json", (["hook": ["sh", "-c", JSON(script), "hook"]] as JSON).encoded())
            return try Vim("nvim", on: a)
        } then: { world, a, vim in
            try wait(for: "the hook") { TestFiles.info(a.home / "committed") != nil }
            try vim.typeAndSave("Long ")
            try world.expect(["n.txt": "Long " + trip + Self.door])
            #expect(try Self.kinds(on: a) == [])
        }
    }

    @Test(.needs("tmux", "vim", "nvim"), arguments: ["vim", "nvim"], [false, true])
    func anEditorThatLoadedTheLineMayRemoveIt(program: String, byReloading: Bool) async throws {
        try await Self.withArrival {
            guard byReloading else { return Vim?.none }
            let (vim, openedMillis) = (try Vim(program, on: $0), Now.current().uptimeMillis)
            // Until `watch` has looked at the running programs, a first load and a reload pass for two editors.
            try wait(for: "the editor to be known") { Now.current().uptimeMillis > openedMillis + 1000 }
            return vim
        } then: { world, a, open in
            // A load within a tick of the kernel's clock after an arrival may be of either version, and is listed.
            try wait(for: "the arrival to be past") {
                Now.current().wallMillis - (TestFiles.info(a.folder / "n.txt")?.changedNanos ?? 0) / 1_000_000
                    > 100
            }
            let vim = try open ?? Vim(program, on: a)
            if byReloading { try vim.window.enter(":e") }
            try vim.window.expect("door")
            try vim.window.enter(":$d")
            try vim.typeAndSave("Long ")
            try world.expect(["n.txt": "Long " + trip])
            #expect(try Self.kinds(on: a) == [])
        }
    }

    @Test func sedMeansWhatItRemoves() async throws {
        try await Self.withArrival { _ in
        } then: { world, a, _ in
            try a.shell("sed -i -e /door/d -e s/Trip/Tour/ n.txt").succeeding()
            try world.expect(["n.txt": trip.replacing("Trip", with: "Tour")])
            #expect(try Self.kinds(on: a) == [])
        }
    }

    @Test(.needs("git")) func gitLeavesACleanTreeAndWhatItTookIsListed() async throws {
        try await Self.withArrival {
            try $0.shell("git init -q && git add -A && \(Self.git) commit -qm start").succeeding()
        } then: { world, a, _ in
            try a.shell("git checkout -q -- n.txt").succeeding()
            try world.expect(["n.txt": trip])
            #expect(try a.shell("git status --short").output == "" && Self.kinds(on: a) == ["rollback"])
            try a.run("review", "reverse", #require(a.json("review")["items"].array?.first?["id"].text))
            try world.expect(["n.txt": trip + Self.door])
        }
    }

    @Test func notesFromABackupRollNobodyBack() async throws {
        try await Self.withArrival {
            try $0.shell("cp -a n.txt ../backup && touch -d '1 hour ago' ../backup").succeeding()
        } then: { world, a, _ in
            try a.shell("sed -i s/train/ferry/ n.txt").succeeding()
            let latest = trip.replacing("train", with: "ferry") + Self.door
            try world.expect(["n.txt": latest])
            try a.shell("cp -a ../backup n.txt").succeeding()
            try wait(for: "the item") { try Self.kinds(on: a) == ["rollback"] }
            try world.expect(["n.txt": latest])
        }
    }

    @Test(.needs("tmux", "vim")) func aLineAppendedBesideAnOpenEditorStays() async throws {
        try await World.run { world in
            let (a, _) = try world.couple(["n.txt": trip])
            let vim = try Vim("vim", on: a)
            try vim.typeAndSave("Long ")
            try a.expectVersions(2, of: "n.txt")
            try a.shell("echo 'Lock the door.' >> n.txt").succeeding()
            try a.expectVersions(3, of: "n.txt")
            try vim.typeAndSave("Our ")
            try world.expect(["n.txt": "Our Long " + trip + Self.door])
            #expect(try Self.kinds(on: a) == [])
        }
    }
}

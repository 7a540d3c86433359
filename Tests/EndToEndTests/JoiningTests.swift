import Basics
import Foundation
import Testing

/// What keeps a person from merging their whole folder by mistake: `--guest`, and the question on a terminal.
struct JoiningTests {
    private static let theirs: [String: String] = ["n.txt": trip]
    private static let mine: [String: String] = ["diary.txt": "My salary.\n"]

    /// A machine that offers, and one that joins, with or without `watch`.
    private static func strangers(in world: World, isWatching: Bool = true) throws -> (Computer, Computer) {
        let (a, b) = (try world.machine("a", theirs), try world.machine("b", mine))
        if !isWatching { try b.stop() }
        return (a, b)
    }

    private static func expectStrangers(_ a: Computer, _ b: Computer) throws {
        #expect(try a.json("status")["peers"] == [] && b.json("status")["peers"] == [])
        try a.world.expect(theirs, on: [a])
        try a.world.expect(mine, on: [b])
    }

    @Test(arguments: [true, false]) func aGuestRefusesAMembersCode(isWatching: Bool) async throws {
        try await World.run { world in
            let (a, b) = try Self.strangers(in: world, isWatching: isWatching)
            let (offer, code) = try a.offer()
            let refused = try b.attempt("pair", code, "--guest", "--yes", "--address", a.address)
            #expect(refused.status == 1 && refused.errors.contains("for the whole folder of a"))
            let told = try offer.finish()
            #expect(told.status == 1 && told.errors.contains("only as a guest"))
            try Self.expectStrangers(a, b)
        }
    }

    @Test(.needsNamespaces) func aGuestAcceptsAnInvitationOnlyToOneNote() async throws {
        try await LocalNetwork.run { world, network in
            let (a, b) = (try network.machine("a", Self.theirs), try network.machine("b", Self.mine))
            try wait(for: "b to be listed") { try a.nearbyNames() == ["b"] }
            for (words, status) in [(["invite", "b"], 1), (["invite", "b", "n.txt"], 0)]
                as [([String], Int32)]
            {
                try Self.expectStrangers(a, b)
                let (offer, code) = try a.offer(words)
                try wait(for: "the invitation") { try b.json("status")["invitations"] != [] }
                #expect(
                    try b.attempt("accept", code, "--guest").status == status
                        && offer.finish().status == status)
            }
            try world.expect(Self.mine.merging(["Shared/a/n.txt": trip]) { $1 }, on: [b])
        }
    }

    @Test(.needs("tmux"), arguments: [true, false]) func aTerminalAsksBeforeMerging(isWatching: Bool)
        async throws
    {
        try await World.run { world in
            let (a, b) = try Self.strangers(in: world, isWatching: isWatching)
            for (key, status) in [("Enter", 1), ("C-c", 1), ("y", 0)] as [(String, Int32)] {
                let (offer, code) = try a.offer()
                let window = try Window(on: b, "notefolder pair \(code) --address \(a.address)")
                try window.expect("Merge this folder with a's? [y/N]")
                try Self.expectStrangers(a, b)
                if key == "y" { try window.enter(key) } else { try window.press(key) }
                try window.expect("[ended with \(key == "C-c" ? 130 : status)]")
                #expect(try offer.finish().status == status)
            }
            try world.expect(Self.mine.merging(Self.theirs) { $1 })
        }
    }

    @Test(.needs("tmux")) func deletedNotesAreAskedAboutToo() async throws {
        try await World.run { world in
            let (a, b) = try Self.strangers(in: world)
            try b.expectVersions(1, of: "diary.txt")
            try b.remove("diary.txt")
            try wait(for: "the deletion") { try b.json("trash")["notes"] != [] }
            let window = try Window(on: b, "notefolder pair \(a.offer().code) --address \(a.address)")
            #expect(try window.expect("[y/N]", "[ended with") == "[y/N]")
        }
    }

    @Test(.needs("tmux"), arguments: ["--yes", "one note", "empty folder"])
    func nothingIsAskedWithoutNeed(reason: String) async throws {
        try await World.run { world in
            let a = try world.machine("a", Self.theirs)
            let b = try world.machine("b", reason == "empty folder" ? [:] : Self.mine)
            let code = try a.offer(reason == "one note" ? ["share", "n.txt"] : ["pair"]).code
            let window = try Window(
                on: b, "notefolder pair \(code) --address \(a.address) \(reason == "--yes" ? reason : "")")
            #expect(try window.expect("[y/N]", "[ended with 0]") == "[ended with 0]")
        }
    }
}

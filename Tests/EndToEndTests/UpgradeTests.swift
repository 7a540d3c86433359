import Basics
import Foundation
import SyncCore
import Testing

private let released = ProcessInfo.processInfo.environment["NOTEFOLDER_RELEASED"].map { Path(Bytes($0)) }

/// This build beside the released one, which `Config/released` provides.
@Suite(
    .enabled(
        if: released != nil || ProcessInfo.processInfo.environment["CI"] == "true",
        "Set NOTEFOLDER_RELEASED=$(Config/released)"))
struct UpgradeTests {
    private static let entries = ["## Roof\nDecision:\nYes.\n", "## Hay\nDecision:\nNo.\n"]

    private func old(_ name: String, _ files: [String: String] = [:], in world: World) throws -> Computer {
        let machine = try world.machine(name, files, start: false)
        machine.binary = try #require(released)
        try machine.start()
        return machine
    }

    private func upgrade(_ machine: Computer) throws {
        try machine.stop()
        machine.binary = Computer.binary
        try machine.start()
    }

    @Test(arguments: [["pair"], ["share", "n.txt"]]) func theReleasedVersionLearnsOfARelayOnceUpgraded(
        offer: [String]
    )
        async throws
    {
        try await World.run { world in
            let (relay, a) = try (Relay(in: world), world.machine("a", ["n.txt": "one\n"]))
            let b = try old("b", in: world)
            try a.run("relay", "use", relay.address)
            let (offered, code) = try a.offer(offer)
            try b.run("pair", code, "--address", a.address)
            try offered.finish().succeeding()
            try a.append("n.txt", "two\n")
            try b.expectArrival(offer == ["pair"] ? "n.txt" : "Shared/a/n.txt", "one\ntwo\n")
            #expect(!b.log.contains("Cannot sync") && !b.log.contains("efused"))
            try upgrade(b)
            try wait(for: "b to reach the relay") {
                try b.json("relay")["relays"].array?.first?["connected"] == true
            }
        }
    }

    @Test(arguments: [["pair"], ["share", "n.txt"]]) func theReleasedVersionGetsTypingAsSaves(offer: [String])
        async throws
    {
        try await World.run { world in
            let (a, b) = try (world.machine("a", ["n.txt": "one\n"]), old("b", in: world))
            let (offering, code) = try a.offer(offer)
            try b.run("pair", code, "--address", a.address)
            try offering.finish().succeeding()
            let copy = offer == ["pair"] ? "n.txt" : "Shared/a/n.txt"
            try world.expect([copy: "one\n"], on: [b])
            let plugin = try Plugin.opening(on: a)
            try plugin.call("cursor", ["ranges": []])
            try plugin.call("edit", plugin.edit("x ", at: TextPosition()))
            try world.expect([copy: "x one\n"], on: [b])
            try b.append(copy, "two\n")
            #expect(
                try plugin.next { $0["method"] == "edit" }["params"]["delta"].array?.first?["replacement"]
                    == "two\n")
            #expect(!b.log.contains("Refused"))
        }
    }

    @Test func aMixedGroupSyncsAndMovesOnWithItsLastMember() async throws {
        try await World.run { world in
            let (a, b) = (
                try old("a", ["n.txt": trip, "log.md": "# Log\n"], in: world), try world.machine("b")
            )
            try a.pair(with: b)
            try world.expect(["n.txt": trip, "log.md": "# Log\n"])
            #expect(try b.json("status")["format"] == 1 && b.json("status")["awaited"] == ["a"])

            // A guess on the newer machine must not upset the older.
            try a.append("n.txt", "Lock the door.\n")
            try b.expectArrival("n.txt", trip + "Lock the door.\n")
            try b.edit("n.txt", "Lock the door.\n", "")
            try wait(for: "the guess") { try b.json("status")["review"] == 1 }
            try world.expect(["n.txt": trip, "log.md": "# Log\n"])
            try b.run("sync")
            #expect(try a.json("status")["problems"] == [] && !a.log.contains("Refused"))

            try upgrade(a)
            try wait(for: "format 2 and the guess") {
                try [a, b].allSatisfy {
                    try $0.json("status")["format"] == 2 && $0.json("status")["review"] == 1
                }
            }
            try world.apart {
                for (machine, entry) in zip([a, b], Self.entries) { try machine.append("log.md", entry) }
            }
            let whole = [Self.entries, Self.entries.reversed()].map { Bytes("# Log\n" + $0.joined()) }
            try world.agree { whole.contains($0["log.md"] ?? []) }
        }
    }

    @Test func whatWasMergedUnderFormat1ReadsAsBefore() async throws {
        try await World.run { world in
            let (a, b) = (try old("a", ["n.txt": trip], in: world), try old("b", in: world))
            try a.pair(with: b)
            try world.expect(["n.txt": trip])
            try world.apart {
                try a.write("n.txt", trip.replacing("two", with: "three") + Self.entries[0])
                try b.write("n.txt", trip.replacing("two", with: "four") + Self.entries[1])
            }
            let tree = try world.agree {
                $0["n.txt"].map { $0.contains(Bytes("Hay")) && $0.contains(Bytes("Roof")) } == true
            }
            func answers() throws -> [JSON] {
                let places = try a.json("conflicts")["conflicts"].array?.flatMap {
                    [$0["firstLine"], $0["lastLine"]]
                }
                let versions = try (a.json("log", "n.txt")["versions"].array ?? []).flatMap { version in
                    ["id", "author", "time", "path", "message"].map { version[$0] }
                }
                return try [.array(versions), a.json("blame", "n.txt"), a.json("show", "n.txt")]
                    + (places ?? [])
            }
            let before = try answers()
            try [a, b].forEach(upgrade)
            try a.run("sync")
            #expect(try answers() == before && before.count > 3 && a.tree == tree && b.tree == tree)
        }
    }

    @Test func anOlderGuestAndAnOlderOwnerKeepWorking() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let other = try old("o", ["own.txt": "mine\n"], in: world)
            try a.pair(with: other, offering: ["share", "n.txt"])
            try other.pair(with: b, offering: ["share", "own.txt"])
            try other.expectArrival("Shared/a/n.txt", trip)
            try b.expectArrival("Shared/o/own.txt", "mine\n")
            try b.append("n.txt", "From b.\n")
            try b.append("Shared/o/own.txt", "From b.\n")
            try world.expect(
                ["Shared/a/n.txt": trip + "From b.\n", "own.txt": "mine\nFrom b.\n"], on: [other])
            #expect(try a.json("status")["awaited"] == ["o"] && !other.log.contains("Refused"))
        }
    }

    @Test func anOlderMachineIsToldThatItCannotJoinANewerHistory() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try wait(for: "format 2") { try a.json("status")["format"] == 2 }
            try a.append("n.txt", "More.\n")
            try b.expectArrival("n.txt", trip + "More.\n")
            let late = try old("late", in: world)
            let refused = try late.attempt("pair", a.offer().code, "--address", a.address)
            #expect(refused.status == 1 && refused.errors.contains("Update notefolder here"))
            #expect(try a.json("peers")["peers"].array?.count == 1 && late.tree.isEmpty)
        }
    }
}

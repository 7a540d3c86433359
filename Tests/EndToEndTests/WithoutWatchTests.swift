import Basics
import Foundation
import Testing

struct WithoutWatchTests {
    @Test func statusSetsNothingUpAndOtherCommandsNeedAFolder() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip], start: false)
            for command in ["status", "list", "sync"] {
                #expect(try a.attempt(command).isRefusal("notefolder watch"))
            }
            #expect(try a.inside("find . -mindepth 1 | sort") == "./Notes\n./Notes/n.txt\n./run\n")
        }
    }

    @Test func twoCommandsPairAndExchangeNotes() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["n.txt": trip]), try world.machine("b"))
            for machine in [a, b] { try machine.stop() }
            // A path that was a notes folder before is set up afresh by joining.
            try b.inside("rm -r Notes")
            let (offer, code) = try a.offer()
            #expect(try a.json("status")["watching"] == false && a.json("list")["notes"].array?.count == 1)
            #expect(try b.json("pair", code, "--address", a.address)["name"] == "a")
            try offer.finish().succeeding()
            try world.expect(["n.txt": trip])
            try b.append("n.txt", "Later.\n")
            #expect(try b.attempt("sync").isRefusal("a: ", "notefolder watch"))
            try a.start()
            #expect(try b.json("sync")["peers"] == ["a"])
            #expect(try a.read("n.txt") == trip + "Later.\n")
        }
    }

    @Test func syncNamesWhoIsMissingAndGivesUpOnAFrozenPeer() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let c = try world.machine("c")
            try a.pair(with: c)
            try world.expect(["n.txt": trip])
            try c.stop()
            let reply = try a.json("sync")
            #expect(reply["peers"] == ["b"] && reply["unreachable"] == ["c"])
            b.watch?.signal(SIGSTOP)
            let late = try a.attempt("sync", "--timeout", "1")
            #expect(late.status == 1 && late.errors.contains("before b was in sync"), "\(late.errors)")
        }
    }

    @Test func aBadCodeCreatesNoFolder() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            a.folder = a.home / "New"
            #expect(try a.begin(["pair", "nonsense"] + a.networkOptions).finish().status != 0)
            #expect(TestFiles.info(a.folder) == nil)
        }
    }

    @Test func commandsAtOnceTakeTurnsAndWatchWaitsForThem() async throws {
        try await World.run { world in
            let a = try world.machine("a")
            try a.stop()
            let commands = try (0..<6).map { try a.begin(["new", "Note \($0)"]) }
            try a.start()
            for command in commands { try command.finish().succeeding() }
            #expect(try a.json("list")["notes"].array?.count == 6)
        }
    }

    @Test func watchSaysWhatItWaitsForAndCanBeStoppedMeanwhile() async throws {
        try await World.run { world in
            let a = try world.machine("a")
            try a.stop()
            let offer = try a.offer().offer
            let watch = try a.begin(["watch"] + a.networkOptions)
            try watch.expectOutput("Waiting for another")
            watch.signal(SIGINT)
            #expect(try watch.finish().status == 0)
            offer.kill()
            try a.start()
        }
    }

    @Test func pausesAddressesAndVisibilityOutlastTheProcess() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try a.stop()
            try a.run("pause")
            try a.run("visible", "off")
            try a.run("peers", "address", "b", "localhost:\(b.port)")
            #expect(try a.json("status")["paused"] == true && a.attempt("sync").isRefusal("resume"))
            #expect(try a.attempt("decline").isRefusal("notefolder watch"))
            try b.append("n.txt", "Later.\n")
            try a.start()
            let peer = try #require(a.json("peers")["peers"].array?.first)
            #expect(peer["connected"] == false && peer["addresses"].array?.first == "localhost:\(b.port)")
            #expect(try a.read(Computer.config).contains("\"visible\": false"))
            try a.run("resume")
            try world.expect(["n.txt": trip + "Later.\n"])
        }
    }
}

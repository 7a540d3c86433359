import Basics
import Foundation
import Testing

/// The note that most tests start from.
let trip = "Trip\n\nBook the train.\nPack two jumpers.\nWater the plants.\n"

struct MainJobTests {
    @Test func notesAreCreatedEditedAndDeletedFromEitherSide() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["trip.txt": trip])
            try b.write("work/2026/plan.md", "# Plan\n")
            try a.edit("trip.txt", "two", "three")
            try world.expect([
                "trip.txt": trip.replacing("two", with: "three"), "work/2026/plan.md": "# Plan\n",
            ])
            try b.remove("trip.txt")
            try a.rename("work/2026/plan.md", to: "done/plan.md")
            try world.expect(["done/plan.md": "# Plan\n"])
            try a.expectLog("trip.txt")
        }
    }

    @Test func editsMadeWhileStoppedMerge() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try world.apart {
                try a.edit("n.txt", "Pack", "Bring")
                try b.edit("n.txt", "jumpers", "coats")
                try b.append("n.txt", "Lock the door.\n")
            }
            try world.expect([
                "n.txt": "Trip\n\nBook the train.\nBring two coats.\nWater the plants.\nLock the door.\n"
            ])
        }
    }

    @Test func aThirdMachinePairsWithEither() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let c = try world.machine("c", ["own.txt": "mine\n"])
            try b.pair(with: c)
            try world.expect(["n.txt": trip, "own.txt": "mine\n"])
            try c.append("n.txt", "From c.\n")
            try world.expect(["n.txt": trip + "From c.\n", "own.txt": "mine\n"])
            #expect(try Set(a.json("peers")["peers"].array?.map { $0["name"].text } ?? []) == ["b", "c"])
        }
    }

    @Test func thePrintedCommandPairsASecondFolderOfOneUser() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            let offer = try a.begin(["pair"])
            try offer.expectOutput("Waiting")
            let command = try #require(offer.output.split(separator: "\n").first { $0.contains("--address") })
            let b = try world.machine("b", start: false)
            (b.environment, b.folder) = (a.environment, a.home / "Second notes")
            let options = b.networkOptions.joined(separator: " ")
            let joined = try a.shell("\(command) --folder ~/'Second notes' --name b \(options)").succeeding()
            #expect(
                joined.lines == ["Paired with a.", "To start syncing, run: notefolder watch '\(b.folder)'"])
            #expect(try offer.finish().succeeding().lines.last == "Paired with b.")
            try b.start()
            try world.expect(["n.txt": trip])

            let unclear = try a.spawn([Computer.binary, "status"]).finish()
            #expect(unclear.status == 1)
            #expect(unclear.errors.contains("\(a.folder)") && unclear.errors.contains("\(b.folder)"))
        }
    }

    @Test func pauseHoldsChangesAndSyncWorksWithoutWatch() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            #expect(try a.run("pause").output.hasPrefix("Paused."))
            #expect(try a.run("status").output.contains("notefolder resume"))
            try a.append("n.txt", "While paused.\n")
            try a.expectVersions(2, of: "n.txt")
            #expect(try b.read("n.txt") == trip)
            #expect(try a.json("resume")["paused"] == false)
            try world.expect(["n.txt": trip + "While paused.\n"])

            try b.stop()
            try b.write("m.txt", "offline\n")
            #expect(try b.run("sync", "--timeout", "50").lines == ["In sync with a."])
            try a.expectArrival("m.txt", "offline\n")
            try a.stop()
            let alone = try b.attempt("sync", "--timeout", "20")
            #expect(alone.status == 1 && alone.output.isEmpty && !alone.errors.isEmpty)
        }
    }

    @Test(arguments: [SIGINT, SIGTERM]) func aSignalStopsWatchCleanly(signal: Int32) async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            #expect(try a.stop(signal)?.status == 0)
            let status = try a.json("status")
            #expect(status["watching"] == false && status["notes"] == 1)
        }
    }
}

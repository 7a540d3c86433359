import Basics
import Foundation
import Testing

/// What happens to a folder that is moved, copied, or loses part of itself.
struct IdentityTests {
    @Test(arguments: [
        "rm history.db*", "echo nonsense > history.db; rm -f history.db-*",
        "yes damage | dd of=history.db bs=1024 seek=8 count=24 conv=notrunc iflag=fullblock 2> /dev/null",
    ])
    func aLostHistoryIsRefilledAndDoublesNothing(damage: String) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try b.append("n.txt", "Second.\n")
            try a.expectVersions(2, of: "n.txt")
            let id = try a.json("list")["notes"].array?.first?["id"]
            try a.stop()
            try a.inside("cd Notes/.notefolder; " + damage)
            try b.edit("n.txt", "train", "bus")
            try a.start()
            try world.expect(["n.txt": trip.replacing("train", with: "bus") + "Second.\n"])
            try a.expectLog("history.db was")
            #expect(try a.json("list")["notes"].array?.map { $0["id"] } == [id ?? .null])
            #expect(try a.json("log", "n.txt")["versions"].array?.count ?? 0 >= 3)
            #expect(try a.inside("ls Notes/.notefolder").contains("damaged") == !damage.hasPrefix("rm"))
        }
    }

    @Test(arguments: [
        ("rm history.db*", "missing"), ("yes | head -c 9999 | tee history.db-wal > history.db", "damaged"),
    ])
    func aHistoryThatIsLostUnderWatchIsRefilled(damage: String, report: String) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try wait(for: "the sidecar") { a.size(".notefolder/notes/n.txt.json") != nil }
            try a.inside("cd Notes/.notefolder; " + damage)
            try a.expectLog("history.db was " + report)
            try b.append("n.txt", "Later.\n")
            try world.expect(["n.txt": trip + "Later.\n"])
        }
    }

    @Test func aMovedFolderStaysTheSameMachine() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try a.stop()
            try a.inside("mv Notes Moved")
            a.folder = a.home / "Moved"
            try a.start()
            try b.append("n.txt", "Later.\n")
            try world.expect(["n.txt": trip + "Later.\n"])
            let implied = try a.spawn([Computer.binary, "status", "--json"]).finish().succeeding()
            #expect(try JSON(parsing: implied.bytes)["folder"] == JSON(a.folder))
        }
    }

    @Test func aCopyWithoutTheKeyIsUnpairedUntilItPairs() async throws {
        try await World.run { world in
            let (a, _) = try world.couple(["n.txt": trip])
            let c = try world.machine("c", start: false)
            try a.stop()
            try world.execute("cp", "-a", a.folder, c.home)
            try a.start()
            try c.start()
            try c.expectLog("new, unpaired machine")
            #expect(try c.json("status")["peers"] == [] && c.json("status")["id"] != a.json("status")["id"])
            try c.append("n.txt", "From the copy.\n")
            try a.pair(with: c)
            try world.expect(["n.txt": trip + "From the copy.\n"])
        }
    }

    @Test func twoCopiesWithOneKeyAreReported() async throws {
        try await World.run { world in
            let (a, twin) = (try world.machine("a", ["n.txt": trip]), try world.machine("twin", start: false))
            try a.stop()
            try world.execute("cp", "-a", a.folder, twin.home)
            twin.environment = a.environment
            for machine in [a, twin] { try machine.start() }
            try twin.expectLog("same key")
            try a.expectProblem("same key")
        }
    }

    @Test func aFolderThatGoesAwayWaitsAndResumes() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip, "k.txt": "keep\n"])
            try a.inside("mv Notes Away; mkdir Notes")
            try a.expectProblem("deletes nothing")
            try b.append("n.txt", "Meanwhile.\n")
            #expect(try a.attempt("list").isRefusal("Mount it"))
            try a.stop()
            try a.start()
            try a.expectProblem("deletes nothing")
            #expect(try a.inside("ls -A Notes") == "")
            try a.inside("rmdir Notes; mv Away Notes")
            try world.expect(["n.txt": trip + "Meanwhile.\n", "k.txt": "keep\n"])
            try a.expectNoProblems()
        }
    }

    @Test func anotherFolderInItsPlaceIsLeftAlone() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let other = try world.machine("other", ["else.txt": "else\n"])
            try other.stop()
            let marker = try other.read(".notefolder/folder.json")
            try a.inside("mv Notes Away; mv '\(other.folder)' Notes")
            try a.expectProblem("taken the place")
            #expect(try a.read(".notefolder/folder.json") == marker)
            try b.append("n.txt", "Meanwhile.\n")
            try a.inside("mv Notes Other; mv Away Notes")
            try world.expect(["n.txt": trip + "Meanwhile.\n"], on: [a, b])
        }
    }

    @Test func notesThatLostTheirPrivateDirectoryStartAnew() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try a.inside("mv Notes/.notefolder gone")
            try a.expectLog("new, unpaired machine")
            #expect(try a.json("status")["peers"] == [])
            try b.append("n.txt", "Later.\n")
            try a.pair(with: b)
            try world.expect(["n.txt": trip + "Later.\n"])
        }
    }

    @Test(.needs("git")) func thePrivateDirectoryKeepsItselfOutOfGit() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            try a.expectLog("notefolder pair")
            #expect(try a.inside("cd Notes; git init -q; git status --porcelain -uall") == "?? n.txt\n")
        }
    }
}

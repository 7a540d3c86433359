import Basics
import Testing

struct PurgeTests {
    /// Short enough to be stored uncompressed, so that a search of the files finds them.
    private static let traces = ["first-secret", "second-secret", "Secret-Title", "secret-name"]

    private func traces(on machine: Computer) throws -> [String] {
        try PurgeTests.traces.filter {
            try machine.shell("grep -rqaF \($0) . || find . | grep -qF \($0)").status == 0
        }
    }

    private func prepare(_ world: World) throws -> (Computer, Computer) {
        let (a, b) = try world.couple(["secret-name.txt": "first-secret\n", "k.txt": "keep\n"])
        try b.append("secret-name.txt", "second-secret\n")
        try b.run("title", "secret-name.txt", "Secret-Title")
        try b.run("sync")
        for machine in [a, b] { #expect(try traces(on: machine) == PurgeTests.traces) }
        return (a, b)
    }

    @Test(arguments: [false, true]) func aPurgeLeavesNoTraceEvenOnAMachineThatReturns(fromTrash: Bool)
        async throws
    {
        try await World.run { world in
            let (a, b) = try prepare(world)
            try b.stop()
            if fromTrash {
                try a.remove("secret-name.txt")
                try wait(for: "the deletion") { try a.json("trash")["notes"] != [] }
            }
            try a.run("purge", "secret-name.txt", "--yes")
            try b.start()
            try a.pair(with: world.machine("c"))
            try world.expect(["k.txt": "keep\n"])
            for machine in world.machines {
                try wait(for: "\(machine.name) to lose \((try? traces(on: machine)) ?? [])") {
                    try traces(on: machine).isEmpty
                }
                #expect(try machine.json("trash")["notes"] == [])
            }
        }
    }

    @Test(.needs("sqlite3")) func aReaderOfTheDatabaseOnlyDelaysTheErasing() async throws {
        try await World.run { world in
            let (a, b) = try prepare(world)
            let script = """
                { echo 'BEGIN; SELECT count(*) FROM log;'; until [ -e done ]; do sleep 0.1; done; } |
                sqlite3 -readonly Notes/.notefolder/history.db
                """
            let reader = try a.spawn(["sh", "-c", script])
            try reader.expectOutput("\n")
            try a.run("purge", "secret-name.txt", "--yes")
            try a.expectProblem("another program is reading")
            try b.append("k.txt", "More.\n")
            try world.expect(["k.txt": "keep\nMore.\n"])
            #expect(try !traces(on: a).isEmpty)
            try a.inside("touch done")
            try a.expectNoProblems()
            #expect(try traces(on: a) == [])
        }
    }

    @Test func aFailureToRewriteTheDatabaseStopsNoSyncing() async throws {
        try await World.run { world in
            let (a, b) = try prepare(world)
            try a.inside("mkdir Notes/.notefolder/history.db-copy")
            try a.run("purge", "secret-name.txt", "--yes")
            try a.expectProblem("Purged text is still")
            try b.append("k.txt", "More.\n")
            try world.expect(["k.txt": "keep\nMore.\n"])
            try a.stop()
            #expect(a.problems.contains("Purged text is still"))
            try a.inside("rmdir Notes/.notefolder/history.db-copy")
            try a.start()
            try a.expectNoProblems()
            #expect(try traces(on: a) == [])
        }
    }

    @Test(arguments: [false, true]) func aFileThatWasEditedMeanwhileIsKeptAsANewNote(underWatch: Bool)
        async throws
    {
        try await World.run { world in
            let (a, b) = try prepare(world)
            let former = try b.entry("secret-name.txt").id
            if underWatch { try b.run("pause") } else { try b.stop() }
            try a.run("purge", "secret-name.txt", "--yes")
            try b.write("secret-name.txt", "second-secret\nwritten since\n")
            if underWatch {
                try b.expectVersions(3, of: "secret-name.txt")
                try b.run("resume")
            } else {
                try b.start()
            }
            try world.expect(["k.txt": "keep\n", "secret-name.txt": "second-secret\nwritten since\n"])
            for machine in [a, b] {
                try machine.expectVersions(1, of: "secret-name.txt")
                #expect(try machine.entry("secret-name.txt").id != former)
                try wait(for: "the erased line to go") { try !traces(on: machine).contains("first-secret") }
            }
        }
    }
}

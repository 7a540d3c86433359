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

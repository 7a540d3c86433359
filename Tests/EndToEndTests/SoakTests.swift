import Basics
import Foundation
import Testing

struct SoakTests {
    /// What a process holds.
    private struct Usage: CustomStringConvertible {
        let residentKiB: Int
        let descriptors: Int
        let watches: Int

        init(of machine: Computer) throws {
            let process = Path(Bytes("/proc/\(try #require(machine.watch).pid)"))
            func lines(_ file: Path) -> [Substring] {
                ((try? String(contentsOfFile: "\(file)", encoding: .utf8)) ?? "").split(separator: "\n")
            }
            residentKiB = try Int(machine.memoryMiB("RssAnon") * 1024)
            let open = TestFiles.names(in: process / "fd")
            descriptors = open.count
            watches = open.flatMap { lines(process / "fdinfo" / $0) }.count { $0.hasPrefix("inotify") }
        }

        var description: String {
            "\(residentKiB) KiB of heap, \(descriptors) descriptors, \(watches) watches"
        }
    }

    /// `NOTEFOLDER_SOAK_SECONDS=600 swift test --filter SoakTests` runs it for ten minutes.
    @Test func memoryAndDescriptorsStayFlat() async throws {
        let seconds =
            ProcessInfo.processInfo.environment["NOTEFOLDER_SOAK_SECONDS"].flatMap(Double.init) ?? 12
        try await World.run { world in
            let names = (0..<20).map { "n\($0).txt" }
            let (a, b) = try world.couple(SoakTests.files(names) { "\($0)\n\(trip)" })
            try b.configure(["hook": ["true"]])
            var round = 0
            func work(for seconds: Double) throws -> [Usage] {
                let end = ContinuousClock.now + .seconds(seconds)
                repeat {
                    round += 1
                    try churn(round, names: names, on: round.isMultiple(of: 2) ? (a, b) : (b, a))
                } while ContinuousClock.now < end
                for machine in [a, b] { try machine.run("sync") }
                return try [a, b].map(Usage.init)
            }
            let early = try work(for: seconds / 4)
            let late = try work(for: seconds * 3 / 4)
            print("After \(round) rounds: \(late). After the first quarter of the time: \(early).")
            for (before, after) in zip(early, late) {
                #expect(after.descriptors <= before.descriptors + 2 && after.watches <= before.watches + 8)
                #expect(after.residentKiB <= before.residentKiB * 3 / 2 + 4096)
            }
        }
    }

    /// With enough resting notes that a minute's deletions are not held as a mass deletion.
    private static func files(_ names: [String], _ text: (String) -> String) -> [String: String] {
        let resting = (0..<100).map { ("rest/\($0).txt", "Resting \($0)\n") }
        return Dictionary(uniqueKeysWithValues: names.map { ($0, text($0)) } + resting)
    }

    /// Edits, a directory that comes and goes, commands and a new link.
    private func churn(_ round: Int, names: [String], on machines: (Computer, Computer)) throws {
        let (writer, reader) = machines
        let text = { (name: String) in "\(name)\n\(trip)Round \(round).\n" }
        for name in names {
            _ = try writer.read(name)
            try writer.write(name, text(name))
        }
        try writer.write("d\(round)/passing.txt", "Round \(round)\n")
        try wait(for: "the new note") { reader.size("d\(round)/passing.txt") != nil }
        try writer.rename("d\(round)", to: "e\(round)")
        try wait(for: "the rename") { reader.size("e\(round)/passing.txt") != nil }
        try writer.inside("rm -r Notes/e\(round)")
        try reader.run("log", names[0])
        for command in ["pause", "resume"] { try reader.run(command) }
        try writer.world.expect(SoakTests.files(names, text))
    }
}

import Basics
import Foundation
import Posix
import Testing

private let folderSizes = (ProcessInfo.processInfo.environment["NOTEFOLDER_BENCH"] ?? "")
    .split(separator: " ").compactMap { Int($0) }

/// What `Config/bench` runs. They print figures, and fail only if something arrives wrong.
@Suite(.serialized, .enabled(if: !folderSizes.isEmpty, "Run by Config/bench"))
struct Benchmarks {
    @Test(arguments: folderSizes) func scale(notes: Int) async throws {
        try await World.run { world in
            var text = prose(bytes: 10_000, seed: 0)
            let (a, b) = try world.couple(["n.txt": text.asText])
            var waiting = (0..<notes).map { "bulk/\($0 / 100)/\($0).txt" }
            for (seed, path) in waiting.enumerated() {
                try TestFiles.write(a.home / path, prose(bytes: 2000, seed: seed))
            }
            try world.execute("sync")
            let copy = try millis { try a.inside("cp -r bulk copy && sync -f .") }
            let first = try millis {
                try a.inside("mv bulk Notes")
                try poll(every: 0.02) {
                    while let path = waiting.last, b.size(path) != nil { waiting.removeLast() }
                    return waiting.isEmpty
                }
            }
            try rest(a, b)
            let delays = try (0..<40).map { _ in try save(&text, from: a, to: b) }
            try rest(a, b)
            let memory = try b.memoryMiB("VmRSS")
            try a.stop()
            text += Bytes("written while stopped\n")
            try a.write("n.txt", text)
            let restart = try millis {
                try a.launch()
                try poll { b.size("n.txt") == text.count }
            }
            #expect(try Bytes(b.read("n.txt")) == text)
            report(
                "\(notes) notes",
                [
                    ("plain copy, ms", copy), ("first sync, ms", first),
                    ("save, median ms", delays.sorted()[20]),
                    ("restart, ms", restart), ("idle memory, MiB", memory),
                ])
        }
    }

    @Test func savesPassALargeAttachment() async throws {
        try await World.run { world in
            var text = prose(bytes: 10_000, seed: 0)
            let (a, b) = try world.couple(["n.txt": text.asText])
            try a.inside("head -c 1G /dev/urandom >talk.ogg && sync -f .")
            var delays: [Double] = []
            let whole = try millis {
                try a.inside("mv talk.ogg Notes")
                repeat { delays.append(try save(&text, from: a, to: b)) } while b.size("talk.ogg") == nil
            }
            try world.execute("cmp", a.folder / "talk.ogg", b.folder / "talk.ogg")
            delays.sort()
            report(
                "1 GiB attachment, \(delays.count) saves",
                [
                    ("transfer, ms", whole), ("save, median ms", delays[delays.count / 2]),
                    ("save, slowest ms", delays[delays.count - 1]),
                    ("sender's peak memory, MiB", try a.memoryMiB("VmHWM")),
                    ("receiver's peak memory, MiB", try b.memoryMiB("VmHWM")),
                ])
        }
    }

    @Test func aLongHistoryAnswers() async throws {
        try await World.run { world in
            var text = prose(bytes: 10_000, seed: 0)
            let (a, b) = try world.couple(["n.txt": text.asText])
            let delays = try (1..<10_000).map { _ in try save(&text, from: a, to: b, pausing: 0) }
            let versions = try b.expectVersions(10_000, of: "n.txt")
            var figures = [
                ("saves 10 to 110, median ms", delays[10..<110].sorted()[50]),
                ("last 100 saves, median ms", delays.suffix(100).sorted()[50]),
            ]
            // With no `watch`, each command has to load the history first.
            try b.stop()
            let commands = [["log"], ["show", "--at", versions[5000]], ["blame"]]
            for (machine, command) in [a, b].flatMap({ machine in commands.map { (machine, $0) } }) {
                let times = try (0..<5).map { _ in
                    try millis {
                        let job = try machine.begin(command + ["n.txt"])
                        try poll { !job.isRunning }
                        try job.finish().succeeding()
                    }
                }
                figures.append(
                    ("\(command[0])\(machine === b ? ", no watch" : ""), median ms", times.sorted()[2]))
            }
            report("10,000 saves", figures)
        }
    }
}

private let vocabulary: [Bytes] = (0..<4096).map { seed in
    var letters = SeededRandom(seed: seed)
    return (0...1 + letters.next() % 7).map { _ in 0x61 + UInt8(letters.next() % 26) }
}

/// Lines of twelve words, from a vocabulary in which a few are common.
private func prose(bytes: Int, seed: Int) -> Bytes {
    var (random, text) = (SeededRandom(seed: seed), Bytes())
    while text.count < bytes {
        for column in 1...12 {
            text += vocabulary[Int(random.next() % (1 << (1 + random.next() % 12)))]
            text.append(column == 12 ? 0x0A : 0x20)
        }
    }
    return text
}

/// Adds a word, and returns the milliseconds from the save until the other machine's file has it.
private func save(_ text: inout Bytes, from a: Computer, to b: Computer, pausing: Double = 0.1) throws
    -> Double
{
    let gap = text[(text.count * 7919 % (text.count - 100))...].firstIndex(of: 0x20) ?? 0
    text.insert(contentsOf: " w\(text.count)".utf8, at: gap)
    defer { Thread.sleep(forTimeInterval: pausing) }
    return try millis {
        try a.write("n.txt", text)
        try poll { b.size("n.txt") == text.count }
    }
}

/// Waits until neither machine has written to its store for three seconds.
private func rest(_ machines: Computer...) throws {
    var times: [Int64?] = []
    try poll(every: 3) {
        let before = times
        times = machines.map { TestFiles.info($0.folder / ".notefolder/history.db-wal")?.modifiedNanos }
        return times == before
    }
}

private func poll(every seconds: Double = 0.0002, until condition: () throws -> Bool) throws {
    let deadline = ContinuousClock.now + .seconds(600)
    while try !condition() {
        guard ContinuousClock.now < deadline else { throw Failure("The benchmark is stuck.") }
        usleep(UInt32(seconds * 1_000_000))
    }
}

private func millis(_ work: () throws -> Void) rethrows -> Double {
    try ContinuousClock().measure(work) / .milliseconds(1)
}

private func report(_ title: String, _ rows: [(String, Double)]) {
    let lines = rows.map {
        "  " + $0.padding(toLength: 32, withPad: " ", startingAt: 0) + String(format: "%10.1f", $1)
    }
    print(([title] + lines).joined(separator: "\n"))
}

import Basics
import Foundation
import Posix
import SyncCore
import Testing

private let folderSizes = (ProcessInfo.processInfo.environment["NOTEFOLDER_BENCH"] ?? "")
    .split(separator: " ").compactMap { Int($0) }

private let traces = ProcessInfo.processInfo.environment["NOTEFOLDER_DATA"]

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

    @Test(arguments: Set(folderSizes + [1000, 100_000]).sorted()) func aGuestOf100Notes(among notes: Int)
        async throws
    {
        try await World.run { world in
            let (a, guest) = try (world.machine("a", start: false), world.machine("g"))
            for seed in 0..<notes {
                try a.write("d\(seed / 100)/\(seed).txt", prose(bytes: 2000, seed: seed))
            }
            try a.launch()
            try poll(every: 0.1) { a.log.contains("Found") }
            try rest(a)
            let first = try millis {
                try a.pair(with: guest, offering: ["share", "d0"])
                try poll { (0..<100).allSatisfy { guest.size("Shared/a/d0/\($0).txt") != nil } }
            }
            try guest.stop()
            for seed in [7] + (100..<1000) { try a.append("d\(seed / 100)/\(seed).txt", "one more line\n") }
            try rest(a)
            let owner = [try #require(a.watch)]
            let before = try processorMillis(of: owner)
            let catchUp = try millis {
                try guest.launch()
                try poll { guest.size("Shared/a/d0/7.txt") == a.size("d0/7.txt") }
            }
            report(
                "A guest of 100 notes among \(notes)",
                [
                    ("pairing and first sync, ms", first), ("start and catch-up, ms", catchUp),
                    ("its processor time at the owner, ms", try processorMillis(of: owner) - before),
                ])
        }
    }

    @Test(.needs("rclone", "/usr/sbin/apache2")) func aFirstUploadBesideRclone() async throws {
        try await World.run { world in
            let server = try StorageServer(.apache, in: world)
            let a = try world.machine("a", start: false)
            for seed in 0..<10_000 {
                try a.write("\(seed / 100)/\(seed).txt", prose(bytes: 2000, seed: seed))
            }
            try a.start()
            try a.run("list")
            server.admit(a)
            let ours = try millis { try a.run("mailbox", "add", "\(server.origin)/ours") }
            let requests = server.requests.count
            let password = try world.execute("rclone", "obscure", StorageServer.credentials.password).lines[0]
            let theirs = try millis {
                try a.spawn([
                    "rclone", "sync", a.folder, ":webdav:theirs", "--exclude", ".notefolder/**", "--config",
                    "/dev/null",
                    "--webdav-url", server.origin, "--webdav-user", StorageServer.credentials.user,
                    "--webdav-pass", password,
                ]).finish(seconds: 900).succeeding()
            }
            report(
                "A first upload of 10,000 notes to WebDAV",
                [
                    ("ms", ours), ("requests", Double(requests)), ("rclone sync, ms", theirs),
                    ("its requests", Double(server.requests.count - requests)),
                ])
        }
    }

    /// Every twentieth save is posted at once, which makes many more segments than `watch` would at this speed.
    @Test func aMailboxAfterManySaves() async throws {
        try await World.run { world in
            let texts = (0..<100).map { prose(bytes: 2000, seed: $0).asText }
            let a = try world.machine(
                "a", Dictionary(uniqueKeysWithValues: texts.enumerated().map { ("\($0).txt", $1) }))
            let box = world.root / "box"
            try a.run("mailbox", "add", box)
            var (random, most) = (SeededRandom(seed: 1), 0)
            for round in 0..<5000 {
                for note in (0..<100).shuffled(using: &random).prefix(20) {
                    try a.append("\(note).txt", prose(bytes: 12, seed: round * 100 + note))
                }
                let job = try a.begin(["sync"])
                try poll { !job.isRunning }
                try job.finish().succeeding()
                most = max(most, TestFiles.names(in: box / "log").count)
            }
            let heir = try world.machine("heir", start: false)
            heir.environment["NOTEFOLDER_RECOVERY_KEY"] = try a.json("mailbox", "key")["key"].text
            let sizes = TestFiles.sizes(beneath: box).values
            let recovery = try millis {
                try heir.begin(["mailbox", "recover", box]).finish(seconds: 600).succeeding()
            }
            #expect(heir.tree == a.tree)
            try a.stop()
            report(
                "A mailbox after 100,000 saves",
                [
                    ("objects", Double(sizes.count)), ("at most", Double(most)),
                    ("bytes", Double(sizes.reduce(0, +))),
                    ("history.db, bytes", Double(a.size(".notefolder/history.db") ?? 0)),
                    ("recovery, ms", recovery),
                ])
        }
    }

    @Test func aKeystrokeBesideASave() async throws {
        try await World.run { world in
            var text = prose(bytes: 10_000, seed: 0)
            let (a, b) = try world.couple([
                "n.txt": text.asText, "big.txt": prose(bytes: 1 << 20, seed: 1).asText,
            ])
            let saves = try (0..<40).map { _ in try save(&text, from: a, to: b) }.sorted()
            let keys = try [("n.txt", 80), ("big.txt", 8000)].map { path, line in
                let (one, two) = try (Plugin.opening(path, on: a), Plugin.opening(path, on: b))
                return try (0..<100).map { index in
                    Thread.sleep(forTimeInterval: 0.05)
                    return try millis {
                        one.send("edit", one.edit("x", at: TextPosition(line: line, character: index)))
                        try two.next { $0["method"] == "edit" }
                    }
                }.sorted()
            }
            report(
                "Live typing",
                [
                    ("10 KB save, median ms", saves[20]), ("key in 10 KB, median ms", keys[0][50]),
                    ("key in 10 KB, p95 ms", keys[0][95]), ("key in 1 MB, median ms", keys[1][50]),
                    ("key in 1 MB, p95 ms", keys[1][95]),
                ])
        }
    }

    @Test func tenPeopleType() async throws {
        try await World.run { world in
            let text = prose(bytes: 10_000, seed: 0)
            let (a, b) = try world.couple(["n.txt": text.asText])
            let plugins = try (0..<10).map { try Plugin.opening(on: $0 < 5 ? a : b) }
            let groups = [[try #require(a.watch)], [try #require(b.watch)], plugins.map(\.job)]
            let (before, start) = (try groups.map(processorMillis), ContinuousClock.now)
            for key in 0..<2000 {
                while ContinuousClock.now < start + .milliseconds(10 * key) { usleep(500) }
                for plugin in plugins {
                    while try plugin.read(millis: 0) { plugin.messages = [] }
                }
                let plugin = plugins[key % 10]
                plugin.send(
                    "edit",
                    plugin.edit(
                        key / 10 % 6 == 5 ? " " : "x", at: TextPosition(line: key % 10, character: key / 10)),
                    id: 0)
            }
            let shares = try zip(groups.map(processorMillis), before).map { ($0 - $1) / 200 }
            try world.agree { $0["n.txt"]?.count == text.count + 2000 }
            report(
                "Ten clients, ten keys a second each",
                zip(["one watch", "the other watch", "all ten clients"], shares).map {
                    ("\($0), % of a core", $1)
                })
        }
    }

    @Test(.enabled(if: traces != nil, "Set NOTEFOLDER_DATA to the directory of editing traces."))
    func aRecordedAuthorTypes() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": ""])
            let trace = try JSON(
                parsing: world.execute("gunzip", "-c", "\(traces ?? "")/seph-blog1.json.gz").bytes)
            let patches = (trace["txns"].array ?? []).flatMap { $0["patches"].array ?? [] }.compactMap(
                \.array)
            func stored() throws -> Int {
                try a.stop()
                defer { try? a.start() }
                return a.size(".notefolder/history.db") ?? 0
            }
            let before = try stored()
            let plugin = try Plugin.opening(on: a)
            // The length of each line, without its newline.
            var lines = [0]
            func position(_ offset: Int) -> TextPosition {
                var place = TextPosition(line: 0, character: offset)
                while place.character > lines[place.line] {
                    (place.line, place.character) = (place.line + 1, place.character - lines[place.line] - 1)
                }
                return place
            }
            let time = try millis {
                for patch in patches {
                    let (offset, text) = (patch[0].integer ?? 0, patch[2].text ?? "")
                    let (start, end) = (position(offset), position(offset + (patch[1].integer ?? 0)))
                    var parts = text.unicodeScalars.split(separator: "\n", omittingEmptySubsequences: false)
                        .map(\.count)
                    parts[0] += start.character
                    parts[parts.count - 1] += lines[end.line] - end.character
                    lines.replaceSubrange(start.line...end.line, with: parts)
                    try plugin.call("edit", plugin.edit(text, at: start, to: end))
                }
                try plugin.call("save")
            }
            #expect(try Bytes(a.read("n.txt")) == trace["endContent"].bytes)
            report(
                "seph-blog1, \(patches.count) keystrokes",
                [
                    ("replay, ms", time),
                    ("bytes stored for each", Double(try stored() - before) / Double(patches.count)),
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
func prose(bytes: Int, seed: Int) -> Bytes {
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

private func processorMillis(of jobs: [Job]) throws -> Double {
    try jobs.map {
        try String(contentsOfFile: "/proc/\($0.pid)/schedstat", encoding: .utf8).prefix { $0 != " " }
    }
    .reduce(0) { $0 + (Double($1) ?? .nan) / 1_000_000 }
}

private func millis(_ work: () throws -> Void) rethrows -> Double {
    try ContinuousClock().measure(work) / .milliseconds(1)
}

private func report(_ title: String, _ rows: [(String, Double)]) {
    let lines = rows.map {
        "  " + $0.padding(toLength: 32, withPad: " ", startingAt: 0) + String(format: "%10.2f", $1)
    }
    print(([title] + lines).joined(separator: "\n"))
}

import Basics
import FolderAPI
import Foundation
import NoteStore
import SyncCore
import Testing
import TextMerge

struct SoakTests {
    /// What a process holds.
    private struct Usage: CustomStringConvertible {
        let residentKiB: Int
        let descriptors: Int
        let watches: Int

        init(of pid: some CustomStringConvertible) throws {
            let process = Path(Bytes("/proc/\(pid)"))
            func lines(_ file: Path) -> [Substring] {
                ((try? String(contentsOfFile: "\(file)", encoding: .utf8)) ?? "").split(separator: "\n")
            }
            let heap = lines(process / "status").first { $0.hasPrefix("RssAnon") }
            residentKiB = try #require(heap.flatMap { Int($0.filter(\.isNumber)) })
            let open = TestFiles.names(in: process / "fd")
            descriptors = open.count
            watches = open.flatMap { lines(process / "fdinfo" / $0) }.count { $0.hasPrefix("inotify") }
        }

        var description: String {
            "\(residentKiB) KiB of heap, \(descriptors) descriptors, \(watches) watches"
        }
    }

    /// `NOTEFOLDER_SOAK_SECONDS=3600 Config/test --filter SoakTests` runs it for an hour.
    @Test func memoryAndDescriptorsStayFlat() async throws {
        let seconds =
            ProcessInfo.processInfo.environment["NOTEFOLDER_SOAK_SECONDS"].flatMap(Double.init) ?? 12
        try await World.run { world in
            let names = (0..<20).map { "n\($0).txt" }
            let (a, b) = try world.couple(SoakTests.files(names, round: 0) { "\($0)\n\(trip)" })
            try b.configure(["hook": ["true"]])
            for machine in [a, b] { try machine.run("mailbox", "add", world.root / "box") }
            let browser = try Browser(on: a)
            let daemons = try [a, b].map { try "\(#require($0.watch).pid)" }
            let children = "/proc/\(daemons[0])/task/\(daemons[0])/children"
            let server = try #require(
                String(contentsOfFile: children, encoding: .utf8).split(separator: " ").first)
            let processes = daemons + [String(server)]
            var round = 0
            let samples = try (1...6).map { sixth in
                let end = ContinuousClock.now + .seconds(seconds / 6)
                var rounds: [[Usage]] = []
                repeat {
                    round += 1
                    let machines = round.isMultiple(of: 2) ? (a, b) : (b, a)
                    try type(round, on: machines, and: browser)
                    try churn(round, names: names, on: machines)
                    rounds.append(try processes.map(Usage.init))
                } while ContinuousClock.now < end
                for machine in [a, b] { try machine.run("sync") }
                let usages = try processes.map(Usage.init)
                rounds.append(usages)
                let means = usages.indices.map { index in
                    rounds.reduce(0) { $0 + $1[index].residentKiB } / rounds.count
                }
                print("After \(sixth)/6 of the time and \(round) rounds: \(usages); mean heaps: \(means)")
                return (usages: usages, means: means)
            }
            // A heap swings as caches are dropped and filled. Its mean shows the trend, and its last sample a late jump.
            for (halfway, last) in zip(samples[2].means, samples[5].means) { #expect(last <= halfway + 2048) }
            for (halfway, last) in zip(samples[2].usages, samples[5].usages) {
                #expect(last.descriptors <= halfway.descriptors + 2 && last.watches <= halfway.watches + 8)
                #expect(last.residentKiB <= halfway.residentKiB + 2048)
            }
        }
    }

    /// An editor and a browser each type their note anew, key by key, while a second editor looks on.
    private func type(_ round: Int, on machines: (Computer, Computer), and browser: Browser) throws {
        let plugins = try [machines.0, machines.1].map { try Plugin.opening("typed.txt", on: $0) }
        defer { for plugin in plugins { plugin.job.kill() } }
        let (note, tab) = try (browser.post("read", ["note": "browsed.txt"]).json, browser.stream())
        func send(_ message: JSON) throws {
            try browser.post("live", ["stream": tab.id, "messages": [message]])
        }
        try send(["type": "open", "buffer": 1, "note": note["id"], "on": note["version"]])
        try tab.lines.next("opened")
        for (column, key) in SoakTests.typed(round).dropLast().enumerated() {
            let range = TextRange(
                start: TextPosition(line: 0, character: column),
                end: TextPosition(line: 0, character: column + 1))
            try plugins[0].call("edit", plugins[0].edit(String(key), at: range.start, to: range.end))
            try send([
                "type": "edit", "buffer": 1, "revision": 0,
                "delta": [["range": range.json, "replacement": JSON(String(key))]],
            ])
        }
        try tab.lines.next("recorded") { $0["revision"] == JSON(SoakTests.typed(round).count - 1) }
        let found = try browser.post("call", ["command": "search", "words": ["Resting"]])
        #expect(found.body.asText.contains("Resting 99"))
    }

    /// Always of one length.
    private static func typed(_ round: Int) -> String { "Round \(1_000_000 + round)\n" }

    /// With enough resting notes that a minute's deletions are not held as a mass deletion.
    private static func files(_ names: [String], round: Int, _ text: (String) -> String) -> [String: String] {
        let resting = (0..<100).map { ("rest/\($0).txt", "Resting \($0)\n") }
        let live = ["typed.txt", "browsed.txt"].map { ($0, typed(round)) }
        return Dictionary(uniqueKeysWithValues: names.map { ($0, text($0)) } + resting + live)
    }

    /// Edits, a directory that comes and goes, commands and a new link.
    private func churn(_ round: Int, names: [String], on machines: (Computer, Computer)) throws {
        let (writer, reader) = machines
        let text = { (name: String) in "\(name)\n\(trip)Round \(round).\n" }
        for name in names {
            // While the hook runs, a read does not show that the note was loaded. The hint does.
            let loaded = sha256(try TestFiles.read(writer.folder / name)[...])
            try writer.write(".\(name).notefolder", "\(round) \(loaded.hex)\n")
            try writer.write(name, text(name))
        }
        try writer.write("d\(round)/passing.txt", "Round \(round)\n")
        try wait(for: "the new note") { reader.size("d\(round)/passing.txt") != nil }
        try writer.rename("d\(round)", to: "e\(round)")
        try wait(for: "the rename") { reader.size("e\(round)/passing.txt") != nil }
        try writer.inside("rm -r Notes/e\(round)")
        try reader.run("log", names[0])
        for command in ["pause", "resume"] { try reader.run(command) }
        try writer.world.expect(SoakTests.files(names, round: round, text))
    }
}

import Basics
import Foundation
import Testing

/// The main job on real input: two people take minutes in one note of this project's manual, in editors that they
/// never reload, under a search that keeps running, with the manual's git hook and without. The hook hides stray reads.
struct MinutesTests {
    /// `NOTEFOLDER_MINUTES_SECONDS` asks for a long run.
    private static let seconds =
        ProcessInfo.processInfo.environment["NOTEFOLDER_MINUTES_SECONDS"].flatMap(Int.init) ?? 0
    private static let manual = Path(Bytes(#filePath)).parent.parent.parent / "docs"
    private static let note = "docs/saves.md"

    @Test(.needs("tmux", "vim", "nvim", "git"), arguments: [true, false])
    func everyLineStandsOnceAndNothingIsListed(hasHook: Bool) async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            try a.shell("cp -r '\(Self.manual)' docs").succeeding()
            let original = try world.agree { $0.count == TestFiles.sizes(beneath: Self.manual).count }
            let hook = try #require(
                try a.read("docs/configuration.md").split(separator: "\n").first { $0.contains("git add") })
            let editors = try zip([a, b], ["vim", "nvim"]).map { computer, program in
                try computer.shell(
                    "git init -q; git config user.name n; git config user.email n@example.invalid"
                ).succeeding()
                if hasHook { try computer.write(".notefolder/config.json", String(hook)) }
                _ = try computer.spawn(
                    ["sh", "-c", "while sleep 2.3; do grep -r budget . >/dev/null; done"], in: computer.folder
                )
                return try Vim(program, on: computer, note: Self.note, showing: "Saves and names")
            }
            var (random, typed) = (SeededRandom(seed: 1), [String]())
            let end = ContinuousClock.now + .seconds(Self.seconds)
            while typed.count < 30 || ContinuousClock.now < end {
                let who = Int.random(in: 0..<2, using: &random)
                typed.append("- Point \(typed.count) was raised by \(["vim", "Neovim"][who]).")
                let place = ["'$'", "'$'", "3"].randomElement(using: &random)!
                try editors[who].window.enter(":call append(\(place), '\(typed.last!)')")
                try editors[who].save()
                // People pause between lines.
                if Self.seconds > 0 { Thread.sleep(forTimeInterval: .random(in: 0...1.5, using: &random)) }
            }
            try wait(for: "every line on both machines") {
                try [a, b].allSatisfy { computer in
                    try Set(computer.run("show", Self.note).lines).isSuperset(of: typed)
                        && computer.read(Self.note) == a.read(Self.note)
                }
            }
            let lines = try a.read(Self.note).split(separator: "\n").map(String.init)
            let before = try #require(original[Path(Bytes(Self.note))]).asText.split(separator: "\n")
            #expect(lines.sorted() == (before.map(String.init) + typed).sorted())
            for computer in [a, b] {
                #expect(
                    try computer.json("review")["items"] == [],
                    "\((try? computer.run("review").output) ?? "")")
                #expect(
                    !computer.log.contains("removed") && !computer.log.contains("hook"), "\(computer.log)")
            }
            if Self.seconds > 0 { print("\(typed.count) lines in \(Self.seconds) s") }
        }
    }
}

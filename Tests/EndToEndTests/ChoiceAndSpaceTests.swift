import Basics
import Testing

struct ChoiceAndSpaceTests {
    @Test func ignoringIsNoDeletionAndLiftingTheRuleFetchesWhatIsMissing() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["old.md": "old\n", "n.txt": "one\n"])
            try a.write(".notefolderignore", "*.md\n!keep.md\n")
            try b.expectArrival(".notefolderignore", "*.md\n!keep.md\n")
            try b.run("sync")
            try a.remove("old.md")
            try b.write("new.md", "new\n")
            try b.write("keep.md", "keep\n")
            try world.expect(["n.txt": "one\n", "keep.md": "keep\n"], on: [a])
            try a.run("sync")
            #expect(a.sizes.count == 2 && b.sizes.count == 4)
            #expect(
                try b.run("status", "--why").lines.contains { $0.contains("new.md") && $0.contains("ignore") }
            )

            try b.write(".notefolderignore", "# nothing\n")
            try world.expect(["n.txt": "one\n", "keep.md": "keep\n", "old.md": "old\n", "new.md": "new\n"])
        }
    }

    @Test func aSubfolderThatIsLeftOutIsNeitherFetchedNorDeletedAndIsStillRelayed() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["work/w.txt": "work\n", "n.txt": "one\n"])
            try b.stop()
            try b.configure(["excluded": ["work"]])
            try b.shell("rm -r work").succeeding()
            try b.start()
            try a.write("work/new.txt", "new\n")
            try a.write("workshop/s.txt", "shop\n")
            try a.run("sync")
            let outside = ["n.txt": "one\n", "workshop/s.txt": "shop\n"]
            let all = outside.merging(["work/w.txt": "work\n", "work/new.txt": "new\n"]) { $1 }
            try world.expect(outside, on: [b])
            try world.expect(all, on: [a])
            for path in ["work/w.txt", "work/new.txt"] {
                let outcome = try b.attempt("fetch", path)
                #expect(outcome.isRefusal("leaves out"), "\(outcome.output)\(outcome.errors)")
            }

            try a.stop()
            let c = try world.machine("c")
            try b.pair(with: c)
            try world.expect(all, on: [c])
            try b.configure(["excluded": []])
            try world.expect(all)
        }
    }

    @Test func aBudgetDropsTheLeastRecentlyUsedAndFetchBringsItBack() async throws {
        try await World.run { world in
            let note = String(repeating: "a long note\n", count: 3000)
            let (a, b) = try world.couple(["n.txt": note])
            var all: [Path: Bytes] = ["n.txt": Bytes(note)]
            for name in ["1.png", "2.png", "3.png"] as [Path] {
                all[name] = .noise(10_000, seed: all.count)
                try a.write(name, all[name] ?? [])
                try wait(for: "\(name)") { b.size(name) == 10_000 }
                try a.run("sync")
            }
            _ = try b.read("1.png")
            try b.configure(["attachmentBudgetBytes": 25_000])
            try wait(for: "2.png to go, from \(b.sizes)") {
                Set(b.sizes.keys) == ["n.txt", "1.png", "3.png"]
            }
            try b.run("fetch", "2.png")
            try wait(for: "3.png to go, from \(b.sizes)") {
                Set(b.sizes.keys) == ["n.txt", "1.png", "2.png"]
            }
            try b.run("sync")
            #expect(a.tree == all && b.tree["2.png"] == all["2.png"])
            #expect(try b.json("storage")["attachments"] == 20_000)
            try b.configure(["attachmentBudgetBytes": .null])
            try world.expect(bytes: all)
        }
    }

    @Test func theLastCopyStaysUntilAMemberWithoutABudgetHoldsIt() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["p.png": "the only picture"])
            for machine in [a, b] { try machine.stop() }
            for machine in [a, b] { try machine.configure(["attachmentBudgetBytes": 0]) }
            for machine in [a, b] { try machine.start() }
            for machine in [a, b] { try machine.run("storage", "--trim") }
            for machine in [a, b] { try machine.run("sync") }
            #expect(a.size("p.png") != nil && b.size("p.png") != nil)

            let c = try world.machine("c")
            try a.pair(with: c)
            try world.expect([:], on: [a, b])
            try c.run("sync")
            #expect(try c.read("p.png") == "the only picture")
            try c.stop()
            #expect(try a.attempt("fetch", "p.png").isRefusal("p.png"))
        }
    }

    @Test(.needsUserNamespaces, arguments: [["pair"], ["share", "n.txt"]])
    func belowTheReserveIncomingChangesWaitAndThenResume(offer: [String]) async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["n.txt": "one\n"]), try world.machine("b", start: false))
            try b.confine()
            try b.inside("mount -t tmpfs -o size=200m none Notes")
            try b.start()
            try a.pair(with: b, offering: offer)
            let file = offer == ["pair"] ? "Notes/n.txt" : "Notes/Shared/a/n.txt"
            func expectText(_ text: String) throws {
                try wait(for: text) { try b.inside("cat \(file) || true") == text }
            }
            /// The reserve is 10 MiB.
            func leaveFree(mebibytes: Int) throws {
                let size = "$(($(df -B1 --output=avail Notes | tail -1) - \(mebibytes << 20)))"
                try b.inside("fallocate -l \(size) Notes/.filler-\(mebibytes)")
            }
            try expectText("one\n")
            try leaveFree(mebibytes: 12)
            try a.append("n.txt", "two\n")
            try expectText("one\ntwo\n")

            try leaveFree(mebibytes: 8)
            try a.append("n.txt", "three\n")
            try b.expectProblem("nearly full")
            #expect(try b.inside("cat \(file)") == "one\ntwo\n")
            try b.inside("rm Notes/.filler-*")
            try expectText("one\ntwo\nthree\n")
            try b.expectNoProblems()
        }
    }
}

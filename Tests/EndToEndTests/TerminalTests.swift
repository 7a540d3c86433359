import Basics
import Foundation
import Testing

/// What differs between a terminal, a pipe and the journal.
struct TerminalTests {
    @Test(.needs("tmux")) func colourIsForTerminalsThatWantIt() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            try a.edit("n.txt", "train", "bus")
            try a.expectVersions(2, of: "n.txt")
            let colored = try Window(on: a, "notefolder diff n.txt")
            try colored.expect("[ended with 0]")
            #expect(colored.screen.contains("3  Book the trainbus."))
            #expect(colored.paintedScreen.contains("\u{1B}[32m"))
            let plain = try Window(on: a, "NO_COLOR=1 notefolder diff n.txt")
            try plain.expect("[ended with 0]")
            #expect(
                plain.screen.contains("Book the [-train-]{+bus+}.") && !plain.paintedScreen.contains("\u{1B}")
            )
        }
    }

    @Test func aPeersControlCodesAreNeverPrinted() async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            let (name, text) = ("x\n\u{202E}.txt", "bell\u{07} \u{1B}]0;title\u{07} \u{9B}31m\n")
            try a.write(name, text)
            try world.expect([name: text])
            try b.expectLog("x\\x0a\\xe2")
            let commands = [
                ["list"], ["log"], ["status"], ["blame", name], ["diff", name, "--words"], ["title", name],
            ]
            for words in commands + commands.map({ $0 + ["--json"] }) {
                let printed = try b.begin(words).finish().succeeding().output + b.log
                #expect(
                    !printed.unicodeScalars.contains { [7, 0x1B, 0x9B, 0x202E].contains($0.value) },
                    "\(words)")
            }
            #expect(try b.run("show", name).output == text)
        }
    }

    @Test(.needs("tmux")) func purgeAsksOnATerminal() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            for (answer, status) in [("", 1), ("y", 0)] {
                #expect(a.size("n.txt") != nil)
                let window = try Window(on: a, "notefolder purge n.txt")
                try window.expect("Erase n.txt and its 1 version on every machine")
                try window.enter(answer)
                try window.expect("[ended with \(status)]")
            }
            try world.expect([:])
        }
    }

    @Test(.needs("tmux"), .needsNamespaces) func acceptAsksForTheCodeOnATerminal() async throws {
        try await LocalNetwork.run { world, network in
            let (a, b) = (try network.machine("a", ["n.txt": trip]), try network.machine("b"))
            try wait(for: "b to be listed") { try a.run("nearby").lines.contains { $0.hasPrefix("b  ") } }
            let invitation = try a.begin(["invite", "b"])
            try invitation.expectOutput("Waiting")
            let code = try #require(invitation.output.firstMatch(of: /notefolder accept (\S+)/)?.1)
            try wait(for: "the invitation") { try b.run("status").output.contains("invites you") }
            #expect(try b.attempt("accept").status == 2)

            let window = try Window(on: b, "notefolder accept")
            try window.expect("The code shown on a:")
            try window.enter(code.replacing("-", with: " ").uppercased())
            try window.expect("Paired with a.")
            #expect(try invitation.finish().succeeding().lines.last == "Paired with b.")
            try world.expect(["n.txt": trip])
        }
    }

    @Test(.needs("tmux")) func theLiveViewFollowsChangesAndTheWindowsSize() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let window = try Window(on: a, "notefolder status --follow")
            try window.expect("  connected")
            let wide = String(repeating: "日記", count: 12)
            try b.write(wide + ".txt", "wide\n")
            try window.expect(wide + ".txt")
            try window.resize(columns: 30, rows: 30)
            try window.expect("  " + wide.prefix(13) + "…")
            try window.resize(columns: 60, rows: 7)
            try window.expect("more lines")
            #expect(window.screen.hasPrefix("\(a.folder)".prefix(20)))
            try b.stop()
            try window.expect("disconnected")
            try window.press("C-c")
            try window.expect("[ended with 0]")
        }
    }

    @Test func aPipedLiveViewEndsWithItsReader() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            let first = try a.shell("notefolder status --follow --json | head -n 1").succeeding()
            #expect(try JSON(parsing: first.bytes)["notes"] == 1)
        }
    }

    @Test(arguments: ["true", "sleep 600"]) func watchOutlivesAReaderThatLeavesOrStalls(reader: String)
        async throws
    {
        try await World.run { world in
            let (a, b) = try world.couple()
            try a.stop()
            // `cat` fills the pipe, so that the very first line meets a reader that takes nothing.
            let script = "{ timeout 1 cat /dev/zero; exec \"$@\"; } | \(reader)"
            _ = try a.spawn(
                ["sh", "-c", script, "sh", Computer.binary, "watch", a.folder] + a.networkOptions)
            for name in ["one.txt", "two.txt"] {
                try b.write(name, trip)
                try a.expectArrival(name, trip)
            }
            #expect(try a.json("status")["watching"] == true)
        }
    }

    @Test func watchWritesForTheJournalOrAsJSON() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip], start: false)
            try a.start("--json")
            try a.append("n.txt", "More.\n")
            try a.expectLog("\"saved\"")
            let events = try a.stop()?.lines.map { try JSON(parsing: Bytes($0)) } ?? []
            #expect(events.contains { $0["kind"] == "saved" && $0["path"] == "n.txt" })

            a.prefix = [
                "sh", "-c", "export JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/1); exec \"$@\"", "sh",
            ]
            try a.start()
            try a.append("n.txt", "Again.\n")
            try a.watch?.expectOutput("n.txt")
            #expect(try a.stop()?.lines.allSatisfy { $0.hasPrefix("<6>") } == true)
        }
    }
}

import Basics
import Foundation
import Posix
import Testing

/// The `mailbox` commands, on a directory.
struct MailboxCommandTests {
    @Test func watchPostsAndCollectsByItself() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n"])
            let box = world.root / "box"
            for machine in [a, b] { try machine.run("mailbox", "add", box) }
            try b.stop()
            try a.append("n.txt", "two\n")
            try a.expectVersions(2, of: "n.txt")
            try wait(for: "the post") {
                try a.run("status").output.contains("Safe to close: every change is in a mailbox")
            }
            let maps = try String(contentsOfFile: "/proc/\(try #require(a.watch).pid)/maps", encoding: .utf8)
            #expect(!maps.contains("libcurl") && !maps.contains("libexpat"))
            try a.stop()
            #expect(try a.json("status")["mailboxes"].array?.first?["unsent"] == 0)
            try b.start()
            try world.expect(["n.txt": "one\ntwo\n"])

            try Files.move(box, to: world.root / "away")
            try b.append("n.txt", "three\n")
            try b.expectLog("It is empty or not there")
            #expect(TestFiles.info(box) == nil)
            #expect(try b.attempt("doctor").output.contains("fails, and lacks 1 change"))
            try Files.move(world.root / "away", to: box)
            try b.run("sync")
            try b.run("mailbox", "remove", "\(box)/")
            try b.stop()
            try a.run("sync")
            #expect(try a.read("n.txt") == "one\ntwo\nthree\n" && b.json("mailbox")["mailboxes"] == [])
        }
    }

    @Test func anAttachmentThatTheMailboxLacksIsNamedAndCanBeFetchedLater() async throws {
        try await World.run { world in
            let (a, heir, box) = (
                try world.machine("a"), try world.machine("heir", start: false), world.root / "box"
            )
            try a.write("p.png", Bytes([0, 1, 2]))
            try a.stop()
            try a.run("mailbox", "add", box)
            heir.environment["NOTEFOLDER_RECOVERY_KEY"] = try a.json("mailbox", "key")["key"].text
            try world.execute("rm", "-r", box / "files")
            let outcome = try heir.attempt("mailbox", "recover", box)
            #expect(outcome.status == 1 && outcome.errors.contains("lacks the content of p.png"))
            try a.run("sync")
            try heir.begin(["fetch", "p.png"] + heir.networkOptions).finish().succeeding()
            #expect(heir.tree == a.tree && heir.size("p.png") == 3)
        }
    }

    @Test func unpairingALostMachineKeepsWhatItHadPosted() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n"])
            for machine in [a, b] {
                try machine.run("mailbox", "add", world.root / "box")
                try machine.stop()
            }
            try b.append("n.txt", "last words\n")
            try b.run("sync")
            try a.run("unpair", "b")
            #expect(try a.read("n.txt") == "one\nlast words\n")
            let outcome = try b.attempt("sync")
            #expect(outcome.status == 1 && outcome.errors.contains("was unpaired"))
        }
    }

    @Test func aServerThatNeverAnswersDelaysNoSaveAndNoStop() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n"])
            let port = Computer.freePort()
            let script =
                "import socket, time\ns = socket.create_server(('127.0.0.1', \(port)))\nprint('up', flush=True)\nc = s.accept()\nprint('held', flush=True)\ntime.sleep(999)"
            let server = try world.spawn(["python3", "-c", script])
            try server.expectOutput("up")
            let adding = try a.begin(["mailbox", "add", "http://127.0.0.1:\(port)/x"])
            try server.expectOutput("held")
            try a.append("n.txt", "two\n")
            try world.expect(["n.txt": "one\ntwo\n"], on: [b])
            #expect(adding.isRunning)
            #expect(try a.stop()?.status == 0 && adding.finish().errors.contains("stopped before"))
            #expect(try a.json("mailbox")["mailboxes"] == [])
        }
    }

    @Test func whatCannotWorkIsRefusedAndChangesNothing() async throws {
        try await World.run { world in
            let (a, b) = (
                try world.machine("a", ["n.txt": trip]), try world.machine("b", ["own.txt": "mine\n"])
            )
            let box = world.root / "box"
            func expectRefusal(_ cause: String, on machine: Computer, _ words: any ByteSource...) throws {
                let outcome = try machine.begin(["mailbox"] + words).finish()
                #expect(outcome.status != 0 && outcome.errors.contains(cause), "\(cause): \(outcome.errors)")
            }
            try expectRefusal("needs PLACE", on: a, "add")
            try expectRefusal("has none", on: a, "key")
            try expectRefusal("inside the notes folder", on: a, "add", a.folder / "box")
            try expectRefusal("Mount its disk", on: a, "add", world.root / "unmounted/stick")
            try expectRefusal("is no mailbox", on: a, "remove", box)
            try a.run("mailbox", "add", box)
            let key = try #require(a.json("mailbox", "key")["key"].text)

            try expectRefusal("NOTEFOLDER_RECOVERY_KEY", on: b, "recover", box)
            b.environment["NOTEFOLDER_RECOVERY_KEY"] = key
            try expectRefusal("holds notes", on: b, "recover", box)
            try expectRefusal("Nothing there opens", on: b, "recover", world.root / "elsewhere", "--yes")
            #expect(
                try b.json("mailbox")["mailboxes"] == [] && TestFiles.info(world.root / "elsewhere") == nil)
            #expect(try b.run("mailbox", "add", box).output.contains("not paired with this one"))
            try b.run("mailbox", "recover", box, "--yes")
            try world.expect(["n.txt": trip, "own.txt": "mine\n"])
        }
    }

    @Test(.needs("tmux", "rclone", "curl")) func aPasswordIsAskedForUnseenAndKeptWithTheKey() async throws {
        try await World.run { world in
            let server = try StorageServer(.rclone, in: world)
            let a = try world.machine("a", ["n.txt": trip])
            let window = try Window(on: a, "notefolder mailbox add \(server.origin)/notes")
            try window.expect("User")
            try window.enter("someone")
            try window.expect("Password")
            try window.enter(StorageServer.credentials.password.asText)
            try window.expect("[ended with 0]")
            #expect(!window.screen.contains("pass w"))
            let holders = try a.shell("grep -rl 'pass w' \"$HOME\" | xargs stat -c '%a %n'").lines
            #expect(holders.count == 1 && holders[0].hasPrefix("600 \(a.home)/.local/state/notefolder/keys/"))
        }
    }
}

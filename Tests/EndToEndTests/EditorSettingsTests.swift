import Basics
import Foundation
import Posix
import Testing

/// What `notefolder editor` prints, in the real editors.
struct EditorSettingsTests {
    private struct Editor {
        let window: Window
        /// Puts a word at the very start, without saving.
        let prepend: (String) throws -> Void

        init(_ name: String, on machine: Computer) throws {
            try TestFiles.write(machine.home / "settings", machine.run("editor", name).bytes)
            let window =
                name == "emacs"
                ? try Window(on: machine, "emacs -nw -Q -l ../settings n.txt")
                : try Vim(name, on: machine, settings: "../settings").window
            try window.expect("Water the plants.")
            self.window = window
            prepend = { try window.type(name == "emacs" ? "\u{1B}<" + $0 : ":1s/^/\($0)/\r") }
        }
    }

    private static let editors = ["vim", "nvim", "emacs"]

    @Test(.needs("tmux", "vim", "nvim", "emacs"), arguments: editors)
    func changesAppearAndTypingTravelsByThemselves(name: String) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let editor = try Editor(name, on: a)
            try b.append("n.txt", "Lock the door.\n")
            try editor.window.expect("Lock the door.")
            try editor.prepend("Long ")
            try world.expect(["n.txt": "Long " + trip + "Lock the door.\n"])

            // Without the hint, removing the line that a peer has just added would look like a stale save.
            try b.append("n.txt", "Feed the cat.\n")
            try editor.window.expect("Feed the cat.")
            try editor.window.type(name == "emacs" ? "\u{1B}>\u{10}\u{0B}\u{0B}" : ":$d\r")
            try editor.prepend("Our ")
            try world.expect(["n.txt": "Our Long " + trip + "Lock the door.\n"])
            try wait(for: "the hint to be taken") { a.size(".n.txt.notefolder") == nil }
        }
    }

    @Test(.needs("tmux", "vim", "nvim", "emacs"), arguments: editors)
    func aChangeThatArrivesDuringTypingMergesWithoutAQuestion(name: String) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let editor = try Editor(name, on: a)
            try editor.prepend("x")
            try b.append("n.txt", "Lock the door.\n")
            var typed = "x"
            // Typing goes on, and so holds autosave back, until the change is on disk.
            try wait(for: "the change to arrive") {
                try editor.prepend("x")
                typed += "x"
                return try a.read("n.txt").contains("door")
            }
            try world.expect(["n.txt": typed + trip + "Lock the door.\n"])
            try editor.window.expect("Lock the door.")
        }
    }

    @Test(.needs("tmux", "vim", "nvim", "emacs"), arguments: editors)
    func theHintNamesTheLoadedBytes(name: String) async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            try Files.makeDirectories(a.folder / ".notefolder")
            try a.write("n.txt", [0xFF, 0xFE] + trip.utf8.flatMap { [$0, 0] })
            let hash = try a.shell("sha256sum n.txt").output.prefix(64)
            let editor = try Editor(name, on: a)
            var hints: [String] = []
            for (word, size) in [("A", 1), ("B", 2)] {
                try editor.prepend(word)
                try wait(for: "autosave") { a.size("n.txt") == 2 + 2 * (trip.count + size) }
                hints.append(try a.read(".n.txt.notefolder"))
                try a.remove(".n.txt.notefolder")
            }
            #expect(hints[0].split(separator: " ").dropFirst() == [hash + "\n"])
            #expect(hints[0] == hints[1])
        }
    }

    @Test(.needs("tmux", "vim", "nvim", "emacs"), arguments: editors)
    func filesOutsideNotesFoldersAreLeftAlone(name: String) async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip], start: false)
            let editor = try Editor(name, on: a)
            try editor.prepend("Long ")
            try editor.window.type(name == "emacs" ? "\u{18}\u{13}" : ":w\r")
            try a.expectArrival("n.txt", "Long " + trip)
            #expect(a.size(".n.txt.notefolder") == nil)
        }
    }
}

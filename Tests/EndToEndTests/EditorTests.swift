import Basics
import Foundation
import Testing

/// Real editors with their default settings, saving a buffer that a peer's change has made stale.
struct EditorTests {
    private static let arrived = trip + "Lock the door.\n"

    /// `open` starts an editor on n.txt, and returns a way to put a word at the very start and save.
    private static func saveStaleBuffer(
        _ open: @Sendable (Computer) throws -> (String) throws -> Void
    ) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let typeAndSave = try open(a)
            try b.append("n.txt", "Lock the door.\n")
            try a.expectArrival("n.txt", arrived)
            for (word, start) in [("Long ", "Long "), ("Our ", "Our Long ")] {
                try typeAndSave(word)
                try world.expect(["n.txt": start + arrived], on: [b])
                try a.expectArrival("n.txt", start + arrived)
            }
            try world.expect(["n.txt": "Our Long " + arrived])
            #expect(TestFiles.names(in: b.folder).map(\.asText).sorted() == [".notefolder", "n.txt"])
        }
    }

    @Test(.needs("tmux", "vim")) func vim() async throws {
        try await Self.saveStaleBuffer { try Vim("vim", on: $0).typeAndSave }
    }

    @Test(.needs("tmux", "nvim")) func neovim() async throws {
        try await Self.saveStaleBuffer { try Vim("nvim", on: $0).typeAndSave }
    }

    @Test(.needs("tmux", "emacs")) func emacs() async throws {
        try await Self.saveStaleBuffer { machine in
            // Emacs makes no backups under /tmp unless told to, and so would save differently than at home.
            let window = try Window(
                on: machine, "emacs -nw -Q --eval '(setq backup-enable-predicate (lambda (_) t))' n.txt",
                columns: 160)
            try window.expect("Water the plants.")
            return { word in
                try window.press("M-<")
                try window.type(String(word.prefix(1)))
                try window.expect("really edit the buffer?")
                // Emacs has just read the file in order to ask. No person answers and saves within a second of
                // that, and a save that does is taken for a script's.
                Thread.sleep(forTimeInterval: 1.5)
                try window.type("y" + word.dropFirst())
                try window.press("C-x", "C-s")
                try window.expect("Save anyway?")
                try window.enter("yes")
                try window.expect("Wrote ")
            }
        }
    }

    @Test(.needs("tmux", "nano")) func nano() async throws {
        try await Self.saveStaleBuffer { machine in
            let window = try Window(on: machine, "nano --locking n.txt")
            try window.expect("Water the plants.")
            return { word in
                try window.press("Home")
                try window.type(word)
                try window.press("C-o")
                try window.expect("Write")
                try window.press("Enter")
                try window.expect("continue saving?")
                try window.type("y")
                try window.expect("Wrote ")
            }
        }
    }

    @Test(.needs("Xvfb", "openbox", "xdotool", "dbus-run-session", "gedit")) func gedit() async throws {
        try await Self.saveStaleBuffer { machine in
            let display = try machine.spawn([
                "Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "800x600x24",
            ])
            try display.expectOutput("\n")
            machine.environment.merge([
                "DISPLAY": ":" + display.output.dropLast(), "NO_AT_BRIDGE": "1",
                "GSETTINGS_BACKEND": "memory",
                "GIO_USE_VFS": "local",
            ]) { $1 }
            _ = try machine.spawn(["openbox"])
            // A window that comes before its manager never gets the focus.
            try wait(for: "the window manager") {
                try machine.spawn(["xdotool", "get_desktop"]).finish().status == 0
            }
            _ = try machine.spawn(["dbus-run-session", "gedit", "--standalone", "n.txt"], in: machine.folder)
            func xdotool(_ words: String...) throws -> String {
                try machine.spawn(["xdotool"] + words).finish().output
            }
            func title() throws -> String { try xdotool("getactivewindow", "getwindowname") }
            try wait(for: "gedit's window") { try title().hasPrefix("n.txt") }
            // The window comes before the text, and takes no typing until then.
            try wait(for: "gedit to load") { try xdotool("key", "x").isEmpty && title().hasPrefix("*") }
            try wait(for: "gedit to undo") {
                try xdotool("key", "ctrl+z").isEmpty && title().hasPrefix("n.txt")
            }
            // Full screen hides the Save button. A spare Alt+S would press it a moment later, and gedit drops
            // what is typed while it saves.
            _ = try xdotool("key", "F11")
            try wait(for: "gedit to fill the screen") {
                try xdotool("getactivewindow", "getwindowgeometry").contains("800x600")
            }
            return { word in
                _ = try xdotool("key", "ctrl+Home", "type", word)
                try wait(for: "gedit to take the typing") { try title().hasPrefix("*") }
                _ = try xdotool("key", "ctrl+s")
                // Alt+S is the Save Anyway button, once its bar is there.
                try wait(for: "gedit to save") {
                    try xdotool("key", "alt+s").isEmpty && title().hasPrefix("n.txt")
                }
            }
        }
    }

    @Test(.needs("tmux", "vim")) func vimSavesFollowANoteThatWasRenamedUnderIt() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let vim = try Vim("vim", on: a)
            try b.rename("n.txt", to: "m.txt")
            try b.append("m.txt", "Lock the door.\n")
            try a.expectArrival("m.txt", Self.arrived)
            try vim.typeAndSave("Long ")
            try world.expect(["m.txt": "Long " + Self.arrived])
            try vim.window.enter(":1s/^/Our /|wq")
            try world.expect(["m.txt": "Our Long " + Self.arrived])
        }
    }

    @Test(.needs("tmux", "vim")) func twoVimWindowsEditOneNoteWithoutReloading() async throws {
        let prose = """
            The ferry leaves at nine, so we should be at the harbour by half past eight.
            Tickets are cheaper online, but the booth also takes cards.

            On the island there is one bus, which meets every boat.
            The guest house is the yellow one behind the church.

            """
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": prose])
            let editors = [
                try Vim("vim", on: a, showing: "church"), try Vim("vim", on: b, showing: "church"),
            ]
            var expected = prose
            let edits = [
                ("nine", "eleven"), ("harbour", "old pier"), ("yellow", "blue"), ("cards", "only cash"),
                ("eleven", "noon"), ("one bus", "a single taxi"),
            ]
            for (index, (old, new)) in edits.enumerated() {
                try editors[index % 2].window.enter(":%s/\(old)/\(new)/")
                try editors[index % 2].save()
                expected = expected.replacing(old, with: new)
                for machine in [a, b] { try machine.expectArrival("n.txt", expected) }
            }
            try world.expect(["n.txt": expected])
            #expect(try a.json("conflicts")["conflicts"] == [])
        }
    }
}

/// vim or Neovim on n.txt.
struct Vim {
    let window: Window

    init(
        _ program: String, on machine: Computer, note: String = "n.txt", settings: String = "NONE",
        showing text: String = "plants"
    )
        throws
    {
        // Under /tmp vim would skip its backup, and so save differently than at home.
        window = try Window(
            on: machine, "\(program) -N -i NONE -u \(settings) -c 'set backupskip=' \(note)", columns: 160)
        try window.expect(text)
    }

    func typeAndSave(_ word: String) throws {
        try window.enter(":1s/^/\(word)/")
        try save()
    }

    /// Answers yes if vim asks about the changed file.
    func save() throws {
        try window.enter(":w")
        // The note is on the screen too, so single words such as "written" would not do.
        let (question, written, refusal) = ("write to it (y/n)?", "B written", "E949: ")
        if try window.expect(question, written, refusal) == question { try window.type("y") }
        // vim gives up, and says so, if a version arrives in the instant of its write.
        let wasWritten = try window.expect(written, refusal) == written
        try window.enter(":redraw! | echo 'at' 'rest'")
        try window.expect("at rest")
        if !wasWritten { try save() }
    }
}

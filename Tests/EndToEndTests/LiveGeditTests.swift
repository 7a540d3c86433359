import Basics
import Foundation
import Testing

/// The real gedit with our plugin. The other machine has Emacs, whose screen can be read as text.
@Suite(.needs("Xvfb", "openbox", "xdotool", "xclip", "dbus-run-session", "gedit", "tmux", "emacs"))
struct LiveGeditTests {
    private static func run(
        note: String = "Bring: and\nGo\n", _ body: @Sendable (World, Gedit, LiveEmacs) throws -> Void
    ) async throws {
        try await World.run { world in
            let (a, b) = try world.namedCouple(["n.txt": note])
            let (gedit, emacs) = (try Gedit(on: a), try LiveEmacs(on: b))
            try emacs.window.expect(a.name)
            try body(world, gedit, emacs)
            #expect(!gedit.job.errors.contains("Traceback"), "\(gedit.job.errors)")
        }
    }

    @Test func twoPeopleTypeInOneLineWithoutSaving() async throws {
        try await Self.run { world, gedit, emacs in
            try gedit.press("ctrl+Right", "Right")
            try emacs.window.press("C-e")
            for (first, second) in zip(" crème 🎂 e\u{301}".unicodeScalars, " 四十 cups 🥤!".unicodeScalars) {
                try gedit.type(String(first))
                try emacs.window.type(String(second))
            }
            let line = "Bring: crème 🎂 e\u{301} and 四十 cups 🥤!"
            try world.expect(["n.txt": line + "\nGo\n"])
            try gedit.expectText(line + "\nGo")
        }
    }

    /// gedit hides the final newline, and keeps the CRs and the byte order mark in its buffer.
    @Test(arguments: [("", "\n"), ("\u{FEFF}", "\r\n")])
    func theEndOfTheNoteAndItsFormatAreTracked(mark: String, ending: String) async throws {
        @Sendable func file(_ text: String) -> [String: String] {
            ["n.txt": mark + text.replacing("\n", with: ending)]
        }
        try await Self.run(note: mark + "Go" + ending) { world, gedit, emacs in
            try emacs.window.type("\u{1B}>home")
            try gedit.expectText("Go\nhome")
            try gedit.press("ctrl+End", "exclam")
            try world.expect(file("Go\nhome!"))
            try emacs.window.expect("home!")
            try emacs.window.type("\u{1B}>\rnow\r")
            try gedit.expectText("Go\nhome!\nnow")
            try gedit.press("ctrl+End", "period")
            try world.expect(file("Go\nhome!\nnow.\n"))
        }
    }

    @Test func cursorsAndSelectionsAreShownWithTheirNames() async throws {
        try await Self.run { _, gedit, emacs in
            try gedit.press("Down", "shift+End")
            try emacs.window.expect("Go  kitchen-laptop")
            let (flag, selection) = ([0xC2, 0x18, 0x5B], [0xF0, 0xC5, 0xD6])
            #expect(try gedit.widestStretch(of: selection) < 10)
            try emacs.window.press("C-Space", "C-e")
            try wait(for: "ten selected letters") { try gedit.widestStretch(of: selection) > 50 }
            try wait(for: "a flag as wide as the name") { try gedit.widestStretch(of: flag) > 70 }
            try emacs.window.press("C-x", "C-c")
            try wait(for: "both to go") {
                try gedit.widestStretch(of: flag) == 0 && gedit.widestStretch(of: selection) < 10
            }
        }
    }

    @Test func undoTakesBackOnlyThePersonsOwnTyping() async throws {
        try await Self.run { world, gedit, emacs in
            try gedit.press("End")
            try gedit.type(" teacups")
            try emacs.window.expect("and teacups")
            try emacs.window.type("Please ")
            try emacs.window.press("C-e", "C-b", "C-b", "C-b", "C-b")
            try emacs.window.type("POT")
            try gedit.expectText("Please Bring: and teaPOTcups\nGo")
            try gedit.press("ctrl+z")
            try world.expect(["n.txt": "Please Bring: and POT\nGo\n"])
            try gedit.press("ctrl+shift+z")
            try world.expect(["n.txt": "Please Bring: and teaPOTcups\nGo\n"])
        }
    }

    @Test func savingAndQuittingAskNothing() async throws {
        try await Self.run { world, gedit, emacs in
            try emacs.window.type("1")
            try world.expect(["n.txt": "1Bring: and\nGo\n"])
            // gedit looks at the file when its text gets the focus back, as from the search box, and on saving.
            try gedit.press("ctrl+f", "Escape", "ctrl+End", "2", "ctrl+s")
            try world.expect(["n.txt": "1Bring: and\nGo2\n"])
            try gedit.press("3", "ctrl+q")
            try gedit.job.finish().succeeding()
            #expect(try gedit.machine.read("n.txt") == "1Bring: and\nGo23\n")
            try emacs.expectText("1Bring: and\nGo23\n")
        }
    }

    @Test func typingWhileTheDaemonIsAwayIsMergedOnItsReturn() async throws {
        try await Self.run { world, gedit, emacs in
            try gedit.type("1")
            try world.expect(["n.txt": "1Bring: and\nGo\n"])
            try gedit.machine.stop()
            try gedit.expectTitle("*n.txt")
            try gedit.press("2", "ctrl+s")
            try world.expect(["n.txt": "12Bring: and\nGo\n"], on: [gedit.machine])
            try gedit.expectTitle("n.txt")
            try gedit.type("3")
            try gedit.expectTitle("*n.txt")
            try emacs.window.press("C-n", "C-e")
            try emacs.window.type(" home")
            try gedit.machine.start()
            try gedit.expectTitle("n.txt")
            try gedit.type("4")
            try world.expect(["n.txt": "1234Bring: and\nGo home\n"])
            try gedit.expectText("1234Bring: and\nGo home")
        }
    }
}

/// gedit on n.txt, with the plugin installed, on a display of its own.
private struct Gedit {
    private static let width = 800
    let machine: Computer
    let job: Job

    init(on machine: Computer) throws {
        self.machine = machine
        let display = try machine.spawn([
            "Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", "\(Self.width)x600x24",
            "-fbdir",
            machine.home,
        ])
        try display.expectOutput("\n")
        machine.environment.merge([
            "DISPLAY": ":" + display.output.dropLast(), "NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "keyfile",
            "GIO_USE_VFS": "local", "PATH": machine.searchPath,
        ]) { $1 }
        try machine.run("editor", "gedit", "--install")
        _ = try machine.spawn(["openbox"])
        // A window that comes before its manager never gets the focus.
        try wait(for: "the window manager") {
            try machine.spawn(["xdotool", "get_desktop"]).finish().status == 0
        }
        job = try machine.spawn(["dbus-run-session", "gedit", "--standalone", "n.txt"], in: machine.folder)
        try expectTitle("n.txt")
    }

    func press(_ keys: String...) throws {
        try machine.spawn(["xdotool", "key"] + keys).finish().succeeding()
    }

    /// xdotool loses letters that the keyboard lacks, so those go in by their number.
    func type(_ text: String) throws {
        for letter in text.unicodeScalars {
            let words =
                letter.isASCII
                ? ["type", String(letter)]
                : ["key", "ctrl+shift+u"] + String(letter.value, radix: 16).map(String.init) + ["space"]
            try machine.spawn(["xdotool"] + words).finish().succeeding()
        }
    }

    func expectTitle(_ start: String) throws {
        try wait(for: "the title \(start): \(job.errors)") {
            try machine.spawn(["xdotool", "getactivewindow", "getwindowname"]).finish().output.hasPrefix(
                start)
        }
    }

    /// Waits until the buffer holds exactly `text`, and leaves it all selected.
    func expectText(_ text: String) throws {
        var found: Bytes = []
        try wait(for: "\(text.debugDescription) in gedit, not \(found.asText.debugDescription)") {
            try press("ctrl+a")
            found = try machine.spawn(["xclip", "-out", "-selection", "primary"]).finish().bytes
            return found == Bytes(text)
        }
    }

    /// The most pixels side by side on the screen that have nearly this red, green and blue.
    func widestStretch(of colour: [Int]) throws -> Int {
        // The file ends with the pixels, each as blue, green, red and a spare byte.
        let pixels = Array(try TestFiles.read(machine.home / "Xvfb_screen0").suffix(Self.width * 600 * 4))
        var (widest, stretch) = (0, 0)
        for start in stride(from: 0, to: pixels.count, by: 4) {
            let matches =
                abs(Int(pixels[start + 1]) - colour[1]) < 3 && abs(Int(pixels[start]) - colour[2]) < 3
                && abs(Int(pixels[start + 2]) - colour[0]) < 3
            stretch = matches ? stretch + 1 : 0
            widest = max(widest, stretch)
        }
        return widest
    }
}

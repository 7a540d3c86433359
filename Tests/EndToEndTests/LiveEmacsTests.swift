import Basics
import Foundation
import Testing

/// The real Emacs with our plugin, on two machines.
@Suite(.needs("tmux", "emacs")) struct LiveEmacsTests {
    private static func run(
        note: String = "Bring: and\nGo\n", _ body: @Sendable (World, LiveEmacs, LiveEmacs) throws -> Void
    ) async throws {
        try await World.run { world in
            let (a, b) = try world.namedCouple(["n.txt": note])
            try body(world, LiveEmacs(on: a), LiveEmacs(on: b))
        }
    }

    @Test func twoPeopleTypeInOneLineWithoutSaving() async throws {
        try await Self.run { world, one, two in
            try one.window.press("M-f", "C-f")
            try two.window.press("C-e")
            for (first, second) in zip(" crème 🎂 e\u{301}".unicodeScalars, " 四十 cups 🥤!".unicodeScalars) {
                try one.window.type(String(first))
                try two.window.type(String(second))
            }
            let text = "Bring: crème 🎂 e\u{301} and 四十 cups 🥤!\nGo\n"
            try world.expect(["n.txt": text])
            for editor in [one, two] { try editor.expectText(text) }
        }
    }

    @Test func aCursorAndASelectionAreShownWithTheirName() async throws {
        try await Self.run { _, one, two in
            try two.window.expect("Bring: and kitchen-laptop")
            try one.window.press("C-n", "C-Space", "C-e")
            try two.window.expect("Go  kitchen-laptop")
            try wait(for: "a selection in \(two.window.paintedScreen.debugDescription)") {
                two.window.paintedScreen.contains(/\e\[48;[0-9;]+mGo/)
            }
            try one.window.press("C-x", "C-c")
            try wait(for: "the name to go") { !two.window.screen.contains("kitchen-laptop") }
        }
    }

    /// While Emacs handles a hang-up, it does not hear that a process has ended.
    @Test func emacsEndsOnAHangUpThoughItsClientHasJustEnded() async throws {
        try await Self.run { world, one, _ in
            try one.window.type("1")
            try world.expect(["n.txt": "1Bring: and\nGo\n"])
            let (file, script) = (one.machine.home / "pid", one.machine.home / "hang-up.el")
            let lisp = """
                (write-region (number-to-string (emacs-pid)) nil "\(file)")
                (add-hook 'kill-emacs-hook
                  (lambda ()
                    (let* ((note (car notefolder-live--notes)) (client (notefolder-live--client note)))
                      (notefolder-live--request note "unknown" nil)
                      (process-send-eof client)
                      (while (not (equal (alist-get 'state (process-attributes (process-id client))) "Z"))))))
                (signal-process (emacs-pid) 1)
                """
            try TestFiles.write(script, Bytes(lisp))
            try one.window.enter("\u{1B}:(load \"\(script)\")")
            try wait(for: "Emacs to end") {
                guard let pid = try? TestFiles.read(file), !pid.isEmpty else { return false }
                return TestFiles.names(in: Path(Bytes("/proc/") + pid) / "fd").isEmpty
            }
        }
    }

    @Test func undoTakesBackOnlyThePersonsOwnTyping() async throws {
        try await Self.run { world, one, two in
            try one.window.press("C-e")
            try one.window.type(" teacups")
            try two.window.expect("and teacups")
            try two.window.type("Please ")
            try two.window.press("C-e", "C-b", "C-b", "C-b", "C-b")
            try two.window.type("POT")
            try one.window.expect("Please Bring: and teaPOTcups")
            try one.window.press("C-_")
            try world.expect(["n.txt": "Please Bring: andPOT\nGo\n"])
        }
    }

    @Test func savingReloadingAndQuittingAskNothing() async throws {
        try await Self.run { world, one, two in
            try two.window.type("1")
            try world.expect(["n.txt": "1Bring: and\nGo\n"])
            try one.window.press("C-e", "2", "C-x", "C-s")
            try one.window.expect("Saved ")
            #expect(try one.machine.read("n.txt") == "1Bring: and2\nGo\n")

            try one.window.enter("3\u{1B}:(revert-buffer t t)")
            try one.expectText("1Bring: and23\nGo\n")
            try one.window.expect("Live)")
            try one.window.type("\u{1B}>4\u{18}\u{03}")
            try one.window.expect("[ended with 0]")
            #expect(try one.machine.read("n.txt") == "1Bring: and23\nGo\n4\n")
            try two.expectText("1Bring: and23\nGo\n4\n")
        }
    }

    @Test func typingWhileTheDaemonIsAwayIsMergedOnItsReturn() async throws {
        try await Self.run { world, one, two in
            try one.window.type("1")
            try world.expect(["n.txt": "1Bring: and\nGo\n"])
            try one.machine.stop()
            try one.window.expect("(Text)")
            try one.window.type("2")
            try two.window.press("C-n", "C-e")
            try two.window.type(" home")
            try one.window.expect("12Bring")
            try one.machine.start()
            try one.window.expect("Go home")
            try one.window.type("3")
            try world.expect(["n.txt": "123Bring: and\nGo home\n"])
        }
    }

    @Test func aNoteThatWentWhileTheDaemonWasAwayIsTold() async throws {
        try await Self.run { world, one, _ in
            try one.window.type("1")
            try world.expect(["n.txt": "1Bring: and\nGo\n"])
            try one.machine.stop()
            try one.machine.run("purge", "n.txt", "--yes")
            try one.machine.start()
            try one.window.expect("Live typing in n.txt has stopped.")
        }
    }

    @Test func theAutosaveSettingsMayBePresentToo() async throws {
        try await World.run { world in
            let (a, b) = try world.namedCouple(["n.txt": "Go\n"])
            try TestFiles.write(a.home / ".emacs", a.run("editor", "emacs").bytes)
            let (one, two) = (try LiveEmacs(on: a), try LiveEmacs(on: b))
            try two.window.press("C-e", "!")
            try one.window.expect("Go!")
            try one.window.type("Do ")
            try world.expect(["n.txt": "Do Go!\n"])
            try one.window.press("C-x", "C-s")
            try one.window.expect("Saved ", "No changes need")
            try one.expectText("Do Go!\n")
            #expect(a.size(".n.txt.notefolder") == nil)
        }
    }
}

/// Emacs on n.txt, with the plugin installed and attached.
struct LiveEmacs {
    let machine: Computer
    let window: Window

    init(on machine: Computer) throws {
        self.machine = machine
        try machine.run("editor", "emacs", "--install")
        window = try Window(on: machine, "TERM=xterm-256color emacs -nw --no-splash n.txt", columns: 160)
        try window.expect("Live)")
    }

    /// Waits until the buffer holds exactly `text`, of which the screen is no proof.
    func expectText(_ text: String) throws {
        let copy = machine.home / "buffer"
        try wait(for: "\(text.debugDescription) on this screen:\n\(window.screen)") {
            try window.enter("\u{1B}:(write-region nil nil \"\(copy)\")")
            return (try? TestFiles.read(copy)) == Bytes(text)
        }
    }
}

extension World {
    /// Like `couple`, with names that can be told from a note's text.
    func namedCouple(_ files: [String: String]) throws -> (Computer, Computer) {
        let (a, b) = (try machine("kitchen-laptop", files), try machine("attic-workstation"))
        try a.pair(with: b)
        try expect(files)
        return (a, b)
    }
}

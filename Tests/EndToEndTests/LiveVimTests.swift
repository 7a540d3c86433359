import Basics
import Foundation
import Testing

/// The plugins for vim and Neovim, as `editor --install` leaves them, with a real daemon on each machine.
@Suite(.needs("tmux", "vim", "nvim")) struct LiveVimTests {
    private static let programs: [String] = ["vim", "nvim"]

    /// `program` on machine `a` and the other editor on `b`, once both are live in n.txt.
    private static func together(
        _ program: String, text: String = trip,
        _ body: @Sendable (World, _ mine: LiveEditor, _ theirs: LiveEditor) throws -> Void
    ) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": text])
            let mine = try LiveEditor(program, on: a)
            let theirs = try LiveEditor(program == "vim" ? "nvim" : "vim", on: b)
            try mine.expectName(of: b)
            try theirs.expectName(of: a)
            try body(world, mine, theirs)
        }
    }

    @Test(arguments: programs) func twoPeopleTypeInOneLineWithoutSaving(program: String) async throws {
        try await Self.together(program, text: "Café: 🚆 and\nend\n") { world, mine, theirs in
            try mine.type("f:a")
            try theirs.type("A")
            var (left, right) = ("", "")
            for (one, other) in [(" cre\u{300}me", " 日本"), (" brûlée", " 🎂")] {
                try mine.type(one)
                try theirs.type(other)
                (left, right) = (left + one, right + other)
                for editor in [mine, theirs] { try editor.window.expect("Café:\(left) 🚆 and\(right)") }
            }
            try mine.type("\r")
            try theirs.type("!")
            try world.expect(["n.txt": "Café:\(left)\n 🚆 and\(right)!\nend\n"])
        }
    }

    @Test(arguments: programs) func cursorsAndSelectionsAreShownWithNames(program: String) async throws {
        try await Self.together(program, text: "Trip\nBöök the träin now.\n") { _, mine, theirs in
            try theirs.type("jww")
            try mine.expectColored("t", before: "räin now.")
            try mine.window.expect("now. b", "now.  b")
            try theirs.type("ve")
            try mine.expectColored("träin", before: " now.")
            try theirs.type("\u{1B}:q\r")
            try wait(for: "the name to go:\n\(mine.window.screen)") { !mine.showsName(of: theirs.machine) }
        }
    }

    @Test(arguments: programs) func theSelectionAndMarksStayOnTheirText(program: String) async throws {
        try await Self.together(program) { world, mine, theirs in
            try mine.type("/plants\rma?two\rve")
            try theirs.expectColored("two", before: " jumpers.")
            try theirs.type("ggOFirst\u{1B}:%s/^[PW]/Then &/\r")
            try mine.window.expect("Then Water")
            try mine.type("cthree\u{1B}`aitall \u{1B}")
            try world.expect([
                "n.txt":
                    "First\nTrip\n\nBook the train.\nThen Pack three jumpers.\nThen Water the tall plants.\n"
            ])
        }
    }

    @Test(arguments: programs) func undoTakesBackOnlyOnesOwnTyping(program: String) async throws {
        try await Self.together(program, text: "Bring\n") { world, mine, theirs in
            try mine.type("A cake tea\u{1B}")
            try theirs.window.expect("Bring cake tea")
            try theirs.type("0ftiand \u{1B}OList\u{1B}")
            try mine.window.expect("List")
            try mine.type("u")
            try world.expect(["n.txt": "List\nBringand \n"])
            try mine.type("\u{12}")
            try world.expect(["n.txt": "List\nBring cake and tea\n"])
        }
    }

    @Test(arguments: programs) func savingReloadingAndQuittingAskNothing(program: String) async throws {
        try await Self.together(program, text: "Trip\n") { world, mine, theirs in
            try theirs.type("oTheirs\u{1B}")
            try world.expect(["n.txt": "Trip\nTheirs\n"])
            try mine.window.expect("Theirs")
            try mine.type(":checktime\rggA one\u{1B}:w\r")
            try mine.window.expect("written")
            #expect(try mine.machine.read("n.txt") == "Trip one\nTheirs\n")

            try mine.type(":w ~/copy\rggA two\u{1B}:e!\r")
            try theirs.type("A too\u{1B}")
            try mine.window.expect("Theirs too")
            #expect(try TestFiles.read(mine.machine.home / "copy") == Bytes("Trip one\nTheirs\n"))

            try mine.type("ggA three\u{1B}:q\r")
            try mine.window.expect("[ended with 0]")
            #expect(try mine.machine.read("n.txt") == "Trip one two three\nTheirs too\n")
            try world.expect(["n.txt": "Trip one two three\nTheirs too\n"])
        }
    }

    @Test(arguments: programs) func typingGoesOnWhileTheDaemonIsAway(program: String) async throws {
        try await Self.together(program, text: "One\nTwo\nThree\n") { world, mine, theirs in
            try theirs.type("GA live\u{1B}")
            try world.expect(["n.txt": "One\nTwo\nThree live\n"])
            try mine.window.expect("Three live")
            try mine.machine.stop()
            try wait(for: "the name to go:\n\(mine.window.screen)") { !mine.showsName(of: theirs.machine) }

            try mine.type("A saved\u{1B}:w\r")
            try mine.machine.expectArrival("n.txt", "One saved\nTwo\nThree live\n")
            try mine.type("A unsaved")
            try theirs.type("A apart\u{1B}")
            try mine.machine.start()
            try mine.window.expect("Three live apart")
            try mine.type(" again")
            try world.expect(["n.txt": "One saved unsaved again\nTwo\nThree live apart\n"])
        }
    }

    @Test(arguments: programs) func aRenamedNoteIsFoundAgainAndALostOneIsTold(program: String) async throws {
        try await Self.together(program, text: "One\nTwo\nThree\n") { world, mine, theirs in
            try theirs.type("GA live\u{1B}")
            try mine.window.expect("Three live")
            try theirs.machine.rename("n.txt", to: "m.txt")
            try world.expect(["m.txt": "One\nTwo\nThree live\n"])
            try mine.machine.stop()
            try mine.type("A away")
            try theirs.type("A apart\u{1B}")
            try mine.machine.start()
            try mine.window.expect("Three live apart")
            try mine.type(" again\u{1B}")
            try world.expect(["m.txt": "One away again\nTwo\nThree live apart\n"])

            try mine.machine.stop()
            try mine.machine.run("purge", "m.txt", "--yes")
            try mine.machine.start()
            try mine.window.expect("notefolder: n.txt is not a text")
        }
    }

    @Test(arguments: programs) func theFinalNewlineComesAndGoesInAHiddenBuffer(program: String) async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one"])
            let editor = try LiveEditor(program, on: a)
            try editor.type("A two\u{1B}")
            try world.expect(["n.txt": "one two"])
            try editor.type(":hide enew\r")
            for text in ["zero\none two\n", "zero\none two three"] {
                try a.write("n.txt", text)
                let shown =
                    "\(text.split(separator: "\n").joined(separator: "/")),\(text.last == "\n" ? 1 : 0)."
                try wait(for: "\(shown) in:\n\(editor.window.screen)") {
                    try editor.type(":echo join(getbufline(1, 1, '$'), '/').','.getbufvar(1, '&eol').'.'\r")
                    return editor.window.screen.contains(shown)
                }
            }
            try editor.type(":b 1\ra!\u{1B}")
            try world.expect(["n.txt": "zero\none two! three"])
        }
    }

    @Test(arguments: programs) func savingBringsBackANoteThatWasDeletedUnderTheBuffer(program: String)
        async throws
    {
        try await Self.together(program) { world, mine, theirs in
            try theirs.type(":q\r")
            try theirs.window.expect("[ended with 0]")
            try theirs.machine.remove("n.txt")
            try world.expect([:])
            try mine.type("\rggILong \u{1B}:w\r")
            try world.expect(["n.txt": "Long " + trip])
        }
    }

    @Test(arguments: programs) func aGuestWhoMayOnlyReadFollowsTheTypingAndCannotType(program: String)
        async throws
    {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["n.txt": "Trip\n"]), try world.machine("b"))
            try a.pair(with: b, offering: ["share", "n.txt", "--read-only"])
            try b.expectArrival("Shared/a/n.txt", "Trip\n")
            let owner = try LiveEditor(program, on: a)
            let guest = try LiveEditor(program, on: b, note: "Shared/a/n.txt")
            try owner.type("A to Rome")
            try guest.window.expect("Trip to Rome")
            try guest.type("x")
            try guest.window.expect("E21")
        }
    }

    @Test(arguments: programs) func thePrintedSettingsStepAside(program: String) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "Trip\n"])
            let plugins = a.home / (program == "vim" ? ".vim/plugin" : ".config/nvim/plugin")
            try TestFiles.write(plugins / "notefolder.vim", a.run("editor", program).bytes)
            let editor = try LiveEditor(program, on: a)
            try editor.type("A one")
            try b.expectArrival("n.txt", "Trip one\n")
            try b.append("n.txt", "Theirs\n")
            try editor.window.expect("Theirs")
            try editor.type(" two\u{1B}:echo 'settings=' . exists('b:note')\r")
            try editor.window.expect("settings=0")
            try editor.type(":wq\r")
            try editor.window.expect("[ended with 0]")
            try world.expect(["n.txt": "Trip one two\nTheirs\n"])
        }
    }
}

/// vim or Neovim on a note, with the plugin and no start-up file.
private struct LiveEditor {
    let machine: Computer
    let window: Window

    init(_ program: String, on machine: Computer, note: String = "n.txt") throws {
        self.machine = machine
        try machine.run("editor", program, "--install")
        window = try Window(on: machine, "\(program) --cmd 'set noautoindent' \(note)")
        try window.expect("n.txt")
    }

    func type(_ keys: String) throws {
        // Neovim takes Escape and a key that comes with it for Alt and that key. CTRL-\ CTRL-N also leaves any mode.
        try window.type(keys.replacing("\u{1B}", with: "\u{1C}\u{0E}"))
    }

    func showsName(of other: Computer) -> Bool {
        window.screen.split(whereSeparator: \.isWhitespace).contains { $0 == other.name }
    }

    func expectName(of other: Computer) throws {
        try wait(for: "the name \(other.name) in:\n\(window.screen)") { showsName(of: other) }
    }

    /// Waits until `text` has a colour that ends where `rest` begins.
    func expectColored(_ text: String, before rest: String) throws {
        try wait(for: "\"\(text)\" in colour:\n\(window.paintedScreen)") {
            window.paintedScreen.replacing(/(\e\[[0-9;]*m)+/, with: "|").contains("|\(text)|\(rest)")
        }
    }
}

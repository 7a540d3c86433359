import Basics
import Foundation
import Posix
import Testing

/// `notefolder editor NAME --install` and `--uninstall`, beside each way of keeping a configuration.
struct PluginInstallTests {
    /// An editor, the user's own start-up file if any, and `XDG_CONFIG_HOME` within the home if it is set.
    private static let homes: [(String, String?, String?)] = [
        ("vim", nil, nil), ("vim", ".vim/vimrc", nil),
        ("nvim", nil, nil), ("nvim", "my cönfig/nvim/init.lua", "my cönfig"),
        ("emacs", nil, nil), ("emacs", ".config/emacs/init.el", nil),
        ("emacs", "my cönfig/emacs/init.el", "my cönfig"),
    ]

    private static let geditList: String = "org.gnome.gedit.plugins active-plugins"

    /// Every file and directory in the home, and the files' checksums.
    private static func contents(of machine: Computer) throws -> [String] {
        try machine.shell("cd; find . -type f -exec cksum {} + -o -print | sort").succeeding().lines
    }

    @Test(.needs("vim", "nvim", "emacs"), arguments: homes)
    func installingTwiceAndUninstallingLeavesTheHomeAsItWas(
        editor: String, own: String?, configurationHome: String?
    ) async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            a.environment["XDG_CONFIG_HOME"] = configurationHome.map { "\(a.home)/\($0)" }
            if let own { try TestFiles.write(a.home / own, Bytes("\n")) }
            let before = try Self.contents(of: a)

            let first = try a.run("editor", editor, "--install")
            #expect(first.output.hasPrefix("Installed \(a.home)/") && first.output.contains("Restart "))
            let installed = try Self.contents(of: a)
            #expect(Set(installed).isStrictSuperset(of: before))
            try a.run("editor", editor, "--install")
            #expect(try Self.contents(of: a) == installed)

            #expect(try a.run("editor", editor, "--uninstall").output.hasPrefix("Removed \(a.home)/"))
            #expect(try Self.contents(of: a) == before)
            #expect(try a.run("editor", editor, "--uninstall").output.contains("is not installed"))
        }
    }

    @Test(.needs("tmux", "vim", "nvim", "emacs"), arguments: homes)
    func thePluginLoadsAndHidesNothing(editor: String, own: String?, configurationHome: String?) async throws
    {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip], start: false)
            a.environment["XDG_CONFIG_HOME"] = configurationHome.map { "\(a.home)/\($0)" }
            let (setting, question) =
                switch editor {
                case "emacs":
                    (
                        "(setq-default fill-column 37)\n",
                        "\u{1B}:(format \"%d,%d.\" fill-column (if notefolder-live-mode 1 0))"
                    )
                default:
                    (
                        editor == "vim" ? "set scrolloff=37\n" : "vim.o.scrolloff = 37\n",
                        ":echo printf('%d,%d.', &scrolloff, g:loaded_notefolder_live)"
                    )
                }
            if let own { try TestFiles.write(a.home / own, Bytes(setting)) }
            try a.run("editor", editor, "--install")

            let window = try Window(on: a, editor == "emacs" ? "emacs -nw n.txt" : "\(editor) n.txt")
            try window.expect("Water the plants.")
            try window.enter(question)
            // Vim's 5 comes from defaults.vim, which it reads only if the user has no vimrc.
            let usual = ["vim": 5, "nvim": 0, "emacs": 70][editor] ?? 0
            try window.expect("\(own == nil ? usual : 37),1.")
        }
    }

    @Test(.needs("vim.tiny", "vim")) func aMinimalVimLoadsThePluginInSilence() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            let plugin = try #require(a.json("editor", "vim", "--install")["files"].array?.first?.text)
            // In this mode any error makes the status 1.
            #expect(try a.spawn(["vim.tiny", "-es", "-S", plugin, "+quit"]).finish().status == 0)
        }
    }

    @Test(.needs("vim")) func uninstallingKeepsWhatItDidNotMakeAndNeedsNoEditor() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            try Files.makeDirectories(a.home / ".vim")
            try a.run("editor", "vim", "--install")
            try a.run("editor", "vim", "--uninstall")
            #expect(TestFiles.info(a.home / ".vim") != nil && TestFiles.info(a.home / ".vim/plugin") == nil)

            try a.run("editor", "vim", "--install")
            try TestFiles.write(a.home / ".vim/plugin/notefolder.vim", a.run("editor", "vim").bytes)
            a.prefix = ["env", "PATH=/nowhere"]
            try a.run("editor", "vim", "--uninstall")
            #expect(TestFiles.names(in: a.home / ".vim/plugin").map(\.asText) == ["notefolder.vim"])
        }
    }

    @Test(.needs("gedit", "gsettings"), arguments: [("['sort', 'time']", nil), ("@as []", "my dätä")])
    func geditsPluginIsSwitchedOnAndOffBesideTheOthers(others: String, dataHome: String?) async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            a.environment["GSETTINGS_BACKEND"] = "keyfile"
            a.environment["XDG_DATA_HOME"] = dataHome.map { "\(a.home)/\($0)" }
            try a.shell("gsettings set \(Self.geditList) \"\(others)\"").succeeding()
            let before = try Self.contents(of: a)

            for _ in 1...2 {
                #expect(try a.run("editor", "gedit", "--install").output.contains("is switched on"))
            }
            let plugins = a.home / (dataHome ?? ".local/share") / "gedit/plugins"
            #expect(
                TestFiles.names(in: plugins).map(\.asText).sorted()
                    == ["notefolder_live.plugin", "notefolder_live.py"])
            #expect(
                try a.shell("gsettings get \(Self.geditList)").lines
                    == [dataHome == nil ? "['sort', 'time', 'notefolder_live']" : "['notefolder_live']"])

            try TestFiles.write(plugins / "__pycache__/notefolder_live.cpython-311.pyc", [])
            try a.run("editor", "gedit", "--uninstall")
            #expect(try Self.contents(of: a) == before)
        }
    }

    @Test(.needs("gedit", "gsettings")) func aSettingThatDoesNotStickIsLeftToThePerson() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            a.environment["GSETTINGS_BACKEND"] = "memory"
            #expect(try a.run("editor", "gedit", "--install").output.contains("Could not switch it on. Tick"))
            #expect(TestFiles.names(in: a.home / ".local/share/gedit/plugins").count == 2)
        }
    }

    @Test(.needs("vim", "nvim")) func whatCannotBeDoneNamesTheNextStep() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            try TestFiles.write(a.home / ".vim", Bytes("a file in the way\n"))
            try TestFiles.write(a.home / "bin/vim", Bytes("#!/bin/sh\nexec nvim \"$@\"\n"), mode: 0o755)
            let failures: [(String, Int32, String)] = [
                ("notefolder editor vim --install", 1, "Cannot change \(a.home)/.vim: Not a directory"),
                ("PATH=~/bin:$PATH notefolder editor vim --install", 1, "notefolder editor nvim --install"),
                ("PATH=/nowhere '\(a.binary)' editor emacs --install", 1, "Install Emacs 27 or later"),
                ("notefolder editor gedit", 1, "notefolder editor gedit --install"),
                ("notefolder editor vim --install --uninstall", 2, "either"),
            ]
            for (script, status, advice) in failures {
                let outcome = try a.shell(script)
                #expect(
                    outcome.status == status && outcome.bytes.isEmpty && outcome.errors.contains(advice),
                    "\(script): \(outcome.errors)")
            }
        }
    }
}

import Basics
import Foundation
import Testing

/// The manual's steps for putting the editor settings in place, beside each way of keeping a configuration.
struct EditorSetUpTests {
    /// An editor, the user's own start-up file if any, and `XDG_CONFIG_HOME` within the home if it is set.
    private static let homes: [(String, String?, String?)] = [
        ("vim", nil, nil), ("vim", ".vimrc", nil), ("vim", ".vim/vimrc", nil),
        ("nvim", nil, nil), ("nvim", ".config/nvim/init.vim", nil),
        ("nvim", "my config/nvim/init.lua", "my config"),
        ("emacs", nil, nil), ("emacs", ".emacs", nil), ("emacs", ".emacs.d/init.el", nil),
        ("emacs", ".config/emacs/init.el", nil), ("emacs", "my config/emacs/init.el", "my config"),
    ]

    /// The steps at the top of the printed settings, which must be the manual's.
    private static func steps(for editor: String, on machine: Computer) throws -> String {
        let steps = try machine.run("editor", editor).lines.compactMap {
            $0.wholeMatch(of: /(?:"|;;)   (.*)/)?.1
        }
        .joined(separator: "\n")
        let manual = try TestFiles.read(Path(Bytes(#filePath)).parent / "../../docs/editors.md").asText
        #expect(manual.contains("```sh\n\(steps)\n```"))
        return steps
    }

    @Test(.needs("tmux", "vim", "nvim", "emacs"), arguments: homes)
    func theSettingsLoadAndHideNothing(editor: String, own: String?, configurationHome: String?) async throws
    {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip, ".notefolder/marker": ""], start: false)
            a.environment["XDG_CONFIG_HOME"] = configurationHome.map { "\(a.home)/\($0)" }
            let setting =
                editor == "emacs"
                ? "(setq-default fill-column 37)\n"
                : own?.hasSuffix(".lua") == true ? "vim.o.scrolloff = 37\n" : "set scrolloff=37\n"
            if let own { try TestFiles.write(a.home / own, Bytes(setting)) }
            try a.shell(Self.steps(for: editor, on: a)).succeeding()

            let window = try Window(on: a, editor == "emacs" ? "emacs -nw n.txt" : "\(editor) n.txt")
            try window.expect("Water the plants.")
            try window.enter(
                editor == "emacs"
                    ? "\u{1B}:(format \"value=%d.\" fill-column)" : ":echo 'value=' . &scrolloff . '.'")
            // Vim's 5 comes from defaults.vim, which it reads only if the user has no vimrc.
            let usual = ["vim": 5, "nvim": 0, "emacs": 70][editor] ?? 0
            try window.expect("value=\(own == nil ? usual : 37).")
            try window.type(editor == "emacs" ? "Long " : ":1s/^/Long /\r")
            try a.expectArrival("n.txt", "Long " + trip)
            #expect(a.size(".n.txt.notefolder") != nil)
            if let own { #expect(try TestFiles.read(a.home / own) == Bytes(setting)) }
        }
    }
}

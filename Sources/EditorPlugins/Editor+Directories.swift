import Basics
import Posix

// Each editor reads only the first configuration directory that it finds, so making one can hide another. The
// editor is therefore asked which one it uses.
extension Editor {
    /// Where the editor looks for the plugin. Throws if the editor is missing or cannot run the plugin.
    func directory() throws -> Path {
        switch self {
        case .vim:
            let fitness =
                "has('nvim') ? 'nvim' : has('patch-9.0.1000') && has('job') && has('channel') "
                + "&& has('textprop') && has('timers') ? 'fit' : 'unfit'"
            let first = #"substitute(split(&runtimepath, '\\\@<!,')[0], '\\,', ',', 'g')"#
            let command = "+call writefile([\(fitness), \(first)], '/dev/stdout', 'b')"
            return try ask(
                ["vim", "-es", "--noplugin", "-i", "NONE", "--cmd", "set nofsync", command, "+quit!"],
                needing: "vim 9.0.1000 or later, with +job and +textprop")
        case .nvim:
            let command =
                "+call writefile([has('nvim-0.7') ? 'fit' : 'unfit', stdpath('config')], '/dev/stdout', 'bS')"
            return try ask(
                ["env", "NVIM_LOG_FILE=/dev/null", "nvim", "--clean", "--headless", command, "+quit"],
                needing: "Neovim 0.7 or later")
        case .emacs:
            let form =
                #"(princ (concat (if (< emacs-major-version 27) "unfit\n" "fit\n")"#
                + " (expand-file-name package-user-dir)))"
            return try ask(["emacs", "-Q", "--batch", "--eval", form], needing: "Emacs 27 or later")
        case .gedit:
            guard let directory = usualDirectories.first else {
                throw Failure("There is no home directory to keep the plugin in. Set HOME or XDG_DATA_HOME.")
            }
            return directory
        }
    }

    /// Where the plugin may have been put before the editor was removed or its configuration was moved.
    var usualDirectories: [Path] {
        func inHome(_ path: Path) -> Path? { ThisProcess.homeDirectory?.appending(path) }
        func inXDG(_ variable: String, or usual: Path, _ path: Path) -> [Path?] {
            [ThisProcess.directory(in: variable), inHome(usual)].map { $0?.appending(path) }
        }
        let bases: [Path?] =
            switch self {
            case .vim: [inHome(".vim")] + inXDG("XDG_CONFIG_HOME", or: ".config", "vim")
            case .nvim: inXDG("XDG_CONFIG_HOME", or: ".config", "nvim")
            case .emacs: [inHome(".emacs.d/elpa")] + inXDG("XDG_CONFIG_HOME", or: ".config", "emacs/elpa")
            case .gedit: inXDG("XDG_DATA_HOME", or: ".local/share", "gedit")
            }
        return bases.compactMap { $0?.appending(subdirectory) }
    }

    private var subdirectory: Path {
        switch self {
        case .vim, .nvim: "plugin"
        case .emacs: "notefolder-live-1"
        case .gedit: "plugins"
        }
    }

    /// Runs a command that prints whether the editor is fit for the plugin, and then its directory.
    private func ask(_ command: [String], needing version: String) throws -> Path {
        let output = (try? Child.output(of: command.map { Bytes($0) })) ?? []
        let lines = output.split(separator: UInt8(ascii: "\n"), maxSplits: 1).map { Bytes($0) }
        guard lines.count == 2, Path(lines[1]).isAbsolute else {
            throw Failure(
                "Cannot ask `\(rawValue)` where it keeps plugins. "
                    + "Install \(version), or put it on your PATH, and run this again.")
        }
        guard lines[0] != Bytes("nvim") else {
            throw Failure("`vim` is Neovim here. Run: notefolder editor nvim --install")
        }
        guard lines[0] == Bytes("fit") else {
            throw Failure("This `\(rawValue)` cannot run the plugin. Install \(version), and run this again.")
        }
        return Path(lines[1]).appending(subdirectory)
    }
}

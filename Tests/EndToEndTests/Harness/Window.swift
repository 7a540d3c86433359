import Basics
import Foundation

/// A real terminal, by way of tmux, running one program in a machine's notes folder.
final class Window {
    private let machine: Computer
    private let socket: Path

    /// `command` goes to the shell, which has `notefolder` on its path.
    init(on machine: Computer, _ command: String, columns: Int = 100, rows: Int = 30) throws {
        self.machine = machine
        socket = machine.home / "tmux-\(UInt32.random(in: 0 ... .max))"
        let settings = machine.home / "tmux.conf"
        try TestFiles.write(settings, Bytes("set -s escape-time 0\nset -g status off\n"))
        let server = try machine.spawn(["tmux", "-u", "-S", socket, "-f", settings, "-D"])
        try wait(for: "tmux to start: \(server.errors)") { (try? tmux("show-options", "-s")) != nil }
        // The window outlives the program, so that its last words can be read.
        let script =
            "export PATH='\(machine.searchPath)'; trap : INT; \(command); echo \"[ended with $?]\"; exec cat"
        try tmux("new-session", "-d", "-x", "\(columns)", "-y", "\(rows)", "-c", "\(machine.folder)", script)
    }

    var screen: String { (try? tmux("capture-pane", "-p", "-J").output) ?? "" }

    /// The screen with the escape codes of its colours.
    var paintedScreen: String { (try? tmux("capture-pane", "-p", "-e").output) ?? "" }

    func type(_ text: String) throws {
        try tmux("send-keys", "-l", "--", text)
    }

    /// Presses keys by tmux's names for them, such as `Enter` and `C-x`.
    func press(_ keys: String...) throws {
        for key in keys { try tmux("send-keys", key) }
    }

    func enter(_ line: String) throws {
        try type(line + "\r")
    }

    func resize(columns: Int, rows: Int) throws {
        try tmux("resize-window", "-x", "\(columns)", "-y", "\(rows)")
    }

    /// Waits until the screen shows one of `texts`, and returns the first that it does.
    @discardableResult
    func expect(_ texts: String...) throws -> String {
        var found: String?
        try wait(for: "\(texts) on this screen:\n\(screen)") {
            found = texts.first(where: screen.contains)
            return found != nil
        }
        return found ?? ""
    }

    @discardableResult
    private func tmux(_ words: String...) throws -> Outcome {
        try machine.spawn(["tmux", "-u", "-N", "-S", socket] + words).finish().succeeding()
    }
}

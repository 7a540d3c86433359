import Basics
import Foundation

/// A program that has ended.
struct Outcome {
    let command: String
    /// The exit status, or 128 plus the signal that ended it.
    let status: Int32
    let bytes: Bytes
    let errors: String

    var output: String { bytes.asText }

    var lines: [String] { output.split(separator: "\n").map(String.init) }

    @discardableResult
    func succeeding() throws -> Outcome {
        guard status == 0 else {
            throw Failure("`\(command)` ended with \(status): \(errors)\(output.suffix(2000))")
        }
        return self
    }
}

/// A running program, in a session of its own. Its output goes to files, so it never waits for the test.
final class Job {
    let pid: pid_t
    private let command: String
    private let files: Path
    private var status: Int32?

    init(_ words: [Bytes], environment: [String: String], directory: Path, input: Bytes, files: Path) throws {
        self.files = files
        command = words.map(\.printable).joined(separator: " ")
        try TestFiles.write(Path(files.bytes + Bytes(".in")), input)
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        posix_spawn_file_actions_addopen(&actions, 0, "\(files).in", O_RDONLY, 0)
        posix_spawn_file_actions_addopen(&actions, 1, "\(files).out", O_WRONLY | O_CREAT | O_APPEND, 0o644)
        posix_spawn_file_actions_addopen(&actions, 2, "\(files).err", O_WRONLY | O_CREAT | O_APPEND, 0o644)

        var (attributes, signals) = (posix_spawnattr_t(), sigset_t())
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        sigemptyset(&signals)
        posix_spawnattr_setsigmask(&attributes, &signals)
        sigfillset(&signals)
        posix_spawnattr_setsigdefault(&attributes, &signals)
        let newSession: Int32 = 0x80
        posix_spawnattr_setflags(
            &attributes, Int16(POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | newSession))

        // setpriv ends the program even if the test process crashes.
        let launcher = ["setpriv", "--pdeathsig", "KILL", "env", "-C"].map { Bytes($0) } + [directory.bytes]
        let arguments = (launcher + words).map { strdup($0.map { CChar(truncatingIfNeeded: $0) } + [0]) }
        let variables = environment.map { strdup("\($0)=\($1)") }
        defer { for string in arguments + variables { free(string) } }
        var pid: pid_t = 0
        let error = posix_spawnp(&pid, "setpriv", &actions, &attributes, arguments + [nil], variables + [nil])
        guard error == 0 else {
            throw Failure("Cannot start \(command): \(String(cString: strerror(error)))")
        }
        self.pid = pid
    }

    var isRunning: Bool {
        var raw: Int32 = 0
        if status == nil && waitpid(pid, &raw, WNOHANG) == pid {
            status = raw & 0x7F == 0 ? raw >> 8 & 0xFF : 128 + raw & 0x7F
        }
        return status == nil
    }

    /// Standard output so far.
    var output: String { contents(".out").asText }

    /// Standard error so far.
    var errors: String { contents(".err").asText }

    /// Signals the program and all that it started.
    func signal(_ number: Int32) {
        if isRunning { Glibc.kill(-pid, number) }
    }

    func kill() {
        signal(SIGKILL)
        _ = try? finish()
    }

    /// Waits for the end, whatever the status.
    @discardableResult
    func finish(seconds: Double = patience) throws -> Outcome {
        try wait(for: "`\(command)` to end: \(output)\(errors)", seconds: seconds) { !isRunning }
        return Outcome(command: command, status: status ?? -1, bytes: contents(".out"), errors: errors)
    }

    /// Waits until standard output holds `text`.
    func expectOutput(_ text: String) throws {
        try wait(for: "`\(command)` to print \"\(text)\"") { !isRunning || output.contains(text) }
        guard output.contains(text) else { throw Failure("`\(command)` ended early: \(output)\(errors)") }
    }

    private func contents(_ suffix: String) -> Bytes {
        (try? TestFiles.read(Path(files.bytes + Bytes(suffix)))) ?? []
    }
}

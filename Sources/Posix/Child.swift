import Basics
import CLinux
import Glibc

/// A program that this one started. Whoever starts one asks for its ending, or it stays a zombie.
package struct Child {
    package enum Ending: Equatable, Sendable {
        case exited(status: Int32)
        case killed(signal: Int32)
    }

    package enum Output: Sendable {
        /// Standard output and standard error are ours.
        case shared
        /// Both go to our standard error, which keeps our standard output for our own use.
        case errors
        case discarded
        /// Standard output goes to this descriptor, and standard error is discarded.
        case descriptor(Int32)
    }

    private let id: pid_t

    /// The first argument is the program, found through `PATH`. No shell sees any of them.
    package init(_ arguments: [Bytes], in directory: Path? = nil, input: Int32 = -1, output: Output) throws {
        guard let program = arguments.first, !arguments.contains(where: { $0.contains(0) }) else {
            throw SystemError(call: "run", subject: arguments.first ?? [], code: EINVAL)
        }
        let copies = try arguments.map { try Path($0).withCString { strdup($0) } }
        let place = try directory?.withCString { strdup($0) }
        defer { for copy in copies + [place] { free(copy) } }
        let streams: (output: Int32, errors: Int32) =
            switch output {
            case .shared: (STDOUT_FILENO, STDERR_FILENO)
            case .errors: (STDERR_FILENO, STDERR_FILENO)
            case .discarded: (-1, -1)
            case .descriptor(let number): (number, -1)
            }
        let vector = copies + [nil]
        id = try systemCall("run", program) {
            clinux_spawn(vector, place, input, streams.output, streams.errors)
        }
    }

    /// Runs a program to its end, with what `body` writes as its standard input. If the program stops reading, `body`
    /// is cut short, and the ending tells why.
    package static func feed(
        _ arguments: [Bytes], in directory: Path? = nil, output: Output,
        _ body: (_ write: (Bytes) throws -> Void) throws -> Void
    ) throws -> Ending {
        var ends: [Int32] = [-1, -1]
        _ = try systemCall("pipe") { clinux_pipe(&ends) }
        let started = Result { try Child(arguments, in: directory, input: ends[0], output: output) }
        close(ends[0])
        let fed = Result {
            _ = try started.get()
            try body { try Terminal(number: ends[1]).write($0) }
        }
        close(ends[1])
        let ending = try started.get().wait()
        if case .failure(let error) = fed, (error as? SystemError)?.code != EPIPE { throw error }
        return ending
    }

    /// Runs a program to its end, and returns the first `limit` bytes that it printed, or nil if it failed.
    package static func output(of arguments: [Bytes], atMost limit: Int = 1 << 16) throws -> Bytes? {
        var (child, bytes): (Child, Bytes)
        do {
            let (started, output) = try piped(arguments)
            (child, bytes) = (started, [])
            withExtendedLifetime(output) {
                while bytes.count < limit, let more = try? Terminal(number: output.number).read(),
                    !more.isEmpty
                {
                    bytes += more
                }
            }
        }
        return child.wait() == .exited(status: 0) ? Bytes(bytes.prefix(limit)) : nil
    }

    /// Starts a program, and gives the other end of its standard output.
    package static func piped(_ arguments: [Bytes]) throws -> (child: Child, output: Descriptor) {
        var ends: [Int32] = [-1, -1]
        _ = try systemCall("pipe") { clinux_pipe(&ends) }
        let output = Descriptor(owning: ends[0])
        defer { close(ends[1]) }
        return (try Child(arguments, output: .descriptor(ends[1])), output)
    }

    /// Ends the program at once, and waits until it has gone.
    package func kill() {
        Glibc.kill(id, SIGKILL)
        _ = wait()
    }

    /// Nil while the program runs. Its ending is told once.
    package func poll() -> Ending? {
        ending(options: WNOHANG)
    }

    package func wait() -> Ending {
        while true { if let ending = ending(options: 0) { return ending } }
    }

    private func ending(options: Int32) -> Ending? {
        var status: Int32 = 0
        // A program that ignores SIGCHLD never learns how its children ended.
        guard let ended = try? systemCall("wait", [], { waitpid(id, &status, options) }) else {
            return .exited(status: 0)
        }
        guard ended != 0 else { return nil }
        return status & 0x7F == 0 ? .exited(status: status >> 8 & 0xFF) : .killed(signal: status & 0x7F)
    }
}

import Basics
import Glibc
import Posix

/// Standard output, standard error and the person's answers.
final class Console {
    /// A terminal that understands cursor movement.
    let isInteractive: Bool = Terminal.output.isTerminal && ThisProcess.variable("TERM") != Bytes("dumb")
    private var shownProgress: Line?

    var usesColor: Bool { isInteractive && ThisProcess.variable("NO_COLOR") == nil }

    var columns: Int { Terminal.output.size?.columns ?? 80 }

    var views: Views {
        let clock = LocalClock(nowMillis: Now.current().wallMillis, offsetSeconds: Terminal.zoneOffsetSeconds)
        return Views(clock: clock, drawsBars: isInteractive)
    }

    func print(_ lines: [Line]) throws {
        try write(bytes(of: lines))
    }

    func print(json: JSON) throws {
        try write(json.encoded() + [0x0A])
    }

    func bytes(of lines: [Line]) -> Bytes {
        let inColor = usesColor
        var bytes = Bytes()
        for line in lines {
            line.render(inColor: inColor, into: &bytes)
            bytes.append(0x0A)
        }
        return bytes
    }

    /// Writes through `$PAGER` what would not fit on the terminal. An empty `PAGER` turns that off.
    func page(_ bytes: Bytes) throws {
        guard isInteractive, Terminal.input.isTerminal, let rows = Terminal.output.size?.rows,
            bytes.count(where: { $0 == 0x0A }) >= rows,
            getenv("PAGER")?.pointee != 0
        else { return try write(bytes) }
        try write([])
        // Ctrl-C is the pager's to deal with. By convention the variable is a command line, and less is told to keep colours.
        let handler = signal(SIGINT, SIG_IGN)
        defer { signal(SIGINT, handler) }
        let script =
            #"export LESS="${LESS-FRX}"; [ -n "$PAGER" ] || { command -v less >/dev/null && PAGER=less || PAGER=cat; }; eval "$PAGER""#
        let ending = try Child.feed(["sh", "-c", script].map { Bytes($0) }, output: .shared) { try $0(bytes) }
        if ending == .exited(status: 127) { try write(bytes) }
    }

    /// Exact bytes, in place of any progress line. See `Terminal.write` for the timeout.
    func write(_ bytes: Bytes, timeoutMillis: Int32? = nil) throws(SystemError) {
        let erase = shownProgress != nil ? Bytes("\r\u{1B}[K") : []
        shownProgress = nil
        try Terminal.output.write(erase + bytes, timeoutMillis: timeoutMillis)
    }

    /// Shows a line, on a terminal only, until the next output replaces it.
    func progress(_ line: Line) {
        guard isInteractive else { return }
        try? write(Bytes(line.clipped(to: columns - 1).rendered(inColor: usesColor)), timeoutMillis: 0)
        shownProgress = line
    }

    func complain(_ message: String) {
        try? write([])
        let lines = message.utf8.split(separator: 0x0A).map { $0.printable + "\n" }
        try? Terminal.errors.write(Bytes("notefolder: " + lines.joined()))
    }

    /// Complains, and lets any progress line go on beneath.
    func remark(_ message: String) {
        let interrupted = shownProgress
        complain(message)
        if let interrupted { progress(interrupted) }
    }

    /// The person's answer, or nil if standard input is no terminal.
    func ask(_ question: Line) throws -> String? {
        guard Terminal.input.isTerminal else { return nil }
        try pose(question)
        return readAnswer() ?? ""
    }

    /// As `ask`, with every space kept.
    func askExactly(_ question: Line, hiding: Bool = false) throws -> Bytes? {
        guard Terminal.input.isTerminal else { return nil }
        func read() -> String? { (try? pose(question)).flatMap { readLine() } }
        return Bytes((hiding ? Terminal.input.withoutEcho(read) : read()) ?? "")
    }

    func pose(_ question: Line) throws {
        try Terminal.errors.write(Bytes(question.rendered(inColor: false) + " "))
    }

    /// The next line of standard input, or nil at its end.
    func readAnswer() -> String? {
        readLine()?.split(separator: " ").joined(separator: " ")
    }
}

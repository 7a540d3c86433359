import Basics
import CLinux
import Glibc

/// One of the three standard streams, which may lead to a terminal.
package struct Terminal: Sendable {
    package static let input: Terminal = Terminal(number: STDIN_FILENO)
    package static let output: Terminal = Terminal(number: STDOUT_FILENO)
    package static let errors: Terminal = Terminal(number: STDERR_FILENO)

    package let number: Int32

    package init(number: Int32) {
        self.number = number
    }

    package var isTerminal: Bool { isatty(number) == 1 }

    package var size: (columns: Int, rows: Int)? {
        var size = winsize()
        guard ioctl(number, UInt(TIOCGWINSZ), &size) == 0, size.ws_col > 0, size.ws_row > 0 else {
            return nil
        }
        return (Int(size.ws_col), Int(size.ws_row))
    }

    /// `DEVICE:INODE`, the form in which systemd names the journal's stream.
    package var identity: String? {
        var info = stat()
        return fstat(number, &info) == 0 ? "\(info.st_dev):\(info.st_ino)" : nil
    }

    /// Whether nobody will ever read what is written.
    package var isAbandoned: Bool { wait(for: 0, timeoutMillis: 0) }

    /// Writes everything. With a timeout, fails with `ETIMEDOUT` if the reader makes no room for that long.
    package func write(_ bytes: Bytes, timeoutMillis: Int32? = nil) throws(SystemError) {
        var rest = bytes[...]
        while !rest.isEmpty {
            guard wait(for: POLLOUT, timeoutMillis: timeoutMillis ?? -1) else {
                throw SystemError(call: "write", code: ETIMEDOUT)
            }
            // A pipe that polls as writable takes this much without blocking.
            let piece = timeoutMillis == nil ? rest : rest.prefix(Int(PIPE_BUF))
            do {
                let written = try systemCall("write") {
                    piece.withUnsafeBytes { Glibc.write(number, $0.baseAddress, $0.count) }
                }
                rest = rest.dropFirst(written)
            } catch {
                if error.code != EAGAIN { throw error }
            }
        }
    }

    /// Reads once. Empty at the end of the stream.
    package func read() throws(SystemError) -> Bytes {
        var failure: SystemError?
        let bytes = Bytes(unsafeUninitializedCapacity: 64 << 10) { buffer, count in
            do throws(SystemError) {
                count = try systemCall("read") { Glibc.read(number, buffer.baseAddress, buffer.count) }
            } catch {
                failure = error
            }
        }
        if let failure { throw failure }
        return bytes
    }

    /// Writes as much as a stream that is ready takes without blocking, and returns how much that was.
    package func writeSome(_ bytes: ArraySlice<UInt8>) throws(SystemError) -> Int {
        try systemCall("write") {
            bytes.prefix(Int(PIPE_BUF)).withUnsafeBytes { Glibc.write(number, $0.baseAddress, $0.count) }
        }
    }

    /// Runs `read` with what is typed not shown.
    package func withoutEcho<Result>(_ read: () -> Result) -> Result {
        var shown = termios()
        tcgetattr(number, &shown)
        var hidden = shown
        hidden.c_lflag = hidden.c_lflag & ~tcflag_t(ECHO) | tcflag_t(ECHONL)
        tcsetattr(number, TCSANOW, &hidden)
        defer { tcsetattr(number, TCSANOW, &shown) }
        return read()
    }

    /// The columns that a scalar takes: 0, 1 or 2.
    package static func width(of scalar: Unicode.Scalar) -> Int {
        let width = scalar.isASCII ? 1 : Int(clinux_column_width(scalar.value))
        return width < 0 ? 1 : width
    }

    /// How far the local zone is east of UTC at a moment.
    package static func zoneOffsetSeconds(atMillis millis: Int64) -> Int {
        var (seconds, parts) = (time_t(millis / 1000), tm())
        return localtime_r(&seconds, &parts) == nil ? 0 : parts.tm_gmtoff
    }

    private func wait(for events: Int32, timeoutMillis: Int32) -> Bool {
        var entry = pollfd(fd: number, events: Int16(events), revents: 0)
        return (try? systemCall("poll") { poll(&entry, 1, timeoutMillis) }) != 0
    }
}

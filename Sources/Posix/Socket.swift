import Basics
import CLinux
import Glibc

/// A socket of any family, closed with its last reference. Writing to it never raises SIGPIPE.
package struct Socket: Sendable {
    private let descriptor: Descriptor

    package var number: Int32 { descriptor.number }

    init(owning number: Int32) {
        descriptor = Descriptor(owning: number)
    }

    init(family: Int32, type: __socket_type, protocol kind: Int32 = 0, blocking: Bool = false) throws {
        let flags = type.rawValue | SOCK_CLOEXEC.rawValue | (blocking ? 0 : SOCK_NONBLOCK.rawValue)
        self.init(owning: try systemCall("socket") { socket(family, Int32(flags), kind) })
    }

    package func listen() throws {
        try systemCall("listen") { Glibc.listen(number, 256) }
    }

    /// The next waiting connection, non-blocking, or nil if there is none.
    package func accept() throws -> Socket? {
        try unlessBlocked("accept") { Int(clinux_accept(number)) }.map { Socket(owning: Int32($0)) }
    }

    /// How many bytes were read: 0 at the end of the stream, nil if none are waiting.
    package func receive(into buffer: UnsafeMutableRawBufferPointer) throws -> Int? {
        try unlessBlocked("recv") { recv(number, buffer.baseAddress, buffer.count, 0) }
    }

    /// As `receive`, but the bytes stay in the socket.
    package func peek(into buffer: UnsafeMutableRawBufferPointer) throws -> Int? {
        try unlessBlocked("recv") { recv(number, buffer.baseAddress, buffer.count, Int32(MSG_PEEK)) }
    }

    /// How many bytes were taken, which is 0 if there is no room.
    package func send(_ bytes: UnsafeRawBufferPointer) throws -> Int {
        try unlessBlocked("send") { Glibc.send(number, bytes.baseAddress, bytes.count, Int32(MSG_NOSIGNAL)) }
            ?? 0
    }

    /// Tells the other end that nothing more will be sent.
    package func finishSending() {
        shutdown(number, Int32(SHUT_WR))
    }

    /// Whether there is something to read, or an end of stream, within the time (nil is no limit).
    package func waitUntilReadable(timeoutMillis: Int64?) throws -> Bool {
        var entry = pollfd(fd: number, events: Int16(POLLIN), revents: 0)
        let timeout = timeoutMillis.map { Int32(clamping: max($0, 0)) } ?? -1
        return try systemCall("poll") { poll(&entry, 1, timeout) } > 0
    }

    func setOption<Value>(_ level: some BinaryInteger, _ name: Int32, _ value: Value) throws {
        _ = try withUnsafeBytes(of: value) { bytes in
            try systemCall("setsockopt") {
                setsockopt(number, Int32(level), name, bytes.baseAddress, socklen_t(bytes.count))
            }
        }
    }

    func unlessBlocked(_ name: String, _ call: () -> Int) throws -> Int? {
        do {
            return try systemCall(name, [], call)
        } catch {
            guard error.code == EAGAIN else { throw error }
            return nil
        }
    }
}

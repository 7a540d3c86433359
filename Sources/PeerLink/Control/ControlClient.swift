import Basics
import Posix

/// A command's blocking connection to the `ControlServer` of a running folder.
package final class ControlClient {
    private let socket: Socket
    private let stop: StopFlag?
    private var stream: ControlStream = ControlStream()

    /// Nil if nothing listens at `path`.
    /// - Parameter stop: Lets another thread end a `receive`.
    package init?(path: Path, stop: StopFlag? = nil) throws {
        guard let socket = try Socket.connected(to: path) else { return nil }
        guard socket.peerIsThisUser else {
            throw Failure("Another user is watching this folder. Run the command as that user.")
        }
        (self.socket, self.stop) = (socket, stop)
    }

    package func send(_ message: Bytes) throws {
        try ControlStream.framed(message).withUnsafeBytes { bytes in
            var sent = 0
            while sent < bytes.count { sent += try socket.send(.init(rebasing: bytes[sent...])) }
        }
    }

    /// The next message, or nil once the server has closed the connection.
    /// - Throws: A `Failure` if the server is silent for `timeoutMillis`, and `CancellationError` once `stop` is raised.
    package func receive(timeoutMillis: Int64? = nil) throws -> Bytes? {
        while true {
            if let message = try stream.next(atMost: ControlStream.messageBytes) { return message }
            try waitUnlessStopped(timeoutMillis: timeoutMillis)
            guard try socket.waitUntilReadable(timeoutMillis: timeoutMillis) else {
                throw Failure("The running `notefolder watch` does not answer. Restart it and try again.")
            }
            guard (try? stream.read(from: socket)) == true else { return nil }
        }
    }

    package var descriptor: Int32 { socket.number }

    /// For when `descriptor` is readable. Returns false once the server has closed the connection.
    package func read() -> Bool {
        (try? stream.read(from: socket)) == true
    }

    /// The messages that have been read whole.
    package func takeReceived() throws -> [Bytes] {
        var messages: [Bytes] = []
        while let message = try stream.next(atMost: ControlStream.messageBytes) { messages.append(message) }
        return messages
    }

    private func waitUnlessStopped(timeoutMillis: Int64?) throws {
        guard let stop else { return }
        let poller = try Poller()
        var (isStopped, isReadable) = (false, false)
        try poller.add(stop.descriptor.number, .readable) { _ in isStopped = true }
        try poller.add(socket.number, .readable) { _ in isReadable = true }
        repeat {
            try poller.wait(timeoutMillis: timeoutMillis)
        } while !isStopped && !isReadable && timeoutMillis == nil
        if isStopped { throw CancellationError() }
    }
}

import Basics
import Posix

/// The control socket's framing: four bytes of length, most significant first, then the message.
struct ControlStream {
    /// Room for both sides of a diff of the largest note, however they are escaped.
    static let messageBytes: Int = 1 << 30

    private var received: Bytes = []

    static func framed(_ message: Bytes) -> Bytes {
        withUnsafeBytes(of: UInt32(clamping: message.count).bigEndian) { Bytes($0) } + message
    }

    /// Reads once. Returns false at the end of the stream.
    mutating func read(from socket: Socket) throws -> Bool {
        try withUnsafeTemporaryAllocation(byteCount: 64 << 10, alignment: 1) { buffer in
            guard let count = try socket.receive(into: buffer) else { return true }
            received += UnsafeRawBufferPointer(rebasing: buffer[..<count])
            return count > 0
        }
    }

    /// The next message, if all of it has arrived.
    mutating func next(atMost limit: Int) throws -> Bytes? {
        guard received.count >= 4 else { return nil }
        let length = received[..<4].reduce(0) { $0 << 8 | Int($1) }
        guard length <= limit else { throw MalformedData("a control message of \(length) bytes is too long") }
        guard received.count >= 4 + length else { return nil }
        defer { received = Bytes(received[(4 + length)...]) }
        return Bytes(received[4..<4 + length])
    }
}

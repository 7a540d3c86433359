import Basics
import Posix

/// The control socket's framing: four bytes of length, most significant first, then the message.
struct ControlStream {
    /// Room for both sides of a diff of the largest note, however they are escaped.
    static let messageBytes: Int = 1 << 30

    private var received: Bytes = []
    /// How much of `received` has been handed out.
    private var taken: Int = 0

    static func framed(_ message: Bytes) -> Bytes {
        withUnsafeBytes(of: UInt32(clamping: message.count).bigEndian) { Bytes($0) } + message
    }

    /// Reads once. Returns false at the end of the stream.
    mutating func read(from socket: Socket) throws -> Bool {
        try withUnsafeTemporaryAllocation(byteCount: 64 << 10, alignment: 1) { buffer in
            guard let count = try socket.receive(into: buffer) else { return true }
            received.removeFirst(taken)
            taken = 0
            received += UnsafeRawBufferPointer(rebasing: buffer[..<count])
            return count > 0
        }
    }

    /// The next message, if all of it has arrived.
    mutating func next(atMost limit: Int) throws -> Bytes? {
        let rest = received[taken...]
        guard rest.count >= 4 else { return nil }
        let length = rest.prefix(4).reduce(0) { $0 << 8 | Int($1) }
        guard length <= limit else { throw MalformedData("a control message of \(length) bytes is too long") }
        guard rest.count >= 4 + length else { return nil }
        taken += 4 + length
        if taken == received.count { (received, taken) = ([], 0) }
        return Bytes(rest.dropFirst(4).prefix(length))
    }
}

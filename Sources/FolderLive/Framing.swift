import Basics

/// Cuts a stream into messages, each after a `Content-Length` header as in the Language Server Protocol.
package struct Framing {
    package static let messageBytes: Int = 64 << 20
    private static let headerBytes: Int = 4096

    private var received: Bytes = []
    private var taken: Int = 0
    /// The length of the message whose header has been read.
    private var awaited: Int?

    package init() {}

    package static func framed(_ message: JSON) -> Bytes {
        let body = message.encoded()
        return Bytes("Content-Length: \(body.count)\r\n\r\n") + body
    }

    package mutating func add(_ bytes: Bytes) {
        received.removeFirst(taken)
        taken = 0
        received += bytes
    }

    /// The next message, if all of it has come. After an error, nothing says where another begins.
    package mutating func next() throws -> Bytes? {
        guard let length = try awaited ?? readHeader() else { return nil }
        awaited = length
        guard received.count - taken >= length else { return nil }
        (taken, awaited) = (taken + length, nil)
        return Bytes(received[taken - length..<taken])
    }

    private mutating func readHeader() throws -> Int? {
        let window = received[taken...].prefix(Framing.headerBytes)
        var (start, length) = (taken, Int?.none)
        while let end = window[start...].firstIndex(of: 0x0A) {
            let line = Bytes(window[start..<end].filter { $0 > 0x20 }).asciiLowercased
            start = end + 1
            if line.isEmpty, let length {
                taken = start
                return length
            }
            guard
                line.isEmpty || line.starts(with: "content-".utf8)
                    || (line.contains(0x3A) && line[0].isLetter)
            else {
                throw Framing.headerless
            }
            if line.starts(with: "content-length:".utf8) { length = try Framing.length(line.dropFirst(15)) }
        }
        guard window.count < Framing.headerBytes else { throw Framing.headerless }
        return nil
    }

    private static let headerless: Failure = Failure(
        "A message has no header. Begin each with `Content-Length: N` and an empty line.")

    private static func length(_ digits: ArraySlice<UInt8>) throws -> Int {
        guard !digits.isEmpty, digits.allSatisfy(\.isDigit) else { throw headerless }
        guard let length = Int(String(decoding: digits, as: UTF8.self)), length <= messageBytes else {
            throw Failure("A message can have at most \(messageBytes >> 20) MiB. Send less at a time.")
        }
        return length
    }
}

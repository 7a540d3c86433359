import Basics
import Foundation
import Posix
import Testing

/// A stand-in for the web app's page, on plain sockets. The page itself is tested in Chromium, by `Config/test-web`.
final class Browser {
    final class Connection {
        private let socket: Socket
        private var received: Bytes = []

        init(port: UInt16) throws {
            socket = try Socket.connecting(to: SocketAddress(ip: [127, 0, 0, 1], port: port))
            _ = try Readiness.wait(toRead: [], toWrite: [socket.number])
            try socket.checkConnected()
        }

        func send(_ bytes: Bytes) throws {
            var rest = bytes[...]
            while !rest.isEmpty {
                _ = try Readiness.wait(toRead: [], toWrite: [socket.number])
                rest = rest.dropFirst(try rest.withUnsafeBytes(socket.send))
            }
        }

        /// What comes before `end`, or else before the server closes.
        func read(upTo end: String? = nil, seconds: Double = patience) throws -> Bytes {
            while true {
                if let found = end.flatMap({ received.firstRange(of: Bytes($0)) }) {
                    defer { received.removeFirst(found.upperBound) }
                    return Bytes(received[..<found.lowerBound])
                }
                guard try socket.waitUntilReadable(timeoutMillis: Int64(seconds * 1000)) else {
                    throw Failure("The server is silent.")
                }
                var more = Bytes(repeating: 0, count: 1 << 16)
                let count = (try? more.withUnsafeMutableBytes(socket.receive)) ?? 0
                received += more[..<count]
                guard count == 0 else { continue }
                defer { received = [] }
                return received
            }
        }

        /// The next such line of a stream.
        @discardableResult
        func next(_ type: JSON, where matches: (JSON) -> Bool = { _ in true }) throws -> JSON {
            // Pings keep coming.
            let end = ContinuousClock.now + .seconds(patience)
            while ContinuousClock.now < end {
                let line = try JSON(parsing: read(upTo: "\n"))
                if line["type"] == type, matches(line) { return line }
            }
            throw Failure("No such \(type.text ?? "") has come.")
        }
    }

    struct Answer {
        let head: String
        let body: Bytes

        var status: Int? { Int(head.dropFirst(9).prefix(3)) }
        var json: JSON { (try? JSON(parsing: body)) ?? .null }
    }

    let port: UInt16
    let secret: String
    var headers: [String: String]

    init(on machine: Computer, signingIn: Bool = true) throws {
        let link = try #require(
            machine.json("web")["url"].text?.wholeMatch(of: /http:..127.0.0.1:(\d+).#key=(\w+)/))
        (port, secret, headers) = (
            try #require(UInt16(link.1)), String(link.2), ["Host": "127.0.0.1:\(link.1)"]
        )
        guard signingIn else { return }
        let token = try #require(
            post("sign-in", ["secret": JSON(secret), "name": "phone"]).json["token"].text)
        headers["Authorization"] = "Bearer \(token)"
    }

    /// As HTTP/1.0, so that a body ends with its connection.
    func begin(_ line: String, body: Bytes = [], length: Int? = nil) throws -> Connection {
        let connection = try Connection(port: port)
        let head =
            headers.map { "\($0): \($1)\r\n" }.joined() + "Content-Length: \(length ?? body.count)\r\n\r\n"
        try connection.send(Bytes("\(line) HTTP/1.0\r\n" + head) + body)
        return connection
    }

    func fetch(_ line: String, body: Bytes = [], length: Int? = nil) throws -> Answer {
        let connection = try begin(line, body: body, length: length)
        return try Answer(head: connection.read(upTo: "\r\n\r\n").asText, body: connection.read())
    }

    @discardableResult
    func post(_ route: String, _ message: JSON) throws -> Answer {
        try fetch("POST /api/\(route)", body: message.encoded())
    }

    func stream() throws -> (id: JSON, lines: Connection) {
        let connection = try begin("GET /api/stream")
        _ = try connection.read(upTo: "\r\n\r\n")
        return (try connection.next("hello")["stream"], connection)
    }
}

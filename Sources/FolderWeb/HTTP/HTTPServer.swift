import Basics
import CWeb
import Glibc
import Posix
import Synchronization

/// What to do with a request whose head has been read.
struct Admission {
    let isSignedIn: Bool
    let bodyBytes: Int
    /// Called once the body has come. It may block, and so may the response's parts.
    let respond: (HTTPRequest) -> HTTPResponse
}

/// libmicrohttpd, with a thread for each connection. It serves until the process ends.
final class HTTPServer: Sendable {
    struct Credentials {
        /// Both in PEM.
        let certificate: Bytes
        let key: Bytes
    }

    private final class Port {
        let server: HTTPServer
        let isNetwork: Bool

        init(server: HTTPServer, isNetwork: Bool) {
            (self.server, self.isNetwork) = (server, isNetwork)
        }
    }

    private final class Exchange {
        var request: HTTPRequest
        let admission: Admission

        init(request: HTTPRequest, admission: Admission) {
            (self.request, self.admission) = (request, admission)
        }
    }

    private final class Parts {
        let next: () -> Bytes?
        var rest: ArraySlice<UInt8> = []

        init(next: @escaping () -> Bytes?) {
            self.next = next
        }
    }

    /// A connection on which nothing moves for this long is closed.
    private static let idleSeconds: UInt32 = 30

    /// Rings when `nextDeadline` may have come nearer.
    let doorbell: Doorbell
    private let admit: @Sendable (HTTPRequest) throws(Refusal) -> Admission
    private let table: Mutex<ConnectionTable> = Mutex(ConnectionTable())

    private static var library: cweb_http { cweb_load_http().pointee }

    init(admit: @escaping @Sendable (HTTPRequest) throws(Refusal) -> Admission) throws {
        guard cweb_load_http() != nil else {
            throw Failure("The web app needs libmicrohttpd. Install the package libmicrohttpd12.")
        }
        (self.admit, doorbell) = (admit, try Doorbell())
    }

    /// - Parameter credentials: Given for the port on the local network.
    /// - Returns: False if they cannot be used.
    func serve(on socket: Socket, credentials: Credentials?) -> Bool {
        func lasting(_ text: Bytes?) -> UnsafePointer<CChar>? {
            text.flatMap { UnsafePointer(strdup(String(decoding: $0, as: UTF8.self))) }
        }
        var server = cweb_server(
            socket: fcntl(socket.number, F_DUPFD_CLOEXEC, 0),
            connection_limit: UInt32(ConnectionTable.mostConnections),
            idle_seconds: HTTPServer.idleSeconds, certificate: lasting(credentials?.certificate),
            key: lasting(credentials?.key),
            context: Unmanaged.passRetained(Port(server: self, isNetwork: credentials != nil)).toOpaque(),
            on_request: { port, connection, path, method, _, bytes, count, slot in
                guard let path, let method, let count, let slot else { return cweb_no }
                let port: Port = borrow(port)
                guard slot.pointee != nil else {
                    let request = HTTPServer.request(
                        on: connection, method: method, path: path, isNetwork: port.isNetwork)
                    return port.server.begin(request, on: connection, slot: slot)
                }
                defer { count.pointee = 0 }
                return HTTPServer.take(
                    .init(start: bytes, count: count.pointee), for: borrow(slot.pointee), on: connection)
            },
            on_completion: { port, _, slot, _ in
                guard let pointer = slot?.pointee else { return }
                slot?.pointee = nil
                let bytes = Unmanaged<Exchange>.fromOpaque(pointer).takeRetainedValue().admission.bodyBytes
                (borrow(port) as Port).server.table.withLock { $0.release(bytes: bytes) }
            },
            on_connection: { port, connection, _, event in
                (borrow(port) as Port).server.note(connection, isNew: event == cweb_opened)
            })
        return withExtendedLifetime(socket) { cweb_serve(&server) != 0 }
    }

    var nextDeadline: Int64? { table.withLock { $0.nextDeadline } }

    func cutOverdue(at now: Int64) {
        // The library closes a socket only after telling us, so under the lock its number cannot be another's.
        table.withLock { for socket in $0.takeOverdue(at: now) { shutdown(socket, Int32(SHUT_RDWR)) } }
    }

    private func note(_ connection: OpaquePointer?, isNew: Bool) {
        var address = Bytes(repeating: 0, count: 16)
        let socket = cweb_describe(connection, &address)
        table.withLock { table in
            guard isNew else { return table.close(socket) }
            if let crowder = table.open(socket, from: address, at: Now.current().uptimeMillis) {
                shutdown(crowder, Int32(SHUT_RDWR))
            }
        }
        if isNew { doorbell.ring() }
    }

    private static func request(
        on connection: OpaquePointer?, method: UnsafePointer<CChar>, path: UnsafePointer<CChar>,
        isNetwork: Bool
    ) -> HTTPRequest {
        func value(_ kind: MHD_ValueKind, _ name: String) -> Bytes? {
            var (start, count): (UnsafePointer<CChar>?, Int) = (nil, 0)
            guard
                library.lookup_connection_value_n(connection, kind, name, name.utf8.count, &start, &count)
                    == cweb_yes
            else { return nil }
            return Bytes(UnsafeRawBufferPointer(start: start, count: count))
        }
        var address = Bytes(repeating: 0, count: 16)
        return HTTPRequest(
            method: String(cString: method),
            path: Bytes(UnsafeRawBufferPointer(start: path, count: strlen(path))),
            isFromNetwork: isNetwork, header: { value(cweb_header, $0) },
            query: { value(cweb_query, $0) },
            socket: cweb_describe(connection, &address))
    }

    /// A refusal goes out before any of the body is read.
    private func begin(
        _ request: HTTPRequest, on connection: OpaquePointer?,
        slot: UnsafeMutablePointer<UnsafeMutableRawPointer?>
    ) -> MHD_Result {
        do throws(Refusal) {
            let (admission, socket) = (try admit(request), request.socket)
            let (isSignedIn, bytes) = (admission.isSignedIn, admission.bodyBytes)
            let hasRoom = table.withLock { table in
                table.noteRequest(on: socket, isSignedIn: isSignedIn, at: Now.current().uptimeMillis)
                return table.reserve(bytes: bytes)
            }
            guard hasRoom else {
                throw Refusal(.busy, "Too much is being sent at once. Try again in a moment.")
            }
            slot.pointee = Unmanaged.passRetained(Exchange(request: request, admission: admission)).toOpaque()
            return cweb_yes
        } catch {
            return HTTPServer.send(HTTPResponse(error), on: connection)
        }
    }

    /// No bytes mean that the body has ended.
    private static func take(
        _ bytes: UnsafeRawBufferPointer, for exchange: Exchange, on connection: OpaquePointer?
    )
        -> MHD_Result
    {
        guard !bytes.isEmpty else {
            return send(exchange.admission.respond(exchange.request), on: connection)
        }
        guard exchange.request.body.count + bytes.count <= exchange.admission.bodyBytes else {
            return cweb_no
        }
        exchange.request.body += bytes
        return cweb_yes
    }

    private static func send(_ response: HTTPResponse, on connection: OpaquePointer?) -> MHD_Result {
        let handle: OpaquePointer? =
            switch response.body {
            case .whole(let bytes):
                bytes.withUnsafeBytes {
                    library.create_response_from_buffer(
                        $0.count, .init(mutating: $0.baseAddress), cweb_copy)
                }
            case .parts(let length, let next):
                library.create_response_from_callback(
                    length.map { UInt64($0) } ?? .max, 32 << 10,
                    { parts, _, buffer, room in
                        let parts: Parts = borrow(parts)
                        if parts.rest.isEmpty { parts.rest = (parts.next() ?? [])[...] }
                        let part = parts.rest.prefix(room)
                        parts.rest = parts.rest.dropFirst(room)
                        UnsafeMutableRawBufferPointer(start: buffer, count: room).copyBytes(from: part)
                        // The library's mark for the end of a body.
                        return part.isEmpty ? -1 : part.count
                    }, Unmanaged.passRetained(Parts(next: next)).toOpaque(),
                    { parts in parts.map { Unmanaged<Parts>.fromOpaque($0).release() } })
            }
        guard let handle else { return cweb_no }
        defer { library.destroy_response(handle) }
        for (name, value) in response.headers { _ = library.add_response_header(handle, name, value) }
        return library.queue_response(connection, UInt32(response.status), handle)
    }
}

/// The object behind a pointer that was given to the library.
private func borrow<Object: AnyObject>(_ pointer: UnsafeMutableRawPointer?) -> Object {
    guard let pointer else { preconditionFailure("the library has lost a callback's context") }
    return Unmanaged<Object>.fromOpaque(pointer).takeUnretainedValue()
}

import Basics
import Posix

/// Takes commands from this user's other processes on a Unix socket. It never blocks, and its
/// callbacks run only inside `Poller.wait`.
package final class ControlServer {
    /// Names one connection, and is never used for another.
    package struct Client: Hashable, Sendable {
        fileprivate let number: Int
    }

    private final class Connection {
        let socket: Socket
        var stream: ControlStream = ControlStream()
        var unsent: Bytes = []
        var sentCount: Int = 0
        var isClosing: Bool = false

        init(socket: Socket) {
            self.socket = socket
        }
    }

    /// Room for the largest note, however it is escaped.
    package static let requestBytes: Int = 128 << 20
    package static let clientLimit: Int = 256

    private var messageHandler: (Client, Bytes) -> Void = { _, _ in }
    private var disconnectHandler: (Client) -> Void = { _ in }

    private let path: Path
    private let poller: Poller
    private let listener: Socket
    private var connections: [Client: Connection] = [:]
    private var acceptedCount: Int = 0

    /// Replaces whatever is at `path`, so the caller must hold the folder's lock while this exists.
    package init(path: Path, poller: Poller) throws {
        self.path = path
        self.poller = poller
        listener = try Socket.listening(at: path)
        try poller.add(listener.number, .readable) { [unowned self] _ in accept() }
    }

    deinit {
        for connection in connections.values { poller.remove(connection.socket.number) }
        poller.remove(listener.number)
        Socket.removeName(at: path)
    }

    package func onMessage(_ handler: @escaping (Client, Bytes) -> Void) {
        messageHandler = handler
    }

    /// The handler is called when a client goes away, unless `close` was called for it first.
    package func onDisconnect(_ handler: @escaping (Client) -> Void) {
        disconnectHandler = handler
    }

    /// Whether some client has yet to be handed all that was sent to it.
    package var hasUnsentMessages: Bool { connections.values.contains { !$0.unsent.isEmpty } }

    package func unsentBytes(to client: Client) -> Int {
        connections[client].map { $0.unsent.count - $0.sentCount } ?? 0
    }

    /// Does nothing if the client has gone. One that has stopped reading is cut off.
    package func send(_ message: Bytes, to client: Client) {
        guard let connection = connections[client], !connection.isClosing else { return }
        guard connection.unsent.count + message.count <= ControlStream.messageBytes else {
            return connection.socket.finishSending()
        }
        connection.unsent += ControlStream.framed(message)
        flush(client, connection)
    }

    /// Closes the connection once all that was sent has gone out.
    package func close(_ client: Client) {
        guard let connection = connections[client] else { return }
        connection.isClosing = true
        flush(client, connection)
    }

    private func accept() {
        while let socket = try? listener.accept() {
            guard socket.peerIsThisUser, connections.count < ControlServer.clientLimit else { continue }
            acceptedCount += 1
            let client = Client(number: acceptedCount)
            let added: Void? = try? poller.add(socket.number, .readable) { [unowned self] in
                serve(client, events: $0)
            }
            if added != nil { connections[client] = Connection(socket: socket) }
        }
    }

    private func serve(_ client: Client, events: Poller.Events) {
        guard let connection = connections[client] else { return }
        if events.contains(.writable) { flush(client, connection) }
        guard events != .writable else { return }
        do {
            let isOpen = try connection.stream.read(from: connection.socket)
            while let message = try connection.stream.next(atMost: ControlServer.requestBytes) {
                if !connection.isClosing { messageHandler(client, message) }
            }
            if isOpen { return }
        } catch {
            // A broken connection and a broken request end alike.
        }
        drop(client)
        if !connection.isClosing { disconnectHandler(client) }
    }

    private func flush(_ client: Client, _ connection: Connection) {
        if !connection.unsent.isEmpty {
            let sent = try? connection.unsent[connection.sentCount...].withUnsafeBytes(connection.socket.send)
            // After a failed write the poller reports the hang-up, and `serve` tells the owner.
            connection.sentCount = sent.map { connection.sentCount + $0 } ?? connection.unsent.count
        }
        let isDone = connection.sentCount == connection.unsent.count
        if isDone { (connection.unsent, connection.sentCount) = ([], 0) }
        if isDone && connection.isClosing { return drop(client) }
        try? poller.modify(connection.socket.number, isDone ? .readable : [.readable, .writable])
    }

    /// Closes the connection at once.
    package func drop(_ client: Client) {
        if let connection = connections.removeValue(forKey: client) {
            poller.remove(connection.socket.number)
        }
    }
}

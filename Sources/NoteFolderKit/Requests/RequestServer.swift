import Basics
import FolderAPI
import PeerLink
import Posix

/// Feeds the requests that arrive on the control socket to a queue. A connection carries one request, and for an attached editor its input.
final class RequestServer {
    private static let flushMillis: Int64 = 2000
    /// An editor that has left this much unread is cut off.
    private static let backlogBytes: Int = 64 << 20
    /// Working out a reply of this size takes memory of many times that.
    private static let largeReplyBytes: Int = 64 << 10

    private let server: ControlServer
    private let poller: Poller
    private var pending: [ControlServer.Client: PendingRequest] = [:]
    private var hasSentLargeReply: Bool = false

    init(home: FolderHome, queue: RequestQueue, poller: Poller) throws {
        self.poller = poller
        let paths = home.socketPaths
        do {
            server = try ControlServer(path: paths[0], poller: poller)
        } catch {
            guard paths.count > 1, let spare = try? ControlServer(path: paths[1], poller: poller) else {
                throw home.explain(error)
            }
            server = spare
        }
        server.onMessage { [unowned self] client, bytes in
            if let call = pending[client] { return call.add(bytes) }
            do {
                pending[client] = try queue.submit(Requests.read((try? JSON(parsing: bytes)) ?? .null)) {
                    [weak self] in
                    self?.send($0, to: client)
                }
            } catch {
                send(.failure("\(error)"), to: client)
            }
        }
        server.onDisconnect { [unowned self] client in
            pending.removeValue(forKey: client)?.abandon()
        }
    }

    /// Gives clients a moment to read their last replies.
    func flush() {
        let end = Now.current().uptimeMillis + RequestServer.flushMillis
        while server.hasUnsentMessages, Now.current().uptimeMillis < end {
            try? poller.wait(timeoutMillis: 50)
        }
    }

    /// Whether a large reply has been sent since the last call.
    func takeLargeReply() -> Bool {
        defer { hasSentLargeReply = false }
        return hasSentLargeReply
    }

    private func send(_ response: Response, to client: ControlServer.Client) {
        if let call = pending[client], call.isLive,
            server.unsentBytes(to: client) > RequestServer.backlogBytes
        {
            pending[client] = nil
            server.drop(client)
            return call.abandon()
        }
        let message = response.encoded
        server.send(message, to: client)
        guard response.isFinal else { return }
        if message.count >= RequestServer.largeReplyBytes { hasSentLargeReply = true }
        pending[client] = nil
        server.close(client)
    }
}

import Basics
import PeerLink
import Posix

/// Feeds the requests that arrive on the control socket to a queue. A connection carries one request.
final class CommandServer {
    private static let flushMillis: Int64 = 2000

    private let server: ControlServer
    private let poller: Poller
    private var commands: [ControlServer.Client: Command] = [:]

    init(home: FolderHome, queue: CommandQueue, poller: Poller) throws {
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
        server.onMessage = { [unowned self] client, bytes in
            guard commands[client] == nil else { return }
            commands[client] = queue.submit((try? JSON(parsing: bytes)) ?? .null) { [weak self] reply in
                self?.send(reply, to: client)
            }
        }
        server.onDisconnect = { [unowned self] client in
            commands.removeValue(forKey: client)?.isAbandoned = true
        }
    }

    /// Gives clients a moment to read their last replies.
    func flush() {
        let end = Now.current().uptimeMillis + CommandServer.flushMillis
        while server.hasUnsentMessages, Now.current().uptimeMillis < end {
            try? poller.wait(timeoutMillis: 50)
        }
    }

    private func send(_ reply: Reply, to client: ControlServer.Client) {
        server.send(reply.encoded, to: client)
        guard reply.isFinal else { return }
        commands[client] = nil
        server.close(client)
    }
}

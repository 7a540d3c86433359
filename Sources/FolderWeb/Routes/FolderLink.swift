import Basics
import FolderAPI
import PeerLink
import Posix
import Synchronization

/// The server's way to the running folder: its control socket, like any command's.
final class FolderLink: Sendable {
    static let gone: Refusal = Refusal(.unavailable, "notefolder has stopped. Start `notefolder watch`.")

    private let sockets: [Path]
    private let turn: Mutex<Void> = Mutex(())

    init(sockets: [Path]) {
        self.sockets = sockets
    }

    /// Sends a request, and leaves its responses to the caller.
    func open(_ request: any Request) throws(Refusal) -> ControlClient {
        guard let client = sockets.lazy.compactMap({ try? ControlClient(path: $0) }).first,
            (try? client.send(request.message.encoded())) != nil
        else { throw FolderLink.gone }
        return client
    }

    /// - Throws: A `Failure` if the folder refuses, and a `Refusal` if it has gone.
    func ask<Asked: Request>(_ request: Asked) throws -> Asked.Reply {
        try Asked.Reply(reading: reply(to: request))
    }

    /// Requests go one at a time, so a save never waits behind more than one, however many browsers ask.
    func reply(to request: any Request) throws -> JSON {
        try turn.withLock { _ in try wait(for: request) }
    }

    /// For a request that waits on other machines, and costs this one nothing meanwhile.
    func wait(for request: any Request) throws -> JSON {
        let client = try open(request)
        while let message = try? client.receive(timeoutMillis: 120_000) {
            switch try Response(decoding: message) {
            case .started, .interim: continue
            case .result(let value): return value.json
            case .failure(let reason): throw Failure(reason)
            }
        }
        throw FolderLink.gone
    }
}

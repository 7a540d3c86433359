import Basics
import FolderAPI
import PeerLink
import Posix
import Synchronization

/// The server's way to the running folder: its control socket, like any command's.
final class FolderLink: Sendable {
    static let gone: Refusal = Refusal(.unavailable, "notefolder has stopped. Start `notefolder watch`.")

    private static let longestRestMillis: Int64 = 100

    private let sockets: [Path]
    /// When the next request may go, in uptime.
    private let turn: Mutex<Int64> = Mutex(0)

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

    /// Requests go one at a time, and each is followed by a rest as long as it took. So however many browsers ask, a
    /// save mostly finds the folder free, and never waits behind more than one.
    func reply(to request: any Request) throws -> JSON {
        try turn.withLock { freeMillis in
            ThisProcess.sleep(millis: Int(freeMillis - Now.current().uptimeMillis))
            let start = Now.current().uptimeMillis
            defer {
                let end = Now.current().uptimeMillis
                freeMillis = end + min(end - start, FolderLink.longestRestMillis)
            }
            return try wait(for: request)
        }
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

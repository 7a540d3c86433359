import Basics
import Foundation
import PeerLink
import Posix
import Testing

@Suite final class ControlSocketTests {
    private let root: String = NSTemporaryDirectory() + "control-" + UUID().uuidString
    private let file: String
    private let path: Path
    private let poller: Poller

    /// The socket lies deeper than a socket address can say.
    init() throws {
        let directory = root + String(repeating: "/a-rather-long-directory-name", count: 12)
        try FileManager.default.createDirectory(atPath: directory, withIntermediateDirectories: true)
        file = directory + "/control"
        path = Path(Bytes(file))
        poller = try Poller()
    }

    deinit { try? FileManager.default.removeItem(atPath: root) }

    private func serve(until condition: () -> Bool) throws {
        for _ in 0..<3000 where !condition() { try poller.wait(timeoutMillis: 10) }
        try #require(condition())
    }

    @Test func theSocketIsPrivateAndGoesWithItsServer() throws {
        try Data().write(to: URL(fileURLWithPath: file))
        #expect(try ControlClient(path: path) == nil)
        do {
            let server = try ControlServer(path: path, poller: poller)
            #expect(
                try FileManager.default.attributesOfItem(atPath: file)[.posixPermissions] as? Int == 0o600)
            withExtendedLifetime(server) {}
        }
        #expect(!FileManager.default.fileExists(atPath: file))
    }

    @Test func aLargeReplyArrivesWholeBeforeTheClose() throws {
        let server = try ControlServer(path: path, poller: poller)
        let reply = Bytes(repeating: 3, count: 5 << 20)
        server.onMessage { [unowned server] client, request in
            server.send(request, to: client)
            server.send(reply, to: client)
            server.close(client)
        }
        let done = DispatchSemaphore(value: 0)
        nonisolated(unsafe) var received: [Bytes] = []
        Thread.detachNewThread { [path] in
            let client = try? ControlClient(path: path)
            try? client?.send([1, 2])
            while let message = try? client?.receive() { received.append(message) }
            done.signal()
        }
        var isDone = false
        try serve {
            isDone = isDone || done.wait(timeout: .now()) == .success
            return isDone
        }
        #expect(received == [[1, 2], reply] && !server.hasUnsentMessages)
    }

    @Test func theServerHearsOfAClientThatLeavesOrAsksTooMuch() throws {
        let server = try ControlServer(path: path, poller: poller)
        var gone: Set<ControlServer.Client> = []
        server.onDisconnect { gone.insert($0) }
        try ControlClient(path: path)?.send([])
        let greedy = try #require(try Socket.connected(to: path))
        _ = try withUnsafeBytes(of: UInt32(ControlServer.requestBytes + 1).bigEndian, greedy.send)
        try serve { gone.count == 2 }
        withExtendedLifetime((server, greedy)) {}
    }
}

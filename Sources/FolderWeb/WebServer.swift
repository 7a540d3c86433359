import Basics
import FolderAPI
import PeerLink
import Posix

/// The web app's server, which `watch` runs as a process of its own.
package struct WebServer {
    /// How often the certificate is looked at, to renew ours or to take up the person's new one.
    private static let renewalMillis: Int64 = 3_600_000

    private let root: Path
    private let store: WebStore
    private let folder: FolderLink

    package init(root: Path, store: WebStore, sockets: [Path]) {
        (self.root, self.store, folder) = (root, store, FolderLink(sockets: sockets))
    }

    /// Returns when the folder's process has ended, or when the server should be started afresh.
    package func run(onListening: () throws -> Void) throws {
        guard let settings = try store.settings() else {
            throw Failure("The web app has lost its settings. Run `notefolder web` again.")
        }
        let authority = settings.usesAuthority ? try Authority(in: store, settings: settings) : nil
        let router = Router(
            settings: settings, store: store, folder: folder, root: root, authority: authority?.certificate)
        let (server, poller) = (try HTTPServer(admit: router.admit), try Poller())
        let loopback = try listen(on: [[127, 0, 0, 1]], port: settings.port)
        guard server.serve(on: loopback, credentials: nil) else {
            throw Failure("libmicrohttpd cannot start the web app. Check its installation.")
        }
        func credentials() throws -> HTTPServer.Credentials? {
            try settings.servesNetwork
                ? authority?.credentials() ?? WebServer.ownCredentials(in: settings) : nil
        }
        let inUse = try credentials()
        var responder: HostResponder?
        if let inUse {
            let everywhere = [16, 4].map { Bytes(repeating: 0, count: $0) }
            let network = try listen(on: everywhere, port: settings.networkPort)
            guard server.serve(on: network, credentials: inUse) else {
                throw Failure(
                    "The web app's certificate and key cannot be used. Give a matching pair in PEM, without a password."
                )
            }
            if authority != nil, let address = network.localAddress {
                responder = try HostResponder(token: settings.hostToken, listening: address, poller: poller)
            }
        }

        let watch = try folder.open(EventsRequest())
        var isOver = false
        try poller.add(watch.descriptor, .readable) { _ in
            isOver = !watch.read() || (try? watch.takeReceived()) == nil
        }
        try poller.add(server.doorbell.descriptor.number, .readable) { _ in server.doorbell.clear() }
        try onListening()
        var renewalMillis = Now.current().uptimeMillis + WebServer.renewalMillis
        while !isOver {
            let deadline = [server.nextDeadline, responder?.nextDeadline].compactMap { $0 }.reduce(
                renewalMillis, min)
            try poller.wait(timeoutMillis: deadline - Now.current().uptimeMillis)
            let now = Now.current().uptimeMillis
            server.cutOverdue(at: now)
            responder?.turn(at: now)
            guard now >= renewalMillis else { continue }
            if let fresh = try? credentials(), fresh.certificate != inUse?.certificate { return }
            renewalMillis = now + WebServer.renewalMillis
        }
    }

    /// - Parameter ips: The first of a family that this machine has is used.
    private func listen(on ips: [Bytes], port: Int) throws -> Socket {
        let ip = ips.first { (try? Socket.bound(to: SocketAddress(ip: $0, port: 0))) != nil } ?? ips[0]
        do {
            let socket = try Socket.bound(to: SocketAddress(ip: ip, port: UInt16(port)))
            try socket.listen()
            return socket
        } catch let error as SystemError {
            throw Failure(
                "The web app cannot use port \(port): \(error.reason). Free it, or choose another with `notefolder web --port N`."
            )
        }
    }

    private static func ownCredentials(in settings: WebSettings) throws -> HTTPServer.Credentials {
        func read(_ path: Path?) throws -> Bytes {
            guard let bytes = try? path.flatMap({ try Files.read($0) }) else {
                throw Failure(
                    "The web app cannot read \(path ?? "its key"). Check the file, or give another to `notefolder web --lan`."
                )
            }
            return bytes
        }
        return try HTTPServer.Credentials(
            certificate: read(settings.ownCertificate), key: read(settings.ownKey))
    }
}

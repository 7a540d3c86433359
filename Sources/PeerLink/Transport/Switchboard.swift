import Basics
import Posix
import SyncCore

/// Makes every connection and drives it, and keeps strangers within their limits.
final class Switchboard {
    private struct Lookup {
        let job: HostLookup
        var waiting: [([SocketAddress]) -> Void]
        var isDone: Bool = false
    }

    /// Few enough that a burst of strangers cannot push a peer out before its handshake has had turns.
    private static let acceptsPerTurn: Int = 8
    private static let lookupLimit: Int = 16

    let keys: KeyPair
    let listener: Listener?
    /// The first handler of each incoming connection.
    var onIncoming: (Connection, Connection.Event) throws -> Void = { _, _ in }
    var versions: ClosedRange<Int> = LinkMessage.spokenVersions
    /// The time of the present turn or call.
    var now: Int64 = 0

    private let poller: Poller
    /// Made on first use, so that a folder with no peers never starts OpenSSL.
    private var context: TLSContext?
    /// Oldest first.
    private var connections: [Connection] = []
    private var lookups: [String: Lookup] = [:]

    init(keys: KeyPair, listen: Listen, poller: Poller) throws {
        self.keys = keys
        self.poller = poller
        listener = try Listener(listen, poller: poller)
    }

    deinit {
        for connection in connections { connection.close() }
        for lookup in lookups.values { poller.remove(lookup.job.socket.number) }
    }

    /// The port to tell others, or 0.
    var port: UInt16 { listener?.address.port ?? 0 }

    /// The incoming connections that have proved nothing yet, oldest first.
    var strangers: [Connection] {
        connections.filter { !$0.isOutgoing && !$0.isAuthenticated && !$0.isReserved && $0.phase != .closed }
    }

    var nextDeadline: Int64? {
        connections.reduce(listener?.nextDeadline) {
            earlier($0, $1.isReady || $1.phase == .closed ? 0 : $1.deadline)
        }
    }

    /// Starts a connection to `target`, which is `address` or one of its host's addresses.
    func connect(to target: SocketAddress, as address: Address, pinning key: KeyPin?) throws -> Connection {
        try add(Socket.connecting(to: target), address: address, isOutgoing: true, pinnedKey: key)
    }

    /// Starts the connection that a relay will join to the machine that this one has called.
    func connect(through leg: RelayLeg, pinning key: KeyPin?) throws -> Connection {
        try add(
            Socket.connecting(to: leg.target), address: leg.relay.place, isOutgoing: true, pinnedKey: key,
            through: leg)
    }

    /// Takes a call that a relay has announced. The caller is a stranger, like any who comes to the port.
    func answer(through leg: RelayLeg) {
        guard let socket = try? Socket.connecting(to: leg.target) else { return }
        admit(socket, from: leg.relay.place, through: leg)
    }

    /// Calls `body` with the numeric forms of `address`: at once, or in a later turn for a host name.
    func resolve(_ address: Address, then body: @escaping ([SocketAddress]) -> Void) {
        if let numeric = address.numeric { return body([numeric]) }
        let host = address.host
        if lookups[host] == nil {
            guard lookups.count < Switchboard.lookupLimit, let job = try? HostLookup(host: host),
                (try? poller.add(job.socket.number, .readable) { [unowned self] _ in
                    lookups[host]?.isDone = true
                }) != nil
            else { return body([]) }
            lookups[host] = Lookup(job: job, waiting: [])
        }
        lookups[host]?.waiting.append { found in
            body(found.map { SocketAddress(ip: $0.ip, port: address.port, interface: $0.scope) })
        }
    }

    func turn() {
        for (host, lookup) in lookups where lookup.isDone {
            lookups[host] = nil
            poller.remove(lookup.job.socket.number)
            let found = lookup.job.result()
            for body in lookup.waiting { body(found) }
        }
        for connection in connections {
            if connection.isReady { connection.advance(at: now) }
            if let deadline = connection.deadline, now >= deadline { connection.end(.timedOut) }
        }
        for socket in listener?.accept(atMost: Switchboard.acceptsPerTurn, at: now) ?? [] {
            if let source = socket.remoteAddress { admit(socket, from: Address(source), through: nil) }
        }
        connections.removeAll { $0.phase == .closed }
    }

    private func admit(_ socket: Socket, from source: Address, through leg: RelayLeg?) {
        guard
            let connection = try? add(
                socket, address: source, isOutgoing: false, pinnedKey: nil, through: leg)
        else { return }
        connection.handler = onIncoming
        for oldest in strangers.dropLast(Limits.unauthenticatedConnections) { oldest.end(.timedOut) }
    }

    private func add(
        _ socket: Socket, address: Address, isOutgoing: Bool, pinnedKey: KeyPin?, through leg: RelayLeg? = nil
    ) throws
        -> Connection
    {
        let context = try context ?? TLSContext(keys: keys)
        self.context = context
        let connection = try Connection(
            socket: socket, address: address, isOutgoing: isOutgoing, pinnedKey: pinnedKey, context: context,
            versions: versions, poller: poller, through: leg, at: now)
        connections.append(connection)
        return connection
    }
}

import Basics
import Posix
import SyncCore
import Testing

@testable import PeerLink

/// A relay on a testbed's loopback.
final class TestRelay {
    let keys: KeyPair = .generate()
    let secret: ID = ID(high: 5, low: 6)
    private(set) var server: RelayServer!

    private unowned let bed: Testbed
    private let limits: RelayLimits
    private var port: UInt16 = 0

    init(in bed: Testbed, _ adjust: (inout RelayLimits) -> Void = { _ in }) throws {
        var limits = RelayLimits()
        adjust(&limits)
        (self.bed, self.limits) = (bed, limits)
        try start()
    }

    var place: Address { Address(host: "127.0.0.1", port: port) }

    var address: RelayAddress {
        RelayAddress(place: place, fingerprint: ID(hashing: keys.publicKey), secret: secret)
    }

    var plan: RelayPlan { RelayPlan(group: Bytes(address.text)) }

    func start() throws {
        // Another test's child process may hold the old port for a moment, as it starts.
        try bed.run {
            server =
                server
                ?? (try? RelayServer(
                    keys: keys, secret: secret, listen: place, limits: limits, poller: bed.poller))
            return server != nil
        }
        port = server.port
        bed.relays.append(server)
    }

    func stop() {
        bed.relays.removeAll { $0 === server }
        server = nil
    }

    /// Two members whose link runs through the relay. On loopback, neither learns the other's address that
    /// way.
    func couple(listen: Listen = .loopback()) throws -> (Node, Node) {
        let (a, b) = (try bed.node("a", listen: listen), try bed.node("b", listen: listen))
        for (one, other) in [(a, b), (b, a)] {
            one.know(other)
            one.network.setRelays(plan)
        }
        try bed.run(ticking: true) { a.isLinked(to: b) && b.isLinked(to: a) }
        try bed.settle()
        return (a, b)
    }

    /// A client that has been let in, and does only what the test says.
    func client(keys: KeyPair = .generate()) throws -> Impostor {
        let client = try Impostor(dialing: place, keys: keys, in: bed)
        try #require(try client.ask(.hello(secret: secret), in: bed) == .welcome)
        return client
    }

    /// The tokens of a new call.
    func call() throws -> (near: ID, far: ID) {
        let (caller, called) = try (client(), client())
        guard case .accepted(let near) = try caller.ask(.call(.machine(called.id)), in: bed),
            case .relay(.ring(let far)) = called.heard.last
        else { throw Failure("The call did not go through.") }
        return (near, far)
    }

    /// A plain connection that has sent `bytes`.
    func socket(sending bytes: Bytes = []) throws -> Socket {
        let socket = try Socket.connecting(to: #require(place.numeric))
        _ = try Readiness.wait(toRead: [], toWrite: [socket.number], timeoutMillis: 30_000)
        try #require(try bytes.withUnsafeBytes(socket.send) == bytes.count)
        try bed.settle()
        return socket
    }

    func leg(_ token: ID, then bytes: Bytes = []) throws -> Socket {
        try socket(sending: [RelayLeg.mark] + token.bytes + bytes)
    }
}

extension Testbed {
    /// Waits until the other end has closed each of them.
    func expectEnd(of sockets: Socket..., sourceLocation: SourceLocation = #_sourceLocation) throws {
        try run(sourceLocation: sourceLocation) { sockets.allSatisfy(\.hasEnded) }
    }
}

extension Impostor {
    var id: ID { ID(hashing: switchboard.keys.publicKey) }

    /// The relay's answer, or nil if it hangs up.
    func ask(_ message: RelayMessage, in bed: Testbed) throws -> RelayMessage? {
        let before = heard.count
        connection.send(.relay(message))
        try bed.run { heard.count > before || end != nil }
        try bed.settle()
        guard heard.count > before, case .relay(let answer) = heard[before] else { return nil }
        return answer
    }
}

import Basics
import Posix
import SyncCore
import Testing

@testable import PeerLink

/// Machines on loopback that share one poller and one thread. Their clock moves only when a test
/// moves it, so a loaded computer causes no timeouts.
final class Testbed {
    let poller: Poller
    var millis: Int64 = 1_000_000
    var nodes: [Node] = []
    var impostors: [Impostor] = []
    var relays: [RelayServer] = []

    init() throws {
        poller = try Poller()
    }

    var now: Now { Now(uptimeMillis: millis, wallMillis: 0) }

    func node(_ name: String, keys: KeyPair = .generate(), listen: Listen = .loopback()) throws -> Node {
        nodes.append(try Node(name, keys: keys, listen: listen, in: self))
        return nodes[nodes.count - 1]
    }

    /// Two members with a link.
    func couple() throws -> (Node, Node) {
        let (a, b) = (try node("a"), try node("b"))
        try pair(a, b)
        return (a, b)
    }

    func pair(_ offerer: Node, _ joiner: Node) throws {
        let (offer, code) = offerer.network.offer(terms: [])
        let join = joiner.network.join(code, at: offerer.address)
        try run { offerer.outcomes[offer] != nil && joiner.outcomes[join] != nil }
        _ = try (offerer.outcomes[offer]?.get(), joiner.outcomes[join]?.get())
        try run(ticking: true) { offerer.isLinked(to: joiner) && joiner.isLinked(to: offerer) }
        try settle()
    }

    /// Ends a machine as a killed process would.
    func stop(_ node: Node) {
        nodes.removeAll { $0 === node }
        node.network = nil
    }

    /// Takes turns until `condition` holds. With `ticking`, the clock moves whenever all is quiet.
    func run(
        ticking: Bool = false, sourceLocation: SourceLocation = #_sourceLocation, until condition: () -> Bool
    ) throws {
        let end = Now.current().uptimeMillis + 30_000
        while !condition(), Now.current().uptimeMillis < end {
            if try !step(), ticking { millis += 25 }
        }
        try #require(condition(), sourceLocation: sourceLocation)
    }

    /// Takes turns until nothing more happens. Loopback delivers during the sender's call.
    func settle() throws {
        var quietSteps = 0
        for _ in 0..<10_000 where quietSteps < 3 { quietSteps = try step() ? 0 : quietSteps + 1 }
        try #require(quietSteps == 3, "a deadline stays in the past")
    }

    func pass(millis span: Int64, step: Int64 = 500) throws {
        let end = millis + span
        while millis < end {
            try settle()
            millis = min(end, millis + step)
        }
        try settle()
    }

    /// Returns whether anything was ready or due.
    private func step() throws -> Bool {
        let awake = nodes.filter { !$0.isFrozen }
        func isBusy() -> Bool {
            let deadlines = awake.map(\.network.nextDeadline) + impostors.map(\.switchboard.nextDeadline)
            return (deadlines + relays.map(\.nextDeadline)).contains { $0 ?? .max <= millis }
        }
        try poller.wait(timeoutMillis: isBusy() ? 0 : 1)
        var wasBusy = isBusy()
        for node in awake { node.turn(at: now) }
        for impostor in impostors { impostor.switchboard.turn() }
        for relay in relays { relay.turn(at: millis) }
        wasBusy = wasBusy || isBusy()
        return wasBusy
    }
}

/// A `Network` with a memory of its events, which trusts whoever proves a code.
final class Node {
    let keys: KeyPair
    let machine: Machine
    var network: Network!
    /// Takes no turns, like a stopped process.
    var isFrozen: Bool = false
    var peers: [Peer] = [] { didSet { network.setPeers(peers) } }

    private(set) var linked: Set<ID> = []
    private(set) var linkCount: Int = 0
    private(set) var messages: [Bytes] = []
    private(set) var notices: [String] = []
    private(set) var invited: [Invitation] = []
    private(set) var learnedRelays: [Bytes] = []
    private(set) var outcomes: [Ticket: Result<Machine, Failure>] = [:]
    private(set) var admissions: [(terms: Bytes, offered: Bool)] = []

    init(_ name: String, keys: KeyPair, listen: Listen, in bed: Testbed) throws {
        self.keys = keys
        machine = Machine(key: keys.publicKey, name: Bytes(name))
        network = try Network(
            keys: keys, name: machine.name, poller: bed.poller, listen: listen, discovery: false,
            visible: true
        ) {
            [unowned bed] in bed.now
        }
        network.admit = { [unowned self] machine, terms, offered in
            admissions.append((terms, offered))
            peers = peers.filter { $0.machine.id != machine.id } + [Peer(machine: machine, role: .member)]
        }
        try network.startAccepting()
    }

    var id: ID { machine.id }

    var address: Address { network.localAddresses[0] }

    var asNearby: NearbyMachine { NearbyMachine(name: machine.name, address: address, id: id) }

    func isLinked(to other: Node) -> Bool { linked.contains(other.id) }

    func know(_ other: Node, as role: Peer.Role = .member) {
        peers = peers.filter { $0.machine.id != other.id } + [Peer(machine: other.machine, role: role)]
    }

    /// The text of a ticket's failure, once it has an outcome.
    func failure(of ticket: Ticket, in bed: Testbed) throws -> String {
        try bed.run { outcomes[ticket] != nil }
        guard case .failure(let failure) = outcomes[ticket] else { return "" }
        return failure.description
    }

    func turn(at now: Now) {
        for event in network.turn(at: now) {
            switch event {
            case .connected(let id):
                #expect(linked.insert(id).inserted, "connected twice")
                linkCount += 1
            case .disconnected(let id): #expect(linked.remove(id) != nil, "disconnected twice")
            case .message(let bytes, let id):
                #expect(linked.contains(id), "a message came without a link")
                messages.append(bytes)
            case .paired(let ticket, let machine):
                #expect(outcomes.updateValue(.success(machine), forKey: ticket) == nil)
            case .pairingFailed(let ticket, let failure):
                #expect(outcomes.updateValue(.failure(failure), forKey: ticket) == nil)
            case .invited(let invitation): invited.append(invitation)
            case .notice(let text): notices.append(text)
            case .relayLearned(let address, _): learnedRelays.append(address)
            case .addressBookChanged: break
            }
        }
    }
}

/// A real TLS client that says whatever a test tells it to.
final class Impostor {
    let switchboard: Switchboard
    let connection: Connection
    private(set) var heard: [LinkMessage] = []
    private(set) var end: ConnectionEnd?

    convenience init(dialing node: Node, keys: KeyPair = .generate(), in bed: Testbed) throws {
        try self.init(dialing: node.address, keys: keys, in: bed)
    }

    init(dialing address: Address, keys: KeyPair = .generate(), in bed: Testbed) throws {
        switchboard = try Switchboard(keys: keys, listen: .none, poller: bed.poller)
        connection = try switchboard.connect(
            to: #require(address.numeric), as: address, pinning: nil)
        connection.handler = { [unowned self] _, event in
            if case .control(let message) = event { heard.append(message) }
            if case .ended(let reason) = event { end = reason }
        }
        connection.deadline = nil
        bed.impostors.append(self)
        try bed.run { connection.phase == .open }
    }
}

extension Listen {
    static func loopback(port: UInt16 = 0) -> Listen { .exactly(Address(host: "127.0.0.1", port: port)) }
}

extension Socket {
    /// Reads and drops what has arrived, and tells whether the other end has closed.
    var hasEnded: Bool {
        var buffer = Bytes(repeating: 0, count: 4096)
        do {
            while let count = try buffer.withUnsafeMutableBytes(receive) {
                if count == 0 { return true }
            }
            return false
        } catch {
            return true
        }
    }
}

extension SeededRandom {
    mutating func bytes(_ count: Int) -> Bytes { (0..<count).map { _ in UInt8(truncatingIfNeeded: next()) } }

    /// `original` with a few bytes changed, dropped or added.
    mutating func damaged(_ original: Bytes) -> Bytes {
        var result = original
        for _ in 0..<Int.random(in: 1...3, using: &self) {
            let at = Int.random(in: 0...result.count, using: &self)
            let removed = min(result.count - at, .random(in: 0...2, using: &self))
            result.replaceSubrange(at..<at + removed, with: bytes(Bool.random(using: &self) ? removed : 1))
        }
        return result
    }
}

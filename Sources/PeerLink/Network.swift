import Basics
import Posix
import SyncCore

/// One machine's presence on the network: its links to peers, its pairings and its discovery.
///
/// It belongs to one thread and never blocks. Call `turn` after every `Poller.wait`, and read
/// `nextDeadline` last before the next wait, since any call may make a turn due.
package final class Network {
    package static let defaultPort: UInt16 = 22417
    /// How long after `browse` the list in `nearby` is complete.
    package static let browseMillis: Int64 = Discovery.browseMillis

    let switchboard: Switchboard
    let links: Links
    let pairings: Pairings
    let discovery: Discovery?

    private let events: EventQueue = EventQueue()
    private let clock: () -> Now
    /// Nil in a sandbox that forbids netlink. Redialing then has to find every change.
    private let monitor: NetworkMonitor?
    private var interfaces: [NetworkInterface]
    /// Checks that a machine which announces this one's id really has its key.
    private let cloneCheck: Dialer
    private var isTurnDue: Bool = false

    /// Takes the port. With `discovery` false, nothing is ever multicast.
    /// - Parameter clock: Times the calls between turns, and must agree with what `turn` is given.
    package init(
        keys: KeyPair, name: Bytes, poller: Poller, listen: Listen, discovery: Bool, visible: Bool,
        clock: @escaping () -> Now = Now.current
    ) throws {
        let name = Bytes(name.prefix(Limits.machineNameBytes))
        self.clock = clock
        self.visible = visible
        switchboard = try Switchboard(keys: keys, listen: listen, poller: poller)
        links = Links(switchboard: switchboard, events: events)
        pairings = Pairings(name: name, links: links)
        cloneCheck = Dialer(switchboard: switchboard, pinning: .key(keys.publicKey))
        monitor = try? NetworkMonitor(poller: poller)
        interfaces = (try? NetworkInterface.all()) ?? []
        self.discovery =
            discovery ? Discovery(name: name, key: keys.publicKey, isVisible: visible, poller: poller) : nil
        switchboard.onIncoming = { [unowned self] in try route($0, $1) }
        cloneCheck.handler = { [unowned self] connection, _ in confirmClone(on: connection) }
        useInterfaces(afresh: true, at: beginCall())
    }

    /// Whether strangers can list and invite this machine. Peers find it either way.
    package private(set) var visible: Bool

    package func setVisible(_ visible: Bool) {
        self.visible = visible
        discovery?.setVisible(visible, at: beginCall())
    }

    package var port: UInt16? { switchboard.listener?.address.port }

    /// Where others can reach this machine, the most useful first.
    package var localAddresses: [Address] {
        guard let listener = switchboard.listener else { return [] }
        guard listener.address.isWildcard else { return [Address(listener.address)] }
        let all = interfaces.flatMap(listener.addresses(on:)).byUsefulness
        let routable = all.filter { !$0.isLoopback && $0.scope == 0 }
        let loopback = SocketAddress(ip: [127, 0, 0, 1], port: listener.address.port)
        return (routable.isEmpty ? all.filter { !$0.isLoopback } + [loopback] : routable).map(Address.init)
    }

    /// In `uptimeMillis`. Nil if only the poller can bring work.
    package var nextDeadline: Int64? {
        guard events.isEmpty, !isTurnDue else { return 0 }
        return earlier(
            earlier(switchboard.nextDeadline, earlier(links.nextDeadline, links.relays.nextDeadline)),
            earlier(pairings.nextDeadline, discovery?.nextDeadline))
    }

    /// Long work that can wait should do so until then, a few milliseconds from now, while a link gathers speed.
    package var busyUntilMillis: Int64 {
        links.linkers.values.compactMap { $0.link?.connection.promptReplyMillis }.max() ?? 0
    }

    /// Opens the port to connections. `port` may change, if another process has just taken it.
    package func startAccepting() throws {
        try switchboard.listener?.start()
        useInterfaces(afresh: true, at: beginCall())
    }

    /// Does a bounded amount of what is ready or due.
    package func turn(at time: Now) -> [NetworkEvent] {
        let now = time.uptimeMillis
        switchboard.now = now
        if let changes = monitor?.takeChanges(), changes.interfaces || changes.resumed {
            follow(changes, at: now)
        }
        switchboard.turn()
        for sighting in discovery?.listen(offering: pairings.offeredNumbers, at: now) ?? [] {
            follow(sighting)
        }
        pairings.turn { !nearby.isEmpty }
        links.relays.turn(offering: pairings.offeredNumbers)
        links.turn()
        discovery?.seek(sought, at: now)
        isTurnDue = false
        return events.take()
    }

    /// Sends what the sockets still take, and tells peers and neighbours that this machine is leaving.
    package func shutDown() {
        let now = beginCall()
        pairings.cancelAll()
        for linker in links.linkers.values { linker.disconnect() }
        discovery?.setVisible(false, at: now)
    }

    /// Reads the clock for a call between turns, and asks for a turn to follow it.
    @discardableResult
    func beginCall(needsTurn: Bool = true) -> Int64 {
        switchboard.now = clock().uptimeMillis
        isTurnDue = isTurnDue || needsTurn
        return switchboard.now
    }

    private var sought: Set<Discovery.Target> {
        let missing = links.isPaused ? [] : links.linkers.values.filter(\.needsDirectLink)
        return Set(missing.map { .key($0.peer.machine.key) } + pairings.soughtNumbers.map { .offer($0) })
    }

    /// Hands an incoming connection to the part that its first message asks for.
    private func route(_ connection: Connection, _ event: Connection.Event) throws {
        switch event {
        case .secured:
            break
        case .control(.greet(let greeting)):
            links.receive(greeting, on: connection)
        case .control(.join(let number, let share)):
            // Offers are made at the group's relay alone. Whoever runs an owner's gets no guess.
            if let relay = connection.leg?.relay, relay != links.relays.group {
                return connection.refuse(.noOffer, at: switchboard.now)
            }
            pairings.receiveJoin(number: number, share: share, on: connection)
        case .control(.invite(let number, let sender)):
            guard !connection.isRelayed, visible || links.linker(for: connection.peerKey) != nil else {
                return connection.refuse(.notInvitable, at: switchboard.now)
            }
            pairings.inbox.receive(number: number, from: sender, on: connection)
        case .ended(let reason):
            links.linker(for: connection.peerKey)?.report(reason)
        case .control, .message:
            throw MalformedData.outOfTurn
        }
    }

    private func follow(_ changes: NetworkMonitor.Changes, at now: Int64) {
        guard let current = try? NetworkInterface.all(), changes.resumed || current != interfaces else {
            return
        }
        interfaces = current
        links.recheck(ownIPs: current.flatMap(\.addresses).map(\.ip))
        useInterfaces(afresh: changes.resumed, at: now)
    }

    private func useInterfaces(afresh: Bool, at now: Int64) {
        links.setOwnAddresses(localAddresses)
        discovery?.use(interfaces, listener: switchboard.listener, afresh: afresh, at: now)
    }

    private func follow(_ sighting: Discovery.Sighting) {
        switch sighting {
        case .target(.offer(let number), let addresses):
            pairings.found(offer: number, at: addresses)
        case .target(.key(let key), let addresses):
            links.linker(for: key)?.redialer.sighted(at: addresses)
        case .machine(let machine) where machine.id == links.ownID:
            if cloneCheck.isIdle { cloneCheck.dial(machine.address) }
        case .machine(let machine):
            machine.id.flatMap { links.linkers[$0] }?.redialer.sighted(
                at: [machine.address] + machine.otherAddresses)
        }
    }

    private func confirmClone(on connection: Connection) {
        cloneCheck.cancel()
        let isThisProcess =
            connection.address.port == port
            && interfaces.flatMap(\.addresses).contains { $0.ip == connection.address.numeric?.ip }
        if !isThisProcess { links.reportOwnClone() }
    }
}

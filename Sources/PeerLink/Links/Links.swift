import Basics
import Posix
import SyncCore

/// The links to all paired machines: who may have one, and what members tell each other of addresses.
final class Links {
    /// A clone that keeps running is mentioned again after this long.
    private static let cloneReminderMillis: Int64 = 600_000

    let switchboard: Switchboard
    let events: EventQueue
    let relays: Relays
    let ownID: ID
    let run: UInt64 = .random(in: .min ... .max)

    private(set) var linkers: [ID: PeerLinker] = [:]
    private(set) var isPaused: Bool = false
    var book: AddressBook = AddressBook()

    private var removed: Set<ID> = []
    /// The last reports of each guest or owner. They count once it is known to carry a share here.
    private var unheeded: [ID: [AddressReport]] = [:]
    private var ownAddresses: [Address] = []
    /// Starts anywhere, so that a number from an earlier run matches none of this one.
    private var linkNumber: UInt64 = .random(in: 1...1 << 62)
    private var cloneReportedMillis: Int64?

    init(switchboard: Switchboard, events: EventQueue) {
        self.switchboard = switchboard
        self.events = events
        ownID = ID(hashing: switchboard.keys.publicKey)
        relays = Relays(switchboard: switchboard, events: events)
        relays.onConnected = { [unowned self] line in
            for linker in linkers.values where relays.lines(to: linker.id).contains(where: { $0 === line }) {
                linker.redialer.hurryRelay()
            }
        }
    }

    var nextDeadline: Int64? { isPaused ? nil : linkers.values.reduce(nil) { earlier($0, $1.nextDeadline) } }

    /// The peer that holds `key`, if it may have a link.
    func linker(for key: Bytes?) -> PeerLinker? {
        key.flatMap { linkers[ID(hashing: $0)] }.flatMap { $0.peer.machine.key == key ? $0 : nil }
    }

    func setPeers(_ peers: [Peer]) {
        removed = Set(peers.filter { $0.role == .removed }.map(\.machine.id))
        let wanted = peers.filter { $0.role != .removed && $0.machine.id != ownID }
        let wantedIDs = Set(wanted.map(\.machine.id))
        for (id, linker) in linkers where !wantedIDs.contains(id) {
            linker.disconnect(saying: removed.contains(id) ? .removed : nil)
            linkers[id] = nil
            if removed.contains(id) { editBook { $0.forget(id) } }
        }
        for peer in wanted {
            let linker = linkers[peer.machine.id] ?? PeerLinker(peer: peer, links: self)
            let isPromoted = linker.peer.role != .member && peer.role == .member
            let isNewlyCarried = peer.isCarried && !linker.peer.isCarried
            linker.peer = peer
            linkers[peer.machine.id] = linker
            if isPromoted || isNewlyCarried { introduce(to: linker) }
            if isNewlyCarried { spreadAddresses(of: linker.id) }
        }
        unheeded = unheeded.filter { wantedIDs.contains($0.key) }
        for linker in linkers.values where linker.peer.isCarrier {
            if let reports = unheeded.removeValue(forKey: linker.id) { receive(reports, from: linker) }
        }
    }

    func setRelays(_ plan: RelayPlan) {
        relays.adopt(plan)
        for linker in linkers.values { linker.followRelays() }
    }

    func setPaused(_ isPaused: Bool) {
        guard isPaused != self.isPaused else { return }
        self.isPaused = isPaused
        guard isPaused else { return dialNow() }
        for linker in linkers.values { linker.disconnect(saying: .paused) }
    }

    func dialNow() {
        relays.dialNow()
        for linker in linkers.values where linker.needsDirectLink { linker.redialer.restart() }
    }

    func turn() {
        for linker in linkers.values where !isPaused { linker.turn() }
    }

    /// After a change of network or a sleep: drops links from addresses that are gone, and tests the rest.
    func recheck(ownIPs: [Bytes]) {
        relays.recheck(ownIPs: ownIPs)
        for linker in linkers.values {
            if let connection = linker.link?.connection, connection.hasLostItsAddress(ownIPs: ownIPs) {
                connection.end(.closed)
            }
            linker.probe()
            linker.redialer.dialer.cancel { $0.phase == .connecting }
            linker.redialer.restart()
        }
    }

    /// Takes an incoming connection that has greeted, if its key is a peer's.
    func receive(_ greeting: Greeting, on connection: Connection) {
        let now = switchboard.now
        guard let linker = linker(for: connection.peerKey) else {
            let isRemoved = connection.peerKey.map { removed.contains(ID(hashing: $0)) } ?? false
            return connection.refuse(isRemoved ? .removed : .unknownMachine, at: now)
        }
        guard !isPaused else { return connection.refuse(.paused, at: now) }
        linker.receive(greeting, on: connection)
    }

    func takeLinkNumber() -> UInt64 {
        linkNumber += 1
        return linkNumber
    }

    func reportOwnClone() {
        if let last = cloneReportedMillis, switchboard.now - last < Links.cloneReminderMillis { return }
        cloneReportedMillis = switchboard.now
        events.post(
            .notice(
                "A copy of this folder is running elsewhere with the same key, and only one of them can sync. "
                    + "Stop one, or delete its .notefolder directory and pair it anew."))
    }

    // MARK: Addresses

    /// Applies `edit`, and returns whether it changed anything.
    @discardableResult
    func editBook(_ edit: (inout AddressBook) -> Void) -> Bool {
        let before = book
        edit(&book)
        if book != before { events.post(.addressBookChanged) }
        return book != before
    }

    /// Remembers where the machine at the other end of `connection` listens.
    func recordUse(of connection: Connection, by id: ID, listeningPort: UInt16) {
        guard let address = connection.listeningAddress(port: listeningPort) else { return }
        if editBook({ $0.recordUse(of: address, by: id) }) { spreadAddresses(of: id) }
    }

    func setManual(_ address: Address, of id: ID) {
        if editBook({ $0.setManual(address, of: id) }) { spreadAddresses(of: id) }
        linkers[id]?.redialer.restart()
    }

    func setOwnAddresses(_ addresses: [Address]) {
        guard addresses != ownAddresses else { return }
        ownAddresses = addresses
        for linker in linkers.values { tell(linker, about: [ownID]) }
    }

    func linked(_ linker: PeerLinker, over connection: Connection, listeningPort: UInt16) {
        recordUse(of: connection, by: linker.id, listeningPort: listeningPort)
        introduce(to: linker)
        events.post(.connected(linker.id))
    }

    /// Only first-hand news is passed on at once, so reports never circle.
    func receive(_ reports: [AddressReport], from sender: PeerLinker) {
        guard sender.peer.role == .member || sender.peer.isCarrier else {
            unheeded[sender.id] = reports
            return
        }
        // An owner may say where its group's machines are, and nothing about this one's.
        let reports = reports.filter {
            sender.peer.role == .member || linkers[$0.id]?.peer.isCarrier != false
        }
        let isSameHost = sender.link?.connection.isSameHost ?? false
        var hasNewsOfSender = false
        editBook { book in
            for report in reports where report.id != ownID && !removed.contains(report.id) {
                let known = book.addresses(of: report.id)
                let usable = report.addresses.filter {
                    $0.port != 0 && !$0.isScoped && (isSameHost || !$0.isLoopback)
                }
                book.record(
                    AddressReport(id: report.id, addresses: usable), isFirstHand: report.id == sender.id)
                let news = usable.filter { !known.contains($0) }
                if report.id == sender.id, !news.isEmpty { hasNewsOfSender = true }
                if let linker = linkers[report.id], linker.needsDirectLink { linker.redialer.hurry(news) }
            }
        }
        if hasNewsOfSender { spreadAddresses(of: sender.id) }
    }

    private func introduce(to linker: PeerLinker) {
        tell(linker, about: [ownID] + linkers.keys)
    }

    private func spreadAddresses(of id: ID) {
        for linker in linkers.values { tell(linker, about: [id]) }
    }

    /// Members hear of each other and of the guests that they may carry a share to. Such a guest hears of members.
    private func tell(_ linker: PeerLinker, about ids: [ID]) {
        let isMember = linker.peer.role == .member
        guard isMember || linker.peer.isCarried, let connection = linker.link?.connection else { return }
        let ids = ids.filter {
            $0 == ownID || linkers[$0]?.peer.role == .member
                || (isMember && linkers[$0]?.peer.isCarried == true)
        }
        let isSameHost = connection.isSameHost
        let own = AddressReport(
            id: ownID, addresses: ownAddresses.filter { !$0.isScoped && (isSameHost || !$0.isLoopback) })
        let reports = ids.filter { $0 != linker.id }
            .map { $0 == ownID ? own : book.report(on: $0, forSameHost: isSameHost) }
            .filter { !$0.addresses.isEmpty }
        if !reports.isEmpty { connection.send(.addresses(Array(reports.prefix(AddressBook.machineLimit)))) }
    }
}

import Basics
import SyncCore

/// Keeps the one link to one paired machine: dials it, greets it, and watches the link's health.
/// It holds at most one link, and any number of connections that may yet replace it.
final class PeerLinker {
    struct Link {
        let connection: Connection
        /// Where the peer listens, as far as that is known.
        let address: Address
        let standing: Arbitration.Standing
        var liveness: Liveness
        /// What the peer has been told of the group's relay.
        var announcedRelay: Bytes?
        /// When it ends because its relay is no longer in use.
        var retirementMillis: Int64?
    }

    /// A connection from another run of the peer, which waits while the link is probed.
    private struct Contest {
        let connection: Connection
        let greeting: Greeting
        let dueMillis: Int64
    }

    /// A link that ends sooner does not reset the backoff.
    private static let steadyMillis: Int64 = 5000
    /// Time for a change of relay to reach the peer through the old one.
    private static let retirementMillis: Int64 = 5000

    var peer: Peer
    private(set) var link: Link?
    let redialer: Redialer

    private unowned let links: Links
    private var contest: Contest?
    /// Greeted connections that wait for the arbiter.
    private var candidates: [Connection] = []
    private var lastLink: UInt64 = 0
    private var lastNotice: String?
    private var hasReportedClone: Bool = false

    init(peer: Peer, links: Links) {
        self.peer = peer
        self.links = links
        redialer = Redialer(switchboard: links.switchboard, key: peer.machine.key)
        redialer.dialer.handler = { [unowned self] in try handleDialed($0, $1) }
        redialer.knownAddresses = { [unowned self] in self.links.book.addresses(of: id) }
        redialer.relayLines = { [unowned self] in self.links.relays.lines(to: id) }
        redialer.onRefusal = { [unowned self] in report($0) }
    }

    var id: ID { peer.machine.id }

    /// Whether there is no link, or one that may be dead.
    var needsLink: Bool { link?.liveness.isInDoubt(at: now) ?? true }

    var isRelayed: Bool { link?.connection.isRelayed ?? false }

    /// Whether to go on dialing: a relayed link only stands in for a direct one.
    var needsDirectLink: Bool { needsLink || isRelayed }

    var nextDeadline: Int64? {
        earlier(
            earlier(link?.liveness.nextDeadline(after: now), link?.retirementMillis),
            earlier(contest?.dueMillis, redialer.nextDeadline))
    }

    private var now: Int64 { links.switchboard.now }

    private var isArbiter: Bool { links.ownID < id }

    private var name: String { peer.machine.name.printable }

    private var greeting: LinkMessage {
        .greet(Greeting(run: links.run, port: links.switchboard.port, lastLink: lastLink))
    }

    func send(_ message: Bytes, on channel: Channel) {
        link?.liveness.sentMessage(at: now)
        link?.connection.send(message, on: channel)
    }

    /// Asks for a sign of life, and so puts the link in doubt unless one comes.
    func probe() {
        link?.liveness.sentProbe(at: now)
        link?.connection.send(.probe)
    }

    func turn() {
        if let connection = link?.connection {
            link?.liveness.heard(at: connection.heardMillis)
            link?.liveness.checkDelivery(at: now) { connection.socket.unansweredRetries >= 2 }
            if link?.liveness.isDead(at: now) == true {
                connection.end(.timedOut)
            } else if link?.liveness.wantsHeartbeat(at: now) == true {
                link?.liveness.sentHeartbeat(at: now)
                connection.send(.heartbeat)
            }
        }
        if let due = link?.retirementMillis, now >= due { disconnect() }
        if let contest, link == nil || now >= contest.dueMillis {
            self.contest = nil
            proceed(with: contest.connection, contest.greeting)
        }
        if needsDirectLink { redialer.turn(callingRelays: needsLink) } else { redialer.rest() }
    }

    /// Brings the link in line with the relays that are in use, and tells a guest of the group's.
    func followRelays() {
        guard let current = link else { return }
        let isOutmoded = current.connection.leg.map { !links.relays.isInUse($0.relay) } ?? false
        link?.retirementMillis =
            isOutmoded ? current.retirementMillis ?? now + PeerLinker.retirementMillis : nil
        guard peer.role == .guest, current.connection.version ?? 0 >= LinkMessage.versionWithRelays,
            let address = links.relays.announcement(for: id), address != current.announcedRelay
        else { return }
        link?.announcedRelay = address
        current.connection.send(.relayInUse(address))
    }

    /// Ends the link after what is queued, and all that might have become one.
    func disconnect(saying refusal: Refusal? = nil) {
        for connection in candidates + [contest?.connection, link?.connection].compactMap(\.self) {
            connection.finish(saying: refusal.map { .refuse($0) }, at: now)
        }
        (candidates, contest) = ([], nil)
        redialer.dialer.cancel()
        dropLink()
    }

    /// Takes a connection on which the peer has greeted.
    func receive(_ greeting: Greeting, on connection: Connection) {
        switch Arbitration.judge(
            greeting, dialedByUs: connection.isOutgoing, isArbiter: isArbiter, current: link?.standing,
            at: now)
        {
        case .proceed:
            proceed(with: connection, greeting)
        case .duplicate:
            connection.refuse(.duplicate, at: now)
        case .contest:
            guard contest == nil else { return connection.refuse(.duplicate, at: now) }
            contest = Contest(
                connection: connection, greeting: greeting, dueMillis: now + Liveness.replyMillis)
            connection.handler = { [unowned self] _, event in
                guard case .ended = event else { throw MalformedData.outOfTurn }
                contest = nil
            }
            probe()
        }
    }

    /// Tells the person of an end that needs them, once for as long as it stays the same.
    func report(_ reason: ConnectionEnd) {
        switch reason {
        case .otherVersion, .malformed, .refused(.removed), .refused(.clone):
            let notice = "Cannot sync with \(name): \(reason)."
            if notice != lastNotice { links.events.post(.notice(notice)) }
            lastNotice = notice
        default:
            break
        }
    }

    private func handleDialed(_ connection: Connection, _ event: Connection.Event) throws {
        switch event {
        case .secured: connection.send(greeting)
        case .control(.greet(let theirs)): receive(theirs, on: connection)
        default: throw MalformedData.outOfTurn
        }
    }

    private func proceed(with connection: Connection, _ theirs: Greeting) {
        redialer.dialer.release(connection)
        if !connection.isOutgoing { connection.send(greeting) }
        if isArbiter {
            let number = links.takeLinkNumber()
            connection.send(.select(link: number))
            return adopt(
                connection, theirs, Arbitration.Standing(run: theirs.run, number: number, sinceMillis: now))
        }
        candidates.append(connection)
        connection.handler = { [unowned self] connection, event in
            candidates.removeAll { $0 === connection }
            if case .ended = event { return }
            guard case .control(.select(let number)) = event else { throw MalformedData.outOfTurn }
            let selected = Arbitration.Standing(run: theirs.run, number: number, sinceMillis: now)
            guard Arbitration.follows(selected, current: link?.standing) else { return connection.close() }
            adopt(connection, theirs, selected)
        }
    }

    private func adopt(_ connection: Connection, _ theirs: Greeting, _ standing: Arbitration.Standing) {
        link?.connection.close()
        dropLink()
        connection.authenticate()
        connection.deadline = nil
        connection.handler = { [unowned self] in try handleLinked($0, $1) }
        link = Link(
            connection: connection,
            address: connection.listeningAddress(port: theirs.port) ?? connection.address, standing: standing,
            liveness: Liveness(at: now))
        (lastLink, lastNotice, hasReportedClone) = (standing.number, nil, false)
        redialer.linked(isRelayed: connection.isRelayed)
        links.linked(self, over: connection, listeningPort: theirs.port)
        followRelays()
    }

    private func handleLinked(_ connection: Connection, _ event: Connection.Event) throws {
        switch event {
        case .message(let bytes): links.events.post(.message(bytes, from: id))
        case .control(.heartbeat): break
        case .control(.probe): connection.send(.probeReply)
        case .control(.probeReply): probeAnswered(on: connection)
        case .control(.addresses(let reports)): links.receive(reports, from: self)
        case .control(.cloneSeen): links.reportOwnClone()
        case .control(.relayInUse(let address)):
            guard peer.role == .guest, address.isEmpty || RelayAddress(parsing: address) != nil else { break }
            links.events.post(.relayLearned(address, of: id))
        case .ended(let reason):
            dropLink()
            redialer.linkEnded(reason, at: connection.address)
            report(reason)
        default: throw MalformedData.outOfTurn
        }
    }

    private func probeAnswered(on connection: Connection) {
        link?.liveness.probeAnswered()
        guard let rival = contest.take()?.connection else { return }
        rival.refuse(.clone, at: now)
        guard !hasReportedClone else { return }
        hasReportedClone = true
        connection.send(.cloneSeen)
        links.events.post(
            .notice(
                "Two copies of \(name) are running with the same key, "
                    + "at \(connection.whereabouts) and \(rival.whereabouts). "
                    + "Only the first syncs. Stop one, or delete its .notefolder directory and pair it anew.")
        )
    }

    private func dropLink() {
        guard let old = link.take() else { return }
        redialer.linkDropped(wasSteady: now - old.standing.sinceMillis >= PeerLinker.steadyMillis)
        links.events.post(.disconnected(id))
    }
}

import Basics
import FolderAPI
import FolderHistory
import NoteStore
import SyncCore

/// Talks to linked machines: feeds them our log, and hands their messages to the parts that they concern.
/// Access is checked on every message, against the roster as it is then.
package final class Exchange {
    package enum Input {
        case connected, disconnected
        case message(Bytes)
    }

    /// A turn that adds more records than this is bulk work.
    private static let mostPushed: Int = 4
    /// A larger record would itself hold up the live lane.
    private static let mostPushedBytes: Int = 32 << 10

    private let context: Context
    private let ledger: Ledger
    private let store: any PeerStore
    private let outbox: Outbox
    private let files: any LocalFiles
    private let transfers: Transfers
    private let partners: Partners
    private let relay: LiveRelay
    private let inflow: Inflow
    private var links: [Link] = []
    package private(set) var peers: [Peer] = []
    package private(set) var relayPlan: RelayPlan
    /// The number of the latest request to be level.
    private var probe: Int = 0
    private var pushedUpTo: Int
    private var linksReported: [ID] = []

    package init(
        ledger: Ledger, store: any PeerStore, outbox: Outbox, files: any LocalFiles, transfers: Transfers,
        partners: Partners, relay: LiveRelay
    ) throws {
        (self.transfers, self.partners, self.relay) = (transfers, partners, relay)
        (self.ledger, context, self.store) = (ledger, ledger.context, store)
        (self.outbox, self.files) = (outbox, files)
        inflow = Inflow(ledger: ledger, store: store, outbox: outbox, files: files)
        pushedUpTo = ledger.end.position
        transfers.sharesBlob = partners.shares
        relayPlan = ledger.relayPlan
        peers = try ledger.peers()
    }

    package var nextDeadline: Int64? { inflow.nextDeadline(for: links) }

    package var isCatchingUp: Bool { links.contains { $0.progress != nil && $0.neededBytes == nil } }

    /// Whether a catch-up is under way, in either direction.
    package var isBusy: Bool {
        isCatchingUp || links.contains { $0.feed?.isDrained(upTo: ledger.end.position) == false }
    }

    package var linked: [ID] { links.map(\.peer) }

    /// Whether some member is linked, and the logs of those that are have been taken in to their ends.
    package var isLevelWithMembers: Bool { !isCatchingUp && links.contains(where: \.isMember) }

    /// How much of our log each linked member has confirmed.
    package var confirmed: [ID: Int] {
        Dictionary(
            uniqueKeysWithValues: links.compactMap { link in
                link.feed.map { (link.peer, $0.confirmedPosition) }
            })
    }

    /// Stores what the present links have told, for when they are gone. For idle moments, and before a stop.
    package func noteSightings() throws {
        for link in links { try noteSighting(of: link) }
    }

    private func noteSighting(of link: Link) throws {
        try Deliveries(in: store).note(
            link.peer, seenMillis: context.now.wallMillis, confirmed: link.feed?.confirmedPosition)
    }

    package var progress: [Transfer] {
        links.compactMap { link in
            guard let (remaining, total) = link.progress, total > 0 else { return nil }
            // The peer chooses these numbers, and a view multiplies them.
            return Transfer(
                "Receiving from \(ledger.name(of: link.peer).printable)",
                done: min(total - remaining, 1 << 40), of: min(total, 1 << 40), .notes)
        }
    }

    /// Starts an exchange after which `isLevel` turns true.
    package func requestLevel() {
        probe += 1
        for link in links { link.receipts.hurry() }
    }

    /// Whether the peer has said that it has, and has written, all that we had at the last `requestLevel`.
    package func isLevel(with peer: ID) -> Bool {
        guard let link = link(to: peer), probe > 0 else { return false }
        return link.probeAnswered == probe && link.neededBytes == nil
    }

    private func link(to peer: ID) -> Link? {
        links.first { $0.peer == peer }
    }

    package func handle(_ input: Input, from peer: ID) throws {
        switch input {
        case .connected: try open(peer)
        case .disconnected: try close(peer)
        case .message(let bytes):
            guard let link = link(to: peer) else { return }
            do {
                try receive(Message(decoding: bytes, with: outbox.compressor), over: link)
            } catch let error where !(error is StoreError) {
                inflow.refuse("a message", from: peer, error)
                try hangUp(peer)
            }
            if ledger.rosterChanged { try updatePeers() }
        }
    }

    /// Closes the links of machines whose role has changed.
    package func updatePeers() throws {
        if case let plan = ledger.relayPlan, plan != relayPlan {
            relayPlan = plan
            outbox.add(.peersChanged)
        }
        let updated = try ledger.peers()
        guard updated != peers else { return }
        for peer in updated where peer.role != .guest {
            let former = peers.first { $0.machine.id == peer.machine.id }?.role
            guard former != peer.role, former != nil || peer.role == .member else { continue }
            let news = peer.role == .member ? "is now paired with this folder" : "was unpaired"
            context.reporter.report(.peer, "\(peer.machine.name.printable) \(news).")
        }
        peers = updated
        outbox.add(.peersChanged)
        for link in links where role(of: link.peer) != (link.isMember ? .member : .guest) {
            try hangUp(link.peer)
        }
    }

    /// Tells who has come or gone. A link that is replaced within a turn is no news.
    private func reportLinks() {
        let linked = links.map(\.peer)
        for peer in linked where !linksReported.contains(peer) {
            context.reporter.report(.peer, "\(ledger.name(of: peer).printable) is connected.")
        }
        for peer in linksReported where !linked.contains(peer) {
            context.reporter.report(.peer, "\(ledger.name(of: peer).printable) is no longer connected.")
        }
        linksReported = linked
    }

    /// Sends what is due. Everything in the log must be committed.
    package func pump(isSettled: Bool) throws {
        let end = ledger.end.position
        let fresh = end - pushedUpTo <= Exchange.mostPushed ? pushedUpTo..<end : 0..<0
        func news() throws -> [Store.LogRow] {
            try fresh.compactMap { try store.record(at: $0 + 1) }.filter {
                try !$0.isPrivate && $0.bytes.count <= Exchange.mostPushedBytes && $0.record().mayOvertake
            }
        }
        pushedUpTo = end
        reportLinks()
        try inflow.recover(links)
        for link in links {
            try inflow.pump(link)
            let isBacklogged = link.feed?.isBacklogged == true
            if link.hasVerdict { try feed(link) }
            let isDrained = link.isMember ? link.hasVerdict && link.feed?.isDrained(upTo: end) == true : true
            for row in (isDrained && !isBacklogged) || !mayOvertake(on: link) ? [] : try news()
            where link.format.reads(record: row.bytes) {
                outbox.send(.push(row.bytes), to: link.peer)
            }
            guard isDrained, isSettled, link.neededBytes == nil, partners.isLevel(with: link.peer) else {
                continue
            }
            if link.probeSent < probe {
                link.probeSent = probe
                outbox.send(.probe(probe), to: link.peer)
            }
            if let number = link.theirProbe, transfers.isIdle {
                link.theirProbe = nil
                outbox.send(.level(number), to: link.peer)
            }
        }
        try relay.pump(mayOvertake: { link(to: $0).map(mayOvertake) ?? false })
    }

    /// Whether an edit may pass the records that are on their way. One of them may take its note out of a shared subfolder,
    /// and the peer would show the edit to that guest.
    private func mayOvertake(on link: Link) -> Bool {
        ledger.roster.subfolders.isEmpty || link.feed?.confirmedPosition ?? 0 >= ledger.lastMovePosition
    }

    private func role(of peer: ID) -> Peer.Role? {
        peers.first { $0.machine.id == peer }?.role
    }

    private func open(_ peer: ID) throws {
        try close(peer)
        outbox.dropMessages(to: peer)
        guard let role = role(of: peer), role != .removed else {
            return outbox.add(.disconnect(peer))
        }
        let link = Link(peer: peer, isMember: role == .member)
        links.append(link)
        if context.format > .first { outbox.send(.format(context.format), to: peer) }
        if link.isMember {
            link.progress = (0, 0)
            try inflow.subscribe(link)
            try transfers.connected(peer)
        }
        try partners.connected(peer)
    }

    private func close(_ peer: ID) throws {
        if let link = link(to: peer) { try noteSighting(of: link) }
        links.removeAll { $0.peer == peer }
        transfers.disconnected(peer)
        partners.disconnected(peer)
        relay.disconnected(peer)
    }

    private func hangUp(_ peer: ID) throws {
        try close(peer)
        outbox.add(.disconnect(peer))
    }

    private func receive(_ message: Message, over link: Link) throws {
        guard
            link.isMember || message.isOpenToGuests
                || (message.isTransfer && partners.hasSubfolder(with: link.peer))
        else {
            throw MalformedData("a guest asked for more than its notes")
        }
        switch message {
        case .subscribe(let cursor):
            let isFound = try store.logPassed(cursor)
            link.feed = Feed(from: isFound ? cursor : .start)
            outbox.send(.opening(cursorWasFound: isFound), to: link.peer)
        case .opening(let cursorWasFound): try inflow.begin(on: link, cursorWasFound: cursorWasFound)
        case .offer(let ids): try inflow.answer(offer: ids, over: link)
        case .want(let flags): try link.feed?.receive(want: flags)
        case .receipt: link.feed?.receiveReceipt()
        case .batch(let batch): try inflow.take(batch, over: link)
        case .push(let bytes): try inflow.take(pushed: bytes)
        case .fetch, .piece, .have, .askKept, .kept:
            try partners.receive(message, from: link.peer)
            try transfers.receive(message, from: link.peer)
        case .shareChanges where !files.hasRoom(for: 0), .carried(_, .claims) where !files.hasRoom(for: 0),
            .carried(_, .answers) where !files.hasRoom(for: 0):
            // The partner sends the changes again on the next link.
            inflow.waitForRoom()
            try hangUp(link.peer)
        case .shareState, .shareChanges, .shareEnded, .carried: try partners.receive(message, from: link.peer)
        case .presence(let editors): try relay.receive(editors, from: link.peer)
        case .keystrokes(let note, let changes): try relay.receive(changes, for: note, from: link.peer)
        case .format(let format):
            link.format = format
            if context.format > .first {
                relay.connected(link.peer, isMember: link.isMember)
                partners.showedFormat(link.peer)
                if !link.isMember { transfers.connected(partner: link.peer) }
            }
            if !link.isMember { try ledger.noteFormat(min(format, .current), ofPartner: link.peer) }
        case .probe(let number):
            link.theirProbe = number
            link.receipts.hurry()
        case .level(let number): link.probeAnswered = min(number, link.probeSent)
        }
    }

    private func feed(_ link: Link) throws {
        let end = ledger.end.position
        while let step = try link.feed?.next(
            logEnd: end, headers: { try store.headers(after: $0, forPeer: link.number) })
        {
            switch step {
            case .offer(let ids): outbox.send(.offer(ids), to: link.peer)
            case .send(let positions, let cursor, let wantsReceipt):
                let records = try positions.compactMap { try store.record(at: $0)?.bytes }
                    .filter(link.format.reads)
                let batch = Batch(
                    records: records, cursor: cursor, remaining: end - cursor.position,
                    wantsReceipt: wantsReceipt)
                outbox.send(.batch(batch), to: link.peer)
            }
        }
    }
}

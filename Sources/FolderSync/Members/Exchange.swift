import Basics
import FolderAPI
import FolderHistory
import NoteStore
import SyncCore

/// Talks to linked machines: takes in their logs, feeds them ours, and hands other messages on.
/// Access is checked on every message, against the roster as it is then.
package final class Exchange {
    package enum Input {
        case connected, disconnected
        case message(Bytes)
    }

    private final class Link {
        let peer: ID
        let isMember: Bool
        /// The peer's number in the store.
        var number: Int = 0
        var feed: Feed?
        /// What the peer has said that it can read.
        var format: Format = .first
        var refusals: Refusals = Refusals()
        /// Whether it has said if our cursor was found. Until then, what it sent us is not known to be there.
        var hasVerdict: Bool = false
        /// Whether its batches follow on from our cursor.
        var isReceiving: Bool = false
        /// The size of a batch that was turned away for lack of space.
        var neededBytes: Int?
        var receipts: Receipts = Receipts()
        /// Records of its log that are still to come, and the most that there were in this catch-up.
        var progress: (remaining: Int, total: Int)?
        var theirProbe: Int?
        var probeSent: Int = 0
        var probeAnswered: Int = 0

        init(peer: ID, isMember: Bool) {
            (self.peer, self.isMember) = (peer, isMember)
        }
    }

    /// Receipts wait while this many entries do, which stops the sender running ahead of the disk.
    private static let mostUnsettled: Int = 1024
    private static let refusalShownMillis: Int64 = 3_600_000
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
    private var links: [Link] = []
    package private(set) var peers: [Peer] = []
    package private(set) var relayPlan: RelayPlan
    /// The number of the latest request to be level.
    private var probe: Int = 0
    private var pushedUpTo: Int
    private var linksReported: [ID] = []
    private var nextSpaceCheckMillis: Int64?
    private var refusalShownUntil: Int64?

    package init(
        ledger: Ledger, store: any PeerStore, outbox: Outbox, files: any LocalFiles, transfers: Transfers,
        partners: Partners, relay: LiveRelay
    ) throws {
        (self.transfers, self.partners, self.relay) = (transfers, partners, relay)
        (self.ledger, context, self.store) = (ledger, ledger.context, store)
        (self.outbox, self.files) = (outbox, files)
        pushedUpTo = ledger.end.position
        transfers.sharesBlob = partners.shares
        relayPlan = ledger.relayPlan
        peers = try ledger.peers()
    }

    package var nextDeadline: Int64? {
        ([nextSpaceCheckMillis, refusalShownUntil] + links.map(retryMillis) + links.map(receiptMillis))
            .compactMap { $0 }.min()
    }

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
                refuse("a message", from: peer, error)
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
        try resumeIfRoom()
        if refusalShownUntil ?? .max <= context.uptime {
            refusalShownUntil = nil
            context.reporter.clear(.peer)
        }
        for link in links {
            if retryMillis(of: link) ?? .max <= context.uptime {
                link.refusals.noteRetry()
                link.isReceiving = false
                try subscribe(link)
            }
            if receiptMillis(of: link) ?? .max <= context.uptime {
                for _ in 0..<link.receipts.take(pausingUntil: context.uptime + context.receiptPauseMillis) {
                    outbox.send(.receipt, to: link.peer)
                }
            }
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

    private func receiptMillis(of link: Link) -> Int64? {
        files.unwrittenCount < Exchange.mostUnsettled ? link.receipts.dueMillis : nil
    }

    /// When to ask again for a record that was refused.
    private func retryMillis(of link: Link) -> Int64? {
        link.isReceiving && link.progress == nil ? link.refusals.retryMillis(logEnd: ledger.end) : nil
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
            try subscribe(link)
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

    private func subscribe(_ link: Link) throws {
        let (number, cursor) = try store.peer(link.peer)
        link.number = number
        outbox.send(.subscribe(cursor), to: link.peer)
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
        case .opening(let cursorWasFound):
            if !cursorWasFound { try store.forgetProgress(ofPeer: link.number) }
            (link.hasVerdict, link.isReceiving) = (true, link.neededBytes == nil)
        case .offer(let ids):
            guard link.isReceiving else { return }
            link.progress = link.progress ?? (ids.count, ids.count)
            outbox.send(.want(try ids.map { try !store.hasRecord($0) }), to: link.peer)
        case .want(let flags): try link.feed?.receive(want: flags)
        case .receipt: link.feed?.receiveReceipt()
        case .batch(let batch): if link.isReceiving { try take(batch, over: link) }
        case .push(let bytes):
            guard files.hasRoom(for: bytes.count), let record = try? Record(decoding: bytes),
                record.mayOvertake
            else { return }
            // It comes again in its turn, which is when a fault in it is reported.
            do { try ledger.add(record, from: .relayed, received: bytes) } catch let error
                where !(error is StoreError)
            {}
        case .fetch, .piece, .have, .askKept, .kept:
            try partners.receive(message, from: link.peer)
            try transfers.receive(message, from: link.peer)
        case .shareChanges where !files.hasRoom(for: 0), .carried(_, .claims) where !files.hasRoom(for: 0),
            .carried(_, .answers) where !files.hasRoom(for: 0):
            // The partner sends the changes again on the next link.
            waitForRoom()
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

    private func take(_ batch: Batch, over link: Link) throws {
        // A record is stored packed and written out in full.
        let needed = batch.records.reduce(0) { $0 + $1.count * 2 }
        guard batch.records.isEmpty || files.hasRoom(for: needed) else {
            (link.isReceiving, link.neededBytes, link.receipts) = (false, needed, Receipts())
            return waitForRoom()
        }
        let start = ledger.end.position
        for bytes in batch.records {
            do {
                try ledger.add(
                    Record(decoding: bytes), from: .peer(number: link.number), received: bytes)
            } catch let error where !(error is StoreError) {
                refuse("a change", from: link.peer, error)
                link.refusals.noteRefusal(logEnd: ledger.end, now: context.uptime)
            }
        }
        if link.refusals.holdsCursor {
            try store.forgetSource(peer: link.number, after: start)
        } else {
            try store.setCursor(batch.cursor, ofPeer: link.number)
        }
        link.receipts.noteStored(batch)
        let total = max(link.progress?.total ?? 0, batch.remaining + batch.records.count)
        link.progress = batch.remaining == 0 ? nil : (batch.remaining, total)
    }

    private func refuse(_ what: String, from peer: ID, _ error: any Error) {
        refusalShownUntil = context.uptime + Exchange.refusalShownMillis
        context.reporter.raise(
            .peer,
            "Refused \(what) from \(ledger.name(of: peer).printable): \("\(error)".utf8.printable). "
                + "If this goes on, update notefolder on both machines, or unpair that one.")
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

    private func waitForRoom() {
        nextSpaceCheckMillis = context.uptime + 1000
        context.reporter.raise(
            .space,
            "Incoming changes wait, because the disk is nearly full. Free some space, and they resume.")
    }

    private func resumeIfRoom() throws {
        guard let due = nextSpaceCheckMillis, due <= context.uptime else { return }
        for link in links {
            guard let needed = link.neededBytes, files.hasRoom(for: needed) else { continue }
            link.neededBytes = nil
            try subscribe(link)
        }
        let isWaiting = links.contains { $0.neededBytes != nil } || !files.hasRoom(for: 0)
        nextSpaceCheckMillis = isWaiting ? context.uptime + 1000 : nil
        if !isWaiting { context.reporter.clear(.space) }
    }
}

import Basics
import FolderAPI
import FolderHistory
import FolderMirror
import FolderSync
import NoteStore
import SyncCore
import TextMerge

extension StatusRequest: EngineRequest {
    func answer(from parts: Parts) throws -> Status {
        let (ledger, store) = (parts.ledger, parts.store)
        var problems = try parts.context.reporter.problems + parts.partners.borrowing.problems()
        for entry in try ledger.entries(store.entries(marked: [.tied, .pathless])) where entry.isLive {
            if entry.wanted == nil {
                problems.append(
                    (
                        entry.path,
                        "\(entry.path) is not written: its path is too deep or too long. Move it up on the machine that has it."
                    ))
            } else if ledger.roster.borrowed[entry.id]?.isReadOnly == true,
                try ledger.document(of: entry).changes(since: .empty).contains(where: {
                    $0.author == parts.context.machine.id.bytes
                })
            {
                problems.append(
                    (
                        entry.path,
                        "\(entry.path) is shared read-only, so your edits stay on this machine. Ask its owner to share it for writing."
                    ))
            }
        }
        let items = try parts.history.openItems()
        var status = try Status(
            store, roster: ledger.roster, reviews: ledger.reviews, own: parts.context.machine.id,
            linked: parts.exchange.linked,
            problems: problems,
            conflicts: items.filter(\.isConflict).map(\.path), review: items.count,
            unsynced: parts.mirror.countUnsynced())
        try Deliveries(in: store).describe(
            &status, linked: parts.exchange.confirmed, posted: parts.mailboxes.postedPosition)
        status.add(try parts.mailboxes.list().mailboxes)
        for (index, peer) in status.peers.enumerated() {
            if peer.isConnected {
                status.peers[index].lastSeen = Timestamp(wallMillis: parts.context.now.wallMillis)
            }
            if peer.role == .guest {
                status.peers[index].unsent = try parts.partners.countUnsent(to: peer.id)
            }
        }
        (status.transfers, status.isRecording) = (
            parts.progress, !parts.mirror.isSettled || parts.typing.hasUnrecorded
        )
        status.editing = parts.typing.company.editing
        if explainsUnsynced {
            status.unsynced.files = try parts.mirror.unsyncedFiles().map { path, reason in
                Status.Unsynced.File { ($0.path, $0.reason) = (path, reason) }
            }
        }
        return status
    }
}

extension Status {
    private static let recentShown: Int = 10

    /// What the store alone can tell.
    init(
        storedIn store: Store, machine: ID?, mailboxes places: [Bytes],
        problems: [(path: Path, message: String)]
    ) throws {
        var (roster, reviews) = (Roster(), ReviewBook())
        try store.forEachRecord(ofEntry: Store.folderEntry) { row in
            switch try row.record() {
            case .roster(let event): roster.apply(event, record: row.id)
            case .review(let event): reviews.apply(event, record: row.id)
            case .node, .directory: break
            }
        }
        let own = try machine ?? store.value(for: "machine").flatMap(ID.init(bytes:)) ?? .zero
        let conflicts = try store.entries(marked: [.conflicted, .disputed]).compactMap(store.entry).filter(
            \.isLive
        ).map(\.path)
        try self.init(
            store, roster: roster, reviews: reviews, own: own, linked: [], problems: problems,
            conflicts: conflicts,
            review: store.number(for: "review"),
            unsynced: store.number(for: "unsynced"))
        let (mailboxes, posted) = try Mailboxes.resting(places, of: own, in: store)
        try Deliveries(in: store).describe(&self, linked: [:], posted: posted)
        add(mailboxes)
        for (index, peer) in peers.enumerated() where peer.role == .guest {
            peers[index].unsent = try store.number(for: "unsent \(peer.id)")
        }
    }

    fileprivate mutating func add(_ mailboxes: [MailboxStatus]) {
        self.mailboxes = mailboxes
        addProblems(mailboxes.compactMap(\.complaint))
    }

    fileprivate init(
        _ store: Store, roster: Roster, reviews: ReviewBook, own: ID, linked: [ID],
        problems given: [(path: Path, message: String)], conflicts: [Path], review: Int, unsynced: Int
    ) throws {
        self.init()
        var problems = given
        let held = try store.entries(marked: .held).count
        if held > 0 { problems.insert((.root, Losses.heldMessage(count: held)), at: 0) }
        problems = GuestLosses.messages(for: reviews, roster: roster).map { (.root, $0) } + problems
        problems += Set(conflicts).sorted().map {
            ($0, "\($0) has a conflict: both versions were kept. See `notefolder conflicts`.")
        }
        let all = roster.peers(of: own, partners: roster.partners(of: own)).filter { $0.role != .removed }
        let partners = all.filter { $0.role == .guest && !$0.isCarried && !$0.isCarrier }.map(\.machine)
        let awaited =
            roster.awaited(by: own)
            + Set(partners.map(\.id)).filter { roster.format(of: $0) < .current }.sorted()
        if try Ledger.historyFormat(in: store) > .first {
            problems += roster.awaited(by: own).map {
                let name = roster.name(of: $0).printable
                return (
                    .root,
                    "\(name) has not shown that it can read this folder's newer changes. Upgrade notefolder there."
                )
            }
        }
        var recent: [Entry] = []
        for number in try store.latestEntries(limit: 100)
        where recent.count < Status.recentShown && !recent.contains(where: { $0.number == number }) {
            if let entry = try store.entry(number), entry.isLive { recent.append(entry) }
        }
        let (notes, attachments) = try (store.tally(of: .note), store.tally(of: .attachment))
        let elsewhere = notes.live - notes.files + attachments.live - attachments.files
        (name, id, format) = (roster.name(of: own), own, roster.groupFormat(of: own).number)
        (self.notes, self.attachments, self.unsynced.count) = (
            notes.live, attachments.live, unsynced + elsewhere
        )
        (self.conflicts, heldDeletions, self.review) = (
            conflicts.count, held + reviews.heldLosses.count, review
        )
        self.problems = problems.map { Problem($0.message, at: $0.path) }
        files = roster.files ?? .notes
        self.awaited = awaited.map(roster.name)
        peers = all.map { peer in
            PeerStatus {
                ($0.name, $0.id, $0.role) = (peer.machine.name, peer.machine.id, peer.role)
                $0.isConnected = linked.contains(peer.machine.id)
                $0.isOwner = roster.isOwner(peer.machine.id)
            }
        }
        self.recent = recent.map { entry in
            Recent {
                ($0.path, $0.time) = (entry.path, Timestamp(of: entry.node.modified))
                $0.author = roster.name(of: entry.node.modified?.author ?? own)
            }
        }
    }
}

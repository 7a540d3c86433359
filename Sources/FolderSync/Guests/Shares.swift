import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Single notes as format 1 shares them: between the machine that made the share and its guest alone.
///
/// Such a share has a history of its own, rooted at the text of the moment it was made, in an entry that members
/// never get. On the owner's machine, a `Bridge` joins it to the note's. Every share of a note begins so. Once both
/// machines are of format 2 and level, it passes to `Lending` and `Borrowing`.
final class Shares: LedgerFollower {
    /// How many of its latest changes a side names, so that the other can tell what it lacks.
    private static let changesNamed: Int = 64

    /// Merging costs the square of the branches, and two machines never make this many.
    private static let mostBranches: Int = 64

    /// After a restore, how long a guest's text waits for the members' part of the note's history.
    private static let membersAwaitedMillis: Int64 = 60_000

    /// Whether some member is linked, and the logs of those that are have been taken in to their ends.
    private var isLevelWithMembers: Bool = false
    private let ledger: Ledger
    private let store: any PeerStore
    private let outbox: Outbox
    private let files: any LocalFiles
    /// Whether some note or partner has changed since the last `update`.
    private var isStale: Bool = false
    /// The versions at which notes were lent, by share, until each share has its entry.
    private var justLent: [ID: Version] = [:]
    private var linked: Set<ID> = []
    /// For each share whose partner has spoken on this link, what the partner has.
    private var partnerHas: [ID: Version] = [:]
    private var titlesSent: [ID: Bytes] = [:]
    /// The shares whose partner has, in this run, had nothing that we lacked. Changes in our name that come
    /// after that are forged, not restored.
    private var beenLevel: Set<ID> = []
    /// The shares that wait for `Bridge.findFooting`, with the time at which it is done without the members.
    private var footingDueMillis: [ID: Int64] = [:]
    /// Whether some ended share waits for its file to come to rest.
    private var isReleasing: Bool = false

    private var context: Context { ledger.context }

    init(ledger: Ledger, store: any PeerStore, outbox: Outbox, files: any LocalFiles) throws {
        (self.ledger, self.store, self.outbox, self.files) = (ledger, store, outbox, files)
        ledger.addFollower(self)
        for entry in try entries()
        where try bridge(through: entry)?.forgottenChanges().isEmpty == false {
            footingDueMillis[entry.id] = context.uptime + Shares.membersAwaitedMillis
        }
    }

    var nextDeadline: Int64? { footingDueMillis.values.min() }

    func follow(_ change: LedgerChange) {
        switch change {
        case .amended: isStale = true
        case .lent(let share, let version): justLent[share] = version
        default: break
        }
    }

    /// As `update`, after this turn's messages have been taken in.
    func update(isLevelWithMembers: Bool) throws {
        self.isLevelWithMembers = isLevelWithMembers
        try update()
    }

    func connected(_ peer: ID) throws {
        linked.insert(peer)
        for entry in try entries() where ledger.share(of: entry)?.partner.id == peer {
            try greet(entry)
        }
    }

    func disconnected(_ peer: ID) {
        linked.remove(peer)
        partnerHas = partnerHas.filter {
            (ledger.roster.borrowed[$0.key] ?? ledger.roster.loans[$0.key]?.share)?.partner.id != peer
        }
    }

    func isLevel(with peer: ID) -> Bool {
        let own = ledger.roster.standingLoans.filter { $0.host == context.machine.id }.map(\.share)
        return (own + ledger.roster.borrowed.values).allSatisfy {
            $0.partner.id != peer || ledger.roster.hasEnded($0.id) || hasPassedOn($0.id)
                || (partnerHas[$0.id] != nil && footingDueMillis[$0.id] == nil)
        }
    }

    func receive(_ message: Message, from peer: ID) throws {
        switch message {
        case .shareState(let id, let known, let title):
            guard let entry = try standingEntry(id, partner: peer) else {
                return outbox.send(.shareEnded(id), to: peer)
            }
            let isFirst = partnerHas[id] == nil
            if try ledger.document(of: entry).holds(known) { beenLevel.insert(id) }
            partnerHas[id] = Version(known.heads + (partnerHas[id]?.heads ?? []).prefix(Shares.changesNamed))
            try noteConfirmed(known, of: id)
            if entry.isBorrowed, entry.node.title != title.bytes {
                try ledger.retitle(entry, to: title.bytes)
            }
            // Our own greeting may have come before the partner knew of the share.
            if isFirst { try greet(entry) }
            isStale = true
        case .shareChanges(let id, let changes):
            guard let entry = try standingEntry(id, partner: peer) else {
                return outbox.send(.shareEnded(id), to: peer)
            }
            guard entry.isBorrowed || ledger.share(of: entry)?.isReadOnly == false else {
                throw MalformedData("it changed a note that it may only read")
            }
            let parents = Set(changes.flatMap(\.parents.heads))
            let fresh = try changes.filter { try !ledger.document(of: entry).contains($0.id) }
            let branches = (entry.node.version.heads + fresh.map(\.id)).count { !parents.contains($0) }
            guard branches <= Shares.mostBranches,
                fresh.allSatisfy({ $0.parents.heads.count <= Shares.mostBranches })
            else {
                throw MalformedData("it sent too many branches")
            }
            if !entry.isBorrowed,
                let reason = try GuestSpace(ledger: ledger).refusal(
                    of: fresh.reduce(0) { $0 + $1.extent.added }, from: peer)
            {
                throw MalformedData(reason)
            }
            if !fresh.isEmpty { try ledger.record(.edit(fresh), about: entry) }
            if let title = titlesSent[id], let last = changes.last {
                // This tells the partner that its changes are stored here. A reader's own edits are nothing to it.
                let isReader = entry.isBorrowed && ledger.share(of: entry)?.isReadOnly == true
                outbox.send(
                    .shareState(id, known: isReader ? Version([last.id]) : entry.node.version, Title(title)),
                    to: peer)
            }
            if !beenLevel.contains(id), fresh.contains(where: { $0.author == context.machine.id.bytes }) {
                footingDueMillis[id] = context.uptime + Shares.membersAwaitedMillis
            }
            partnerHas[id] = partnerHas[id].map {
                Version(
                    ($0.heads + changes.map(\.id)).filter { !parents.contains($0) }.suffix(Message.mostIDs))
            }
        case .shareEnded(let id):
            guard let entry = try ledger.entry(id: id), entry.tie != nil, entry.accord == nil,
                ledger.share(of: entry)?.partner.id == peer
            else { return }
            if entry.isBorrowed {
                outbox.send(.shareEnded(id), to: peer)
                if !ledger.roster.hasEnded(id) {
                    try ledger.add(.roster(.unshare(id, context.signature)), from: .private)
                }
            } else if ledger.roster.hasEnded(id) {
                try ledger.removeShareEntry(entry)
            }
        default: break
        }
    }

    /// Follows the roster, carries text across, and sends partners what they lack.
    func update() throws {
        for (id, due) in footingDueMillis.sorted(by: { $0.key < $1.key })
        where isLevelWithMembers || due <= context.uptime || !ledger.roster.hasMembers {
            footingDueMillis[id] = nil
            guard let entry = try ledger.entry(id: id), !ledger.roster.hasEnded(id), !hasPassedOn(id) else {
                continue
            }
            try bridge(through: entry)?.findFooting()
            isStale = true
        }
        let wasStale = isStale
        defer { isStale = false }
        guard !ledger.roster.loans.isEmpty || !ledger.roster.borrowed.isEmpty else { return }
        if ledger.rosterChanged || isReleasing { try followRoster() }
        guard wasStale || ledger.rosterChanged else { return }
        // A note that has been moved among the dot files is neither sent nor changed.
        // All guests' text goes in before any is sent out, since several may have one note.
        let standing = try entries().filter { !ledger.roster.hasEnded($0.id) }
        let bridges = try standing.filter { footingDueMillis[$0.id] == nil }.compactMap(bridge(through:))
            .filter { !Names.isHidden($0.note.wanted ?? .root) }
        for bridge in bridges {
            try bridge.carryToNote()
            try bridge.leaveOutSecondCarries()
        }
        for bridge in bridges {
            if bridge.note.node.purged != nil {
                try ledger.add(.roster(.unshare(bridge.entry.id, context.signature)))
                try followRoster()
            } else if let known = partnerHas[bridge.entry.id] {
                guard try !bridge.holdsBack(whoHas: known), try !passOnIfLevel(bridge) else { continue }
                try bridge.carryToGuest(whoHas: known)
                if titlesSent[bridge.entry.id] != bridge.note.node.title { try greet(bridge.entry) }
            }
        }
        for entry in standing where !ledger.roster.hasEnded(entry.id) && !hasPassedOn(entry.id) {
            try sendMissingChanges(of: entry)
        }
    }

    /// How many changes to the notes shared with this machine it is not known to have.
    func countUnsent(to partner: ID) throws -> Int {
        var count = 0
        for entry in try entries() where !ledger.roster.hasEnded(entry.id) {
            guard let share = ledger.share(of: entry), share.partner.id == partner,
                !(entry.isBorrowed && share.isReadOnly)
            else { continue }
            var changes = try ledger.document(of: entry).changes(since: confirmed(of: entry.id))
            if case .lent(let base, _) = entry.tie, let note = try ledger.note(lentThrough: entry) {
                changes += try ledger.document(of: note).changes(since: base)
            }
            count += changes.count { !$0.isRepair && $0.author != partner.bytes }
        }
        return count
    }

    private func hasPassedOn(_ share: ID) -> Bool {
        let book = ledger.roster.shares
        return book.secrets[share] != nil || book.carriers[share] != nil || book.roots[share] != nil
    }

    private func entries() throws -> [Entry] {
        try ledger.shareEntries().filter { !hasPassedOn($0.id) }
    }

    /// Makes the share the group's, if the guest has stored all of its history. The tie then stands still, and tells the
    /// guest where to go on from.
    private func passOnIfLevel(_ bridge: Bridge) throws -> Bool {
        let (entry, guest) = (bridge.entry, bridge.share.partner.id)
        guard min(ledger.roster.format(of: guest), context.format) > .first,
            case .lent(let base, entry.node.version) = entry.tie, base != .empty,
            entry.node.version != .empty,
            let known = partnerHas[entry.id], try ledger.document(of: entry).hasHeads(of: known),
            try ledger.document(of: entry).changes(since: confirmed(of: entry.id)).allSatisfy({
                $0.isRepair || $0.author == guest.bytes
            })
        else { return false }
        // What has just been let through goes first, or the group would ask about it by its own lights.
        let waiting = try ledger.document(of: bridge.note).changes(since: base)
        guard !waiting.contains(where: { ledger.reviews.hasAsked(about: $0.id, for: entry.id) }) else {
            return false
        }
        try ledger.entrustToGroup(entry.id)
        return true
    }

    private func confirmed(of share: ID) throws -> Version {
        var reader = ByteReader(try store.value(for: "confirmed \(share)") ?? [])
        return (try? reader.version()) ?? .empty
    }

    private func noteConfirmed(_ version: Version, of share: ID) throws {
        guard let entry = try ledger.entry(id: share) else { return }
        let document = try ledger.document(of: entry)
        let news = document.changes(in: version, notIn: try confirmed(of: share))
        guard !news.isEmpty else { return }
        var writer = ByteWriter()
        writer.version(
            Version(
                Array(
                    Set(try confirmed(of: share).heads + news.map(\.id)).subtracting(
                        news.flatMap(\.parents.heads)))))
        try store.setValue(writer.bytes, for: "confirmed \(share)")
    }

    private func bridge(through entry: Entry) throws -> Bridge? {
        guard let share = ledger.share(of: entry), let note = try ledger.note(lentThrough: entry) else {
            return nil
        }
        return Bridge(ledger: ledger, share: share, entry: entry, note: note)
    }

    /// Nil alike for a share that has ended, is somebody else's or never was, so that a guest cannot tell
    /// which.
    private func standingEntry(_ id: ID, partner: ID) throws -> Entry? {
        guard let entry = try ledger.entry(id: id), entry.tie != nil, entry.accord == nil, !hasPassedOn(id),
            !ledger.roster.hasEnded(id)
        else {
            return nil
        }
        return ledger.share(of: entry)?.partner.id == partner ? entry : nil
    }

    private func greet(_ entry: Entry) throws {
        guard let peer = ledger.share(of: entry)?.partner.id, linked.contains(peer) else { return }
        guard !ledger.roster.hasEnded(entry.id) else { return outbox.send(.shareEnded(entry.id), to: peer) }
        // A reader's own edits are nothing to the owner.
        let isReader = entry.isBorrowed && ledger.share(of: entry)?.isReadOnly == true
        let latest = try ledger.document(of: entry).changes(since: .empty).filter {
            !isReader || $0.author == peer.bytes
        }
        .suffix(Shares.changesNamed).map(\.id)
        let title = try ledger.note(lentThrough: entry)?.node.title ?? []
        titlesSent[entry.id] = title
        outbox.send(
            .shareState(
                entry.id, known: Version(latest + (isReader ? [] : entry.node.version.heads)), Title(title)),
            to: peer)
    }

    private func followRoster() throws {
        for loan in ledger.roster.standingLoans
        where loan.host == context.machine.id && !hasPassedOn(loan.share.id) {
            let version = justLent.removeValue(forKey: loan.share.id) ?? .empty
            try open(loan.share.id, as: .lent(note: version, share: .empty))
        }
        for (share, path) in try ledger.borrowings() where !ledger.roster.hasEnded(share.id) {
            try open(share.id, as: .borrowed(path))
        }
        isReleasing = false
        for entry in try ledger.shareEntries() where ledger.roster.hasEnded(entry.id) {
            if hasPassedOn(entry.id) {
                if !entry.isBorrowed { try ledger.removeShareEntry(entry) }
            } else if entry.isBorrowed {
                if files.release(entry) { try ledger.removeShareEntry(entry) } else { isReleasing = true }
            } else if entry.node.version != .empty {
                try ledger.emptyShareEntry(entry)
                try greet(entry)
            }
        }
    }

    private func open(_ id: ID, as tie: HistoryState.Tie) throws {
        guard try ledger.entry(id: id) == nil else { return }
        let entry = try ledger.makeShareEntry(id: id, tie: tie)
        if !hasPassedOn(id) { try greet(entry) }
    }

    private func sendMissingChanges(of entry: Entry) throws {
        guard let known = partnerHas[entry.id], known != entry.node.version,
            let share = ledger.share(of: entry),
            !(entry.isBorrowed && (share.isReadOnly || Names.isHidden(entry.path)))
        else { return }
        var (group, size) = ([Change](), 0)
        for change in try ledger.document(of: entry).changes(since: known) {
            if size > Feed.batchBytes || group.count == Message.mostIDs {
                outbox.send(.shareChanges(share.id, group), to: share.partner.id)
                (group, size) = ([], 0)
            }
            group.append(change)
            size += change.encoded().count
        }
        if !group.isEmpty { outbox.send(.shareChanges(share.id, group), to: share.partner.id) }
        partnerHas[entry.id] = entry.node.version
        // A partner of format 1 says what it has only when a link begins.
        if ledger.roster.format(of: share.partner.id) == .first {
            try noteConfirmed(entry.node.version, of: entry.id)
        }
    }
}

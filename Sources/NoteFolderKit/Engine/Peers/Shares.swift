import Basics
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Single notes, lent to guests or borrowed from their owners.
///
/// A share has a history of its own, rooted at the text of the moment it was made, in an entry that members
/// never get. On the owner's machine, a `Bridge` joins it to the note's.
final class Shares {
    /// How many of its latest changes a side names, so that the other can tell what it lacks.
    private static let changesNamed: Int = 64

    /// Merging costs the square of the branches, and two machines never make this many.
    private static let mostBranches: Int = 64

    /// After a restore, how long a guest's text waits for the members' part of the note's history.
    private static let membersAwaitedMillis: Int64 = 60_000

    /// Whether some member is linked, and the logs of those that are have been taken in to their ends.
    var isLevelWithMembers: Bool = false

    private let workspace: Workspace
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

    private var context: Context { workspace.context }
    private var ledger: Ledger { workspace.ledger }

    init(workspace: Workspace) throws {
        self.workspace = workspace
        for entry in try tiedEntries() where try bridge(through: entry)?.forgottenChanges().isEmpty == false {
            footingDueMillis[entry.id] = context.uptime + Shares.membersAwaitedMillis
        }
    }

    var nextDeadline: Int64? { footingDueMillis.values.min() }

    /// The machines that there is something to tell, an ended share that they have not heard of included.
    func partners() throws -> [Machine] {
        try tiedEntries().compactMap { share(of: $0)?.partner }
    }

    func share(of entry: Entry) -> Share? {
        entry.isBorrowed ? ledger.roster.borrowed[entry.id] : ledger.roster.loans[entry.id]?.share
    }

    func connected(_ peer: ID) throws {
        linked.insert(peer)
        for entry in try tiedEntries() where share(of: entry)?.partner.id == peer { try greet(entry) }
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
            $0.partner.id != peer || ledger.roster.hasEnded($0.id)
                || (partnerHas[$0.id] != nil && footingDueMillis[$0.id] == nil)
        }
    }

    func receive(_ message: Message, from peer: ID) throws {
        switch message {
        case .shareState(let id, let known, let title):
            guard let entry = try standingEntry(id, partner: peer) else {
                return context.send(.shareEnded(id), to: peer)
            }
            let isFirst = partnerHas[id] == nil
            if try known.heads.allSatisfy(ledger.document(of: entry).contains) { beenLevel.insert(id) }
            partnerHas[id] = Version(known.heads + (partnerHas[id]?.heads ?? []).prefix(Shares.changesNamed))
            if entry.isBorrowed, entry.node.title != title.bytes {
                try ledger.retitle(entry, to: title.bytes)
            }
            // Our own greeting may have come before the partner knew of the share.
            if isFirst { try greet(entry) }
            ledger.touched.insert(entry.number)
        case .shareChanges(let id, let changes):
            guard let entry = try standingEntry(id, partner: peer) else {
                return context.send(.shareEnded(id), to: peer)
            }
            guard entry.isBorrowed || share(of: entry)?.isReadOnly == false else {
                throw MalformedData("it changed a note that it may only read")
            }
            let parents = Set(changes.flatMap(\.parents.heads))
            let slot = try ledger.slot(of: entry)
            let fresh = changes.filter { !slot.document.contains($0.id) }
            let branches = (entry.node.version.heads + fresh.map(\.id)).count { !parents.contains($0) }
            guard branches <= Shares.mostBranches,
                fresh.allSatisfy({ $0.parents.heads.count <= Shares.mostBranches })
            else {
                throw MalformedData("it sent too many branches")
            }
            if !fresh.isEmpty { try ledger.record(.edit(fresh), about: entry) }
            if !beenLevel.contains(id), fresh.contains(where: { $0.author == context.machine.id.bytes }) {
                footingDueMillis[id] = context.uptime + Shares.membersAwaitedMillis
            }
            partnerHas[id] = partnerHas[id].map {
                Version(
                    ($0.heads + changes.map(\.id)).filter { !parents.contains($0) }.suffix(Message.mostIDs))
            }
        case .shareEnded(let id):
            guard let entry = try ledger.entry(id: id), entry.tie != nil, share(of: entry)?.partner.id == peer
            else { return }
            if entry.isBorrowed {
                context.send(.shareEnded(id), to: peer)
                if !ledger.roster.hasEnded(id) {
                    try ledger.add(.roster(.unshare(id, context.signature)), from: .private)
                }
            } else if ledger.roster.hasEnded(id) {
                try ledger.remove(entry)
                ledger.rosterChanged = true
            }
        default: break
        }
    }

    /// Follows the roster, carries text across, and sends partners what they lack.
    func update() throws {
        for (id, due) in footingDueMillis.sorted(by: { $0.key < $1.key })
        where isLevelWithMembers || due <= context.uptime || !ledger.roster.hasMembers {
            footingDueMillis[id] = nil
            guard let entry = try ledger.entry(id: id), !ledger.roster.hasEnded(id) else { continue }
            try bridge(through: entry)?.findFooting()
            ledger.touched.insert(entry.number)
        }
        let touched = ledger.touched
        defer { ledger.touched = [] }
        guard !ledger.roster.loans.isEmpty || !ledger.roster.borrowed.isEmpty else { return }
        if ledger.rosterChanged || isReleasing { try followRoster() }
        guard !touched.isEmpty || ledger.rosterChanged else { return }
        // All guests' text goes in before any is sent out, since several may have one note.
        let standing = try tiedEntries().filter { !ledger.roster.hasEnded($0.id) }
        let bridges = try standing.filter { footingDueMillis[$0.id] == nil }.compactMap(bridge(through:))
        for bridge in bridges {
            try bridge.carryToNote()
            try bridge.leaveOutSecondCarries()
        }
        for bridge in bridges {
            if bridge.note.node.purged != nil {
                try ledger.add(.roster(.unshare(bridge.entry.id, context.signature)))
                try followRoster()
            } else if let known = partnerHas[bridge.entry.id] {
                guard try !bridge.gate.holdsBack() else { continue }
                try bridge.carryToGuest(whoHas: known)
                if titlesSent[bridge.entry.id] != bridge.note.node.title { try greet(bridge.entry) }
            }
        }
        for entry in standing where !ledger.roster.hasEnded(entry.id) { try sendMissingChanges(of: entry) }
    }

    private func bridge(through entry: Entry) throws -> Bridge? {
        guard let share = share(of: entry), let note = try note(lentThrough: entry) else { return nil }
        return Bridge(ledger: ledger, share: share, entry: entry, note: note)
    }

    private func tiedEntries() throws -> [Entry] {
        try ledger.entries(context.store.entries(marked: .tied))
    }

    /// One answer for a share that has ended, is somebody else's or never was.
    private func standingEntry(_ id: ID, partner: ID) throws -> Entry? {
        guard let entry = try ledger.entry(id: id), entry.tie != nil, !ledger.roster.hasEnded(id) else {
            return nil
        }
        return share(of: entry)?.partner.id == partner ? entry : nil
    }

    func note(lentThrough entry: Entry) throws -> Entry? {
        guard !entry.isBorrowed, let loan = ledger.roster.loans[entry.id] else { return nil }
        return try ledger.entry(id: loan.note).map(ledger.principal)
    }

    private func greet(_ entry: Entry) throws {
        guard let peer = share(of: entry)?.partner.id, linked.contains(peer) else { return }
        guard !ledger.roster.hasEnded(entry.id) else { return context.send(.shareEnded(entry.id), to: peer) }
        // A reader's own edits are nothing to the owner.
        let isReader = entry.isBorrowed && share(of: entry)?.isReadOnly == true
        let latest = try ledger.document(of: entry).changes(since: .empty).filter {
            !isReader || $0.author == peer.bytes
        }
        .suffix(Shares.changesNamed).map(\.id)
        let title = try note(lentThrough: entry)?.node.title ?? []
        titlesSent[entry.id] = title
        context.send(
            .shareState(
                entry.id, known: Version(latest + (isReader ? [] : entry.node.version.heads)), Title(title)),
            to: peer)
    }

    private func followRoster() throws {
        for loan in ledger.roster.standingLoans where loan.host == context.machine.id {
            let version = ledger.justLent.removeValue(forKey: loan.share.id) ?? .empty
            try open(loan.share.id, as: .lent(note: version, share: .empty))
        }
        try ledger.forEachFolderRecord { _, record in
            guard case .roster(.borrow(let share, let path)) = record, !ledger.roster.hasEnded(share.id)
            else { return }
            try open(share.id, as: .borrowed(path))
        }
        isReleasing = false
        for entry in try tiedEntries() where ledger.roster.hasEnded(entry.id) {
            if entry.isBorrowed {
                try release(entry)
            } else if entry.node.version != .empty {
                try context.store.eraseRecords(ofEntry: entry.number)
                ledger.documents[entry.number] = nil
                entry.node = Node()
                try ledger.save(entry)
                try greet(entry)
            }
        }
    }

    private func open(_ id: ID, as tie: Entry.Tie) throws {
        guard try ledger.entry(id: id) == nil else { return }
        let entry = try ledger.makeEntry(id: id)
        entry.tie = tie
        try ledger.refresh(entry, wasLive: false)
        try greet(entry)
    }

    /// The guest keeps the file, which the next look records as a note of their own.
    private func release(_ entry: Entry) throws {
        guard entry.leftovers.isEmpty, entry.intent == nil,
            entry.file == nil || entry.file?.version == entry.node.version
        else {
            isReleasing = true
            return
        }
        if let sidecar = entry.sidecar { try? context.disk.remove(Sidecar.path(for: sidecar.notePath)) }
        if let path = entry.file?.path {
            if let mode = try? context.disk.status(of: path)?.mode {
                try? context.disk.setMode(mode | 0o200, of: path)
            }
            workspace.looks.add(path, now: context.uptime)
            context.reporter.report(
                .notice, "\(path) is no longer shared with you. You keep it as a plain note.", path: path)
        }
        try ledger.remove(entry)
        ledger.rosterChanged = true
    }

    private func sendMissingChanges(of entry: Entry) throws {
        guard let known = partnerHas[entry.id], known != entry.node.version, let share = share(of: entry),
            !(entry.isBorrowed && share.isReadOnly)
        else { return }
        var (group, size) = ([Change](), 0)
        for change in try ledger.document(of: entry).changes(since: known) {
            if size > Feed.batchBytes || group.count == Message.mostIDs {
                context.send(.shareChanges(share.id, group), to: share.partner.id)
                (group, size) = ([], 0)
            }
            group.append(change)
            size += change.encoded().count
        }
        if !group.isEmpty { context.send(.shareChanges(share.id, group), to: share.partner.id) }
        partnerHas[entry.id] = entry.node.version
    }
}

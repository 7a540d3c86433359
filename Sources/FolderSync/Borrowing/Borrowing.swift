import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// The shares that other groups carry to this machine: whom to hear about each, and what is left when one ends.
package final class Borrowing: LedgerFollower {
    private static let mostComplaints: Int = 20

    private let ledger: Ledger
    private let store: any PeerStore
    private let outbox: Outbox
    private let files: any LocalFiles
    /// By share, for those that stand.
    private var tenancies: [ID: Tenancy] = [:]
    /// Whether some share may have begun, or may have ended and still have files.
    private var isAccessStale: Bool = true
    /// The ended shares whose files have all been let go.
    private var released: Set<ID> = []
    /// Goes up whenever a share's `lead` may have changed.
    private(set) var edition: Int = 0

    private var roster: Roster { ledger.roster }

    package init(ledger: Ledger, store: any PeerStore, outbox: Outbox, files: any LocalFiles) throws {
        (self.ledger, self.store, self.outbox, self.files) = (ledger, store, outbox, files)
        ledger.addFollower(self)
        try followRoster()
    }

    package var nextDeadline: Int64? {
        files.knowsItsFiles && tenancies.values.contains(where: \.hasWork) ? 0 : nil
    }

    package func follow(_ change: LedgerChange) {
        switch change {
        case .updated(let entry): entry.accord.flatMap { tenancies[$0.share] }?.follow(entry)
        case .borrowedDirectoryMoved(let share, let source, let target):
            tenancies[share]?.noteMove(from: source, to: target)
        case .accessChanged: isAccessStale = true
        default: break
        }
    }

    func disconnected(_ peer: ID) {
        for tenancy in tenancies.values { tenancy.close(to: peer) }
        edition += 1
    }

    func isLevel(with peer: ID) -> Bool {
        tenancies.values.allSatisfy { $0.isLevel(with: peer) }
    }

    /// Whether the share is a subfolder, or a note that the owner's whole group carries by now.
    private func isCarried(_ id: ID) -> Bool {
        roster.shares.roots[id] != nil || roster.shares.carriers[id] != nil
    }

    private func share(_ id: ID, carriedBy peer: ID) -> Share? {
        roster.borrowed[id].flatMap { roster.carriers(of: $0).contains { $0.id == peer } ? $0 : nil }
    }

    // MARK: Messages

    func receive(_ message: ShareMessage, about id: ID, from peer: ID) throws {
        guard let share = share(id, carriedBy: peer), !roster.hasEnded(id) else { return }
        switch message {
        case .welcome(let welcome):
            if !isCarried(id) { try takeOver(share, welcome.handover, from: peer) }
            let known = roster.shares.carriers[id]
            if case let carriers = (known ?? CarrierList()).uniting(welcome.carriers), carriers != known {
                try ledger.add(.roster(.sharing(.carriers(share: id, carriers))), from: .private)
            }
            try followRoster()
            tenancies[id]?.open(to: peer, wallMillis: welcome.wallMillis)
            edition += 1
        case .notices(let notices): try tenancies[id]?.receive(notices, from: peer)
        case .answers(let answers): try tenancies[id]?.receive(answers, from: peer)
        case .survey, .claims, .receipt: break
        }
    }

    /// A single note had a history in common with its owner so far. That goes on as this machine's own.
    private func takeOver(_ share: Share, _ handover: (version: Version, token: Bytes)?, from owner: ID)
        throws
    {
        guard let entry = try ledger.entry(id: share.id), entry.isBorrowed else { return }
        var accord = Accord(share: share.id)
        if let (version, token) = handover, try ledger.document(of: entry).holds(version) {
            (accord.state, accord.token, accord.issuer) = (Accord.State(version: version), token, owner)
            accord.title = entry.node.title
        }
        try ledger.setAccord(accord, of: entry)
    }

    /// Returns false if the share is not one of these.
    func receiveEnd(of id: ID, from peer: ID) throws -> Bool {
        guard isCarried(id), share(id, carriedBy: peer) != nil else { return false }
        outbox.send(.shareEnded(id), to: peer)
        if !roster.hasEnded(id) {
            try ledger.add(.roster(.unshare(id, ledger.context.signature)), from: .private)
        }
        return true
    }

    // MARK: A turn

    package func update() throws {
        if isAccessStale { try followRoster() }
        guard files.knowsItsFiles else { return }
        for (_, tenancy) in tenancies.sorted(by: { $0.key < $1.key }) { try tenancy.update() }
    }

    private func followRoster() throws {
        isAccessStale = false
        for (id, share) in roster.borrowed.sorted(by: { $0.key < $1.key }) where isCarried(id) {
            if roster.hasEnded(id) {
                tenancies[id] = nil
                if !released.contains(id) { try release(id) }
            } else if tenancies[id] == nil {
                // After the loss of this machine's history, a single note's entry starts empty.
                if let entry = try ledger.entry(id: id), entry.accord == nil {
                    try ledger.setAccord(Accord(share: id), of: entry)
                }
                tenancies[id] = try Tenancy(
                    files: BorrowedFiles(ledger: ledger, store: store, share: share), outbox: outbox)
            }
        }
    }

    /// Leaves the files of a share that has ended to the person.
    private func release(_ id: ID) throws {
        let entries = try ledger.entries(borrowedThrough: id)
        var isDone = true
        for entry in entries {
            guard files.release(entry) else {
                isDone = false
                continue
            }
            try entry.accord.map(ParcelShelf(store: store, file: entry.id).clear)
            try ledger.removeShareEntry(entry)
        }
        guard isDone else {
            isAccessStale = true
            return
        }
        released.insert(id)
        if let root = roster.shares.roots[id], !entries.isEmpty {
            ledger.context.reporter.report(
                .notice, "\(root)/ is no longer shared with you. You keep its files as your own.", path: root)
        }
    }

    // MARK: What others ask

    /// Whether the blob is that of a file which the peer carries to this machine.
    /// - Parameter toServe: Whether this machine would send it. It sends only what was added here, since an owner could
    ///   otherwise name a private file's hash.
    func shares(blob: ID, with peer: ID, toServe: Bool) throws -> Bool {
        try !tenancies.isEmpty
            && ledger.entries(store.entries(withBlob: blob)).contains { entry in
                guard let id = entry.accord?.share, tenancies[id] != nil,
                    let share = share(id, carriedBy: peer)
                else { return false }
                guard toServe else { return true }
                return entry.isLive && !share.isReadOnly
                    && entry.node.created?.author == ledger.context.machine.id
            }
    }

    /// Whether it is with this peer that cursors in the note are exchanged.
    func isLead(_ peer: ID, for entry: Entry) -> Bool {
        entry.accord.flatMap { tenancies[$0.share] }?.lead == peer
            && (entry.isInBorrowedFolder || !Names.isHidden(entry.path))
    }

    /// How many files have changes that no member of the peer's group has taken.
    package func countUnsent(to peer: ID) -> Int {
        tenancies.filter { share($0.key, carriedBy: peer)?.isReadOnly == false }.values.reduce(0) {
            $0 + $1.unsent.count
        }
    }

    /// The files whose changes stay here, or wait for a person.
    package func problems() throws -> [(path: Path, message: String)] {
        var found: [(path: Path, message: String)] = []
        for tenancy in tenancies.values where tenancy.files.root != nil || !tenancy.files.share.isReadOnly {
            for file in tenancy.unsent {
                let complaint =
                    tenancy.files.share.isReadOnly
                    ? "is shared read-only, so your changes stay on this machine. Ask its owner to share it for writing."
                    : tenancy.complaints[file]
                guard let complaint, let path = try ledger.entry(id: file)?.path else { continue }
                found.append((path, "\(path) \(complaint)"))
            }
        }
        found.sort { $0.path < $1.path }
        guard case let more = found.count - Borrowing.mostComplaints, more > 0 else { return found }
        return found.dropLast(more) + [
            (.root, "Changes to \(counted(more, "more shared file")) have not gone either.")
        ]
    }
}

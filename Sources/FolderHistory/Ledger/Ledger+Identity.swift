import Basics
import NoteStore
import SyncCore

/// Keeps the history in line with the machine's key. A copy of the roster outlives `history.db`: without it, a
/// machine that lost its history would not know whom to ask for it.
extension Ledger {
    private static let membersFormat: UInt8 = 1

    /// Brings the store in line with the key that the folder now runs under. For before a ledger is made.
    /// - Parameter rosterCopy: Gives the last `rosterCopy()`, which a new history starts from.
    package static func adoptIdentity(in store: any HistoryStore, context: Context, rosterCopy: () -> Bytes?)
        throws
    {
        let former = try store.value(for: "machine")
        guard former != context.machine.id.bytes else { return }
        let ledger = try Ledger(context: context, store: store)
        if former != nil {
            try ledger.forgetPeers()
        } else if let bytes = rosterCopy() {
            try ledger.restoreRoster(from: bytes)
        }
        try store.setValue(context.machine.id.bytes, for: "machine")
    }

    /// The records that say whom this machine trusts, what it shares, and what is held back from its guests.
    package func rosterCopy() throws -> Bytes {
        var records: [(bytes: Bytes, isPrivate: Bool)] = []
        let directories = directoriesOfShares
        try forEachFolderRecord { row, record in
            switch record {
            case .directory(.create) where directories.contains(row.id): records.append((row.bytes, false))
            case .directory(.move(let id, _)) where directories.contains(id):
                records.append((row.bytes, false))
            default: break
            }
            guard case .roster(var event) = record else { return }
            if case .sharing(.arrival) = event { return }
            if case .borrow(let share, _) = event, let path = try entry(id: share.id)?.wanted {
                event = .borrow(share, path)
            }
            records.append((Record.roster(event).encoded(), row.isPrivate))
        }
        records += reviews.holding.map { (Record.review(.guess($0.guess)).encoded(), false) }
        var writer = ByteWriter()
        writer.byte(Ledger.membersFormat)
        writer.id(context.machine.id)
        writer.list(records) {
            $0.blob($1.bytes)
            $0.flag($1.isPrivate)
        }
        return writer.bytes
    }

    /// The shared subfolders, and every directory that one of them is or was in.
    private var directoriesOfShares: Set<ID> {
        var (found, open) = (Set<ID>(), roster.subfolders.flatMap(\.directories))
        while let id = open.popLast() {
            if found.insert(id).inserted { open += tree.parents(of: id) }
        }
        return found
    }

    private func restoreRoster(from bytes: Bytes) throws {
        var reader = ByteReader(bytes)
        guard (try? reader.byte()) == Ledger.membersFormat, (try? reader.id()) == context.machine.id else {
            return
        }
        guard let records = try? reader.list({ (try Record(decoding: $0.blob()), try $0.flag()) }) else {
            return context.reporter.report(
                .problem, "The list of paired machines is damaged too. Run `notefolder pair` again.")
        }
        for (record, isPrivate) in records {
            if case .roster(let event) = record, event.isPrivate, !isPrivate { continue }
            switch record {
            case .roster, .review: try add(record, from: isPrivate ? .private : .own)
            case .directory: do { try add(record) } catch is MalformedData {}
            case .node: break
            }
        }
    }

    /// A copy without its key keeps the notes and their history, and trusts nobody.
    private func forgetPeers() throws {
        var positions: [Int] = []
        try forEachFolderRecord { row, record in
            switch record {
            case .roster(.name), .roster(.firstFiles), .roster(.files), .node, .directory, .review: break
            case .roster: positions.append(row.position)
            }
        }
        for position in positions { try store.removeRecord(at: position) }
        for entry in try shareEntries() + roster.shares.roots.keys.sorted().flatMap(entries(borrowedThrough:))
        { try remove(entry) }
        for number in try store.peerNumbers() { try store.forgetProgress(ofPeer: number) }
    }
}

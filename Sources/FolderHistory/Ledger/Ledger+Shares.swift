import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// The entries of single notes' shares. Each holds a history apart from its note's, which only the two partners have.
extension Ledger {
    package func shareEntries() throws -> [Entry] {
        try entries(store.entries(marked: .tied))
    }

    package func share(of entry: Entry) -> Share? {
        entry.isBorrowed ? borrowing(of: entry) : roster.loans[entry.id]?.share
    }

    /// The note behind a share's entry, on the owner's machine.
    package func note(lentThrough entry: Entry) throws -> Entry? {
        guard !entry.isBorrowed, let loan = roster.loans[entry.id] else { return nil }
        return try self.entry(id: loan.note).map(principal)
    }

    /// The standing loans of the note, and of any that it was joined with.
    func loans(of note: ID) throws -> [Roster.Loan] {
        try roster.standingLoans.filter { try entry(id: $0.note).map(principal)?.id == note }
    }

    /// The other people who have the note: its guests, or its owner.
    package func audience(of entry: Entry) throws -> [MemberList.Member] {
        if let owner = borrowing(of: entry)?.partner.id {
            return [MemberList.Member(name: name(of: owner), id: owner, access: .owner)]
        }
        return try guests(of: loans(of: entry.id).map(\.share) + borders.shares(holding: entry).map(\.share))
    }

    /// Each guest once, with the most that it may do.
    func guests(of shares: [Share]) -> [MemberList.Member] {
        var seen: Set<ID> = []
        return shares.map(\.partner.id).filter { seen.insert($0).inserted }.map { id in
            let mayWrite = shares.contains { $0.partner.id == id && !$0.isReadOnly }
            return MemberList.Member(name: name(of: id), id: id, access: mayWrite ? .write : .read)
        }
    }

    /// Each note that was ever borrowed, with the path that it was given, oldest first.
    package func borrowings() throws -> [(share: Share, path: Path)] {
        var found: [(share: Share, path: Path)] = []
        try forEachFolderRecord { _, record in
            if case .roster(.borrow(let share, let path)) = record { found.append((share, path)) }
        }
        return found
    }

    package func makeShareEntry(id: ID, tie: HistoryState.Tie) throws -> Entry {
        let entry = try makeEntry(id: id)
        store[history: entry].tie = tie
        try refresh(entry, wasLive: false)
        return entry
    }

    /// Notes that these versions, of a lent note and of its share, hold the same text.
    package func tie(_ entry: Entry, note: Version, share: Version) throws {
        store[history: entry].tie = .lent(note: note, share: share)
        try save(entry)
    }

    /// Erases the history of a share that has ended. Its entry stays until the guest has heard.
    package func emptyShareEntry(_ entry: Entry) throws {
        try store.eraseRecords(ofEntry: entry.number)
        documents[entry.number] = nil
        store[history: entry].node = Node()
        try save(entry)
    }

    package func removeShareEntry(_ entry: Entry) throws {
        try remove(entry)
        rosterChanged = true
        try publish(.removed(entry))
    }
}

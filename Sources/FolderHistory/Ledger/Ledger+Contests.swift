import Basics
import NoteStore
import SyncCore

/// What happens when several nodes want one path.
extension Ledger {
    /// The other live entries that want the same path.
    package func rivals(of entry: Entry) throws -> [Entry] {
        guard entry.isLive, let wanted = entry.wanted else { return [] }
        return try claimants(of: wanted).filter { $0 !== entry }
    }

    /// Where the entry's file belongs, or nil if nowhere.
    package func target(of entry: Entry, rivals: [Entry]) throws -> Path? {
        guard entry.isLive, let wanted = entry.wanted else { return nil }
        func contender(_ entry: Entry) -> NameContest.Contender {
            NameContest.Contender(id: entry.id, node: entry.node, isBorrowed: entry.isBorrowed)
        }
        return try NameContest.path(
            of: contender(entry), wanting: wanted, against: rivals.map(contender),
            isDirectory: !tree.directories(at: wanted).isEmpty && store.hasLiveEntry(beneath: wanted)
        ) { try !claimants(of: $0).isEmpty }
    }

    /// `path`, or the first numbered form of it that neither a file nor a note has.
    /// - Parameter isOnDisk: Whether something stands at a path, which history cannot see for itself.
    package func freePath(like path: Path, isOnDisk: (Path) -> Bool) throws -> Path {
        try NameContest.freePath(like: path) { try isOnDisk($0) || !claimants(of: $0).isEmpty }
    }

    /// The notes and live attachments that want the path. Deleted attachments may be among them.
    package func currentEntries(wanting path: Path) throws -> [Entry] {
        try entries(store.currentEntries(wanting: path))
    }

    /// The entries that want the path, all deleted ones included.
    package func entries(wanting path: Path) throws -> [Entry] {
        try entries(store.entries(wanting: path))
    }

    /// The live entries that want the path.
    package func claimants(of path: Path) throws -> [Entry] {
        try currentEntries(wanting: path).filter(\.isLive)
    }

    package func target(of entry: Entry) throws -> Path? {
        try target(of: entry, rivals: rivals(of: entry))
    }
}

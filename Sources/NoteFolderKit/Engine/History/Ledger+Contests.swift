import Basics
import NoteStore
import SyncCore

/// What happens when several nodes want one path.
extension Ledger {
    /// The other live entries that want the same path.
    func rivals(of entry: Entry) throws -> [Entry] {
        guard entry.isLive, let wanted = entry.wanted else { return [] }
        return try claimants(of: wanted).filter { $0 !== entry }
    }

    /// Where the entry's file belongs, or nil if nowhere.
    func target(of entry: Entry, rivals: [Entry]) throws -> Path? {
        guard entry.isLive, let wanted = entry.wanted else { return nil }
        let isOutranked = rivals.contains { rival in
            rival.isBorrowed == entry.isBorrowed
                ? rival.node.outranks(entry.node, ids: (rival.id, entry.id)) : entry.isBorrowed
        }
        let isDirectory = try !tree.directories(at: wanted).isEmpty && store.hasLiveEntry(beneath: wanted)
        guard isOutranked || isDirectory else { return wanted }
        var suffixed = Names.suffixed(wanted, for: entry.id)
        // A copy of the folder, paired later, brings files that were given such names as their own.
        for _ in 0..<4 where try !claimants(of: suffixed).isEmpty {
            suffixed = Names.suffixed(suffixed, for: entry.id)
        }
        return suffixed
    }

    /// An entry has left `path`. If it was the last in a directory, a note may now take that directory's name.
    func wakeClaimants(above path: Path) throws {
        for directory in path.ancestors {
            for claimant in try claimants(of: directory) { try unsettle(claimant) }
        }
    }

    /// The live entries that want the path.
    func claimants(of path: Path) throws -> [Entry] {
        try entries(store.entries(wanting: path)).filter(\.isLive)
    }

    func target(of entry: Entry) throws -> Path? {
        try target(of: entry, rivals: rivals(of: entry))
    }
}

import Basics
import FolderAPI
import NoteStore
import SyncCore

/// Finds the files that stand in a shared subfolder on disk, and are not in the share: they are in another directory,
/// which a machine that knew nothing of the shared one gave the same name.
struct Strays {
    let ledger: Ledger

    /// One for each file and share that nobody has settled.
    func items() throws -> [OpenItem] {
        try ledger.roster.subfolders.flatMap(items(beside:)).filter { !ledger.reviews.isSettled($0.id) }
    }

    private func items(beside share: GroupShare) throws -> [OpenItem] {
        let borders = ledger.borders
        guard
            !borders.roots(of: share).flatMap(ledger.tree.directories).allSatisfy(share.directories.contains)
        else { return [] }
        let guest = ledger.name(of: share.guest).printable
        return try borders.entries(beneath: share).filter {
            $0.isLive && $0.tie == nil && borders.place(of: $0, in: share) == nil
        }.map { entry in
            var item = OpenItem(
                id: ID(hashing: share.id.bytes + entry.id.bytes), path: entry.path, kind: .identity,
                source: .stray(entry.id, share), authors: entry.node.created.map { [$0.author] } ?? [],
                timeMillis: entry.node.created?.timeMillis ?? 0)
            item.why =
                "It comes from another directory with the name of a shared one, so \(guest) does not get it."
            item.accept = "It stays private."
            item.reverse = "It becomes part of the shared subfolder."
            return item
        }
    }
}

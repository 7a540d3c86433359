import Basics
import FolderAPI
import NoteStore
import SyncCore

/// Finds the attachments that were changed on several machines at once. They cannot merge, so each version stands as
/// a file, and only the newest has the plain name. Like conflicts, they follow from the history alone.
struct RivalFiles {
    let ledger: Ledger

    /// One for each older version that nobody has settled.
    func items() throws -> [OpenItem] {
        try ledger.entries(ledger.store.contestedAttachments()).compactMap(\.wanted).flatMap(items(at:))
            .filter { !ledger.reviews.isSettled($0.id) }
    }

    private func items(at path: Path) throws -> [OpenItem] {
        let versions = try ledger.claimants(of: path).filter(\.isAttachment).sorted {
            $0.node.outranks($1.node, ids: ($0.id, $1.id))
        }
        guard let newest = versions.first else { return [] }
        return try versions.filter { $0.node.blob != newest.node.blob }.map { older in
            let made = [newest, older].compactMap(\.node.created)
            var item = OpenItem(
                id: ID(hashing: newest.id.bytes + older.id.bytes), path: path, kind: .copy,
                source: .olderFile(older.id), authors: made.map(\.author),
                timeMillis: made.first?.timeMillis ?? 0)
            item.why =
                "It was changed in two ways at the same time, and cannot be merged, so both files were kept."
            item.accept = "Both stay. Delete the one that you do not need."
            item.reverse = "Both stay, and the older takes the plain name."
            item.texts = try [("Newer", newest), ("Older", older)].map {
                ($0, try (ledger.target(of: $1) ?? path).bytes)
            }
            return item
        }
    }
}

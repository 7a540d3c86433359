import Basics
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// The content of attachments on this disk: in the folder, in the trash, and partly downloaded.
package final class AttachmentFiles: MirrorPart {
    let workspace: Workspace
    let budget: Budget

    init(workspace: Workspace) throws {
        self.workspace = workspace
        budget = try Budget(workspace: workspace)
    }

    // MARK: Content

    /// Files that held the blob when they were last looked at.
    package static func holders(of blob: ID, in store: any CommonStore) throws -> [Path] {
        try store.entries(withBlob: blob).compactMap { try store.entry($0)?.file?.path } + [
            Layout.completePath(of: blob)
        ]
    }

    package func holders(of blob: ID) throws -> [Path] {
        try AttachmentFiles.holders(of: blob, in: store)
    }

    /// The content that was added here, and that no other member is known to hold.
    package func blobsOnlyHere() throws -> [ID] {
        try ledger.entries(Array(store.entries(marked: .onlyHere).prefix(Message.mostIDs))).compactMap(
            \.node.blob?.id)
    }

    package func noteHeldElsewhere(_ blobs: [ID]) throws {
        for entry in try ledger.entries(blobs.flatMap(store.entries(withBlob:))) where entry.disk.isOnlyHere {
            store[disk: entry].isOnlyHere = false
            try store.save(entry)
        }
    }

    /// The file that the entry is to replace, whose pieces it may share.
    package func predecessor(of entry: Entry) throws -> (path: Path, blob: Blob)? {
        guard let path = entry.wanted, let blob = try ledger.entry(withFileAt: path)?.node.blob else {
            return nil
        }
        return (path, blob)
    }

    package func isAtHand(_ blob: Blob) throws -> Bool {
        try context.isOnDisk(Layout.completePath(of: blob.id))
            || ledger.entries(store.entries(withBlob: blob.id)).contains { $0.file != nil }
    }

    package func read(piece: Int, of path: Path) -> Bytes? {
        try? disk.read(path, offset: piece * Blob.pieceBytes, count: Blob.pieceBytes)
    }

    // MARK: Downloads

    package func partialPath(of blob: ID) -> Path {
        Layout.partialPath(of: blob)
    }

    package func hasRoom(for bytes: Int) -> Bool {
        context.hasRoom(for: bytes)
    }

    package func beginPartial(of blob: ID) throws {
        removePartial(of: blob)
        try storing { _ = try disk.create(partialPath(of: blob), holding: [], like: nil, modifiedNanos: nil) }
    }

    package func write(_ bytes: Bytes, asPiece piece: Int, of blob: ID, syncing: Bool) throws {
        try storing {
            try disk.write(bytes, to: partialPath(of: blob), offset: piece * Blob.pieceBytes)
            if syncing { try disk.sync(partialPath(of: blob)) }
        }
    }

    package func completePartial(of partial: ID, as blob: ID) throws {
        try storing {
            try disk.sync(partialPath(of: partial))
            try disk.move(partialPath(of: partial), to: Layout.completePath(of: blob), replacing: true)
        }
    }

    package func removePartial(of blob: ID) {
        try? disk.remove(partialPath(of: blob))
    }

    /// Has the write-back look at these entries again.
    package func wake(entries numbers: [Int]) {
        numbers.forEach(queues.unsettled.add)
    }

    private func storing(_ step: () throws -> Void) throws {
        do {
            try step()
        } catch let error as SystemError {
            throw DiskFault(advice: error.advice, isGrave: error.isHardwareOrSpace)
        }
    }

    // MARK: Space

    package var hasSpaceWork: Bool { budget.isStale || budget.mayHaveExpired }
    package var trashBytes: Int { budget.trash().reduce(0) { $0 + $1.status.size } }

    /// What members hold may have changed, so the budget is looked at again.
    package func noteHoldersChanged() { budget.markStale() }
    package func takeSurplus() throws -> [ID]? { try budget.takeSurplus() }
    package func kept(among blobs: [ID]) throws -> [ID] { try budget.kept(among: blobs) }
    package func drop(among confirmed: Set<ID>) throws { try budget.drop(among: confirmed) }
    package func expireTrashIfDue() throws { try budget.expireTrashIfDue() }

    /// Returns the bytes freed at once. Attachments over the budget go when members have answered.
    package func trim() throws -> Int {
        defer { budget.markStale() }
        return try budget.trimTrash()
    }

    /// Has the attachment fetched, and kept whatever the budget.
    package func pin(_ entry: Entry) throws {
        if entry.disk.isDropped || !budget.isPinned(entry) { try budget.pin(entry) }
    }
}

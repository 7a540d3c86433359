import Basics
import FolderIO
import NoteStore
import SyncCore

/// Whoever gets the content of attachments from other machines. It calls `AttachmentFiles.wake` when one is
/// here.
package protocol AttachmentFetcher: AnyObject {
    /// If the entry's content is on its way already, adds the entry to those that wait for it, and returns
    /// true.
    func joinDownload(_ entry: Entry) -> Bool
    func startDownload(_ entry: Entry) throws
    /// The entry's file is in place, or no longer wanted.
    func noteSettled(_ entry: Entry) throws
}

/// Gives a write-back the content of attachments.
struct AttachmentSupply: MirrorPart {
    let workspace: Workspace
    private let budget: Budget
    private let fetcher: any AttachmentFetcher

    init(workspace: Workspace, budget: Budget, fetcher: any AttachmentFetcher) {
        (self.workspace, self.budget, self.fetcher) = (workspace, budget, fetcher)
    }

    /// A file with the entry's content, ready to be moved into place. If there is none, one is fetched and
    /// the entry is queued again when it is there.
    func completeFile(for entry: Entry) throws -> Path? {
        guard let blob = entry.node.blob, !fetcher.joinDownload(entry) else { return nil }
        let path = Layout.completePath(of: blob.id)
        if try disk.status(of: path)?.size == blob.size { return path }
        if try budget.admits(entry) {
            try fetcher.startDownload(entry)
        } else {
            store[disk: entry].isDropped = true
            try queues.unsettle(entry)
        }
        return nil
    }

    func noteSettled(_ entry: Entry) throws {
        try fetcher.noteSettled(entry)
    }
}

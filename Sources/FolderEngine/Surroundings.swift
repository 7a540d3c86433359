import FolderHistory
import FolderIO
import FolderMirror
import FolderSync
import NoteStore

/// What the engine keeps when a fault makes it drop its `Parts`.
final class Surroundings {
    let context: Context
    let files: DiskContext
    let store: Store
    let outbox: Outbox = Outbox()
    let buffers: Buffers = Buffers()
    let catalogues: Catalogues = Catalogues()
    let typing: Typing
    let disk: any Disk
    var mailboxes: MailboxAccess?

    init(context: Context, disk: any Disk, desktop: (any Desktop)?, store: Store) {
        (self.context, self.disk, self.store) = (context, disk, store)
        typing = Typing(context: context)
        files = DiskContext(context, disk: disk, desktop: desktop, store: store)
    }

    /// The files that the store vouches for become durable first.
    func commit() throws {
        try store.prepareCommit()
        try files.syncFiles()
        try store.commit()
    }
}

// The mirror and syncing know nothing of each other. Each says what it needs, and here they are joined.

extension FileMirror: LocalFiles {}
extension AttachmentFiles: AttachmentStorage {}
extension Transfers: AttachmentFetcher {}

import Basics
import FolderAPI
import FolderHistory
import FolderMirror
import FolderSync
import NoteStore
import SyncCore

extension StorageRequest: EngineRequest {
    func answer(from parts: Parts) throws -> Storage {
        let (store, files) = (parts.store, parts.surroundings.files)
        var storage = Storage()
        if trims {
            let before = try store.sizeInBytes()
            let freed = try parts.mirror.attachments.trim()
            try store.dropSearchTexts()
            try parts.surroundings.commit()
            if files.hasRoom(for: 2 * before) { try store.scrub() }
            storage.freed = freed + max(0, try before - store.sizeInBytes())
        }
        let deletedNotes = try store.trashBytes()
        let elsewhere = try parts.ledger.entries(store.attachmentEntries()).filter { $0.isLive && !$0.isHere }
        storage.notes = try store.tally(of: .note).bytes
        storage.history = try max(0, store.sizeInBytes() - deletedNotes)
        storage.trash = deletedNotes + parts.mirror.attachments.trashBytes
        storage.attachments = try store.tally(of: .attachment).bytes
        storage.attachmentsElsewhere = elsewhere.reduce(0) { $0 + ($1.node.blob?.size ?? 0) }
        (storage.budget, storage.free) = (parts.context.settings.attachmentBudgetBytes, files.freeBytes)
        return storage
    }
}

/// Asks for the attachment if it is not here, and answers at once. The running folder asks again until it is.
extension FetchRequest: EngineRequest {
    func answer(from parts: Parts) throws -> FetchState {
        let entry = try parts.history.finder.live(parts.history.finder.file(path))
        if !entry.isHere, let exclusion = parts.mirror.exclusion(of: entry.path) {
            throw Failure(
                "\(entry.path) is not synced here: \(exclusion.reason). Change that, and it arrives by itself."
            )
        }
        if entry.isAttachment { try parts.mirror.attachments.pin(entry) }
        let isParked = entry.node.blob.map { parts.transfers.isParked($0.id) } ?? false
        return FetchState { ($0.path, $0.isHere, $0.isReachable) = (entry.path, entry.isHere, !isParked) }
    }
}

import Basics
import FolderIO
import NoteStore
import SyncCore

extension Commands {
    func storage(trimming: Bool) throws -> JSON {
        let budget = run.transfers.budget
        var freed = 0
        if trimming {
            let before = try store.sizeInBytes()
            freed = try budget.trimTrash()
            budget.markStale()
            try context.commit()
            if context.hasRoom(for: 2 * before) { try store.scrub() }
            freed += max(0, try before - store.sizeInBytes())
        }
        let (attachments, deletedNotes) = try (store.tally(of: .attachment), store.trashBytes())
        let elsewhere = try ledger.entries(store.attachmentEntries()).filter { $0.isLive && !$0.isHeld }
        var reply: JSON = try [
            "notes": JSON(store.tally(of: .note).bytes),
            "history": JSON(max(0, store.sizeInBytes() - deletedNotes)),
            "trash": JSON(budget.trash().reduce(deletedNotes) { $0 + $1.status.size }),
            "attachments": JSON(attachments.bytes),
            "attachmentsElsewhere": JSON(elsewhere.reduce(0) { $0 + ($1.node.blob?.size ?? 0) }),
            "budget": context.settings.attachmentBudgetBytes.map { JSON($0) } ?? .null,
            "free": JSON((try? context.disk.space().freeBytes) ?? 0),
        ]
        if trimming { reply["freed"] = JSON(freed) }
        return reply
    }

    /// Asks for the attachment if it is not here. `reachable` turns false once every linked member lacks it.
    func fetch(_ request: JSON) throws -> JSON {
        let entry = try file(request["path"])
        guard entry.isLive else {
            throw Failure(
                "\(entry.path) is deleted. `notefolder restore \(entry.path.commandWord)` brings it back.")
        }
        if !entry.isHeld, let exclusion = run.workspace.scope.exclusion(of: entry.path) {
            throw Failure(
                "\(entry.path) is not synced here: \(exclusion.reason). Change that, and it arrives by itself."
            )
        }
        if entry.isAttachment, entry.marks.contains(.dropped) || !run.transfers.budget.isPinned(entry) {
            try run.transfers.budget.pin(entry)
        }
        let isParked = entry.node.blob.map { run.transfers.parked.contains($0.id) } ?? false
        return ["path": JSON(entry.path), "held": JSON(entry.isHeld), "reachable": JSON(!isParked)]
    }
}

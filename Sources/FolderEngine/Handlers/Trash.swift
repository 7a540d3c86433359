import Basics
import FolderAPI
import FolderHistory
import FolderMirror
import NoteStore
import SyncCore
import TextMerge

extension TrashRequest: EngineRequest {
    func answer(from parts: Parts) throws -> Trash {
        let ledger = parts.ledger
        var found: [Entry] = []
        try parts.store.forEachEntry {
            if !$0.isLive, $0.wanted != nil, $0.node.deletion != nil { found.append($0) }
        }
        let restorable = try found.filter { entry in
            guard let blob = entry.node.blob else { return entry.isNote }
            // An attachment's earlier versions were replaced, not deleted.
            return try parts.mirror.attachments.isAtHand(blob) && ledger.claimants(of: entry.path).isEmpty
                && parts.history.finder.deleted(at: entry.path)?.number == entry.number
        }
        let notes = restorable.sorted {
            ($1.node.deletion?.timeMillis ?? 0, $0.path) < ($0.node.deletion?.timeMillis ?? 0, $1.path)
        }
        return Trash {
            $0.notes = notes.map { entry in
                Trash.Note {
                    ($0.path, $0.id, $0.title) = (entry.path, entry.id, entry.title)
                    ($0.deleted, $0.author) = (
                        Timestamp(of: entry.node.deletion), ledger.author(of: entry.node.deletion)
                    )
                }
            }
        }
    }
}

extension RestoreRequest: EngineRequest {
    func answer(from parts: Parts) throws -> Restoration {
        let (ledger, finder, losses) = (parts.ledger, parts.history.finder, parts.mirror.losses)
        var entry = try finder.file(note)
        if at.typed == nil, entry.isLive,
            losses.isPending(entry)
        {
            try losses.takeBackLoss(of: entry)
            return Restoration(of: entry, "Restored.")
        }
        if at.typed == nil, entry.isLive {
            guard let former = try finder.deleted(at: entry.wanted ?? entry.path) else {
                throw Failure(
                    "\(entry.path) is not deleted. To bring back older text, add --at with a version from `notefolder log \(entry.path.commandWord)`."
                )
            }
            entry = former
        }
        guard at.typed != nil else {
            return Restoration(of: try parts.revive(entry), "Restored from the trash.")
        }
        entry = try finder.note(note)
        let (version, save) = try ledger.version(at, of: entry)
        let content = try ledger.content(of: entry, at: version)
        let short = save.id.description.prefix(8)
        guard try !entry.isLive || content != ledger.content(of: entry) else {
            return Restoration(of: entry, "Already has the text of \(short).")
        }
        if entry.isLive {
            try ledger.edit(entry, to: content, message: "restore \(short)")
        } else {
            entry = try parts.revive(entry, content: content)
        }
        return Restoration(of: entry, "Restored the text of \(short).")
    }
}

/// Undoing also brings back what went out in the same minute, before the hold began.
extension DeletionsRequest: EngineRequest {
    func answer(from parts: Parts) throws -> DeletionCount {
        let (ledger, losses, applying) = (parts.ledger, parts.mirror.losses, action == .apply)
        let held = try ledger.entries(parts.store.entries(marked: .held))
        guard !held.isEmpty || !ledger.reviews.heldLosses.isEmpty else {
            throw Failure("No deletion is being held. `notefolder trash` lists deleted notes.")
        }
        for entry in held {
            if applying { try losses.recordLoss(of: entry) } else { try losses.takeBackLoss(of: entry) }
        }
        let guests = GuestLosses(ledger: ledger)
        var count = held.count
        for entry in try applying ? [] : guests.lossesBeforeHolds()
        where try entry.node.blob.map(parts.mirror.attachments.isAtHand) != false {
            _ = try parts.revive(entry)
            count += 1
        }
        count += try guests.settle(applying: applying)
        for entry in try ledger.entries(applying ? [] : losses.lossesBeforeHold()) where entry.isNote {
            if !entry.isLive {
                _ = try parts.revive(entry)
            } else if try ledger.content(of: entry).isEmpty, let base = entry.file?.lineage.lastSave?.base {
                try ledger.edit(entry, to: ledger.content(of: entry, at: base), message: "restore")
            } else {
                continue
            }
            count += 1
        }
        try losses.endHold()
        return DeletionCount { $0.count = count }
    }
}

extension Parts {
    /// Brings a deleted file back, under a numbered name if its own is taken. Returns its entry, which for
    /// an attachment is a new one.
    fileprivate func revive(_ entry: Entry, content: Bytes? = nil) throws -> Entry {
        let wanted = entry.wanted ?? entry.path
        let path = try entry.file?.path == wanted ? wanted : freePath(like: wanted)
        if let blob = entry.node.blob {
            guard try mirror.attachments.isAtHand(blob) else {
                throw Failure(
                    "This machine has no copy of \(wanted). Machines that received its deletion keep one for 30 days: restore it on one of them."
                )
            }
            return try ledger.createAttachment(
                blob, at: path, timeMillis: context.now.wallMillis, modes: entry.history.attributes.modes)
        }
        if path != wanted { try ledger.rename(entry, to: path) }
        if entry.isBorrowed { try ledger.undeleteBorrowed(entry) }
        if !entry.isBorrowed || content != nil {
            try ledger.edit(entry, to: content ?? ledger.content(of: entry), message: "restore")
        }
        return entry
    }
}

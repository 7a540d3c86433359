import Basics
import FolderIO
import NoteStore
import SyncCore
import TextMerge

extension Commands {
    func trash() throws -> JSON {
        var found: [Entry] = []
        try store.forEachEntry {
            if !$0.isLive, $0.wanted != nil, $0.node.deletion != nil { found.append($0) }
        }
        let restorable = try found.filter { entry in
            guard let blob = entry.node.blob else { return entry.isNote }
            // An attachment's earlier versions were replaced, not deleted.
            return try isAtHand(blob) && ledger.claimants(of: entry.path).isEmpty
                && deleted(at: entry.path)?.number == entry.number
        }
        let notes = restorable.sorted {
            ($1.node.deletion?.timeMillis ?? 0, $0.path) < ($0.node.deletion?.timeMillis ?? 0, $1.path)
        }
        return [
            "notes": .array(
                notes.map { entry in
                    var json = summary(of: entry)
                    json["deleted"] = .time(entry.node.deletion?.timeMillis ?? 0)
                    json["author"] = name(of: entry.node.deletion)
                    return json
                })
        ]
    }

    /// Brings a deleted file back, under a numbered name if its own is taken. Returns its entry, which for
    /// an attachment is a new one.
    func revive(_ entry: Entry, content: Bytes? = nil) throws -> Entry {
        let wanted = entry.wanted ?? entry.path
        let path = try entry.file?.path == wanted ? wanted : ledger.freePath(like: wanted)
        if let blob = entry.node.blob {
            guard try isAtHand(blob) else {
                throw Failure(
                    "This machine has no copy of \(wanted). Machines that received its deletion keep one for 30 days: restore it on one of them."
                )
            }
            return try ledger.createAttachment(blob, at: path, timeMillis: context.now.wallMillis)
        }
        if path != wanted { try ledger.rename(entry, to: path) }
        if entry.isBorrowed {
            entry.node.forgetDeletion()
            try ledger.refresh(entry, wasLive: false)
        }
        if !entry.isBorrowed || content != nil {
            try ledger.edit(entry, to: content ?? ledger.content(of: entry), message: "restore")
        }
        return entry
    }

    func purge(_ request: JSON) throws -> JSON {
        let entry = try file(request["note"])
        guard !entry.isBorrowed else {
            throw Failure(
                "\(entry.path) was shared with you, so only its owner can purge it. You can delete your copy."
            )
        }
        let changes = try ledger.document(of: entry).changes(since: .empty).filter { !$0.isRepair }
        let reply: JSON = ["path": JSON(entry.path), "versions": JSON(max(1, changes.count))]
        guard request["check"] != true else { return reply }
        // Each version of a file that is carried whole is a node of its own.
        let earlier = try ledger.entries(store.entries(wanting: entry.wanted ?? entry.path)).filter {
            $0 !== entry && $0.isAttachment && !$0.isLive
        }
        try ledger.record(.purge(seen: Version(changes.map(\.id)), context.signature), about: entry)
        for version in earlier { try ledger.record(.purge(seen: .empty, context.signature), about: version) }
        return reply
    }

    /// Undoing also brings back what went out in the same minute, before the hold began.
    func settleDeletions(applying: Bool) throws -> JSON {
        let held = try ledger.entries(store.entries(marked: .held))
        guard !held.isEmpty else {
            throw Failure("No deletion is being held. `notefolder trash` lists deleted notes.")
        }
        for entry in held {
            if applying { try run.workspace.recordLoss(of: entry) } else { try takeBackLoss(of: entry) }
        }
        var count = held.count
        for entry in try ledger.entries(applying ? [] : run.workspace.lossesBeforeHold()) where entry.isNote {
            if !entry.isLive {
                _ = try revive(entry)
            } else if try ledger.content(of: entry).isEmpty, let base = entry.file?.lineage.lastSave?.base {
                try ledger.edit(entry, to: ledger.content(of: entry, at: base), message: "restore")
            } else {
                continue
            }
            count += 1
        }
        try run.workspace.endHold()
        return ["count": JSON(count)]
    }

    /// Has a file that is missing or emptied written again, as if it had never been here.
    func takeBackLoss(of entry: Entry) throws {
        guard let path = entry.file?.path, let status = try? context.disk.status(of: path),
            status.kind == .file
        else {
            return try run.workspace.forgetFile(of: entry)
        }
        if status.size == 0 {
            entry.file = FileRecord(
                path: path, stamp: FileStamp(status), digest: sha256([]), version: .empty,
                watch: run.workspace.witness.watch)
        }
        try run.workspace.notePresence(of: entry)
        try ledger.unsettle(entry)
    }

    private func isAtHand(_ blob: Blob) throws -> Bool {
        try (try? context.disk.status(of: Transfers.completePath(of: blob.id))) != nil
            || ledger.entries(store.entries(withBlob: blob.id)).contains { $0.file != nil }
    }
}

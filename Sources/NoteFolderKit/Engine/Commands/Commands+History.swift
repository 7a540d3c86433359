import Basics
import NoteStore
import SyncCore
import TextMerge

extension Commands {
    private static let defaultFolderLogLimit: Int = 1000
    private static let versionKeys: [Bytes] = ["id", "author", "time", "path", "message"].map { Bytes($0) }

    func log(_ request: JSON) throws -> JSON {
        let entry = try note(request["note"])
        let saves = try Timeline(of: ledger.document(of: entry), at: context.now).saves
        let limit = max(0, request["limit"].integer ?? saves.count)
        var authors: [Bytes: JSON] = [:]
        let versions = saves.suffix(limit).reversed().map { save in
            let author = authors[save.author] ?? name(of: Signature(of: save))
            authors[save.author] = author
            return version(save, of: entry, by: author)
        }
        return [
            "versions": .array(versions),
            "more": JSON(limit < saves.count),
        ]
    }

    /// The saves that reached this machine last, by time.
    func folderLog(limit given: Int?) throws -> JSON {
        let limit = max(0, given ?? Commands.defaultFolderLogLimit)
        var found: [(timeMillis: Int64, json: JSON)] = []
        var seen: Set<Bytes> = []
        /// A save is never listed as later than one that builds on it.
        var latest: [Int: Int64] = [:]
        var position = Int.max
        while found.count <= limit, case let rows = try store.records(before: position, limit: 256),
            let last = rows.last
        {
            position = last.position
            for row in rows {
                guard case .node(_, let event) = try row.record(),
                    let entry = try ledger.entry(row.entry), entry.isNote
                else { continue }
                for change in event.changes.reversed()
                where !change.isRepair && seen.insert(entry.id.bytes + change.id.raw.bytes).inserted {
                    if change.parents == .empty,
                        try ledger.slot(of: entry).document.repeatedRoots.contains(change.id)
                    {
                        continue
                    }
                    let time = min(change.timeMillis, latest[entry.number] ?? .max)
                    latest[entry.number] = time
                    found.append((time, version(change, of: entry, by: name(of: Signature(of: change)))))
                }
            }
        }
        let versions = found.sorted { $0.timeMillis > $1.timeMillis }.prefix(limit).map(\.json)
        return ["versions": .array(versions), "more": JSON(found.count > limit)]
    }

    func show(_ request: JSON) throws -> JSON {
        let entry = try note(request["note"])
        let version = try request["at"] == .null ? entry.node.version : chosen(request, of: entry).version
        return [
            "path": JSON(entry.path), "version": JSON(version.name),
            "content": .string(try ledger.content(of: entry, at: version)),
        ]
    }

    /// The latest save against what it was made on, or a version against the present.
    func diff(_ request: JSON) throws -> JSON {
        let entry = try note(request["note"])
        let (version, save) = try chosen(request, of: entry)
        let (old, new) =
            request["at"] == .null
            ? (try ledger.document(of: entry).origin(of: save), version) : (version, entry.node.version)
        return try [
            "path": JSON(entry.path), "from": JSON(old.name), "to": JSON(new.name),
            "old": .string(ledger.content(of: entry, at: old)),
            "new": .string(ledger.content(of: entry, at: new)),
        ]
    }

    func blame(_ request: JSON) throws -> JSON {
        let entry = try note(request["note"])
        let slot = try ledger.slot(of: entry)
        let lines = slot.document.blame().enumerated().map { index, line -> JSON in
            let signature = slot.document.change(line.change).map(Signature.init(of:))
            return [
                "line": JSON(index + 1), "text": .string(line.text), "version": JSON(line.change.raw),
                "author": name(of: signature), "time": .time(signature?.timeMillis ?? 0),
            ]
        }
        return ["path": JSON(entry.path), "lines": .array(lines)]
    }

    func restore(_ request: JSON) throws -> JSON {
        var entry = try file(request["note"])
        if request["at"] == .null, entry.isLive,
            entry.marks.contains(.held) || run.workspace.absences[entry.number] != nil
        {
            try takeBackLoss(of: entry)
            return outcome(entry, "Restored.")
        }
        if request["at"] == .null, entry.isLive {
            guard let former = try deleted(at: entry.wanted ?? entry.path) else {
                throw Failure(
                    "\(entry.path) is not deleted. To bring back older text, add --at with a version from `notefolder log \(entry.path.commandWord)`."
                )
            }
            entry = former
        }
        guard request["at"] != .null else { return outcome(try revive(entry), "Restored from the trash.") }
        entry = try note(request["note"])
        let (version, save) = try chosen(request, of: entry)
        let content = try ledger.content(of: entry, at: version)
        let short = save.id.description.prefix(8)
        guard try !entry.isLive || content != ledger.content(of: entry) else {
            return outcome(entry, "Already has the text of \(short).")
        }
        if entry.isLive {
            try ledger.edit(entry, to: content, message: "restore \(short)")
        } else {
            entry = try revive(entry, content: content)
        }
        return outcome(entry, "Restored the text of \(short).")
    }

    func undo(_ request: JSON) throws -> JSON {
        let entry = try liveNote(request["note"])
        let save = try chosen(request, of: entry).save
        guard try request["at"] != .null || ledger.document(of: entry).origin(of: save) != .empty else {
            throw Failure(
                "The latest version of \(entry.path) is a first version, so undoing it would remove all its text. To do that, add --at \(save.id.description.prefix(8))."
            )
        }
        let content = try Ledger.trusting { try ledger.slot(of: entry).document.content(undoing: save.id) }
        let short = save.id.description.prefix(8)
        guard try content != ledger.content(of: entry) else {
            return outcome(entry, "Nothing of \(short) is left to take back.")
        }
        try ledger.edit(entry, to: content, message: "undo \(short)")
        return outcome(
            entry, "Took back \(short) by \(ledger.name(of: Signature(of: save).author).printable).")
    }

    /// The version that the request names, or else the latest save.
    private func chosen(_ request: JSON, of entry: Entry) throws -> (version: Version, save: Change) {
        let timeline = try Timeline(of: ledger.document(of: entry), at: context.now)
        guard request["at"] == .null, let save = timeline.saves.last else {
            return try timeline.version(request, of: entry.path)
        }
        return (Version([save.id]), save)
    }

    private func version(_ change: Change, of entry: Entry, by author: JSON) -> JSON {
        JSON(
            keys: Commands.versionKeys,
            values: [
                JSON(change.id.raw), author, .time(change.timeMillis), JSON(entry.path),
                .string(change.message),
            ])
    }

    private func outcome(_ entry: Entry, _ message: String) -> JSON {
        [
            "path": JSON(entry.wanted ?? entry.path), "version": JSON(entry.node.version.name),
            "message": JSON(message),
        ]
    }
}

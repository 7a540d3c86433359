import Basics
import NoteStore
import SyncCore
import TextMerge

extension Commands {
    func list() throws -> JSON {
        var notes: [(isShared: Bool, path: Path, json: JSON)] = []
        var attachments: [(path: Path, json: JSON)] = []
        try store.forEachEntry { entry in
            guard entry.isLive else { return }
            if let blob = entry.node.blob {
                attachments.append(
                    (
                        entry.path,
                        ["path": JSON(entry.path), "size": JSON(blob.size), "held": JSON(entry.isHeld)]
                    ))
            } else if entry.isNote {
                var json = summary(of: entry)
                json["modified"] = .time(entry.node.modified?.timeMillis ?? 0)
                if let share = ledger.roster.borrowed[entry.id] {
                    json["owner"] = .string(ledger.name(of: share.partner.id))
                    json["readOnly"] = JSON(share.isReadOnly)
                }
                notes.append((entry.isBorrowed, entry.path, json))
            }
        }
        notes.sort { $0.isShared == $1.isShared ? $0.path < $1.path : $1.isShared }
        return [
            "notes": .array(notes.map(\.json)),
            "attachments": .array(attachments.sorted { $0.path < $1.path }.map(\.json)),
        ]
    }

    func new(_ request: JSON) throws -> JSON {
        let title = try checkedTitle(request["title"])
        let name = Names.made(from: title)
        let wanted = Path(request["directory"].bytes ?? []).appending(
            Names.isNote(name) ? name : name + Bytes(".txt"))
        if let exclusion = run.workspace.scope.exclusion(of: wanted) {
            throw Failure(
                "A note at \(wanted) would not be synced: \(exclusion.reason). Choose another directory.")
        }
        let path = try ledger.freePath(like: wanted)

        return summary(
            of: try ledger.createNote([], at: path, timeMillis: context.now.wallMillis, title: title))
    }

    func title(_ request: JSON) throws -> JSON {
        let entry = try liveNote(request["note"])
        if request["title"] != .null {
            let title = try checkedTitle(request["title"])
            if title != entry.node.title || !entry.node.titles.losers.isEmpty {
                try ledger.retitle(entry, to: title)
            }
        }
        return ["path": JSON(entry.path), "title": .string(entry.title)]
    }

    func conflicts() throws -> [JSON] {
        var found: [(path: Path, json: JSON)] = []
        func add(_ path: Path, kind: JSON, authors: [ID], _ details: KeyValuePairs<String, JSON>) {
            var json: JSON = [
                "path": JSON(path), "kind": kind,
                "authors": .array(authors.map { .string(ledger.name(of: $0)) }),
            ]
            for (key, value) in details { json[key] = value }
            found.append((path, json))
        }
        func add<Value>(_ register: Register<Value>, at path: Path, kind: JSON, other: (Value) -> Bytes) {
            for loser in register.losers {
                let authors = [register.winner, loser].compactMap { $0?.stamp.signature.author }
                add(path, kind: kind, authors: authors, ["other": .string(other(loser.value))])
            }
        }
        func path(of place: Place) -> Bytes { ledger.tree.path(of: place)?.bytes ?? place.name }

        for marked in try ledger.entries(store.entries(marked: [.conflicted, .disputed])) {
            // Edits that crossed with a guest's were merged in the share's history.
            let entry = try run.shares.note(lentThrough: marked) ?? marked
            guard entry.isLive,
                try entry === marked || ledger.content(of: entry) == ledger.content(of: marked)
            else { continue }
            for conflict in marked.marks.contains(.conflicted)
                ? try ledger.slot(of: marked).document.conflicts : []
            {
                let (first, last) = (
                    conflict.lines.lowerBound + 1,
                    max(conflict.lines.upperBound, conflict.lines.lowerBound + 1)
                )
                add(
                    entry.path, kind: "text", authors: conflict.authors.compactMap(ID.init(bytes:)),
                    ["firstLine": JSON(first), "lastLine": JSON(last)])
            }
            add(marked.node.renames, at: entry.path, kind: "name", other: path)
            add(marked.node.titles, at: entry.path, kind: "title", other: \.bytes)
        }
        for (id, renames) in ledger.tree.renames where !renames.losers.isEmpty {
            guard let directory = ledger.tree.path(of: id), try store.hasLiveEntry(beneath: directory) else {
                continue
            }
            add(renames, at: directory, kind: "name", other: path)
        }
        return found.sorted { $0.path < $1.path }.map(\.json)
    }

    func summary(of entry: Entry) -> JSON {
        ["path": JSON(entry.path), "id": JSON(entry.id), "title": .string(entry.title)]
    }

    private func checkedTitle(_ value: JSON) throws -> Bytes {
        guard let title = value.bytes, title.count <= Limits.titleBytes else {
            throw Failure("A title can have at most \(Limits.titleBytes) bytes. Give a shorter one.")
        }
        return title
    }
}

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
        try Conflicts(ledger: ledger, shares: run.shares).items().map { item in
            var json: JSON = [
                "path": JSON(item.path), "kind": JSON(item.kind.rawValue),
                "authors": .array(item.authors.map { .string(ledger.name(of: $0)) }),
            ]
            if case .lines(_, let conflict) = item.source {
                json["firstLine"] = JSON(conflict.lines.lowerBound + 1)
                json["lastLine"] = JSON(max(conflict.lines.upperBound, conflict.lines.lowerBound + 1))
                json["text"] = .string(conflict.text)
            } else {
                json["other"] = .string(item.texts.last?.text ?? [])
            }
            json["id"] = JSON(item.id.reviewName)
            return json
        }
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

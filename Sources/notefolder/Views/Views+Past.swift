import Basics
import FolderAPI

extension Views {
    private static let matchColumns: Int = 300

    /// Saves, renames and deletions in one table, newest first.
    func log(_ reply: Log) -> [Line] {
        let saves = reply.versions.mapHalves { [clock] versions in
            versions.map { save -> (time: Timestamp, row: [Line]) in
                let note = save.message.isEmpty ? "" : Line("(\(save.message.printable)) ", .faint)
                return (
                    save.time,
                    [
                        Line(save.id.shortID, .yellow), Line(clock.shown(save.time)),
                        Line(save.author, .cyan), Line(path: save.path),
                        Line("+\(save.addedBytes)", .green) + " " + Line("-\(save.removedBytes)", .red),
                        note + Line(prose: save.excerpt, .faint),
                    ]
                )
            }
        }
        func row(_ kind: String, _ time: Timestamp, _ author: Bytes, _ path: Path, _ detail: String) -> (
            time: Timestamp, row: [Line]
        ) {
            (
                time,
                [
                    Line(kind, .faint), Line(clock.shown(time)), Line(author, .cyan), Line(path: path), "",
                    Line(detail, .faint),
                ]
            )
        }
        let events = reply.events.map {
            row($0.kind.rawValue, $0.time, $0.author, $0.path, $0.from.map { "from \($0)" } ?? "")
        }
        let attachments = reply.attachments.map {
            row("stored", $0.time, $0.author, $0.path, Wording.size($0.size))
        }
        // The saves keep their own order, which a wrong clock does not upset.
        var others = (events + attachments).sorted { $0.time.wallMillis > $1.time.wallMillis }[...]
        var rows: [[Line]] = []
        for save in saves {
            while let other = others.first, other.time.wallMillis >= save.time.wallMillis {
                rows.append(others.removeFirst().row)
            }
            rows.append(save.row)
        }
        rows += others.map(\.row)
        return rows.isEmpty ? ["Nothing has been saved there, or in that time."] : Line.table(rows)
    }

    /// - Parameter listing: False where the person has just been shown the changes.
    func rewinding(_ reply: Rewinding, listing: Bool = true) -> [Line] {
        let rows = reply.changes.map { change -> [Line] in
            let what =
                switch change.action {
                case .edit: "put back the text of"
                case .rename: "rename"
                case .delete: "move to the trash"
                case .restore: "bring back"
                }
            return [
                Line(what, .faint),
                (change.from.map { Line(path: $0) + " to " } ?? "") + Line(path: change.path),
            ]
        }
        let files = counted(Set(reply.changes.map(\.path)).count, "file")
        let ending: Line =
            rows.isEmpty
            ? "There is nothing to take back."
            : reply.isDone ? "Changed \(files)." : "This would change \(files)."
        return (listing ? Line.table(rows) + reply.skipped.map { Line($0.message, .yellow) } : []) + [ending]
    }

    func matches(_ reply: Matches) -> [Line] {
        guard !reply.matches.isEmpty else { return ["No line holds all of those words."] }
        return reply.matches.map { match in
            let version = match.version.map { Line(" (in \($0.shortID))", .yellow) } ?? ""
            let text = Line(prose: match.text.prefix(8 * Views.matchColumns)).clipped(to: Views.matchColumns)
            return Line(path: match.path, .cyan) + Line(":\(match.line)", .faint) + version + ": " + text
        }
    }

    func exported(_ reply: Exported) -> [Line] {
        let missing: Line =
            "Left out: \(counted(reply.missing, "version")) of attachments that this machine has no copy of."
        return [
            "Wrote \(counted(reply.commits, "commit")) to \(reply.path), the last with \(counted(reply.files, "file"))."
        ] + (reply.missing > 0 ? [missing] : [])
    }
}

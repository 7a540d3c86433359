import Basics
import FolderAPI
import Posix

extension Views {
    func list(_ reply: NoteList) -> [Line] {
        func row(_ note: NoteList.Note) -> [Line] {
            [Line(path: note.path), Line(clock.shown(note.modified), .faint), Line(note.title)]
        }
        let notes = reply.notes
        let shared = notes.filter { $0.owner != nil }.map { note in
            row(note) + [
                Line(
                    "from \((note.owner ?? []).printable)\(note.isReadOnly == true ? ", read-only" : "")",
                    .cyan)
            ]
        }
        let attachments: [[Line]] = reply.attachments.map {
            [
                Line(path: $0.path), Line(Wording.size($0.size)),
                $0.isHere ? "" : "not held here",
            ]
        }
        let own = listing(
            ["PATH", "MODIFIED", "TITLE"], notes.filter { $0.owner == nil }.map(row),
            orElse: "You have no notes yet. Save a .txt file in the folder, or run `notefolder new TITLE`.")
        return own + section("Shared with you", .bold, shared) + section("Attachments", .bold, attachments)
    }

    func blame(_ reply: Blame) -> [Line] {
        let margin = String(reply.lines.count).count
        return Line.table(
            reply.lines.map { line in
                let number = String(line.number)
                return [
                    Line(line.version.shortID, .yellow), Line(line.author, .cyan),
                    Line(clock.shown(line.time), .faint),
                    .spaces(margin - number.count) + Line(number, .faint),
                    Line(prose: line.text),
                ]
            })
    }

    func diff(_ reply: Difference, inColor: Bool) -> [Line] {
        let versions = [reply.from.shortID, reply.to.shortID].filter { !$0.isEmpty }
        return [Line(path: reply.path, .bold) + "  " + Line(versions.joined(separator: " to "), .yellow)]
            + WordDiff.lines(from: reply.old, to: reply.new, inColor: inColor)
    }

    func conflicts(_ reply: ConflictList) -> [Line] {
        let rows: [[Line]] = reply.conflicts.map { conflict in
            let (first, last) = (conflict.firstLine ?? 0, conflict.lastLine ?? 0)
            let place =
                conflict.kind == .text
                ? (last > first ? "lines \(first)-\(last)" : "line \(first)")
                : "the other \(conflict.kind.rawValue) was \"\((conflict.other ?? []).printable)\""
            return [Line(path: conflict.path), Line(place), Line(names(conflict.authors), .cyan)]
        }
        let table = listing(["PATH", "WHERE", "BY"], rows, orElse: "No conflicts.")
        guard !rows.isEmpty else { return table }
        let texts = reply.conflicts.map { conflict in
            (conflict.text ?? []).split(separator: 0x0A).prefix(12).map { line in
                Line("    \(line.prefix(400).printable)", .faint)
            }
        }
        let advice =
            "Edit each place as you want it, and it leaves this list. `notefolder review` can choose for you."
        return table.prefix(1) + zip(table.dropFirst(), texts).flatMap { [$0] + $1 } + ["", Line(advice)]
    }

    func trash(_ reply: Trash) -> [Line] {
        let rows = reply.notes.map {
            [
                Line(path: $0.path), Line(clock.shown($0.deleted), .faint), Line($0.author, .cyan),
                Line($0.title),
            ]
        }
        let advice: [Line] = rows.isEmpty ? [] : ["", "`notefolder restore NOTE` brings one back."]
        return listing(["PATH", "DELETED", "BY", "TITLE"], rows, orElse: "The trash is empty.") + advice
    }

    func storage(_ reply: Storage) -> [Line] {
        let kinds: [(String, Int?)] = [
            ("Notes", reply.notes), ("History", reply.history), ("Trash", reply.trash),
            ("Attachments", reply.attachments), ("Attachment budget", reply.budget),
            ("Free on this disk", reply.free), ("Freed just now", reply.freed),
        ]
        let rows: [[Line]] = kinds.compactMap { label, bytes in
            guard let size = bytes.map(Wording.size) else { return nil }
            return [Line(label), .spaces(8 - size.count) + Line(size)]
        }
        let elsewhere = reply.attachmentsElsewhere
        let note: Line =
            "\(Wording.size(elsewhere)) of attachments are only elsewhere. `notefolder fetch PATH` gets one."
        return Line.table(rows) + (elsewhere > 0 ? ["", note] : [])
    }
}

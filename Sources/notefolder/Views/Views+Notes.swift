import Basics
import Posix

extension Views {
    func list(_ reply: JSON) -> [Line] {
        func row(_ note: JSON) -> [Line] {
            [Line(note["path"]), Line(clock.shown(note["modified"]), .faint), Line(note["title"])]
        }
        let notes = reply["notes"].items
        let shared = notes.filter { $0["owner"] != .null }.map { note in
            row(note) + [
                Line("from \(note["owner"].shown)\(note["readOnly"].isTrue ? ", read-only" : "")", .cyan)
            ]
        }
        let attachments: [[Line]] = reply["attachments"].items.map {
            [
                Line($0["path"]), Line(Wording.size($0["size"].number)),
                $0["held"].isTrue ? "" : "not held here",
            ]
        }
        let own = listing(
            ["PATH", "MODIFIED", "TITLE"], notes.filter { $0["owner"] == .null }.map(row),
            orElse: "You have no notes yet. Save a .txt file in the folder, or run `notefolder new TITLE`.")
        return own + section("Shared with you", .bold, shared) + section("Attachments", .bold, attachments)
    }

    func log(_ reply: JSON) -> [Line] {
        let rows = reply["versions"].items.mapHalves { [clock] versions in
            versions.map {
                [
                    Line($0["id"].shortID, .yellow), Line(clock.shown($0["time"])), Line($0["author"], .cyan),
                    Line($0["path"]), Line($0["message"], .faint),
                ]
            }
        }
        return rows.isEmpty ? ["Nothing has been saved yet."] : Line.table(rows)
    }

    func blame(_ reply: JSON) -> [Line] {
        let margin = String(reply["lines"].items.count).count
        return Line.table(
            reply["lines"].items.map { line in
                let number = String(line["line"].number)
                return [
                    Line(line["version"].shortID, .yellow), Line(line["author"], .cyan),
                    Line(clock.shown(line["time"]), .faint),
                    .spaces(margin - number.count) + Line(number, .faint),
                    Line(prose: line["text"].bytes ?? []),
                ]
            })
    }

    func diff(_ reply: JSON, inColor: Bool) -> [Line] {
        let versions = [reply["from"].shortID, reply["to"].shortID].filter { !$0.isEmpty }
        return [Line(reply["path"], .bold) + "  " + Line(versions.joined(separator: " to "), .yellow)]
            + WordDiff.lines(from: reply["old"].bytes ?? [], to: reply["new"].bytes ?? [], inColor: inColor)
    }

    func conflicts(_ reply: JSON) -> [Line] {
        let rows: [[Line]] = reply["conflicts"].items.map { conflict in
            let (first, last) = (conflict["firstLine"].number, conflict["lastLine"].number)
            let place =
                conflict["kind"] == "text"
                ? (last > first ? "lines \(first)-\(last)" : "line \(first)")
                : "the other \(conflict["kind"].shown) was \"\(conflict["other"].shown)\""
            return [Line(conflict["path"]), Line(place), Line(names(conflict["authors"]), .cyan)]
        }
        let table = listing(["PATH", "WHERE", "BY"], rows, orElse: "No conflicts.")
        guard !rows.isEmpty else { return table }
        let texts = reply["conflicts"].items.map { conflict in
            (conflict["text"].bytes ?? []).split(separator: 0x0A).prefix(12).map { line in
                Line("    \(line.prefix(400).printable)", .faint)
            }
        }
        let advice =
            "Edit each place as you want it, and it leaves this list. `notefolder review` can choose for you."
        return table.prefix(1) + zip(table.dropFirst(), texts).flatMap { [$0] + $1 } + ["", Line(advice)]
    }

    func trash(_ reply: JSON) -> [Line] {
        let rows = reply["notes"].items.map {
            [
                Line($0["path"]), Line(clock.shown($0["deleted"]), .faint), Line($0["author"], .cyan),
                Line($0["title"]),
            ]
        }
        let advice: [Line] = rows.isEmpty ? [] : ["", "`notefolder restore NOTE` brings one back."]
        return listing(["PATH", "DELETED", "BY", "TITLE"], rows, orElse: "The trash is empty.") + advice
    }

    func storage(_ reply: JSON) -> [Line] {
        let kinds = [
            ("Notes", "notes"), ("History", "history"), ("Trash", "trash"), ("Attachments", "attachments"),
            ("Attachment budget", "budget"), ("Free on this disk", "free"), ("Freed just now", "freed"),
        ]
        let rows: [[Line]] = kinds.compactMap { label, key in
            guard let size = reply[key].integer.map(Wording.size) else { return nil }
            return [Line(label), .spaces(8 - size.count) + Line(size)]
        }
        let elsewhere = reply["attachmentsElsewhere"].number
        let note: Line =
            "\(Wording.size(elsewhere)) of attachments are only elsewhere. `notefolder fetch PATH` gets one."
        return Line.table(rows) + (elsewhere > 0 ? ["", note] : [])
    }
}

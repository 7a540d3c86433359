/// The text of `--help`.
enum Help {
    static let version: String = "2.0.0"
    static let tagline: String = "make a folder of plain text notes collaborative"

    /// The first steps, as commands with their purposes.
    static let firstSteps: [(command: String, purpose: String)] = [
        ("notefolder watch ~/Notes", "On each machine; leave it running"),
        ("notefolder pair", "On one; it prints the command for the other"),
    ]

    static let notePaths: String =
        "A NOTE is a path: relative to the current directory when that is inside the folder, and otherwise "
        + "to the folder."

    static func overview(columns: Int) -> [Line] {
        var lines: [Line] = [Line("notefolder", .bold) + ": \(tagline)", ""]
        lines += ["Usage: notefolder COMMAND [ARGUMENTS] [--folder DIR] [--json]"]
        lines += section("To start", firstSteps.map { ($0.command, $0.purpose) }, columns: columns)
        for group in Command.groups {
            lines += section(group.title, group.commands.map { ($0.signature, $0.summary) }, columns: columns)
        }
        lines += section(
            "Options", (Option.common + [.version]).map { ($0.heading, $0.summary) }, columns: columns)
        let more = notePaths + " `notefolder COMMAND --help` explains a command, with an example."
        return lines + [""] + Line.paragraph(more, columns: columns)
    }

    static func page(of command: Command, columns: Int) -> [Line] {
        var lines: [Line] = [Line("Usage:", .bold) + " \(command.usage)", ""]
        lines += Line.paragraph("\(command.summary). \(command.details)", columns: columns)
        if command.operands.contains(where: { $0.label == Operand.note.label }) {
            lines += [""] + Line.paragraph(notePaths, columns: columns)
        }
        lines += section("Options", command.allOptions.map { ($0.heading, $0.summary) }, columns: columns)
        return lines + ["", Line("Example", .bold), "  notefolder \(command.example)"]
    }

    /// Terms with their meanings beside them, or beneath them where a term is long.
    private static func section(_ title: String, _ entries: [(String, String)], columns: Int) -> [Line] {
        let margin = 29
        var lines: [Line] = ["", Line(title, .bold)]
        for (term, meaning) in entries {
            var lead: Line = "  \(term)"
            if lead.width + 2 > margin {
                lines.append(lead)
                lead = ""
            }
            for row in Line.paragraph(meaning, columns: max(columns - margin, 20)) {
                lines.append(lead + .spaces(margin - lead.width) + row)
                lead = ""
            }
        }
        return lines
    }
}

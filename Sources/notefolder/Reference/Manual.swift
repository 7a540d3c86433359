/// The man page.
enum Manual {
    static var roff: String {
        var lines = [
            ".TH NOTEFOLDER 1 \"\" \"notefolder \(Help.version)\" \"User Commands\"", ".nh", ".ad l",
            ".SH NAME", "notefolder \\- \(Help.tagline)",
            ".SH SYNOPSIS", ".B notefolder", escaped("COMMAND [ARGUMENTS] [--folder DIR] [--json]"),
            ".SH DESCRIPTION", escaped(description), ".PP", escaped(Help.notePaths), ".PP", "To start:",
        ]
        lines += Help.firstSteps.flatMap { entry($0.command, $0.purpose + ".") }
        lines +=
            [".SH OPTIONS"] + (Option.common + [.version]).flatMap { entry($0.heading, $0.summary + ".") }
        lines.append(".SH COMMANDS")
        for group in Command.groups {
            lines += [".SS \(escaped(group.title))"] + group.commands.flatMap(entry)
        }
        for (title, entries) in appendices {
            lines += [".SH \(title)"] + entries.flatMap { entry($0.key, $0.value) }
        }
        return lines.joined(separator: "\n") + "\n"
    }

    private static let description =
        "notefolder sends each save in a folder of notes and other files to paired machines, merges edits that "
        + "were made at the same time or offline, and keeps every version. It works with any editor, and needs "
        + "no account or server. Commands work whether or not watch is running."

    private static let appendices: KeyValuePairs<String, KeyValuePairs<String, String>> = [
        "EXIT STATUS": [
            "0": "Success.", "1": "Failure. The cause and the next step are on standard error.",
            "2": "Wrong usage.",
        ],
        "ENVIRONMENT": [
            "NOTEFOLDER_MAILBOX_USER, NOTEFOLDER_MAILBOX_PASSWORD":
                "What mailbox add and mailbox recover sign in with, instead of asking.",
            "NOTEFOLDER_RECOVERY_KEY": "The key for mailbox recover, instead of asking.",
            "CURL_CA_BUNDLE, SSL_CERT_FILE": "A file of the authorities to trust for a mailbox's server.",
            "NO_COLOR": "If set and not empty, nothing is coloured.",
            "PAGER": "The program that shows long output on a terminal.",
            "TZ": "The zone in which times are shown and read. JSON has them in UTC.",
            "XDG_CONFIG_HOME":
                "Where the systemd unit goes, under systemd/user. If unset, empty or relative, ~/.config.",
            "XDG_STATE_HOME": "Where keys are kept. If unset, empty or relative, ~/.local/state.",
        ],
        "FILES": [
            "DIR/.notefolder/config.json": "This machine's settings for the folder.",
            "DIR/.notefolder/history.db": "Every version of every note, and the paired machines.",
            "DIR/.notefolder/notes/PATH.json": "A note's id, title and times. The title may be edited.",
            "DIR/.notefolderignore": "Files that do not travel, in the syntax of gitignore.",
            "DIR/Shared/OWNER/": "Notes and subfolders that other people shared with this machine.",
            "$XDG_STATE_HOME/notefolder/": "Private keys, and the list of this user's notes folders.",
        ],
    ]

    private static func entry(_ command: Command) -> [String] {
        entry(command.usage, "\(command.summary). \(command.details)") + [".RS"]
            + command.options.flatMap { entry($0.heading, $0.summary + ".") }
            + [".PP", "Example: \\fB\(escaped("notefolder " + command.example))\\fR", ".RE"]
    }

    private static func entry(_ term: String, _ meaning: String) -> [String] {
        [".TP", "\\fB\(escaped(term))\\fR", escaped(meaning)]
    }

    /// Keeps roff from reading text as requests, and from turning what should be typed into typography.
    private static func escaped(_ text: String) -> String {
        let glyphs: [Character: String] = ["\\": "\\e", "-": "\\-", "'": "\\(aq", "`": "\\(ga", "~": "\\(ti"]
        return (text.hasPrefix(".") ? "\\&" : "") + text.map { glyphs[$0] ?? String($0) }.joined()
    }
}

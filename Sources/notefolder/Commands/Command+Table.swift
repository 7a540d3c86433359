extension Command {
    static let all: [Command] = groups.flatMap(\.commands)

    static let groups: [(title: String, commands: [Command])] = [
        ("Syncing", syncing), ("Machines", machines), ("Notes", notes), ("History", history),
        ("Guests and space", sharing), ("Set-up", setUp),
    ]

    static func named(_ word: String) -> Command? {
        all.first { $0.name.rawValue == word }
    }

    private static let syncing: [Command] = [
        Command(
            .watch, [Operand("DIR", .directory).optional], options: [.name] + Option.network,
            summary: "Sync a folder until stopped",
            details: "Sets the folder up if it is new, then records every save and exchanges changes with "
                + "paired machines, printing a line for each event. Ctrl-C stops it cleanly.",
            example: "watch ~/Notes"),
        Command(
            .pair, [Operand("CODE", .code).optional],
            options: [.guest, .yes, .address, .relay, .name] + Option.network,
            summary: "Show a code for another machine, or join with one",
            details: "Without CODE, prints a code that is good for one try within ten minutes, and waits. "
                + "With CODE, joins the machine that showed it, and from then on both hold the notes of "
                + "both. On a terminal it asks first, if this folder holds notes. With --guest it takes only a code "
                + "from share. A folder given with --folder is created if need be.",
            example: "pair 4172-amber-otter-lamp --folder ~/Notes"),
        Command(
            .status, options: [.follow, .why], summary: "Show peers, progress and what needs attention",
            details: "Changes nothing, and works whether or not watch is running.", example: "status --follow"
        ),
        Command(
            .sync, options: [.timeout] + Option.network,
            summary: "Wait until every reachable peer is in sync",
            details:
                "Exchanges changes once, with peers and mailboxes, if watch is not running. Fails if none can be reached.",
            example: "sync --timeout 30"),
        Command(
            .pause, summary: "Stop exchanging changes",
            details: "Saves are still recorded, and travel after resume.", example: "pause"),
        Command(
            .resume, summary: "Exchange changes again",
            details: "Ends a pause, and merges what changed meanwhile.", example: "resume"),
        Command(
            .files, [Operand.choice("all", "notes").optional],
            summary: "Show or set which kinds of file travel",
            details:
                "With all, every file travels: text merges, and anything else is carried whole. With notes, only .txt, "
                + ".md, pictures, PDF and audio do. The choice holds for the whole group, and deletes nothing.",
            example: "files all"),
        Command(
            .mailbox,
            [
                Operand.choice("add", "remove", "key", "recover").optional,
                Operand("PLACE", .mailbox).optional,
            ],
            options: [.yes, .name], summary: "Sync through storage that can read nothing",
            details:
                "Lists the mailboxes, through which members sync without ever being online together. PLACE is a directory, "
                + "an https:// WebDAV address, or s3+https://HOST/BUCKET/PREFIX; add it on each machine. A user and password "
                + "are asked for, or taken from NOTEFOLDER_MAILBOX_USER and NOTEFOLDER_MAILBOX_PASSWORD. Run add again to refill "
                + "a place that was emptied. key shows a new recovery key, once. With that, asked for or in "
                + "NOTEFOLDER_RECOVERY_KEY, recover rebuilds the folder and its history on a new machine.",
            example: "mailbox add /media/stick/notes"),
    ]

    private static let machines: [Command] = [
        Command(
            .nearby, options: Option.network, summary: "List machines on the local network",
            details: "Shows machines that run notefolder and have not hidden themselves.", example: "nearby"),
        Command(
            .visible, [.choice("on", "off")], summary: "Show this machine to strangers, or hide it",
            details: "Paired machines still find a hidden one.", example: "visible off"),
        Command(
            .invite, [Operand("NAME", .nearbyMachine), Operand.shared.optional],
            options: [.readOnly] + Option.network,
            summary: "Invite a nearby machine to the folder or a part of it",
            details: "Shows a code, which the other person gives to accept within 60 seconds.",
            example: "invite desktop"),
        Command(
            .accept, [Operand("CODE", .code).optional], options: [.guest, .yes],
            summary: "Accept an invitation",
            details: "CODE is on the screen of the machine that invites. On a terminal, it is asked for if "
                + "left out, and so is your consent before a folder that holds notes is merged with another.",
            example: "accept 4172-amber-otter-lamp"),
        Command(
            .decline, summary: "Turn an invitation down", details: "The machine that invited is told.",
            example: "decline"),
        Command(
            .peers,
            [
                Operand.choice("address"), Operand("NAME", .peer),
                Operand("HOST:PORT", .address),
            ].map(\.optional),
            summary: "List paired machines, or say where one is",
            details: "An address is needed only where discovery does not reach, as over a VPN. HOST may be a "
                + "name. Where two machines have one name, give the start of an id as NAME.",
            example: "peers address server notes.example.org:22417"
        ).takingOperandsTogether(),
        Command(
            .relay,
            [Operand.choice("serve", "use", "off").optional, Operand("ADDRESS", .relayAddress).optional],
            options: [.publicHost] + Option.network,
            summary: "Join machines that cannot reach each other",
            details:
                "serve runs a relay at --listen, on a host that all can reach, and prints its ADDRESS. It "
                + "needs no notes folder, and can read nothing that passes. use and off set the relay "
                + "for the whole group. Alone, this shows whether the relay works.",
            example: "relay serve --listen 0.0.0.0:22427 --public relay.example.org"),
        Command(
            .unpair, [Operand("NAME", .peer)], summary: "Remove a machine",
            details: "Every member shuts it out from the moment it hears. The machine keeps its files, and "
                + "can be paired again.",
            example: "unpair old-laptop"),
    ]

    private static let notes: [Command] = [
        Command(
            .list, summary: "List notes",
            details: "Your own notes come first, then those that others shared, then attachments.",
            example: "list"),
        Command(
            .new, [Operand("TITLE")], summary: "Start a note",
            details: "Makes a note named after TITLE, in the current directory if that is inside the folder, "
                + "and prints its path.",
            example: "new \"Trip to Lisbon\""),
        Command(
            .title, [.note, Operand("TITLE").optional], summary: "Show or set a note's title",
            details: "A title is independent of the file's name and text, and starts out as the name.",
            example: "title trip.txt \"Lisbon in May\""),
        Command(
            .review, [Operand.choice("accept", "reverse").optional, Operand("ID", .reviewItem).optional],
            options: [.step, .keep], summary: "List guesses and conflicts, and settle them",
            details:
                "Where notefolder had to guess, it kept the text and lists the guess on every member. Use "
                + "accept to keep the outcome, or reverse to take the other one; later edits stay. ID alone "
                + "shows one item in full, and its start is enough.",
            example: "review reverse 3fa9c1d2e07b"),
        Command(
            .conflicts, summary: "List places where both versions were kept",
            details: "A place stays on the list until somebody edits it.", example: "conflicts"),
        Command(
            .trash, summary: "List deleted notes", details: "Bring one back with restore.", example: "trash"),
        Command(
            .purge, [Operand("NOTE", .noteOrDeleted)], options: [.yes],
            summary: "Erase a note and its history on every machine",
            details: "This cannot be undone. It asks first on a terminal, and needs --yes anywhere else.",
            example: "purge passwords.txt"),
        Command(
            .deletions, [.choice("apply", "undo")], summary: "Settle a held mass deletion",
            details:
                "When most of the folder goes at once, or a guest deletes many files, that is held. Use apply to pass it "
                + "on, or undo to bring the notes back.",
            example: "deletions undo"),
    ]

    private static let history: [Command] = [
        Command(
            .log, [Operand("PATH", .noteOrDeleted).optional], options: [.since, .by, .limit],
            summary: "List versions, renames and deletions, newest first",
            details:
                "There is one version for each save, on any machine, shown with the bytes that it added and removed. "
                + "PATH is a note or a directory, and by default the whole folder.",
            example: "log trip.txt --limit 10"),
        Command(
            .show, [Operand("NOTE", .noteOrDeleted)], options: [.at], summary: "Print a version of a note",
            details: "Prints the exact bytes. Without --at, prints the newest version.",
            example: "show trip.txt --at 2h"),
        Command(
            .diff, [Operand("NOTE", .noteOrDeleted)], options: [.at, .words], summary: "Show what changed",
            details: "Shows the latest change, or with --at all that changed since that version. On a "
                + "terminal it compares words; when piped it prints a unified diff for patch -p1.",
            example: "diff trip.txt --at yesterday"),
        Command(
            .blame, [.note], summary: "Show who last changed each line",
            details: "Gives each line's version, machine and time.", example: "blame trip.txt"),
        Command(
            .restore, [Operand("PATH", .noteOrDeleted)], options: [.at, .yes],
            summary: "Bring back a deleted note, old text or a directory",
            details:
                "The old text becomes a new version, on every machine, so a restore can be undone too. With a directory, "
                + "or . for the folder, --at takes a time. It then lists what it will do and asks, or off a terminal needs --yes.",
            example: "restore trip.txt --at 2026-12-01"),
        Command(
            .undo, [Operand("PATH", .note).optional], options: [.at, .since, .by, .yes],
            summary: "Take changes back, and keep all others",
            details:
                "Takes back a note's latest change, and when run again the one before; or with --at the one that made that "
                + "version. With --since it takes back edits, renames and deletions in a note, a directory or the whole folder. "
                + "It then lists what it will do and asks, or off a terminal needs --yes.",
            example: "undo --since 14:00 --by laptop"),
        Command(
            .search, [Operand("WORDS").repeating], options: [.history, .limit],
            summary: "Find the lines that hold all the words",
            details:
                "Letter case does not matter, and no character has a special meaning. The first search takes longer.",
            example: "search ferry tickets --history"),
        Command(
            .export, [Operand("DIR", .directory)], summary: "Write the history as a new git repository",
            details:
                "Each save becomes a commit, with its machine as the author. DIR must be new or empty. It needs git.",
            example: "export ~/notes-history"),
    ]

    private static let sharing: [Command] = [
        Command(
            .share, [.shared], options: [.readOnly] + Option.network,
            summary: "Give a note or a subfolder to another person",
            details: "Prints a code and waits, as pair does. The guest gets it under Shared/, and "
                + "learns nothing of other notes or of text deleted earlier. It does learn the names, keys and "
                + "addresses of your paired machines, since any of them carries the share. A guest may add 1 GiB.",
            example: "share trip.txt --read-only"),
        Command(
            .members, [.shared], summary: "List who has a note or a subfolder",
            details: "Shows each machine, and whether it may make changes.", example: "members trip.txt"),
        Command(
            .unshare, [.shared, Operand("NAME", .peer)], summary: "Stop sharing with a guest",
            details: "The guest keeps a plain copy.", example: "unshare trip.txt tablet"),
        Command(
            .storage, options: [.trim], summary: "Show the space used, by kind",
            details:
                "Trimming never drops a note, nor the last copy of an attachment. One that was deleted is "
                + "kept for 30 days.",
            example: "storage --trim"),
        Command(
            .fetch, [Operand("PATH", .attachment)], options: Option.network,
            summary: "Get an attachment that is not held here",
            details: "Waits until it has arrived, and fails if no reachable machine has it.",
            example: "fetch scans/lease.pdf"),
    ]

    private static let setUp: [Command] = [
        Command(
            .web, [Operand.choice("devices", "revoke", "off").optional, Operand("NAME", .browser).optional],
            options: [.lan, .port, .url, .certificate, .key],
            summary: "Use the notes in a browser, or on a phone",
            details:
                "Turns the web app on, for good, and prints a link that signs one browser in, once. watch serves "
                + "it, to this machine alone until --lan. devices lists the browsers that are signed in, revoke signs one "
                + "out, and off stops serving.",
            example: "web --lan"),
        Command(
            .doctor, summary: "Check the set-up, and say how to mend it",
            details: "Checks inotify's limits, the file system, the key, the port, multicast, free space, "
                + "the settings, the database, each peer and mailbox, the relay, the web app and other synchronizers. "
                + "Exits with 1 if a check fails.",
            example: "doctor"),
        Command(
            .service, [.choice("install", "uninstall")], options: [.name] + Option.network,
            summary: "Run watch in the background from every login",
            details: "Manages a systemd user unit for the folder. The options are passed on to watch.",
            example: "service install --folder ~/Notes"),
        Command(
            .client, summary: "Connect an editor's plugin for live typing",
            details:
                "Plugins run this themselves. It speaks Teamtype's editor protocol on standard input and output, "
                + "for the folder that holds the current directory, which must be watched.",
            example: "client --folder ~/Notes"),
        Command(
            .editor, [.choice("vim", "nvim", "emacs", "gedit")], options: [.install, .uninstall],
            summary: "Set an editor up for live typing",
            details: "With the plugin, people in one note see each other's typing and cursors. It goes "
                + "beside your configuration, and leaves files outside notes folders alone. With no option, "
                + "this prints lighter settings instead, which only reload and save notes as they change. "
                + "Their first lines say where to put them.",
            example: "editor vim --install"),
        Command(
            .completions, [.choice("bash", "zsh", "fish")], summary: "Print completions for a shell",
            details: "They complete commands, options, notes, versions and machines. Installing notefolder "
                + "puts them in place.",
            example: "completions fish > $__fish_config_dir/completions/notefolder.fish"),
        Command(
            .manual, summary: "Print the man page", details: "The page is in roff, for man to format.",
            example: "manual | man -l -"),
        Command(
            .help, [Operand("COMMAND", .command).optional], summary: "List the commands, or explain one",
            details: "The same as --help.", example: "help pair"),
    ]
}

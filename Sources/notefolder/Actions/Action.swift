import Basics
import Posix

/// Carries out one command line.
struct Action {
    let invocation: Invocation
    let console: Console

    var wantsJSON: Bool { invocation.has(.json) }

    /// The first operand, of a command whose row in the table requires one.
    var subject: Bytes { invocation.operand(0) ?? [] }

    func run() throws {
        if invocation.has(.version) {
            return try report(["version": JSON(Help.version)], as: ["notefolder \(Help.version)"])
        }
        guard let command = invocation.command, !invocation.has(.help) else {
            return try help(invocation.command)
        }
        switch command.name {
        case .help: try help(Command.named(subject.printable))
        case .manual: try report(text: Manual.roff)
        case .editor: try report(text: EditorSettings.byEditor[subject.printable] ?? "")
        case .completions: try report(text: ShellScripts.byShell[subject.printable] ?? "")
        case .watch: try watch()
        case .doctor: try doctor()
        case .service: try service()
        case .status where invocation.has(.follow): try followStatus()
        case .pair, .share, .invite, .accept: try pair(command)
        case .purge: try purge()
        case .review: try review(command)
        case .show, .diff: try printVersions(command)
        default: try performAndReport(command)
        }
    }

    /// Prints a reply as JSON or as lines, whichever was asked for.
    func report(_ reply: JSON, as lines: @autoclosure () -> [Line]) throws {
        if wantsJSON { try console.print(json: reply) } else { try console.print(lines()) }
    }

    func locate() throws -> Place {
        try Place(invocation[.folder], onNotice: console.remark)
    }

    /// The request that the command line stands for.
    func request(in place: Place) throws -> JSON {
        try invocation.request(resolving: place.note, clock: console.views.clock)
    }

    private func report(text: String) throws {
        if wantsJSON { try console.print(json: ["text": JSON(text)]) } else { try console.write(Bytes(text)) }
    }

    private func help(_ command: Command?) throws {
        let columns = min(console.columns, 100)
        try console.print(
            command.map { Help.page(of: $0, columns: columns) } ?? Help.overview(columns: columns))
    }

    private func performAndReport(_ command: Command) throws {
        let place = try locate()
        var request = try request(in: place)
        if command.name == .new { request["directory"] = JSON(place.directory) }
        var reply = try place.perform(request) { status in
            guard !wantsJSON else { return }
            let transfer = status["transfers"].items.first.map(console.views.transfer)
            console.progress(transfer.flatMap { Line.table([$0]).first } ?? "Syncing…")
        }
        // The path of a new note is for handing to an editor, from where the person stands.
        if command.name == .new && !wantsJSON {
            reply["path"] = JSON(place.reachable(Path(reply["path"].bytes ?? [])))
        }
        try report(reply, as: console.views.reply(reply, to: request))
        if reply["more"].isTrue && !invocation.has(.limit) && !wantsJSON {
            console.complain("These are only the newest versions. --limit N shows more.")
        }
    }

    private func printVersions(_ command: Command) throws {
        let place = try locate()
        let reply = try place.perform(request(in: place))
        if wantsJSON { return try console.print(json: reply) }
        if command.name == .show { return try console.write(reply["content"].bytes ?? []) }
        if Terminal.output.isTerminal || invocation.has(.words) {
            return try console.print(console.views.diff(reply, inColor: console.usesColor))
        }
        let (old, new) = (reply["old"].bytes ?? [], reply["new"].bytes ?? [])
        try console.write(UnifiedDiff.text(from: old, to: new, path: reply["path"].bytes ?? []))
    }

    private func purge() throws {
        let place = try locate()
        let request = try request(in: place)
        if !invocation.has(.yes) {
            var check = request
            check["check"] = true
            let found = try place.perform(check)
            let loss = "\(found["path"].shown) and its \(counted(found["versions"].number, "version"))"
            guard let answer = try console.ask("Erase \(loss) on every machine, for good? [y/N]") else {
                throw Failure(
                    "This would erase \(loss) on every machine, for good. Add --yes if you mean it.")
            }
            guard ["y", "yes"].contains(answer.lowercased()) else { throw Failure("Nothing was erased.") }
        }
        let reply = try place.perform(request)
        try report(reply, as: console.views.reply(reply, to: request))
    }
}

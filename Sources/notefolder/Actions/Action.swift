import Basics
import FolderAPI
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
            return try report(["version": JSON(Help.version)] as JSON, as: ["notefolder \(Help.version)"])
        }
        guard let command = invocation.command, !invocation.has(.help) else {
            return try help(invocation.command)
        }
        switch command.name {
        case .help: try help(Command.named(subject.printable))
        case .manual: try report(text: Manual.roff)
        case .editor: try editor()
        case .completions: try report(text: ShellScripts.byShell[subject.printable] ?? "")
        case .watch: try watch()
        case .client: try client()
        case .web: try web()
        case .export: try export()
        case .mailbox: try mailbox(command)
        case .doctor: try doctor()
        case .service: try service()

        case .pair, .share, .invite, .accept: try pair(command)
        case .relay: try relay(command)

        case .review: try review(command)
        default: try ask(in: locate())
        }
    }

    /// Prints a reply as JSON or as lines, whichever was asked for.
    func report(_ reply: some JSONValue, as lines: @autoclosure () -> [Line]) throws {
        if wantsJSON {
            try console.print(json: reply.json)
        } else {
            try console.page(console.bytes(of: lines()))
        }
    }

    func locate() throws -> Place {
        try Place(invocation[.folder], options: invocation.folderOptions, onNotice: console.remark)
    }

    /// The request that the command line stands for.
    func request(in place: Place) throws -> (any Request)? {
        try invocation.request(
            resolving: { try place.note($0, mayBeRoot: invocation.takesFolder) }, clock: console.views.clock)
    }

    func report(text: String) throws {
        if wantsJSON { try console.print(json: ["text": JSON(text)]) } else { try console.write(Bytes(text)) }
    }

    private func help(_ command: Command?) throws {
        let columns = min(console.columns, 100)
        try console.print(
            command.map { Help.page(of: $0, columns: columns) } ?? Help.overview(columns: columns))
    }

    /// Most requests are sent, and their replies printed. The others are named here.
    private func ask(in place: Place) throws {
        switch try request(in: place) {
        case let request as StatusRequest where invocation.has(.follow): try follow(request, in: place)
        case let request as NewRequest: try new(request, in: place)
        case let request as PurgeRequest: try purge(request, in: place)
        case let request as ShowRequest:
            let reply = try place.perform(request)
            if wantsJSON { try console.print(json: reply.json) } else { try console.page(reply.content) }
        case let request as DiffRequest: try print(place.perform(request))
        case let request as LogRequest:
            if try performAndReport(request, in: place).hasMore, request.limit == nil, !wantsJSON {
                console.complain("These are only the newest versions. --limit N shows more.")
            }
        case let request as RewindRequest: try rewind(request, in: place)
        case let request as RestoreRequest: try restore(request, in: place)
        case let request as SearchRequest:
            if !wantsJSON { console.progress("Searching…") }
            if try performAndReport(request, in: place).hasMore, request.limit == nil, !wantsJSON {
                console.complain("These are only the first matches. --limit N shows more.")
            }
        case let request as any PrintedRequest: try performAndReport(request, in: place)
        default: preconditionFailure("a command has neither an action nor a printer")
        }
    }

    @discardableResult
    func performAndReport<Asked: PrintedRequest>(_ request: Asked, in place: Place) throws
        -> Asked.Reply
    {
        let reply = try place.perform(request) { interim in
            guard !wantsJSON, let status = interim as? Status else { return }
            let transfer = status.transfers.first.map(console.views.transfer)
            console.progress(transfer.flatMap { Line.table([$0]).first } ?? "Syncing…")
        }
        try report(reply, as: request.lines(for: reply, using: console.views))
        return reply
    }

    private func new(_ request: NewRequest, in place: Place) throws {
        var request = request
        request.directory = place.directory
        let reply = try place.perform(request)
        // The path is for handing to an editor, from where the person stands.
        try report(reply, as: [Line(path: place.reachable(reply.path))])
    }

    private func print(_ difference: Difference) throws {
        guard wantsJSON || Terminal.output.isTerminal || invocation.has(.words) else {
            return try console.write(
                UnifiedDiff.text(from: difference.old, to: difference.new, path: difference.path.bytes))
        }
        try report(difference, as: console.views.diff(difference, inColor: console.usesColor))
    }

    private func purge(_ request: PurgeRequest, in place: Place) throws {
        if !invocation.has(.yes) {
            var check = request
            check.isDryRun = true
            let found = try place.perform(check)
            let loss = "\(found.path) and its \(counted(found.versions, "version"))"
            guard let answer = try console.ask("Erase \(loss) on every machine, for good? [y/N]") else {
                throw Failure(
                    "This would erase \(loss) on every machine, for good. Add --yes if you mean it.")
            }
            guard ["y", "yes"].contains(answer.lowercased()) else { throw Failure("Nothing was erased.") }
        }
        try performAndReport(request, in: place)
    }
}

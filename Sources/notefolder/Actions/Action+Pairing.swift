import Basics
import FolderAPI
import Posix

extension Action {
    /// `pair`, `share`, `invite` and `accept`.
    func pair(_ command: Command) throws {
        let isJoining = command.name == .pair && invocation.operand(0) != nil
        for option in [Option.address, .relay, .guest]
        where command.name == .pair && !isJoining && invocation.has(option) {
            throw UsageError("\(option.name) goes with the CODE that the other machine shows.", in: command)
        }
        if invocation.has(.address) && invocation.has(.relay) {
            throw UsageError("--address and --relay are two ways to one machine. Give just one.", in: command)
        }
        if command.name == .invite && invocation.has(.readOnly) && invocation.operand(1) == nil {
            throw UsageError(
                "--read-only needs a PATH: a whole folder is always shared for editing.", in: command)
        }
        let place = try locate()
        let canAsk = Terminal.input.isTerminal && !invocation.has(.yes)
        switch try request(in: place) {
        case let request as PairRequest: try offer(request, in: place)
        case let request as ShareRequest: try offer(request, of: request.note, in: place)
        case let request as InviteRequest: try offer(request, of: request.note, to: request.name, in: place)
        case var request as JoinRequest:
            request.canAsk = canAsk
            if !wantsJSON { console.progress("Pairing…") }
            try join(request, in: place)
        case var request as AcceptRequest:
            if request.code.isEmpty { request.code = try askForCode(in: place, for: command) }
            request.canAsk = canAsk
            try join(request, in: place)
        default: preconditionFailure("not a command that pairs")
        }
    }

    private func offer<Asked: Request>(
        _ request: Asked, of note: Path? = nil, to invitee: Bytes? = nil, in place: Place
    ) throws
    where Asked.Reply == Pairing, Asked.Interim == Offer {
        let reply = try place.perform(request) { offer in
            try? report(offer, as: console.views.offer(offer, inviting: invitee, toGuest: note != nil))
        }
        try report(reply, sharing: note, in: place)
    }

    private func join<Asked: Request>(_ request: Asked, in place: Place) throws
    where Asked.Reply == Pairing, Asked.Interim == Question {
        let reply = try place.client.perform(
            request, agrees: { ["y", "yes"].contains(console.readAnswer()?.lowercased()) },
            interim: { askToMerge(place.folder, with: $0.name.printable) })
        try report(reply, sharing: nil, in: place)
    }

    private func report(_ reply: Pairing, sharing note: Path?, in place: Place) throws {
        let nextStep: Line = "To start syncing, run: notefolder watch \(place.folder.bytes.shellWord)"
        let lines = console.views.paired(reply, sharing: note, readOnly: invocation.has(.readOnly))
        try report(reply, as: lines + (reply.isWatching ? [] : [nextStep]))
    }

    private func askToMerge(_ folder: Path, with name: String) {
        console.complain(
            "This code is for a whole folder. \(name) would get every note in \(folder), with its history.")
        try? console.pose("Merge this folder with \(name)'s? [y/N]")
    }

    private func askForCode(in place: Place, for command: Command) throws -> String {
        let invitations = try place.perform(StatusRequest()).invitations
        guard !invitations.isEmpty else {
            throw Failure(
                "No invitation is waiting. With `notefolder watch` running here, have the other machine run "
                    + "`notefolder invite`.")
        }
        let senders = Wording.list(invitations.map(\.name.printable))
        guard let code = try console.ask("The code shown on \(senders):"), !code.isEmpty else {
            throw UsageError("`accept` needs the CODE that is shown on \(senders).", in: command)
        }
        return code
    }
}

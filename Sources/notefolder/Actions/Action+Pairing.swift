import Basics
import Posix

extension Action {
    /// `pair`, `share`, `invite` and `accept`.
    func pair(_ command: Command) throws {
        let isJoining = command.name == .pair && invocation.operand(0) != nil
        for option in [Option.address, .guest]
        where command.name == .pair && !isJoining && invocation.has(option) {
            throw UsageError("\(option.name) goes with the CODE that the other machine shows.", in: command)
        }
        if command.name == .invite && invocation.has(.readOnly) && invocation.operand(1) == nil {
            throw UsageError(
                "--read-only needs a NOTE: a whole folder is always shared for editing.", in: command)
        }
        let place = try locate()
        var request = try request(in: place)
        if command.name == .accept && request["code"] == .null {
            request["code"] = JSON(try askForCode(in: place, for: command))
        }
        if request["code"] != .null && Terminal.input.isTerminal && !invocation.has(.yes) {
            request["canAsk"] = true
        }
        if isJoining && !wantsJSON { console.progress("Pairing…") }
        let reply = try place.perform(request) {
            ["y", "yes"].contains(console.readAnswer()?.lowercased())
        } interim: { offer in
            if offer["question"] != .null { return askToMerge(place.folder, with: offer["name"].shown) }
            try? report(
                offer,
                as: console.views.offer(
                    offer, inviting: request["name"].bytes, toGuest: request["note"] != .null))
        }
        let nextStep: Line =
            "To start syncing, run: notefolder watch \(place.folder.bytes.shellWord)"
        try report(
            reply,
            as: console.views.reply(reply, to: request) + (reply["watching"] == false ? [nextStep] : []))
    }

    private func askToMerge(_ folder: Path, with name: String) {
        console.complain(
            "This code is for a whole folder. \(name) would get every note in \(folder), with its history.")
        try? console.pose("Merge this folder with \(name)'s? [y/N]")
    }

    private func askForCode(in place: Place, for command: Command) throws -> String {
        let invitations = try place.perform(["command": "status"])["invitations"].items
        guard !invitations.isEmpty else {
            throw Failure(
                "No invitation is waiting. With `notefolder watch` running here, have the other machine run "
                    + "`notefolder invite`.")
        }
        let senders = Wording.list(invitations.map { $0["name"].shown })
        guard let code = try console.ask("The code shown on \(senders):"), !code.isEmpty else {
            throw UsageError("`accept` needs the CODE that is shown on \(senders).", in: command)
        }
        return code
    }
}

import Basics
import FolderAPI
import SyncCore

extension Views {
    /// What matters most comes first, since a live view cuts off what does not fit.
    func status(_ reply: Status) -> [Line] {
        var held = [counted(reply.notes, "note")]
        if reply.attachments > 0 {
            held.append(counted(reply.attachments, "attachment"))
        }
        let name = reply.name.printable.isEmpty ? "" : " on \(reply.name.printable)"
        var lines = [Line(path: reply.folder, .bold) + "\(name): \(Wording.list(held))", activity(reply)]
        lines += safety(reply)
        lines += section("Needs attention", .yellow, attention(reply).map { [$0] })
        lines += section("Peers", .bold, peerRows(reply.peers))
        if reply.peers.isEmpty { lines += ["", "No machine is paired yet. Run `notefolder pair`."] }
        lines += section("Mailboxes", .bold, mailboxRows(reply.mailboxes))
        if !reply.relays.isEmpty { lines += [""] + reply.relays.map(relay) }
        lines += awaited(reply.awaited)
        lines += section(
            "Open in an editor", .bold,
            reply.editing.map { [Line(path: $0.path), Line(Wording.list($0.names.map(\.printable)), .cyan)] })
        lines += section("Transfers", .bold, reply.transfers.map(transfer))
        lines += unsynced(reply.unsynced)
        if reply.files == .notes, reply.unsynced.count > 0 {
            lines.append(
                "Only notes and attachments travel in this folder. `notefolder files all` syncs every kind.")
        }
        let recent = reply.recent.map {
            [Line(path: $0.path), Line($0.author, .cyan), Line(clock.age($0.time), .faint)]
        }
        return lines + section("Recent", .bold, recent)
    }

    /// A bar, the amounts and what is moving.
    func transfer(_ transfer: Transfer) -> [Line] {
        let total = max(transfer.total, 1)
        let done = min(max(transfer.done, 0), total)
        let filled = Int(Double(done) / Double(total) * 20)
        let bar = Line(String(repeating: "#", count: filled), .green) + .spaces(20 - filled)
        let amount =
            transfer.unit == .bytes
            ? "\(Wording.size(done)) of \(Wording.size(total))"
            : "\(grouped(done)) of \(counted(total, "note"))"
        return (drawsBars ? ["[" + bar + "]"] : []) + [Line(amount), Line(path: transfer.path)]
    }

    private func activity(_ reply: Status) -> Line {
        if reply.isPaused {
            return Line("Paused.", .yellow) + " Nothing travels until `notefolder resume`."
        }
        if reply.isWatching { return Line("Watching.", .green) }
        return Line("Not watching.", .yellow) + " Start with `notefolder watch`."
    }

    /// Whether the machine can be shut without leaving work behind on it.
    private func safety(_ reply: Status) -> [Line] {
        guard reply.onlyHere != nil || reply.peers.contains(where: \.isOwner) else { return [] }
        let only = reply.onlyHere ?? Status.OnlyHere()
        let changes = only.changes + reply.peers.filter(\.isOwner).reduce(0) { $0 + $1.unsent }
        guard changes == 0, only.files == 0 else {
            let rest = only.files > only.paths.count ? ["\(grouped(only.files - only.paths.count)) more"] : []
            let names = Wording.list(only.paths.map(\.description) + rest)
            let what =
                changes == 0 ? names : counted(changes, "change") + (names.isEmpty ? "" : ", in \(names)")
            return [Line("Only on this machine so far:", .yellow) + " \(what)."]
        }
        let elsewhere = reply.mailboxes.isEmpty ? "on another machine" : "in a mailbox or on another machine"
        // Saves that have not been read are not counted above.
        guard reply.isWatching, !reply.isRecording, reply.problems.isEmpty else {
            return ["Every change that is recorded is \(elsewhere) too."]
        }
        return [Line("Safe to close:", .green) + " every change is \(elsewhere) too."]
    }

    private func attention(_ reply: Status) -> [Line] {
        var lines: [Line] = reply.invitations.map {
            "\($0.name.printable) at \($0.address) invites you: `notefolder accept` or `notefolder decline`."
        }
        let open = reply.review
        if open > 0 { lines.append("\(counted(open, "item")) to review: `notefolder review`.") }
        return lines + reply.problems.map { Views.line(about: $0.path, saying: $0.message) }
    }

    private func awaited(_ machines: [Bytes]) -> [Line] {
        guard !machines.isEmpty else { return [] }
        let verb = machines.count == 1 ? "runs" : "run"
        return [
            "",
            "\(names(machines)) still \(verb) an older notefolder. Syncing goes on, but `review` and the better merges wait for the upgrade.",
        ]
    }

    private func unsynced(_ unsynced: Status.Unsynced) -> [Line] {
        let count = unsynced.count
        guard count > 0 else { return [] }
        let files = (unsynced.files ?? []).map { [Line(path: $0.path), Line($0.reason, .faint)] }
        if files.isEmpty {
            return ["", "\(counted(count, "file")) not synced. See `notefolder status --why`."]
        }
        let more: [[Line]] = count > files.count ? [["and \(grouped(count - files.count)) more"]] : []
        return section("Not synced", .bold, files + more)
    }
}

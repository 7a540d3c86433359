import Basics

extension Views {
    func peers(_ reply: JSON) -> [Line] {
        listing(
            ["NAME", "ID", "STATE", "ADDRESS"], peerRows(reply["peers"].items),
            orElse: "No machine is paired yet. Run `notefolder pair`.")
    }

    func peerRows(_ peers: [JSON]) -> [[Line]] {
        peers.map { peer in
            let isConnected = peer["connected"].isTrue
            let addresses = peer["address"] == .null ? peer["addresses"].items : [peer["address"]]
            return [
                Line(peer["name"], .cyan) + (peer["role"] == "guest" ? " (guest)" : ""),
                Line(peer["id"].shortID, .faint),
                isConnected ? Line("connected", .green) : Line("disconnected", .yellow),
                Line(addresses.prefix(2).map(\.shown).joined(separator: ", ")),
                isConnected ? "" : Line(peer["detail"], .faint),
            ]
        }
    }

    func nearby(_ reply: JSON) -> [Line] {
        let rows: [[Line]] = reply["machines"].items.map {
            [Line($0["name"], .cyan), Line($0["address"]), $0["paired"].isTrue ? "yes" : "no"]
        }
        return listing(
            ["NAME", "ADDRESS", "PAIRED"], rows,
            orElse:
                "No machine answered. Each must run `notefolder watch`, on a network that passes multicast.")
    }

    /// The code of `pair`, `share` or `invite`, and what to type on the other machine.
    func offer(_ offer: JSON, inviting invited: Bytes?, toGuest: Bool = false) -> [Line] {
        let code = offer["code"].shown
        let operands = toGuest ? code + " --guest" : code
        func command(_ words: String) -> Line { "  " + Line("notefolder \(words)", .bold) }
        var lines: [Line] = ["The code is " + Line(code, .green), ""]
        let addresses = offer["addresses"].items.prefix(4).compactMap(\.bytes)
        let direct = addresses.map { command("pair \(operands) --address \($0.shellWord)") }
        if let invited {
            lines += ["On \(invited.printable), run:", command("accept \(operands)")]
        } else if offer["discovery"] == false && !direct.isEmpty {
            lines += ["On the other machine, run:"] + direct
        } else {
            lines += ["On the other machine, run:", command("pair \(operands)")]
        }
        if offer["discovery"] != false && !direct.isEmpty {
            lines += ["or, if that does not find this machine:"] + direct
        }
        if invited == nil {
            lines.append("Add --folder ~/Notes if it has no notes folder yet, or has several.")
        }
        if toGuest { lines.append("If its notefolder is too old to know --guest, leave that out.") }
        let time = invited == nil ? "ten minutes" : "60 seconds"
        return lines + ["", "Good for one try within \(time). Waiting; Ctrl-C cancels."]
    }

    func synced(_ reply: JSON) -> [Line] {
        let missed: [Line] =
            reply["unreachable"].items.isEmpty ? [] : ["Could not reach \(names(reply["unreachable"]))."]
        return ["Level with \(names(reply["peers"]))."] + missed
    }

    func members(_ reply: JSON) -> [Line] {
        let access = ["owner": "owner", "write": "guest, may edit", "read": "guest, read-only"]
        let rows = reply["members"].items.map {
            [
                Line($0["name"], .cyan), Line($0["id"].shortID, .faint),
                Line(access[$0["access"].shown] ?? $0["access"].shown),
            ]
        }
        return listing(
            ["NAME", "ID", "ACCESS"], rows, orElse: "No other machine has \(reply["path"].shown).")
    }
}

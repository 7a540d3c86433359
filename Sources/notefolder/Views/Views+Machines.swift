import Basics
import FolderAPI

extension Views {
    func peers(_ reply: PeerList) -> [Line] {
        listing(
            ["NAME", "ID", "STATE", "ADDRESS"], peerRows(reply.peers),
            orElse: "No machine is paired yet. Run `notefolder pair`.")
    }

    func peerRows(_ peers: [PeerStatus]) -> [[Line]] {
        peers.map { peer in
            let isConnected = peer.isConnected
            let addresses = peer.address.map { [$0] } ?? peer.addresses ?? []
            let facts = [
                peer.unsent > 0 ? "lacks \(counted(peer.unsent, "change"))" : nil,
                isConnected ? nil : peer.lastSeen.map { "last seen \(clock.age($0))" },
                isConnected ? nil : peer.detail,
            ]
            return [
                Line(peer.name, .cyan)
                    + (peer.isOwner ? " (shares with you)" : peer.role == .guest ? " (guest)" : ""),
                Line(peer.id.shortID, .faint),
                isConnected ? Line("connected", .green) : Line("disconnected", .yellow),
                Line((peer.isRelayed ? "relayed by " : "") + addresses.prefix(2).joined(separator: ", ")),
                Line(facts.compactMap { $0 }.joined(separator: "; "), .faint),
            ]
        }
    }

    func relay(_ relay: RelayStatus) -> Line {
        let whose = relay.owner.map { "The relay of \($0.printable)" } ?? "The group's relay"
        let state =
            relay.isConnected
            ? Line("connected", .green) : Line("not connected", .yellow) + Line(" (\(relay.detail ?? ""))")
        return Line("\(whose), at \(relay.place): ") + state + "."
    }

    func nearby(_ reply: NearbyList) -> [Line] {
        let rows: [[Line]] = reply.machines.map {
            [Line($0.name, .cyan), Line($0.address), $0.isPaired ? "yes" : "no"]
        }
        return listing(
            ["NAME", "ADDRESS", "PAIRED"], rows,
            orElse:
                "No machine answered. Each must run `notefolder watch`, on a network that passes multicast.")
    }

    /// The code of `pair`, `share` or `invite`, and what to type on the other machine.
    func offer(_ offer: Offer, inviting invited: Bytes?, toGuest: Bool = false) -> [Line] {
        let code = offer.code
        let operands = toGuest ? code + " --guest" : code
        func command(_ words: String) -> Line { "  " + Line("notefolder \(words)", .bold) }
        var lines: [Line] = ["The code is " + Line(code, .green), ""]
        let addresses = offer.addresses.prefix(4).map { Bytes($0) }
        let direct = addresses.map { command("pair \(operands) --address \($0.shellWord)") }
        if let invited {
            lines += ["On \(invited.printable), run:", command("accept \(operands)")]
        } else if !offer.usesDiscovery && !direct.isEmpty {
            lines += ["On the other machine, run:"] + direct
        } else {
            lines += ["On the other machine, run:", command("pair \(operands)")]
        }
        if offer.usesDiscovery && !direct.isEmpty {
            lines += ["or, if that does not find this machine:"] + direct
        }
        if invited == nil, let relay = offer.relay {
            lines += [
                "or, from another network:", command("pair \(operands) --relay \(Bytes(relay).shellWord)"),
            ]
        }
        if invited == nil {
            lines.append("Add --folder ~/Notes if it has no notes folder yet, or has several.")
        }
        if toGuest { lines.append("If its notefolder is too old to know --guest, leave that out.") }
        let time = invited == nil ? "ten minutes" : "60 seconds"
        return lines + ["", "Good for one try within \(time). Waiting; Ctrl-C cancels."]
    }

    /// - Parameter note: The note or subfolder that this machine offered, unless it offered all.
    func paired(_ reply: Pairing, sharing note: Path?, readOnly: Bool) -> [Line] {
        let name = reply.name.printable
        if let note { return ["Shared \(note) with \(name)\(readOnly ? ", read-only" : "")."] }
        return reply.role == .guest
            ? ["\(name) shares with you. `notefolder list` shows what, under Shared/."]
            : ["Paired with \(name)."]
    }

    func synced(_ reply: SyncOutcome) -> [Line] {
        let missed: [Line] =
            reply.unreachable.isEmpty ? [] : ["Could not reach \(names(reply.unreachable))."]
        let level = reply.level + reply.mailboxes.filter { $0.problem == nil }.map(\.place)
        return ["In sync with \(names(level))."] + missed + complaints(reply.mailboxes)
    }

    func members(_ reply: MemberList) -> [Line] {
        let access: [MemberList.Access: String] = [
            .owner: "owner", .write: "guest, may edit", .read: "guest, read-only",
        ]
        let rows = reply.members.map {
            [
                Line($0.name, .cyan), Line($0.id.shortID, .faint),
                Line((access[$0.access] ?? "") + ($0.through.map { ", as part of \($0)/" } ?? "")),
            ]
        }
        return listing(
            ["NAME", "ID", "ACCESS"], rows, orElse: "No other machine has \(reply.path).")
    }
}

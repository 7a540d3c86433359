import Basics
import NoteStore
import SyncCore

extension Commands {
    /// The one peer with that name, or with an id that starts so.
    static func peer(named name: Bytes, among peers: [Peer]) throws -> Peer {
        let typed = name.asciiLowercased
        let ways: [(Machine) -> Bool] = [
            { $0.name == name }, { $0.name.asciiLowercased == typed },
            { typed.count >= 4 && $0.id.hasHexPrefix(typed) },
        ]
        let matches = ways.lazy.map { way in peers.filter { way($0.machine) } }.first { !$0.isEmpty } ?? []
        if matches.count == 1 { return matches[0] }
        guard matches.isEmpty else {
            let ids = matches.map { String($0.machine.id.description.prefix(8)) }.joined(separator: " or ")
            throw Failure(
                "Several machines are called \(name.printable). Give an id instead: \(ids). `notefolder peers` tells them apart."
            )
        }
        let near = peers.map(\.machine.name).sorted { $0.editDistance(to: name) < $1.editDistance(to: name) }
            .prefix(3).map(\.printable)
        let next =
            near.isEmpty
            ? "`notefolder peers` lists those that are paired."
            : "Did you mean \(near.joined(separator: " or "))?"
        throw Failure("There is no machine \(name.printable) here. \(next)")
    }

    func members(_ request: JSON) throws -> JSON {
        let entry = try note(request["note"])
        let own = context.machine
        var members = try ledger.audience(of: entry)
        if let share = ledger.roster.borrowed[entry.id] {
            members.append((own.id, own.name, share.isReadOnly ? "read" : "write"))
        } else {
            let machines = [own] + run.exchange.peers.filter { $0.role == .member }.map(\.machine)
            members = machines.map { ($0.id, $0.name, "owner") } + members
        }
        return [
            "path": JSON(entry.path),
            "members": .array(
                members.map { ["name": .string($0.name), "id": JSON($0.id), "access": JSON($0.access)] }),
        ]
    }

    func unshare(_ request: JSON) throws -> JSON {
        let entry = try note(request["note"])
        let loans = try ledger.loans(of: entry.id)
        guard !loans.isEmpty else {
            throw Failure(
                "You do not share \(entry.path) with anybody. `notefolder members` shows who has a note.")
        }
        let guests = Dictionary(loans.map { ($0.share.partner.id, $0.share.partner) }) { first, _ in first }
        let guest = try Commands.peer(
            named: request["name"].bytes ?? [], among: guests.values.map { Peer(machine: $0, role: .guest) }
        ).machine
        for loan in loans where loan.share.partner.id == guest.id {
            try ledger.add(.roster(.unshare(loan.share.id, context.signature)))
        }
        return ["path": JSON(entry.path), "name": .string(guest.name)]
    }

    /// Ends every tie with the machine: its membership, and the notes shared either way.
    func unpair(_ request: JSON) throws -> JSON {
        let machine = try Commands.peer(
            named: request["name"].bytes ?? [], among: run.exchange.peers.filter { $0.role != .removed }
        ).machine
        if case let grants = ledger.roster.standingGrants(of: machine.id), !grants.isEmpty {
            try ledger.add(.roster(.revoke(grants: grants, context.signature)))
        }
        for loan in ledger.roster.standingLoans where loan.share.partner.id == machine.id {
            try ledger.add(.roster(.unshare(loan.share.id, context.signature)))
        }
        for id in ledger.roster.borrowed.filter({ $0.value.partner.id == machine.id }).keys.sorted()
        where !ledger.roster.hasEnded(id) {
            try ledger.add(.roster(.unshare(id, context.signature)), from: .private)
        }
        return ["name": .string(machine.name), "id": JSON(machine.id)]
    }
}

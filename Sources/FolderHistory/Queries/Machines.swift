import Basics
import FolderAPI
import NoteStore
import SyncCore

extension MembersRequest: HistoryRequest {
    package func answer(from history: History) throws -> MemberList {
        let (ledger, entry) = (history.ledger, try history.finder.note(note))
        let own = ledger.context.machine
        var members = try ledger.audience(of: entry)
        if let share = ledger.roster.borrowed[entry.id] {
            members.append(
                MemberList.Member(name: own.name, id: own.id, access: share.isReadOnly ? .read : .write))
        } else {
            let machines = try [own] + ledger.peers().filter { $0.role == .member }.map(\.machine)
            members = machines.map { MemberList.Member(name: $0.name, id: $0.id, access: .owner) } + members
        }
        return MemberList { ($0.path, $0.members) = (entry.path, members) }
    }
}

extension UnshareRequest: HistoryRequest {
    package func answer(from history: History) throws -> Unsharing {
        let (ledger, entry) = (history.ledger, try history.finder.note(note))
        let loans = try ledger.loans(of: entry.id)
        guard !loans.isEmpty else {
            throw Failure(
                "You do not share \(entry.path) with anybody. `notefolder members` shows who has a note.")
        }
        let guests = Dictionary(loans.map { ($0.share.partner.id, $0.share.partner) }) { first, _ in first }
        let guest = try Finder.peer(
            named: name, among: guests.values.map { Peer(machine: $0, role: .guest) }
        ).machine
        for loan in loans where loan.share.partner.id == guest.id {
            try ledger.add(.roster(.unshare(loan.share.id, ledger.context.signature)))
        }
        return Unsharing { ($0.path, $0.name) = (entry.path, guest.name) }
    }
}

extension UnpairRequest: HistoryRequest {
    package func answer(from history: History) throws -> Unpairing {
        let (ledger, signature) = (history.ledger, history.ledger.context.signature)
        let machine = try Finder.peer(
            named: name, among: ledger.peers().filter { $0.role != .removed }
        ).machine
        if case let grants = ledger.roster.standingGrants(of: machine.id), !grants.isEmpty {
            try ledger.add(.roster(.revoke(grants: grants, signature)))
        }
        for loan in ledger.roster.standingLoans where loan.share.partner.id == machine.id {
            try ledger.add(.roster(.unshare(loan.share.id, signature)))
        }
        for id in ledger.roster.borrowed.filter({ $0.value.partner.id == machine.id }).keys.sorted()
        where !ledger.roster.hasEnded(id) {
            try ledger.add(.roster(.unshare(id, signature)), from: .private)
        }
        return Unpairing { ($0.name, $0.id) = (machine.name, machine.id) }
    }
}

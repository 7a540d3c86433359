import Basics
import FolderAPI
import NoteStore
import SyncCore

extension MembersRequest: HistoryRequest {
    package func answer(from history: History) throws -> MemberList {
        let (ledger, sharing) = (history.ledger, try Sharing(of: note, in: history))
        let own = ledger.context.machine
        var owners = try [own] + ledger.peers().filter { $0.role == .member }.map(\.machine)
        var guests = ledger.guests(of: sharing.own + sharing.outer.map(\.share))
        if let share = sharing.borrowed {
            owners = ledger.roster.carriers(of: share)
            guests = [
                MemberList.Member(name: own.name, id: own.id, access: share.isReadOnly ? .read : .write)
            ]
        }
        let members = owners.map {
            MemberList.Member(name: ledger.name(of: $0.id), id: $0.id, access: .owner)
        }
        for (index, guest) in guests.enumerated()
        where !sharing.own.contains(where: { $0.partner.id == guest.id }) {
            guests[index].through = sharing.outer.first { $0.guest == guest.id }.flatMap {
                ledger.borders.roots(of: $0).first
            }
        }
        return MemberList { ($0.path, $0.members) = (sharing.path, members + guests) }
    }
}

/// The shares that bear on a file or a subfolder.
private struct Sharing {
    let path: Path
    /// Those of this very note or subfolder, and those of the subfolders that hold it.
    let own: [Share]
    let outer: [GroupShare]
    /// The one through which this machine has it.
    let borrowed: Share?

    init(of named: Path, in history: History) throws {
        let (ledger, borders) = (history.ledger, history.ledger.borders)
        if try history.finder.isSubfolder(named) {
            (path, own, outer) = (
                named, borders.shares(at: named).map(\.share), borders.shares(around: named)
            )
            borrowed = borders.borrowed.first { $0.root.contains(named) }.flatMap {
                ledger.roster.borrowed[$0.share]
            }
        } else {
            let entry = try history.finder.file(named)
            (path, own, outer) = (
                entry.path, try ledger.loans(of: entry.id).map(\.share), borders.shares(holding: entry)
            )
            borrowed = ledger.borrowing(of: entry)
        }
    }
}

extension UnshareRequest: HistoryRequest {
    package func answer(from history: History) throws -> Unsharing {
        let (ledger, sharing) = (history.ledger, try Sharing(of: note, in: history))
        let shares = sharing.own + sharing.outer.map(\.share)
        guard !shares.isEmpty else {
            throw Failure(
                "You do not share \(sharing.path) with anybody. `notefolder members` shows who has it.")
        }
        let guests = Dictionary(shares.map { ($0.partner.id, $0.partner) }) { first, _ in first }
        let guest = try Finder.peer(
            named: name, among: guests.values.map { Peer(machine: $0, role: .guest) }
        ).machine
        let ending = sharing.own.filter { $0.partner.id == guest.id }
        let outer = sharing.outer.first { $0.guest == guest.id }.flatMap {
            ledger.borders.roots(of: $0).first
        }
        if ending.isEmpty, let outer {
            throw Failure(
                "\(guest.name.printable) has \(sharing.path) as part of \(outer)/. Move it out of there, or run "
                    + "`notefolder unshare \(outer.commandWord) \(guest.name.shellWord)`.")
        }
        for share in ending { try ledger.add(.roster(.unshare(share.id, ledger.context.signature))) }
        return Unsharing { ($0.path, $0.name, $0.through) = (sharing.path, guest.name, outer) }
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
        let roster = ledger.roster
        for share in roster.allLent where share.guest == machine.id && !roster.hasEnded(share.id) {
            try ledger.add(.roster(.unshare(share.id, signature)))
        }
        for (id, share) in roster.borrowed.sorted(by: { $0.key < $1.key })
        where !roster.hasEnded(id) && roster.carriers(of: share).contains(where: { $0.id == machine.id }) {
            try ledger.add(.roster(.unshare(id, signature)), from: .private)
        }
        return Unpairing { ($0.name, $0.id) = (machine.name, machine.id) }
    }
}

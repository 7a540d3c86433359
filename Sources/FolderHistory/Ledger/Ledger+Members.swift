import Basics
import NoteStore
import SyncCore

/// The machines that this one trusts, and its own place among them.
extension Ledger {
    /// Members, guests and owners of borrowed notes. A partner stays until it has heard that its share ended.
    package func peers() throws -> [Peer] {
        roster.peers(
            of: context.machine.id, partners: try shareEntries().compactMap { share(of: $0)?.partner })
    }

    /// The records that say who may read the folder, oldest first. They hold in any order.
    package func accessRecords() throws -> [Bytes] {
        var records: [Bytes] = []
        try forEachFolderRecord { row, record in if record.concernsAccess { records.append(row.bytes) } }
        return records
    }

    package func announceName() throws {
        let name = Names.machineName(from: context.machine.name)
        if roster.ownName(of: context.machine.id) != name { try add(.roster(.name(name, nextStamp))) }
    }

    /// - Parameters:
    ///   - note: The note that is lent, on the machine that offered it.
    ///   - isOnDisk: As for `freePath`.
    package func admit(_ newcomer: Machine, terms: Terms, note: ID?, isOnDisk: (Path) -> Bool) throws {
        let machine = Machine(key: newcomer.key, name: Names.machineName(from: newcomer.name))
        guard machine.id != context.machine.id else {
            throw Failure(
                "That is this very folder, or a copy of it with its key. Run `pair` in another folder.")
        }
        guard case .note(let id, let name, let isReadOnly) = terms else {
            // A clock that stands still must not repeat a grant that was withdrawn.
            var signature = context.signature
            while try !add(.roster(.grant(machine, signature))) { signature.timeMillis += 1 }
            return
        }
        guard roster.standingGrants(of: machine.id).isEmpty else {
            throw Failure(
                "\(machine.name.printable) is paired with this whole folder, and so has the note already.")
        }
        guard roster.borrowed[id] == nil, roster.loans[id] == nil, try entry(id: id) == nil else {
            throw Failure("That offer has been used. Run `notefolder share` again.")
        }
        let share = Share(id: id, partner: machine, isReadOnly: isReadOnly)
        if let note {
            for loan in try loans(of: note) where loan.share.partner.id == machine.id {
                try add(.roster(.unshare(loan.share.id, context.signature)))
            }
            try add(.roster(.share(share, note: note, context.signature)))
            try publish(.lent(share: id, version: entry(id: note).map(principal)?.node.version ?? .empty))
        } else {
            let scope = Scope(settings: context.settings, breadth: breadth)
            func isSynced(_ name: Bytes) -> Bool {
                Names.isNote(name) || (scope.exclusion(of: Path(name)) == nil && scope.mayBeText(Path(name)))
            }
            let fileName =
                Names.mayTravel(name) && isSynced(name) ? name : Names.made(from: name) + Bytes(".txt")
            let path = Path("Shared").appending(Names.made(from: machine.name)).appending(fileName)
            try add(.roster(.borrow(share, freePath(like: path, isOnDisk: isOnDisk))), from: .private)
        }
    }
}

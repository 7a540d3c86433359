import Basics
import NoteStore
import SyncCore

/// The machines that this one trusts, and its own place among them.
extension Ledger {
    /// Members, guests and owners of borrowed notes. A partner stays until it has heard that its share ended.
    package func peers() throws -> [Peer] {
        let apart = try shareEntries().filter { $0.accord == nil }.compactMap { share(of: $0)?.partner }
        let partners = apart + roster.carried.map(\.share.partner) + roster.partners(of: context.machine.id)
        return roster.peers(of: context.machine.id, partners: partners)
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
    ///   - subject: What is lent, on the machine that offered it.
    ///   - isOnDisk: As for `freePath`.
    package func admit(
        _ newcomer: Machine, terms: Terms, subject: GroupShare.Subject?, isOnDisk: (Path) -> Bool
    ) throws {
        let machine = Machine(key: newcomer.key, name: Names.machineName(from: newcomer.name))
        guard machine.id != context.machine.id else {
            throw Failure(
                "That is this very folder, or a copy of it with its key. Run `pair` in another folder.")
        }
        guard let (id, name, isReadOnly) = terms.share else {
            // A clock that stands still must not repeat a grant that was withdrawn.
            var signature = context.signature
            while try !add(.roster(.grant(machine, signature))) { signature.timeMillis += 1 }
            return
        }
        guard roster.standingGrants(of: machine.id).isEmpty else {
            throw Failure(
                "\(machine.name.printable) is paired with this whole folder, and so has all of it already.")
        }
        guard roster.borrowed[id] == nil, roster.lent(id) == nil, try entry(id: id) == nil else {
            throw Failure("That offer has been used. Run `notefolder share` again.")
        }
        let share = Share(id: id, partner: machine, isReadOnly: isReadOnly)
        switch subject {
        case .note(let note):
            for loan in try loans(of: note) where loan.share.partner.id == machine.id {
                try add(.roster(.unshare(loan.share.id, context.signature)))
            }
            try add(.roster(.share(share, note: note, context.signature)))
            try publish(.lent(share: id, version: entry(id: note).map(principal)?.node.version ?? .empty))
        case .directories(let directories):
            for former in roster.subfolders
            where former.guest == machine.id && former.directories.contains(where: directories.contains) {
                try add(.roster(.unshare(former.id, context.signature)))
            }
            try add(.roster(.sharing(.lend(share, directories: directories, context.signature))))
            try entrustToGroup(id)
        case nil where terms.isSubfolder:
            let wanted = Path("Shared").appending(Names.made(from: machine.name))
                .appending(Names.mayTravel(name) ? name : Names.made(from: name))
            let path = try freePath(like: wanted) { path in
                isOnDisk(path) || roster.shares.roots.values.contains(path)
            }
            try add(.roster(.sharing(.borrow(share, path, nextStamp))), from: .private)
        case nil:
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

    /// Lets every member carry a share that this machine made.
    package func entrustToGroup(_ share: ID) throws {
        try add(.roster(.sharing(.secret(share: share, ShareSecret(seed: context.secret, share: share)))))
    }

    /// The directories at a path, to be shared. One that has never held a file is made.
    package func subject(forSubfolderAt path: Path) throws -> GroupShare.Subject {
        _ = try directory(at: path)
        return .directories(tree.directories(at: path))
    }
}

import Basics
import FolderIO
import NoteStore
import SyncCore

/// What an offer grants, as the offering machine tells the joining one.
enum Terms: BinaryValue {
    /// A machine that cannot read the folder's history cannot read these terms either, and says so.
    case folder(historyFormat: Format)
    case note(share: ID, name: Bytes, isReadOnly: Bool)

    func write(to writer: inout ByteWriter) {
        switch self {
        case .folder(let format): writer.byte(format == .first ? 0 : 2)
        case .note(let share, let name, let isReadOnly):
            writer.byte(1)
            writer.id(share)
            writer.blob(name)
            writer.flag(isReadOnly)
        }
    }

    init(from reader: inout ByteReader) throws {
        self =
            switch try reader.byte() {
            case 0: .folder(historyFormat: .first)
            case 1:
                try .note(
                    share: reader.id(), name: reader.blob(atMost: Limits.nameBytes), isReadOnly: reader.flag()
                )
            case 2: .folder(historyFormat: .current)
            default: throw MalformedData("the terms are unknown")
            }
    }
}

/// The machine's own place in the roster, and a copy of the roster that outlives `history.db`: without it,
/// a machine that lost its history would not know whom to ask for it.
extension Ledger {
    private static let membersFormat: UInt8 = 1

    /// Brings the store in line with the key that the folder now runs under. For before a ledger is made.
    static func adoptIdentity(in context: Context) throws {
        let (store, id) = (context.store, context.machine.id)
        let former = try store.value(for: "machine")
        guard former != id.bytes else { return }
        let ledger = try Ledger(context: context)
        if former == nil { try ledger.restoreMembers() } else { try ledger.forgetPeers() }
        try store.setValue(id.bytes, for: "machine")
    }

    func announceName() throws {
        let name = Names.machineName(from: context.machine.name)
        if roster.ownName(of: context.machine.id) != name { try add(.roster(.name(name, nextStamp))) }
    }

    /// - Parameter note: The note that is lent, on the machine that offered it.
    func admit(_ newcomer: Machine, terms: Terms, note: ID?) throws {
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
            justLent[id] = try entry(id: note).map(principal)?.node.version
        } else {
            let fileName =
                Names.mayTravel(name) && Names.isNote(name) ? name : Names.made(from: name) + Bytes(".txt")
            let path = Path("Shared").appending(Names.made(from: machine.name)).appending(fileName)
            try add(.roster(.borrow(share, freePath(like: path))), from: .private)
        }
    }

    /// The standing loans of the note, and of any that it was joined with.
    func loans(of note: ID) throws -> [Roster.Loan] {
        try roster.standingLoans.filter { try entry(id: $0.note).map(principal)?.id == note }
    }

    /// The other people who have the note: its guests, or its owner.
    func audience(of entry: Entry) throws -> [(id: ID, name: Bytes, access: String)] {
        if let owner = roster.borrowed[entry.id]?.partner.id { return [(owner, name(of: owner), "owner")] }
        return try loans(of: entry.id).map(\.share).map {
            ($0.partner.id, name(of: $0.partner.id), $0.isReadOnly ? "read" : "write")
        }
    }

    /// `path`, or the first numbered form of it that neither a file nor a note has.
    func freePath(like path: Path) throws -> Path {
        var (candidate, number) = (path, 1)
        while try (try? context.disk.status(of: candidate)) != nil
            || !claimants(of: candidate).isEmpty
        {
            number += 1
            candidate = Names.suffixed(path, with: String(number))
        }
        return candidate
    }

    func saveMembers() throws {
        var records: [(bytes: Bytes, isPrivate: Bool)] = []
        try forEachFolderRecord { row, record in
            guard case .roster(var event) = record else { return }
            if case .borrow(let share, _) = event, let path = try entry(id: share.id)?.wanted {
                event = .borrow(share, path)
            }
            records.append((Record.roster(event).encoded(), row.isPrivate))
        }
        records += reviews.holding.map { (Record.review(.guess($0.guess)).encoded(), false) }
        var writer = ByteWriter()
        writer.byte(Ledger.membersFormat)
        writer.id(context.machine.id)
        writer.list(records) {
            $0.blob($1.bytes)
            $0.flag($1.isPrivate)
        }
        guard (try? context.disk.read(Layout.members, atMost: Limits.messageBytes).bytes) != writer.bytes
        else { return }
        let temporary = Layout.temporaries.appending(Layout.members.name)
        try? context.disk.remove(temporary)
        _ = try context.disk.create(temporary, holding: writer.bytes, like: nil, modifiedNanos: nil)
        try context.disk.sync(temporary)
        try context.disk.move(temporary, to: Layout.members, replacing: true)
        try context.disk.sync(Layout.home)
    }

    private func restoreMembers() throws {
        guard let bytes = try? context.disk.read(Layout.members, atMost: Limits.messageBytes).bytes else {
            return
        }
        var reader = ByteReader(bytes)
        guard (try? reader.byte()) == Ledger.membersFormat, (try? reader.id()) == context.machine.id else {
            return
        }
        guard let records = try? reader.list({ (try Record(decoding: $0.blob()), try $0.flag()) }) else {
            return context.reporter.report(
                .problem, "The list of paired machines is damaged too. Run `notefolder pair` again.")
        }
        for (record, isPrivate) in records {
            if case .roster(.borrow) = record, !isPrivate { continue }
            switch record {
            case .roster, .review: try add(record, from: isPrivate ? .private : .own)
            case .node, .directory: break
            }
        }
    }

    /// A copy without its key keeps the notes and their history, and trusts nobody.
    private func forgetPeers() throws {
        var positions: [Int] = []
        try forEachFolderRecord { row, record in
            if case .roster(.name) = record { return }
            if case .roster = record { positions.append(row.position) }
        }
        for position in positions { try store.removeRecord(at: position) }
        for entry in try entries(store.entries(marked: .tied)) { try remove(entry) }
        for number in try store.peerNumbers() { try store.forgetProgress(ofPeer: number) }
    }
}

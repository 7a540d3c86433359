import Basics

/// Who belongs to the folder, what they are called, and which notes are lent to or borrowed from whom.
package struct Roster: Sendable {
    /// A note that a member lends to a guest.
    package struct Loan: Sendable {
        package let share: Share
        package let note: ID
        /// The one machine that talks to the guest.
        package let host: ID
    }

    private var grants: [ID: Machine] = [:]
    private var revoked: Set<ID> = []
    /// Ended ones included.
    package private(set) var recoveryGrants: [RecoveryGrant] = []
    /// What each machine calls itself, at its latest stamp.
    private var ownNames: [ID: (stamp: Stamp, record: ID, name: Bytes)] = [:]
    /// Names as they were heard at pairing.
    private var heardNames: [ID: Bytes] = [:]
    private var ended: Set<ID> = []
    /// By `RelayChoice.owner`.
    private var relays: [ID?: Register<RelayChoice>] = [:]
    private var formats: [ID: Format] = [:]
    private var firstFiles: FileChoice?
    package private(set) var fileChoices: Register<FileChoice> = Register()
    /// By share id, ended ones included.
    package private(set) var loans: [ID: Loan] = [:]
    /// By share id, ended ones included.
    package private(set) var borrowed: [ID: Share] = [:]

    package init() {}

    package mutating func apply(_ event: RosterEvent, record: ID) {
        switch event {
        case .grant(let machine, _):
            grants[record] = machine
            heardNames[machine.id] = machine.name
        case .revoke(let grants, _): revoked.formUnion(grants)
        case .recovery(let grant): recoveryGrants.append(grant)
        case .name(let name, let stamp):
            let author = stamp.signature.author
            if let held = ownNames[author], (held.stamp.clock, held.record) > (stamp.clock, record) { return }
            ownNames[author] = (stamp, record, name)
        case .share(let share, let note, let signature):
            guard loans[share.id] == nil, borrowed[share.id] == nil else { return }
            loans[share.id] = Loan(share: share, note: note, host: signature.author)
            heardNames[share.partner.id] = share.partner.name
        case .unshare(let id, _): ended.insert(id)
        case .relay(let edition):
            relays[edition.value.owner, default: Register()].apply(edition, record: record)
        case .format(let format, let machine): formats[machine] = max(self.format(of: machine), format)
        case .firstFiles(let choice): firstFiles = firstFiles == .notes ? .notes : choice
        case .files(let edition): fileChoices.apply(edition, record: record)
        case .borrow(let share, _):
            borrowed[share.id] = share
            heardNames[share.partner.id] = share.partner.name
        }
    }

    package func name(of machine: ID) -> Bytes {
        ownName(of: machine) ?? heardNames[machine] ?? Bytes(String(machine.description.prefix(8)))
    }

    package func ownName(of machine: ID) -> Bytes? {
        ownNames[machine]?.name
    }

    /// Nil until this version has run on the folder. A folder that joins never widens what an older group syncs.
    package var files: FileChoice? { fileChoices.winner?.value ?? firstFiles }

    package var hasMembers: Bool { grants.keys.contains { !revoked.contains($0) } }

    package func format(of machine: ID) -> Format {
        formats[machine] ?? .first
    }

    /// The members that have yet to show that they can work in the current format, by id.
    package func awaited(by own: ID) -> [ID] {
        Set(grants.filter { !revoked.contains($0.key) }.values.map(\.id))
            .filter { $0 != own && format(of: $0) < .current }.sorted()
    }

    /// The format that the group works in. A folder on its own keeps to the first, so that it can join any group.
    package func groupFormat(of own: ID) -> Format {
        hasMembers && awaited(by: own).isEmpty ? .current : .first
    }

    /// The records that let `machine` in.
    package func standingGrants(of machine: ID) -> [ID] {
        grants.filter { $0.value.id == machine && !revoked.contains($0.key) }.keys.sorted()
    }

    /// The records that once let `machine` in.
    package func revokedGrants(of machine: ID) -> [ID] {
        grants.filter { $0.value.id == machine && revoked.contains($0.key) }.keys.sorted()
    }

    /// A recovery key ends for good when the machine that made it is removed.
    package func stands(_ grant: RecoveryGrant) -> Bool {
        revokedGrants(of: grant.maker.author).allSatisfy(grant.formerRemovals.contains)
    }

    package func hasEnded(_ share: ID) -> Bool {
        ended.contains(share)
    }

    /// The loans that stand, in a fixed order.
    package var standingLoans: [Loan] {
        loans.values.filter { !hasEnded($0.share.id) }.sorted { $0.share.id < $1.share.id }
    }

    /// The choices of an owner's relay, or for nil of the group's.
    package func relayChoices(of owner: ID?) -> Register<RelayChoice> {
        relays[owner] ?? Register()
    }

    /// A relay of an owner counts for as long as a share of that owner stands.
    package func relayPlan(of own: ID) -> RelayPlan {
        var plan = RelayPlan(
            group: relayChoices(of: nil).winner?.value.address ?? [],
            guests: Set(standingLoans.filter { $0.host == own }.map(\.share.partner.id)))
        for share in borrowed.values where !hasEnded(share.id) {
            plan.owners[share.partner.id] = relayChoices(of: share.partner.id).winner?.value.address ?? []
        }
        return plan
    }

    /// Every other machine that is or was a member, and the `partners` of shares, by name.
    package func peers(of own: ID, partners: [Machine]) -> [Peer] {
        var found: [ID: Peer] = [:]
        func add(_ machines: some Sequence<Machine>, as role: Peer.Role) {
            for machine in machines where machine.id != own {
                found[machine.id] = Peer(
                    machine: Machine(key: machine.key, name: name(of: machine.id)), role: role)
            }
        }
        add(grants.values, as: .removed)
        add(partners, as: .guest)
        add(grants.filter { !revoked.contains($0.key) }.values, as: .member)
        return found.values.sorted {
            (Path($0.machine.name), $0.machine.id) < (Path($1.machine.name), $1.machine.id)
        }
    }
}

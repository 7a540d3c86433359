import Basics

/// Who belongs to the folder, what they are called, and which notes are lent to or borrowed from whom.
package struct Roster: Sendable {
    /// A note that a member lends to a guest.
    package struct Loan: Sendable {
        package let share: Share
        package let note: ID
        package let signature: Signature

        /// The machine that made it. Until the share has a secret, it alone talks to the guest.
        package var host: ID { signature.author }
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
    /// Who has signed the end of each share. A guest's own name there says that it has heard.
    private var enders: [ID: Set<ID>] = [:]
    /// By `RelayChoice.owner`.
    private var relays: [ID?: Register<RelayChoice>] = [:]
    private var formats: [ID: Format] = [:]
    private var firstFiles: FileChoice?
    package private(set) var fileChoices: Register<FileChoice> = Register()
    /// By share id, ended ones included.
    package private(set) var loans: [ID: Loan] = [:]
    /// By share id, ended ones included.
    package private(set) var borrowed: [ID: Share] = [:]

    package private(set) var shares: ShareBook = ShareBook()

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
            loans[share.id] = Loan(share: share, note: note, signature: signature)
            heardNames[share.partner.id] = share.partner.name
        case .unshare(let id, let signature):
            ended.insert(id)
            enders[id, default: []].insert(signature.author)
        case .sharing(let event):
            shares.apply(event)
            switch event {
            case .lend(let share, _, _): heardNames[share.partner.id] = share.partner.name
            case .borrow(let share, _, _):
                (borrowed[share.id], heardNames[share.partner.id]) = (share, share.partner.name)
            case .carriers(let id, let list):
                for machine in borrowed[id].map({ list.machines(with: $0.partner) }) ?? [] {
                    heardNames[machine.id] = heardNames[machine.id] ?? machine.name
                }
            case .secret, .arrival: break
            }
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

    /// A share of a subfolder, or of a note. It may have ended.
    package func lent(_ id: ID) -> GroupShare? {
        shares.subfolders[id]
            ?? loans[id].map { GroupShare(share: $0.share, subject: .note($0.note), signature: $0.signature) }
    }

    /// Every share that was ever made in this group, in a fixed order.
    package var allLent: [GroupShare] {
        (Array(loans.keys) + shares.subfolders.keys).sorted().compactMap(lent)
    }

    /// The shared subfolders that stand, in a fixed order.
    package var subfolders: [GroupShare] {
        shares.subfolders.values.filter { !hasEnded($0.id) }.sorted { $0.id < $1.id }
    }

    /// The shares that any member carries, in a fixed order. One that has ended stays until its guest has heard.
    package var carried: [GroupShare] {
        shares.secrets.keys.sorted().compactMap(lent).filter { enders[$0.id]?.contains($0.guest) != true }
    }

    /// Whether the machine is or was the guest of a share here, and is no member.
    package func isGuest(_ machine: ID) -> Bool {
        (shares.subfolders.values.contains { $0.guest == machine }
            || loans.values.contains { $0.share.partner.id == machine })
            && standingGrants(of: machine).isEmpty
    }

    /// What a guest is told of this group. A member of format 1 carries nothing for others, and is left out.
    package var carrierList: CarrierList {
        CarrierList(
            standing: grants.filter { !revoked.contains($0.key) && format(of: $0.value.id) > .first },
            revoked: grants.filter { revoked.contains($0.key) }.mapValues(\.id))
    }

    /// The machines that may carry a borrowed share to this one.
    package func carriers(of share: Share) -> [Machine] {
        shares.carriers[share.id]?.machines(with: share.partner) ?? [share.partner]
    }

    /// Whether the machine carries a standing share to this one.
    package func isOwner(_ machine: ID) -> Bool {
        borrowed.values.contains { !hasEnded($0.id) && carriers(of: $0).contains { $0.id == machine } }
    }

    /// The machines that this one talks to about shares which stand.
    package func partners(of own: ID) -> [Machine] {
        standingLoans.filter { $0.host == own }.map(\.share.partner)
            + carried.filter { !hasEnded($0.id) }.map(\.share.partner)
            + borrowed.values.filter { !hasEnded($0.id) }.flatMap(carriers)
    }

    /// The machines that call themselves so.
    package func machines(named name: Bytes) -> [ID] {
        ownNames.filter { $0.value.name == name }.keys.sorted()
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
        plan.guests.formUnion(carried.filter { !hasEnded($0.id) }.map(\.guest))
        for share in borrowed.values where !hasEnded(share.id) {
            // One that has named no relay yet is sought at that of the others.
            let owners = carriers(of: share).map(\.id)
            let named = (owners + [share.partner.id]).compactMap { relayChoices(of: $0).winner }
            let latest = named.max { $0.stamp.clock < $1.stamp.clock }
            for owner in owners {
                plan.owners[owner] = (relayChoices(of: owner).winner ?? latest)?.value.address ?? []
            }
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
        for share in carried where found[share.guest]?.role == .guest { found[share.guest]?.isCarried = true }
        for share in borrowed.values where shares.carriers[share.id] != nil && !hasEnded(share.id) {
            for machine in carriers(of: share) { found[machine.id]?.isCarrier = true }
        }
        return found.values.sorted {
            (Path($0.machine.name), $0.machine.id) < (Path($1.machine.name), $1.machine.id)
        }
    }
}

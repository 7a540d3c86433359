import Basics
import FolderHistory
import MailboxCore
import SyncCore

/// Takes in keyrings: who has been let in or shut out, and the keys that go with that.
final class Admissions {
    private struct Opened {
        let holding: Holding
        let keyring: Keyring
        let writerKey: Bytes
    }

    private let station: Station
    private var opened: [Opened] = []

    private var ledger: Ledger { station.ledger }

    init(station: Station) {
        self.station = station
    }

    /// Whether another member has said that this machine was removed, and it has not been paired since.
    var isShutOut: Bool {
        let (roster, own) = (ledger.roster, station.context.machine.id)
        let grants = roster.standingGrants(of: own) + roster.revokedGrants(of: own)
        return station.state.removalNotices.contains(Keyring.notice(ofRevoked: grants))
    }

    func beginRound() {
        opened = []
    }

    func open(_ parcel: Parcel, stamp: UInt64?) throws(Parcel.Flaw) {
        let signer = station.circle.signer(of: parcel.name)
        if let signer { try parcel.checkSignature(by: signer) }
        let opening: Keyring.Opening
        do {
            opening = try Keyring.open(parcel, as: station.key)
        } catch {
            guard let recoveryKey = station.recoveryKey else { throw error }
            opening = try Keyring.open(parcel, as: recoveryKey)
        }
        switch opening {
        case .keyring(let keyring, let writerKey):
            var holding = Holding(name: parcel.name, size: parcel.bytes.count, stamp: stamp, check: .sound)
            holding.digest = keyring.digest
            opened.append(Opened(holding: holding, keyring: keyring, writerKey: writerKey))
        case .removed(let notice):
            if signer != nil { station.state.removalNotices.insert(notice) }
            throw .locked
        }
    }

    /// Acts on the keyrings that have been opened. Returns whether there were any to believe.
    func adopt() throws -> Bool {
        if let recoveryKey = station.recoveryKey, !station.isProved { try recover(with: recoveryKey) }
        let believed = opened.filter(isBelieved)
        opened.removeAll(where: isBelieved)
        // Removals come first, so that a removed machine's keyring cannot let anybody in.
        for found in believed { try addRecords(of: found, onlyRemovals: true) }
        for found in believed where isBelieved(found) {
            try addRecords(of: found, onlyRemovals: false)
            station.learn(found.keyring.keys)
            station.state.vouched.formUnion(found.keyring.vouched)
            station.hold(found.holding)
        }
        return !believed.isEmpty
    }

    private func isBelieved(_ found: Opened) -> Bool {
        station.circle.signer(of: found.holding.name) != nil
    }

    private func addRecords(of found: Opened, onlyRemovals: Bool) throws {
        for bytes in found.keyring.records {
            guard let record = try? Record(decoding: bytes), record.concernsAccess else { continue }
            let isRemoval = if case .roster(.revoke) = record { true } else { false }
            if isRemoval || !onlyRemovals { try ledger.add(record, from: .relayed, received: bytes) }
        }
    }

    private func recover(with recoveryKey: SigningKey) throws {
        let first = Circle.firstBelieved(
            among: opened.map { ($0.keyring, $0.writerKey) }, recoveryKey: recoveryKey.publicKey)
        guard !first.isEmpty else {
            throw StorageFault(
                "Nothing there opens with that recovery key. Check the place, and use a key whose machine has not been unpaired."
            )
        }
        for index in first { try addRecords(of: opened[index], onlyRemovals: false) }
        // A machine that was never paired has no grant.
        let writers = first.map { Machine(key: opened[$0].writerKey, name: []) }
        for machine in writers + [station.context.machine] where machine.key != recoveryKey.publicKey {
            let roster = ledger.roster
            guard roster.standingGrants(of: machine.id).isEmpty else { continue }
            let name = Names.machineName(from: ledger.name(of: machine.id))
            try ledger.add(.roster(.grant(Machine(key: machine.key, name: name), station.context.signature)))
        }
        station.isProved = true
    }
}

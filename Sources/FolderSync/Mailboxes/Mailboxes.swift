import Basics
import FolderAPI
import FolderHistory
import MailboxCore
import NoteStore
import SyncCore

/// The mailboxes that a machine uses, and the key that it writes to them with.
package struct MailboxAccess: Sendable {
    package let key: SigningKey
    package var places: [Bytes] = []
    /// If not, a mailbox is left alone until `hurry`.
    package var polls: Bool = true
    package var isPaused: Bool = false

    package init(key: SigningKey) {
        self.key = key
    }
}

/// Syncs through storage that is trusted with nothing. docs/mailbox-format.md has the format, and why it is safe.
///
/// Like the exchange it has no socket and no disk: operations leave through the outbox, once all that they tell of is
/// committed, and their results come back through `receive`.
package final class Mailboxes: LedgerFollower {
    private let ledger: Ledger
    private let store: any PeerStore
    private let outbox: Outbox
    private let transfers: Transfers
    private let files: any LocalFiles
    private let storage: any AttachmentStorage
    private var boxes: [Mailbox] = []

    package init(
        ledger: Ledger, store: any PeerStore, outbox: Outbox, transfers: Transfers, files: any LocalFiles,
        storage: any AttachmentStorage
    ) {
        (self.ledger, self.store, self.outbox) = (ledger, store, outbox)
        (self.transfers, self.files, self.storage) = (transfers, files, storage)
        ledger.addFollower(self)
    }

    package var nextDeadline: Int64? { boxes.compactMap(\.nextDeadline).min() }
    package var isCatchingUp: Bool { boxes.contains(where: \.collector.isCatchingUp) }
    /// Whether some mailbox that was hurried has neither become level nor failed.
    package var isBusy: Bool { boxes.contains(where: \.isUrgent) }

    package func adopt(_ access: MailboxAccess) throws {
        for box in boxes where !access.places.contains(box.place) { try box.close() }
        boxes = try access.places.map { place in
            if let box = box(at: place) { return box }
            let station = try Station(
                place: place, key: access.key, ledger: ledger, store: store, compressor: outbox.compressor)
            return Mailbox(
                place: place, station: station, outbox: outbox, transfers: transfers, files: files,
                storage: storage)
        }
        for box in boxes { box.mode = (access.polls, access.isPaused) }
        try ledger.note(usesMailbox: !boxes.isEmpty)
    }

    /// Has one mailbox, or all, brought level at once.
    package func hurry(_ place: Bytes? = nil) {
        for box in boxes where place ?? box.place == box.place { box.hurry() }
    }

    /// As `hurry`, for a place that a person has just named.
    package func confirm(_ place: Bytes) {
        box(at: place)?.confirm()
        hurry(place)
    }

    /// As `hurry`, for a machine that the mailbox's group does not know yet.
    package func recover(from place: Bytes, with code: RecoveryCode) {
        guard let box = box(at: place) else { return }
        box.confirm()
        (box.station.recoveryKey, box.station.mayFill, box.collector.isForcing) = (
            code.key, false, true
        )
        box.hurry()
    }

    /// Whether, since `confirm` or `recover`, the place has taken this machine's keyring or let it in.
    package func isProved(_ place: Bytes) -> Bool {
        box(at: place).map { $0.station.isProved } ?? false
    }

    /// Whether something that could not be read has been done without.
    package func hasForgone(at place: Bytes) -> Bool {
        box(at: place)?.collector.hasForgone ?? false
    }

    package func knows(_ code: RecoveryCode) -> Bool {
        ledger.roster.recoveryGrants.contains { $0.key == code.key.publicKey }
    }

    /// Lets whoever has the code read the group's mailboxes, for as long as this machine is a member.
    package func grantRecovery(to code: RecoveryCode) throws {
        let (own, key) = (ledger.context.machine.id, code.key)
        var grant = RecoveryGrant(
            key: key.publicKey, maker: ledger.context.signature,
            formerRemovals: ledger.roster.revokedGrants(of: own),
            members: try [own] + ledger.peers().filter { $0.role == .member }.map(\.machine.id))
        grant.proof = key.signature(of: grant.statement)
        try ledger.add(.roster(.recovery(grant)))
    }

    package func list() throws -> MailboxList {
        try MailboxList {
            $0.mailboxes = try boxes.map { try $0.status() }
            $0.recoveryKeys = ledger.roster.recoveryGrants.filter(ledger.roster.stands).map {
                ledger.author(of: $0.maker)
            }
        }
    }

    /// How much of the log is in some mailbox.
    package var postedPosition: Int? { boxes.map(\.station.state.safePosition).max() }

    /// The same two for a folder that is not running.
    package static func resting(_ places: [Bytes], of machine: ID, in store: any PeerStore) throws -> (
        mailboxes: [MailboxStatus], postedPosition: Int?
    ) {
        let states = try places.map {
            try Station.state(for: Station.storeKey(place: $0, machine: machine), in: store)
        }
        return try (
            zip(places, states).map { try MailboxStatus(place: $0, state: $1, store: store) },
            states.map(\.safePosition).max()
        )
    }

    package func receive(_ result: StorageResult, for ticket: UInt64) {
        for box in boxes { box.receive(result, for: ticket) }
    }

    package func work(isScanning: Bool) throws {
        for box in boxes { try box.work(isScanning: isScanning) }
    }

    /// For the end of a turn. Returns whether that calls for another.
    package func relax(isSettled: Bool) -> Bool {
        boxes.map { $0.relax(isSettled: isSettled) }.contains(true)
    }

    /// For before each commit.
    package func save(isFinal: Bool = false) throws {
        for box in boxes { try box.save(isFinal: isFinal) }
    }

    package func follow(_ change: LedgerChange) {
        for box in boxes {
            if case .purged = change { box.station.state.hasNewPurge = true }
            box.shelf.follow(change)
        }
    }

    private func box(at place: Bytes) -> Mailbox? {
        boxes.first { $0.place == place }
    }
}

extension MailboxState {
    /// A mailbox with a problem may have lost what it was given.
    fileprivate var safePosition: Int { problem == nil ? postedPosition : 0 }
}

extension MailboxStatus {
    init(place: Bytes, state: MailboxState, store: any PeerStore) throws {
        self.init()
        let later = try store.countRecords(after: state.postedPosition, forPeer: .zero)
        let collected = state.covered.subtracting(RangeSet(0..<state.postedPosition + 1))
        (self.place, problem, unsentFiles) = (place, state.problem, state.unsentFiles)
        lastReached = state.reachedMillis.map(Timestamp.init(wallMillis:))
        unsent = max(0, later - collected.ranges.reduce(0) { $0 + $1.count })
        (objects, bytes) = (state.holdings.count, state.holdings.reduce(0) { $0 + $1.size })
    }
}

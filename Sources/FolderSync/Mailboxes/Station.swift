import Basics
import FolderHistory
import MailboxCore
import NoteStore
import SyncCore

/// An operation on a mailbox, with what to do once it has succeeded.
struct Errand {
    let operation: StorageOperation
    let then: (StorageAnswer) throws -> Void

    init(_ operation: StorageOperation, then: @escaping (StorageAnswer) throws -> Void) {
        (self.operation, self.then) = (operation, then)
    }

    /// Fetches an object of the log shelf. `then` gets nil if it is not there.
    static func read(_ name: ObjectName, then: @escaping (Bytes?) throws -> Void) -> Errand {
        Errand(.get(.log, name: name.text)) { try then($0.content) }
    }
}

extension StorageAnswer {
    var content: Bytes? { if case .content(let bytes) = self { bytes } else { nil } }
    var listing: [StoredObject]? { if case .listing(let objects) = self { objects } else { nil } }
    var stamp: UInt64? { if case .done(let stamp) = self { stamp } else { nil } }
}

/// This machine's end of one mailbox: what the parts that work on it share.
final class Station {
    let ledger: Ledger
    let store: any PeerStore
    let compressor: Compressor
    let key: SigningKey
    /// Set while this machine is being let in by a recovery key.
    var recoveryKey: SigningKey?
    /// Whether a person has just said that the place may be filled though it is empty.
    var mayFill: Bool = false
    /// See `Mailboxes.isProved`.
    var isProved: Bool = false
    var state: MailboxState
    /// The log shelf, as of this round.
    var listing: [ObjectName: StoredObject] = [:]
    /// For the next segment to carry.
    var complaints: Set<ID> = []
    /// Damaged objects that nobody needs.
    var litter: Set<ObjectName> = []
    /// Gaps that a person has chosen to do without. An empty segment over each lets other readers past.
    var gaps: [Span] = []
    /// Whether a segment of ours waits for an earlier one that the mailbox lost, and that a power cut made us forget. Our next
    /// takes that one's count, so it is posted even if it is empty.
    var owesSegment: Bool = false

    private let storeKey: String
    private var stored: MailboxState
    private var complained: Set<ID> = []
    private var learnedKeys: Set<ContentKey>
    private var lastCircle: (logEnd: Int, circle: Circle)?

    init(place: Bytes, key: SigningKey, ledger: Ledger, store: any PeerStore, compressor: Compressor) throws {
        (self.key, self.ledger, self.store, self.compressor) = (key, ledger, store, compressor)
        storeKey = Station.storeKey(place: place, machine: ledger.context.machine.id)
        stored = try Station.state(for: storeKey, in: store)
        state = stored
        var reader = ByteReader(key.derived(for: "state").open(stored.sealedKeys, context: []) ?? [0])
        learnedKeys = Set((try? reader.takeList()) ?? [])
    }

    /// A copy of the folder that has become another machine starts afresh.
    static func storeKey(place: Bytes, machine: ID) -> String {
        "mailbox \(ID(hashing: machine.bytes + place))"
    }

    static func state(for storeKey: String, in store: any PeerStore) throws -> MailboxState {
        try store.value(for: storeKey).flatMap { try? MailboxState(decoding: $0) } ?? MailboxState()
    }

    var context: Context { ledger.context }
    var hasChanged: Bool { state != stored }

    func save() throws {
        guard hasChanged else { return }
        try store.setValue(state.encoded(), for: storeKey)
        stored = state
    }

    func forget() throws {
        try store.setValue(nil, for: storeKey)
    }

    var circle: Circle {
        if let lastCircle, lastCircle.logEnd == ledger.end.position { return lastCircle.circle }
        let circle = Circle(roster: ledger.roster, own: context.machine)
        lastCircle = (ledger.end.position, circle)
        return circle
    }

    func name(of writer: Writer) -> String {
        circle.members[writer].map { ledger.name(of: ID(hashing: $0)).printable } ?? "a former member"
    }

    /// The key that this machine writes under. Each removal makes it another.
    var ownKey: ContentKey { key.derived(for: "content", from: circle.epoch) }

    var keys: [ContentKey] { learnedKeys.union([ownKey]).sorted() }

    func learn(_ keys: [ContentKey]) {
        guard !learnedKeys.isSuperset(of: keys) else { return }
        learnedKeys.formUnion(keys)
        var writer = ByteWriter()
        writer.put(learnedKeys.sorted())
        state.sealedKeys = key.derived(for: "state").seal(writer.bytes, context: [])
    }

    /// Only once until `forgetComplaints`, so that two machines cannot keep each other busy.
    func complain(of id: ID) {
        if !state.dismissed.contains(id), complained.insert(id).inserted { complaints.insert(id) }
    }

    /// A complaint may be lost, or folded away before anyone has read it.
    func forgetComplaints() {
        complained = []
    }

    func hold(_ holding: Holding) {
        release(holding.name)
        state.holdings.append(holding)
    }

    func release(_ name: ObjectName) {
        state.holdings.removeAll { $0.name == name }
    }

    func update(_ name: ObjectName, _ change: (inout Holding) -> Void) {
        if let index = state.holdings.firstIndex(where: { $0.name == name }) {
            change(&state.holdings[index])
        }
    }

    /// Takes purged records out of the holding's positions, and marks it if there were any.
    func discountErased(in holding: inout Holding) throws {
        for position in try holding.positions.ranges.flatMap(store.erasedPositions) {
            holding.positions.remove(contentsOf: position..<position + 1)
            holding.isTainted = true
        }
    }
}

extension MailboxState {
    /// The positions of the log that some holding has.
    var covered: RangeSet<Int> {
        RangeSet(holdings.flatMap(\.positions.ranges))
    }
}

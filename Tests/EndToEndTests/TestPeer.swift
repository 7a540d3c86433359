import Basics
import NoteStore
import PeerLink
import Posix
import SyncCore
import TextMerge

/// A machine inside the test, paired with one running `watch` over loopback, that says what the test tells
/// it to. As a member it also follows the other side's log. It runs only while the test waits on it.
final class TestPeer {
    let id: ID
    /// What the offer granted.
    private(set) var terms: Bytes = []
    private(set) var linkCount: Int = 0
    private(set) var messages: [Message] = []
    private(set) var records: [Record] = []
    /// All that it was ever sent, both as it came and unpacked.
    private(set) var traffic: Bytes = []

    private let poller: Poller
    private let network: Network
    private let compressor = Compressor()
    private let role: Peer.Role
    private var partner: ID = .zero
    private var isLinked = false
    private var cursor: Cursor = .start
    private var probes = 0

    /// - Parameter words: The command that makes the offer: `pair`, or `share` with its arguments.
    init(_ name: String = "tester", joining computer: Computer, offering words: [String] = ["pair"]) throws {
        let keys = KeyPair.generate()
        (id, role) = (ID(hashing: keys.publicKey), words == ["pair"] ? .member : .guest)
        poller = try Poller()
        network = try Network(
            keys: keys, name: Bytes(name), poller: poller, listen: .none, discovery: false, visible: false)
        network.admit = { [unowned self] machine, terms, _ in
            (partner, self.terms) = (machine.id, terms)
            traffic += machine.name + terms
            network.setPeers([Peer(machine: machine, role: role)])
        }
        let (offer, code) = try computer.offer(words)
        _ = network.join(try PairingCode(parsing: code), at: Address(host: "127.0.0.1", port: computer.port))
        try run(until: "pairing") { isLinked && !offer.isRunning }
        try offer.finish().succeeding()
        if role == .member { try catchUp() }
    }

    var signature: Signature { Signature(author: id, timeMillis: 1) }

    /// A guest's share.
    var share: ID { ID(bytes: Bytes(terms.dropFirst().prefix(16))) ?? .zero }

    /// The text of a guest's share, or of a member's note, as far as it has come.
    func document(of node: ID) throws -> Document {
        var document = Document()
        for case .node(node, let event) in records {
            for change in event.changes { try document.apply(change) }
        }
        for case .shareChanges(node, let changes) in messages {
            for change in changes { try document.apply(change) }
        }
        return document
    }

    /// The latest file of this name that a member has heard of.
    func creation(of name: String) -> (id: ID, event: NodeEvent)? {
        for case .node(let id, let event) in records.reversed() where event.place?.name == Bytes(name) {
            return (id, event)
        }
        return nil
    }

    /// Changes that save `text` on what has come of `node`.
    func save(_ text: String, on node: ID) throws -> [Change] {
        var document = try document(of: node)
        return try document.change(to: Bytes(text), author: id.bytes, timeMillis: 1)
    }

    func send(_ message: Message) throws {
        try send(raw: message.encoded(with: compressor))
    }

    /// Tells the other side of a relay, as an owner tells its guest.
    func announce(relay address: String) {
        network.setRelays(RelayPlan(group: Bytes(address), guests: [partner]))
    }

    func send(raw bytes: Bytes) throws {
        try run(until: "a link") { isLinked }
        network.send(bytes, lane: .history, to: partner)
    }

    func send(_ records: Record...) throws {
        try send(encoded: records.map { $0.encoded() })
    }

    func send(encoded records: [Bytes]) throws {
        try send(.batch(Batch(records: records, cursor: .start, remaining: 0, wantsReceipt: false)))
    }

    /// Waits until the other side has dealt with all that was sent, and has sent all that it has.
    func catchUp() throws {
        probes += 1
        var askedOnLink = 0
        try run(until: "probe \(probes) to be answered") {
            if isLinked, askedOnLink != linkCount {
                askedOnLink = linkCount
                if role == .guest {
                    try send(.shareState(share, known: document(of: share).version, Title([])))
                }
                try send(.probe(probes))
            }
            return messages.contains { if case .level(probes) = $0 { true } else { false } }
        }
    }

    /// Waits until the other side closes the link over what `provoke` sends.
    func expectHangUp(after provoke: () throws -> Void) throws {
        try run(until: "a link") { isLinked }
        let link = linkCount
        try provoke()
        try run(until: "a hang-up") { !isLinked || linkCount > link }
    }

    func run(until what: @autoclosure () -> String, _ condition: () throws -> Bool) throws {
        let deadline = ContinuousClock.now + .seconds(patience)
        while try !condition() {
            guard ContinuousClock.now < deadline else { throw Failure("The test peer waited for \(what()).") }
            if !isLinked, partner != .zero, network.linkState(of: partner) != .connecting {
                network.dialNow()
            }
            try poller.wait(timeoutMillis: network.nextDeadline == 0 && isLinked ? 0 : 10)
            for event in network.turn(at: .current()) { try take(event) }
        }
    }

    private func take(_ event: NetworkEvent) throws {
        switch event {
        case .connected:
            (isLinked, linkCount) = (true, linkCount + 1)
            guard role == .member else { return }
            reply(.subscribe(cursor))
        case .disconnected: isLinked = false
        case .pairingFailed(_, let failure): throw failure
        case .message(let bytes, _):
            traffic += bytes
            try take(Message(decoding: bytes, with: compressor))
        default: break
        }
    }

    private func take(_ message: Message) throws {
        messages.append(message)
        switch message {
        case .subscribe: reply(.opening(cursorWasFound: true))
        case .offer(let ids): reply(.want(ids.map { _ in true }))
        case .batch(let batch):
            records += try batch.records.map(Record.init(decoding:))
            traffic += batch.records.joined()
            cursor = batch.cursor
            if batch.wantsReceipt { reply(.receipt) }
        case .carried(_, let inner): traffic += inner.encoded()
        case .shareChanges(_, let changes): traffic += changes.flatMap { $0.encoded() }
        default: break
        }
    }

    private func reply(_ message: Message) {
        network.send(message.encoded(with: compressor), lane: .history, to: partner)
    }
}

extension Computer {
    /// The history, for reading only.
    func store() throws -> Store {
        try Store(path: folder / ".notefolder/history.db", readOnly: true)
    }

    func entry(_ path: String) throws -> Entry {
        let store = try store()
        guard let entry = try store.entry(withFileAt: Path(Bytes(path))).flatMap(store.entry) else {
            throw Failure("\(name) has no record of \(path).")
        }
        return entry
    }

    /// Waits until `watch` refuses what `provoke` has the peer send, for this reason.
    func expectRefusal(_ reason: String, of peer: TestPeer, after provoke: () throws -> Void) throws {
        let before = log.utf8.count
        try provoke()
        try peer.run(until: "a refusal with \"\(reason)\"") {
            Bytes(log.utf8.dropFirst(before)).asText.split(separator: "\n").contains {
                $0.contains("Refused") && $0.contains(reason)
            }
        }
    }
}

extension [UInt8] {
    /// Bytes that do not compress, and are no text.
    static func noise(_ count: Int, seed: Int = 1) -> Bytes {
        var random = SeededRandom(seed: seed)
        let words = (0..<count / 8 + 1).map { _ in random.next() }
        return words.withUnsafeBytes { Bytes($0.prefix(count)) }
    }
}

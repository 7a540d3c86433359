import Basics
import NoteStore
import SyncCore
import TextMerge

extension FuzzTarget {
    /// Protocol messages and records, from a member and a guest to a running folder, with saves between.
    /// Nothing that they send may damage the store, keep the engine busy or put a file where none belongs.
    static let peer: FuzzTarget = FuzzTarget("peer", seeds: peerSeeds) { input in
        let folder = try FuzzedFolder(FuzzedFolder.start.get())
        let steps = Script(reading: input).steps.map { (PeerAction($0.action), $0.bytes) }
        try PeerAction.connect.perform(with: [], on: folder)
        for (action, bytes) in steps {
            try action.perform(with: bytes, on: folder)
            try folder.settle(millis: 10)
        }
        try folder.settle()
        try folder.runCommands()
        try folder.settle()
        try checkPaths(on: folder.disk)
        if !steps.contains(where: { $0.0 == .record || $0.0 == .fromMember }) {
            try checkGuestTraffic(of: folder)
        }
        try FuzzedFolder(folder.stop()).settle()
        return folder.problemCount == 0
    }
}

private enum PeerAction: UInt8, CaseIterable {
    case fromMember, fromGuest
    /// A record, which the member sends as a batch.
    case record
    /// The number of a note, and the text that is saved there.
    case save
    case connect

    init(_ byte: UInt8) {
        self = PeerAction.allCases[Int(byte) % PeerAction.allCases.count]
    }

    func perform(with bytes: Bytes, on folder: FuzzedFolder) throws {
        let (engine, member, guest) = (folder.engine, FuzzedFolder.member.id, FuzzedFolder.guest.id)
        func send(_ message: Message) { engine.receive(message.encoded(with: Compressor()), from: member) }
        switch self {
        case .fromMember: engine.receive(bytes, from: member)
        case .fromGuest: engine.receive(bytes, from: guest)
        case .record:
            if let record = try? Record(decoding: bytes) {
                let again = try Record(decoding: record.encoded())
                try require(again.encoded() == record.encoded(), "a record round-trips")
            }
            send(.batch(Batch(records: [bytes], cursor: .start, remaining: 0, wantsReceipt: true)))
        case .save:
            let path = FuzzedFolder.notes[Int(bytes.first ?? 0) % FuzzedFolder.notes.count]
            if folder.disk.status(of: path)?.kind == .file {
                folder.disk.put(Bytes(bytes.dropFirst()), at: path)
            }
        case .connect:
            for peer in [member, guest] { engine.connected(peer) }
            send(.opening(cursorWasFound: true))
            // Guests are not answered while a member's log is half taken in.
            send(.batch(Batch(records: [], cursor: .start, remaining: 0, wantsReceipt: false)))
        }
    }
}

private func checkPaths(on disk: MemoryDisk) throws {
    let own = ["notes", "tmp", "attachments", "members"].map { Bytes($0) }
    for path in disk.image.items.keys where path != Names.ignoreFile {
        var names = path.components
        if names.first == Bytes(".notefolder") {
            try require(names.count == 1 || own.contains(names[1]), "nothing is put at \(path)")
            names = names.dropFirst(2).filter { $0 != Names.ignoreFile.bytes + ".json".utf8 }
        }
        try require(!path.isAbsolute && names.allSatisfy(Names.mayTravel), "nothing is put at \(path)")
    }
}

/// A member may lend any note, so this holds only while the member says nothing.
private func checkGuestTraffic(of folder: FuzzedFolder) throws {
    let original = try FuzzedFolder.start.get().disk.items[FuzzedFolder.notes[1]]?.bytes
    for (peer, message) in folder.sent where peer == FuzzedFolder.guest.id {
        try require(message.isOpenToGuests, "a guest gets only what is meant for guests")
        guard case .shareChanges(_, let changes) = message, let original else { continue }
        try require(
            !changes.contains { $0.encoded().firstRange(of: original) != nil }, "a guest gets one note")
    }
}

@Sendable private func peerSeeds() throws -> [Bytes] {
    let folder = try FuzzedFolder(FuzzedFolder.start.get())
    func entry(at path: Path) throws -> Entry {
        guard let entry = try folder.store.entry(withFileAt: path).flatMap(folder.store.entry) else {
            throw Failure("The starting folder lacks \(path).")
        }
        return entry
    }
    func document(of number: Int) throws -> Document {
        var document = Document()
        try folder.store.forEachRecord(ofEntry: number) { row in
            let record = try Record(decoding: row.bytes)
            guard case .node(_, let event) = record else { return }
            for change in event.changes { try document.apply(change) }
        }
        return document
    }
    let signature = Signature(author: FuzzedFolder.member.id, timeMillis: folder.now.wallMillis)
    func save(_ text: String, on start: Document = Document()) throws -> [Change] {
        var document = start
        return try document.change(to: Bytes(text), author: signature.author.bytes, timeMillis: 5)
    }
    func place(_ name: String, in directory: ID = .zero) -> Place {
        Place(directory: directory, name: Bytes(name))
    }
    func edition<Value>(_ value: Value) -> Edition<Value> {
        Edition(value: value, stamp: Stamp(signature: signature, clock: 9), replaces: [])
    }
    func records(_ records: Record...) -> [Script.Step] {
        records.map { (PeerAction.record.rawValue, $0.encoded()) }
    }
    func messages(_ action: PeerAction, _ messages: Message...) -> [Script.Step] {
        messages.map { (action.rawValue, $0.encoded(with: Compressor())) }
    }

    let (a, b, photo) = try (entry(at: "a.txt"), entry(at: "d/b.md"), entry(at: "d/p.png"))
    let tied = try folder.store.entries(marked: .tied).compactMap(folder.store.entry)
    guard let lent = tied.first(where: { !$0.isBorrowed }),
        let directory = b.node.birthplaces.first?.directory
    else {
        throw Failure("The starting folder lends no note.")
    }
    let (fresh, borrowed) = (ID(high: 1, low: 1), FuzzedFolder.borrowedShare)
    let edit = Record.node(a.id, .edit(try save("one 2\nthree\nfour\n", on: document(of: a.number))))
    let creation = Record.node(fresh, .createNote(place("a.txt"), Title([84]), root: try save("one\n")[0]))
    let inner = Record.directory(.create(place("e", in: directory), generation: 0))
    let blob = Blob(size: 3, pieces: [Blob.hash(ofPiece: [1, 2, 3])])
    let held = photo.node.blob?.id ?? .zero
    let third = Machine(key: Bytes(repeating: 4, count: 32), name: Bytes("third"))
    let grant = Record.roster(.grant(third, signature))
    let localSave: [Script.Step] = [(PeerAction.save.rawValue, [0] + Bytes("one II\nthree\nfour\nfive\n"))]
    var offer = Claim.Offer(timeMillis: folder.now.wallMillis)
    (offer.revision, offer.collisions) = (Revision(whole: Bytes("one\nfive\n")), [(0, [1, 1])])
    var state = FileState()
    (state.token, state.mark, state.parcel) = ([1], fresh, [2])
    state.steps = [FileState.Step(author: [97], timeMillis: 5, revision: Revision(whole: Bytes("lent\n")))]
    let scripts: [[Script.Step]] = [
        messages(
            .fromGuest, .format(.current), .shareState(lent.id, known: lent.node.version, Title([])),
            // The first survey makes the share the group's, and the second is answered.
            .carried(share: lent.id, .survey(Survey(of: [:]))),
            .carried(share: lent.id, .survey(Survey(of: [:]))),
            .carried(share: lent.id, .claims(Claims([Claim(file: lent.id, offer: offer)]))),
            .carried(share: lent.id, .receipt(1))) + localSave,
        messages(
            .fromGuest, .format(.current),
            .carried(share: borrowed, .welcome(Welcome(carriers: CarrierList(), wallMillis: 5))),
            .carried(share: borrowed, .notices(Notices(marks: [borrowed: fresh], buckets: [0]))),
            .carried(share: borrowed, .answers([Answer(file: borrowed, outcome: .state(state))]))),
        localSave + records(edit, .node(a.id, .retitle(edition(Title([65]))))),
        records(creation, .node(fresh, .join(a.id)), .node(b.id, .rename(edition(place("a.txt"))))),
        records(.node(a.id, .delete(seen: a.node.version, signature)), edit),
        records(
            .node(a.id, .purge(seen: a.node.version, signature)),
            .node(photo.id, .delete(seen: .empty, signature))),
        records(inner, .directory(.move(directory, edition(place("f", in: ID(hashing: inner.encoded())))))),
        records(.directory(.move(directory, edition(place("moved"))))),
        records(.node(fresh, .createNote(place(".notefolderignore"), Title([]), root: try save("d/\n")[0]))),
        records(.node(fresh, .createAttachment(place("p.png", in: directory), blob, signature)))
            + messages(.fromMember, .piece(blob: blob.id, piece: 0, [1, 2, 3]), .have(blob: blob.id)),
        messages(
            .fromMember, .fetch(blob: held, piece: 0), .askKept([held]), .kept([held]), .probe(1), .level(1)),
        messages(.fromMember, .subscribe(.start), .offer([fresh]), .receipt, .push([0] + edit.encoded())),
        records(
            grant, .roster(.revoke(grants: [ID(hashing: grant.encoded())], signature)),
            .roster(.relay(edition(RelayChoice(owner: nil, address: Bytes("relay://h:1/f/s"))))),
            .roster(.name(Bytes("renamed"), Stamp(signature: signature, clock: 3))),
            .roster(.share(Share(id: fresh, partner: third, isReadOnly: true), note: b.id, signature)),
            .roster(.unshare(lent.id, signature))),
        messages(
            .fromGuest, .shareState(lent.id, known: .empty, Title([])),
            .shareChanges(lent.id, try save("one\nthree\nfour\n", on: document(of: lent.number))))
            + localSave,
        messages(
            .fromGuest, .shareState(borrowed, known: .empty, Title([67])),
            .shareChanges(borrowed, try save("lent to us\n")), .probe(1), .shareEnded(borrowed)),
    ]
    return scripts.map { Script($0).input }
}

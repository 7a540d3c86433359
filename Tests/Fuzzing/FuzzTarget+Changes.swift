import Basics
import SyncCore
import TextMerge

extension FuzzTarget {
    /// Changes, applied to a document that is then read in every way; and saved documents.
    ///
    /// No mutation hits on a hash or a compressed frame, so most steps name parents by their number, or
    /// give a saved document's columns unpacked.
    static let changes: FuzzTarget = FuzzTarget("changes", seeds: changeSeeds) { input in
        var history = FuzzedHistory()
        for step in Script(reading: input).steps { try history.take(step) }
        try history.check()
        return !history.document.version.heads.isEmpty
    }
}

private struct FuzzedHistory {
    enum Action: UInt8, CaseIterable {
        /// An encoded change.
        case change
        /// A kind, a set of earlier changes as two bytes of bits, and the rest of an encoded change.
        case linkedChange
        /// A set of earlier changes, and a file that was saved on them.
        case save
        case document
        /// A script whose first three steps are the columns of a saved document.
        case columns
    }

    private static let mostChanges: Int = 16

    var document: Document = Document()
    private var changes: [Change] = []

    mutating func take(_ step: Script.Step) throws {
        guard changes.count < FuzzedHistory.mostChanges else { return }
        switch Action.allCases[Int(step.action) % Action.allCases.count] {
        case .change: try apply(step.bytes)
        case .linkedChange:
            var writer = ByteWriter()
            writer.raw(step.bytes.prefix(1))
            writer.version(version(step.bytes.dropFirst().prefix(2)))
            try apply(writer.bytes + step.bytes.dropFirst(3))
        case .save:
            let content = Bytes(step.bytes.dropFirst(2))
            let made = try document.change(
                to: content, on: version(step.bytes.prefix(2)), author: [step.action], timeMillis: 1)
            changes += made
            let saved = try document.content(at: Version(made.suffix(1).map(\.id)))
            try require(saved == content, "a save holds exactly its bytes")
        case .document: try load(step.bytes)
        case .columns:
            var writer = ByteWriter()
            writer.raw(Bytes("TMRG") + [1, 0])
            for column in Script(reading: step.bytes).steps.prefix(3) {
                writer.blob(Compressor().compress(column.bytes))
            }
            try load(writer.bytes)
        }
    }

    func check() throws {
        let content = document.content
        var other = Document()
        var waiting = changes
        while let index = waiting.lastIndex(where: { $0.parents.heads.allSatisfy(other.contains) }) {
            try other.apply(Change(decoding: waiting.remove(at: index).encoded()))
        }
        try require(other.version == document.version && other.content == content, "order does not matter")
        try require(try Document(loading: document.saved()).content == content, "a document round-trips")
        _ = (document.blame(), document.conflicts)
        for change in changes.suffix(3) { _ = try document.content(undoing: change.id) }
        try other.change(to: content + Bytes("end\n"), author: [], timeMillis: 2)
        try require(other.content == content + Bytes("end\n"), "any history can be saved on")
    }

    private func version(_ bits: ArraySlice<UInt8>) -> Version {
        let set = bits.reduce(0) { $0 << 8 | Int($1) }
        return Version(changes.indices.filter { set >> $0 & 1 == 1 }.map { changes[$0].id })
    }

    private mutating func apply(_ bytes: Bytes) throws {
        guard let change = try accepted({ try Change(decoding: bytes) }) else { return }
        try require(change.encoded() == bytes, "a change has one spelling")
        let before = document.version
        if try accepted({ try document.apply(change) }) == nil {
            try require(document.version == before, "a refused change alters nothing")
        } else {
            changes.append(change)
        }
    }

    private mutating func load(_ bytes: Bytes) throws {
        guard let loaded = try accepted({ try Document(loading: bytes) }) else { return }
        try document.merge(loaded)
        changes += loaded.changes(since: .empty)
    }
}

@Sendable private func changeSeeds() throws -> [Bytes] {
    let stories: [[Bytes]] = [
        ["one two\nthree\n", "one 2\nthree\nfour\n", "one II\nthree\n", "zero\none 2\n"].map { Bytes($0) },
        ["日本語の文\r\nb\r\n", "日本の文章\r\nb\r\nc", "b\n日本語の文\n", "e\u{301} 👩‍👩‍👧\n"].map { Bytes($0) },
        [
            [0xFF, 0xFE, 97, 0, 10, 0], [0xE9, 32, 97, 10], [0xFE, 0xFF, 0, 97, 0, 98],
            [0xEF, 0xBB, 0xBF, 97],
        ],
    ]
    return try stories.flatMap { texts in
        var document = Document()
        let root = Version(try document.change(to: texts[0], author: [1], timeMillis: 1).map(\.id))
        for text in texts[1...2] { try document.change(to: text, on: root, author: [2], timeMillis: 2) }
        try document.change(to: texts[3], author: [3], timeMillis: 3, message: Bytes("merged"))
        _ = try document.addRoot(texts[1], copyOf: root, author: [4], timeMillis: 4)
        let saves = zip([0, 1, 1, 6], texts).map { step(.save, [0, $0] + $1) }
        let changes = document.changes(since: .empty)
        return [
            saves, changes.map { step(.change, $0.encoded()) },
            try changes.map { try linked($0, in: changes) },
            [step(.document, document.saved())], [try columns(of: document), saves[0]],
        ].map { Script($0).input }
    }
}

private func step(_ action: FuzzedHistory.Action, _ bytes: Bytes) -> Script.Step {
    (action.rawValue, bytes)
}

private func linked(_ change: Change, in changes: [Change]) throws -> Script.Step {
    var reader = ByteReader(change.encoded())
    let (kind, heads) = try (reader.byte(), reader.version().heads)
    let bits = changes.indices.filter { heads.contains(changes[$0].id) }.reduce(UInt8(0)) { $0 | 1 << $1 }
    return step(.linkedChange, try [kind, 0, bits] + reader.raw(reader.remaining))
}

private func columns(of document: Document) throws -> Script.Step {
    var reader = ByteReader(Bytes(document.saved().dropFirst(5)))
    _ = try reader.version()
    let columns = try (0..<3).map { _ in try Compressor().decompress(reader.blob(), atMost: 1 << 16) }
    return step(.columns, Script(columns.map { (0, $0) }).input)
}

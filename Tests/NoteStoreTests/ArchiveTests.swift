import Basics
import SyncCore
import Testing

@testable import NoteStore

@Suite struct ArchiveTests {
    private static let peer = ID(high: 0, low: 1)

    /// Every answer that the log gives.
    private func answers(of store: Store, ids: [ID], cursors: [Cursor]) throws -> [String] {
        let end = try store.logEnd().position
        func name(_ row: Store.LogRow) -> String { "\(row.position) \(row.id) \(row.entry) \(row.isPrivate)" }
        var all = try [
            "\(store.logEnd())", "\(store.trashBytes() > 0)", "\(ids.map(store.position(ofRecord:)))",
        ]
        all += try cursors.map {
            try "\(store.logPassed($0)) \(store.logPassed(Cursor(position: $0.position, digest: 1)))"
        }
        all += try (0...end + 1).map { try store.record(at: $0).map(name) ?? "none" }
        for entry in 0...5 { try store.forEachRecord(ofEntry: entry) { all.append(name($0)) } }
        store.forEachSoundRecord { all.append(name($0)) }
        for position in [0, 1, end / 3, end / 2, end - 1, end] {
            all += try [
                "\(store.headers(after: position, forPeer: 1))",
                "\(store.erasedPositions(in: position..<position + 9))",
                "\(store.records(before: position, limit: 5).map(name))",
                "\(store.records(before: .max, limit: position + 1).map(name))",
                "\(store.latestEntries(limit: position + 1))",
                "\(store.ownRecordEntries(after: position).sorted())",
                "\(store.countRecords(after: position, forPeer: Self.peer))",
                "\(store.countRecords(after: position, forPeer: .zero))",
                "\(store.countRecords(after: position, ofEntry: 2))",
                "\(store.countRecords(after: position, beneath: "d"))",
            ]
        }
        return all
    }

    private func archive(_ store: Store, count: Int) throws {
        while let draft = try store.draftVolume(count: count) {
            try store.archive(draft, frame: Compressor().compress(draft.body, level: 3))
        }
        try store.commit()
    }

    private func makeStore() throws -> Store {
        let store = try Store(image: nil)
        _ = try store.peer(Self.peer)
        for path in ["a", "d/b", "d/c", "e", "f"] as [Path] {
            try store.makeEntry(id: ID(hashing: path.bytes)).history.wanted = path
        }
        return store
    }

    @Test(arguments: 0..<12) func anArchivedLogAnswersAsOneThatIsNot(seed: Int) throws {
        var dice = SeededRandom(seed: seed)
        var (plain, archived) = (try makeStore(), try makeStore())
        var (ids, cursors): ([ID], [Cursor]) = ([.zero], [])
        for step in 0..<90 {
            let (entry, other) = (Int.random(in: 0...5, using: &dice), Int.random(in: 1...5, using: &dice))
            let origin = [Store.Origin.own, .private, .relayed, .peer(number: 1)].randomElement(using: &dice)!
            let length = step == 20 && seed < 2 ? Volume.largestRecordBytes : step % 7
            let text = "\(step)" + String(repeating: ".", count: length)
            let choice = Int.random(in: 0..<30, using: &dice)
            for store in [plain, archived] {
                let cursor = try store.add(text, entry: entry, from: origin)
                if store === plain { cursors.append(cursor) }
                switch choice {
                case 0: try store.eraseRecords(ofEntry: other)
                case 1 where entry > 0: try store.moveRecords(ofEntry: entry, to: other)
                case 2: try store.forgetSource(peer: 1, after: step / 2)
                case 3 where entry == 0: try store.removeRecord(at: cursor.position)
                default: break
                }
            }
            ids.append(ID(hashing: Bytes(text)))
            guard step % 30 == 29 || choice > 25 else { continue }
            try plain.commit()
            try archive(archived, count: .random(in: 1...9, using: &dice))
            if choice.isMultiple(of: 2) { archived = try Store(image: archived.image()) }
        }
        try archived.checkIntegrity()
        #expect(try archived.archive.end() > 70)
        #expect(
            try answers(of: archived, ids: ids, cursors: cursors)
                == answers(of: plain, ids: ids, cursors: cursors))
    }

    @Test func purgedTextLeavesVolumesAndTheBlocksThatTheyCameFrom() throws {
        let store = try Store(image: nil)
        for number in 1...30 { try store.add("note \(number).", entry: number) }
        try store.commit()
        try archive(store, count: 20)
        try store.eraseRecords(ofEntry: 12)
        try store.commit()
        let unpacked = try store.database.rows(
            "SELECT body FROM blocks UNION SELECT frame FROM volume_bodies"
        ) {
            try Compressor().decompress($0.bytes(0), atMost: 1 << 20)
        }
        let stored = String(decoding: unpacked.joined(), as: UTF8.self)
        #expect(stored.contains("note 13.") && stored.contains("note 25.") && !stored.contains("note 12."))
    }

    @Test func aDraftBringsNothingBackThatWasPurgedMeanwhile() throws {
        let store = try Store(image: nil)
        for number in 1...5 { try store.add("note \(number).", entry: number) }
        let draft = try #require(try store.draftVolume(count: 3))
        try store.eraseRecords(ofEntry: 2)
        try store.archive(draft, frame: Compressor().compress(draft.body))
        #expect(try store.archive.end() == 0 && store.record(at: 2) == nil)
    }

    @Test(arguments: [
        "UPDATE volumes SET contents = CAST(contents || 'x' AS BLOB) WHERE number = 8",
        "UPDATE volume_bodies SET frame = (SELECT frame FROM volume_bodies WHERE number = 4) WHERE number = 8",
        "DELETE FROM volume_bodies WHERE number = 8", "DELETE FROM volume_ids WHERE position = 6",
        "DELETE FROM volume_entries WHERE volume = 8", "UPDATE volumes SET number = 7 WHERE number = 8",
    ])
    func damageIsFoundAndCostsOneVolumeAtMost(statement: String) throws {
        let store = try Store(image: nil)
        for number in 10...23 { try store.add("save \(number)") }
        try archive(store, count: 4)
        try store.database.runScript(statement)
        let damaged = try Store(image: store.image())
        #expect(#expect(throws: StoreError.self) { try damaged.checkIntegrity() }?.kind == .damaged)
        var sound: Set<Int> = []
        damaged.forEachSoundRecord { sound.insert($0.position) }
        #expect(sound.isSuperset(of: Array(1...4) + Array(9...14)))
    }
}

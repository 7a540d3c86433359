import Basics
import Foundation
import SyncCore
import Testing
import TextMerge

@testable import NoteStore

/// Each test has a database of its own on disk.
final class StoreTests {
    private let directory = URL.temporaryDirectory.appending(path: "store-\(UUID())")
    private var file: URL { directory.appending(path: "history.db") }

    init() throws {
        try FileManager.default.createDirectory(at: directory, withIntermediateDirectories: true)
    }

    deinit { try? FileManager.default.removeItem(at: directory) }

    private func open(readOnly: Bool = false) throws -> Store {
        try Store(path: Path(Bytes(file.path)), readOnly: readOnly)
    }

    private func files() throws -> [String: Data] {
        try Dictionary(
            uniqueKeysWithValues: FileManager.default.contentsOfDirectory(atPath: directory.path).map {
                ($0, try Data(contentsOf: directory.appending(path: $0)))
            })
    }

    @Test(arguments: [false, true]) func aNewerFormatIsRefusedWithoutAWrite(readOnly: Bool) throws {
        try open().rest()
        var bytes = try Data(contentsOf: file)
        // The last byte of SQLite's user_version.
        #expect(bytes[63] == Store.format)
        bytes[63] += 1
        try bytes.write(to: file)
        let error = #expect(throws: StoreError.self) { try open(readOnly: readOnly) }
        #expect(error?.kind == .newerFormat && error?.description.contains("Upgrade") == true)
        #expect(try files()["history.db"] == bytes)
        #expect(try files()["history.db-wal"]?.isEmpty != false)
    }

    @Test func aFileThatIsNoDatabaseIsDamagedAndLeftAlone() throws {
        let bytes = Data(repeating: 0x41, count: 8192)
        try bytes.write(to: file)
        #expect(#expect(throws: StoreError.self) { try open() }?.kind == .damaged)
        #expect(try files() == ["history.db": bytes])
    }

    @Test func onlyWhatIsCommittedIsSeenOrSurvives() throws {
        do {
            let store = try open()
            try store.add("kept")
            try store.commit()
            try store.add("rolled back")
            store.rollBack()
            try store.add("cut off")
            #expect(try open(readOnly: true).logEnd().position == 1)
        }
        #expect(try open().records(before: .max, limit: 9).map(\.bytes) == [Bytes("kept")])
    }

    @Test func aRecordIsSyncedWithItsCommit() throws {
        var steps: [Store.Step] = []
        let store = try Store(image: nil) { steps.append($0) }
        try store.commit()
        steps = []
        try store.setNumber(1, for: "hint")
        try store.commit()
        try store.commit()
        #expect(steps == [.commit])
        try store.add("save")
        try store.commit()
        #expect(steps == [.commit, .commit, .sync])
    }

    @Test func aCursorFromAnotherLifeOfTheLogIsNotFound() throws {
        let store = try Store(image: nil)
        let first = try store.add("one")
        try store.commit()
        let restored = try Store(image: store.image())
        let cursors = try [.start, first, store.add("two"), store.add("same")]
        #expect(try cursors.map(store.logPassed) == [true, true, true, true])
        #expect(try cursors.map(restored.logPassed) == [true, true, false, false])
        try restored.add("other")
        try restored.add("same")
        #expect(try cursors.map(restored.logPassed) == [true, true, false, false])
    }

    @Test func aPeerGetsNeitherPrivateRecordsNorItsOwnUntilItIsReset() throws {
        let store = try Store(image: nil)
        let (id, other) = (ID(high: 0, low: 1), try store.peer(ID(high: 0, low: 2)).number)
        let peer = try store.peer(id).number
        let origins: [Store.Origin] = [.own, .private, .relayed, .peer(number: peer), .peer(number: other)]
        for origin in origins { try store.add("\(origin)", from: origin) }
        #expect(
            try store.headers(after: 0, forPeer: peer).map(\.isForPeer) == [true, false, true, false, true])

        try store.setCursor(Cursor(position: 7, digest: .max), ofPeer: peer)
        #expect(try store.peer(id) == (peer, Cursor(position: 7, digest: .max)))
        try store.forgetProgress(ofPeer: peer)
        #expect(try store.peer(id).cursor == .start)
        #expect(
            try store.headers(after: 0, forPeer: peer).map(\.isForPeer) == [true, false, true, true, true])
    }

    @Test func erasedRecordsLeaveTheFilesButKeepTheirPlaceInTheLog() throws {
        let store = try open()
        let cursor = try store.add("a secret")
        try store.add("another note", entry: 2)
        try store.commit()
        #expect(try files().values.contains { $0.contains(Data("a secret".utf8)) })
        try store.eraseRecords(ofEntry: 1)
        try store.commit()
        try store.scrub()
        #expect(try !files().values.contains { $0.contains(Data("a secret".utf8)) })
        #expect(try store.logPassed(cursor) && store.hasRecord(ID(hashing: Bytes("a secret"))))
        #expect(try store.headers(after: 0, forPeer: 1).map(\.isForPeer) == [false, true])
    }

    /// A backup may be copied over the database of a folder that was killed, and no old page must then be put into it.
    @Test func aRestLeavesOnlyZerosInTheLogAndSavesOverwriteThem() throws {
        let store = try open()
        try store.add("first")
        try store.rest()
        let padded = try #require(try files()["history.db-wal"])
        #expect(!padded.isEmpty && padded.allSatisfy { $0 == 0 })
        for number in 1...40 {
            try store.add("save \(number)")
            try store.commit()
            try store.prepareForSave()
        }
        let killed = try files()
        #expect(killed["history.db-wal"]?.count == padded.count)
        for suffix in ["", "-wal"] {
            try killed["history.db" + suffix]?.write(to: directory.appending(path: "copy.db" + suffix))
        }
        let copy = try Store(path: Path(Bytes(directory.appending(path: "copy.db").path)), readOnly: false)
        #expect(try copy.record(at: 41)?.bytes == Bytes("save 40"))
    }

    @Test func aDamagedStateThatIsCheckedMeanwhileLetsNoWriteThrough() throws {
        let store = try open()
        try store.addFile("a.txt")
        try store.commit()
        try store.database.runScript("UPDATE entries SET flags = flags + 1")
        try store.checkStateMeanwhile()
        try store.add("a save")
        #expect(#expect(throws: StoreError.self) { try store.commit() }?.kind == .damaged)
        #expect(try open(readOnly: true).logEnd() == .start)
    }

    @Test(arguments: ["a.txt", "d/note one.md", "ab", "d/aaaa/aaaa"] as [Path])
    func aStateIsStoredShorterAndReadBackTheSame(path: Path) throws {
        let store = try Store(image: nil)
        let entry = try store.addFile(path)
        let place = Place(directory: ID(high: 5, low: 0), name: path.name)
        let signature = Signature(author: ID(high: 0, low: 7), timeMillis: 1)
        let version = try #require(entry.file).version
        store[history: entry].node.apply(
            .createAttachment(place, Blob(size: 1, pieces: [.zero]), signature), record: .zero,
            heads: version)
        entry.disk.sidecar = SidecarRecord(notePath: path, stampHash: 0, title: Names.stem(of: path.name))
        try store.commit()
        let reopened = try Store(image: store.image())
        #expect(try reopened.entry(entry.number)?.encodedState() == entry.encodedState())
        #expect(
            try reopened.database.number("SELECT length(state) FROM entries") < entry.encodedState().count
                - 40)
    }

    @Test func aStoreAtAVeryLongPathIsScrubbedToo() throws {
        let deep = directory.appending(
            path: String(repeating: String(repeating: "d", count: 200) + "/", count: 4))
        try FileManager.default.createDirectory(at: deep, withIntermediateDirectories: true)
        let store = try Store(path: Path(Bytes(deep.appending(path: "history.db").path)), readOnly: false)
        try store.add("kept")
        try store.commit()
        #expect(try store.scrub() && store.record(at: 1)?.bytes == Bytes("kept"))
        #expect(try !FileManager.default.contentsOfDirectory(atPath: deep.path).contains("history.db-copy"))
    }

    @Test func anEntryComesBackWhole() throws {
        let store = try Store(image: nil)
        let version = Version([ChangeID(ID(high: 1, low: 2))])
        let entry = try store.addFile(Path([0xFF, 0x27, 0x25]))
        let file = try #require(entry.file)
        let signature = Signature(author: entry.id, timeMillis: -1)
        let place = Place(directory: .zero, name: [97])
        store[history: entry].node.apply(
            .createAttachment(place, Blob(size: 1, pieces: [.zero]), signature), record: .zero, heads: .empty)
        store[history: entry].tie = .lent(note: version, share: .empty)
        (entry.disk.isLossHeld, entry.disk.isDropped, entry.disk.usedMillis) = (true, true, 9)
        entry.disk.intent = Intent(path: "a", temporary: "t", version: version, digest: [1])
        entry.disk.leftovers = [Leftover(temporary: "u", file: file, successor: nil)]
        entry.disk.sidecar = SidecarRecord(notePath: "a", stampHash: .max, title: [84])
        try store.save(entry)
        let read = try #require(try store.entry(entry.number))
        #expect(
            read.node == entry.node && read.file == file && read.tie == entry.tie && read.flags == entry.flags
        )
        #expect(
            read.disk.intent == entry.disk.intent && read.disk.leftovers == entry.disk.leftovers
                && read.disk.sidecar == entry.disk.sidecar)
        #expect(read.wanted == entry.wanted && read.disk.usedMillis == 9)
        #expect(try store.entries(marked: .held) == [entry.number] && store.entries(marked: .unsettled) == [])
    }

    @Test func aDirectoryHoldsExactlyWhatIsBeneathIt() throws {
        let store = try Store(image: nil)
        let inside: Set<Path> = ["d/a", "d/e/b", Path(Bytes("d/") + [0xFF])]
        let all = inside.union([
            "d", "d.txt", "d0", "dd/a", "D/a", "%/a", Path(Bytes(repeating: 0xFF, count: 255)),
        ])
        for path in all { try store.addFile(path) }
        #expect(try Set(store.files(beneath: "d").keys) == inside)
        #expect(try Set(store.files(beneath: "%").keys) == ["%/a"])
        #expect(try Set(store.files(beneath: .root).keys) == all)
        #expect(try store.entries(wantingBeneath: "d").count == 3)
    }

    @Test func aSidecarGivesBackTheIDAndTitleInAnyBytes() throws {
        let entry = try Store(image: nil).addFile(Path([0xE9, 0x22, 0x0A] + Bytes(".txt")))
        let file = try #require(entry.file)
        let sidecar = try Sidecar(parsing: Sidecar.encode(entry, file: file, author: [], members: []))
        #expect(
            sidecar.id == entry.id && sidecar.title == [0xE9, 0x22, 0x0A] && sidecar.version == file.version)
        #expect(Sidecar.note(for: Sidecar.path(for: file.path)) == file.path)
        for broken in ["", "{}", #"{"id": "12", "title": "a"}"#, #"{"id": "\#(entry.id)", "title": 1}"#] {
            #expect(throws: MalformedData.self) { try Sidecar(parsing: Bytes(broken)) }
        }
    }

    @Test func theLongestNamesHaveSidecarsOfTheirOwn() {
        let paths = ["a.txt", "b.txt"].map {
            Sidecar.path(for: Path(Bytes(repeating: 110, count: 250) + $0.utf8))
        }
        #expect(paths[0] != paths[1] && paths.allSatisfy { $0.name.count <= Limits.nameBytes })
    }
}

@Suite struct BlockTests {
    @Test func bulkRecordsShareBlocksAndCanBeErasedFromThem() throws {
        let store = try Store(image: nil)
        let texts = (1...600).map {
            "note \($0) " + String(repeating: "the same old words, \($0 % 7) ", count: 40)
        }
        for (index, text) in texts.enumerated() { try store.add(text, entry: index + 1) }
        #expect(try store.record(at: 600)?.bytes == Bytes(texts[599]))
        try store.eraseRecords(ofEntry: 599)
        try store.commit()
        try store.eraseRecords(ofEntry: 300)
        try store.commit()

        let reopened = try Store(image: store.image())
        let expected = texts.indices.map { [299, 598].contains($0) ? nil : Bytes(texts[$0]) }
        #expect(try (1...600).map { try reopened.record(at: $0)?.bytes } == expected)
        #expect(try store.sizeInBytes() < texts.joined().utf8.count / 3)
        let unpacked = try reopened.database.rows("SELECT body FROM blocks") {
            try Compressor().decompress($0.bytes(0), atMost: 1 << 20)
        }
        let stored = String(decoding: unpacked.joined(), as: UTF8.self)
        #expect(
            stored.contains("note 301 ") && !stored.contains("note 300 ") && !stored.contains("note 599 "))
    }
}

extension Store {
    @discardableResult
    func add(_ text: String, entry: Int = 1, from origin: Origin = .own) throws -> Cursor {
        let id = ID(hashing: Bytes(text))
        let cursor = try logEnd().advanced(by: id)
        try append(id, at: cursor, entry: entry, from: origin, bytes: Bytes(text))
        return cursor
    }

    @discardableResult
    fileprivate func addFile(_ path: Path) throws -> Entry {
        let entry = try makeEntry(id: ID(hashing: path.bytes))
        var stamp = FileStamp()
        (stamp.size, stamp.inode, stamp.modifiedNanos, stamp.changedNanos) = (3, .max, .min, .max)
        entry.history.wanted = path
        entry.disk.file = FileRecord(
            path: path, stamp: stamp, digest: sha256([]), version: Version([ChangeID(entry.id)]), watch: .max)
        try save(entry)
        return entry
    }
}

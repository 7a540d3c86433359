import Basics
import Foundation
import SyncCore
import Testing

@testable import NoteStore

/// Each test has its own copy of the database that the first release left.
final class StoredFormatTests {
    private let directory = URL.temporaryDirectory.appending(path: "format-\(UUID())")
    private var file: URL { directory.appending(path: "history.db") }

    init() throws {
        try FileManager.default.createDirectory(at: directory, withIntermediateDirectories: true)
        let archive =
            URL(filePath: #filePath).deletingLastPathComponent().path + "/../Fixtures/format-1.tar.gz"
        let tar = try Process.run(
            URL(filePath: "/bin/sh"),
            arguments: [
                "-ec", #"cd "$0"; tar --no-same-owner -xzf "$1"; mv Notes/.notefolder/history.db* ."#,
                directory.path, archive,
            ])
        tar.waitUntilExit()
        try #require(tar.terminationStatus == 0)
    }

    deinit { try? FileManager.default.removeItem(at: directory) }

    private func open(readOnly: Bool = false, intercept: @escaping (Store.Step) throws -> Void = { _ in })
        throws -> Store
    {
        try Store(path: Path(Bytes(file.path)), readOnly: readOnly, intercept: intercept)
    }

    private func contents(of store: Store) throws -> [Bytes] {
        var all: [Bytes] = try [store.logEnd().encoded(), store.value(for: "machine") ?? []]
        try store.forEachEntry {
            all += [$0.encodedState(), $0.path.bytes, Bytes("\($0.flags.rawValue) \($0.id)")]
        }
        return try all + (1...store.logEnd().position).compactMap { try store.record(at: $0)?.bytes }
    }

    private func format(of store: Store) throws -> Int {
        try store.database.number("PRAGMA user_version")
    }

    private func snapshot() throws -> (main: Data, log: Data) {
        (try Data(contentsOf: file), (try? Data(contentsOf: URL(filePath: file.path + "-wal"))) ?? Data())
    }

    private func restore(_ main: Data, log: Data = Data()) throws {
        try main.write(to: file)
        try log.write(to: URL(filePath: file.path + "-wal"))
        try? FileManager.default.removeItem(atPath: file.path + "-shm")
    }

    @Test func readingFormatOneLeavesItAsItIs() throws {
        let before = try snapshot().main
        let store = try open(readOnly: true)
        try store.checkIntegrity()
        #expect(try format(of: store) == 1 && store.tally(of: .note).live == 6 && snapshot().main == before)
    }

    @Test func aCrashAtAnyStepOfTheMigrationLosesNothing() throws {
        let expected = try contents(of: open(readOnly: true))
        var crashes: [(main: Data, log: Data)] = []
        _ = try open { _ in crashes.append(try self.snapshot()) }
        // A power cut can also leave any part of the log that the commit wrote.
        let committed = try #require(crashes.last)
        crashes += stride(from: 0, to: committed.log.count, by: 2060).map {
            (committed.main, committed.log.prefix($0))
        }
        var formats: Set<Int> = []
        for crash in crashes {
            try restore(crash.main, log: crash.log)
            formats.insert(try format(of: open(readOnly: true)))
            let store = try open()
            try store.checkIntegrity()
            #expect(try format(of: store) == 2 && contents(of: store) == expected)
            #expect(
                try store.files(spelledLike: "shared/GUEST/borrowed.txt") == ["Shared/guest/borrowed.txt"])
        }
        #expect(formats == [1, 2])
    }

    @Test(arguments: [
        (
            "entries",
            ["number", "id", "flags", "wanted", "path", "inode", "stamp", "size", "blob", "state", "folded"]
        ),
        ("log", ["position", "id", "digest", "entry", "source", "size", "body"]),
        ("peers", ["number", "id", "cursor"]), ("local", ["key", "value"]),
    ])
    func aChangeToAnyColumnIsDamage(table: String, columns: [String]) throws {
        try open().rest()
        let sound = try snapshot().main
        for column in columns {
            try restore(sound)
            let store = try open()
            try store.database.runScript(
                """
                UPDATE \(table) SET \(column) = iif(typeof(\(column)) = 'integer', \(column) + 4096,
                    CAST(\(column) || 'x' AS BLOB))
                WHERE \(column) = (SELECT max(\(column)) FROM \(table))
                """)
            #expect(
                #expect(throws: StoreError.self, "\(column)") { try store.checkIntegrity() }?.kind == .damaged
            )
        }
    }

    /// The name stands twice in the row, and in two indexes.
    @Test func aFlippedBitInAnyCopyOfANameIsFoundAtEveryStart() throws {
        try open().scrub()
        let sound = try snapshot().main
        let places = sound.ranges(of: Data("recipes/soup.md".utf8))
        #expect(places.count >= 4)
        for place in places {
            var damaged = sound
            damaged[place.upperBound - 4] ^= 1
            try restore(damaged)
            #expect(#expect(throws: StoreError.self) { try open().checkState() }?.kind == .damaged)
        }
    }

    @Test func aDamagedRowIsRefusedWhenItIsRead() throws {
        let store = try open()
        try store.database.runScript(
            "UPDATE entries SET flags = flags & ~1 WHERE path = CAST('trip.txt' AS BLOB)")
        #expect(
            #expect(throws: StoreError.self) { try store.entry(withFileAt: "trip.txt") }?.kind == .damaged)
        #expect(try store.entry(withFileAt: "lent.txt") != nil)
    }

    @Test func theSoundRecordsOfADamagedLogCanStillBeRead() throws {
        let store = try open()
        var (before, after): ([Int], [Int]) = ([], [])
        store.forEachSoundRecord { before.append($0.position) }
        try store.database.runScript(
            "UPDATE log SET body = x'00', block = NULL WHERE position = \(before[3])")
        store.forEachSoundRecord { after.append($0.position) }
        #expect(after == before.filter { $0 != before[3] })
    }
}

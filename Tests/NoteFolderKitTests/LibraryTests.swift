import Basics
import Foundation
import NoteFolderKit
import Posix
import Testing

@Suite(.serialized, .timeLimit(.minutes(10))) struct LibraryTests {
    @Test func thePageShowsTheExamplesThatAreCompiled() throws {
        func text(_ name: String) throws -> String {
            try String(contentsOfFile: projectFile(name).description, encoding: .utf8)
        }
        let compiled =
            try text("Tests/NoteFolderKitTests/LibraryExamples.swift")
            .components(separatedBy: "// MARK: Example\n").dropFirst() + [
                text("Examples/jot/Sources/jot/Jot.swift")
            ]
        let shown = try text("docs/library.md").components(separatedBy: "```swift\n").dropFirst()
            .map { $0.components(separatedBy: "```")[0] }
        #expect(
            shown.map { $0.trimmingCharacters(in: .newlines) }
                == compiled.map { $0.trimmingCharacters(in: .newlines) })
    }

    @Test func theMergeExampleMerges() throws {
        #expect(try mergeTwoEdits().content == Bytes("We meet on Friday in the large room.\n"))
    }

    @Test func aFolderThatIsRunSeesASaveAndCanRunAgain() throws {
        let home = try LibraryTests.home()
        defer { withExtendedLifetime(home) {} }
        let notes = home["Notes"]
        for name in ["first.txt", "second.txt"] {
            let ended = start {
                try waitForSave(in: notes.description) {
                    try? Files.write(Bytes(name), to: notes.appending(Bytes(name)))
                }
            }
            #expect(try ended() == Bytes(name))
        }
    }

    @Test func twoFoldersRunInOneProcessAndStopFromAnotherThread() throws {
        let home = try LibraryTests.home()
        defer { withExtendedLifetime(home) {} }
        let options = NoteFolder.Options(listen: "127.0.0.1:0", discovery: false)
        let folders = ["a", "b"].map { NoteFolder(path: home[$0].bytes, options: options) }
        let ready = DispatchSemaphore(value: 0)
        let runs = folders.map { folder in
            start { try folder.run { if $0.kind == .scanned { ready.signal() } } }
        }
        for _ in folders { try #require(ready.wait(timeout: .now() + 60) == .success) }
        let second = NoteFolder(path: home["a"].bytes, options: options)
        second.stop()
        #expect(refusal { try second.run { _ in } }.contains("already being watched"))
        for folder in folders { folder.stop() }
        for ended in runs { try ended() }
    }

    @Test func callsFromManyTasksAtOnceKeepEveryLine() async throws {
        try await withFolder { folder, directory in
            let first = try await folder.create(Bytes("d/n.txt"), content: Bytes("start\n"))
            let lines = (0..<20).map { _ in UUID().uuidString }
            try await withThrowingDiscardingTaskGroup { group in
                for line in lines {
                    group.addTask {
                        try await folder.edit(first, to: first.content + Bytes(line + "\n"), message: line)
                    }
                }
            }
            let note = try await folder.read(first.path)
            #expect(
                note.content.split(separator: 0x0A).map(\.printable).sorted() == (lines + ["start"]).sorted())
            #expect(try Files.read(directory.appending(first.path)) == note.content)
            let history = try await folder.history(of: first.path)
            #expect(
                history.dropLast().map(\.message.printable).sorted() == lines.sorted()
                    && history.last?.version == first.version)
            #expect(try await folder.content(of: first.path, at: first.version) == first.content)
            #expect(try await folder.history(of: first.path, limit: 1) == [history[0]])
            #expect(try await folder.peers() == [])
        }
    }

    @Test func namesAndTextStayBytesAtAnySize() async throws {
        try await withFolder { folder, directory in
            let (path, content) = (
                [0xFF, 0x22] + Bytes(".txt"),
                Bytes(repeatElement([0xE9, 0x5C, 0x01, 0x0D, 0x0A], count: 100_000).joined())
            )
            let note = try await folder.create(path, content: content)
            #expect(try note.content == content && Files.read(directory.appending(path)) == content)
            try await folder.rename(path, to: Bytes("m.md"))
            #expect(
                try await folder.list().map { [$0.path, Bytes($0.id)] } == [[Bytes("m.md"), Bytes(note.id)]])
            try await folder.delete(Bytes(note.id), ifStill: note.version)
            #expect(try await folder.list() == [] && Files.read(directory.appending(Bytes("m.md"))) == nil)
            #expect(try await folder.restore(Bytes("m.md")) == Bytes("m.md"))
            #expect(try Files.read(directory.appending(Bytes("m.md"))) == content)
        }
    }

    @Test func aConflictIsListedAndSettled() async throws {
        try await withFolder { folder, _ in
            for path in [Bytes("kept.txt"), Bytes("chosen.txt")] {
                let note = try await folder.create(path, content: Bytes("We pay 1,200 in May.\n"))
                for sum in ["1,300", "1,900"] {
                    try await folder.edit(note, to: Bytes("We pay \(sum) in May.\n"))
                }
            }
            let items = try await folder.review()
            try #require(items.map(\.kind) == ["text", "text"] && items[0].texts.count == 2)
            try await folder.reverse(items[0], keeping: 1)
            try await folder.accept(items[1])
            #expect(try await folder.read(items[0].path).content == items[0].texts[0].content)
            #expect(try await folder.read(items[1].path).content == items[1].texts.flatMap(\.content))
            #expect(try await folder.review() == [])
        }
    }

    @Test func streamsTellOfSavesAndEndWithTheFolder() async throws {
        try await withFolder { folder, directory in
            let path = try await folder.create(Bytes("n.txt"), content: Bytes("one\n")).path
            let (events, notes) = try await (folder.events(), folder.follow(path))
            var versions = notes.makeAsyncIterator()
            #expect(try await versions.next()?.content == Bytes("one\n"))
            let file = try #require(FileHandle(forWritingAtPath: directory.appending(path).description))
            try file.seekToEnd()
            try file.write(contentsOf: Bytes("two\n"))
            try file.close()
            #expect(try await versions.next()?.content == Bytes("one\ntwo\n"))
            await folder.close()
            #expect(try await events.reduce([]) { $0 + ($1.kind == .saved ? [$1.path] : []) } == [path])
            #expect(try await versions.next() == nil)
            await #expect(throws: Failure.self) { try await folder.events() }
            #expect(try await folder.read(path).content == Bytes("one\ntwo\n"))
        }
    }

    @Test func aStreamThatIsDroppedClosesItsBuffer() async throws {
        try await withFolder { folder, _ in
            let path = try await folder.create(Bytes("n.txt"), content: Bytes("one\n")).path
            // More than the folder allows at once.
            for _ in 0..<300 { #expect(try await folder.follow(path).first { _ in true }?.path == path) }
            await #expect(throws: Failure.self) { try await folder.follow(Bytes("missing.txt")) }
            await #expect(throws: Failure.self) { try await folder.start() }
        }
    }

    private func withFolder(_ body: (NoteFolder, _ directory: Path) async throws -> Void) async throws {
        let home = try LibraryTests.home()
        defer { withExtendedLifetime(home) {} }
        let folder = NoteFolder(
            path: home["Notes"].bytes, options: NoteFolder.Options(listen: "127.0.0.1:0", discovery: false))
        try await folder.start()
        do {
            try await body(folder, home["Notes"])
        } catch {
            Issue.record(error)
        }
        await folder.close()
    }

    /// The environment is changed just once, which other threads can bear.
    private static let homePath: Path = {
        let path = NSTemporaryDirectory() + "/library-\(UUID())"
        setenv("XDG_STATE_HOME", path + "/state", 1)
        return Path(Bytes(path))
    }()

    private static func home() throws -> TemporaryHome {
        try TemporaryHome(at: homePath)
    }

    /// Runs `work` on a thread of its own, and returns the way to wait for its result.
    private func start<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) -> () throws -> Value
    {
        let ended = DispatchSemaphore(value: 0)
        nonisolated(unsafe) var result: Result<Value, any Error> = .failure(Failure("It did not end."))
        Thread.detachNewThread {
            result = Result(catching: work)
            ended.signal()
        }
        return {
            try #require(ended.wait(timeout: .now() + 60) == .success)
            return try result.get()
        }
    }
}

/// Runs a folder until a note is saved in it, and returns that note's path.
private func waitForSave(in directory: String, whenReady ready: () -> Void) throws -> [UInt8]? {
    let options = NoteFolder.Options(name: Array("kiosk".utf8), listen: "127.0.0.1:0", discovery: false)
    let folder = NoteFolder(path: Array(directory.utf8), options: options)
    var saved: [UInt8]?
    try folder.run { event in
        print(event.message)
        if event.kind == .scanned { ready() }
        if event.kind == .saved {
            saved = event.path
            folder.stop()
        }
    }
    return saved
}

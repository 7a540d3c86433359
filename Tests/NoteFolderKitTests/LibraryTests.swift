import Basics
import Foundation
import NoteFolderKit
import Posix
import Testing

@Suite(.serialized) struct LibraryTests {
    @Test func thePageShowsTheExamplesThatAreCompiled() throws {
        func text(_ name: String) throws -> String {
            try String(contentsOfFile: projectFile(name).description, encoding: .utf8)
        }
        let compiled = try text("Tests/NoteFolderKitTests/LibraryExamples.swift")
            .components(separatedBy: "// MARK: Example\n").dropFirst()
        let shown = try text("docs/library.md").components(separatedBy: "```swift\n").dropFirst()
            .map { $0.components(separatedBy: "```")[0] }
        #expect(
            shown.map { $0.trimmingCharacters(in: .newlines) }
                == compiled.map { $0.trimmingCharacters(in: .newlines) })
    }

    @Test func theMergeExampleMerges() throws {
        #expect(try mergeTwoEdits().content == Bytes("We meet on Friday in the large room.\n"))
    }

    @Test func theFolderExampleSeesASaveAndCanRunAgain() throws {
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

import Basics
import Foundation
import NoteFolderKit
import Posix
import Testing

@Suite struct LibraryTests {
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

    /// In a process of its own, since it changes the environment.
    @Test(.timeLimit(.minutes(2))) func theFolderExampleSeesASaveAndCanRunAgain() async {
        await #expect(processExitsWith: .success) {
            let home = try TemporaryHome()
            setenv("XDG_STATE_HOME", home["state"].description, 1)
            for name in ["first.txt", "second.txt"] {
                let saved = try waitForSave(in: home["Notes"].description) {
                    try? home.write(name, to: "Notes/" + name)
                }
                #expect(saved == Bytes(name))
            }
        }
    }

    @Test(.timeLimit(.minutes(2))) func twoFoldersRunInOneProcessAndStopFromAnotherThread() async {
        await #expect(processExitsWith: .success) {
            let home = try TemporaryHome()
            setenv("XDG_STATE_HOME", home["state"].description, 1)
            let options = NoteFolder.Options(listen: "127.0.0.1:0", discovery: false)
            let folders = ["a", "b"].map { NoteFolder(path: home[$0].bytes, options: options) }
            let (ready, ended) = (DispatchSemaphore(value: 0), DispatchSemaphore(value: 0))
            func wait(for semaphore: DispatchSemaphore) { semaphore.wait() }
            for folder in folders {
                Thread.detachNewThread {
                    do { try folder.run { if $0.kind == .scanned { ready.signal() } } } catch { exit(1) }
                    ended.signal()
                }
                wait(for: ready)
            }
            #expect(throws: Failure.self) {
                try NoteFolder(path: home["a"].bytes, options: options).run { _ in }
            }
            for folder in folders {
                folder.stop()
                wait(for: ended)
            }
        }
    }
}

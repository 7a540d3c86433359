import Basics
import Foundation
import Testing

/// Builds `Examples/jot` as a package of its own, which sees only what is public, and uses it beside the
/// command.
struct ExampleProgramTests {
    /// The build takes minutes and every core, so it does not run beside the other tests.
    @Test(.enabled(if: ProcessInfo.processInfo.environment["NOTEFOLDER_EXAMPLE"] != nil))
    func theNotesProgramBuildsFromOutsideAndWorks() async throws {
        try await World.run { world in
            let project = Path(Bytes(#filePath)).parent.parent.parent
            let (package, scratch) = (project / "Examples/jot", project / ".build/example")
            try world.spawn([
                "swift", "build", "--package-path", package, "--scratch-path", scratch, "-Xswiftc",
                "-warnings-as-errors",
            ]).finish(seconds: 1200).succeeding()
            let (a, b) = try world.couple(["old.txt": "no newline"])
            func begin(_ words: [String]) throws -> Job {
                try a.spawn([scratch / "debug/jot", a.folder] + words)
            }
            @discardableResult func jot(_ words: String...) throws -> Outcome {
                try begin(words).finish().succeeding()
            }

            // Beside `watch`.
            try jot("add", "old.txt", "more")
            try jot("add", "lists/shop.txt", "milk")
            try world.expect(["old.txt": "no newline\nmore\n", "lists/shop.txt": "milk\n"])

            // With nothing running.
            try a.stop()
            try jot("move", "lists/shop.txt", "shop.md")
            try jot("remove", "old.txt")
            #expect(try jot("list").lines == ["shop.md"] && a.tree == ["shop.md": Bytes("milk\n")])
            let refused = try begin(["show", "old.txt"]).finish()
            #expect(refused.status == 1 && refused.errors.contains("is deleted"))

            // In place of `watch`.
            let server = try begin(["serve", a.address])
            try server.expectOutput("Serving.")
            try world.expect(["shop.md": "milk\n"])
            try b.append("shop.md", "eggs\n")
            try server.expectOutput("Updated shop.md (b).")
            #expect(try jot("show", "shop.md").lines == ["milk", "eggs"])
            #expect(try jot("log", "shop.md").lines.map { $0.suffix(2) } == [" b", " a"])
        }
    }
}

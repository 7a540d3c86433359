import Basics
import Testing

@testable import NoteStore

struct ArchivingTests {
    @Test func aFolderThatOnlyStartsArchivesItsHistoryAndHandsItOn() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            for number in 0..<600 { try a.write("\(number / 50)/\(number).txt", "note \(number)\n") }
            try a.start()
            try a.run("list")
            try a.stop()
            func archived() throws -> Int {
                try Store(path: a.folder / ".notefolder/history.db", readOnly: true).archive.end()
            }
            try a.start()
            try wait(for: "the archive") { try archived() >= 512 }
            let b = try world.machine("b")
            try a.pair(with: b)
            try wait(for: "the notes") { b.tree == a.tree }
        }
    }
}

import Basics
import FolderAPI
import SyncCore
import Testing

/// Shortcuts that keep costs flat must not alter what happens.
@Suite struct GrowthStoryTests {
    @Test(arguments: [false, true]) func aPageOfTheLogIsTheStartOfAllOfIt(hasBranches: Bool) throws {
        let scene = try Scene(["n.txt": "zero\n"])
        let first = try scene.current("n.txt", on: scene.a)
        for number in 1...8 {
            let note = hasBranches && number == 4 ? first : try scene.current("n.txt", on: scene.a)
            try scene.edit(note, to: "\(note.content.count) and \(number)\n", on: scene.a)
        }
        let all = try scene.ask(LogRequest { $0.note = "n.txt" }, on: scene.b).versions.map(\.id)
        #expect(all.count == 9)
        for limit in 0...10 {
            let page = try scene.ask(LogRequest { ($0.note, $0.limit) = ("n.txt", limit) }, on: scene.b)
            #expect(page.versions.map(\.id) == Array(all.prefix(limit)) && page.hasMore == (limit < 9))
        }
    }

    @Test func aSaveIsPushedPastALargeNoteThatIsOnItsWay() throws {
        let scene = try Scene(["n.txt": "one\n", "large.txt": "start\n"])
        var pushes = 0
        scene.cluster.onSend = { _, bytes in if Message.isPush(bytes) { pushes += 1 } }
        try scene.write("one\ntwo\n", to: "n.txt", on: scene.a)
        try scene.a.files.put(Bytes((0..<9000).map { "line \($0)\n" }.joined()), at: "large.txt")
        try scene.cluster.turn(scene.a)
        #expect(pushes == 0)
        try scene.a.files.put(Bytes("one\ntwo\nthree\n"), at: "n.txt")
        try scene.cluster.turn(scene.a)
        #expect(pushes == 1)
        try scene.cluster.run()
        #expect(scene.agreed?["n.txt"] == "one\ntwo\nthree\n")
    }
}

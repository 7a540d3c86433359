import Basics
import FolderAPI
import FolderEngine
import FolderHistory
import SyncCore
import Testing
import TextMerge

/// An editor on a buffer, which keeps to the rule in `BufferUpdate`.
private final class Client {
    let computer: Computer
    let buffer: ID
    private(set) var text: Bytes = []
    private(set) var version: Version = .empty
    private(set) var heard: [BufferUpdate] = []
    private(set) var isGone = false

    init(_ note: Path, on computer: Computer) throws {
        self.computer = computer
        buffer = try #require(computer.engine).openBuffer(OpenRequest { $0.note = note })
        try listen()
    }

    /// - Parameter isBusy: Whether the client has edits that it is yet to send, and so passes the update over.
    func listen(isBusy: Bool = false) throws {
        switch try #require(computer.engine).news(forBuffer: buffer) {
        case .update(let update) where update.base == version && !isBusy:
            (text, version) = (try #require(update.edits.applied(to: text)), update.version)
            heard.append(update)
        case .gone: isGone = true
        default: break
        }
    }

    func type(_ typed: String, at offset: Int, uptime: Int64) throws {
        let edits = [TextEdit(replacing: offset..<offset, with: Bytes(typed))]
        let request = BufferEditRequest { ($0.buffer, $0.base, $0.edits) = (buffer, version, edits) }
        version = try #require(computer.engine).perform(request, at: computer.now(uptime)).version
        text = try #require(edits.applied(to: text))
    }
}

/// Programs that work on history directly, beside people who work on files.
@Suite struct ClientStoryTests {
    private func refusal(_ work: () throws -> Void) -> String {
        #expect(throws: Failure.self, performing: work)?.description ?? ""
    }

    @Test func aNoteIsMadeEditedRenamedAndDeletedOnEveryDisk() throws {
        let scene = try Scene([:])
        let note = try scene.ask(
            CreateRequest { ($0.path, $0.content) = ("d/n.txt", Bytes("one\n")) }, on: scene.a)
        #expect(scene.agreed == ["d/n.txt": "one\n"])
        try scene.ask(RenameRequest { ($0.note, $0.path) = ("d/n.txt", "m.md") }, on: scene.b)
        let edited = try scene.edit(note, to: "one\ntwo\n", on: scene.a)
        #expect(edited.path == "m.md" && scene.agreed == ["m.md": "one\ntwo\n"])
        #expect(
            refusal {
                try scene.ask(DeleteRequest { ($0.note, $0.seen) = ("m.md", note.version) }, on: scene.b)
            }.contains("has changed"))
        try scene.ask(DeleteRequest { ($0.note, $0.seen) = ("m.md", edited.version) }, on: scene.b)
        #expect(scene.agreed == [:])
        #expect(refusal { try scene.edit(edited, to: "late\n", on: scene.a) }.contains("restore"))
        try scene.ask(RestoreRequest { $0.note = "m.md" }, on: scene.a)
        #expect(scene.agreed == ["m.md": "one\ntwo\n"])
    }

    @Test func anEditOnAnOldVersionKeepsWhatCameSinceAndGuessesNothing() throws {
        let scene = try Scene(["n.txt": "one\ntwo\nthree\n"])
        let old = try scene.current("n.txt", on: scene.a)
        scene.b.read("n.txt")
        try scene.write("zero\none\ntwo\nthree\n", to: "n.txt", on: scene.b)
        #expect(try scene.edit(old, to: "one\ntwo\n", on: scene.a).content == Bytes("zero\none\ntwo\n"))
        #expect(scene.agreed == ["n.txt": "zero\none\ntwo\n"])
        #expect(try scene.ask(ReviewRequest(), on: scene.b).items == [])
        #expect(
            try scene.ask(ReadRequest { ($0.note, $0.version) = ("n.txt", old.version) }, on: scene.b).content
                == old.content)
    }

    @Test(arguments: [
        ("n.txt", "taken"), ("d.txt", "taken"), ("x.txt", "taken"), ("n.txt/a.txt", "no directory"),
        ("", "no path"), ("/a.txt", "no path"),
        ("../a.txt", "no path"), ("a//b.txt", "no path"), ("a.txt/", "no path"),
        ("a.png", "no name for a note"),
        (".notefolder/a.txt", "not be synced"), ("a\u{0}.txt", "not be synced"),
        (String(repeating: "a", count: 256) + ".txt", "not be synced"),
    ])
    func aPathThatIsTakenOrCannotSyncIsRefused(path: String, cause: String) throws {
        let files: [Path: String] = ["n.txt": "one\n", "m.txt": "two\n", "d.txt/e.txt": "three\n"]
        let scene = try Scene(files)
        try scene.a.files.makeDirectories("x.txt")
        let path = Path(Bytes(path))
        #expect(
            refusal { try scene.ask(CreateRequest { ($0.path, $0.content) = (path, [0x61]) }, on: scene.a) }
                .contains(cause))
        #expect(
            refusal { try scene.ask(RenameRequest { ($0.note, $0.path) = ("m.txt", path) }, on: scene.a) }
                .contains(cause))
        #expect(scene.agreed == files)
    }

    @Test func crossingEditsInAFolderOnItsOwnDoubleNothing() throws {
        func line(_ first: Int, _ last: Int) -> String {
            "alpha\(first) one two three four five six omega\(last)\n"
        }
        let scene = try Scene(["n.txt": line(0, 0)], paired: false)
        for round in 1...20 {
            let note = try scene.current("n.txt", on: scene.a)
            try scene.edit(note, to: line(round, round - 1), on: scene.a)
            #expect(
                try scene.edit(note, to: line(round - 1, round), on: scene.a).content
                    == Bytes(line(round, round)))
        }
    }

    @Test(arguments: [true, false]) func aStaleEditorThatSavesADeletedNoteKeepsWhatItNeverHad(types: Bool)
        throws
    {
        let text = "one\ntwo\nthree\n"
        let scene = try Scene(["n.txt": text])
        Editor(.vim, on: "n.txt", at: scene.a, writesHints: false).load(at: scene.cluster.uptime, token: [])
        try scene.cluster.run(millis: 2000)
        try scene.edit(scene.current("n.txt", on: scene.b), to: text + "unseen\n", on: scene.b)
        try scene.ask(DeleteRequest { $0.note = "n.txt" }, on: scene.b)
        try scene.write((types ? "typed\n" : "") + text, to: "n.txt", on: scene.a)
        #expect(scene.agreed == ["n.txt": (types ? "typed\n" : "") + text + "unseen\n"])
    }

    @Test func anEditThatCannotBeRecordedChangesNothing() throws {
        let scene = try Scene(["n.txt": "one\n", "m.txt": "two\n"])
        var note = try scene.current("n.txt", on: scene.a)
        #expect(refusal { try scene.edit(note, to: "a\u{0}b\u{0}\u{0}", on: scene.a) }.contains("not text"))
        #expect(
            refusal {
                try scene.edit(note, to: String(repeating: "a", count: Limits.noteBytes + 1), on: scene.a)
            }.contains("at most"))
        for version in [.empty, try scene.current("m.txt", on: scene.a).version] {
            note.version = version
            #expect(refusal { try scene.edit(note, to: "x\n", on: scene.a) }.contains("no such version"))
        }
        let guest = try scene.guest(of: "n.txt", readOnly: true)
        #expect(
            refusal { try scene.edit(scene.current("Shared/a/n.txt", on: guest), to: "x\n", on: guest) }
                .contains("read-only"))
        #expect(scene.agreed == ["n.txt": "one\n", "m.txt": "two\n"])
    }

    @Test func aGuestsEditReachesTheMembersAndANewNoteUnderASharedNameDoesNotReachTheGuest() throws {
        let scene = try Scene(["n.txt": "one\n"])
        let guest = try scene.guest(of: "n.txt")
        try scene.edit(scene.current("Shared/a/n.txt", on: guest), to: "one\nfrom the guest\n", on: guest)
        #expect(scene.agreed == ["n.txt": "one\nfrom the guest\n"])
        try scene.ask(DeleteRequest { $0.note = "n.txt" }, on: scene.a)
        try scene.ask(
            CreateRequest { ($0.path, $0.content) = ("n.txt", Bytes("one\nfrom the guest\nsecret\n")) },
            on: scene.a)
        #expect(scene.agreed == ["n.txt": "one\nfrom the guest\nsecret\n"])
        #expect(!scene.texts(on: guest).values.joined().contains("secret"))
    }

    @Test func aBufferHearsOthersButNotItselfAndEndsWithItsNote() throws {
        let scene = try Scene(["n.txt": "one\n", "m.txt": "other\n"])
        let client = try Client("n.txt", on: scene.a)
        try scene.step { try client.type("two\n", at: 4, uptime: scene.cluster.uptime) }
        try scene.write("changed\n", to: "m.txt", on: scene.b)
        try client.listen()
        #expect(client.heard.count == 1 && scene.agreed?["n.txt"] == "one\ntwo\n")
        try scene.edit(scene.current("n.txt", on: scene.b), to: "one\ntwo\nthree\n", on: scene.b)
        try scene.move("n.txt", to: "moved.txt", on: scene.b)
        try client.listen()
        let update = try #require(client.heard.last)
        #expect(update.edits == [TextEdit(replacing: 8..<8, with: Bytes("three\n"))])
        #expect(update.authors == [Bytes("b")] && update.path == "moved.txt" && client.heard.count == 2)
        try scene.ask(PurgeRequest { $0.note = "moved.txt" }, on: scene.b)
        try client.listen()
        #expect(client.isGone)
    }

    @Test func aBufferFollowsItsNoteIntoAJoin() throws {
        let scene = try Scene(["n.txt": "from a\n"], copy: ["n.txt": "from b\n"], paired: false)
        let clients = try [scene.a, scene.b].map { try Client("n.txt", on: $0) }
        try scene.pair()
        for client in clients { try client.listen() }
        for client in clients {
            try scene.step {
                try client.type("by \(client.computer.name)\n", at: 0, uptime: scene.cluster.uptime)
            }
        }
        for client in clients { try client.listen() }
        let text = try #require(scene.agreed?["n.txt"])
        #expect(text.split(separator: "\n").sorted() == ["by a", "by b", "from a", "from b"])
        #expect(clients.allSatisfy { $0.text == Bytes(text) })
    }

    @Test func aBufferOutlastsAFailedCommit() throws {
        let scene = try Scene(["n.txt": "one\n"])
        let client = try Client("n.txt", on: scene.a)
        scene.a.disk.isFull = true
        #expect(refusal { try client.type("lost\n", at: 0, uptime: scene.cluster.uptime) }.contains("full"))
        try scene.step { scene.a.disk.isFull = false }
        try scene.edit(scene.current("n.txt", on: scene.b), to: "one\ntwo\n", on: scene.b)
        try client.listen()
        #expect(client.text == Bytes("one\ntwo\n"))
    }

    @Test func onlySoManyBuffersAreOpenAtOnce() throws {
        let scene = try Scene(["n.txt": "one\n"])
        let clients = try (0..<Buffers.limit).map { _ in try Client("n.txt", on: scene.a) }
        #expect(refusal { _ = try Client("n.txt", on: scene.a) }.contains("Close one"))
        scene.a.engine?.closeBuffer(clients[0].buffer)
        #expect(refusal { try clients[0].type("x", at: 0, uptime: 0) }.contains("closed"))
        #expect(try Client("n.txt", on: scene.a).text == Bytes("one\n"))
    }

    @Test(arguments: 0..<30) func buffersAndFilesOnTwoMachinesKeepEveryLineOnce(seed: Int) throws {
        let scene = try Scene(["n.txt": "start\n"])
        let clients = try [scene.a, scene.a, scene.b].map { try Client("n.txt", on: $0) }
        var (dice, lines) = (SeededRandom(seed: seed), ["start"])
        for step in 0..<40 {
            let client = clients[Int.random(in: 0..<3, using: &dice)]
            let line = ID(using: &dice).description
            switch Int.random(in: 0..<6, using: &dice) {
            case 0: try client.listen()
            case 1: try scene.cluster.run(millis: Int64(step))
            case 2:
                let files = client.computer.files
                try files.put(client.computer.read("n.txt") + Bytes(line + "\n"), at: "n.txt")
                try scene.cluster.turn(client.computer)
                lines.append(line)
            default:
                try client.listen(isBusy: Bool.random(using: &dice))
                let starts = [0] + client.text.indices.filter { client.text[$0] == 0x0A }.map { $0 + 1 }
                try client.type(
                    line + "\n", at: #require(starts.randomElement(using: &dice)),
                    uptime: scene.cluster.uptime)
                lines.append(line)
            }
        }
        try scene.cluster.run()
        for client in clients { try client.listen() }
        let text = try #require(scene.agreed?["n.txt"])
        #expect(text.split(separator: "\n").map(String.init).sorted() == lines.sorted())
        #expect(clients.allSatisfy { $0.text == Bytes(text) })
    }
}

import Basics
import FolderAPI
import FolderEngine
import SyncCore
import Testing

@Suite struct VaultStoryTests {
    private func mode(_ path: Path, on computer: Computer) -> UInt32? {
        computer.files.names[path]?.status.mode
    }
    private func seconds(_ path: Path, on computer: Computer) -> Int64? {
        computer.files.names[path].map { $0.status.modifiedNanos / 1_000_000_000 }
    }

    private func moment(in scene: Scene) -> Int64 {
        scene.cluster.pass(millis: 2000)
        defer { scene.cluster.pass(millis: 2000) }
        return scene.a.now(scene.cluster.uptime).wallMillis
    }

    @Test(arguments: ["n.txt.new", "tmp.md", "x7Kq2"]) func aFileThatIsRenamedOverANoteLeavesNoTrace(
        name: String
    ) throws {
        let scene = try Scene(["n.txt": "one\n"])
        try scene.a.files.put(scene.a.read("n.txt") + Bytes("two\n"), at: Path(Bytes(name)))
        try scene.cluster.run(millis: 200)
        try scene.step { try scene.a.files.move(Path(Bytes(name)), to: "n.txt", replacing: true) }
        let log = try scene.ask(LogRequest(), on: scene.b)
        #expect(
            scene.agreed == ["n.txt": "one\ntwo\n"] && log.versions.map(\.path) == ["n.txt", "n.txt"]
                && log.events == [])
    }

    @Test(arguments: ["app.json", "board.canvas"] as [Path], [false, true])
    func anAppThatRewritesItsFileIsNotTakenForTwoEditors(path: Path, rereads: Bool) throws {
        // Each state shares lines with older ones, and in the end they repeat.
        func state(_ count: Int) -> String {
            let open = (0..<6).map { "  \"n\((count * count * 7 + $0 * (count + 3)) % 23).md\"" }
            return "{\n \"open\": [\n\(open.joined(separator: ",\n"))\n ]\n}\n"
        }
        let scene = try Scene([path: state(0)])
        for count in 1...40 {
            try scene.step { try scene.a.files.put(Bytes(state(count).utf8), at: path) }
            if rereads { try scene.step { scene.a.read(path) } }
            try #require(scene.agreed == [path: state(count)])
        }
        #expect(try scene.ask(ReviewRequest(), on: scene.a).items.isEmpty)
    }

    @Test(arguments: [0, 300]) func aSaveThatKeepsABackupIsNoRename(gapMillis: Int64) throws {
        let scene = try Scene(["n.txt": "one\ntwo\n"])
        let id = try scene.current("n.txt", on: scene.a).id
        scene.a.read("n.txt")
        try scene.a.files.move("n.txt", to: "n.txt.bak", replacing: true)
        try scene.cluster.run(millis: gapMillis)
        try scene.write("one\ntwo\nthree\n", to: "n.txt", on: scene.a)
        #expect(
            try scene.agreed == ["n.txt": "one\ntwo\nthree\n", "n.txt.bak": "one\ntwo\n"]
                && scene.current("n.txt", on: scene.b).id == id)
    }

    @Test(arguments: ["n.org", "n", "n.txt.old"]) func aRenameToAnotherEndingIsARename(name: String) throws {
        let scene = try Scene(["n.txt": "one\n"])
        let id = try scene.current("n.txt", on: scene.a).id
        try scene.move("n.txt", to: Path(Bytes(name)), on: scene.a)
        #expect(
            try scene.agreed == [Path(Bytes(name)): "one\n"]
                && scene.current(Path(Bytes(name)), on: scene.b).id == id)
    }

    @Test(arguments: ["n.txt", "p.png"] as [Path]) func modesAndDatesFollowTheirAuthor(path: Path) throws {
        let scene = try Scene([path: "one\n"])
        for (set, expected) in [(0o600, 0o600), (0o700, 0o700), (0o775, 0o755), (0o444, 0o644)]
            as [(UInt32, UInt32)]
        {
            try scene.step { try scene.a.files.change(path) { $0.mode = set } }
            #expect(mode(path, on: scene.b) == expected && mode(path, on: scene.a) == set)
        }
        try scene.step { try scene.b.files.change(path) { $0.modifiedNanos = 1_550_000_000_000_000_000 } }
        #expect(seconds(path, on: scene.a) == 1_550_000_000 && scene.agreed == [path: "one\n"])
        #expect(try scene.ask(LogRequest(), on: scene.a).events == [])
    }

    @Test func twoChangesOfModeAtOnceBothHold() throws {
        let scene = try Scene(["run": "echo\n"])
        try scene.whileStopped(scene.b) {
            try scene.step { try scene.a.files.change("run") { $0.mode = 0o755 } }
            try scene.b.files.change("run") { $0.mode = 0o600 }
        }
        #expect([scene.a, scene.b].map { mode("run", on: $0) } == [0o700, 0o700])
    }

    @Test(arguments: ["accept", "reverse", "delete"])
    func anAttachmentThatIsChangedOnTwoMachinesIsListed(action: String) throws {
        let scene = try Scene(["x.docx": "first"])
        try scene.whileStopped(scene.b) {
            try scene.write("older", to: "x.docx", on: scene.a)
            scene.cluster.pass(millis: 5000)
            try scene.b.files.put(Bytes("the newer"), at: "x.docx")
        }
        let lists = try [scene.a, scene.b].map { try scene.ask(ReviewRequest(), on: $0).items }
        let item = try #require(lists[0].first)
        #expect(lists.map { $0.map(\.id) } == [[item.id], [item.id]] && item.kind == .copy)
        let named = item.texts.map { Path($0.text) }
        #expect(named.map { scene.agreed?[$0] } == ["the newer", "older"] && named[0] == "x.docx")
        if action == "delete" {
            try scene.step { try scene.a.files.remove(named[1]) }
        } else {
            let request = SettleRequest {
                ($0.id, $0.action) = (item.id, action == "accept" ? .accept : .reverse)
            }
            _ = try scene.ask(request, on: scene.a)
        }
        #expect(scene.agreed?["x.docx"] == (action == "reverse" ? "older" : "the newer"))
        #expect(
            scene.agreed?.values.sorted() == (action == "delete" ? ["the newer"] : ["older", "the newer"]))
        #expect(try scene.ask(ReviewRequest(), on: scene.b).items.isEmpty)
    }

    @Test func aPrivateFileIsNeverReadableOnItsWayAndAUmaskIsNobodysChoice() throws {
        let scene = try Scene(["open.txt": "open\n"], paired: false)
        scene.b.disk.umask = 0o077
        let c = try scene.cluster.add(Computer(name: "c"))
        for path in ["diary.txt", "scan.pdf"] as [Path] {
            try scene.a.files.put(Bytes("secret\n"), at: path)
            try scene.a.files.change(path) { $0.mode = 0o600 }
        }
        var modes: Set<UInt32> = []
        c.betweenSteps = { [unowned c] in
            modes.formUnion(["diary.txt", "scan.pdf"].compactMap { mode($0, on: c) })
        }
        try scene.pair()
        try scene.step { try scene.cluster.pair(scene.a, c) }
        scene.b.read("open.txt")
        try scene.write("open\nstill\n", to: "open.txt", on: scene.b)
        #expect(
            modes == [0o600]
                && [scene.a, scene.b, c].map { mode("open.txt", on: $0) } == [0o644, 0o600, 0o644])
    }

    @Test func aChangedLargeFileSendsOnlyItsChangedPieces() throws {
        let scene = try Scene([:])
        var dice = SeededRandom(seed: 1)
        let noise = (0..<4096).map { _ in UInt8.random(in: 0...255, using: &dice) }
        var film = (0..<6).flatMap { [UInt8($0)] + repeatElement(noise, count: 256).joined().dropFirst() }
        try scene.step { try scene.a.files.put(film, at: "film.mp4") }
        let before = scene.cluster.bytesSent
        film[3 << 20 + 5] ^= 1
        try scene.step { try scene.a.files.put(film + [1], at: "film.mp4") }
        #expect(scene.b.files.tree["film.mp4"] == film + [1])
        #expect(scene.cluster.bytesSent - before < Blob.pieceBytes + 4096)
    }

    @Test func aDotFileNeverReachesAGuest() throws {
        let scene = try Scene(["n.txt": "one\n", ".notefolderignore": "!.hide/\n", ".hide/h.txt": "hidden\n"])
        #expect(scene.b.files.names[".hide/h.txt"] != nil)
        #expect(throws: Failure.self) { try scene.a.engine?.terms(sharing: ".hide/h.txt", readOnly: false) }
        let guest = try scene.guest(of: "n.txt")
        try scene.move("n.txt", to: ".hide/n.txt", on: scene.a)
        try scene.edit(scene.current(".hide/n.txt", on: scene.b), to: "one\nsecret\n", on: scene.b)
        #expect(scene.texts(on: guest) == ["Shared/a/n.txt": "one\n"])
    }

    @Test func aNewNoteGetsTheUsualEnding() throws {
        let scene = try Scene([
            "a.org": "a", "b.org": "b", "c.md": "c", "1.json": "1", "2.json": "2", "3.json": "3",
        ])
        let paths = try ["Trip", "Plan.md", "v1.2"].map { title in
            try scene.ask(NewRequest { $0.title = Bytes(title) }, on: scene.a).path
        }
        #expect(paths == ["Trip.org", "Plan.md", "v1.2.org"])
    }

    @Test func eachUndoGoesOneFurtherBack() throws {
        let scene = try Scene(["n.txt": "one\n"])
        for text in ["one\ntwo\n", "one\ntwo\nthree\n"] {
            try scene.edit(scene.current("n.txt", on: scene.a), to: text, on: scene.a)
        }
        var last = Restoration()
        for text in ["one\ntwo\n", "one\n"] {
            last = try scene.ask(UndoRequest { $0.note = "n.txt" }, on: scene.b)
            #expect(scene.agreed == ["n.txt": text])
        }
        #expect(throws: Failure.self) { try scene.ask(UndoRequest { $0.note = "n.txt" }, on: scene.b) }
        try scene.ask(
            UndoRequest { ($0.note, $0.at.typed) = ("n.txt", Bytes(String(last.message.suffix(8)))) },
            on: scene.b)
        #expect(scene.agreed == ["n.txt": "one\ntwo\n"])
    }

    @Test func aDirectoryIsPutBackAndNothingElse() throws {
        let files: [Path: String] = [
            "d/a.txt": "a\n", "d/b.txt": "b\n", "d/e/c.txt": "c\n", "d/p.png": "old", "x.txt": "x\n",
            "y.txt": "y\n",
        ]
        let scene = try Scene(files)
        let then = moment(in: scene)
        try scene.edit(scene.current("d/a.txt", on: scene.b), to: "a\nmore\n", on: scene.b)
        try scene.edit(scene.current("x.txt", on: scene.b), to: "x\nstays\n", on: scene.b)
        try scene.move("d/b.txt", to: "out.txt", on: scene.b)
        try scene.move("y.txt", to: "d/b.txt", on: scene.b)
        try scene.write("new", to: "d/p.png", on: scene.b)
        try scene.write("new\n", to: "d/new.txt", on: scene.b)
        try scene.move("d/e", to: "f", on: scene.b)
        var request = RewindRequest { ($0.path, $0.afterMillis, $0.isDryRun) = ("d", then, true) }
        let (before, plan) = (scene.agreed, try scene.ask(request, on: scene.a))
        #expect(scene.agreed == before && plan.changes.count == 7 && !plan.isDone)
        // The machine that replaced the picture has no copy of the old one, and so keeps the new.
        let there = try scene.ask(request, on: scene.b)
        #expect(there.skipped.map(\.path) == ["d/p.png"] && there.changes.count == 5)
        (request.isDryRun, request.plan) = (false, there.plan)
        #expect(throws: Failure.self) { try scene.ask(request, on: scene.a) }
        request.plan = plan.plan
        try scene.ask(request, on: scene.a)
        #expect(scene.agreed == files.merging(["x.txt": "x\nstays\n"]) { $1 })
        request.plan = nil
        #expect(try scene.ask(request, on: scene.a).changes == [])
    }

    @Test func puttingTheFolderBackGivesAGuestNothingFromBeforeTheShare() throws {
        let scene = try Scene(["n.txt": "plan\nsecret\n"])
        let then = moment(in: scene)
        try scene.edit(scene.current("n.txt", on: scene.a), to: "plan\n", on: scene.a)
        try scene.write("private/\n", to: ".notefolderignore", on: scene.a)
        try scene.write("private\n", to: "private/p.txt", on: scene.a)
        let guest = try scene.guest(of: "n.txt")
        let reply = try scene.ask(RewindRequest { $0.afterMillis = then }, on: scene.b)
        #expect(
            reply.skipped.map(\.path) == ["n.txt"] && scene.texts(on: guest) == ["Shared/a/n.txt": "plan\n"])
        #expect(scene.texts(on: scene.b) == ["n.txt": "plan\n", ".notefolderignore": "private/\n"])
    }

    @Test func theLogOfADirectoryTellsWhoDidWhat() throws {
        let scene = try Scene([
            "d/a.txt": "The train is late.\nBuy hay.\n", "d/b.txt": "b\n", "d/p.png": "1", "x.txt": "x\n",
        ])
        let then = moment(in: scene)
        try scene.edit(
            scene.current("d/a.txt", on: scene.b), to: "The tram is late.\nBuy hay.\n", on: scene.b)
        try scene.edit(scene.current("d/a.txt", on: scene.a), to: "The tram is late.\n", on: scene.a)
        try scene.edit(scene.current("x.txt", on: scene.b), to: "y\n", on: scene.b)
        try scene.write("2", to: "d/p.png", on: scene.b)
        try scene.move("d/b.txt", to: "b.txt", on: scene.b)
        var request = LogRequest { ($0.note, $0.sinceMillis) = ("d", then) }
        let log = try scene.ask(request, on: scene.a)
        #expect(
            log.versions.map {
                "\($0.author.printable) +\($0.addedBytes) -\($0.removedBytes) \($0.excerpt.printable)"
            } == ["a +0 -9 Buy hay.", "b +4 -5 The tram is late."])
        #expect(
            log.events.map { [$0.from, $0.path] } == [["d/b.txt", "b.txt"]]
                && log.attachments.map(\.path) == ["d/p.png"])
        request.author = Bytes("a")
        let own = try scene.ask(request, on: scene.b)
        #expect(own.versions == [log.versions[0]] && own.events == [] && own.attachments == [])
    }

    @Test func searchFindsWordsInAnyScriptAndNothingThatWasPurgedOrNeverShared() throws {
        let scene = try Scene([
            "a.md": "Die Straße\r\n明天去北京开会\r\nΟΔΟΣ cafe\u{301}\r\n",
            "b.org": "100% \"a\" OR b* (c)\nold ferry\n", "gone.txt": "ferry tickets\n",
        ])
        func found(_ words: String..., history: Bool = false, on computer: Computer? = nil) throws -> [String]
        {
            try scene.ask(
                SearchRequest { ($0.words, $0.includesHistory) = (words.map { Bytes($0) }, history) },
                on: computer ?? scene.a
            ).matches.map { "\($0.path):\($0.line)" }
        }
        #expect(
            try [found("STRASSE"), found("北京"), found("会", "明天"), found("οδος", "CAFÉ")] == [
                ["a.md:1"], ["a.md:2"], ["a.md:2"], ["a.md:3"],
            ])
        #expect(
            try found("%", "\"a\" or", "b*", "(") == ["b.org:1"] && found("a.*b") == []
                && found("straße", "北京") == [])
        #expect(try found("ferry", history: true) == ["b.org:2", "gone.txt:1"])
        try scene.edit(scene.current("b.org", on: scene.b), to: "new boat\n", on: scene.b)
        try scene.ask(DeleteRequest { $0.note = "gone.txt" }, on: scene.b)
        #expect(
            try found("ferry") == [] && found("boat") == ["b.org:1"]
                && found("ferry", history: true) == ["b.org:2", "gone.txt:1"])
        let guest = try scene.guest(of: "b.org")
        #expect(try found("e", history: true, on: guest) == ["Shared/a/b.org:1"])
        try scene.ask(PurgeRequest { $0.note = "gone.txt" }, on: scene.b)
        #expect(
            try found("tickets", history: true) == []
                && scene.a.backup().image?.contains(Bytes("ferry tickets")) == false)
    }

    @Test func statusTellsWhatHasNotLeftAlsoAfterARestart() throws {
        let scene = try Scene(["n.txt": "one\n"])
        let guest = try scene.guest(of: "n.txt")
        func state(on computer: Computer) throws -> [Int] {
            let status = try scene.ask(StatusRequest(), on: computer)
            return status.peers.map(\.unsent) + [status.onlyHere?.files ?? 0]
        }
        #expect(
            try state(on: scene.a) == [0, 0, 0]
                && scene.ask(StatusRequest(), on: guest).peers.map(\.isOwner) == [true, true])
        let parted = scene.a.now(scene.cluster.uptime).wallMillis
        try scene.step { scene.cluster.sides = [0: 1, 2: 2] }
        scene.cluster.pass(millis: 600_000)
        try scene.edit(scene.current("n.txt", on: scene.a), to: "one\ntwo\n", on: scene.a)
        try scene.edit(scene.current("Shared/a/n.txt", on: guest), to: "zero\none\n", on: guest)
        try scene.write("picture", to: "p.png", on: scene.a)
        try scene.whileStopped(scene.a) {}
        #expect(try state(on: scene.a) == [2, 1, 2] && state(on: guest) == [1, 1, 0])
        #expect(
            try scene.ask(StatusRequest(), on: scene.a).peers[0].lastSeen == Timestamp(wallMillis: parted))
        // A machine that has the record of an attachment, and not its content, does not make it safe.
        scene.b.settings.attachmentBudgetBytes = 1
        scene.b.engine?.adopt(scene.b.settings)
        try scene.step { scene.cluster.sides = [:] }
        #expect(try state(on: scene.a) == [0, 0, 1] && state(on: guest) == [0, 0, 0])
        try scene.ask(FetchRequest { $0.path = "p.png" }, on: scene.b)
        #expect(try state(on: scene.a) == [0, 0, 0])
    }
}

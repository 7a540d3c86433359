import Basics
import FolderAPI
import FolderEngine
import SyncCore
import Testing
import TextMerge

/// Live editors on simulated machines.
@Suite struct TypingTests {
    private static let trip = "# Trip\n\nBook the train.\nPack two coats.\nPay 1,200 for the hut.\n"

    @Test(
        arguments: SimulationTests.chosenSeeds.map(Array.init) ?? Array(0..<40) + [
            81, 206, 252, 885, 922, 964, 1067, 3431, 4425, 4480, 4528, 4700, 4702, 5177, 5360, 5604, 7405,
            8147, 10936, 12072, 3198, 400105, 400924, 401127, 401582, 402193, 601047, 603079, 603289,
            603359, 605251, 781352, 400094, 401239, 600135, 605309, 782499, 402479, 601658, 603065, 604313,
            781658, 784139, 1_002_077, 1_002_202, 1_004_722, 1_200_016, 1_200_611, 1_203_163, 1_203_420,
            1_204_242, 1_802_106, 1_802_537, 1_802_614, 1_805_640, 1_805_696, 1_806_498, 1_203_580, 1_601_207,
            1_603_413, 2_002_993, 2_003_348, 2_322_007, 2_432_098, 2_004_517, 2_401_664, 2_432_010, 2_636_689,
            2_652_164, 2_662_390, 2_961_757, 2_967_379, 3_414_047, 3_506_420, 4_802_297, 4_803_918, 4_804_439,
            5_716_729, 6_025_829, 6_134_828, 6_229_735,
        ])
    func typingKeepsEveryLetter(seed: Int) {
        let simulation = TypingSimulation(seed: seed)
        SimulationTests.check(seed: seed, in: simulation.cluster) { try simulation.run() }
    }

    @Test(
        arguments: SimulationTests.chosenSeeds.map(Array.init) ?? Array(0..<40) + [
            385, 1_220_064, 1_220_433, 1_221_163, 1_222_572, 1_421_729, 1_422_114, 1_623_673, 1_625_201,
            2_140_934, 2_143_761, 2_145_257, 2_317_762, 2_632_910, 2_647_911, 2_927_754, 4_805_639,
        ])
    func proseKeepsEveryWord(seed: Int) {
        let simulation = ProseSimulation(seed: seed)
        SimulationTests.check(seed: seed, in: simulation.cluster) { try simulation.run() }
    }

    @Test func theSimulatedEditorsDropEdits() throws {
        let simulation = TypingSimulation(seed: 2)
        try simulation.run()
        #expect(simulation.editors.contains { $0.droppedCount > 0 })
    }

    private final class Desk {
        let scene: Scene
        private(set) var editors: [LiveEditor] = []

        init(_ files: [Path: String] = ["n.txt": trip]) throws {
            scene = try Scene(files)
        }

        func open(_ name: Path = "n.txt", on computer: Computer) throws -> LiveEditor {
            let path = try #require(computer.files.tree.keys.first { $0.name == name.bytes })
            return try attach(LiveEditor(path, on: computer, in: scene.cluster))
        }

        @discardableResult
        func attach(_ editor: LiveEditor) throws -> LiveEditor {
            if !editors.contains(where: { $0 === editor }) { editors.append(editor) }
            try editor.attach()
            try rest()
            return editor
        }

        /// Letter by letter, a tenth of a second apart.
        func type(_ letters: String, after words: String? = nil, in editor: LiveEditor) throws {
            if let words { editor.place(after: words) }
            for letter in letters {
                editor.type(String(letter))
                try rest(millis: 100)
            }
        }

        func rest(millis: Int64? = nil) throws {
            try scene.cluster.run(with: editors, millis: millis)
        }

        func apart(_ steps: () throws -> Void) throws {
            scene.cluster.sides = [0: 1]
            scene.cluster.relink()
            try steps()
            try rest()
            scene.cluster.sides = [:]
            try rest()
        }

        func ask(_ request: JSON, on computer: Computer? = nil) throws -> JSON {
            defer { try? rest() }
            return try scene.perform(request, on: computer ?? scene.a)
        }

        /// The note, if all files and buffers agree on it and `review` is empty.
        func outcome() throws -> String? {
            try rest()
            guard let text = scene.agreed?["n.txt"], try ask(["command": "review"])["items"] == [] else {
                return nil
            }
            return editors.allSatisfy { Bytes($0.string) == NoteText.plain(Bytes(text)) } ? text : nil
        }
    }

    @Test func aKeystrokeIsShownAtOnceAndWrittenWithinASecond() throws {
        let desk = try Desk()
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: desk.scene.b))
        let (start, steps) = (desk.scene.cluster.uptime, desk.scene.a.files.tree)
        one.type("x")
        try desk.rest(millis: 10)
        #expect(two.string == "x" + Self.trip && desk.scene.a.files.tree == steps)
        try desk.scene.cluster.run(millis: start + 900 - desk.scene.cluster.uptime)
        #expect(desk.scene.agreed == ["n.txt": "x" + Self.trip])
    }

    @Test(arguments: [false, true]) func twoAtOnePlaceDoNotInterleave(isGuest: Bool) throws {
        let desk = try Desk()
        let other = isGuest ? try desk.scene.guest(of: "n.txt") : desk.scene.b
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: other))
        try desk.apart {
            try desk.type("night ", after: "Book the ", in: one)
            try desk.type("early ", after: "Book the ", in: two)
        }
        #expect(
            try ["night early ", "early night "].map { Self.trip.replacing("train", with: $0 + "train") }
                .contains(desk.outcome()))
    }

    @Test func lettersThatOnlyAnEditorHadAtACrashAreNotDoubled() throws {
        let desk = try Desk()
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: desk.scene.b))
        try desk.type("Hi\n", after: "hut.\n", in: two)
        desk.scene.cluster.stop(desk.scene.a)
        try desk.apart {
            try desk.type("all", after: "Hi", in: two)
            try desk.scene.cluster.start(desk.scene.a)
            try desk.attach(one)
        }
        #expect(try desk.outcome() == Self.trip + "Hiall\n")
    }

    @Test func aConflictThatOnlyAnEditorHadAtACrashIsListed() throws {
        let desk = try Desk()
        let editor = try desk.open(on: desk.scene.a)
        try desk.type("5", after: "1,2", in: editor)
        try desk.scene.b.filter("n.txt", to: Bytes(Self.trip.replacing("1,200", with: "900")))
        try desk.rest(millis: 100)
        try #require(editor.string.contains("Pay 1,2500 for") && editor.string.contains("Pay 900 for"))
        desk.scene.cluster.stop(desk.scene.a)
        try desk.scene.cluster.start(desk.scene.a)
        try desk.attach(editor)
        #expect(desk.scene.agreed == ["n.txt": editor.string])
        #expect(try desk.ask(["command": "review"])["items"].array?.count == 1)
    }

    @Test(arguments: [Format.first, .current], [false, true])
    func twoEditorsOnOneMachineBringNoLetterTwice(format: Format, isFull: Bool) throws {
        let desk = try Desk()
        if format == .first { try addOlderMachine(to: desk) }
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: desk.scene.a))
        desk.scene.a.disk.isFull = isFull
        try desk.type("H", after: "hut.\n", in: one)
        desk.scene.cluster.stop(desk.scene.a)
        try desk.type("ello", in: one)
        desk.scene.a.disk.isFull = false
        try desk.scene.cluster.start(desk.scene.a)
        for editor in [one, two] { try desk.attach(editor) }
        #expect(try desk.outcome() == Self.trip + "Hello")
    }

    @Test(arguments: [Format.first, .current]) func aSaveAheadOfItsKeystrokesBuildsOnTheTyping(format: Format)
        throws
    {
        let desk = try Desk()
        if format == .first { try addOlderMachine(to: desk) }
        let editor = try desk.open(on: desk.scene.a)
        try desk.type("thick wool", after: "two ", in: editor)
        try desk.rest()
        try desk.type("en ", in: editor)
        let own = editor.string.replacing("train", with: "night train")
        try desk.type("and silk ", in: editor)
        try desk.scene.a.files.put(Bytes(own), at: "n.txt")
        #expect(try desk.outcome() == own.replacing("woolen ", with: "woolen and silk "))
    }

    /// Every letter of `short` stands in `long`, in the same order.
    private static let (short, long) = ("Eat a pear.", "Each of us gets a map and a spare jumper.")

    @Test(arguments: [Format.first, .current], [false, true])
    func typingThatAnEditorNeverSawIsNotFoundAmongItsOwnLetters(format: Format, isCrash: Bool) throws {
        let desk = try Desk()
        if format == .first { try addOlderMachine(to: desk) }
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: desk.scene.b))
        if isCrash { desk.scene.cluster.stop(desk.scene.a) } else { one.detach() }
        try desk.type(Self.long + "\n", after: "hut.\n", in: one)
        try desk.type(Self.short + "\n", after: "hut.\n", in: two)
        try desk.scene.step { try desk.scene.cluster.start(desk.scene.a) }
        try desk.attach(one)
        let text = try #require(try desk.outcome())
        #expect(text.contains(Self.short) && text.contains(Self.long), "\(text)")
    }

    @Test(arguments: [Format.first, .current], [false, true])
    func norAmongThoseOfAStaleSave(format: Format, isStopped: Bool) throws {
        let desk = try Desk()
        if format == .first { try addOlderMachine(to: desk) }
        desk.scene.a.read("n.txt")
        try desk.type(Self.short + "\n", after: "coats.\n", in: desk.open(on: desk.scene.a))
        try desk.rest()
        if isStopped { desk.scene.cluster.stop(desk.scene.a) }
        try desk.scene.a.files.put(
            Bytes(Self.trip.replacing("coats.\n", with: "coats.\n\(Self.long)\n")), at: "n.txt")
        try desk.scene.step { try desk.scene.cluster.start(desk.scene.a) }
        let kept =
            try (desk.scene.agreed?["n.txt"] ?? "") + desk.ask(["command": "review"]).encoded().printable
        #expect(kept.contains(Self.short) && kept.contains(Self.long), "\(kept)")
    }

    /// So much is typed that only the tail of the history stays in memory.
    @Test func workOnAnOldVersionMergesWithLongTyping() throws {
        let desk = try Desk()
        let old = try desk.scene.current("n.txt", on: desk.scene.b)
        let (one, line) = (try desk.open(on: desk.scene.a), String(repeating: "walk on ", count: 10) + "\n")
        one.place(after: "hut.\n")
        for _ in 0..<2 {
            for _ in 0..<14 {
                for letter in line { one.type(String(letter)) }
                try desk.rest(millis: 4000)
            }
            let note = try desk.scene.current("n.txt", on: desk.scene.a)
            #expect(note.content == Bytes(one.string) && desk.scene.agreed?["n.txt"] == one.string)
        }
        try desk.scene.edit(old, to: Self.trip.replacing("train", with: "bus"), on: desk.scene.b)
        try desk.type("End", in: one)
        let typed = String(repeating: line, count: 28) + "End"
        #expect(try desk.outcome() == Self.trip.replacing("train", with: "bus") + typed)
    }

    @Test func aSaveMergesWithTypingByTheUsualRules() throws {
        let desk = try Desk()
        let editor = try desk.open(on: desk.scene.a)
        try desk.apart {
            try desk.type("s", after: "train", in: editor)
            try desk.scene.b.filter(
                "n.txt", to: Bytes(Self.trip.replacing("Book", with: "Reserve") + "Lock up.\n"))
        }
        let merged = Self.trip.replacing("Book the train", with: "Reserve the trains") + "Lock up.\n"
        #expect(try desk.outcome() == merged)

        try desk.apart {
            editor.place(after: "1,2")
            editor.type("5", erasing: 1)
            try desk.scene.b.filter("n.txt", to: Bytes(merged.replacing("1,200", with: "2,200")))
        }
        #expect(editor.string.contains("Pay 1,500 for") && editor.string.contains("Pay 2,200 for"))
        #expect(try desk.ask(["command": "review"])["items"].array?.count == 1)
    }

    @Test(arguments: [Format.first, .current]) func theEditorsOwnLateSaveDoublesNothing(format: Format) throws
    {
        let desk = try Desk()
        if format == .first { try addOlderMachine(to: desk) }
        let editor = try desk.open(on: desk.scene.a)
        try desk.type("warm ", after: "two ", in: editor)
        let own = editor.string
        try desk.type("wool and silk ", in: editor)
        try desk.scene.a.files.put(Bytes(own), at: "n.txt")
        #expect(try desk.outcome() == Self.trip.replacing("two ", with: "two warm wool and silk "))
    }

    /// The editor saves over the word before it has been shown it, and `watch` dies before it has seen that save.
    /// Typing that the file never had shows whose save it is, and then the word stays too.
    @Test(arguments: ["", "thick woolen "], ["", "!"])
    func aWordFromSedThatACutOffEditorNeverHadIsListed(sent: String, unsent: String) throws {
        let desk = try Desk()
        let (a, cluster, editor) = try (desk.scene.a, desk.scene.cluster, desk.open(on: desk.scene.a))
        _ = try desk.open(on: desk.scene.b)
        try desk.type("early ", after: "Book the ", in: editor)
        try desk.rest()
        try a.filter("n.txt", to: Bytes("Alpine " + editor.string))
        try cluster.turn(a)
        try #require(try desk.scene.current("n.txt", on: a).content.starts(with: "Alpine".utf8))
        editor.place(after: "two ")
        editor.type(sent)
        for queue in [0, 1] { try editor.move(from: queue) }
        cluster.stop(a)
        editor.type(unsent)
        try a.files.put(Bytes(editor.string), at: "n.txt")
        try desk.scene.step { try cluster.start(a) }
        let review = try desk.scene.perform(["command": "review"], on: a).encoded().printable
        #expect(desk.scene.agreed == ["n.txt": (sent.isEmpty ? "" : "Alpine ") + editor.string])
        #expect(review.contains("Alpine"))
    }

    @Test func sedTakesTypingBack() throws {
        let desk = try Desk()
        try desk.type("warm ", after: "two ", in: desk.open(on: desk.scene.a))
        try desk.rest(millis: 1000)
        try desk.scene.a.filter("n.txt", to: Bytes(Self.trip))
        #expect(try desk.outcome() == Self.trip)
    }

    @Test(arguments: ["", "Buy bread. "]) func aBufferThatWasLoadedEarlierCatchesUp(typed: String) throws {
        let desk = try Desk()
        let editor = LiveEditor("n.txt", on: desk.scene.a, in: desk.scene.cluster)
        try desk.scene.write(Self.trip + "Lock up.\n", to: "n.txt", on: desk.scene.b)
        editor.place(after: "\n\n")
        editor.type(typed)
        try desk.attach(editor)
        #expect(try desk.outcome() == Self.trip.replacing("Book", with: typed + "Book") + "Lock up.\n")
    }

    @Test func typingOutlastsTheDaemon() throws {
        let desk = try Desk()
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: desk.scene.b))
        try desk.type("warm ", after: "two ", in: one)
        desk.scene.cluster.stop(desk.scene.a)
        try desk.type("wool ", in: one)
        try desk.type("night ", after: "Book the ", in: two)
        try desk.scene.step { try desk.scene.cluster.start(desk.scene.a) }
        try desk.attach(one)
        #expect(
            try desk.outcome()
                == Self.trip.replacing("two ", with: "two warm wool ").replacing("train", with: "night train")
        )
    }

    @Test(arguments: [
        ("a\r\nb\r\n", "a!\r\nx\r\nb\r\n"), ("a\nb\r\nc\n", "a!\nx\nb\r\nc\n"), ("a", "a!\nx"),
        ("\u{FEFF}a\n", "\u{FEFF}a!\nx\n"), ("", "!\nx"),
    ])
    func theFileKeepsItsForm(before: String, after: String) throws {
        let desk = try Desk(["n.txt": before])
        _ = try desk.open(on: desk.scene.b)
        try desk.type("!\nx", after: "a", in: desk.open(on: desk.scene.a))
        #expect(try desk.outcome().map { Bytes($0) } == Bytes(after))
    }

    @Test(arguments: [Format.first, .current]) func aBurstIsOneVersion(format: Format) throws {
        let desk = try Desk()
        if format == .first { try addOlderMachine(to: desk) }
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: desk.scene.b))
        let heard = desk.scene.b.events.count
        one.place(after: "Book the ")
        two.place(after: "two ")
        for (mine, theirs) in zip("very late night sleeper ", "warm, dry and long wool ") {
            try desk.type(String(mine), in: one)
            try desk.type(String(theirs), in: two)
        }
        try desk.rest()
        #expect(desk.scene.b.events[heard...].count { !$0.incomingPaths.isEmpty } == 1)
        let versions = try desk.ask(["command": "log", "note": "n.txt"])["versions"].array ?? []
        #expect(versions.map(\.["author"]) == ["b", "a", "a"])
        #expect(try desk.ask(["command": "log"])["versions"].array?.map(\.["id"]) == versions.map(\.["id"]))
        #expect(versions[1]["excerpt"] == "Book the very late night sleeper train.")
        let blamed = try desk.ask(["command": "blame", "note": "n.txt"])["lines"].array ?? []
        #expect(blamed.map(\.["version"]) == [2, 2, 1, 0, 2].map { versions[$0]["id"] })
        _ = try desk.ask(["command": "undo", "note": "n.txt", "at": versions[1]["id"]])
        #expect(try desk.outcome() == Self.trip.replacing("two ", with: "two warm, dry and long wool "))
    }

    @Test func aMachinesTypingCanBeUndoneAcrossTheFolder() throws {
        let desk = try Desk()
        let (one, two) = try (desk.open(on: desk.scene.a), desk.open(on: desk.scene.b))
        let since = desk.scene.a.now(desk.scene.cluster.uptime).wallMillis - 1
        try desk.type("night ", after: "Book the ", in: one)
        try desk.type("bad ", after: "two ", in: two)
        try desk.type("mail ", in: one)
        try desk.scene.ask(
            RewindRequest { ($0.afterMillis, $0.author) = (since, Bytes("b")) }, on: desk.scene.a)
        #expect(try desk.outcome() == Self.trip.replacing("train", with: "night mail train"))
    }

    @Test func aGuestSeesCursorsOnlyInItsNote() throws {
        let desk = try Desk(["n.txt": Self.trip, "diary.txt": "private\n"])
        let guest = try desk.open(on: desk.scene.guest(of: "n.txt"))
        let (shared, own) = try (desk.open(on: desk.scene.b), desk.open("diary.txt", on: desk.scene.a))
        for editor in [guest, shared, own] { editor.showCursor() }
        try desk.rest()
        #expect(guest.cursors.keys.sorted() == ["b"] && shared.cursors.keys.sorted() == ["a", "g"])
        #expect(
            try desk.ask(["command": "status"], on: guest.computer)["editing"] == [
                ["path": "Shared/a/n.txt", "names": ["b", "g"]]
            ])
        _ = try desk.ask(["command": "unshare", "note": "n.txt", "name": "g"])
        #expect(shared.cursors["g"] == [] && !guest.isAttached)
    }

    @Test func aReaderWatchesAndCannotType() throws {
        let desk = try Desk()
        let reader = try desk.open(on: desk.scene.guest(of: "n.txt", readOnly: true))
        try desk.type("night ", after: "Book the ", in: desk.open(on: desk.scene.a))
        try desk.rest()
        #expect(reader.string.contains("night train"))
        try desk.type("x", in: reader)
        #expect(reader.errors.first?.contains("read-only") == true)
        #expect(desk.scene.texts(on: reader.computer)[reader.path] == desk.scene.agreed?["n.txt"])
    }

    @Test func aBufferFollowsARenameAndRevivesADeletedNote() throws {
        let desk = try Desk()
        let editor = try desk.open(on: desk.scene.a)
        try desk.scene.move("n.txt", to: "m.txt", on: desk.scene.b)
        try desk.scene.step { try desk.scene.b.files.remove("m.txt") }
        #expect(desk.scene.agreed == [:])
        try desk.type("x", in: editor)
        try desk.rest()
        #expect(desk.scene.agreed == ["m.txt": "x" + Self.trip])
    }

    @Test(arguments: ["here", "there", "while stopped"], [false, true])
    func aBufferFindsItsRenamedNoteAfterARestart(moved: String, isNameTaken: Bool) throws {
        let desk = try Desk()
        let (scene, other) = (desk.scene, "# Trip\n\nBook the train.\nPack two coats.\nAsk the way.\n")
        let editor = try desk.open(on: scene.a)
        if moved != "while stopped" {
            try scene.move("n.txt", to: "m.txt", on: moved == "here" ? scene.a : scene.b)
        }
        try scene.whileStopped(scene.a) {
            if moved == "while stopped" { try scene.a.files.move("n.txt", to: "m.txt", replacing: false) }
            editor.type("x")
        }
        if isNameTaken { try scene.write(other, to: "n.txt", on: scene.b) }
        try desk.attach(editor)
        try desk.type("y", in: editor)
        // An editor that has loaded the other note stays with that.
        if isNameTaken { try desk.type("z", in: desk.open(on: scene.a)) }
        try desk.rest()
        #expect(scene.agreed?["m.txt"] == "xy" + Self.trip)
        #expect(scene.agreed?["n.txt"] == (isNameTaken ? "z" + other : nil))
    }

    @Test func typingInANewNoteDoesNotGoToTheOneThatHadItsName() throws {
        let desk = try Desk(["n.txt": "Log of the day: rain\n"])
        _ = try desk.open(on: desk.scene.a)
        try desk.scene.move("n.txt", to: "m.txt", on: desk.scene.a)
        try desk.scene.write("Log\n", to: "n.txt", on: desk.scene.b)
        let editor = try desk.open(on: desk.scene.a)
        try desk.scene.whileStopped(desk.scene.a) {
            editor.place(after: "Log")
            editor.type(" of the day: sun")
        }
        try desk.attach(editor)
        #expect(desk.scene.agreed == ["m.txt": "Log of the day: rain\n", "n.txt": "Log of the day: sun\n"])
    }

    @Test(arguments: ["", "x"]) func itFindsASharedNoteOnlyIfItBringsNoText(typed: String) throws {
        let desk = try Desk()
        let guest = try desk.scene.guest(of: "n.txt")
        let editor = try desk.open(on: desk.scene.a)
        try desk.scene.move("n.txt", to: "m.txt", on: desk.scene.a)
        try desk.scene.whileStopped(desk.scene.a) { if !typed.isEmpty { editor.type(typed) } }
        try desk.attach(editor)
        try desk.type("y", in: editor)
        try desk.rest()
        #expect(Array(desk.scene.texts(on: guest).values) == [(typed.isEmpty ? "y" : "") + Self.trip])
    }

    @Test func aPurgeClosesTheBuffer() throws {
        let desk = try Desk()
        let editor = try desk.open(on: desk.scene.b)
        try desk.type("secret", in: editor)
        try desk.rest()
        _ = try desk.ask(["command": "purge", "note": "n.txt"])
        #expect(desk.scene.agreed == [:] && editor.errors.first?.contains("purged") == true)
    }

    private func addOlderMachine(to desk: Desk) throws {
        let old = Computer(name: "old")
        old.format = .first
        try desk.scene.step { try desk.scene.cluster.pair(desk.scene.a, desk.scene.cluster.add(old)) }
    }
}

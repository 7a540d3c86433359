import Basics
import FolderEngine
import SyncCore
import Testing

private let trip = "Trip\nBook the train.\nPack two jumpers.\nWater the plants.\n"
private let door = "Lock the door.\n"
private let form =
    "# Weekly meeting\n## What went well\n## What is in the way\n## Actions agreed, with owners\n"

/// What happens just when the engine cannot see it: between two looks, during a fault, or while it is stopped.
@Suite struct GapStoryTests {
    private func vim(_ kind: Editor.Kind = .vim, in scene: Scene, hinting: Bool = false) throws -> Editor {
        let editor = Editor(kind, on: "n.txt", at: scene.a, writesHints: hinting)
        editor.load(at: scene.cluster.uptime, token: Bytes("t"))
        try scene.cluster.run(millis: 5)
        return editor
    }

    private func save(_ text: String, from editor: Editor, in scene: Scene) throws {
        editor.prepareSave()
        try scene.a.files.put(Bytes(text), at: "n.txt")
    }

    /// Saves to a new file, once the old one is out of the way.
    private func replace(with text: String, from editor: Editor, in scene: Scene) throws {
        if editor.kind.isVim { try scene.a.files.move("n.txt", to: "n.txt~", replacing: true) }
        if !editor.kind.isVim { try scene.a.files.remove("n.txt") }
        try save(text, from: editor, in: scene)
        try? scene.a.files.remove("n.txt~")
    }

    private func expectKeptOrListed(_ line: String, in scene: Scene) throws {
        let text = try #require(scene.agreed?["n.txt"])
        #expect(try text.contains(line) || scene.review?.joined().contains { $0.contains(line) } == true)
    }

    @Test(arguments: ["", "Feed the cat.\n"])
    func anEditorThatComesAndGoesUnseenIsNotTakenForTheOneThatHasJustStarted(arrival: String) throws {
        let scene = try Scene(["n.txt": trip])
        scene.cluster.pass(millis: 2000)
        let first = try vim(in: scene)
        if !arrival.isEmpty { try scene.b.filter("n.txt", to: Bytes(trip + arrival)) }
        try scene.cluster.run(millis: 300)
        let second = Editor(.neovim, on: "n.txt", at: scene.a, writesHints: false)
        second.load(at: scene.cluster.uptime, token: [])
        try scene.step {
            try save(trip + arrival + door, from: second, in: scene)
            second.close()
        }
        try scene.step { try save("Our trip\n" + trip, from: first, in: scene) }
        try expectKeptOrListed(door, in: scene)
    }

    @Test(arguments: [Editor.Kind.vim, .byUnlink])
    func savesJustBeforeWorkInGitAreNoCheckout(kind: Editor.Kind) throws {
        let scene = try Scene(["n.txt": trip])
        let editor = try vim(kind, in: scene)
        try scene.write(door + trip, to: "n.txt", on: scene.b)
        // An editor that deletes the file first saves just as git does, so it helps only to know whose work that was.
        scene.a.engine?.noteHook(isRunning: kind == .byUnlink, at: scene.a.now(scene.cluster.uptime))
        for text in [trip + "Feed the cat.\n", trip + "Feed the cat.\nFind the key.\n"] {
            try replace(with: text, from: editor, in: scene)
        }
        let nanos = scene.a.files.wallMillis() * 1_000_000
        scene.a.desktop.gitWork = nanos + 5_000_000...nanos + 10_000_000
        scene.cluster.pass(millis: 20)
        scene.a.engine?.noteHook(isRunning: false, at: scene.a.now(scene.cluster.uptime))
        try scene.cluster.run()
        #expect(scene.agreed?["n.txt"] == door + trip + "Feed the cat.\nFind the key.\n")
    }

    @Test func aSearchThatReadsOurTemporaryFileHasLoadedNothing() throws {
        let scene = try Scene(["n.txt": trip])
        let editor = try vim(in: scene)
        try scene.cluster.run()
        scene.a.betweenSteps = { [unowned scene] in
            for path in scene.a.files.names.keys where path.parent == ".notefolder/tmp" {
                guard scene.a.files.names[path]?.bytes != scene.a.files.names["n.txt"]?.bytes,
                    scene.a.files.names["n.txt"]?.bytes == Bytes(trip)
                else { continue }
                scene.cluster.pass(millis: 2)
                scene.a.read(path)
                scene.cluster.pass(millis: 2)
            }
        }
        try scene.write(door + trip, to: "n.txt", on: scene.b)
        scene.a.betweenSteps = {}
        try scene.write(door + "Take a map.\n" + trip, to: "n.txt", on: scene.b)
        try scene.step { try replace(with: trip + "Feed the cat.\n", from: editor, in: scene) }
        #expect(scene.agreed?["n.txt"] == door + "Take a map.\n" + trip + "Feed the cat.\n")
        #expect(try scene.review == [])
    }

    @Test func savesWereMissedIfANoteIsInTheMiddleOfOneAtTheStart() throws {
        let scene = try Scene(["n.txt": trip])
        let editor = try vim(.anotherUsersVim, in: scene)
        scene.cluster.stop(scene.a)
        try save(trip + "Feed the cat.\n", from: editor, in: scene)
        try scene.a.files.remove("n.txt")
        try scene.cluster.start(scene.a)
        try scene.cluster.run(millis: 5)
        try scene.write(door + trip + "Feed the cat.\n", to: "n.txt", on: scene.a)
        try scene.step { try save(trip + "Feed the cat.\nFind the key.\n", from: editor, in: scene) }
        try expectKeptOrListed(door, in: scene)
    }

    @Test func aNoteThatIsCaughtInTwoSavesHasNotBeenAwayInBetween() throws {
        let scene = try Scene(["n.txt": form + "Monday\n"])
        let files = scene.a.files
        try files.remove("n.txt")
        try scene.cluster.run(millis: 5)
        try files.put(Bytes(form + "Monday\nNoon\n"), at: "n.txt")
        try files.put(Bytes(form + "Friday\n"), at: "other.txt")
        scene.cluster.pass(millis: 400)
        try files.remove("n.txt")
        try scene.cluster.run(millis: 5)
        try scene.write(form + "Monday\nNoon\nRoom 2\n", to: "n.txt", on: scene.a)
        #expect(scene.agreed == ["n.txt": form + "Monday\nNoon\nRoom 2\n", "other.txt": form + "Friday\n"])
        #expect(try scene.review == [])
    }

    @Test(arguments: 0..<30) func aHintThatAFaultLeavesBehindIsNotUsedAgain(step: Int) throws {
        let scene = try Scene(["n.txt": trip])
        let editor = try vim(in: scene, hinting: true)
        try scene.write(door + trip, to: "n.txt", on: scene.b)
        scene.a.mishap = (.ioError, step)
        try scene.step { try save(trip + "Feed the cat.\n", from: editor, in: scene) }
        scene.a.mishap = nil
        editor.close()
        try scene.read("n.txt", on: scene.a)
        try scene.write(door + trip + "Find the key.\nFeed the cat.\n", to: "n.txt", on: scene.a)
        try scene.step { try scene.a.filter("n.txt", to: Bytes(trip + "Find the key.\nFeed the cat.\n")) }
        #expect(scene.agreed == ["n.txt": trip + "Find the key.\nFeed the cat.\n"])
    }

    @Test(arguments: 0..<70) func notesThatAreSwappedAfterACrashInTheirWritingStayApart(step: Int) throws {
        let scene = try Scene(["n.txt": trip, "m.txt": form])
        scene.cluster.stop(scene.a)
        try scene.write(trip + door, to: "n.txt", on: scene.b)
        try scene.write(form + "Monday\n", to: "m.txt", on: scene.b)
        try scene.cluster.start(scene.a)
        scene.a.betweenSteps = { [unowned scene] in
            // The count starts once the first new file is being made.
            guard scene.a.files.names.keys.contains(where: { $0.parent == ".notefolder/tmp" }) else { return }
            (scene.a.mishap, scene.a.betweenSteps) = ((.crash, step), {})
        }
        try scene.cluster.run()
        try scene.whileStopped(scene.a) {
            scene.a.mishap = nil
            for (source, target) in [("n.txt", "x"), ("m.txt", "n.txt"), ("x", "m.txt")] as [(Path, Path)] {
                try scene.a.files.move(source, to: target, replacing: false)
            }
        }
        #expect(scene.agreed == ["m.txt": trip + door, "n.txt": form + "Monday\n"])
        #expect(try scene.review == [])
    }

    @Test(arguments: 0..<40) func aNewNoteIsFollowedByItsInodeAfterACrashInItsWriting(step: Int) throws {
        let scene = try Scene(["m.txt": form])
        let files = scene.a.files
        scene.cluster.stop(scene.a)
        try scene.write(trip, to: "n.txt", on: scene.b)
        try scene.cluster.start(scene.a)
        scene.a.betweenSteps = { [unowned scene] in
            guard files.names["n.txt"] != nil else { return }
            (scene.a.mishap, scene.a.betweenSteps) = ((.crash, step), {})
        }
        try scene.cluster.run()
        try scene.whileStopped(scene.a) {
            scene.a.mishap = nil
            try files.move("n.txt", to: "trip.txt", replacing: false)
            files.set(Bytes(door + trip), in: try #require(files.names["trip.txt"]))
            try files.put(Bytes("Other\n"), at: "n.txt")
            try scene.write(trip + "Feed the cat.\n", to: "n.txt", on: scene.b)
        }
        #expect(
            scene.agreed == ["m.txt": form, "n.txt": "Other\n", "trip.txt": door + trip + "Feed the cat.\n"])
    }

    @Test(arguments: [trip, "PIN 1234\n" + trip], ["", "Take a map.\n"])
    func aLineThatWasRemovedUnseenBeforeTheSharingReachesNoGuest(recorded: String, arrival: String) throws {
        let scene = try Scene(["n.txt": recorded])
        let editor = try vim(in: scene)
        try scene.cluster.run()
        try scene.whileStopped(scene.a) {
            try save("PIN 1234\n" + trip + "Feed the cat.\n", from: editor, in: scene)
            try scene.a.filter("n.txt", to: Bytes(trip + "Feed the cat.\n"))
        }
        let guest = try scene.guest(of: "n.txt")
        if !arrival.isEmpty { try scene.write(arrival + trip + "Feed the cat.\n", to: "n.txt", on: scene.b) }
        try scene.step { try save("PIN 1234\n" + trip + "Feed the cat.\n" + door, from: editor, in: scene) }
        #expect(Array(scene.texts(on: guest).values) == [arrival + trip + "Feed the cat.\n"])
    }

    @Test func norDoesItReachAGuestOfFormat1WhoHasHadAnotherChange() throws {
        let scene = try Scene(["n.txt": trip])
        let editor = try vim(in: scene)
        try scene.cluster.run()
        let (text, arrival) = (trip + "Feed the cat.\n", "Take a map.\n")
        try scene.whileStopped(scene.a) {
            try save("PIN 1234\n" + text, from: editor, in: scene)
            try scene.a.filter("n.txt", to: Bytes(text))
        }
        let guest = Computer(name: "g")
        guest.format = .first
        try scene.step { try scene.cluster.pair(scene.a, scene.cluster.add(guest), sharing: "n.txt") }
        scene.cluster.pass(millis: 2000)
        try scene.write(arrival + text, to: "n.txt", on: scene.b)
        try scene.step { try save("PIN 1234\n" + text + door, from: editor, in: scene) }
        #expect(Array(scene.texts(on: guest).values) == [arrival + text])
    }

    @Test(arguments: [false, true]) func anOldCopyIsNotJoinedToALikeNoteThatTookItsName(isFirst: Bool) throws
    {
        let (one, other): (Path, Path) = isFirst ? ("a.txt", "z.txt") : ("z.txt", "a.txt")
        let scene = try Scene([one: form + "Monday\n"])
        scene.cluster.stop(scene.b)
        try scene.write(form + "Friday\n", to: other, on: scene.a)
        try scene.b.files.put(Bytes(form + "Friday\n"), at: other)
        try scene.step {
            for (source, target) in [(one, "x"), (other, one), ("x", other)] {
                try scene.a.files.move(source, to: target, replacing: false)
            }
        }
        try scene.step { try scene.cluster.start(scene.b) }
        #expect(scene.agreed == [other: form + "Monday\n", one: form + "Friday\n"])
    }

    @Test func anIgnoreFileHoldsForTheFilesThatArriveWithIt() throws {
        let scene = try Scene(["early/n.txt": trip, "m.txt": form], paired: false)
        try scene.write("early/\nlate/\n", to: ".notefolderignore", on: scene.a)
        try scene.write(door, to: "z.txt", on: scene.a)
        try scene.pair()
        #expect(scene.b.files.names["early/n.txt"] == nil && scene.texts(on: scene.b)["m.txt"] == form)
    }
}

import Basics
import FolderAPI
import FolderEngine
import SyncCore
import Testing

private let trip = "Trip\nBook the train.\nPack two jumpers.\nWater the plants.\n"
private let byBus = "Trip\nBook the bus.\nPack two jumpers.\nWater the plants.\n"
private let door = "Lock the door.\n"
private let form =
    "# Weekly meeting\n## What went well\n## What is in the way\n## Actions agreed, with owners\n"

extension Scene {
    /// Each item's kind and texts, or nil if the members' lists differ.
    var review: [[String]]? {
        get throws {
            let lists = try [a, b].map { try Oracle.review(on: $0, at: cluster.uptime) }
            guard lists[0].map(\.["id"]) == lists[1].map(\.["id"]) else { return nil }
            return lists[1].map {
                [$0["kind"].text ?? ""] + ($0["texts"].array ?? []).compactMap(\.["text"].text)
            }
        }
    }

    /// Settles the first item, on the second machine.
    func settle(_ action: JSON, keeping keep: JSON = .null) throws {
        let item = try #require(try Oracle.review(on: b, at: cluster.uptime).first)
        try perform(["command": "review", "action": action, "id": item["id"], "keep": keep], on: b)
    }

    /// Something reads the note, and the person takes their time.
    func read(_ path: Path, on computer: Computer) throws {
        cluster.pass(millis: 2000)
        try step { computer.read(path) }
        cluster.pass(millis: 2000)
    }

    /// Puts old bytes in place with an old time, as `cp -a` from a backup does.
    func restore(_ text: String, to path: Path, on computer: Computer) throws {
        try computer.files.put(Bytes(text), at: path).status.modifiedNanos -= 86_400_000_000_000
    }
}

@Suite struct ReviewStoryTests {
    private func doubtfulSave() throws -> Scene {
        let scene = try Scene(["n.txt": trip])
        try scene.write(trip + door, to: "n.txt", on: scene.b)
        try scene.read("n.txt", on: scene.a)
        try scene.write(byBus, to: "n.txt", on: scene.a)
        return scene
    }

    @Test func aSecondEditorThatRemovesWhatTheFirstDidLosesNothingUnlisted() throws {
        let scene = try Scene(["n.txt": trip])
        try scene.read("n.txt", on: scene.a)
        try scene.write(trip + door, to: "n.txt", on: scene.b)
        try scene.read("n.txt", on: scene.a)
        try scene.write("Trip\nBook the train.\n" + door, to: "n.txt", on: scene.a)
        try scene.write("Trip\nBook the train.\nWater the plants.\n", to: "n.txt", on: scene.a)
        if try #require(scene.agreed?["n.txt"]).contains(door) { return }
        #expect(try scene.review?.last?.contains(door) == true)
        try scene.settle("reverse")
        #expect(scene.agreed?["n.txt"]?.contains(door) == true)
    }

    @Test func anAppendJustAfterAnEditorsFirstSaveIsNotLostAsItQuits() throws {
        let scene = try Scene(["n.txt": trip])
        scene.cluster.pass(millis: 2000)
        // The engine is late, and hears of the editor, its save and the append all at once.
        let vim = Editor(.anotherUsersVim, on: "n.txt", at: scene.a, writesHints: false)
        vim.load(at: scene.cluster.uptime, token: [])
        for text in [byBus, byBus + door] {
            scene.cluster.pass(millis: 40)
            try scene.a.files.put(Bytes(text), at: "n.txt")
        }
        scene.cluster.pass(millis: 40)
        try scene.cluster.run()
        try scene.step {
            vim.prepareSave()
            try scene.a.files.put(Bytes("Our " + byBus), at: "n.txt")
            vim.close()
        }
        if try #require(scene.agreed?["n.txt"]).contains(door) { return }
        #expect(try scene.review?.last?.contains(door) == true)
    }

    @Test func aBaseThatIsTooOldDoublesNoLine() throws {
        let scene = try Scene(["n.txt": trip])
        // More versions are swept than are remembered, so it is not known what the editor may have loaded.
        try scene.read("n.txt", on: scene.a)
        let items = (1...12).map { "Item\($0)\n" }
        for count in 1...items.count {
            try scene.write(trip + items.prefix(count).joined(), to: "n.txt", on: scene.b)
            try scene.step { scene.a.sweep() }
        }
        let saved = trip + items[0] + door + items[1]
        try scene.write(saved, to: "n.txt", on: scene.a)
        let lines = try #require(scene.agreed?["n.txt"]).split(separator: "\n")
        #expect(lines.sorted() == (trip + door + items.joined()).split(separator: "\n").sorted())
        #expect(try scene.review?.map(\.[0]) == ["stale"])
        #expect(try Oracle.history(on: scene.b, at: scene.cluster.uptime).contains(Bytes(saved)))
    }

    @Test func aLineThatBothTypedCostsNoOther() throws {
        let scene = try Scene(["n.txt": trip])
        let (roof, wait) = ("Mend the roof before winter.\n", "Wait.\n")
        try scene.read("n.txt", on: scene.a)
        try scene.write("Decision:\n" + roof + trip, to: "n.txt", on: scene.b)
        var saved = trip + "Decision:\n" + wait
        try scene.whileStopped(scene.a) { try scene.a.files.put(Bytes(saved), at: "n.txt") }
        // The same buffer saves again, on a version that is by now behind what was put back.
        saved += door
        try scene.write(saved, to: "n.txt", on: scene.a)
        let text = try #require(scene.agreed?["n.txt"])
        #expect([roof, wait, door, "Decision:\n"].allSatisfy(text.contains))
    }

    @Test func aGuessIsListedAndToldEverywhereAndOutlastsARestart() throws {
        let scene = try doubtfulSave()
        try scene.whileStopped(scene.b) {}
        #expect(try scene.agreed == ["n.txt": byBus + door] && scene.review == [["stale", door]])
        for computer in [scene.a, scene.b] {
            #expect(try scene.perform(["command": "status"], on: computer)["review"] == 1)
            #expect(computer.events.count { $0.kind == .review } == 1)
        }
    }

    @Test(arguments: [("accept", door), ("reverse", "")]) func settlingKeepsLaterEdits(
        action: String, end: String
    ) throws {
        let scene = try doubtfulSave()
        try scene.read("n.txt", on: scene.b)
        try scene.write("Our " + byBus + door, to: "n.txt", on: scene.b)
        try scene.settle(JSON(action))
        #expect(try scene.agreed == ["n.txt": "Our " + byBus + end] && scene.review == [])
    }

    @Test func twoMachinesThatReverseAtOnceReverseOnce() throws {
        let scene = try Scene(["n.txt": trip])
        try scene.write(trip + door, to: "n.txt", on: scene.b)
        try scene.read("n.txt", on: scene.a)
        try scene.write(trip, to: "n.txt", on: scene.a)
        let id = try #require(try Oracle.review(on: scene.a, at: 0).first)["id"]
        #expect(try scene.agreed == ["n.txt": trip] && scene.review == [["removal", door]])
        scene.cluster.sides = [1: 1]
        for computer in [scene.a, scene.b] {
            try scene.perform(["command": "review", "action": "reverse", "id": id], on: computer)
        }
        try scene.step { scene.cluster.sides = [:] }
        #expect(try scene.agreed == ["n.txt": trip + door] && scene.review == [])
    }

    @Test func oneStaleBufferIsOneItem() throws {
        let scene = try doubtfulSave()
        try scene.write(byBus + door + "Feed the cat.\n", to: "n.txt", on: scene.b)
        try scene.read("n.txt", on: scene.a)
        try scene.write(byBus.replacing("bus", with: "ferry"), to: "n.txt", on: scene.a)
        #expect(try scene.review == [["stale", door + "Feed the cat.\n"]])
    }

    @Test func anItemGoesOnceItsTextIsRemovedByHand() throws {
        let scene = try doubtfulSave()
        try scene.step { try scene.b.filter("n.txt", to: Bytes(byBus)) }
        #expect(try scene.agreed == ["n.txt": byBus] && scene.review == [])
    }

    @Test func aPurgeTakesItsItemsAlong() throws {
        let scene = try doubtfulSave()
        try scene.perform(["command": "purge", "note": "n.txt"], on: scene.a)
        #expect(try scene.review == [] && !(scene.b.backup().image ?? []).contains(Bytes("door")))
    }

    @Test(arguments: [false, true]) func aConflictIsSettledForOneVersion(withGuest: Bool) throws {
        let scene = try Scene(["n.txt": trip])
        let other = try withGuest ? scene.guest(of: "n.txt") : scene.b
        try scene.whileStopped(other) {
            try scene.write(byBus, to: "n.txt", on: scene.a)
            try other.files.put(
                Bytes(trip.replacing("train", with: "ferry")), at: withGuest ? "Shared/a/n.txt" : "n.txt")
        }
        let item = try #require(try scene.review?.first)
        #expect(item.sorted() == ["Book the bus.\n", "Book the ferry.\n", "text"])
        #expect(throws: Failure.self) { try scene.settle("reverse", keeping: 3) }
        try scene.settle("reverse", keeping: 1)
        #expect(
            try scene.agreed == ["n.txt": trip.replacing("Book the train.\n", with: item[1])]
                && scene.review == [])
    }

    @Test(arguments: ["accept", "reverse"]) func twoNamesAreSettled(action: String) throws {
        let scene = try Scene(["n.txt": trip])
        try scene.whileStopped(scene.b) {
            try scene.move("n.txt", to: "x.txt", on: scene.a)
            try scene.b.files.move("n.txt", to: "y.txt", replacing: false)
        }
        let item = try #require(try scene.review?.first)
        try scene.settle(JSON(action))
        #expect(
            try scene.agreed == [Path(Bytes(item[action == "accept" ? 1 : 2])): trip] && scene.review == [])
    }

    @Test(arguments: [false, true]) func aRestoredBackupRollsNobodyBack(isStopped: Bool) throws {
        let scene = try Scene(["n.txt": trip])
        var text = trip
        for number in 1...20 {
            text += "Line \(number).\n"
            let computer = number.isMultiple(of: 2) ? scene.a : scene.b
            try scene.step { try computer.filter("n.txt", to: Bytes(text)) }
        }
        let old = trip + "Line 1.\n"
        if isStopped {
            try scene.whileStopped(scene.a) { try scene.restore(old, to: "n.txt", on: scene.a) }
        } else {
            try scene.step { try scene.restore(old, to: "n.txt", on: scene.a) }
        }
        #expect(try scene.agreed == ["n.txt": text] && scene.review?.map(\.first) == ["rollback"])
        try scene.settle("reverse")
        #expect(scene.agreed == ["n.txt": old])
    }

    @Test func anUndoIsNoGuess() throws {
        let scene = try Scene(["n.txt": trip])
        try scene.read("n.txt", on: scene.a)
        let (files, inode) = (scene.a.files, try #require(scene.a.files.names["n.txt"]))
        for text in [trip + door, trip, byBus, trip] {
            // An editor empties the file first. One write that only lengthens it would be `>>`.
            try scene.step {
                files.open(inode)
                for bytes in [[], Bytes(text)] { files.set(bytes, in: inode) }
                files.close(inode)
            }
        }
        #expect(try scene.agreed == ["n.txt": trip] && scene.review == [])
    }

    @Test func notesThatGoBackTogetherAreListed() throws {
        let scene = try Scene(["m.txt": byBus, "n.txt": trip])
        let old: [(Path, String)] = [("m.txt", byBus), ("n.txt", trip)]
        for (path, text) in old {
            try scene.write(text.replacing("two", with: "three"), to: path, on: scene.a)
        }
        try scene.step { for (path, text) in old { try scene.a.files.put(Bytes(text), at: path) } }
        #expect(try scene.review?.map(\.first) == ["rollback", "rollback"])
    }

    @Test func aHintFindsAVersionThatHasLongBeenDropped() throws {
        let scene = try Scene(["n.txt": trip])
        let (editor, sweep) = (Editor(.inPlace, on: "n.txt", at: scene.a, writesHints: true), scene.a.sweep)
        var text = trip
        for number in 0..<30 {
            text += "Line\(number)\n"
            try scene.write(text, to: "n.txt", on: scene.b)
            // The load passes for part of a sweep.
            scene.a.files.emit(.listed, .root)
            if number == 2 { editor.load(at: scene.cluster.uptime, token: Bytes("t")) } else { sweep() }
        }
        editor.prepareSave()
        try scene.write("Mine\n" + trip + "Line1\nLine2\n", to: "n.txt", on: scene.a)
        #expect(
            try scene.agreed == ["n.txt": "Mine\n" + text.replacing("Line0\n", with: "")]
                && scene.review == [])
    }
}

@Suite struct IdentityStoryTests {
    private let shared = form + "Ship the parser.\n"
    private let secret = form + "Raise the salary.\n"

    private func sharedForm() throws -> (scene: Scene, guest: Computer) {
        let scene = try Scene(["spring.txt": shared])
        return (scene, try scene.guest(of: "spring.txt"))
    }

    @Test(arguments: ["spring.txt", "private.txt"] as [Path], ["at once", "later", "while stopped"])
    func aNoteFromTheSameFormReachesNoGuest(path: Path, when: String) throws {
        for onOwner in [true, false] {
            let (scene, guest) = try sharedForm()
            let computer = onOwner ? scene.a : scene.b
            func replace() throws {
                try computer.files.remove("spring.txt")
                if when == "later" { try scene.cluster.run() }
                try computer.files.put(Bytes(secret), at: path)
            }
            if when == "while stopped" {
                try scene.whileStopped(computer, replace)
            } else {
                try scene.step(replace)
            }
            let isGuess = when != "later" || path == "spring.txt"
            #expect(
                try scene.agreed == [path: secret]
                    && scene.review?.map(\.first) == (isGuess ? ["identity"] : []))
            // Neither the guest's own edit nor the loss of the owner's history lets it through.
            try scene.write(shared + "Thanks.\n", to: "Shared/a/spring.txt", on: guest)
            try scene.whileStopped(scene.a, losingHistory: true) {}
            #expect(!scene.texts(on: guest).values.joined().contains("salary"))
        }
    }

    @Test(arguments: [("spring.txt", "accept"), ("autumn.txt", "reverse")] as [(Path, JSON)])
    func thePersonCanSayThatItIsTheSharedNote(path: Path, action: JSON) throws {
        let (scene, guest) = try sharedForm()
        try scene.whileStopped(scene.a) {
            try scene.a.files.remove("spring.txt")
            try scene.a.files.put(Bytes(secret), at: path)
        }
        try scene.settle(action)
        #expect(try scene.agreed == [path: secret] && scene.review == [])
        #expect(scene.texts(on: guest) == ["Shared/a/spring.txt": secret])
    }

    @Test(arguments: [false, true]) func aLineRemovedBeforeSharingWaitsForReview(onOwner: Bool) throws {
        let scene = try Scene(["spring.txt": secret])
        let computer = onOwner ? scene.a : scene.b
        try scene.read("spring.txt", on: computer)
        try scene.step { try computer.filter("spring.txt", to: Bytes(form)) }
        let guest = try scene.guest(of: "spring.txt")
        try scene.write(form + "Thanks.\n", to: "Shared/a/spring.txt", on: guest)
        // An editor that was open all along saves just after another program's read, and passes for a script.
        scene.cluster.pass(millis: 2000)
        computer.read("spring.txt")
        try scene.write(secret, to: "spring.txt", on: computer)
        #expect(try scene.review?.contains(["identity", "Raise the salary.\n"]) == true)
        #expect(!scene.texts(on: guest).values.joined().contains("salary"))
    }

    @Test func aLineRemovedBeforeSharingWaitsThoughAReadersHistoryIsLost() throws {
        let scene = try Scene(["spring.txt": secret])
        try scene.read("spring.txt", on: scene.b)
        try scene.step { try scene.b.filter("spring.txt", to: Bytes(form)) }
        // A share with a guest of format 1 has a history of its own, which only its host keeps.
        let guest = Computer(name: "g")
        guest.format = .first
        try scene.step {
            try scene.cluster.pair(scene.a, scene.cluster.add(guest), sharing: "spring.txt", readOnly: true)
        }
        try scene.write(form + "Thanks.\n", to: "spring.txt", on: scene.a)
        try scene.whileStopped(scene.a, losingHistory: true) {
            scene.cluster.pass(millis: 2000)
            scene.b.read("spring.txt")
            try scene.write(secret, to: "spring.txt", on: scene.b)
        }
        #expect(scene.texts(on: guest) == ["Shared/a/spring.txt": form + "Thanks.\n"])
        #expect(try scene.review?.contains(["identity", "Raise the salary.\n"]) == true)
    }

    @Test func aLineFromBeforeSharingThatIsTypedAgainReachesTheGuest() throws {
        let scene = try Scene(["spring.txt": shared])
        try scene.step { try scene.a.filter("spring.txt", to: Bytes(form)) }
        let guest = try scene.guest(of: "spring.txt")
        try scene.read("spring.txt", on: scene.a)
        try scene.write(shared + door, to: "spring.txt", on: scene.a)
        #expect(try scene.texts(on: guest) == ["Shared/a/spring.txt": shared + door] && scene.review == [])
    }

    @Test func aPassageDeletedBeforeSharingWaitsForReviewWhenAStaleSaveKeepsIt() throws {
        let (first, second) = ("Raise the salary\n", "of the whole team in May.\n")
        let scene = try Scene(["spring.txt": first + second + "\n" + form])
        try scene.read("spring.txt", on: scene.b)
        try scene.step { try scene.a.filter("spring.txt", to: Bytes(form)) }
        let guest = try scene.guest(of: "spring.txt")
        try scene.write(first + "of the whole team in June.\n\n" + form, to: "spring.txt", on: scene.b)
        #expect(scene.agreed?["spring.txt"]?.contains(first) == true)
        #expect(scene.texts(on: guest) == ["Shared/a/spring.txt": form])
    }

    @Test func aPrivateNoteMovedOverASharedOneStaysPrivate() throws {
        let (scene, guest) = try sharedForm()
        try scene.write(secret, to: "private.txt", on: scene.a)
        scene.cluster.pass(millis: 5000)
        try scene.step { try scene.a.files.move("private.txt", to: "spring.txt", replacing: true) }
        #expect(
            scene.agreed == ["spring.txt": secret]
                && scene.texts(on: guest) == ["Shared/a/spring.txt": shared])
    }

    @Test func aNoteOfTheSameNameFromAMachineThatWasAwayStaysPrivate() throws {
        let scene = try Scene([:])
        scene.cluster.sides = [1: 1]
        try scene.write(shared, to: "spring.txt", on: scene.a)
        try scene.write(secret, to: "spring.txt", on: scene.b)
        let guest = try scene.guest(of: "spring.txt")
        try scene.step { scene.cluster.sides = [:] }
        #expect(scene.texts(on: guest) == ["Shared/a/spring.txt": shared])
        #expect(
            try scene.agreed?.values.joined().contains("salary") == true && scene.review?.isEmpty == false)
    }

    @Test func aGuestsOwnNoteFromTheSameFormReachesNoOwner() throws {
        let (scene, guest) = try sharedForm()
        try scene.step {
            try guest.files.remove("Shared/a/spring.txt")
            try guest.files.put(Bytes(secret), at: "mine.txt")
        }
        #expect(scene.agreed == ["spring.txt": shared] && scene.texts(on: guest) == ["mine.txt": secret])
    }

    @Test func aMatchByLikenessIsListedAndCanBeSplit() throws {
        let scene = try Scene(["spring.txt": shared])
        try scene.whileStopped(scene.a) {
            try scene.a.files.remove("spring.txt")
            try scene.a.files.put(Bytes(secret), at: "autumn.txt")
        }
        #expect(try scene.review == [["identity", "Raise the salary.\n", "Ship the parser.\n"]])
        try scene.settle("reverse")
        #expect(try scene.agreed == ["autumn.txt": secret] && scene.review == [])
        try scene.perform(["command": "restore", "note": "spring.txt"], on: scene.a)
        #expect(scene.agreed == ["autumn.txt": secret, "spring.txt": shared])
    }

    @Test func aRotatedNoteTakesItsUnreadLinesAlong() throws {
        let scene = try Scene(["today.txt": shared, "yesterday.txt": secret])
        try scene.write(shared + door, to: "today.txt", on: scene.b)
        scene.cluster.pass(millis: 5000)
        try scene.step {
            try scene.a.files.move("today.txt", to: "yesterday.txt", replacing: true)
            try scene.a.files.put(Bytes(form), at: "today.txt")
        }
        #expect(
            try scene.agreed == ["today.txt": form, "yesterday.txt": shared + door] && scene.review == [])
    }
}

@Suite struct FormatStoryTests {
    private func format(on computer: Computer, in scene: Scene) throws -> JSON {
        let status = try scene.perform(["command": "status"], on: computer)
        return [status["format"], status["awaited"]]
    }

    @Test func aGroupWaitsForItsLastMemberWhichThenGetsWhatWasHeldBack() throws {
        let scene = try Scene(["n.txt": trip], paired: false)
        let old = Computer(name: "old")
        old.format = .first
        try scene.cluster.add(old)
        #expect(try format(on: scene.a, in: scene) == [1, []])
        try scene.cluster.pair(old, scene.a)
        try scene.pair()
        #expect(try format(on: scene.b, in: scene) == [1, ["old"]])

        try scene.write(trip + door, to: "n.txt", on: old)
        try scene.read("n.txt", on: scene.a)
        try scene.write(byBus, to: "n.txt", on: scene.a)
        #expect(try scene.texts(on: old) == ["n.txt": byBus + door] && scene.review == [["stale", door]])
        #expect(try Oracle.review(on: old, at: 0).isEmpty)

        try scene.whileStopped(old) { old.format = .current }
        #expect(try format(on: scene.b, in: scene) == [2, []])
        #expect(try Oracle.review(on: old, at: 0).count == 1)
    }

    @Test func anOlderGuestKeepsItsShareOnFormat1Alone() throws {
        let scene = try Scene(["n.txt": trip])
        let guest = Computer(name: "g")
        guest.format = .first
        try scene.cluster.pair(scene.a, scene.cluster.add(guest), sharing: "n.txt")
        try scene.write(byBus, to: "n.txt", on: scene.b)
        #expect(
            try scene.texts(on: guest) == ["Shared/a/n.txt": byBus]
                && format(on: scene.a, in: scene) == [2, ["g"]])
        try scene.whileStopped(guest) { guest.format = .current }
        #expect(try format(on: scene.a, in: scene) == [2, []])
    }

    @Test func twoNotesBegunUnderOneNameKeepTheirEntriesWhole() throws {
        let scene = try Scene([:])
        let entries = ["## Roof\nDecision:\nRepair now.\n", "## Boiler\nDecision:\nWait a year.\n"]
        try scene.whileStopped(scene.b) {
            try scene.write("# Monday\n" + entries[0], to: "day.md", on: scene.a)
            try scene.b.files.put(Bytes("# Monday\n" + entries[1]), at: "day.md")
        }
        #expect(
            [entries, entries.reversed()].map { ["day.md": "# Monday\n" + $0.joined()] }.contains(
                scene.agreed))
    }
}

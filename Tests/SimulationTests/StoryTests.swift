import Basics
import FolderAPI
import FolderEngine
import Testing

private let trip = "Trip\nBook the train.\nPack two jumpers.\nWater the plants.\n"
private let byBus = "Trip\nBook the bus.\nPack two jumpers.\nWater the plants.\n"

@Suite struct EditorStoryTests {
    @Test func twoEditorsThatTakeTurnsKeepEachOthersText() throws {
        let scene = try Scene(["n.txt": trip])
        for _ in 0..<2 { scene.a.read("n.txt") }
        scene.cluster.pass(millis: 1)
        try scene.cluster.run(millis: 2000)
        for text in [byBus, trip + "Lock the door.\n", byBus.replacing("bus", with: "ferry")] {
            try scene.write(text, to: "n.txt", on: scene.a)
        }
        #expect(scene.agreed == ["n.txt": byBus.replacing("bus", with: "ferry") + "Lock the door.\n"])
    }

    @Test func twoEditorsThatDeleteTheSameLineAreStillToldApart() throws {
        let scene = try Scene(["n.txt": trip + "Old.\n"])
        for _ in 0..<2 { scene.a.read("n.txt") }
        scene.cluster.pass(millis: 1)
        try scene.cluster.run(millis: 2000)
        let first = trip.replacing("Trip\n", with: "Trip\nA long first line, which only one editor has.\n")
        for text in [first + "Old.\n", trip.replacing("train", with: "bus"), first] {
            try scene.write(text, to: "n.txt", on: scene.a)
        }
        #expect(scene.agreed == ["n.txt": first.replacing("train", with: "bus")])
    }

    /// Neovim takes two times for equal if their nanoseconds are, and their seconds are at most one apart.
    @Test func versionsInQuickSuccessionDifferInSecondsAndInNanoseconds() throws {
        let scene = try Scene(["n.txt": trip])
        var times: [Int64] = []
        for count in 1...3 {
            scene.b.read("n.txt")
            try scene.a.files.put(Bytes(trip + String(repeating: "More.\n", count: count)), at: "n.txt")
            try scene.cluster.run(millis: 20)
            times.append(try #require(try scene.b.disk.status(of: "n.txt")).modifiedNanos)
        }
        #expect(Set(times.map { $0 / 1_000_000_000 }).count == 3)
        #expect(Set(times.map { $0 % 1_000_000_000 }).count == 3)
    }

    @Test func aStaleSaveKeepsTheEditThatRevivedItsNote() throws {
        let scene = try Scene(["n.txt": trip])
        try scene.whileStopped(scene.b) {
            try scene.step { try scene.a.files.remove("n.txt") }
            try scene.write(trip + "Lock the door.\n", to: "n.txt", on: scene.b)
        }
        try scene.write(byBus, to: "n.txt", on: scene.a)
        #expect(scene.agreed == ["n.txt": byBus + "Lock the door.\n"])
    }
}

@Suite struct OldNameStoryTests {
    private func renamedUnderAnEditor() throws -> Scene {
        let scene = try Scene(["n.txt": trip])
        scene.b.read("n.txt")
        try scene.write("lock", to: ".n.txt.swp", on: scene.b)
        try scene.move("n.txt", to: "m.txt", on: scene.a)
        try scene.write(trip + "Lock up.\n", to: "m.txt", on: scene.a)
        return scene
    }

    @Test func savesUnderTheOldNameFollowTheNote() throws {
        let scene = try renamedUnderAnEditor()
        try scene.write(byBus, to: "n.txt", on: scene.b)
        #expect(scene.agreed == ["m.txt": byBus + "Lock up.\n"])
        try scene.whileStopped(scene.b) {}
        try scene.step {
            try scene.b.files.put(Bytes(byBus.replacing("bus", with: "ferry")), at: "n.txt")
            try scene.b.files.remove(".n.txt.swp")
        }
        #expect(scene.agreed == ["m.txt": byBus.replacing("bus", with: "ferry") + "Lock up.\n"])
    }

    @Test(arguments: [false, true]) func anotherEditorsFileIsANewNote(quits: Bool) throws {
        let scene = try renamedUnderAnEditor()
        try scene.step { try scene.b.files.remove(".n.txt.swp") }
        // A swap file that is made again at once is nano's, at a keystroke.
        scene.cluster.pass(millis: 2000)
        try scene.write("lock", to: ".n.txt.swp", on: scene.b)
        try scene.step {
            try scene.b.files.put(Bytes(byBus), at: "n.txt")
            if quits { try scene.b.files.remove(".n.txt.swp") }
        }
        #expect(scene.agreed == ["m.txt": trip + "Lock up.\n", "n.txt": byBus])
    }

    @Test(arguments: [false, true]) func aSaveOverTheNoteThatTookTheNameIsListed(isSwap: Bool) throws {
        let other = "Water the plants.\nFeed the cat.\n"
        let scene = try Scene(isSwap ? ["n.txt": trip, "m.txt": other] : ["n.txt": trip])
        scene.b.read("n.txt")
        try scene.write("lock", to: ".n.txt.swp", on: scene.b)
        try scene.step {
            if isSwap { try scene.a.files.move("m.txt", to: "aside.tmp", replacing: false) }
            try scene.a.files.move("n.txt", to: "m.txt", replacing: false)
            if isSwap { try scene.a.files.move("aside.tmp", to: "n.txt", replacing: false) }
        }
        if !isSwap { try scene.write(other, to: "n.txt", on: scene.a) }
        try scene.write(byBus, to: "n.txt", on: scene.b)
        let items = try #require(scene.perform(["command": "review"], on: scene.a)["items"].array)
        #expect(items.count == 1 && items[0].encoded().printable.contains("Feed the cat."))
    }

    @Test func unrelatedTextIsANewNote() throws {
        let scene = try renamedUnderAnEditor()
        try scene.write("Other.\n", to: "n.txt", on: scene.b)
        #expect(scene.agreed == ["m.txt": trip + "Lock up.\n", "n.txt": "Other.\n"])
    }
}

@Suite struct CopyStoryTests {
    @Test func aPairedCopyIsNoVersionOfItsOwn() throws {
        let scene = try Scene(["n.txt": trip], paired: false)
        try scene.write(byBus, to: "n.txt", on: scene.a)
        try scene.write(byBus, to: "n.txt", on: scene.b)
        try scene.pair()
        #expect(
            try scene.perform(["command": "log", "note": "n.txt"], on: scene.b)["versions"].array?.count == 2)
        try scene.perform(["command": "undo", "note": "n.txt"], on: scene.b)
        #expect(scene.agreed == ["n.txt": trip])
    }

    @Test(arguments: ["m.txt", nil] as [Path?]) func anOldCopyFollowsARenameOrDeletion(target: Path?) throws {
        let scene = try Scene(["n.txt": trip], copy: ["n.txt": byBus], paired: false)
        for text in [byBus, "All new.\n"] { try scene.write(text, to: "n.txt", on: scene.a) }
        try scene.step {
            if let target {
                try scene.a.files.move("n.txt", to: target, replacing: false)
            } else {
                try scene.a.files.remove("n.txt")
            }
        }
        try scene.pair()
        #expect(scene.agreed == target.map { [$0: "All new.\n"] } ?? [:])
    }

    @Test(arguments: [false, true]) func anOldCopyFollowsItsDirectory(isFirstVersion: Bool) throws {
        let scene = try Scene(
            ["d/n.txt": trip], copy: ["d/n.txt": isFirstVersion ? trip : byBus], paired: false)
        for text in [byBus, "All new.\n"] { try scene.write(text, to: "d/n.txt", on: scene.a) }
        try scene.move("d", to: "e", on: scene.a)
        try scene.pair()
        #expect(scene.agreed == ["e/n.txt": "All new.\n"])
        try scene.write("Other.\n", to: "d/m.txt", on: scene.b)
        try scene.move("d", to: "f", on: scene.b)
        #expect(scene.agreed == ["e/n.txt": "All new.\n", "f/m.txt": "Other.\n"])
    }

    @Test func copiesWhoseDirectoriesWereBothRenamedAgree() throws {
        let scene = try Scene(["d/n.txt": trip], copy: ["d/n.txt": trip], paired: false)
        for (source, target) in [("d", "x"), ("x", "e")] as [(Path, Path)] {
            try scene.move(source, to: target, on: scene.a)
        }
        try scene.move("d", to: "f", on: scene.b)
        try scene.pair()
        #expect(scene.agreed?.values.map(\.self) == [trip])
    }

    @Test(arguments: ["d", "inbox", "2026", "p/q"] as [Path], [false, true])
    func aDirectorysNameCanBeUsedAgain(directory: Path, losingHistory: Bool) throws {
        func path(_ name: String) -> Path { directory.appending(Bytes(name)) }
        let files = ["old/n.txt": trip, path("n.txt"): "Fresh.\n", path("p.png"): "Picture."]
        let scene = try Scene([path("n.txt"): trip], copy: losingHistory ? [:] : files, paired: losingHistory)
        try scene.move(directory, to: "old", on: scene.a)
        for name in ["n.txt", "p.png"] { try scene.write(files[path(name)]!, to: path(name), on: scene.a) }
        if losingHistory { try scene.whileStopped(scene.b, losingHistory: true) {} } else { try scene.pair() }
        #expect(scene.agreed == files)
    }

    @Test func lostHistoryMixesNoDeletedNoteIntoItsSuccessor() throws {
        let scene = try Scene(["n.txt": trip])
        try scene.step { try scene.a.files.remove("n.txt") }
        for text in ["Other.\n", "Other things.\n"] { try scene.write(text, to: "n.txt", on: scene.a) }
        try scene.whileStopped(scene.b, losingHistory: true) {}
        #expect(scene.agreed == ["n.txt": "Other things.\n"])
    }

    @Test func bothIDsNameANoteThatWasMadeTwice() throws {
        let scene = try Scene(["n.txt": "One.\n"], copy: ["n.txt": "Two.\n"], paired: false)
        let ids = try [scene.a, scene.b].map {
            try #require(try scene.perform(["command": "list"], on: $0)["notes"].array?.first)["id"]
        }
        try scene.pair()
        #expect(ids[0] != ids[1])
        for id in ids {
            let shown = try scene.perform(["command": "show", "note": id], on: scene.a)
            #expect(shown["content"].bytes == scene.a.files.tree["n.txt"])
        }
    }

    @Test func notesFromOneTemplateStayApart() throws {
        let scene = try Scene([:])
        scene.cluster.sides = [1: 1]
        for (computer, name) in [(scene.a, "monday"), (scene.b, "recipe")] {
            let path = Path(Bytes("\(name).txt"))
            try scene.write("Todo\n", to: "t.txt", on: computer)
            try scene.move("t.txt", to: path, on: computer)
            try scene.write("Todo\n\(name)\n", to: path, on: computer)
        }
        try scene.step { scene.cluster.sides = [:] }
        #expect(scene.agreed == ["monday.txt": "Todo\nmonday\n", "recipe.txt": "Todo\nrecipe\n"])
    }

    @Test func twoNotesOfOneNameStayApartThoughAnEditMakesThemAlike() throws {
        let scene = try Scene(["m.txt": "Things to be done\nOne\nA long line that only this note has\n"])
        scene.cluster.sides = [1: 1]
        try scene.move("m.txt", to: "n.txt", on: scene.a)
        try scene.write("Things to be done\nTwo\n", to: "n.txt", on: scene.b)
        try scene.step { scene.cluster.sides = [:] }
        let renamed = try #require(scene.a.files.tree.first { $0.value.count > 30 }).key
        try scene.write("Things to be done\nOne\n", to: renamed, on: scene.a)
        #expect(scene.agreed?.values.sorted() == ["Things to be done\nOne\n", "Things to be done\nTwo\n"])
    }

    @Test func aSwapIsFollowedThoughOneNoteIsInANewFile() throws {
        let scene = try Scene(["n.txt": trip, "m.txt": "Other\n"])
        scene.cluster.stop(scene.b)
        try scene.whileStopped(scene.a) {
            try scene.a.files.move("m.txt", to: "n.txt", replacing: true)
            try scene.a.files.put(Bytes(byBus), at: "m.txt")
        }
        try scene.whileStopped(scene.b) { try scene.b.files.put(Bytes(trip + "Lock up.\n"), at: "n.txt") }
        #expect(scene.agreed == ["m.txt": byBus + "Lock up.\n", "n.txt": "Other\n"])
    }

    /// The order of format 1's merge goes by the ids of changes, which the title varies.
    @Test(arguments: 0..<12) func lostHistoriesDoubleNothingInFormat1(title: Int) throws {
        let scene = try Scene(["n.txt": "List \(title)\ntea\noil\nrice\n"], paired: false)
        let old = Computer(name: "old")
        old.format = .first
        try scene.cluster.add(old)
        try scene.cluster.pair(old, scene.a)
        try scene.pair()
        try scene.whileStopped(scene.b, losingHistory: true) {}
        let texts = ["tea\noil\nrice\nsalt\n", "tea\nsalt\n"].map { "List \(title)\n" + $0 }
        for (computer, text) in zip([scene.a, scene.b], texts) {
            try scene.whileStopped(computer, losingHistory: true) {
                try computer.files.put(Bytes(text), at: "n.txt")
            }
        }
        #expect(scene.agreed == ["n.txt": texts[1]])
    }

    @Test func lostHistoryRevivesNoDeletedNote() throws {
        let scene = try Scene(["n.txt": trip, "d.txt": "Done with.\n"])
        try scene.whileStopped(scene.a, losingHistory: true) {
            try scene.step { try scene.b.files.remove("d.txt") }
        }
        #expect(scene.agreed == ["n.txt": trip])
    }

    @Test(arguments: [false, true]) func anOwnersLostHistoryDoublesNothingForTheGuest(readOnly: Bool) throws {
        let scene = try Scene(["n.txt": trip])
        let guest = try scene.guest(of: "n.txt", readOnly: readOnly)
        try scene.whileStopped(scene.a, losingHistory: true) {
            try scene.a.files.put(Bytes(byBus), at: "n.txt")
        }
        #expect(scene.agreed == ["n.txt": byBus])
        #expect(scene.texts(on: guest) == ["Shared/a/n.txt": byBus])
    }
}

@Suite struct FolderStoryTests {
    @Test func aConflictWithAGuestIsListedForTheOwner() throws {
        let scene = try Scene(["n.txt": trip])
        let guest = try scene.guest(of: "n.txt")
        try scene.whileStopped(guest) {
            try scene.write(byBus, to: "n.txt", on: scene.a)
            try guest.files.put(Bytes(trip.replacing("train", with: "ferry")), at: "Shared/a/n.txt")
        }
        let conflicts = try scene.perform(["command": "conflicts"], on: scene.a)["conflicts"].array
        #expect(conflicts?.map(\.["path"]) == ["n.txt"])
        #expect(
            try scene.perform(["command": "status"], on: scene.a)["problems"].array?.map(\.["path"]) == [
                "n.txt"
            ])
    }

    @Test func aRuleHoldsForAFileWrittenJustAfterIt() throws {
        let scene = try Scene([:])
        try scene.a.files.put(Bytes("secret*\n"), at: ".notefolderignore")
        try scene.write("Hush.\n", to: "secret.txt", on: scene.a)
        #expect(scene.texts(on: scene.b) == [".notefolderignore": "secret*\n"])
    }

    @Test func aNoteThatLeavesAnExcludedFolderArrives() throws {
        let scene = try Scene(["w/n.txt": trip])
        try scene.step {
            scene.b.settings.excluded = ["w"]
            scene.b.engine?.adopt(scene.b.settings)
        }
        try scene.write(byBus, to: "w/n.txt", on: scene.a)
        #expect(scene.texts(on: scene.b) == ["w/n.txt": trip])
        try scene.move("w", to: "v", on: scene.a)
        #expect(scene.agreed == ["v/n.txt": byBus])
    }

    @Test func aMassDeletionIsHeldAcrossARestart() throws {
        let files = Dictionary(
            uniqueKeysWithValues: (0..<30).map { (Path(Bytes("n\($0).txt")), "Note \($0)\n") })
        let scene = try Scene(files)
        let paths = files.keys.sorted()
        try scene.step { for path in paths[..<18] { try scene.a.files.remove(path) } }
        try scene.whileStopped(scene.a) { for path in paths[18...] { try scene.a.files.remove(path) } }
        #expect(scene.texts(on: scene.b).count == 12)
        try scene.whileStopped(scene.a) {}
        try scene.perform(["command": "deletions", "action": "undo"], on: scene.a)
        #expect(scene.agreed == files)
    }

    @Test func anUpdateIsCreditedToItsAuthorWhateverTheClocks() throws {
        let scene = try Scene(["n.txt": trip])
        scene.b.clockErrorMillis = 3_600_000
        try scene.write(byBus, to: "n.txt", on: scene.b)
        try scene.write(byBus + "Lock up.\n", to: "n.txt", on: scene.a)
        #expect(scene.b.events.last { $0.kind == .received }?.message == "Updated n.txt (a).")
    }

    @Test func aFullDiskIsToldOnce() throws {
        let scene = try Scene(["n.txt": trip])
        (scene.b.disk.isFull, scene.b.disk.hasQuota) = (true, true)
        try scene.a.files.move("n.txt", to: "m.txt", replacing: false)
        try scene.cluster.run(millis: 30_000)
        #expect(scene.b.events.count { $0.message == "The disk is full." } == 1)
        try scene.step { scene.b.disk.isFull = false }
        #expect(scene.agreed == ["m.txt": trip])
    }

    @Test func aPurgeIsOverWhenItAnswers() throws {
        let scene = try Scene(["n.txt": "Quite secret.\n"])
        _ = try scene.a.perform(["command": "purge", "note": "n.txt"], at: scene.cluster.uptime)
        let stored = (scene.a.backup().image ?? []) + scene.a.files.names.values.flatMap(\.bytes)
        #expect(
            !stored.contains(Bytes("secret")) && scene.a.files.names[".notefolder/notes/n.txt.json"] == nil)
    }
}

@Suite struct AppendStoryTests {
    /// The order of two concurrent additions depends on their ids, so there are several seeds.
    @Test(arguments: 0..<8) func linesAppendedDuringAWriteBackKeepTheirOrder(seed: Int) throws {
        let scene = try Scene(["log.txt": "head \(seed)\n"])
        var count = 0
        func append() {
            guard let file = scene.a.files.names["log.txt"], count < 30 else { return }
            count += 1
            _ = try? scene.a.files.put(file.bytes + Bytes("\(count)\n"), at: "log.txt")
        }
        scene.a.disk.step = { if ["create", "exchange", "sync"].contains($0) { append() } }
        try scene.write("Peer\nhead \(seed)\n", to: "log.txt", on: scene.b)
        let numbers = scene.agreed?["log.txt"]?.split(separator: "\n").compactMap { Int($0) }
        #expect(count > 3 && numbers == Array(1...count))
    }
}

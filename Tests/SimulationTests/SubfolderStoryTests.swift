import Basics
import FolderAPI
import FolderEngine
import SyncCore
import Testing

private let trip = "Trip\nBook the train.\nPack two jumpers.\nWater the plants.\n"
private let byBus = trip.replacing("train", with: "bus")
private let door = "Lock the door.\n"
private let secret = "Raise the salary.\n"
private let start: [Path: String] = [
    "family/trip.txt": trip, "family/map.png": "map", "family-private/gift.txt": secret,
]

extension Scene {
    fileprivate func guest(_ name: String, of path: Path, readOnly: Bool = false) throws -> Computer {
        let guest = try cluster.add(Computer(name: name))
        try step { try cluster.pair(a, guest, sharing: path, readOnly: readOnly) }
        return guest
    }

    /// The files beneath a directory, by their paths within it.
    fileprivate func texts(in directory: Path, on computer: Computer) -> [Path: String] {
        Dictionary(
            uniqueKeysWithValues: texts(on: computer).compactMap { path, text in
                path.relative(to: directory).map { ($0, text) }
            })
    }

    fileprivate func knows(_ word: String, _ computer: Computer) throws -> Bool {
        try Oracle.history(on: computer, at: cluster.uptime).contains {
            $0.firstRange(of: Bytes(word)) != nil
        }
    }

    fileprivate func authors(of path: Path, on computer: Computer) throws -> [String] {
        try ask(LogRequest { $0.note = path }, on: computer).versions.map(\.author.printable)
    }

    fileprivate func problems(on computer: Computer) throws -> String {
        try ask(StatusRequest(), on: computer).problems.map(\.message).joined(separator: "\n")
    }

    fileprivate func append(_ line: String, to path: Path, on computer: Computer) throws {
        try write(#require(texts(on: computer)[path]) + line, to: path, on: computer)
    }

    fileprivate func only(_ running: Computer, _ steps: () throws -> Void) throws {
        cluster.stop(running === a ? b : a)
        try step { try cluster.start(running) }
        try steps()
    }
}

@Suite struct SubfolderStoryTests {
    @Test(
        arguments: SimulationTests.chosenSeeds.map(Array.init) ?? Array(0..<8) + [
            22, 57, 393, 1276, 200490, 200828, 301385, 303443, 701909, 702863, 3_309_750, 4_709_194,
        ])
    func subfoldersKeepThePromises(seed: Int) {
        let simulation = SubfolderSimulation(seed: seed)
        SimulationTests.check(seed: seed, in: simulation.cluster) { try simulation.run() }
    }

    @Test func aPlantedLeakIsCaught() throws {
        let simulation = SubfolderSimulation(seed: 0)
        simulation.beforeChecking = { member in
            let outside = member.files.tree.filter { !Path("home").contains($0.key) }
            try member.files.put(Bytes(outside.values.joined()), at: "home/planted.txt")
        }
        let error = #expect(throws: Violation.self) { try simulation.run(rounds: 0) }
        #expect(error?.description.contains("from outside its subfolder") == true)
    }

    @Test func textThatAGuessKeepsAsItsNoteMovesInIsHeldBack() throws {
        let scene = try Scene(start.merging(["plan.txt": trip]) { $1 })
        let guest = try scene.guest("g", of: "family")
        try scene.append(secret, to: "plan.txt", on: scene.b)
        try scene.step { scene.a.read("plan.txt") }
        try scene.whileStopped(scene.a) {
            try scene.a.files.put(Bytes(door + trip), at: "plan.txt")
            try scene.a.files.move("plan.txt", to: "family/plan.txt", replacing: false)
        }
        #expect(scene.agreed?["family/plan.txt"] == door + trip + secret)
        #expect(try !scene.knows("salary", guest))

        for (label, action) in [("Kept", "reverse"), ("Held back", "accept")] as [(JSON, JSON)] {
            let items = try Oracle.review(on: scene.b, at: scene.cluster.uptime)
            let item = try #require(items.first { $0["texts"].array?.first?["label"] == label })
            try scene.perform(["command": "review", "action": action, "id": item["id"]], on: scene.b)
        }
        #expect(scene.texts(on: guest)["Shared/a/family/plan.txt"] == door + trip)
        #expect(try !scene.knows("salary", guest))
    }

    @Test func guestsSeeEachOthersWorkUnderTheirNames() throws {
        let scene = try Scene(start)
        let (g, h) = try (scene.guest("g", of: "family"), scene.guest("h", of: "family"))
        try scene.whileStopped(h) {
            try scene.append(door, to: "Shared/a/family/trip.txt", on: g)
            try scene.append("Call Ann.\n", to: "family/trip.txt", on: scene.b)
            try scene.write("photo", to: "Shared/a/family/pictures/p.png", on: g)
            try scene.write("new map", to: "Shared/a/family/map.png", on: g)
        }
        try scene.move("Shared/a/family/pictures", to: "Shared/a/family/photos", on: h)
        let files: [Path: String] = [
            "trip.txt": trip + door + "Call Ann.\n", "map.png": "new map", "photos/p.png": "photo",
        ]
        #expect(
            try scene.agreed?.count == 4 && scene.texts(in: "family", on: scene.b) == files
                && scene.review == [])
        for guest in [g, h] { #expect(scene.texts(in: "Shared/a/family", on: guest) == files) }
        #expect(try scene.authors(of: "Shared/a/family/trip.txt", on: h) == ["b", "g", "a"])
        #expect(try scene.authors(of: "family/trip.txt", on: scene.b) == ["b", "g", "a"])
    }

    @Test(arguments: ["family", "family/trip.txt"] as [Path]) func membersThatNeverMeetCarryInTurn(
        shared: Path
    ) throws {
        let scene = try Scene(start)
        let guest = try scene.guest(of: shared)
        let path = try #require(guest.files.tree.keys.first { $0.name == Bytes("trip.txt") })
        try scene.only(scene.a) {
            try scene.write(byBus, to: "family/trip.txt", on: scene.a)
            try scene.append("one\n", to: path, on: guest)
        }
        try scene.only(scene.b) {
            try scene.append("two\n", to: path, on: guest)
            try scene.append("three\n", to: "family/trip.txt", on: scene.b)
        }
        try scene.only(scene.a) { try scene.append("four\n", to: path, on: guest) }
        let text = byBus + "one\ntwo\nthree\nfour\n"
        #expect(scene.texts(on: scene.a)["family/trip.txt"] == text && scene.texts(on: guest)[path] == text)
        try scene.step { try scene.cluster.start(scene.b) }
        #expect(try scene.agreed?["family/trip.txt"] == text && scene.review == [])
        #expect(try scene.authors(of: "family/trip.txt", on: scene.b) == ["g", "b", "g", "g", "a", "a"])
    }

    @Test func whatOnlyALostMachineTookSurvivesItsRemoval() throws {
        let scene = try Scene(start)
        let guest = try scene.guest(of: "family")
        try scene.only(scene.a) {
            try scene.write("milk\n", to: "Shared/a/family/lists/shop.txt", on: guest)
            try scene.write("photo", to: "Shared/a/family/p.png", on: guest)
            try scene.move("Shared/a/family/trip.txt", to: "Shared/a/family/rome.txt", on: guest)
            try scene.step { try guest.files.remove("Shared/a/family/map.png") }
            try scene.write("idea\n", to: "idea.txt", on: scene.a)
            try scene.move("idea.txt", to: "family/idea.txt", on: scene.a)
        }
        try scene.only(scene.b) {
            try scene.perform(["command": "unpair", "name": "a"], on: scene.b)
            try scene.append("eggs\n", to: "Shared/a/family/lists/shop.txt", on: guest)
        }
        let files: [Path: String] = [
            "rome.txt": trip, "lists/shop.txt": "milk\neggs\n", "p.png": "photo", "idea.txt": "idea\n",
        ]
        #expect(
            scene.texts(in: "family", on: scene.b) == files
                && scene.texts(in: "Shared/a/family", on: guest) == files)
        #expect(try scene.ask(StatusRequest(), on: guest).peers.map(\.name) == [Bytes("b")])
    }

    @Test func aShareOfFormat1PassesToTheGroupOnceBothAreUpgraded() throws {
        let scene = try Scene(start)
        let guest = Computer(name: "g")
        guest.format = .first
        try scene.step {
            try scene.cluster.pair(scene.a, scene.cluster.add(guest), sharing: "family/trip.txt")
        }
        try scene.append("one\n", to: "Shared/a/trip.txt", on: guest)
        try scene.whileStopped(guest) {
            guest.format = .current
            try guest.files.put(Bytes(trip + "one\ntwo\n"), at: "Shared/a/trip.txt")
        }
        try scene.only(scene.b) { try scene.append("three\n", to: "Shared/a/trip.txt", on: guest) }
        #expect(scene.texts(on: scene.b)["family/trip.txt"] == trip + "one\ntwo\nthree\n")
    }

    @Test(arguments: [false, true]) func aShareFollowsItsDirectoryAndNotItsName(isStopped: Bool) throws {
        let scene = try Scene(start)
        let guest = try scene.guest(of: "family")
        func rename() throws {
            try scene.a.files.move("family", to: "kin", replacing: false)
            try scene.a.files.makeDirectories("family")
            try scene.a.files.put(Bytes(secret), at: "family/new.txt")
        }
        if isStopped { try scene.whileStopped(scene.a, rename) } else { try scene.step(rename) }
        try scene.move("Shared/a/family", to: "theirs", on: guest)
        try scene.append(door, to: "theirs/trip.txt", on: guest)
        #expect(scene.texts(on: guest) == ["theirs/trip.txt": trip + door, "theirs/map.png": "map"])
        #expect(scene.texts(in: "kin", on: scene.b) == scene.texts(in: "theirs", on: guest))

        // Files that are moved one by one leave the share, and their new directory is private.
        try scene.whileStopped(scene.a) {
            try scene.a.files.makeDirectories("attic")
            for name in ["trip.txt", "map.png"] {
                try scene.a.files.move(
                    Path(Bytes("kin/" + name)), to: Path(Bytes("attic/" + name)), replacing: false)
            }
            try scene.a.files.remove("kin")
            try scene.a.files.put(Bytes(secret), at: "attic/new.txt")
        }
        #expect(try scene.texts(on: guest) == [:] && !scene.knows("salary", guest))
    }

    @Test func whatWentBeforeADirectoryMovedInIsNeverShown() throws {
        let scene = try Scene(start.merging(["box/a.txt": trip + secret, "box/b.txt": secret]) { $1 })
        let guest = try scene.guest(of: "family")
        try scene.whileStopped(scene.b) {
            try scene.b.files.put(Bytes(trip), at: "box/a.txt")
            try scene.b.files.remove("box/b.txt")
            try scene.b.files.move("box", to: "family/box", replacing: false)
        }
        #expect(
            try scene.texts(in: "Shared/a/family/box", on: guest) == ["a.txt": trip]
                && !scene.knows("salary", guest))
    }

    @Test func anotherDirectoryOfTheSameNameStaysPrivateUntilSomebodySays() throws {
        let scene = try Scene([:])
        scene.cluster.sides = [1: 1]
        try scene.write(trip, to: "family/trip.txt", on: scene.a)
        try scene.write(secret, to: "family/pay.txt", on: scene.b)
        let guest = try scene.guest(of: "family")
        try scene.step { scene.cluster.sides = [:] }
        try scene.write(door, to: "family/new.txt", on: scene.b)
        #expect(scene.texts(in: "Shared/a/family", on: guest) == ["trip.txt": trip, "new.txt": door])
        let item = try #require(Oracle.review(on: scene.b, at: scene.cluster.uptime).first)
        try scene.perform(["command": "review", "action": "reverse", "id": item["id"]], on: scene.b)
        #expect(try scene.texts(on: guest)["Shared/a/family/pay.txt"] == secret && scene.review == [])
    }

    @Test(arguments: [false, true]) func aFileThatIsKeptFromAGuestStaysSoUnderANewName(isRenamedByHand: Bool)
        throws
    {
        let scene = try Scene([:])
        scene.cluster.sides = [1: 1]
        try scene.write(trip, to: "family/plan.txt", on: scene.a)
        try scene.write(secret, to: "family/plan.txt", on: scene.b)
        let guest = try scene.guest(of: "family")
        try scene.step { scene.cluster.sides = [:] }
        let paths = try [trip, secret].map { text in
            try #require(scene.texts(on: scene.a).first { $0.value == text }).key
        }
        if isRenamedByHand {
            try scene.move(paths[1], to: "family/pay.txt", on: scene.a)
        } else {
            try scene.step { try scene.a.files.remove(paths[0]) }
        }
        #expect(try scene.texts(on: scene.b).values.contains(secret) && !scene.knows("salary", guest))
        #expect(try Oracle.review(on: scene.b, at: scene.cluster.uptime).count == 1)
    }

    @Test func aGuestKeepsItsEditToANoteThatHasLeftAndCannotReachThatNote() throws {
        let scene = try Scene(start)
        let guest = try scene.guest(of: "family")
        try scene.whileStopped(guest) {
            try scene.move("family/trip.txt", to: "mine.txt", on: scene.a)
            try scene.append(secret, to: "mine.txt", on: scene.a)
            try guest.files.put(Bytes(byBus), at: "Shared/a/family/trip.txt")
        }
        #expect(scene.agreed?["mine.txt"] == trip + secret && scene.agreed?["family/trip.txt"] == byBus)
        #expect(try !scene.knows("salary", guest))
    }

    @Test func aGuestsOwnFilesCrossTheBorderWithoutTheirPast() throws {
        let scene = try Scene(start)
        let guest = try scene.guest(of: "family")
        let other = try scene.cluster.add(Computer(name: "g2"))
        try scene.step { try scene.cluster.pair(guest, other) }
        try scene.write(door + "hidden\n", to: "own.txt", on: guest)
        try scene.step { try guest.filter("own.txt", to: Bytes(door)) }
        try scene.move("own.txt", to: "Shared/a/family/own.txt", on: guest)
        try scene.move("Shared/a/family/trip.txt", to: "trip.txt", on: guest)
        #expect(scene.texts(in: "family", on: scene.b) == ["own.txt": door, "map.png": "map"])
        #expect(try scene.texts(on: other) == ["trip.txt": trip] && !scene.knows("hidden", scene.a))

        try scene.perform(["command": "unshare", "note": "family", "name": "g"], on: scene.b)
        try scene.append(secret, to: "family/own.txt", on: scene.a)
        #expect(scene.texts(in: "Shared/a/family", on: other) == ["own.txt": door, "map.png": "map"])
    }

    @Test func aShareInsideAnotherSurvivesItsRenameByTheOuterGuest() throws {
        let scene = try Scene(start.merging(["family/kids/list.txt": door]) { $1 })
        let (outer, inner) = try (scene.guest("g", of: "family"), scene.guest("h", of: "family/kids"))
        try scene.move("Shared/a/family/kids", to: "Shared/a/family/children", on: outer)
        try scene.move("Shared/a/family/trip.txt", to: "Shared/a/family/children/trip.txt", on: outer)
        try scene.append("Yes.\n", to: "Shared/a/kids/trip.txt", on: inner)
        let files: [Path: String] = ["list.txt": door, "trip.txt": trip + "Yes.\n"]
        #expect(scene.texts(in: "Shared/a/kids", on: inner) == files)
        #expect(scene.texts(in: "Shared/a/family/children", on: outer) == files)
        let members = try scene.ask(MembersRequest { $0.note = "family/children" }, on: scene.b).members
        #expect(members.map(\.name.printable) == ["b", "a", "h", "g"] && members.last?.through == "family")
        #expect(throws: Failure.self) {
            try scene.ask(
                UnshareRequest { ($0.note, $0.name) = ("family/children", Bytes("g")) }, on: scene.a)
        }
    }

    @Test(arguments: [false, true]) func aShareFollowsItsDirectoryWhenARenameIsTakenBack(isByGuest: Bool)
        throws
    {
        let scene = try Scene(start.merging(["family/kids/list.txt": door]) { $1 })
        let (outer, inner) = try (scene.guest("g", of: "family"), scene.guest("h", of: "family/kids"))
        let then = scene.a.now(scene.cluster.uptime).wallMillis
        scene.cluster.pass(millis: 2000)
        if isByGuest {
            try scene.move("Shared/a/family/kids", to: "Shared/a/family/children", on: outer)
        } else {
            try scene.move("family", to: "home", on: scene.a)
        }
        try scene.ask(
            RewindRequest { ($0.afterMillis, $0.author) = (then, Bytes(isByGuest ? "g" : "a")) }, on: scene.b)
        try scene.append("Yes.\n", to: "family/kids/list.txt", on: scene.a)
        #expect(scene.agreed == start.merging(["family/kids/list.txt": door + "Yes.\n"]) { $1 })
        #expect(scene.texts(on: inner) == ["Shared/a/kids/list.txt": door + "Yes.\n"])
        #expect(scene.texts(in: "Shared/a/family", on: outer) == scene.texts(in: "family", on: scene.a))
    }

    @Test(arguments: ["apply", "undo"] as [JSON]) func aMassDeletionByAGuestIsHeldOnEveryMember(action: JSON)
        throws
    {
        let files = Dictionary(
            uniqueKeysWithValues: (0..<70).map { (Path(Bytes("family/\($0).txt")), "note \($0)\n") })
        let scene = try Scene(files)
        let guest = try scene.guest(of: "family")
        let paths = (0..<30).map { Path(Bytes("Shared/a/family/\($0).txt")) }
        try scene.step { for path in paths.prefix(5) { try guest.files.remove(path) } }
        try scene.step {
            for path in paths[5..<25] { try guest.files.remove(path) }
            for path in paths[25...] { try guest.files.put([], at: path) }
        }
        #expect(try scene.agreed?.count == 65 && scene.ask(StatusRequest(), on: scene.b).heldDeletions == 25)
        #expect(try scene.problems(on: guest).contains("deletions apply") && scene.review == [])
        try scene.perform(["command": "deletions", "action": action], on: scene.b)
        let left = action == "undo" ? 70 : 40
        #expect(scene.agreed?.values.filter { !$0.isEmpty }.count == left)
        #expect(scene.texts(in: "Shared/a/family", on: guest) == scene.texts(in: "family", on: scene.a))
        #expect(try scene.problems(on: guest) == "" && scene.problems(on: scene.a) == "")
    }

    @Test func allThatAGuestDidIsTakenBack() throws {
        let scene = try Scene(start.merging(["family/list.txt": door]) { $1 })
        scene.cluster.pass(millis: 2000)
        let then = scene.a.now(scene.cluster.uptime).wallMillis
        scene.cluster.pass(millis: 2000)
        let guest = try scene.guest(of: "family")
        guest.clockErrorMillis = -86_400_000
        try scene.step { try guest.filter("Shared/a/family/trip.txt", to: Bytes(byBus)) }
        try scene.append("Call Ann.\n", to: "family/trip.txt", on: scene.b)
        try scene.move("Shared/a/family/trip.txt", to: "Shared/a/family/x.txt", on: guest)
        try scene.step { try guest.files.remove("Shared/a/family/list.txt") }
        try scene.write("junk", to: "Shared/a/family/map.png", on: guest)
        try scene.write("junk\n", to: "Shared/a/family/junk.txt", on: guest)
        let reply = try scene.ask(
            RewindRequest { ($0.afterMillis, $0.author) = (then, Bytes("g")) }, on: scene.b)
        let files: [Path: String] = ["trip.txt": trip + "Call Ann.\n", "list.txt": door, "map.png": "map"]
        #expect(reply.skipped.isEmpty && scene.texts(in: "family", on: scene.a) == files)
        #expect(scene.texts(in: "Shared/a/family", on: guest) == files)
    }

    @Test func puttingTheFolderBackShowsAGuestNothingThatWentBeforeItCame() throws {
        let scene = try Scene(["family/trip.txt": trip, "family/pay.txt": secret])
        scene.cluster.pass(millis: 2000)
        let then = scene.a.now(scene.cluster.uptime).wallMillis
        scene.cluster.pass(millis: 2000)
        try scene.step { try scene.a.files.remove("family/pay.txt") }
        let guest = try scene.guest(of: "family")
        let reply = try scene.ask(RewindRequest { $0.afterMillis = then }, on: scene.b)
        #expect(try reply.skipped.map(\.path) == ["family/pay.txt"] && !scene.knows("salary", guest))
    }

    @Test func whatAGuestMayNotWriteStaysWithItAndItIsToldWhy() throws {
        let scene = try Scene(
            start.merging(["family/run.sh": "true\n", ".notefolderignore": "*.key\n"]) { $1 })
        try scene.step { try scene.a.files.change("family/run.sh") { $0.mode = 0o755 } }
        func limit(to bytes: Int) throws {
            for member in [scene.a, scene.b] {
                member.settings.guestLimitBytes = bytes
                member.engine?.adopt(member.settings)
            }
            try scene.cluster.run()
        }
        try limit(to: 20_000)
        let (guest, before) = (try scene.guest(of: "family"), scene.agreed)
        let large = String(repeating: "x", count: 30_000)
        try scene.write(large, to: "Shared/a/family/map.png", on: guest)
        try scene.append("rm -r ~\n", to: "Shared/a/family/run.sh", on: guest)
        try scene.write("key\n", to: "Shared/a/family/a.key", on: guest)
        let problems = try scene.problems(on: guest)
        #expect(
            ["guestLimitBytes", "executable", ".notefolderignore"].allSatisfy(problems.contains),
            "\(problems)")
        #expect(scene.agreed == before)
        try scene.append(door, to: "Shared/a/family/trip.txt", on: guest)
        try limit(to: 100_000)
        #expect(scene.agreed?["family/map.png"] == large && scene.agreed?["family/trip.txt"] == trip + door)
    }

    @Test func aReadersChangesStayOnItsMachine() throws {
        let scene = try Scene(start)
        let guest = try scene.guest(of: "family", readOnly: true)
        try scene.append(door, to: "Shared/a/family/trip.txt", on: guest)
        try scene.write(door, to: "Shared/a/family/new.txt", on: guest)
        try scene.step { try guest.files.remove("Shared/a/family/map.png") }
        #expect(try scene.agreed == start && scene.problems(on: guest).contains("read-only"))
        try scene.write(byBus, to: "family/trip.txt", on: scene.b)
        #expect(scene.texts(on: guest)["Shared/a/family/trip.txt"] == byBus + door)
    }

    @Test(arguments: ["guest", "owner", "lone owner"]) func aLostHistoryDoublesNothing(whose: String) throws {
        let scene = try Scene(start, paired: whose != "lone owner")
        let guest = try scene.guest(of: "family")
        try scene.write("milk\n", to: "Shared/a/family/shop.txt", on: guest)
        try scene.step { try guest.filter("Shared/a/family/trip.txt", to: Bytes(byBus)) }
        try scene.whileStopped(whose == "guest" ? guest : scene.a, losingHistory: true) {}
        try scene.append("eggs\n", to: "Shared/a/family/shop.txt", on: guest)
        let files: [Path: String] = ["trip.txt": byBus, "shop.txt": "milk\neggs\n", "map.png": "map"]
        #expect(
            scene.texts(in: "family", on: scene.a) == files
                && scene.texts(in: "Shared/a/family", on: guest) == files)
    }

    @Test func guestsTypeLiveAndSeeCursorsOnlyInside() throws {
        let scene = try Scene(start)
        let (g, h) = try (scene.guest("g", of: "family"), scene.guest("h", of: "family"))
        let places: [(Path, Computer)] = [
            ("Shared/a/family/trip.txt", g), ("Shared/a/family/trip.txt", h), ("family/trip.txt", scene.b),
            ("family-private/gift.txt", scene.a),
        ]
        let editors = places.map { LiveEditor($0, on: $1, in: scene.cluster) }
        for editor in editors { try editor.attach() }
        try scene.cluster.run(with: editors)
        editors[0].place(after: "Book the ")
        editors[1].place(after: "the train")
        for (one, other) in zip("night ", " today") {
            editors[0].type(String(one))
            editors[1].type(String(other))
            try scene.cluster.run(with: editors, millis: 50)
        }
        for editor in editors { editor.showCursor() }
        try scene.cluster.run(with: editors)
        let text = trip.replacing("train", with: "night train today")
        #expect(
            editors.prefix(3).map(\.string) == [text, text, text] && scene.agreed?["family/trip.txt"] == text)
        #expect(
            editors[0].cursors.keys.sorted() == ["b", "h"] && editors[1].cursors.keys.sorted() == ["b", "g"])
    }

    @Test func aGuestsCatchUpCostsWhatChangedInItsSubfolder() throws {
        func cost(shared: Int, others: Int) throws -> Int {
            let paths = (0..<shared).map { "family/\($0).txt" } + (0..<others).map { "rest/\($0).txt" }
            let scene = try Scene(
                Dictionary(uniqueKeysWithValues: paths.map { (Path(Bytes($0)), $0) }), paired: false)
            let guest = try scene.guest(of: "family")
            let before = scene.cluster.bytesSent
            try scene.whileStopped(guest) {
                try scene.step {
                    for path in paths.suffix(others / 2) + ["family/7.txt"] {
                        try scene.a.files.put(Bytes(path + " again"), at: Path(Bytes(path)))
                    }
                }
            }
            #expect(scene.texts(on: guest)["Shared/a/family/7.txt"] == "family/7.txt again")
            return scene.cluster.bytesSent - before
        }
        let costs = try [cost(shared: 100, others: 0), cost(shared: 100, others: 200)]
        #expect(costs.allSatisfy { $0 < 1500 }, "\(costs)")
    }
}

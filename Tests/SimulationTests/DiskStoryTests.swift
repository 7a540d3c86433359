import Basics
import FolderAPI
import FolderEngine
import NoteStore
import Testing

private let plan = "Plan\nBook the train.\nPack two jumpers.\nWater the plants.\n"
private let other = "Something else altogether.\n"

extension Scene {
    /// `b` has the disk that `prepare` sets up.
    fileprivate convenience init(_ files: [Path: String], prepare: (SimulatedDisk) throws -> Void) throws {
        try self.init(files, paired: false)
        try whileStopped(b) { try prepare(b.disk) }
        try cluster.pair(a, b)
        try pass()
    }

    /// For when something is tried again and again, so that it never becomes quiet.
    fileprivate func pass(_ action: () throws -> Void = {}) throws {
        try action()
        try cluster.run(millis: 20_000)
    }

    fileprivate func put(_ text: String, at path: Path, on computer: Computer) throws {
        try computer.files.makeDirectories(path.parent)
        try computer.files.put(Bytes(text), at: path)
    }

    fileprivate func restart(_ computer: Computer, after action: () throws -> Void = {}) throws {
        cluster.stop(computer)
        try action()
        try pass { try cluster.start(computer) }
    }

    fileprivate func problems(on computer: Computer) throws -> [String] {
        try (computer.perform(["command": "status"], at: cluster.uptime)["problems"].array ?? []).compactMap {
            $0["message"].text
        }
    }

    fileprivate func listed(_ key: String, on computer: Computer) throws -> [String] {
        try (computer.perform(["command": "list"], at: cluster.uptime)["notes"].array ?? []).compactMap {
            $0[key].text
        }
    }
}

@Suite struct BlindDiskTests {
    private static let namings: [SimulatedDisk.Naming] = [.blind, .lowering]

    private func shown(_ path: Path, _ naming: SimulatedDisk.Naming) -> Path {
        naming == .lowering ? Path(path.bytes.asciiLowercased) : path
    }

    @Test(arguments: namings) func aRenameOfCaseAloneArrivesAndStays(naming: SimulatedDisk.Naming) throws {
        let scene = try Scene(["plan.txt": plan]) { $0.naming = naming }
        try scene.move("plan.txt", to: "Plan.txt", on: scene.a)
        try scene.restart(scene.b)
        #expect(scene.texts(on: scene.b) == [shown("Plan.txt", naming): plan])
        try scene.write(plan + "More.\n", to: shown("Plan.txt", naming), on: scene.b)
        #expect(scene.texts(on: scene.a) == ["Plan.txt": plan + "More.\n"])
        try scene.step { try scene.b.files.remove(shown("Plan.txt", naming)) }
        #expect(scene.agreed == [:])
    }

    @Test(arguments: [false, true]) func aRenameOfCaseAloneLeavesTheDiskToo(whileStopped: Bool) throws {
        let scene = try Scene(["plan.txt": plan]) { $0.naming = .blind }
        let ids = try scene.listed("id", on: scene.a)
        func rename() throws { try scene.b.files.move("plan.txt", to: "Plan.txt", replacing: false) }
        if whileStopped { try scene.restart(scene.b, after: rename) } else { try scene.step(rename) }
        #expect(try scene.agreed == ["Plan.txt": plan] && scene.listed("id", on: scene.a) == ids)
    }

    @Test(
        arguments: namings,
        [["plan.txt", "Plan.txt"], ["caf\u{E9}.txt", "cafe\u{301}.txt"], ["work/a.txt", "Work/b.txt"]]
            as [[Path]])
    func theSecondOfTwoLikeNamesIsHeldBack(naming: SimulatedDisk.Naming, paths: [Path]) throws {
        let scene = try Scene([paths[0]: plan]) { $0.naming = naming }
        try scene.pass { try scene.put(other, at: paths[1], on: scene.a) }
        try scene.restart(scene.b)
        try scene.pass { try scene.put(plan + "More.\n", at: paths[0], on: scene.b) }
        #expect(scene.texts(on: scene.a) == [paths[0]: plan + "More.\n", paths[1]: other])
        #expect(scene.texts(on: scene.b) == [paths[0]: plan + "More.\n"])
        let problems = try scene.problems(on: scene.b)
        #expect(problems.count == 1 && problems[0].hasPrefix("Cannot write \(paths[1]): this disk takes"))

        try scene.move(paths[1], to: "else.txt", on: scene.a)
        #expect(scene.agreed == [paths[0]: plan + "More.\n", "else.txt": other])
        #expect(try scene.problems(on: scene.b) == [])
    }

    @Test(arguments: namings) func likeNamesThatArriveTogetherAreNotMixed(naming: SimulatedDisk.Naming) throws
    {
        let files: [Path: String] = ["n.txt": "1\n", "N.txt": "2\n", "d/a.txt": "3\n", "D/b.txt": "4\n"]
        let scene = try Scene(files) { $0.naming = naming }
        try scene.restart(scene.b)
        #expect(scene.texts(on: scene.a) == files)
        #expect(try scene.texts(on: scene.b).count == 2 && scene.problems(on: scene.b).count == 2)
    }

    @Test(arguments: namings) func aNoteTakesTheLikeNameOfOneThatWasDeleted(naming: SimulatedDisk.Naming)
        throws
    {
        let scene = try Scene(["plan.txt": plan]) { $0.naming = naming }
        try scene.pass { try scene.put(other, at: "Plan.txt", on: scene.a) }
        try scene.step { try scene.b.files.remove("plan.txt") }
        #expect(scene.texts(on: scene.a) == ["Plan.txt": other])
        #expect(scene.texts(on: scene.b) == [shown("Plan.txt", naming): other])
    }

    @Test(arguments: namings) func twoNotesSwapIntoLikeNames(naming: SimulatedDisk.Naming) throws {
        let scene = try Scene(["x.txt": plan, "y.txt": other]) { $0.naming = naming }
        try scene.step {
            try scene.a.files.move("x.txt", to: "Y.txt", replacing: false)
            try scene.a.files.move("y.txt", to: "X.txt", replacing: false)
        }
        #expect(scene.texts(on: scene.a) == ["Y.txt": plan, "X.txt": other])
        #expect(scene.texts(on: scene.b) == [shown("Y.txt", naming): plan, shown("X.txt", naming): other])
    }

    @Test(arguments: namings) func aDirectoryKeepsItsSpellingForOthers(naming: SimulatedDisk.Naming) throws {
        let scene = try Scene(["work/a.txt": plan, "work/b.txt": other]) { $0.naming = naming }
        try scene.move("work", to: "Work", on: scene.a)
        try scene.restart(scene.b)
        try scene.write("new\n", to: "work/c.txt", on: scene.b)
        try scene.write(plan + "More.\n", to: "Work/a.txt", on: scene.a)
        #expect(
            scene.texts(on: scene.a) == [
                "Work/a.txt": plan + "More.\n", "Work/b.txt": other, "Work/c.txt": "new\n",
            ])
        #expect(
            scene.texts(on: scene.b) == [
                "work/a.txt": plan + "More.\n", "work/b.txt": other, "work/c.txt": "new\n",
            ])
    }

    @Test(arguments: namings, ["txt", "png"])
    func noCrashChangesASpellingForOthers(naming: SimulatedDisk.Naming, ending: String) throws {
        let (old, new, added) = (
            Path(Bytes("d/old.\(ending)")), Path(Bytes("D/Old.\(ending)")), Path(Bytes("E/New.\(ending)"))
        )
        for steps in 0... {
            let scene = try Scene([old: plan]) { $0.naming = naming }
            scene.b.mishap = (.crash, steps)
            try scene.move("d", to: "D", on: scene.a)
            try scene.move(new.parent.appending(old.name), to: new, on: scene.a)
            try scene.write(other, to: added, on: scene.a)
            let crashed = scene.b.engine == nil
            scene.b.mishap = nil
            try scene.pass { try scene.cluster.start(scene.b) }
            #expect(scene.texts(on: scene.a) == [new: plan, added: other], "after \(steps) steps")
            #expect(
                scene.texts(on: scene.b) == [
                    old.parent.appending(shown(new, naming).name): plan, shown(added, naming): other,
                ],
                "after \(steps) steps")
            if !crashed { break }
        }
    }

    @Test func anOrdinaryDiskKeepsLikeNamesApart() throws {
        let files: [Path: String] = ["n.txt": "1\n", "N.txt": "2\n", "d/a.txt": "3\n", "D/a.txt": "4\n"]
        let scene = try Scene(files)
        try scene.step { try scene.b.files.link("d/a.txt", as: "d/A.txt") }
        try scene.restart(scene.b)
        #expect(scene.agreed == files.merging(["d/A.txt": "3\n"]) { $1 })
    }

    @Test func aNoteWithARefusedNewNameStillGetsItsText() throws {
        let scene = try Scene(["n.txt": plan]) { $0.refusedBytes = Bytes(":") }
        try scene.pass { try scene.a.files.move("n.txt", to: "10:30.txt", replacing: false) }
        try scene.pass { try scene.put(plan + "More.\n", at: "10:30.txt", on: scene.a) }
        #expect(scene.texts(on: scene.a) == ["10:30.txt": plan + "More.\n"])
        #expect(scene.texts(on: scene.b) == ["n.txt": plan + "More.\n"])
        #expect(
            try scene.problems(on: scene.b).map { $0.contains("10:30.txt: this disk refuses its name") } == [
                true
            ])
        try scene.move("10:30.txt", to: "1030.txt", on: scene.a)
        #expect(try scene.agreed == ["1030.txt": plan + "More.\n"] && scene.problems(on: scene.b) == [])
    }
}

@Suite struct PathStoryTests {
    @Test(arguments: ["p.txt", "p.png"] as [Path], [false, true])
    func aFileBecomesADirectoryOfItsNameAndBack(name: Path, whileStopped: Bool) throws {
        let scene = try Scene([name: plan])
        let inner = name.appending("deep").appending(name)
        func step(_ action: () throws -> Void) throws {
            if whileStopped { try scene.whileStopped(scene.a, action) } else { try scene.step(action) }
        }
        try step {
            try scene.a.files.move(name, to: "t", replacing: false)
            try scene.a.files.makeDirectories(inner.parent)
            try scene.a.files.move("t", to: inner, replacing: false)
        }
        #expect(scene.agreed == [inner: plan])
        try step {
            try scene.a.files.move(inner, to: "t", replacing: false)
            for directory in [inner.parent, name] { try scene.a.files.remove(directory) }
            try scene.a.files.move("t", to: name, replacing: false)
        }
        #expect(scene.agreed == [name: plan])
        #expect(try scene.perform(["command": "trash"], on: scene.b)["notes"] == [])
    }

    @Test(arguments: [false, true]) func aDirectoryIsReplacedByANewNoteAndBack(whileStopped: Bool) throws {
        let scene = try Scene(["p.txt/deep/n.txt": plan])
        func step(_ action: () throws -> Void) throws {
            if whileStopped { try scene.whileStopped(scene.a, action) } else { try scene.step(action) }
        }
        try step {
            for path: Path in ["p.txt/deep/n.txt", "p.txt/deep", "p.txt"] { try scene.a.files.remove(path) }
            try scene.put(other, at: "p.txt", on: scene.a)
        }
        #expect(scene.agreed == ["p.txt": other])
        try step {
            try scene.a.files.remove("p.txt")
            try scene.put("new\n", at: "p.txt/m.txt", on: scene.a)
        }
        #expect(scene.agreed == ["p.txt/m.txt": "new\n"])
    }

    @Test(arguments: ["n.txt", "n.png"] as [Path]) func aRenameCrossesSubvolumesWhereverACrashComes(
        name: Path
    ) throws {
        for steps in 0... {
            let scene = try Scene([name: plan, "sub/k.txt": other]) {
                try $0.files.makeDirectories("sub")
                $0.subvolume = "sub"
            }
            scene.b.mishap = (.crash, steps)
            try scene.move(name, to: Path("sub").appending(name), on: scene.a)
            let crashed = scene.b.engine == nil
            scene.b.mishap = nil
            try scene.step { try scene.cluster.start(scene.b) }
            #expect(
                scene.agreed == [Path("sub").appending(name): plan, "sub/k.txt": other],
                "after \(steps) steps")
            #expect(scene.b.files.names.keys.count { $0.parent == "sub" } == 2, "after \(steps) steps")
            if !crashed { break }
        }
    }

    @Test func movesThatTogetherNestTooDeepLeaveTheNoteOnEveryMachine() throws {
        func chain(_ name: String) -> Path {
            Path(Bytes(Array(repeating: name, count: 25).joined(separator: "/")))
        }
        let (x, y, z) = (chain("x"), chain("y"), chain("z"))
        let scene = try Scene([
            x.appending("n.txt"): plan, y.appending("y.txt"): "y\n", z.appending("z.txt"): "z\n",
        ])
        try scene.whileStopped(scene.b) {
            try scene.move("x", to: y.appending("x"), on: scene.a)
            try scene.b.files.move("y", to: z.appending("y"), replacing: false)
        }
        #expect(scene.agreed?.values.sorted() == [plan, "y\n", "z\n"])
    }

    @Test(arguments: [false, true]) func aDirectoryNamedLikeASidecarClashesWithNone(isFromRelease: Bool)
        throws
    {
        let scene = try Scene(["n.txt.json/m.txt": other])
        let inner = Sidecar.path(for: "n.txt.json/m.txt")
        if isFromRelease {
            try scene.whileStopped(scene.a) {
                try scene.a.files.move(inner.parent, to: ".notefolder/notes/n.txt.json", replacing: false)
            }
        }
        try scene.write(plan, to: "n.txt", on: scene.a)
        #expect(
            try Sidecar(parsing: scene.a.files.inode(".notefolder/notes/n.txt.json").bytes).title
                == Bytes("n"))
        let sidecar = String(decoding: try scene.a.files.inode(inner).bytes, as: UTF8.self)
        try scene.write(sidecar.replacing("\"m\"", with: "\"Titled\""), to: inner, on: scene.a)
        #expect(
            try scene.listed("title", on: scene.b).sorted() == ["Titled", "n"]
                && scene.problems(on: scene.a) == [])
    }
}

@Suite struct ClockStoryTests {
    private static let day: Int64 = 86_400_000

    @Test(arguments: [3650 * day, -3650 * day]) func aWrongClockIsForgottenWithTheNextSave(error: Int64)
        throws
    {
        let scene = try Scene(["n.txt": plan])
        var times: [Int64] = []
        for (count, error) in [(1, 0), (2, error), (3, 0), (4, 0)] {
            scene.cluster.pass(millis: 3_600_000)
            scene.a.clockErrorMillis = error
            try scene.write(plan + String(repeating: "More.\n", count: count), to: "n.txt", on: scene.a)
            times.append(scene.b.now(scene.cluster.uptime).wallMillis)
        }
        let hour = CalendarTime(wallMillis: times[3]).rfc3339.prefix(13)
        #expect(try scene.listed("modified", on: scene.b).map { $0.prefix(13) } == [hour])
        let written = try scene.b.files.inode("n.txt").status.modifiedNanos / 1_000_000
        #expect((times[3] - 60_000...times[3]).contains(written))
        for index in [2, 3] {
            let request: JSON = [
                "command": "show", "note": "n.txt", "at": "1h", "atMillis": JSON(Int(times[index])),
            ]
            #expect(
                try scene.perform(request, on: scene.b)["content"].text == plan
                    + String(repeating: "More.\n", count: index + 1))
        }
    }

    @Test func aDeletionByAWrongClockDoesNotDateTheNext() throws {
        let scene = try Scene(["n.txt": plan])
        scene.a.clockErrorMillis = 3650 * Self.day
        try scene.step { try scene.a.files.remove("n.txt") }
        try scene.perform(["command": "restore", "note": "n.txt"], on: scene.b)
        try scene.step { try scene.b.files.remove("n.txt") }
        try scene.restart(scene.a)
        #expect(
            try scene.perform(["command": "trash"], on: scene.a)["notes"].array?.map { $0["author"] } == ["b"]
        )
    }

    @Test(arguments: [0, 3650 * day, -3650 * day]) func aDeletedAttachmentExpiresAfterThirtyDaysOfWatching(
        jump: Int64
    ) throws {
        let scene = try Scene(["p.png": plan])
        try scene.step { try scene.a.files.remove("p.png") }
        scene.b.clockErrorMillis = jump
        func kept(afterDays days: Int64) throws -> Int {
            scene.cluster.pass(millis: days * Self.day)
            try scene.step { scene.b.engine?.checkSurroundings() }
            return scene.b.files.names.keys.count { $0.parent == ".notefolder/attachments" }
        }
        #expect(try [1, 28, 3].map(kept) == [1, 1, 0])
    }
}

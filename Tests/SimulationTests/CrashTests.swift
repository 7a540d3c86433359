import Basics
import FolderAPI
import FolderEngine
import Testing

/// Stops a machine at every I/O step of one operation in turn.
@Suite struct CrashTests {
    static let old = Bytes("Trip\nBook the train.\n")
    static let new = Bytes("Trip\nBook the night bus.\nPack.\n")

    /// Runs `scene` with the mishap at step 0, 1, 2 and so on, until it is over before the mishap strikes.
    func atEveryStep(_ scene: (_ cluster: Cluster, _ a: Computer, _ b: Computer, _ step: Int) throws -> Bool)
        throws
    {
        var step = 0
        while true {
            let cluster = Cluster(seed: step)
            let a = try cluster.add(
                Computer(name: "a"), files: ["d/n.txt": String(decoding: Self.old, as: UTF8.self)])
            let b = try cluster.add(Computer(name: "b"))
            try cluster.run()
            guard try scene(cluster, a, b, step) else { break }
            step += 1
        }
        #expect(step >= 5, "the operation has too few steps to be the real one")
    }

    func authors(on computer: Computer, in cluster: Cluster) throws -> [String?] {
        try (computer.perform(["command": "log"], at: cluster.uptime)["versions"].array ?? []).map(
            \.["author"].text)
    }

    @Test(
        arguments: [Computer.Mishap.crash, .powerCut, .ioError],
        ["saver", "receiver", "receiver without exchange"])
    func aSaveIsOldOrNewAndThenArrives(mishap: Computer.Mishap, victim: String) throws {
        try atEveryStep { cluster, a, b, step in
            try cluster.pair(a, b)
            try cluster.run()
            b.disk.canExchange = victim != "receiver without exchange"
            let struck = victim == "saver" ? a : b
            struck.mishap = (mishap, step)
            a.files.sync(try a.files.put(Self.new, at: "d/n.txt"))
            try cluster.run()
            for computer in [a, b] {
                #expect(
                    [["d/n.txt": Self.old], ["d/n.txt": Self.new]].contains(computer.files.tree),
                    "step \(step)")
            }
            let didStrike = struck.mishap == nil
            struck.mishap = nil
            try cluster.start(struck)
            try cluster.run()
            for computer in [a, b] {
                #expect(computer.files.tree == ["d/n.txt": Self.new], "step \(step)")
                #expect(try authors(on: computer, in: cluster) == ["a", "a"], "step \(step)")
            }
            return didStrike
        }
    }

    @Test(arguments: [Computer.Mishap.crash, .powerCut, .ioError])
    func aSaveThatRemovesAPeersChangeIsToldOf(mishap: Computer.Mishap) throws {
        try atEveryStep { cluster, a, b, step in
            try cluster.pair(a, b)
            try cluster.run()
            try a.files.put(Self.new, at: "d/n.txt")
            try cluster.run()
            b.mishap = (mishap, step)
            b.read("d/n.txt")
            b.files.sync(try b.files.put(Self.old, at: "d/n.txt"))
            try cluster.run()
            let didStrike = b.mishap == nil
            b.mishap = nil
            try cluster.start(b)
            try cluster.run()
            let warnings = b.events.count { $0.kind == .overruled }
            #expect(didStrike ? warnings > 0 : warnings == 1, "step \(step)")
            cluster.stop(b)
            try cluster.start(b)
            try cluster.run()
            #expect(b.events.count { $0.kind == .overruled } == warnings, "step \(step)")
            return didStrike
        }
    }

    @Test(arguments: [Computer.Mishap.crash, .powerCut], ["rename", "directory", "delete"])
    func anIncomingMoveOrDeletionIsFinished(mishap: Computer.Mishap, change: String) throws {
        try atEveryStep { cluster, a, b, step in
            try cluster.pair(a, b)
            try cluster.run()
            b.mishap = (mishap, step)
            switch change {
            case "rename": try a.files.move("d/n.txt", to: "m.txt", replacing: false)
            case "directory": try a.files.move("d", to: "e", replacing: false)
            default: try a.files.remove("d/n.txt")
            }
            let expected = a.files.tree
            try cluster.run()
            #expect([["d/n.txt": Self.old], expected].contains(b.files.tree), "step \(step)")
            let didStrike = b.mishap == nil
            b.mishap = nil
            try cluster.start(b)
            try cluster.run()
            #expect(a.files.tree == expected && b.files.tree == expected, "step \(step)")
            #expect(!a.events.contains { !$0.incomingPaths.isEmpty }, "step \(step)")
            return didStrike
        }
    }

    @Test(arguments: ["rename", "delete"], 0..<4)
    func aPowerCutAfterACrashTakesBackNoIncomingChange(change: String, luck: Int) throws {
        try atEveryStep { cluster, a, b, step in
            try cluster.pair(a, b)
            try cluster.run()
            b.mishap = (.crash, step)
            if change == "rename" {
                try a.files.move("d/n.txt", to: "m.txt", replacing: false)
            } else {
                try a.files.remove("d/n.txt")
            }
            let expected = a.files.tree
            try cluster.run()
            let didStrike = b.mishap == nil
            (b.mishap, cluster.dice) = (nil, SeededRandom(seed: luck))
            try cluster.start(b)
            try cluster.run(millis: 3000)
            cluster.stop(b, cuttingPower: true)
            try cluster.start(b)
            try cluster.run()
            #expect(a.files.tree == expected && b.files.tree == expected, "step \(step)")
            return didStrike
        }
    }

    @Test(arguments: [Computer.Mishap.crash, .powerCut], [false, true])
    func aNewNoteArrivesOnceWhateverBecomesOfItsFile(mishap: Computer.Mishap, isMoved: Bool) throws {
        try atEveryStep { cluster, a, b, step in
            try cluster.pair(a, b)
            try cluster.run()
            b.mishap = (mishap, step)
            try a.files.put(Self.new, at: "m.txt")
            try cluster.run()
            let didStrike = b.mishap == nil
            b.mishap = nil
            var path: Path = "m.txt"
            if !isMoved {
                for lost in b.files.names.keys where lost.parent == ".notefolder/tmp" {
                    try b.files.remove(lost)
                }
            } else if b.files.names[path] != nil {
                try b.files.move(path, to: "moved.txt", replacing: false)
                path = "moved.txt"
            }
            try cluster.start(b)
            try cluster.run()
            for computer in [a, b] {
                #expect(computer.files.tree == ["d/n.txt": Self.old, path: Self.new], "step \(step)")
            }
            return didStrike
        }
    }

    @Test(arguments: [Computer.Mishap.crash, .powerCut], ["offerer", "joiner"])
    func aPairingHoldsOrCanBeRepeated(mishap: Computer.Mishap, victim: String) throws {
        try atEveryStep { cluster, a, b, step in
            let struck = victim == "offerer" ? a : b
            struck.mishap = (mishap, step)
            let isPaired = try cluster.pair(a, b)
            try cluster.run()
            #expect(a.files.tree == ["d/n.txt": Self.old], "step \(step)")
            #expect([[:], ["d/n.txt": Self.old]].contains(b.files.tree), "step \(step)")
            let didStrike = struck.mishap == nil
            struck.mishap = nil
            try cluster.start(struck)
            if !isPaired { try cluster.pair(a, b) }
            try cluster.run()
            #expect(a.files.tree == ["d/n.txt": Self.old] && b.files.tree == a.files.tree, "step \(step)")
            #expect(try authors(on: b, in: cluster) == ["a"], "step \(step)")
            return didStrike
        }
    }
}

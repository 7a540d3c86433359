import Basics
import Foundation
import Testing

struct HistoryCommandTests {
    @Test func aPeersChangeCanBeSeenUndoneAndRestored() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let second = trip.replacing("train", with: "bus")
            try b.edit("n.txt", "train", "bus")
            try world.expect(["n.txt": second])
            try a.append("n.txt", "Lock the door.\n")
            let ids = try a.expectVersions(3, of: "n.txt")

            let log = try a.run("log", "n.txt").lines.map { $0.split(separator: " ").map(String.init) }
            #expect(log.map { $0[0] } == ids.map { String($0.prefix(8)) })
            #expect(log.map { $0[3] } == ["a", "b", "a"])
            #expect(try a.run("log", "--limit", "2").lines.count == 2)
            #expect(try a.run("show", "n.txt", "--at", log[2][0]).output == trip)
            #expect(try a.run("show", "n.txt", "--at=0s").output == second + "Lock the door.\n")
            #expect(try a.json("show", "n.txt", "--at", ids[1])["content"].text == second)
            #expect(try a.run("diff", "n.txt", "--at", ids[2], "--words").output.contains("[-train-]{+bus+}"))
            #expect(try a.json("diff", "n.txt")["old"].text == second)

            let blame = try a.run("blame", "n.txt").lines
            #expect(
                blame.count == 6 && blame[2].hasPrefix("\(log[1][0])  b  ")
                    && blame[2].hasSuffix("3  Book the bus."))
            #expect(try a.json("blame", "n.txt")["lines"].array?.last?["version"].text == ids[0])

            #expect(try a.run("undo", "n.txt", "--at", ids[1]).output.hasPrefix("n.txt: "))
            try world.expect(["n.txt": trip + "Lock the door.\n"])
            #expect(try b.json("restore", "n.txt", "--at", ids[1])["path"] == "n.txt")
            try world.expect(["n.txt": second])
        }
    }

    @Test func timesAreShownAndReadInTheLocalZone() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            let stamp = try #require(a.json("log")["versions"].array?.first?["time"].text)
            a.environment["TZ"] = "<+0545>-5:45"
            let local = try a.shell("date -d \(stamp) '+%F %T'").lines[0]
            #expect(try a.run("log").output.contains(local))
            #expect(try a.run("show", "n.txt", "--at", local).output == trip)
            let before = try a.shell("date -d '\(stamp) -1 minute' '+%F %R'").lines[0]
            #expect(try a.attempt("show", "n.txt", "--at", before).status == 1)
        }
    }

    @Test(.needs("patch", "git")) func aPipedDiffPatchesTheOldBytesIntoTheNew() async throws {
        let long = (1...40).map { "line \($0)\n" }.joined()
        let versions = [
            "one\ntwo", "one\ntwo\n", "zero\none\ntwo\nthree", "one\r\ntwo\r\n", "one\r\n2\r\n-- three\r\n",
            long,
            long.replacing("line 2\n", with: "").replacing("line 9", with: "nine").replacing(
                "line 30", with: "+ 30"),
        ]
        try await World.run { world in
            let name = "a dir/it's \"é\".txt"
            let a = try world.machine("a", [name: "start\n"])
            for (index, new) in versions.enumerated() {
                let old = try a.read(name)
                try a.write(name, new)
                try a.expectVersions(index + 2, of: name)
                let diff = try a.run("diff", name).bytes
                for tool in [["patch", "-p1", "--fuzz=0"], ["git", "apply"]] {
                    try TestFiles.write(a.home / "copy" / name, Bytes(old))
                    try a.spawn(tool, in: a.home / "copy", input: diff).finish().succeeding()
                    #expect(try TestFiles.read(a.home / "copy" / name) == Bytes(new))
                }
            }
        }
    }

    @Test func notesAreNamedFromTheCurrentDirectoryWithoutWatch() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["top.txt": "top\n", "work/n.txt": "work\n"])
            try a.stop()
            let inside =
                "cd work; notefolder show n.txt; notefolder show ../top.txt; notefolder show \"$PWD/n.txt\""
            #expect(try a.shell(inside).output == "work\ntop\nwork\n")
            let outside = "cd; ln -s Notes link; notefolder show work/n.txt; notefolder show ~/link/top.txt"
            #expect(try a.shell(outside).output == "work\ntop\n")
            #expect(try a.shell("cd work; test -f \"$(notefolder new 'Trip to Lisbon')\"").status == 0)
            #expect(try a.shell("cd; test -f \"$(notefolder new Second)\"").status == 0)
            let titles = try a.json("list")["notes"].array?.map { ($0["title"].text, $0["path"].text) } ?? []
            #expect(titles.first { $0.0 == "Trip to Lisbon" }?.1?.hasPrefix("work/") == true)

            #expect(try a.run("title", "top.txt", "The summit").output == "The summit\n")
            #expect(try a.json("title", "top.txt")["title"] == "The summit")
            #expect(
                try a.run("list").lines.contains { $0.hasPrefix("top.txt") && $0.hasSuffix("The summit") })

            for (words, cause) in [
                (["show", "../secret.txt"], "outside the notes folder"), (["show", "tpo.txt"], "top.txt"),
                (["show", "top.txt", "--at", "soon"], "soon"),
            ] {
                let refused = try a.begin(words).finish()
                #expect(refused.status == 1 && refused.bytes.isEmpty && refused.errors.contains(cause))
            }
        }
    }

    @Test func deletedNotesAreListedRestoredAndPurged() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip, "k.txt": "keep\n"])
            #expect(try b.run("trash").output == "The trash is empty.\n")
            try a.remove("n.txt")
            try world.expect(["k.txt": "keep\n"])
            #expect(try b.run("trash").lines[1].hasPrefix("n.txt  "))
            #expect(try b.json("trash")["notes"].array?.first?["author"] == "a")
            try b.run("restore", "n.txt")
            try world.expect(["n.txt": trip, "k.txt": "keep\n"])

            let piped = try a.shell("echo y | notefolder purge n.txt")
            #expect(piped.status == 1 && piped.errors.contains("--yes") && a.size("n.txt") != nil)
            #expect(try a.run("purge", "n.txt", "--yes").output.hasPrefix("Erased n.txt"))
            try world.expect(["k.txt": "keep\n"])
            #expect(try b.attempt("log", "n.txt").status == 1)
        }
    }

    @Test func conflictsAreListedUntilEdited() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try world.apart {
                try a.edit("n.txt", "train", "bus")
                try b.edit("n.txt", "train", "ferry")
            }
            try world.agree { ["bus", "ferry"].allSatisfy(($0["n.txt"] ?? []).asText.contains) }
            let row = try a.run("conflicts").lines[1]
            #expect(["n.txt  lines 3-4  a and b", "n.txt  lines 3-4  b and a"].contains(row))
            #expect(try b.json("conflicts")["conflicts"].array?.map { $0["firstLine"] } == [3])
            #expect(try b.run("status").output.contains("notefolder conflicts"))
            try a.shell("sed -i /ferry/d n.txt").succeeding()
            try world.expect(["n.txt": trip.replacing("train", with: "bus")])
            #expect(try b.run("conflicts").output == "No conflicts.\n")
        }
    }

    @Test(arguments: ["apply", "undo"]) func aMassDeletionWaitsForTheChoice(choice: String) async throws {
        try await World.run { world in
            let files = Dictionary(uniqueKeysWithValues: (1...30).map { ("n\($0).txt", "Note \($0)\n") })
            let (a, b) = try world.couple(files)
            try a.shell("rm n*.txt").succeeding()
            try wait(for: "the deletions to be held") { try a.json("status")["heldDeletions"] == 30 }
            #expect(try a.run("status").output.contains("notefolder deletions"))
            #expect(b.sizes.count == 30)
            #expect(try a.run("deletions", choice).output.contains("30 notes"))
            try world.expect(choice == "undo" ? files : [:])
        }
    }
}

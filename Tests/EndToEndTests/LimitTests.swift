import Basics
import SyncCore
import Testing

/// The limits on files, each at its value and just past it.
struct LimitTests {
    @Test func aNoteMergesUpToItsLimitAndIsCarriedWholeBeyond() async throws {
        try await World.run { world in
            let a = try world.machine("a")
            let peer = try TestPeer(joining: a)
            try a.shell("yes 'a line of a long note' | head -c \(Limits.noteBytes) > n.txt").succeeding()
            try peer.run(until: "the note") { peer.creation(of: "n.txt") != nil }
            let note = try #require(peer.creation(of: "n.txt")).id
            #expect(try peer.document(of: note).content == TestFiles.read(a.folder / "n.txt"))

            try a.append("n.txt", "!")
            try peer.run(until: "the file") { peer.blobSize(of: "n.txt") == Limits.noteBytes + 1 }
            #expect(a.size("n.txt") == Limits.noteBytes + 1)
        }
    }

    @Test func anAttachmentIsOfferedUpToItsLimitAndNamedBeyond() async throws {
        try await World.run { world in
            let a = try world.machine("a")
            let peer = try TestPeer(joining: a)
            let limit = Limits.attachmentBytes
            try a.shell("truncate -s \(limit + 1) past.wav; truncate -s \(limit) at.wav").succeeding()
            try peer.run(until: "the attachment") { peer.blobSize(of: "at.wav") == limit }
            try a.expectProblem("past.wav")
            try peer.catchUp()
            #expect(peer.creation(of: "past.wav") == nil && !a.problems.contains("at.wav"))
        }
    }

    @Test func pathsSyncUpToTheirLimitsAndAreNamedBeyond() async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            let deep = String(repeating: "d/", count: 64)
            let long = String(repeating: String(repeating: "l", count: 199) + "/", count: 19)
            let within = [
                deep + "at.txt": "deep\n", long + String(repeating: "n", count: 196) + ".txt": "long\n",
            ]
            let past = [deep + "d/past.txt", long + String(repeating: "p", count: 197) + ".txt"]
            for path in past { try a.write(path, "past\n") }
            for (path, text) in within { try a.write(path, text) }
            try a.expectProblem("directories deep")
            try a.expectProblem("pppp.txt")
            try world.expect(within, on: [b])
            try a.run("sync")
            #expect(b.sizes.count == 2 && a.sizes.count == 4 && b.problems == "[]")
        }
    }

    @Test func aMoveThatPushesANotePastTheLimitLosesNothing() async throws {
        try await World.run { world in
            let deep = String(repeating: "d/", count: 64) + "n.txt"
            let (a, b) = try world.couple([deep: "deep\n", "k.txt": "keep\n"])
            try a.rename("d", to: "e/d")
            try a.expectProblem("deep")
            try a.run("sync")
            #expect(try a.read("e/" + deep) == "deep\n")
            try a.rename("e/d", to: "d")
            try a.append(deep, "back\n")
            try world.expect([deep: "deep\nback\n", "k.txt": "keep\n"], on: [a, b])
        }
    }
}

extension TestPeer {
    fileprivate func blobSize(of name: String) -> Int? {
        if case .createAttachment(_, let blob, _) = creation(of: name)?.event { blob.size } else { nil }
    }
}

import Basics
import SyncCore
import Testing
import TextMerge

/// A guest that asks for more than its one note.
struct GreedyGuestTests {
    @Test func aGuestLearnsNothingOfOtherNotesOrOfDeletedText() async throws {
        try await World.run { world in
            let a = try world.machine(
                "a",
                [
                    "plans/trip.txt": "ferry\nregretted remark\n", "diary.txt": "private thought\n",
                    "p.png": "pixels",
                ])
            let member = try TestPeer("other-member", joining: a)
            try a.write("plans/trip.txt", "ferry\n")
            try a.expectVersions(2, of: "plans/trip.txt")
            let rival = try TestPeer("other-guest", joining: a, offering: ["share", "diary.txt"])
            let guest = try TestPeer(joining: a, offering: ["share", "plans/trip.txt"])
            try guest.catchUp()
            #expect(try guest.document(of: guest.share).content == Bytes("ferry\n"))

            let entries = try ["plans/trip.txt", "diary.txt", "p.png"].map(a.entry)
            let blob = try #require(entries[2].node.blob).id
            let planted = try guest.save("planted\n", on: .zero)
            let record = Record.node(entries[1].id, .edit(planted)).encoded()
            let requests: [Message] = [
                .subscribe(.start), .fetch(blob: blob, piece: 0), .askKept([blob]), .offer([entries[1].id]),
                .push(record),
                .batch(Batch(records: [record], cursor: .start, remaining: 0, wantsReceipt: true)),
            ]
            try a.expectRefusal("asked for more", of: guest) {
                for request in requests {
                    try guest.catchUp()
                    try guest.expectHangUp { try guest.send(request) }
                }
            }
            try a.append("diary.txt", "later thought\n")
            try a.append("plans/trip.txt", "train\n")
            try guest.catchUp()
            try guest.run(until: "the edit") {
                try guest.document(of: guest.share).content == Bytes("ferry\ntrain\n")
            }

            try member.catchUp()
            var secrets = ["regretted", "diary", "thought", "p.png", "pixels", "plans", "other-"].map {
                Bytes($0)
            }
            secrets += (entries.map(\.id) + [blob, rival.share, rival.id, member.id]).map(\.bytes)
            secrets += try member.document(of: entries[0].id).changes(since: .empty).map(\.id.raw.bytes)
            for secret in secrets { #expect(!guest.traffic.contains(secret), "\(secret.printable)") }
            #expect(guest.traffic.contains(Bytes("train")) && guest.messages.allSatisfy(\.isOpenToGuests))

            // A guessed id gets the same answer whether or not it exists.
            for id in entries.map(\.id) + [rival.share, ID(high: 1, low: 1)] {
                let before = guest.messages.count
                try guest.send(.shareState(id, known: .empty, Title([])))
                try guest.send(.shareChanges(id, planted))
                try guest.send(.shareEnded(id))
                try guest.catchUp()
                #expect(guest.messages[before...].map(\.endedShare) == [id, id, nil])
            }
            #expect(try a.read("diary.txt") == "private thought\nlater thought\n")
            #expect(try a.json("members", "diary.txt")["members"].array?.last?["name"] == "other-guest")
        }
    }

    @Test func aReaderCannotWriteOrRetitle() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let guest = try TestPeer(joining: a, offering: ["share", "n.txt", "--read-only"])
            try guest.catchUp()
            let end = try a.store().logEnd()
            try guest.send(.shareState(guest.share, known: .empty, Title(Bytes("Mine"))))
            try a.expectRefusal("may only read", of: guest) {
                try guest.send(.shareChanges(guest.share, guest.save("mine\n", on: guest.share)))
            }
            try guest.catchUp()
            #expect(try a.store().logEnd() == end && a.tree == ["n.txt": Bytes("one\n")])
        }
    }

    @Test func aWriterCannotForgeItsAuthorOrOutlastItsShare() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let guest = try TestPeer(joining: a, offering: ["share", "n.txt"])
            try guest.catchUp()
            var document = try guest.document(of: guest.share)
            let owner = try #require(a.json("status")["id"].bytes.flatMap { ID(hex: $0) })
            func save(_ text: String) throws {
                let changes = try document.change(to: Bytes(text), author: owner.bytes, timeMillis: 1)
                try guest.send(.shareChanges(guest.share, changes))
            }
            try save("one\ntwo\n")
            try world.expect(["n.txt": "one\ntwo\n"])
            #expect(try a.json("log", "n.txt")["versions"].array?.first?["author"] == "tester")

            try a.run("unshare", "n.txt", "tester")
            try a.append("n.txt", "afterwards\n")
            try a.expectVersions(3, of: "n.txt")
            try save("taken over\n")
            try guest.catchUp()
            #expect(guest.messages.contains { $0.endedShare == guest.share })
            #expect(!guest.traffic.contains(Bytes("afterwards")))
            #expect(a.tree == ["n.txt": Bytes("one\ntwo\nafterwards\n")])
        }
    }

    @Test func branchesAreMergedUpToTheirLimitAndRefusedBeyond() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let guest = try TestPeer(joining: a, offering: ["share", "n.txt"])
            try guest.catchUp()
            let branches = try (0...64).flatMap { try guest.save("one\nbranch\($0)\n", on: guest.share) }
            try a.expectRefusal("too many branches", of: guest) {
                try guest.send(.shareChanges(guest.share, branches))
            }
            try guest.catchUp()
            #expect(a.size("n.txt") == 4)
            try guest.send(.shareChanges(guest.share, branches.dropLast()))
            try guest.catchUp()
            #expect(try a.read("n.txt").split(separator: "\n").count == 65)
        }
    }

    @Test func aSmallMessageOfVeryManyChangesIsRefused() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let guest = try TestPeer(joining: a, offering: ["share", "n.txt"])
            var (change, body, message) = (ByteWriter(), ByteWriter(), ByteWriter())
            change.blob(Change(parents: .empty, patch: .empty, author: []).encoded())
            var changes = change.bytes
            for _ in 0..<22 { changes += changes }
            body.count(1 << 22)
            message.raw(Message.shareChanges(guest.share, []).encoded(with: Compressor()).prefix(17))
            message.blob(Compressor().pack(body.bytes + changes))
            try a.expectRefusal("over the limit", of: guest) { try guest.send(raw: message.bytes) }
            #expect(a.tree == ["n.txt": Bytes("one\n")])
        }
    }
}

extension Message {
    fileprivate var endedShare: ID? { if case .shareEnded(let id) = self { id } else { nil } }
}

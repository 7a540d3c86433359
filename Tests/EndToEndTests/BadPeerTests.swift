import Basics
import SyncCore
import Testing
import TextMerge

/// A paired member that sends what no honest one would.
struct BadPeerTests {
    private static let fresh = ID(high: 1, low: 1)

    /// Runs `misbehave` against `a`, which must then have stored and written nothing, and still sync with `b`.
    private func expectNoHarm(
        _ misbehave: @Sendable (_ a: Computer, _ peer: TestPeer, _ note: ID) throws -> Void
    ) async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n", "p.png": "picture"])
            let peer = try TestPeer(joining: a)
            func state() throws -> ([String], Cursor) {
                let names = try world.execute("find", a.home, "-not", "-path", "*/.notefolder/notes/*").lines
                return (names.filter { !$0.contains("history.db") }.sorted(), try a.store().logEnd())
            }
            let before = try state()
            try misbehave(a, peer, a.entry("n.txt").id)
            try peer.catchUp()
            #expect(try state() == before)
            #expect(!a.log.contains("\u{1B}") && !a.log.contains("\u{7}"))
            try b.append("n.txt", "two\n")
            try world.expect(["n.txt": "one\ntwo\n", "p.png": "picture"])
        }
    }

    @Test func aChangeThatWasRefusedIsAskedForAgainOnceMoreIsKnown() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let (peer, note) = (try TestPeer(joining: a), try a.entry("n.txt").id)
            var document = try peer.document(of: note)
            let changes = try ["one\ntwo\n", "one\ntwo\nthree\n"].map {
                try document.change(to: Bytes($0), author: peer.id.bytes, timeMillis: 1)
            }
            func requests() -> [Cursor] {
                peer.messages.compactMap { if case .subscribe(let from) = $0 { from } else { nil } }
            }
            let early = Record.node(note, .edit(changes[1])).encoded()
            let past = Cursor.start.advanced(by: .zero)
            try peer.send(.batch(Batch(records: [early], cursor: past, remaining: 0, wantsReceipt: false)))
            try peer.catchUp()
            try peer.send(.push(Record.node(note, .edit(changes[0])).encoded()))
            try peer.run(until: "a second request") { requests().count > 1 }
            #expect(requests().last == .start)
            try peer.catchUp()
            try peer.send(.node(note, .edit(changes[1])))
            try peer.run(until: "the change to be taken") { a.size("n.txt") == 14 }
        }
    }

    @Test func namesThatLeaveTheFolderOrSteerATerminalAreRefused() async throws {
        try await expectNoHarm { a, peer, note in
            let root = try peer.save("planted\n", on: BadPeerTests.fresh)[0]
            let names = [
                "..", "../out.txt", "\(a.home)/out.txt", "d/../../out.txt", ".notefolder",
                ".notefolder/config.json", ".git", ".Git ", "", "a\0.txt", "\u{1B}]0;title\u{7}.txt",
            ]
            let uses: [(Place) -> Record] = [
                { .node(BadPeerTests.fresh, .createNote($0, Title([]), root: root)) },
                {
                    .node(
                        BadPeerTests.fresh, .createAttachment($0, Blob(size: 0, pieces: []), peer.signature))
                },
                { .node(note, .rename(peer.edition($0))) }, { .directory(.create($0, generation: 0)) },
            ]
            for use in uses {
                for name in names {
                    try a.expectRefusal("'\(Bytes(name).printable)' is not allowed", of: peer) {
                        try peer.send(use(Place(directory: .zero, name: Bytes(name))))
                    }
                }
            }
        }
    }

    @Test func aDotFileThatNobodyAskedForIsNotWritten() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n"])
            let peer = try TestPeer(joining: a)
            let root = try peer.save("planted\n", on: BadPeerTests.fresh)[0]
            try peer.send(
                .node(
                    BadPeerTests.fresh,
                    .createNote(Place(directory: .zero, name: Bytes(".bashrc")), Title([]), root: root)))
            try wait(for: "the file to be passed over") {
                try [a, b].allSatisfy { try $0.run("status", "--why").output.contains(".bashrc") }
            }
            try b.append("n.txt", "two\n")
            try world.expect(["n.txt": "one\ntwo\n"])
            #expect(a.size(".bashrc") == nil && b.size(".bashrc") == nil)
        }
    }

    @Test func changesThatDoNotFitTheHistoryAreRefused() async throws {
        try await expectNoHarm { a, peer, note in
            let (fresh, photo) = (BadPeerTests.fresh, try a.entry("p.png").id)
            let (head, unknown) = (try peer.document(of: note).version, Version([ChangeID(fresh)]))
            func edit(at position: Int, deleting count: Int, on parents: Version) -> Change {
                var patch = Patch.empty
                patch.splice(at: position, deleting: count, inserting: [120])
                return Change(parents: parents, patch: patch, author: peer.id.bytes)
            }
            let (valid, root) = (edit(at: 0, deleting: 0, on: head), edit(at: 0, deleting: 0, on: .empty))
            let place = Place(directory: .zero, name: Bytes("new.txt"))
            let lost = Place(directory: fresh, name: place.name)
            let huge = Blob(size: Limits.attachmentBytes + 1, pieces: Array(repeating: .zero, count: 2049))
            let cases: [(reason: String, node: ID, event: NodeEvent)] = [
                ("beyond the end", note, .edit([edit(at: 99, deleting: 0, on: head)])),
                ("beyond the end", note, .edit([valid, edit(at: 2, deleting: 1 << 30, on: head)])),
                ("outside any text", note, .edit([edit(at: 1 << 62, deleting: 0, on: head)])),
                ("\(fresh)", note, .edit([edit(at: 0, deleting: 0, on: unknown)])),
                ("no save of a known note", fresh, .edit([valid])),
                ("id is in use", note, .createAttachment(place, Blob(size: 0, pieces: []), peer.signature)),
                ("directory is unknown", fresh, .createNote(lost, Title([]), root: root)),
                ("id is in use", photo, .createNote(place, Title([]), root: root)),
                ("different kinds", note, .join(photo)),
                ("no save of a known note", photo, .edit([root])),
                ("note is unknown", fresh, .rename(peer.edition(place))),
                ("over the limit", fresh, .createAttachment(place, huge, peer.signature)),
            ]
            for (reason, node, event) in cases {
                try a.expectRefusal(reason, of: peer) { try peer.send(.node(node, event)) }
            }
            let share = Share(id: fresh, partner: Machine(key: .noise(32), name: [103]), isReadOnly: false)
            try a.expectRefusal("private", of: peer) { try peer.send(.roster(.borrow(share, "../out.txt"))) }
        }
    }

    @Test func compressionBombsAreRefusedInBoundedMemory() async throws {
        try await expectNoHarm { a, peer, _ in
            let over = Compressor().pack(Bytes(repeating: 0, count: Limits.messageBytes + 1))
            let empty = Batch(records: [], cursor: .start, remaining: 0, wantsReceipt: false)
            let overPush = Compressor().pack(Bytes(repeating: 0, count: Feed.batchBytes + 1))
            for (message, emptyTail, bomb) in [(Message.batch(empty), 3, over), (.push([]), 2, overPush)] {
                var writer = ByteWriter()
                writer.raw(message.encoded(with: Compressor()).dropLast(emptyTail))
                writer.blob(bomb)
                try peer.catchUp()
                try a.expectRefusal("unpacks to more than", of: peer) {
                    try peer.expectHangUp { try peer.send(raw: writer.bytes) }
                }
            }

            // This one is within the limit, so it is unpacked before it is found to be no record.
            try peer.catchUp()
            try a.expectRefusal("a change", of: peer) {
                try peer.send(encoded: [Bytes(repeating: 0, count: Limits.messageBytes - (1 << 20))])
            }

            let status = try a.processStatus("status")
            let peak = try #require(status.firstMatch(of: /VmHWM:\s*(\d+) kB/).flatMap { Int($0.1) })
            #expect(peak << 10 < 5 * Limits.messageBytes)
        }
    }

    @Test func aMachineNameWithEscapesIsRefused() async throws {
        try await expectNoHarm { a, peer, _ in
            try a.expectRefusal("name", of: peer) {
                try peer.send(.roster(.name(Bytes("\u{1B}[2Jb"), Stamp(signature: peer.signature, clock: 9))))
            }
        }
    }

    @Test func escapesInTitlesAndTextNeverReachTheTerminal() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let peer = try TestPeer("\u{1B}[2Jb", joining: a)
            let note = try a.entry("n.txt").id
            try peer.send(
                .node(note, .retitle(peer.edition(Title(Bytes("\u{1B}]0;Title\u{7}"))))),
                .node(note, .edit(peer.save("one\n\u{1B}[2Jtwo\n", on: note))))
            try world.expect(["n.txt": "one\n\u{1B}[2Jtwo\n"])
            let commands = [
                ["status"], ["peers"], ["list"], ["log"], ["blame", "n.txt"], ["list", "--json"],
            ]
            let shown = try commands.map { try a.begin($0).finish().succeeding().output }.joined() + a.log
            #expect(shown.contains("0;Title") && shown.contains("2Jtwo") && !shown.contains("\u{1B}"))
        }
    }

    @Test func recordsThatArePushedAheadOfTheirCausesStillTakeEffect() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n", "t.txt": "two\n"])
            let peer = try TestPeer(joining: a)
            let (note, titled) = (try a.entry("n.txt").id, try a.entry("t.txt").id)
            let save = try peer.save("edited\n", on: note)
            let deletion = Record.node(note, .delete(seen: Version(save.map(\.id)), peer.signature))
            let first = Record.node(titled, .retitle(peer.edition(Title([65]))))
            let second = Record.node(
                titled,
                .retitle(peer.edition(Title([66]), clock: 100, replaces: [ID(hashing: first.encoded())])))
            for record in [deletion, second] { try peer.send(.push([0] + record.encoded())) }
            try peer.catchUp()
            try peer.send(.node(note, .edit(save)), deletion, first, second)
            try peer.catchUp()
            #expect(a.tree == ["t.txt": Bytes("two\n")])
            #expect(try a.entry("t.txt").title == [66] && a.json("conflicts")["conflicts"] == [])
        }
    }
}

extension TestPeer {
    fileprivate func edition<Value>(_ value: Value, clock: Int = 99, replaces: [ID] = []) -> Edition<Value> {
        Edition(value: value, stamp: Stamp(signature: signature, clock: clock), replaces: replaces)
    }
}

extension Computer {
    fileprivate func processStatus(_ file: String) throws -> String {
        try TestFiles.read(Path(Bytes("/proc/\(watch?.pid ?? 0)/\(file)"))).asText
    }
}

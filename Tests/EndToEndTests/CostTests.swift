import Basics
import NoteStore
import SyncCore
import Testing

/// Guards speed with counts of bytes, which hold steady on a busy machine.
struct CostTests {
    @Test(.needs("ss")) func oneWordInALargeNoteTakesAFewHundredBytes() async throws {
        try await World.run { world in
            var text = (0..<5000).map { "this is line \($0) of \($0 * 7919 % 997)\n" }.joined()
            let (a, b) = try world.couple(["n.txt": text])
            // The least of three leaves out heartbeats.
            let costs = try [100, 2000, 4000].map { line in
                let before = try wireBytes(between: a, b)
                text.replace("line \(line) of", with: "paragraph \(line) of")
                try a.write("n.txt", text)
                try b.expectArrival("n.txt", text)
                return try wireBytes(between: a, b) - before
            }
            #expect(text.utf8.count > 100_000 && (50..<400).contains(costs.min() ?? 0), "\(costs)")
        }
    }

    @Test(.needs("ss")) func reconnectingCostsWhatChanged() async throws {
        try await World.run { world in
            var files = Dictionary(uniqueKeysWithValues: (0..<400).map { ("\($0).txt", "note \($0)\n") })
            let (a, b) = try world.couple(files)
            func reconnect(after change: () throws -> Void) throws -> Int {
                try a.run("sync")
                try b.stop()
                try change()
                try b.start()
                try b.run("sync")
                try world.expect(files)
                return try wireBytes(between: a, b)
            }
            let handshake = try reconnect {}
            files["7.txt"] = "edited\n"
            let afterEdit = try reconnect { try a.write("7.txt", "edited\n") }
            #expect(handshake < 8192 && afterEdit - handshake < 4096, "\(handshake), then \(afterEdit)")
        }
    }

    @Test(.needs("ss")) func aRenamedOrCopiedAttachmentIsNotSentAgain() async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            let photo = Bytes.noise(1500 << 10)
            try a.write("p.jpg", photo)
            try world.expect(bytes: ["p.jpg": photo])
            let before = try wireBytes(between: a, b)
            try a.rename("p.jpg", to: "d/q.jpg")
            try world.expect(bytes: ["d/q.jpg": photo])
            try b.write("copy.jpg", photo)
            try world.expect(bytes: ["d/q.jpg": photo, "copy.jpg": photo])
            #expect(try before > photo.count && (1..<8192).contains(wireBytes(between: a, b) - before))
        }
    }

    @Test func aCutTransferResumesAndAWrongPieceIsNeverKept() async throws {
        try await World.run { world in
            let a = try world.machine("a")
            let peer = try TestPeer(joining: a)
            let pieces = (0..<4).map { Bytes.noise($0 < 3 ? Blob.pieceBytes : 100, seed: $0) }
            let whole = pieces.reduce([], +)
            let blob = Blob(size: whole.count, pieces: pieces.map(Blob.hash(ofPiece:)))
            func requests(after count: Int) -> [Int] {
                peer.messages.dropFirst(count).compactMap {
                    if case .fetch(_, let piece) = $0 { piece } else { nil }
                }
            }
            let place = Place(directory: .zero, name: Bytes("talk.ogg"))
            try peer.send(.node(ID(high: 1, low: 1), .createAttachment(place, blob, peer.signature)))
            for index in 0...2 {
                try peer.run(until: "a request") { requests(after: 0).contains(index) }
                try peer.send(.piece(blob: blob.id, piece: index, pieces[index % 2]))
            }
            try peer.catchUp()
            #expect(a.sizes.isEmpty)

            let count = peer.messages.count
            try a.stop(9)
            try a.start()
            try peer.run(until: "more requests") { requests(after: count).contains(3) }
            #expect(requests(after: count) == [2, 3])
            for index in 2...3 { try peer.send(.piece(blob: blob.id, piece: index, pieces[index])) }
            try peer.run(until: "the file") { a.size("talk.ogg") != nil }
            #expect(a.tree == ["talk.ogg": whole])
        }
    }

    @Test func aLateSaveStoresWhatAnEarlyOneDid() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "start\n"])
            let peer = try TestPeer(joining: a)
            var costs: [Int] = []
            for number in 1...300 {
                let count = peer.records.count
                try a.append("n.txt", "line \(1000 + number)\n")
                try peer.run(until: "save \(number)") { peer.records.count > count }
                guard number == 10 || number == 300 else { continue }
                let (store, entry) = (try a.store(), try a.entry("n.txt"))
                let (record, file) = try (
                    #require(try store.record(at: store.logEnd().position)), #require(entry.file)
                )
                costs.append(record.bytes.count + entry.node.encoded().count + file.lineage.encoded().count)
            }
            // Positions in a longer text take a byte or two more.
            #expect(costs[1] <= costs[0] + 4, "\(costs)")
            #expect(peer.records.count < 310)
        }
    }

    /// What the link has carried in both directions, TLS included.
    private func wireBytes(between a: Computer, _ b: Computer) throws -> Int {
        let filter = [a.port, b.port].map { "sport = :\($0) or dport = :\($0)" }.joined(separator: " or ")
        let sockets = try a.world.execute("ss", "-tinH", "state", "established", filter).output
        return sockets.matches(of: /bytes_received:(\d+)/).reduce(0) { $0 + (Int($1.1) ?? 0) }
    }
}

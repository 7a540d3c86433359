import Basics
import SyncCore
import Testing
import TextMerge

/// A guest that asks for more than its subfolder.
struct GreedySubfolderGuestTests {
    private static let files = [
        "family/trip.txt": "ferry\nregretted remark\n", "family/map.png": "map",
        "family-private/diary.txt": "private thought\n",
        "p.png": "pixels",
    ]

    @Test func aGuestLearnsNothingOutsideAndReachesNoFileByItsIdOrHash() async throws {
        try await World.run { world in
            let a = try world.machine("a", Self.files)
            try a.write("family/trip.txt", "ferry\n")
            try a.expectVersions(2, of: "family/trip.txt")
            let rival = try TestPeer("other-guest", joining: a, offering: ["share", "family-private"])
            let guest = try TestPeer(joining: a, offering: ["share", "family"])
            let states = try guest.claimAll()
            #expect(states.keys.sorted() == ["map.png", "trip.txt"])
            let entries = try ["family/trip.txt", "family-private/diary.txt", "p.png"].map(a.entry)
            let (photo, map) = try (#require(entries[2].node.blob), #require(states["map.png"]?.state.blob))

            #expect(try guest.fetch(photo.id) == nil && guest.fetch(map.id) == Bytes("map"))
            var offer = Claim.Offer(timeMillis: 1)
            (offer.path, offer.blob) = ("stolen.png", photo)
            let theft = Claim(file: ID(high: 5, low: 0), offer: offer)
            #expect(try guest.claim([theft]).map(\.kind) == ["wait"])
            try guest.send(.have(blob: photo.id))
            try guest.send(.piece(blob: photo.id, piece: 0, Bytes("guess!")))
            #expect(try guest.claim([theft]).map(\.kind) == ["refused"] && guest.fetch(photo.id) == nil)

            for id in entries.map(\.id) { #expect(!guest.traffic.contains(id.bytes)) }

            // A guessed id gets the same answer whether or not it exists, and so does another guest's token.
            let diary = try #require(rival.claimAll()["diary.txt"])
            offer = Claim.Offer(timeMillis: 1)
            (offer.path, offer.revision) = ("planted.txt", Revision(whole: Bytes("planted\n")))
            let guesses = (entries.map(\.id) + [diary.file, ID(high: 1, low: 1)]).map {
                Claim(file: $0, offer: offer)
            }
            #expect(try Set(guest.claim(guesses).map(\.kind)) == ["gone"])
            var forged = Claim(file: diary.file, token: diary.state.token, offer: offer)
            forged.parcels = [Bytes.noise(200), diary.state.token]
            #expect(try guest.claim([forged]).map(\.kind) == ["adrift"])

            // The token of a note that has left opens nothing any more.
            let trip = try #require(states["trip.txt"])
            try a.rename("family/trip.txt", to: "family-private/trip.txt")
            try a.append("family-private/trip.txt", "later thought\n")
            try a.expectVersions(3, of: "family-private/trip.txt")
            offer.revision = Revision(from: Bytes("ferry\n"), to: Bytes("planted\n"))
            #expect(
                try guest.claim([Claim(file: trip.file, token: trip.state.token, offer: offer)]).map(\.kind)
                    == ["gone"])

            let before = guest.messages.count
            for id in [rival.share, ID(high: 1, low: 1)] {
                for message in [.survey(Survey(of: [:])), .claims(Claims([forged])), .receipt(9)]
                    as [ShareMessage]
                {
                    try guest.send(.carried(share: id, message))
                }
            }
            let owners: [ShareMessage] = [
                .welcome(Welcome(carriers: CarrierList(), wallMillis: 0)),
                .notices(Notices(marks: [trip.file: trip.file])),
                .answers([Answer(file: trip.file, outcome: .state(trip.state))]),
            ]
            for message in owners { try guest.send(.carried(share: guest.share, message)) }
            _ = try guest.claim([])
            #expect(guest.messages[before...].count { if case .shareEnded = $0 { true } else { false } } == 6)

            let secrets = ["regretted", "diary", "thought", "pixels", "private", "other-"].map { Bytes($0) }
            for secret in secrets + [rival.id.bytes] {
                #expect(!guest.traffic.contains(secret), "\(secret.printable)")
            }
            #expect(
                a.tree.keys.sorted() == [
                    "family-private/diary.txt", "family-private/trip.txt", "family/map.png", "p.png",
                ])
            #expect(try a.read("family-private/trip.txt") == "ferry\nlater thought\n")
        }
    }

    @Test func aGuestWritesNothingOutsideAndCannotHideFromUndo() async throws {
        try await World.run { world in
            let a = try world.machine("a", Self.files)
            let guest = try TestPeer(joining: a, offering: ["share", "family"])
            let tree = a.tree
            var offer = Claim.Offer(timeMillis: 1)
            offer.revision = Revision(whole: Bytes("planted\n"))
            for path in ["../x.txt", "/x.txt", ".bashrc", "a/.git/config", "a//b.txt"] as [Path] {
                offer.path = path
                let claims = ShareMessage.claims(Claims([Claim(file: ID(high: 5, low: 0), offer: offer)]))
                try guest.expectHangUp { try guest.send(.carried(share: guest.share, claims)) }
            }
            let requests: [Message] = [
                .carried(share: guest.share, .claims(Claims([], moves: [("..", "x")]))),
                .carried(share: guest.share, .claims(Claims([Claim(file: .zero), Claim(file: .zero)]))),
                .subscribe(.start), .askKept([.zero]), .keystrokes(note: .zero, []),
            ]
            for request in requests { try guest.expectHangUp { try guest.send(request) } }

            let trip = try #require(guest.claimAll()["trip.txt"])
            func claim(_ revision: Revision) throws -> [String] {
                (offer.path, offer.revision) = (nil, revision)
                return try guest.claim([Claim(file: trip.file, token: trip.state.token, offer: offer)]).map(
                    \.kind)
            }
            let text = try Bytes(a.read("family/trip.txt"))
            #expect(try claim(Revision(from: Bytes("other"), to: [])) == ["adrift"])
            #expect(try claim(Revision(from: text, to: [0])) == ["refused"] && a.tree == tree)
            let typing = TextDelta([Splice(900..<999, [0])], hasFinalNewline: true)
            for _ in 0..<2 {
                #expect(try claim(Revision(from: text, to: Bytes("spoilt\n"), typing: typing)) == ["state"])
            }
            try a.expectArrival("family/trip.txt", "spoilt\n")
            #expect(try a.json("log", "family/trip.txt")["versions"].array?.count == 2)
            try a.run("undo", "--since", "1h", "--by", "tester", "--yes")
            try world.expect(bytes: tree)
        }
    }

    @Test(arguments: [["family", "--read-only"], ["family/trip.txt"]])
    func aReaderOrTheGuestOfOneNoteMakesNoFile(words: [String]) async throws {
        try await World.run { world in
            let a = try world.machine("a", Self.files)
            let guest = try TestPeer(joining: a, offering: ["share"] + words)
            if words.count == 1 {
                try guest.catchUp()
                try guest.send(.format(.current))
                try guest.send(
                    .shareState(guest.share, known: guest.document(of: guest.share).version, Title([])))
            }
            #expect(try !guest.claimAll().isEmpty)
            var offer = Claim.Offer(timeMillis: 1)
            (offer.path, offer.revision) = ("new.txt", Revision(whole: Bytes("mine\n")))
            try a.expectRefusal(words.count == 1 ? "more than its note" : "may only read", of: guest) {
                try guest.send(
                    .carried(
                        share: guest.share, .claims(Claims([Claim(file: ID(high: 5, low: 0), offer: offer)])))
                )
            }
            #expect(a.tree.count == Self.files.count)
        }
    }
}

extension Answer {
    fileprivate var kind: String {
        switch outcome {
        case .state(let state): state.mark == .zero ? "gone" : "state"
        case .behind: "behind"
        case .adrift: "adrift"
        case .wait: "wait"
        case .refused: "refused"
        }
    }
}

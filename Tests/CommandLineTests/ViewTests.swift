import Basics
import FolderAPI
import Testing

@testable import notefolder

struct ViewTests {
    private let views = Views(clock: LocalClock(nowMillis: 60_000) { _ in 0 }, drawsBars: true)

    @Test func statusPutsWhatNeedsAttentionFirst() throws {
        let status: JSON = [
            "watching": true, "folder": "/n", "name": "a", "notes": 1200, "attachments": 1,
            "peers": [
                [
                    "name": "b\u{1B}", "id": "0123456789abcdef0123456789abcdef", "connected": false,
                    "detail": "no answer",
                ]
            ],
            "problems": [
                ["path": "x.txt", "message": "Cannot read it."],
                ["path": "y.txt", "message": "y.txt has a conflict."],
            ],
            "invitations": [["name": "c", "address": "192.0.2.3:1"]], "unsynced": ["count": 3],
            "files": "all",
            "transfers": [["path": "p.pdf", "done": 512, "total": 2048, "unit": "bytes"]],
            "recent": [["path": "n.txt", "author": "b", "time": .time(30_000)]],
        ]
        let expected = """
            /n on a: 1,200 notes and 1 attachment
            Watching.

            Needs attention
              c at 192.0.2.3:1 invites you: `notefolder accept` or `notefolder decline`.
              x.txt: Cannot read it.
              y.txt has a conflict.

            Peers
              b\\x1b  01234567  disconnected  no answer

            Transfers
              [#####               ]  512 B of 2.0 KiB  p.pdf

            3 files not synced. See `notefolder status --why`.

            Recent
              n.txt  b  30 s ago
            """
        #expect(try views.status(Status(reading: status)).plain.joined(separator: "\n") == expected)
    }

    @Test func statusSaysWhetherItIsSafeToClose() {
        var status = Status { ($0.isWatching, $0.onlyHere) = (true, Status.OnlyHere()) }
        #expect(views.status(status).plain[2] == "Safe to close: every change is on another machine too.")
        status.isRecording = true
        #expect(!views.status(status).plain[2].contains("Safe"))
        status.onlyHere = Status.OnlyHere { ($0.changes, $0.files, $0.paths) = (5, 3, ["a.txt", "b.png"]) }
        #expect(
            views.status(status).plain[2]
                == "Only on this machine so far: 5 changes, in a.txt, b.png and 1 more.")
        let owner = PeerStatus {
            ($0.name, $0.role, $0.isOwner, $0.unsent, $0.lastSeen) = (Bytes("o"), .guest, true, 2, .zero)
        }
        #expect(
            Line.table(views.peerRows([owner])).plain == [
                "o (shares with you)  00000000  disconnected  lacks 2 changes; last seen 1 min ago"
            ])
    }

    @Test func anOfferShowsEachFormThatCanWork() {
        func commands(discovery: Bool, inviting name: Bytes? = nil) -> [String] {
            views.offer(
                Offer { ($0.code, $0.addresses, $0.usesDiscovery) = ("1-a-b", ["[fd00::1]:7"], discovery) },
                inviting: name
            )
            .plain.filter { $0.hasPrefix("  ") }
        }
        let direct = "  notefolder pair 1-a-b --address '[fd00::1]:7'"
        #expect(commands(discovery: true) == ["  notefolder pair 1-a-b", direct])
        #expect(commands(discovery: false) == [direct])
        #expect(commands(discovery: true, inviting: Bytes("b")) == ["  notefolder accept 1-a-b", direct])
    }

    @Test func aWordDiffShowsChangesWithTheirSurroundings() {
        let old = (1...12).map { "line \($0)\n" }.joined()
        let new = old.replacing("line 1\n", with: "row 1\n").replacing("line 11\n", with: "")
        let expected = [
            " 1  [-line-]{+row+} 1", " 2  line 2", " 3  line 3", " ⋮", " 9  line 9", "10  line 10",
            "    [-line 11-]",
            "11  line 12",
        ]
        #expect(WordDiff.lines(from: Bytes(old), to: Bytes(new), inColor: false).plain == expected)
        #expect(
            WordDiff.lines(from: Bytes("a\n"), to: Bytes("a\n\n"), inColor: false).plain == [
                "1  a", "2  {+↵+}",
            ])
        #expect(
            WordDiff.lines(from: Bytes("a\n"), to: Bytes("a\r\n"), inColor: false).plain[0].hasPrefix("Only"))
    }

    @Test func aUnifiedDiffMarksEmptySidesAndMissingNewlines() {
        let diff = UnifiedDiff.text(from: [], to: Bytes("a\nb"), path: [0x6E, 0xFF])
        let expected =
            "--- \"a/n\\377\"\n+++ \"b/n\\377\"\n@@ -0,0 +1,2 @@\n+a\n+b\n\\ No newline at end of file\n"
        #expect(diff == Bytes(expected))
        #expect(UnifiedDiff.text(from: [0x61], to: [0x61], path: [0x6E]).isEmpty)
    }

    @Test func doctorJudgesLimitsAtTheirEdges() {
        let space = [99, 100, 199, 200].map { Finding.space(freeBytes: $0, reserveBytes: 100).verdict }
        #expect(space == [.failed, .warning, .warning, .ok])
        let watches = [50, 51, 100, 101].map {
            Finding.watches(needed: $0, limit: 100, areUsedUp: false).verdict
        }
        #expect(watches == [.ok, .warning, .warning, .failed])
        #expect(
            Finding.watches(needed: 1, limit: 100, areUsedUp: true).remedy?.contains("max_user_watches=")
                == true)
        let mounts = Bytes("a / ext4 rw\nb /my\\040disk vfat rw\nc /my\\040disk nfs4 rw\nd /my xfs rw\n")
        let types = (["/my disk/notes", "/mynotes"] as [Path]).map {
            Doctor.fileSystemType(of: $0, inMounts: mounts)
        }
        #expect(types == ["nfs4", "ext4"])
    }

    @Test func aUnitQuotesWhatSystemdWouldInterpret() {
        let unit = ServiceUnit(folder: Path(Bytes("/h/100% \"my\" $HOME\\\n") + [0xFF]))
        let text = unit.text(program: "/my bin/notefolder", options: [], environment: [Bytes("A=5% $x")])
        #expect(
            text.contains(#"ExecStart="/my bin/notefolder" watch "/h/100%% \"my\" $$HOME\\\x0a\xff""# + "\n"))
        #expect(text.contains("\nEnvironment=\"A=5%% $x\"\n"))
        #expect(unit.name.hasPrefix("notefolder-100-my-HOME-"))
        #expect(ServiceUnit(folder: "/a/Notes").name != ServiceUnit(folder: "/b/Notes").name)
    }

    @Test func anOfferOfOneNoteShowsTheGuestsForm() {
        let offer = Offer { ($0.code, $0.addresses) = ("1-a-b", ["192.0.2.1:7"]) }
        let commands = [nil, Bytes("b")].map {
            views.offer(offer, inviting: $0, toGuest: true).plain.filter { $0.hasPrefix("  ") }
        }
        let direct = "  notefolder pair 1-a-b --guest --address 192.0.2.1:7"
        #expect(
            commands == [
                ["  notefolder pair 1-a-b --guest", direct], ["  notefolder accept 1-a-b --guest", direct],
            ])
    }

    @Test func statusCountsWhatWaitsForReviewAndCalmlyNamesOlderMachines() throws {
        var status = try Status(reading: [
            "watching": true, "folder": "/n", "review": 2, "format": 1, "awaited": ["b", "c\u{1B}"],
        ])
        let lines = views.status(status).plain
        #expect(lines[3...5] == ["Needs attention", "  2 items to review: `notefolder review`.", ""])
        #expect(
            lines.last
                == "b and c\\x1b still run an older notefolder. Syncing goes on, but `review` and the better merges wait for the upgrade."
        )
        (status.review, status.awaited) = (0, [])
        #expect(
            views.status(status).plain.dropFirst(2) == [
                "", "No machine is paired yet. Run `notefolder pair`.",
            ])
    }
}

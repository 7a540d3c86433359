import Basics
import SyncCore
import Testing

@Suite struct DiskRuleTests {
    @Test(
        arguments: [
            ("Work/Plan.TXT", "work/plan.txt"), ("CAFE\u{301}", "caf\u{E9}"), ("Stra\u{DF}e", "strasse"),
            ("\u{1112}\u{1161}\u{11AB}", "\u{D55C}"), ("etc. /a", "etc/a"), (" ", " "), ("\u{212A}", "k"),
        ] as [(Path, Path)])
    func spellingsFoldToOne(path: Path, folded: Path) {
        #expect(Folding.fold(path) == folded && Folding.fold(folded) == folded)
    }

    @Test func bytesThatAreNotTextStayApart() {
        #expect([[0x41, 0xFE], [0x41, 0xFF]].map(Folding.fold(name:)) == [[0x61, 0xFE], [0x61, 0xFF]])
    }

    @Test func onlyAChangeOfCaseIsAPersons() {
        #expect(Folding.differInCase(Bytes("\u{E9}.txt"), Bytes("\u{C9}.txt")))
        #expect(!Folding.differInCase(Bytes("\u{E9}.txt"), Bytes("e\u{301}.txt")))
        #expect(
            !Folding.showsCase(in: [Bytes("a.txt"), Bytes("B.TXT")])
                && Folding.showsCase(in: [Bytes("B.txt")]))
    }

    @Test func aMountPointFollowsWhatIsFound() throws {
        let (disk, other) = (
            MountPoint.Identity(inode: 2, bornNanos: 7), MountPoint.Identity(inode: 2, bornNanos: 8)
        )
        let new = MountPoint(path: "vault")
        let known = try #require(new.updated(found: disk, isMounted: true) { false })
        #expect(try known.state == .present && MountPoint(decoding: known.encoded()) == known)
        let cases:
            [(MountPoint, found: MountPoint.Identity?, isMounted: Bool, lacksFiles: Bool, MountPoint.State?)] =
                [
                    (known, disk, true, true, .present), (known, other, false, true, .away),
                    (known, other, false, false, .away),
                    (known, nil, false, true, .away), (known, nil, true, false, .away),
                    (known, nil, false, false, nil),
                    (known, other, true, true, .covered), (known, other, true, false, .present),
                    (new, disk, true, true, .covered), (new, other, false, true, nil),
                ]
        for (point, found, isMounted, lacksFiles, state) in cases {
            #expect(point.updated(found: found, isMounted: isMounted) { lacksFiles }?.state == state)
        }
    }

    @Test(
        arguments: [
            ([10, 20, 30], [10, 20, 30]), ([10, 9000, 30, 40], [10, 30, 30, 40]),
            ([10, 20, 0, 40], [10, 20, 20, 40]),
            ([10, 500, 30, 40], [10, 30, 30, 40]), ([9000, 9001, 9002, 30], [30, 30, 30, 30]),
            ([10, 9000], [10, 1000]),
        ] as [([Int64], [Int64])])
    func aWrongClockMisdatesOnlyItsOwnSaves(minutes: [Int64], settled: [Int64]) {
        let saves = minutes.indices.map {
            SaveTimes.Save(timeMillis: minutes[$0] * 60_000, parents: $0 == 0 ? [] : [$0 - 1])
        }
        #expect(SaveTimes.settle(saves, nowMillis: 1000 * 60_000).map { $0.timeMillis / 60_000 } == settled)
    }

    @Test(arguments: [(5000, 5000), (-5000, 0), (1 << 50, TrashAges.longestPauseMillis)] as [(Int64, Int64)])
    func aPauseAgesTheTrashOnlyAsFarAsIsBelievable(pause: Int64, age: Int64) throws {
        var ages = TrashAges()
        ages.count([.zero], at: Now(uptimeMillis: 0, wallMillis: 100))
        ages = try TrashAges(decoding: ages.encoded())
        ages.count([.zero], at: Now(uptimeMillis: 0, wallMillis: 100 + pause))
        #expect(ages.ageMillis(of: .zero) == age)
    }
}

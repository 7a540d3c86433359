import Basics
import SyncCore
import Testing
import TextMerge

struct LineageTests {
    private func candidate(_ number: Int) -> Lineage.Candidate {
        Lineage.Candidate(version: version(number), fingerprint: UInt64(number), size: number)
    }

    @Test func aVersionThatWasReadOutlastsAnyNumberThatWereNot() {
        var lineage = Lineage(candidate(0))
        for number in 1...100 {
            lineage.wrote(candidate(number))
            if number == 7 { lineage.noteReads(1) }
        }
        #expect(lineage.all.map(\.fingerprint) == [0, 7, 98, 99, 100])
    }

    @Test func underAnIndexerTheOldestAndTheNewestVersionsStay() {
        var lineage = Lineage(candidate(0))
        for number in 1...100 {
            lineage.wrote(candidate(number))
            lineage.noteReads(1)
        }
        let kept = lineage.all.map(\.fingerprint)
        #expect(kept.count < 20 && kept.starts(with: [0, 1, 2]) && kept.suffix(3) == [98, 99, 100])
    }

    @Test func aSaveStartsAfreshButKeepsWhatAnotherBufferMayHold() {
        var lineage = Lineage(candidate(0))
        lineage.noteReads(1)
        lineage.saved(candidate(1), onCandidate: 0, inPlace: true)
        lineage.wrote(candidate(2))
        lineage.noteReads(1)
        lineage.wrote(candidate(3))
        lineage.saved(candidate(4), onCandidate: lineage.earlier.count, inPlace: true)
        #expect(lineage.current.map(\.fingerprint) == [4] && lineage.lastSave?.base == version(1))
        #expect(lineage.earlier.filter { $0.holders > 0 }.map(\.fingerprint) == [2])
    }

    @Test func aSaveThatRacedAWriteComesBeforeIt() {
        var lineage = Lineage(candidate(0))
        var raced = lineage
        lineage.wrote(candidate(1))
        raced.saved(candidate(2), onCandidate: 0, inPlace: true)
        lineage.adopt(raced, before: version(1))
        #expect(lineage.current.map(\.fingerprint) == [2, 1])
    }

    @Test(arguments: 0..<10) func itStaysSmallAndSurvivesARestart(seed: Int) throws {
        var random = SeededRandom(seed: seed)
        var lineage = Lineage(candidate(0))
        for number in 1...200 {
            if Int.random(in: 0...seed, using: &random) == 0 {
                let base = Int.random(in: lineage.all.indices, using: &random)
                lineage.saved(candidate(number), onCandidate: base, inPlace: .random(using: &random))
            } else {
                lineage.wrote(candidate(number))
            }
            if Bool.random(using: &random) { lineage.noteReads(.random(in: 0...300, using: &random)) }
            #expect(lineage.onDisk.version == version(number) && lineage.encoded().count < 1024)
            #expect(try Lineage(decoding: lineage.encoded()) == lineage)
        }
    }
}

struct ReadTrackerTests {
    private typealias Event = (kind: DiskEvent.Kind, name: String, millis: Int64)

    private let note: Path = "d/n.txt"

    private func tracker(after events: [Event]) -> ReadTracker {
        var tracker = ReadTracker()
        for (kind, name, millis) in events {
            let file = note.parent.appending(Bytes(name))
            if file == note {
                tracker.note(kind, at: file, now: millis)
            } else {
                tracker.sideFile(DiskEvent(kind, file), now: millis)
            }
        }
        return tracker
    }

    private func sightings(after events: Event...) -> ReadTracker.Sightings {
        var tracker = tracker(after: events)
        return tracker.take(note)
    }

    @Test func readsAreCountedOnceAndForTheirOwnNote() {
        var tracker = tracker(after: [(.read, "n.txt", 0), (.read, "n.txt", 9)])
        #expect(tracker.lastRead(of: note) == 9 && !tracker.wasRead("n.txt"))
        #expect(tracker.take(note).reads == 2)
        #expect(tracker.take(note) == ReadTracker.Sightings())
    }

    @Test func theCountOfReadsNeverOverflows() {
        var tracker = tracker(after: Array(repeating: (.read, "n.txt", 0), count: 1000))
        #expect(tracker.take(note).reads == 255)
    }

    @Test(arguments: [(1000, true), (1001, false)])
    func aSaveFollowsAReadForASecond(millis: Int64, follows: Bool) {
        #expect(
            sightings(after: (.read, "n.txt", 0), (.modified, "n.txt", millis)).saveFollowsRead == follows)
    }

    @Test func aBackupCopyIsNoRead() {
        let seen = sightings(after: (.created, "n.txt~", 0), (.read, "n.txt", 1), (.modified, "n.txt", 2))
        #expect(seen.reads == 0 && !seen.saveFollowsRead)
        #expect(sightings(after: (.created, "m.txt~", 0), (.read, "n.txt", 1)).reads == 1)
        #expect(sightings(after: (.created, "n.txt~", 0), (.read, "n.txt", 5000)).reads == 1)
    }

    @Test func aReadAfterTheSaveBeganBelongsToTheSave() {
        var tracker = tracker(after: [(.modified, "n.txt", 0), (.read, "n.txt", 1)])
        var unchanged = tracker
        let seen = tracker.take(note)
        #expect(seen.reads == 0 && seen.laterReads == 1)
        unchanged.saveCameToNothing(note)
        #expect(unchanged.take(note).reads == 1)
    }

    @Test(arguments: [".n.txt.swp", ".#n.txt", ".n.txt.kate-swp"])
    func aLockIsReleasedByAGapOrAReloadButNotByBeingMadeAnew(lock: String) {
        #expect(sightings(after: (.removed, lock, 0)).lockWasReleased)
        #expect(sightings(after: (.removed, lock, 0), (.created, lock, 2000)).lockWasReleased)
        #expect(
            sightings(after: (.removed, lock, 0), (.created, lock, 1), (.read, "n.txt", 2)).lockWasReleased)
        #expect(!sightings(after: (.removed, lock, 0), (.created, lock, 1)).lockWasReleased)
        #expect(!sightings(after: (.modified, "n.txt", 0), (.removed, lock, 1)).lockWasReleased)
    }

    @Test func aHintIsATokenAndADigest() {
        let digest = String(repeating: "0123456789abcdef", count: 4)
        #expect(SideFiles.hint(from: Bytes("7 \(digest)\r\n"))?.loadedFingerprint == 0x0123_4567_89AB_CDEF)
        for broken in ["", digest, "7 \(digest.dropLast(2))", "7 8 \(digest)"] {
            #expect(SideFiles.hint(from: Bytes(broken)) == nil)
        }
    }
}

struct LookQueueTests {
    @Test(arguments: [DiskEvent.Kind.closedAfterWriting, .movedHere, .movedAway, .removed])
    func aFinishedSaveIsDueAtOnce(kind: DiskEvent.Kind) {
        var queue = LookQueue()
        queue.note(.modified, at: "n.txt", now: 0)
        queue.note(kind, at: "n.txt", now: 3)
        #expect(queue.takeDue(at: 3).map(\.cause.seemsOpen) == [false])
        #expect(queue.nextDeadline == nil)
    }

    @Test func aFileThatStaysOpenIsDueASecondAfterItsFirstWrite() {
        var queue = LookQueue()
        for now in stride(from: Int64(0), to: 1000, by: 100) { queue.note(.modified, at: "n.txt", now: now) }
        queue.note(.attributesChanged, at: "n.txt", now: 950)
        queue.add("n.txt", now: 960)
        #expect(queue.takeDue(at: 999).isEmpty && queue.nextDeadline == 1000)
        #expect(queue.takeDue(at: 1000).map(\.cause.seemsOpen) == [true])
    }

    @Test func aReadAsksForNoLook() {
        var queue = LookQueue()
        queue.note(.read, at: "n.txt", now: 0)
        #expect(!queue.contains("n.txt") && queue.nextDeadline == nil)
    }

    @Test func pathsComeOnceAndInOrder() {
        var queue = LookQueue()
        for name in ["c", "a", "b", "a"] { queue.add(path(name), now: 0) }
        queue.note(.created, at: "later", now: 0)
        #expect(queue.takeDue(at: 0).map(\.path) == ["a", "b", "c"])
        #expect(queue.nextDeadline == 1000)
    }

    @Test func postponingNeverDelaysANewerEvent() throws {
        var queue = LookQueue()
        queue.add("n.txt", now: 0)
        let cause = try #require(queue.takeDue(at: 0).first).cause
        queue.note(.closedAfterWriting, at: "n.txt", now: 1)
        queue.postpone("n.txt", cause, until: 500)
        #expect(queue.takeDue(at: 1).map(\.cause.wasWritten) == [true])
    }

    @Test func afterLostEventsNoFileSeemsOpen() {
        var queue = LookQueue()
        queue.note(.modified, at: "n.txt", now: 0)
        queue.forgetWriters()
        #expect(queue.takeDue(at: 1000).map(\.cause.seemsOpen) == [false])
    }
}

struct DeletionGuardTests {
    private func losses(_ entries: Range<Int>, notes: Bool = true, gone: Bool = false) -> [DeletionGuard.Loss]
    {
        entries.map { DeletionGuard.Loss(entry: $0, isNote: notes, isGone: gone) }
    }

    @Test(arguments: [
        (20, 20, false), (21, 21, true), (21, 41, true), (21, 42, false), (500, 1000, false),
        (501, 1000, true),
    ])
    func moreThanTwentyThatAreMoreThanHalfAreHeld(lost: Int, of notes: Int, isHeld: Bool) {
        var guardian = DeletionGuard()
        #expect(guardian.mustHold(losses(0..<lost), at: 0) { .init(notes: notes) } == isHeld)
    }

    @Test(arguments: [(60_000, 21, true), (60_001, 21, false), (60_000, 22, false)])
    func lossesAddUpForAMinute(millis: Int64, notesLeft: Int, isHeld: Bool) {
        var guardian = DeletionGuard()
        for loss in losses(0..<20, gone: true) { guardian.remember(loss, at: 0) }
        #expect(guardian.mustHold(losses(20..<21), at: millis) { .init(notes: notesLeft) } == isHeld)
    }

    @Test func aNoteThatIsEmptiedAndThenDeletedCountsOnce() {
        var guardian = DeletionGuard()
        for loss in losses(0..<20) { guardian.remember(loss, at: 0) }
        #expect(guardian.mustHold(losses(0..<20), at: 1) { .init(notes: 20) } == false)
    }

    @Test func attachmentsAreGuardedAndNeverDiluteTheNotes() {
        var guardian = DeletionGuard()
        #expect(guardian.mustHold(losses(0..<21), at: 0) { .init(notes: 30, attachments: 1000) } == true)
        #expect(
            guardian.mustHold(losses(0..<21, notes: false), at: 0) { .init(notes: 5, attachments: 21) }
                == true)
    }
}

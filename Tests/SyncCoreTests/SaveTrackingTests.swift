import Basics
import SyncCore
import Testing
import TextMerge

struct LineageTests {
    private func candidate(_ number: Int) -> Lineage.Candidate {
        var candidate = Lineage.Candidate(version: version(number), fingerprint: UInt64(number), size: number)
        candidate.sinceMillis = Int64(number)
        return candidate
    }

    @Test func aVersionThatWasReadOutlastsAnyNumberThatWereNot() {
        var lineage = Lineage(candidate(0))
        for number in 1...100 {
            lineage.wrote(candidate(number))
            if number == 7 { lineage.noteReads(1) }
        }
        #expect(lineage.all.map(\.fingerprint) == [0, 7, 98, 99, 100])
    }

    @Test func everyVersionThatWasReadStaysUpToALimit() {
        var lineage = Lineage(candidate(0))
        for number in 1...1000 {
            lineage.wrote(candidate(number))
            lineage.noteReads(1)
            if number == 200 { #expect(lineage.all.map(\.size) == Array(0...200)) }
            if number == 500 { lineage.pin(loadedAt: 500) }
        }
        let kept = lineage.all.map(\.fingerprint)
        #expect(kept.count == 256 && kept.starts(with: [0, 1, 2]) && kept.suffix(3) == [998, 999, 1000])
        #expect(lineage.all.filter(\.followsGap).map(\.size).first == 500)
    }

    @Test func underSweepsTheVersionThatAnEditorLoadedStays() {
        var lineage = Lineage(candidate(0))
        for number in 1...100 {
            lineage.wrote(candidate(number))
            lineage.onDisk.wasSwept = true
            if number == 20 { lineage.pin(loadedAt: 20) }
        }
        #expect(lineage.all.map(\.size) == [0, 20] + Array(92...100))
    }

    @Test func aSaveStartsAfreshButKeepsWhatAnotherBufferMayHold() {
        var lineage = Lineage(candidate(0))
        lineage.noteReads(1)
        save(1, on: 0, in: &lineage)
        lineage.wrote(candidate(2))
        lineage.noteReads(1)
        lineage.wrote(candidate(3))
        save(4, on: lineage.earlier.count, in: &lineage)
        #expect(lineage.current.map(\.fingerprint) == [4] && lineage.lastSave?.base == version(1))
        #expect(lineage.earlier.map(\.fingerprint) == [2])
    }

    @Test func aSaveThatRacedAWriteComesBeforeIt() {
        var lineage = Lineage(candidate(0))
        var raced = lineage
        lineage.wrote(candidate(1))
        save(2, on: 0, in: &raced)
        lineage.adopt(raced, before: version(1))
        #expect(lineage.current.map(\.fingerprint) == [2, 1])
    }

    @Test(arguments: 0..<10) func itStaysBoundedAndSurvivesARestart(seed: Int) throws {
        var random = SeededRandom(seed: seed)
        var lineage = Lineage(candidate(0))
        for number in 1...200 {
            if Int.random(in: 0...seed, using: &random) == 0 {
                save(number, on: .random(in: lineage.all.indices, using: &random), in: &lineage)
            } else {
                lineage.wrote(candidate(number))
            }
            if Bool.random(using: &random) { lineage.noteReads(.random(in: 0...300, using: &random)) }
            lineage.onDisk.wasSwept = .random(using: &random)
            #expect(lineage.onDisk.version == version(number) && lineage.encoded().count < 4096)
            #expect(try Lineage(decoding: lineage.encoded()) == lineage)
        }
    }

    @Test func oneOfFormat1IsRead() throws {
        var writer = ByteWriter()
        writer.count(0)
        writer.list([(1, 2), (2, 0)]) { writer, item in
            writer.version(version(item.0))
            writer.fixed(7)
            for number in [30, item.1, 1, item.1 / 2, 9] { writer.count(number) }
        }
        writer.optional(version(0)) {
            $0.version($1)
            $0.flag(true)
        }
        writer.count(0)
        let lineage = try Lineage(decoding: writer.bytes)
        #expect(
            lineage.all.map(\.version) == [version(1), version(2)] && lineage.all.map(\.holders) == [2, 0])
        #expect(lineage.current[0].isSave && lineage.current[0].token == 9)
        #expect(lineage.lastSave == Lineage.Save(base: version(0), manner: .inPlace))
    }

    private func save(_ number: Int, on index: Int, in lineage: inout Lineage) {
        let save = Lineage.Save(base: lineage.all[index].version, manner: .inPlace)
        lineage.saved(candidate(number), as: save, onCandidate: index)
    }
}

private typealias Event = (kind: DiskEvent.Kind, name: String, millis: Int64)
private let note: Path = "d/n.txt"

/// Plays events in the note's directory. A read is a whole one, up to the closing of the file.
private func play(_ events: [Event]) -> (reads: ReadTracker, editors: EditorRegister) {
    var (reads, editors) = (ReadTracker(), EditorRegister())
    for (kind, name, millis) in events {
        let event = DiskEvent(kind, note.parent.appending(Bytes(name)))
        if kind == .listed {
            reads.noteListing(of: event.path, now: millis)
        } else if !Names.isNote(event.path.name) || name.hasPrefix(".") {
            reads.sideFile(event, now: millis)
            editors.sideFile(event, now: millis, isSaving: reads.isBeingSaved)
        } else if kind == .read {
            editors.noteRead(
                of: event.path, isLone: reads.noteRead(of: event.path, now: millis) == .lone, now: millis)
            reads.noteClosing(of: event.path)
        } else {
            reads.note(kind, at: event.path, now: millis)
        }
    }
    return (reads, editors)
}

struct ReadTrackerTests {
    private func sightings(after events: Event...) -> ReadTracker.Sightings {
        var tracker = play(events).reads
        return tracker.take(note)
    }

    @Test func readsAreCountedOnceAndForTheirOwnNote() {
        var tracker = play([(.read, "n.txt", 0), (.read, "n.txt", 9)]).reads
        #expect(tracker.lastRead(of: note) == 9 && !tracker.wasRead("n.txt"))
        #expect(tracker.take(note).reads == 2)
        #expect(tracker.take(note) == ReadTracker.Sightings())
    }

    @Test func aReadInManyStepsIsOne() {
        var tracker = ReadTracker()
        for millis: Int64 in 0..<50 { tracker.noteRead(of: note, now: millis) }
        #expect(tracker.take(note).reads == 1)
    }

    @Test func theCountOfReadsNeverOverflows() {
        var tracker = play(Array(repeating: (.read, "n.txt", 0), count: 1000)).reads
        #expect(tracker.take(note).reads == 255)
    }

    @Test(arguments: [(1000, true), (1001, false)])
    func aSaveFollowsAReadForASecond(millis: Int64, follows: Bool) {
        #expect(
            sightings(after: (.read, "n.txt", 0), (.modified, "n.txt", millis)).saveFollowsRead == follows)
    }

    @Test func aBackupCopyIsNoRead() {
        let seen = sightings(after: (.created, "n.txt~", 0), (.read, "n.txt", 1), (.modified, "n.txt", 2))
        #expect(seen.reads == 0 && !seen.saveFollowsRead && seen.manner == .withBackup)
        #expect(sightings(after: (.created, "n.txz~", 0), (.read, "n.txt", 1)).reads == 0)
        #expect(sightings(after: (.created, "m.txt~", 0), (.read, "n.txt", 1)).reads == 1)
        #expect(sightings(after: (.created, "n.txt~", 0), (.read, "n.txt", 5000)).reads == 1)
    }

    @Test func aSweepReadsEachFileOnceAndWithoutAPause() {
        let swept = sightings(
            after: (.listed, "", 0), (.read, "m.txt", 300), (.read, "p.zip", 1200), (.read, "n.txt", 2100))
        #expect(swept.wasSwept && swept.reads == 0)
        #expect(sightings(after: (.listed, "", 0), (.read, "n.txt", 1), (.read, "n.txt", 2)).reads == 1)
        #expect(sightings(after: (.listed, "", 0), (.read, "n.txt", 500)).reads == 1)
        #expect(sightings(after: (.listed, "other", 0), (.read, "n.txt", 1)).reads == 1)
    }

    @Test func theHooksReadsAreASweep() {
        var tracker = ReadTracker()
        tracker.isHookRunning = true
        #expect(tracker.noteRead(of: note, now: 0) == .swept)
    }

    @Test func aProgramThatFollowsEverySaveIsNoSecondEditor() {
        var tracker = ReadTracker()
        let isPrompt = tracker.noteSaved(note, at: 0, now: 5)
        for millis: Int64 in [100, 300] {
            tracker.noteRead(of: note, now: millis)
            tracker.noteClosing(of: note)
        }
        #expect(isPrompt && tracker.take(note).reads == 1)
    }

    @Test(
        arguments: [("sedAb12Cd", SaveManner.bySed), (".goutputstream-X1", .throughGIO), ("sediment", nil)]
            as [(String, SaveManner?)])
    func aTemporaryFileTellsItsProgram(name: String, manner: SaveManner?) {
        #expect(sightings(after: (.movedAway, name, 0), (.movedHere, "n.txt", 0)).manner == manner)
    }

    @Test func aReadAfterTheSaveBeganBelongsToTheSave() {
        var tracker = play([(.modified, "n.txt", 0), (.read, "n.txt", 1)]).reads
        var unchanged = tracker
        let seen = tracker.take(note)
        #expect(seen.reads == 0 && seen.laterReads == 1)
        unchanged.saveCameToNothing(note)
        #expect(unchanged.take(note).reads == 1)
    }

    @Test func aHintIsATokenAndADigest() {
        let digest = String(repeating: "0123456789abcdef", count: 4)
        #expect(SideFiles.hint(from: Bytes("7 \(digest)\r\n"))?.loadedFingerprint == 0x0123_4567_89AB_CDEF)
        for broken in ["", digest, "7 \(digest.dropLast(2))", "7 8 \(digest)"] {
            #expect(SideFiles.hint(from: Bytes(broken)) == nil)
        }
    }
}

struct EditorRegisterTests {
    private let opening: [Event] = [(.created, ".n.txt.swp", 10), (.read, "n.txt", 11)]

    /// When each editor loaded the note, or nil for one that is only known to have it open.
    private func loads(after events: [Event]) -> [Int64?] {
        play(events).editors.editors(of: note, now: 9000).map { $0.loadedThen ? $0.sinceMillis : nil }
    }

    @Test func aSwapFileAndAReadAreALoad() {
        #expect(loads(after: opening) == [10])
        #expect(
            loads(
                after: opening + [
                    (.removed, ".n.txt.swp", 5000), (.created, ".n.txt.swp", 5001), (.read, "n.txt", 5002),
                ]) == [5001])
    }

    @Test func aSwapFileThatIsMadeAnewAtAKeystrokeIsNot() {
        let typing: [Event] = [(.removed, ".n.txt.swp", 5000), (.created, ".n.txt.swp", 5001)]
        #expect(loads(after: opening + typing + [(.listed, "", 5500), (.read, "n.txt", 5501)]) == [10])
    }

    @Test(arguments: [".#n.txt", ".n.txt.kate-swp"]) func norIsALockThatComesWithTyping(lock: String) {
        #expect(loads(after: [(.created, lock, 10), (.read, "n.txt", 11)]) == [nil])
    }

    @Test func anEditorThatQuitsCountsOnlyForItsOwnSave() {
        #expect(loads(after: opening + [(.modified, "n.txt", 5000), (.removed, ".n.txt.swp", 5001)]) == [10])
        #expect(loads(after: opening + [(.removed, ".n.txt.swp", 5000), (.modified, "n.txt", 5001)]) == [])
    }

    @Test func aProcessThatHasGoneCountsForAMomentUnlessAnotherRuns() {
        let (old, new) = (
            OpenEditor(.process(1), family: .vim, sinceMillis: 0, loadedThen: true),
            OpenEditor(.process(2), family: .vim, sinceMillis: 50, loadedThen: true)
        )
        var register = EditorRegister()
        register.noteProcesses([(note, old)], now: 10)
        register.noteProcesses([], now: 100)
        #expect(register.editors(of: note, now: 100) == [old] && register.editors(of: note, now: 400) == [])
        register.noteProcesses([(note, new)], now: 110)
        #expect(register.editors(of: note, now: 110) == [new])
    }

    @Test(arguments: [true, false])
    func anEditorThatMissedAnAppendMayHaveSavedAsItQuit(wasKnownBefore: Bool) {
        let (old, new) = (
            OpenEditor(.process(1), family: .vim, sinceMillis: 0, loadedThen: true),
            OpenEditor(.process(2), family: .vim, sinceMillis: 50, loadedThen: true)
        )
        var register = EditorRegister()
        if wasKnownBefore { register.noteProcesses([(note, old)], now: 10) }
        register.noteSavedByTool(note, now: 20)
        if !wasKnownBefore { register.noteProcesses([(note, old)], now: 30) }
        register.noteProcesses([(note, new)], now: 110)
        #expect(register.editors(of: note, now: 110) == [old, new])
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

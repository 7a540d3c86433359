import Basics
import SyncCore
import Testing
import TextMerge

/// A row of a table: what differs from the default facts, and what must follow.
private struct Row<Facts, Verdict> {
    let name: Comment
    let verdict: Verdict
    let change: (inout Facts) -> Void

    init(_ name: Comment, _ verdict: Verdict, _ change: @escaping (inout Facts) -> Void = { _ in }) {
        (self.name, self.verdict, self.change) = (name, verdict, change)
    }
}

private func check<Facts, Verdict: Equatable>(
    from start: Facts, _ decide: (Facts) throws -> Verdict, _ rows: [Row<Facts, Verdict>]
) throws {
    for row in rows {
        var facts = start
        row.change(&facts)
        let verdict = try decide(facts)
        #expect(verdict == row.verdict, row.name)
    }
}

@Suite struct DecisionTests {
    @Test func whatAFileThatWasReadMeans() throws {
        let writing = FileMeaning.beingWritten(isOverdue: false)
        try check(
            from: FileMeaning.Facts(), FileMeaning.init,
            [
                Row("a closed file", .text),
                Row("not text", .opaque) { $0.isText = { false } },
                Row("the same bytes", .unchanged) { $0.hasRecordedBytes = true },
                Row("the same bytes, still open", .unchanged) {
                    ($0.hasRecordedBytes, $0.hasWriter) = (true, true)
                },
                Row("the same bytes, growing", writing) {
                    ($0.hasRecordedBytes, $0.hasWriter, $0.changedWhileRead) = (true, true, true)
                },
                Row("a lease shows a writer", writing) { $0.hasWriter = true },
                Row("a lease outranks events", .text) { ($0.hasWriter, $0.seemsOpen) = (false, true) },
                Row("no lease, and not closed", writing) { $0.seemsOpen = true },
                Row("no lease, and long at rest", .text) { ($0.seemsOpen, $0.ageMillis) = (true, 30_000) },
                Row("open for long", .beingWritten(isOverdue: true)) {
                    ($0.hasWriter, $0.waitedMillis) = (true, 10_001)
                },
                Row("a log that grows", .text) {
                    ($0.hasWriter, $0.waitedMillis, $0.extendsRecordedBytes) = (true, 1000, { true })
                },
                Row("a log that has only just grown", writing) {
                    ($0.hasWriter, $0.waitedMillis, $0.extendsRecordedBytes) = (true, 999, { true })
                },
                Row("a note emptied", .emptied) { ($0.isEmpty, $0.isRecordedNote) = (true, true) },
                Row("a note emptied by its writer", writing) {
                    ($0.isEmpty, $0.isRecordedNote, $0.hasWriter) = (true, true, true)
                },
                Row("just made", .newAndEmpty) { $0.isEmpty = true },
                Row("empty past the grace", .text) { ($0.isEmpty, $0.waitedMillis) = (true, 1000) },
                Row("empty and old", .text) { ($0.isEmpty, $0.ageMillis) = (true, 1000) },
                Row("events to come", .awaitingEvents) { $0.hasUnheardEvents = { true } },
                Row("events that never end", .text) {
                    ($0.hasUnheardEvents, $0.waitedMillis) = ({ true }, 1000)
                },
            ])
    }

    @Test func whatAnAbsenceMeans() throws {
        try check(
            from: AbsenceMeaning.Facts(), AbsenceMeaning.init,
            [
                Row("gone", .loss),
                Row("back", .isBack) { ($0.found, $0.hasStayedEmpty) = (.file, true) },
                Row("stayed empty", .loss) { ($0.found, $0.hasStayedEmpty) = (.emptyFile, true) },
                Row("newly empty", .isBack) { $0.found = .emptyFile },
                Row("a link in its place", .noDeletion) { $0.found = .link },
                Row("gone while not synced", .noDeletion) { $0.wasDormant = true },
                Row("perhaps never written", .noDeletion) { $0.wasNeverSeen = true },
                Row("deleted elsewhere already", .noDeletion) { $0.isLive = false },
            ])
    }

    @Test func whichNoteANewFileIs() throws {
        typealias Identity = FileIdentity<String>
        let live = Identity.Claimant("live", isLive: true, deletedMillis: nil)
        let deleted = [("new", 2), ("old", 1)].map {
            Identity.Claimant($0.0, isLive: false, deletedMillis: $0.1)
        }
        var start = Identity.Facts()
        start.isAlike = { _ in true }
        try check(
            from: start, Identity.init,
            [
                Row("nothing wants the name", .new(likeShared: nil)),
                Row("a note is awaited there", .copy(of: "live")) { $0.claimants = deleted + [live] },
                Row("a guest would get the text", .new(likeShared: nil)) {
                    ($0.claimants, $0.wouldShare) = ([live], { _ in true })
                },
                Row("a sidecar outranks the name", .copy(of: "named")) {
                    ($0.claimants, $0.hasSidecar, $0.noteOfSidecar) = ([live], true, "named")
                },
                Row("like the last one deleted", .revival(of: "new")) { $0.claimants = deleted },
                Row("like only an earlier one", .new(likeShared: nil)) {
                    ($0.claimants, $0.isAlike) = (deleted, { $0 == "old" })
                },
                Row("like a deleted shared note", .new(likeShared: "new")) {
                    ($0.claimants, $0.isShared) = (deleted, { _ in true })
                },
                Row("empty", .new(likeShared: nil)) { ($0.claimants, $0.isEmpty) = (deleted, true) },
                Row("its sidecar names another", .new(likeShared: nil)) {
                    ($0.claimants, $0.hasSidecar) = (deleted, true)
                },
                Row("like a missing shared note", .new(likeShared: "gone")) { $0.missingLookalike = "gone" },
            ])
    }

    @Test func whatAMoveOverANoteMeans() throws {
        try check(
            from: Overwrite.Facts(), Overwrite.init,
            [
                Row("a plain move", .save) { $0.isFinal = true },
                Row("a rotation", .replacement) { $0.isSourceRefilled = { true } },
                Row("a temporary file", .save) {
                    ($0.isSourceRefilled, $0.isTemporary) = ({ true }, { true })
                },
                Row("attachments", .save) { ($0.isSourceRefilled, $0.areNotes) = ({ true }, false) },
                Row("unseen, and nothing alike", .replacement) {
                    ($0.mayBeUnconnected, $0.isFinal) = ({ true }, true)
                },
                Row("shared, and perhaps half a swap", .save) { $0.isEitherShared = { true } },
                Row("shared", .replacement) { ($0.isEitherShared, $0.isFinal) = ({ true }, true) },
            ])
    }

    @Test func whatToWriteWhereThereIsNoFile() throws {
        var start = WritePlan.Facts()
        start.target = "a"
        try check(
            from: start, WritePlan.init,
            [
                Row("new", .create(at: "a")),
                Row("deleted", .settle) { $0.target = nil },
                Row("not synced here", .settle) { $0.isTargetSynced = false },
                Row("its text is yet to come", .settle) { $0.hasContent = false },
            ])
    }

    @Test func whatToWriteOverAFile() throws {
        var start = WritePlan.Facts()
        (start.target, start.file) = ("a", WritePlan.File(at: "a"))
        func stale(_ facts: inout WritePlan.Facts) { facts.file?.isCurrent = false }
        try check(
            from: start, WritePlan.init,
            [
                Row("right", .settle), Row("stale", .rewrite, stale),
                Row("deleted", .remove) { $0.target = nil },
                Row("renamed", .move(to: "b")) { $0.target = "b" },
                Row("renamed across disks", .remove) { ($0.target, $0.needsDetour) = ("b", { true }) },
                Row("renamed onto an absent disk", .hold) { ($0.target, $0.isTargetAway) = ("b", { true }) },
                Row("in place of a directory", .wait) { ($0.target, $0.replacesDirectory) = ("b", { true }) },
                Row("deleted, but saved since", .lookFirst) {
                    ($0.target, $0.found) = (nil, { .changedFile })
                },
                Row("missing just now", .hold) { $0.file?.isAbsent = true },
                Row("an attachment in use", .wait) {
                    ($0.target, $0.isAttachment, $0.hasWriter, $0.attempts) = (nil, true, { true }, 99)
                },
            ])
        stale(&start)
        try check(
            from: start, WritePlan.init,
            [
                Row("saved since", .lookFirst) { $0.found = { .changedFile } },
                Row("gone since", .lookFirst) { $0.found = { .nothing } },
                Row("under a writer", .wait) {
                    ($0.hasWriter, $0.attempts) = ({ true }, WritePlan.triesUnderWriter - 1)
                },
                Row("long under a writer", .rewrite) {
                    ($0.hasWriter, $0.attempts) = ({ true }, WritePlan.triesUnderWriter)
                },
                Row("renamed too", .move(to: "b")) { $0.target = "b" },
                Row("its new name is refused", .rewrite) { ($0.target, $0.hasFailed) = ("b", true) },
                Row("its new disk is away", .rewrite) { ($0.target, $0.isTargetAway) = ("b", { true }) },
            ])
        start.file?.isLossHeld = true
        try check(
            from: start, WritePlan.init,
            [
                Row("a held loss", .hold) { $0.found = { .nothing } },
                Row("a held loss, deleted elsewhere", .forgetFile) {
                    ($0.target, $0.found) = (nil, { .nothing })
                },
                Row("held and emptied, deleted elsewhere", .hold) {
                    ($0.target, $0.found) = (nil, { .changedFile })
                },
            ])
        start.file = WritePlan.File(at: "out/a")
        start.file?.isSynced = false
        try check(
            from: start, WritePlan.init,
            [
                Row("moved into the synced part", .move(to: "a")) { $0.found = { .changedFile } },
                Row("the same, with its file gone", .forgetFile) { $0.found = { .nothing } },
                Row("still outside", .settle) { $0.isTargetSynced = false },
                Row("deleted outside", .settle) { $0.target = nil },
                Row("purged outside", .remove) { ($0.target, $0.isPurged) = (nil, true) },
            ])
    }

    @Test func whoGetsAName() {
        func contender(_ number: UInt64, attachmentAt millis: Int64? = nil, borrowed: Bool = false)
            -> NameContest.Contender
        {
            var node = Node()
            if let millis {
                let event = NodeEvent.createAttachment(
                    Place(directory: .zero, name: [97]), Blob(size: 1, pieces: [.zero]),
                    Signature(author: .zero, timeMillis: millis))
                node.apply(event, record: .zero, heads: .empty)
            }
            return NameContest.Contender(id: ID(high: number << 60, low: 0), node: node, isBorrowed: borrowed)
        }
        func path(
            _ own: NameContest.Contender, _ rivals: [NameContest.Contender], isDirectory: Bool = false,
            claimed: [Path] = []
        ) -> Path {
            NameContest.path(
                of: own, wanting: "n.txt", against: rivals, isDirectory: isDirectory,
                isClaimed: claimed.contains)
        }
        let pairs: [(Comment, winner: NameContest.Contender, loser: NameContest.Contender)] = [
            ("the lower id", contender(1), contender(2)),
            ("one's own before a borrowed note", contender(2), contender(1, borrowed: true)),
            ("a note before an attachment", contender(2), contender(1, attachmentAt: 9)),
            ("the newer attachment", contender(2, attachmentAt: 9), contender(1, attachmentAt: 8)),
        ]
        for (rule, winner, loser) in pairs {
            #expect(path(winner, [loser]) == "n.txt" && path(loser, [winner]) != "n.txt", rule)
        }
        let suffixed = Names.suffixed("n.txt", for: ID(high: 1 << 60, low: 0))
        #expect(path(contender(1), [], isDirectory: true) == suffixed)
        #expect(
            ![suffixed, "n.txt"].contains(path(contender(1), [], isDirectory: true, claimed: [suffixed])))
        let taken: [Path] = ["n.txt", Names.suffixed("n.txt", with: "2")]
        #expect(
            NameContest.freePath(like: "n.txt", isTaken: taken.contains) == Names.suffixed("n.txt", with: "3")
        )
    }
}

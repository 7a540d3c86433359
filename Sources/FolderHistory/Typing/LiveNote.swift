import Basics
import NoteStore
import SyncCore
import TextMerge

/// A note that is open in a live editor: a copy of its history, with the keystrokes that the ledger does not have yet.
///
/// A keystroke is named by its hash like any change, so it can be shown and sent at once, and whoever has it may record
/// it. The copy takes in only what the ledger has committed, so a commit that fails loses no keystroke.
///
/// Format 1 has no keystrokes. There the copy goes its own way, and text passes to and fro as ordinary saves.
final class LiveNote {
    private struct Unrecorded {
        let change: Change
        let number: Int
        /// The peer that it came from.
        let source: ID?
        let dueMillis: Int64
    }

    /// With the commit and the write-back, this stays within a second.
    private static let ownMillis: Int64 = 700
    /// By then the author's record has usually come.
    private static let othersMillis: Int64 = 900
    /// A guest and an owner get only what is recorded.
    private static let acrossShareMillis: Int64 = 80
    private static let patienceMillis: Int64 = 200
    /// While nothing can be recorded, typing goes on up to here.
    private static let mostUnrecorded: Int = 50_000
    /// How long after an editor has had a text a file with that text is taken for its own save.
    static let heldMillis: Int64 = 10_000

    /// As it was opened. It may have been joined with another since.
    let id: ID
    /// The entry that has the note's history now.
    private(set) var entry: (number: Int, id: ID)
    private(set) var document: Document
    /// Whether the ledger may have something that the copy lacks.
    var isStale: Bool = false
    var isWatchedAcrossShare: Bool = false
    /// Whether keystrokes that the ledger lacks may have reached a second editor, or come back to the first in a merge.
    var isShown: Bool = false
    private(set) var dueMillis: Int64?
    /// A version of the ledger's history and one of the copy, which have the same text.
    private var tie: (ledger: Version, own: Version)
    private var committedTie: (ledger: Version, own: Version)
    private(set) var isApart: Bool
    private var unrecorded: [Unrecorded] = []
    private var unrecordedBytes: Int = 0
    private var count: Int = 0
    private var lastOwn: (number: Int, timeMillis: Int64) = (0, 0)
    /// For each peer, the number of the last keystroke that it was sent.
    private var sent: [ID: Int] = [:]
    /// Keystrokes that came before a change that they build on.
    private var early: [(change: Change, source: ID)] = []
    /// The versions that editors have had lately, oldest first.
    private var held: [(version: Version, sinceMillis: Int64)] = []
    /// In format 1, the versions that editors may have had when they went.
    private var leftWith: [(version: Version, isCertain: Bool)] = []
    /// What `resume` gave last.
    private var resumed: Version?
    private var patienceEndMillis: Int64?
    private var checkedForEchoes: Version = .empty
    private var hasUnrecordedRemoval: Bool = false
    private var earlySave: EarlySave?
    private var countAfterCut: Int = 0
    private var caughtUpMillis: Int64

    /// Everything in the ledger must be committed.
    init(_ note: Entry, in ledger: Ledger) throws {
        (id, entry, document) = (
            note.id, (note.number, note.id), try ledger.slot(of: note) { !$0.isChain }.document
        )
        tie = (note.node.version, note.node.version)
        (committedTie, isApart) = (tie, ledger.rules(for: note) == .format1)
        caughtUpMillis = ledger.context.uptime
    }

    var hasUnrecorded: Bool {
        isApart ? document.version != committedTie.own : unrecorded.contains { !$0.change.isRepair }
    }

    /// Whether the editors are about to be shown a merge. Its conflicts are listed only once its keystrokes are recorded.
    var isMerging: Bool { isStale || document.version.heads.count > 1 }

    /// The keystrokes that the ledger lacks, parents first. Empty in format 1.
    var pendingChanges: [Change] { isApart ? [] : unrecorded.prefix(PackedChanges.limit).map(\.change) }

    /// Nil once the note is purged, or no longer shared with this machine.
    func note(in ledger: Ledger) throws -> Entry? {
        try ledger.noteWithText(id: id)
    }

    // MARK: Keystrokes

    /// Returns the version that the editor has now.
    func type(_ delta: TextDelta, on base: Version, by signature: Signature, at now: Int64) throws -> Version
    {
        guard unrecorded.count < LiveNote.mostUnrecorded else {
            throw Failure(
                "Typing cannot be recorded. `notefolder status` says why; save the buffer as usual meanwhile."
            )
        }
        if earlySave?.isRepeated == false {
            let isOverdue = !document.changes(in: tie.own, notIn: base).isEmpty
            if isOverdue { earlySave?.weigh(delta) } else { earlySave = nil }
        }
        let changes = try document.type(
            delta, on: base, author: signature.author.bytes, timeMillis: signature.timeMillis)
        for change in changes { queue(change, from: nil, at: now) }
        lastOwn = (count, signature.timeMillis)
        return Version(changes.suffix(1).map(\.id))
    }

    /// What does not fit, or finds no room, is left out. It comes again in the sender's log.
    func receive(_ changes: [Change], from peer: ID, at now: Int64) {
        guard !isApart else { return }
        admit(changes.filter { $0.isKeystroke || $0.isRepair }.map { ($0, peer) }, at: now)
    }

    /// Our own keystrokes that the peer has not been sent, with the others' that came before them.
    func takeUnsent(to peer: ID) -> [Change] {
        guard !isApart, case let last = sent[peer] ?? 0, last < lastOwn.number else { return [] }
        sent[peer] = count
        let unsent = unrecorded.reversed().prefix { $0.number > last }.filter { $0.source != peer }
        return unsent.reversed().prefix(PackedChanges.limit).map(\.change)
    }

    private func admit(_ changes: [(change: Change, source: ID)], at now: Int64) {
        for (change, source) in changes where unrecorded.count < LiveNote.mostUnrecorded {
            if !document.hasHeads(of: change.parents) || !document.canTake([change]) {
                if early.count < Ledger.keystrokesPerRecord { early.append((change, source)) }
            } else if (try? document.apply(change)) == true {
                queue(change, from: source, at: now)
            }
        }
    }

    private func queue(_ change: Change, from source: ID?, at now: Int64) {
        let wait =
            isWatchedAcrossShare && source == nil
            ? LiveNote.acrossShareMillis : source == nil ? LiveNote.ownMillis : LiveNote.othersMillis
        count += 1
        unrecorded.append(Unrecorded(change: change, number: count, source: source, dueMillis: now + wait))
        unrecordedBytes += change.extent.added
        let isFull =
            unrecorded.count >= Ledger.keystrokesPerRecord || unrecordedBytes >= Ledger.typedBytesPerRecord
        dueMillis = min(dueMillis ?? .max, isFull ? now : now + wait)
    }

    // MARK: The ledger

    func hurry() {
        if hasUnrecorded { dueMillis = 0 }
    }

    /// In format 1, what has been typed goes in before another change is taken out, so that the ledger merges the two.
    func isDue(at now: Int64) -> Bool {
        dueMillis.map { $0 <= now || (isApart && isStale) } ?? false
    }

    func record(in ledger: Ledger) throws {
        (dueMillis, isStale) = (nil, true)
        guard let note = try note(in: ledger) else { return }
        isApart = isApart || ledger.rules(for: note) == .format1
        guard isApart else {
            return try ledger.record(keystrokes: unrecorded.map(\.change), in: note) { $0.holds(tie.ledger) }
        }
        if earlySave?.isRepeated == true, let save = earlySave.take() {
            try ledger.listEchoes(inLinesOf: save.change, in: note)
        }
        guard document.version != tie.own else { return }
        if case let content = document.content, try content != ledger.content(of: note, at: tie.ledger) {
            tie.ledger = try save(content, of: note, in: ledger)
        }
        (tie.own, hasUnrecordedRemoval) = (document.version, false)
    }

    private func save(_ content: Bytes, of note: Entry, in ledger: Ledger) throws -> Version {
        let time = lastOwn.number > 0 ? lastOwn.timeMillis : ledger.context.now.wallMillis
        let signature = Signature(author: ledger.context.machine.id, timeMillis: time)
        return Version([
            try ledger.edit(note, to: content, on: tie.ledger, by: signature, message: Change.typingMessage)
                .id
        ])
    }

    /// Everything in the ledger must be committed.
    func catchUp(with note: Entry, in ledger: Ledger) throws {
        (entry, isStale) = ((note.number, note.id), false)
        let logged = try ledger.document(of: note, holding: [tie.ledger])
        if isApart {
            if document.version == tie.own { unrecorded = [] }
            if logged.version != tie.ledger { tie = (logged.version, try copy(logged.content)) }
        } else {
            let fresh = logged.changes(since: tie.ledger)
            if !document.canTake(fresh) { try loadWhole(note, from: ledger) }
            try Ledger.trusting { for change in fresh { try document.apply(change) } }
            tie = (logged.version, logged.version)
            unrecorded.removeAll { logged.contains($0.change.id) }
        }
        (committedTie, caughtUpMillis) = (tie, ledger.context.uptime)
        unrecordedBytes = unrecorded.reduce(0) { $0 + $1.change.extent.added }
        dueMillis = unrecorded.lazy.filter { !$0.change.isRepair }.map(\.dueMillis).min()
        let waiting = early
        early = []
        admit(waiting, at: ledger.context.uptime)
    }

    /// In format 1, erases what the ledger's merge has doubled, as if somebody here had. The copy must have caught up.
    func removeEchoes(from note: Entry, in ledger: Ledger) throws {
        // Two removals on different versions could each put a line back.
        guard isApart, !hasUnrecordedRemoval, tie.ledger != checkedForEchoes else { return }
        checkedForEchoes = tie.ledger
        let since = ledger.context.now.wallMillis &- LiveNote.heldMillis
        guard let content = try EchoRemover.content(of: note, in: ledger, typedSince: since) else { return }
        let removal = try Ledger.trusting { try document.type(content, on: tie.own) }
        queue(removal, from: nil, at: ledger.context.uptime)
        hasUnrecordedRemoval = true
    }

    /// Lets go of old keystrokes, here and in the ledger. The copy must have caught up.
    /// - Parameter inUse: The versions that buffers may still name.
    func cutIfLong(_ note: Entry, in ledger: Ledger, keeping inUse: @autoclosure () -> [Version]) throws {
        guard !isApart, document.changeCount >= countAfterCut + DocumentCache.changesBetweenCuts else {
            return
        }
        let versions = inUse() + latelyHeld(at: ledger.context.uptime) + [tie.own]
        document = document.tail(holding: versions, andLatest: DocumentCache.changesInTail) ?? document
        countAfterCut = document.changeCount
        try ledger.slot(of: note) { _ in true }.cut()
    }

    private func loadWhole(_ note: Entry, from ledger: Ledger) throws {
        document = try ledger.document(of: note)
        try Ledger.trusting { for keystroke in unrecorded { try document.apply(keystroke.change) } }
    }

    /// The ledger has been built again after a fault, and may lack what was recorded last.
    func start(following ledger: Ledger) throws {
        if let note = try note(in: ledger),
            try !ledger.document(of: note).holds(tie.ledger)
        {
            tie = committedTie
        }
        (isStale, sent) = (true, [:])
        // A save that was made during the fault is seen only now, however long that lasted.
        held = latelyHeld(at: caughtUpMillis).map { ($0, ledger.context.uptime) }
        hurry()
    }

    /// As a keystroke, since nobody would be told of a conflict in the copy.
    private func copy(_ content: Bytes) throws -> Version {
        Version([try Ledger.trusting { try document.type(content, on: tie.own) }.id])
    }

    // MARK: Versions that editors have

    /// The copy's version with the text of one of the ledger's, or of one from `resume`. The copy must have caught up.
    func version(for logged: Version, of note: Entry, in ledger: Ledger) throws -> Version {
        guard logged != tie.ledger else { return tie.own }
        guard logged != resumed else { return logged }
        if !isApart, !document.holds(logged) { try loadWhole(note, from: ledger) }
        guard isApart || !document.holds(logged) else { return logged }
        // Going back to it and on again gives the copy a version that the editor's keystrokes can be merged from.
        tie.own = try copy(ledger.content(of: note, at: logged))
        let old = tie.own
        tie.own = try copy(ledger.content(of: note, at: tie.ledger))
        (committedTie, isStale) = (tie, isStale || isApart)
        return old
    }

    /// The ledger's latest committed version, if that is what the copy calls `version`.
    func committedVersion(for version: Version) -> Version? {
        version == committedTie.own ? committedTie.ledger : nil
    }

    func noteHeld(_ version: Version, at now: Int64) {
        if held.last?.version != version { held.append((version, now)) }
        if held.count >= 2 * Ledger.keystrokesPerRecord { held.removeFirst(Ledger.keystrokesPerRecord) }
    }

    private func latelyHeld(at now: Int64) -> [Version] {
        held[(held.lastIndex { $0.sinceMillis < now - LiveNote.heldMillis } ?? 0)...].map(\.version)
    }

    private func heldVersion(readingAs content: Bytes, at now: Int64) -> Version? {
        document.version(among: latelyHeld(at: now), readingAs: content)
    }

    /// An editor's save may be seen before its last keystrokes, which come by another way. So a file whose text no editor is
    /// known to have had waits a moment. Returns until when, or nil if the wait is over.
    func patience(with content: Bytes, at now: Int64) -> Int64? {
        let end = patienceEndMillis ?? now + LiveNote.patienceMillis
        patienceEndMillis = now < end && heldVersion(readingAs: content, at: now) == nil ? end : nil
        return patienceEndMillis.map { min($0, now + LiveNote.patienceMillis / 8) }
    }

    /// If an editor has had this text lately, records all typing and returns the ledger's version with that text.
    func heldVersion(readingAs content: Bytes, of note: Entry, in ledger: Ledger) throws -> Version? {
        try heldVersion(readingAs: content, at: ledger.context.uptime).flatMap {
            try logged($0, of: note, in: ledger)
        }
    }

    /// As above, for a save whose last keystrokes are overdue. See `NearestVersion.continued`; `rival` is the ledger's.
    func heldVersion(continuedBy content: Bytes, than rival: Version, of note: Entry, in ledger: Ledger)
        throws -> Version?
    {
        let (lately, rivalText) = (
            latelyHeld(at: ledger.context.uptime), try ledger.content(of: note, at: rival)
        )
        let found = try Ledger.trusting {
            try NearestVersion.continued(
                by: NoteText.plain(content), among: lately, in: document, than: NoteText.plain(rivalText))
        }
        return try found.flatMap { try logged($0, of: note, in: ledger) }
    }

    /// A save has been recorded that may be a live editor's, ahead of its keystrokes.
    func noteEarly(_ save: Change, of note: Entry, in ledger: Ledger) throws {
        if isApart { earlySave = try EarlySave(save, of: note, in: ledger) }
    }

    /// An editor has gone, with the text of one of these. It is known to have had the first.
    func noteLeft(with versions: [Version]) {
        guard isApart else { return }
        leftWith = (leftWith + versions.enumerated().map { ($1, $0 == 0) }).suffix(Ledger.keystrokesPerRecord)
    }

    /// In format 1 only the copy knows the version that an editor had when it was cut off. If the text comes from one that is as near
    /// as `rival`, the difference is typed there.
    /// - Returns: The copy's version with that text.
    func resume(_ text: Bytes, than rival: Bytes, at now: Int64) throws -> Version? {
        let change = try Ledger.trusting {
            try NearestVersion.extended(
                by: text, among: leftWith.map(\.version),
                certain: Set(leftWith.filter(\.isCertain).map(\.version)), in: document,
                than: NoteText.plain(rival)
            )
            .map {
                try document.type(NoteText.file(of: text, like: document.content(at: $0)), on: $0)
            }
        }
        guard let change else { return nil }
        queue(change, from: nil, at: now)
        hurry()
        resumed = Version([change.id])
        return resumed
    }

    /// Records all typing, and returns the ledger's version with the text of one of the copy's.
    private func logged(_ found: Version, of note: Entry, in ledger: Ledger) throws -> Version? {
        try record(in: ledger)
        guard found != tie.own else { return tie.ledger }
        guard try !ledger.document(of: note).holds(found) else { return found }
        guard isApart else { return nil }
        // As in `version(for:)`, the other way round.
        let latest = try ledger.content(of: note, at: tie.ledger)
        tie.ledger = try save(Ledger.trusting { try document.content(at: found) }, of: note, in: ledger)
        let old = tie.ledger
        tie.ledger = try save(latest, of: note, in: ledger)
        return old
    }
}

import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// The editors that are attached for live typing, and the notes that they have open. All of it outlasts a ledger
/// that is rebuilt after a fault.
package final class Typing: LedgerFollower {
    private final class Editor {
        var buffers: [Int: LiveBuffer] = [:]
        var cursor: (buffer: Int, ranges: [TextRange])?
        var known: KnownCursors = KnownCursors()
        var answers: [LiveNews] = []
    }

    package static let mostEditors: Int = 64
    package static let mostBuffers: Int = 256
    package static let pauseMillis: Int64 = LiveBuffer.pauseMillis

    package let company: Company = Company()
    private let context: Context
    private var editors: [ID: Editor] = [:]
    private var notes: [LiveNote] = []
    /// When each note that no editor has open any more can be dropped, by its id. A save may yet follow the closing.
    private var lingering: [ID: Int64] = [:]
    /// The notes that have lost an editor since the last turn.
    private var left: Set<ID> = []
    private var shown: ShownKeystrokes = ShownKeystrokes()
    private var crossed: CrossedNotes = CrossedNotes()
    private var lastBurstMillis: Int64 = 0

    package init(context: Context) {
        self.context = context
    }

    package var nextDeadline: Int64? {
        company.isStale ? 0 : (notes.compactMap(\.dueMillis) + lingering.values).min()
    }

    package var isDue: Bool { notes.contains { $0.isDue(at: context.uptime) } }

    package var hasUnrecorded: Bool { notes.contains(where: \.hasUnrecorded) }

    /// Those that are open in an editor which has their file.
    package var openNotes: Set<ID> { Set(buffers.filter(\.hasFile).map(\.note.id)) }

    private var buffers: [LiveBuffer] { editors.values.flatMap(\.buffers.values) }

    // MARK: Editors

    package func attach() throws -> ID {
        guard editors.count < Typing.mostEditors else {
            throw Failure("\(Typing.mostEditors) editors are attached already. Close one, and try again.")
        }
        let id = context.randomID()
        editors[id] = Editor()
        return id
    }

    package func detach(_ id: ID) {
        guard let editor = editors[id] else { return }
        for number in editor.buffers.keys { close(number, of: editor) }
        editors[id] = nil
    }

    /// Everything in the ledger must be committed.
    /// - Parameter version: The one that has the editor's text.
    package func open(
        _ number: Int, for id: ID, on entry: Entry, at version: Version, hasFile: Bool, in ledger: Ledger
    )
        throws
    {
        guard let editor = editors[id] else { return }
        close(number, of: editor)
        let note = try notes.first { $0.entry.number == entry.number } ?? LiveNote(entry, in: ledger)
        try note.catchUp(with: entry, in: ledger)
        if !notes.contains(where: { $0 === note }) { notes.append(note) }
        lingering[note.id] = nil
        let start = try note.version(for: version, of: entry, in: ledger)
        let text = try Ledger.trusting { try note.document.delta(from: .empty, to: start) }
        let isReadOnly = ledger.borrowing(of: entry)?.isReadOnly == true
        if hasFile { note.noteHeld(start, at: context.uptime) }
        editor.buffers[number] = LiveBuffer(
            on: note, at: start, hasFinalNewline: text.hasFinalNewline, isReadOnly: isReadOnly,
            hasFile: hasFile)
        editor.answers.append(
            LiveNews {
                ($0.kind, $0.buffer, $0.note, $0.isReadOnly, $0.delta) = (
                    .opened, number, entry.id, isReadOnly, text
                )
            })
        announce()
    }

    package func checkRoom() throws {
        guard buffers.count < Typing.mostBuffers else {
            throw Failure(
                "\(Typing.mostBuffers) notes are open for live typing already. Close one, and try again.")
        }
    }

    /// Any input but `open`. One that does not fit closes its buffer.
    package func take(_ input: LiveInput, from id: ID) {
        guard let editor = editors[id], let buffer = editor.buffers[input.buffer] else { return }
        switch input.kind {
        case .edit:
            do {
                try buffer.take(
                    input.delta, revision: input.revision, context: context, newBurst: newBurstMillis)
                // Format 1 cannot keep keystrokes, so what a second editor is shown must be a version of its own.
                if buffer.note.isApart, buffers.count(where: { $0.note === buffer.note }) > 1 {
                    buffer.note.hurry()
                }
            } catch {
                refuse(input.buffer, of: id, "\(error)")
            }
        case .cursor:
            editor.cursor = (input.buffer, Array(input.ranges.prefix(Presence.mostRanges)))
            announce()
        case .save:
            buffer.awaitedSaves += 1
            buffer.note.hurry()
        case .open, .close: close(input.buffer, of: editor)
        }
    }

    /// Closes a buffer, and tells its editor why.
    package func refuse(_ number: Int, of id: ID, _ message: String) {
        guard let editor = editors[id] else { return }
        close(number, of: editor)
        editor.answers.append(LiveNews { ($0.kind, $0.buffer, $0.message) = (.closed, number, message) })
    }

    /// - Parameter isKept: Whether the store can be written. Until then the editor is shown nobody's typing, which after a crash
    ///   it would bring along as its own.
    package func takeNews(for id: ID, isKept: Bool) throws -> [LiveNews] {
        guard let editor = editors[id] else { return [] }
        var news = editor.answers
        editor.answers = []
        for (number, buffer) in editor.buffers.sorted(by: { $0.key < $1.key }) {
            if isKept, let (delta, revision) = try buffer.takeUpdate(at: context.uptime) {
                news.append(
                    LiveNews {
                        ($0.kind, $0.buffer, $0.revision, $0.delta) = (.edit, number, revision, delta)
                        if !buffer.hasFile {
                            $0.version = buffer.recordedVersion ?? buffer.note.document.version
                        }
                    })
            }
            if !buffer.hasFile, let (version, revision) = buffer.takeRecorded() {
                news.append(
                    LiveNews {
                        ($0.kind, $0.buffer, $0.revision, $0.version) = (.recorded, number, revision, version)
                    })
            }
        }
        return news + editor.known.takeNews(from: company, for: id)
    }

    private func close(_ number: Int, of editor: Editor) {
        guard let buffer = editor.buffers.removeValue(forKey: number), case let note = buffer.note else {
            return
        }
        note.hurry()
        if buffer.hasFile {
            left.insert(note.id)
            note.noteLeft(with: buffer.versions)
        }
        if !buffers.contains(where: { $0.note === note }) {
            lingering[note.id] = context.uptime + LiveNote.heldMillis
        }
        announce()
    }

    private func announce() {
        company.setOwn(
            editors.sorted { $0.key < $1.key }.flatMap { id, editor in
                editor.buffers.sorted { $0.key < $1.key }.map { number, buffer in
                    Presence(
                        editor: id, note: buffer.note.id, name: context.machine.name,
                        ranges: editor.cursor.flatMap { $0.buffer == number ? $0.ranges : nil } ?? [])
                }
            })
    }

    private func newBurstMillis() -> Int64 {
        let now = context.now.wallMillis
        lastBurstMillis =
            (now &- 1000..<now &+ 1000).contains(lastBurstMillis) ? max(now, lastBurstMillis + 1) : now
        return lastBurstMillis
    }

    // MARK: Peers

    package func receive(_ changes: [Change], for id: ID, from peer: ID, in ledger: Ledger) throws {
        var note = notes.first { $0.entry.id == id }
        if note == nil, let number = try ledger.entry(id: id).map(ledger.principal)?.number {
            note = notes.first { $0.entry.number == number }
        }
        // A borrowed note is nothing to the members of this folder.
        guard let note, try !ledger.isBorrowed(note.entry.id) else { return }
        note.receive(changes, from: peer, at: context.uptime)
    }

    /// The keystrokes that a member lacks, in the notes that it has open.
    package func takeUnsent(to peer: ID) -> [(note: ID, changes: [Change])] {
        notes.filter { note in
            company.seats.contains { $0.source == peer && $0.presence.note == note.entry.id }
        }
        .map { ($0.entry.id, $0.takeUnsent(to: peer)) }.filter { !$0.1.isEmpty }
    }

    package func hasUnrecorded(in note: ID) -> Bool {
        notes.contains { $0.entry.id == note && $0.hasUnrecorded }
    }

    // MARK: The ledger

    func start(following ledger: Ledger) throws {
        ledger.addFollower(self)
        company.forgetPeers()
        company.forgetNotes()
        for note in notes { try note.start(following: ledger) }
    }

    package func follow(_ change: LedgerChange) {
        switch change {
        case .updated(let entry), .removed(let entry):
            company.forgetNotes()
            crossed.noteUpdated(entry)
            for note in notes where note.entry.number == entry.number { note.isStale = true }
        default: break
        }
    }

    /// See `LiveNote.noteEarly`.
    package func noteEarly(_ save: Change, of note: Entry, in ledger: Ledger) throws {
        try notes.first { $0.entry.number == note.number }?.noteEarly(save, of: note, in: ledger)
    }

    /// Records what editors were shown just before a crash. For a start, once the ledger has all its followers.
    package func recordLeftovers(in ledger: Ledger) throws {
        try shown.recordLeftovers(in: ledger)
    }

    /// Makes all typing due at once.
    package func hurry() {
        for note in notes { note.hurry() }
    }

    package func recordDue(in ledger: Ledger) throws {
        let due = notes.filter { $0.isDue(at: context.uptime) }
        // A save on a merge hides what that merge has doubled.
        if !due.isEmpty { try mendCrossed(in: ledger) }
        for note in due { try note.record(in: ledger) }
        try mendCrossed(in: ledger)
        try CutOffs(in: ledger).note(left)
        // An editor that has only just come is shown the typing at the end of this turn.
        if notes.contains(where: { $0.dueMillis != nil && !$0.isShown }) { try refreshCompany(from: ledger) }
        for note in notes {
            note.isShown = note.dueMillis != nil && (note.isShown || note.isMerging || hasCompany(note))
        }
        try shown.keep(from: notes.filter(\.isShown), in: ledger)
    }

    private func mendCrossed(in ledger: Ledger) throws {
        let pending = crossed
        crossed = CrossedNotes()
        try pending.mend(in: ledger) { entry in
            notes.contains { $0.entry.number == entry.number }
                ? context.now.wallMillis &- LiveNote.heldMillis : nil
        }
    }

    private func hasCompany(_ note: LiveNote) -> Bool {
        buffers.contains { $0.note === note } && company.seats.count { $0.presence.note == note.entry.id } > 1
    }

    /// See `LiveNote.patience`.
    package func patience(with content: Bytes, of entry: Entry) -> Int64? {
        guard isOpen(entry.number) else { return nil }
        return notes.first { $0.entry.number == entry.number }?.patience(with: content, at: context.uptime)
    }

    /// If a file's text is what an editor here has had lately, the version with that text: the editor has saved.
    package func heldVersion(of entry: Entry, readingAs content: Bytes, in ledger: Ledger) throws -> Version?
    {
        try notes.first { $0.entry.number == entry.number }?.heldVersion(
            readingAs: content, of: entry, in: ledger)
    }

    /// For a file's text that no editor here is known to have had. See `LiveNote.heldVersion(continuedBy:)`.
    package func heldVersion(
        of entry: Entry, continuedBy content: Bytes, than rival: Version, in ledger: Ledger
    ) throws -> Version? {
        guard isOpen(entry.number) else { return nil }
        return try notes.first { $0.entry.number == entry.number }?.heldVersion(
            continuedBy: content, than: rival, of: entry, in: ledger)
    }

    /// For an editor that attaches with a text of its own. See `LiveNote.resume`; `open` takes the version.
    package func resume(_ entry: Entry, with text: Bytes, than rival: Bytes) throws -> Version? {
        try notes.first { $0.entry.number == entry.number }?.resume(text, than: rival, at: context.uptime)
    }

    /// Whether an editor has the file of the entry with this number.
    package func isOpen(_ number: Int) -> Bool {
        buffers.contains { $0.hasFile && $0.note.entry.number == number }
    }

    /// For the end of a turn, when everything is committed and written.
    package func catchUp(with ledger: Ledger) throws {
        left = []
        for note in notes where note.isStale {
            if let entry = try note.note(in: ledger) {
                try note.catchUp(with: entry, in: ledger)
                try note.removeEchoes(from: entry, in: ledger)
                try note.cutIfLong(
                    entry, in: ledger, keeping: buffers.filter { $0.note === note }.flatMap(\.versions))
            } else {
                drop(note)
            }
        }
        for note in notes where lingering[note.id] ?? .max <= context.uptime && !note.hasUnrecorded {
            drop(note)
        }
        try answerSaves(from: ledger)
        try refreshCompany(from: ledger)
    }

    private func refreshCompany(from ledger: Ledger) throws {
        guard company.isStale else { return }
        try company.refresh(from: ledger)
        ledger.documents.pinned = Set(notes.map(\.entry.number))
        for note in notes {
            note.isWatchedAcrossShare = company.seats.contains {
                $0.presence.isAcrossShare && $0.presence.note == note.entry.id
            }
        }
    }

    private func drop(_ note: LiveNote) {
        for (id, editor) in editors {
            for (number, buffer) in editor.buffers where buffer.note === note {
                refuse(
                    number, of: id,
                    "This note was purged, or is no longer shared. Save the buffer to keep its text.")
            }
        }
        notes.removeAll { $0 === note }
        lingering[note.id] = nil
        announce()
    }

    private func answerSaves(from ledger: Ledger) throws {
        for editor in editors.values {
            for (number, buffer) in editor.buffers where buffer.awaitedSaves > 0 {
                buffer.note.hurry()
                guard !buffer.note.hasUnrecorded, let entry = try buffer.note.note(in: ledger),
                    !entry.isLive || entry.file?.version == entry.node.version
                else { continue }
                let message = entry.isLive ? "" : "\(entry.path) has been deleted. Write the file to keep it."
                let answer = LiveNews { ($0.kind, $0.buffer, $0.message) = (.saved, number, message) }
                editor.answers += repeatElement(answer, count: buffer.awaitedSaves)
                buffer.awaitedSaves = 0
            }
        }
    }
}

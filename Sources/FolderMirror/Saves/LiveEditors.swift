import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Where live editors meet the files: which version a buffer holds when it attaches, and which it keeps when it goes.
struct LiveEditors: MirrorPart {
    /// The notes that are open, so that the next start knows whose editors were cut off.
    private static let openKey: String = "openNotes"

    /// The latest notes that have had two editors at once. After a crash these attach one by one.
    private static let crowdedKey: String = "crowdedNotes"
    private static let mostCrowded: Int = 32

    let workspace: Workspace

    /// An editor that is no longer attached goes on as an ordinary one, with the version that it was last shown.
    func noteOpen(_ notes: Set<ID>) throws {
        let former: Set<ID> = Set(try store.list(for: LiveEditors.openKey))
        guard former != notes else { return }
        try CutOffs(in: ledger).note(former.subtracting(notes))
        for id in former.subtracting(notes).sorted() {
            guard let note = try ledger.entry(id: id).map(ledger.principal) else { continue }
            try follow(note) { $0.current[0].isSave ? $0.earlier.count : nil }
        }
        try store.setList(notes.sorted(), for: LiveEditors.openKey)
    }

    /// The version that has the text of a buffer which is being attached. Its editor loaded the file some time ago, or was
    /// attached before, and the person may have typed since. Then the text is recorded as a save.
    /// - Parameter isOpenElsewhere: Whether another editor on this machine is attached to the note.
    func version(of content: Bytes, in note: Entry, isOpenElsewhere: Bool) throws -> Version {
        let crowded: [ID] = try store.list(for: LiveEditors.crowdedKey)
        if isOpenElsewhere {
            let others = crowded.filter { $0 != note.id }.suffix(LiveEditors.mostCrowded - 1)
            try store.setList(others + [note.id], for: LiveEditors.crowdedKey)
        }
        let isSoleEditor = !isOpenElsewhere && !crowded.contains(note.id)
        let (text, latest) = (NoteText.plain(content), try ledger.content(of: note))
        guard var file = note.file else {
            throw Failure("\(note.path) has no file here yet. Try again in a moment.")
        }
        witness.takeSightings(into: &file, at: file.path)
        store[disk: note].file = file
        try store.save(note)
        let known =
            try text == NoteText.plain(latest)
            ? note.node.version
            : knownVersion(readingAs: text, in: note, file: file, isSoleEditor: isSoleEditor)
        if let known {
            try follow(note) { $0.all.lastIndex { $0.version == known } }
            return known
        }
        guard NoteText.isUnicode(latest) else {
            throw Failure(
                "\(note.path) is not in Unicode, and the editor's text differs from it. Save it as usual, and open it again."
            )
        }
        guard ledger.borrowing(of: note)?.isReadOnly != true else {
            throw Failure("\(note.path) is shared read-only, and the editor has changed it. Load it again.")
        }
        return try record(text, in: note, file: file, isSoleEditor: isSoleEditor)
    }

    private func follow(_ note: Entry, from index: (Lineage) -> Int?) throws {
        guard var file = note.file else { return }
        file.lineage.noteFollowed(from: index(file.lineage))
        store[disk: note].file = file
        try store.save(note)
    }

    private func knownVersion(readingAs text: Bytes, in note: Entry, file: FileRecord, isSoleEditor: Bool)
        throws -> Version?
    {
        let document = try ledger.document(of: note)
        let loaded = file.lineage.all.filter(\.mayBeHeld).map(\.version) + [file.version]
        if let found = document.version(among: loaded, readingAs: text) { return found }
        guard let found = document.version(readingAs: text) else { return nil }
        // An editor is never behind its own typing, so there the person has taken that back.
        let isTakenBack = document.changes(since: found).allSatisfy {
            $0.isTyped && $0.author == context.machine.id.bytes
        }
        return isTakenBack && isSoleEditor ? nil : found
    }

    /// Whether the note now lacks a word that one of two versions has added to their base. On a wrong base, a merge by
    /// letters puts one's typing into the other's word.
    private func maimsWord(of one: Version, or other: Version, on base: Version, in note: Entry) throws
        -> Bool
    {
        func words(at version: Version) throws -> Set<ArraySlice<UInt8>> {
            NoteText.words(of: NoteText.plain(try ledger.content(of: note, at: version)))
        }
        return try !words(at: one).union(words(at: other)).subtracting(words(at: base))
            .isSubset(of: words(at: note.node.version))
    }

    /// The most that an editor here can have had. Typing that a crash took may have come back from a peer.
    private func latestShown(in note: Entry, from known: Version) throws -> Version {
        let document = try ledger.document(of: note)
        let own = document.changes(since: known).filter {
            $0.author == context.machine.id.bytes && $0.isTyped
        }
        return try document.reduced(Version(known.heads + own.map(\.id)))
    }

    private func record(_ text: Bytes, in note: Entry, file: FileRecord, isSoleEditor: Bool) throws
        -> Version
    {
        let (ledger, own, all) = (ledger, context.machine.id.bytes, file.lineage.all)
        var evidence = SaveEvidence(fingerprint: 0)
        evidence.timeMillis = context.uptime
        let choice = try BaseChoice.make(
            for: text, lineage: file.lineage, evidence: evidence,
            editors: { witness.editors(of: file.path, before: context.uptime) },
            text: { NoteText.plain(try ledger.content(of: note, at: $0)) },
            hasPeerChange: { old, new in
                (try? ledger.document(of: note).changes(in: new, notIn: old))?.contains {
                    !$0.isRepair && $0.author != own
                } ?? true
            })
        let (onDisk, before) = (all[choice.index].version, note.node.version)
        let cutOff = try CutOffs(in: ledger).version(of: note)
        let base = try Ledger.trusting {
            try NearestVersion(
                to: text, near: onDisk, upTo: cutOff, in: ledger.document(of: note),
                machine: own, isSoleEditor: isSoleEditor)
        }
        var doubt: (kind: Guess.Doubt, other: Version)? =
            base.isEarlier
            ? (.stale, onDisk)
            : choice.other.map { (choice.isOverruled ? .stale : .removal, all[$0].version) }
        if case (.stale, let other)? = doubt {
            doubt = (.stale, try latestShown(in: note, from: Version(other.heads + cutOff.heads)))
        }
        let baseContent = try ledger.content(of: note, at: base.version)
        if let typed = try recorder.typing.resume(note, with: text, than: baseContent) {
            try follow(note) { _ in choice.index }
            return typed
        }
        let bytes = NoteText.file(of: text, like: baseContent)
        let isSure = doubt == nil && !base.bordersOnLatestTyping
        let change = try ledger.edit(
            note, to: bytes, on: base.version, message: isSure ? "" : SaveMark.revival)
        let saved = Version([change.id])
        if base.repeatsLaterTyping { try ledger.listEchoes(inLinesOf: change, in: note) }
        if let (kind, other) = doubt {
            let subject = Guess.Subject.base(kind, before: before, saved: saved, other: other)
            try recorder.list(
                Guess(note: note.id, subject: subject, signature: context.signature), at: file.path)
        }
        if try base.lacksLatestTyping || base.bordersOnLatestTyping || base.repeatsLaterTyping
            || ((doubt != nil || base.version != onDisk)
                && maimsWord(of: before, or: saved, on: base.version, in: note))
        {
            // With no version in between, the other outcome is the lines of both.
            let subject = Guess.Subject.base(.removal, before: before, saved: saved, other: .empty)
            try recorder.list(
                Guess(note: note.id, subject: subject, signature: context.signature), at: file.path)
        }
        try follow(note) { _ in choice.index }
        return saved
    }
}

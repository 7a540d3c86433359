import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Records the new bytes of a note's file as a change on the version that their editor had, and lists what it
/// had to guess.
final class SaveRecorder {
    private typealias Base = Save.Base

    /// Notes that go back within this time of each other are being restored together.
    private static let togetherMillis: Int64 = 3000
    /// An editor that started less than this before a version came may have loaded it.
    private static let closeMillis: Int64 = 50
    /// How many versions are searched for the one that a hint names, once the lineage has dropped it.
    private static let mostSearched: Int = 4096

    let warnings: Warnings
    private let ledger: Ledger
    private let witness: Witness
    let typing: Typing
    /// The latest save that was an old version, with its guess if that was not listed.
    private var lastRollback: (note: ID, uptimeMillis: Int64, unlisted: Guess?)?

    private var context: Context { ledger.context }

    init(context: DiskContext, ledger: Ledger, witness: Witness, typing: Typing) throws {
        (self.ledger, self.witness, self.typing) = (ledger, witness, typing)
        warnings = try Warnings(context: context)
    }

    /// Until when a save should wait for the keystrokes that would explain it. Nil if it need not.
    func patience(with bytes: Bytes, at path: Path, of entry: Entry) throws -> Int64? {
        guard !witness.reads.isBeingSavedByTool(path) else { return nil }
        return typing.patience(with: bytes, of: try ledger.principal(of: entry))
    }

    /// Brings `file` up to date too. Returns the note's version as the file now has it.
    /// - Parameter mayBeUnrelated: Whether the file may be another note, so that its writer never had this one.
    @discardableResult
    func record(
        _ reading: FileReading, digest: Bytes, of entry: Entry, file: inout FileRecord,
        sightings: ReadTracker.Sightings, mayBeUnrelated: Bool = false, message: String = ""
    ) throws -> Version {
        let note = try ledger.principal(of: entry)
        // Comparing is far quicker than hashing, where the text is at hand.
        let extendsDisk =
            try
            (file.version != note.node.version
            || NoteText.starts(reading.bytes, with: ledger.content(of: note)))
            && file.isExtended(by: reading.bytes)
        var evidence = witness.evidence(
            for: reading, digest: digest, replacing: file, sightings: sightings, extendsDisk: extendsDisk)
        evidence.isByLastSaver = isAppAgain(saving: reading.bytes, over: file, evidence)
        let save = Save(bytes: reading.bytes, note: note, file: file, evidence: evidence)
        let live = LiveSave(save: save, ledger: ledger, typing: typing)
        var base = try chooseBase(of: live)
        let rollback = try weighRollback(save, base: &base)
        let unfooted = Suspicions(save: save, base: base, ledger: ledger, witness: witness)
        let mayBeOnUnknown = try unfooted.mayRemoveUnseenLines()
        let footing = try footing(of: save, on: base, mayBeOnUnknown: mayBeOnUnknown)
        let mayBeOfJoined = try footing.map(unfooted.mayBeOfJoinedNote) ?? false
        if let footing {
            base.version = footing.version
            if footing.restored != nil, base.doubt == nil { base.doubt = (.stale, footing.version) }
        }

        let suspicions = Suspicions(save: save, base: base, ledger: ledger, witness: witness)
        let before = note.node.version
        var saved = Lineage.Candidate(
            version: base.version, fingerprint: evidence.fingerprint, size: save.bytes.count)
        saved.token = evidence.mayBeSeveral ? 0 : evidence.hint?.token ?? 0
        var details = Lineage.Save(base: base.version, manner: evidence.manner)
        var recorded = base.version
        if !base.isEqual {
            let time = min(max(reading.status.changedNanos / 1_000_000, 0), context.now.wallMillis)
            let signature = Signature(author: context.machine.id, timeMillis: time)
            let mark = try message.isEmpty ? suspicions.mark() : message
            let change = try ledger.edit(
                note, to: save.bytes, on: base.version, by: signature,
                message: mark)
            saved.version = Version([change.id])
            if extendsDisk, base.version == file.version, before != file.version {
                try keepOrder(ofAppend: change, save, before: before, by: signature)
            }
            try live.noteRecorded(as: change)
            let mending = try ledger.restore(footing, after: change, in: note)
            recorded = Version([change.id] + (mending.map { [$0.id] } ?? []))
            context.reporter.report(.saved, "Saved \(file.path).", path: file.path)
        }
        // An editor that is still on the same buffer lacks all that it lacked before.
        let standing = base.index == file.lineage.earlier.count ? file.lineage.lastSave?.guess : nil
        details.guess = base.doubt == nil ? standing : nil
        if let (kind, other) = base.doubt ?? rollback.map({ (.rollbackApplied, $0) }) {
            let guess = Guess(
                note: note.id, subject: .base(kind, before: before, saved: recorded, other: other),
                signature: context.signature,
                replaces: try kind == .stale ? covered(standing, by: other, in: note) : nil)
            if base.doubt == nil {
                lastRollback?.unlisted = guess
            } else if let id = try list(guess, at: file.path), kind == .stale {
                details.guess = id
            }
        }
        if try mayBeUnrelated || mayBeOfJoined || mayBeOnUnknown
            || (footing != nil && suspicions.mayRemoveUnseenLines())
        {
            // With no common version, the other outcome is the lines of both.
            let subject = Guess.Subject.base(.removal, before: before, saved: saved.version, other: .empty)
            try list(Guess(note: note.id, subject: subject, signature: context.signature), at: file.path)
        } else if base.doubt == nil, !base.isEqual, !extendsDisk {
            try tellOfRemoval(by: save, on: base.version, as: saved.version)
        }

        details.isCertain = base.doubt == nil && !evidence.mayBeSeveral
        file.lineage.saved(saved, as: details, onCandidate: base.index)
        (file.digest, file.stamp) = (digest, FileStamp(reading.status))
        witness.noteSaved(
            &file, over: save.file.lineage, unloadedMillis: try suspicions.unloadedBase()?.sinceMillis,
            status: reading.status, sightings: sightings)
        return saved.version
    }

    /// Whether an app has rewritten its own file just as it did last time. One version of such a file may share
    /// nothing with the next, which would otherwise be the sign of a second editor.
    private func isAppAgain(saving bytes: Bytes, over file: FileRecord, _ evidence: SaveEvidence) -> Bool {
        guard let last = file.lineage.lastSave, evidence.hint == nil, !evidence.wasUnwatched,
            !evidence.isBackdated, FileKinds.isAppState(bytes, at: file.path)
        else { return false }
        let manners = [last.manner, evidence.manner]
        return (manners.allSatisfy(\.keepsInode) || manners.allSatisfy { $0 == .replacing })
            && manners.allSatisfy(\.keepsBuffer)
            && witness.editors(of: file.path, before: evidence.timeMillis).isEmpty
    }

    private func chooseBase(of live: LiveSave) throws -> Base {
        let save = live.save
        let (lineage, evidence) = (save.file.lineage, save.evidence)
        if let held = try live.heldBase() { return held }
        if let hint = evidence.hint, !evidence.mayBeSeveral, lineage.index(namedBy: hint) == nil,
            lineage.unseenSaves.isEmpty,
            let version = try version(of: save.note, withFingerprint: hint.loadedFingerprint)
        {
            return Base(version: version, isEqual: hint.loadedFingerprint == evidence.fingerprint)
        }
        let choice = try BaseChoice.make(
            for: NoteText.plain(save.bytes), lineage: lineage, evidence: evidence,
            editors: { witness.editors(of: save.file.path, before: evidence.timeMillis) },
            text: { try self.text(of: save.note, at: $0) },
            hasPeerChange: { (try? peerChanges(of: save.note, from: $0, to: $1).isEmpty) != true })
        let all = lineage.all
        let onDisk = Base(
            version: all[choice.index].version, index: choice.index,
            isEqual: all[choice.index].fingerprint == evidence.fingerprint,
            doubt: choice.other.map { (choice.isOverruled ? .stale : .removal, all[$0].version) })
        return try live.base(than: onDisk)
    }

    /// Deals with a save that is an old version. Returns that version if the save is applied without being
    /// listed.
    private func weighRollback(_ save: Save, base: inout Base) throws -> Version? {
        let (lineage, evidence) = (save.file.lineage, save.evidence)
        if base.isEqual, evidence.isBackdated, base.version != save.file.version {
            // It passes for a stale buffer, which changes nothing. Whoever put it back should still hear of
            // that.
            base.doubt = (.rollbackRefused, save.file.version)
        }
        guard !base.isEqual, !save.bytes.isEmpty, Rollback.isPossible(evidence),
            let old = try oldVersion(equalTo: save), old != base.version
        else { return nil }
        var facts = Rollback.Facts()
        facts.takesPeersWork = try !peerChanges(of: save.note, from: old, to: base.version).isEmpty
        facts.isStepBack =
            lineage.former.last?.fingerprint == evidence.fingerprint
            || lineage.former.contains { $0.fingerprint == lineage.onDisk.fingerprint }
        facts.isByOpenEditor = witness.editors(of: save.file.path, before: evidence.timeMillis).account(
            for: evidence.manner)
        if let last = lastRollback, last.note != save.note.id, evidence.manner != .byGit,
            context.uptime - last.uptimeMillis < SaveRecorder.togetherMillis
        {
            facts.isOneOfSeveral = true
            if let guess = last.unlisted, let note = try ledger.entry(id: guess.note) {
                try list(guess, at: note.path)
            }
        }
        let isOwnDoing = facts.isByOpenEditor || evidence.manner == .byGit || evidence.isByLastSaver
        if !isOwnDoing { lastRollback = (save.note.id, context.uptime, nil) }
        switch Rollback(evidence, facts) {
        case .apply: return isOwnDoing ? nil : old
        case .applyAndList: if base.doubt?.kind != .stale { base.doubt = (.rollbackApplied, old) }
        case .keepAndList:
            base = Base(version: old, isEqual: true, doubt: (.rollbackRefused, save.file.version))
        }
        return nil
    }

    /// The whole history is searched only where something about the save is unusual.
    private func oldVersion(equalTo save: Save) throws -> Version? {
        let (lineage, evidence) = (save.file.lineage, save.evidence)
        if let former = lineage.former.last(where: { $0.fingerprint == evidence.fingerprint }) {
            return former.version
        }
        let isUnusual =
            evidence.isBackdated || evidence.wasUnwatched || evidence.manner == .byGit
            || (!evidence.extendsDisk && abs(save.bytes.count - lineage.onDisk.size) > 32)
        return isUnusual ? try ledger.document(of: save.note).save(withContent: save.bytes) : nil
    }

    private func version(of note: Entry, withFingerprint fingerprint: UInt64) throws -> Version? {
        var seen: Set<Version> = []
        let changes = try ledger.document(of: note).changes(since: .empty).suffix(SaveRecorder.mostSearched)
        return try changes.reversed().flatMap { [Version([$0.id]), $0.parents] }.first {
            try seen.insert($0).inserted
                && SideFiles.fingerprint(of: sha256(ledger.content(of: note, at: $0)[...])) == fingerprint
        }
    }

    /// Lines that were appended to a file just as it was swapped out are missing from its successor, so the
    /// next append is concurrent with them and could be merged in ahead. If it is, this puts it after them.
    private func keepOrder(ofAppend change: Change, _ save: Save, before: Version, by signature: Signature)
        throws
    {
        let size = save.file.lineage.onDisk.size
        let missed = try ledger.document(of: save.note).changes(in: before, notIn: save.file.version).filter {
            $0.author == signature.author.bytes
        }.map(\.id)
        guard !missed.isEmpty, size == 0 || save.bytes[size - 1] == 0x0A else { return }
        let earlier = try ledger.content(of: save.note, at: Version(save.file.version.heads + missed))
        let (both, ordered) = (Version(missed + [change.id]), earlier + save.bytes[size...])
        let merged = try ledger.content(of: save.note, at: both)
        // The two texts come from different merges. Nothing else that those differ in may pass for somebody's edit.
        func lines(_ text: Bytes) -> [ArraySlice<UInt8>] {
            text.split(separator: 0x0A, omittingEmptySubsequences: false).sorted {
                $0.lexicographicallyPrecedes($1)
            }
        }
        guard earlier.last == 0x0A, merged != ordered, lines(merged) == lines(ordered) else { return }
        try ledger.edit(
            save.note, to: ordered, on: both, by: signature, message: "keep appended lines in order")
    }

    /// A later base than one that is not sure, if the save would otherwise double lines that came after it.
    private func footing(of save: Save, on base: Base, mayBeOnUnknown: Bool) throws -> Footing? {
        let evidence = save.evidence
        let followsGap = base.index.map { save.file.lineage.all[$0].followsGap } ?? false
        let isOneKnownSave = !evidence.mayBeSeveral && !mayBeOnUnknown && !followsGap
        guard !base.isEqual, base.version != save.note.node.version else { return nil }
        var shown = save.file.lineage.all
        let suspicions = Suspicions(save: save, base: base, ledger: ledger, witness: witness)
        // A base that a hint names and the lineage lacks may be from before the buffer's last save.
        if isOneKnownSave, let index = base.index, base.doubt == nil, try !suspicions.showsEarlierLoad() {
            // So may any base that a hint names, if the hint of that save was missed.
            shown = shown.dropFirst(index + 1).filter { $0.isSave && $0.token == 0 }
            guard evidence.hint != nil, !shown.isEmpty else { return nil }
        } else if isOneKnownSave, let index = base.index, base.doubt?.kind == .stale {
            // The only editor, which has been open all along, has typed such lines itself.
            let editors = witness.editors(of: save.file.path, before: evidence.timeMillis)
            let nextMillis = shown.dropFirst(index + 1).first?.sinceMillis ?? .max
            if editors.leastCount == 1, editors.account(for: evidence.manner),
                editors.allSatisfy({ $0.sinceMillis < nextMillis - SaveRecorder.closeMillis }),
                !evidence.followsRead,
                !shown.contains(where: \.followsGap),
                !shown.dropFirst(index + 1).contains(where: \.wasUnwatched)
            {
                return nil
            }
        }
        return try ledger.footing(
            for: save.bytes, on: base.version, in: save.note,
            shown: shown.reversed().map { held in { try self.text(of: save.note, at: held.version) } })
    }

    /// The earlier guess, if all the text that it kept is in `version` too, and it took away none. A base that is older
    /// by the lineage may still have lines that the save lacks, and then only that guess can bring them back.
    private func covered(_ id: ID?, by version: Version, in note: Entry) throws -> ID? {
        guard let id, let guess = ledger.reviews.open[id],
            case .base(.stale, _, let saved, let earlier) = guess.subject,
            try ledger.document(of: note).changes(in: earlier, notIn: version).isEmpty
        else { return nil }
        let written = Set(try text(of: note, at: saved).split(separator: 0x0A))
        let taken = try Outcomes(of: guess, in: ledger.document(of: note))?.onlyOther ?? []
        return taken.allSatisfy { !NoteText.hasWords($0[...]) || written.contains($0[...]) } ? id : nil
    }

    /// Lists the guess, unless both outcomes read the same. Returns its id.
    @discardableResult
    func list(_ guess: Guess, at path: Path) throws -> ID? {
        guard case .base(let doubt, _, _, _) = guess.subject, let note = try ledger.entry(id: guess.note),
            try Outcomes(of: guess, in: ledger.document(of: note))?.differ == true
        else { return nil }
        let id = try ledger.add(guess)
        let what =
            switch doubt {
            case .stale: "\(path) was saved from an older version, so the newer text was kept too."
            case .removal: "The save of \(path) removed text that its editor may never have had."
            case .rollbackRefused: "\(path) was replaced by an old version, so the later text was put back."
            case .rollbackApplied: "\(path) went back to an old version, which removed later text."
            }
        try warnings.add("\(what) If that is wrong: notefolder review reverse \(id.reviewName)", about: path)
        return id
    }

    private func tellOfRemoval(by save: Save, on base: Version, as saved: Version) throws {
        let (arrivals, note, path) = (save.file.lineage.arrivals, save.note, save.file.path)
        guard !arrivals.isEmpty else { return }
        let (had, bytes) = (try text(of: note, at: base), NoteText.plain(save.bytes))
        for arrival in arrivals.reversed() {
            guard let latest = try peerChanges(of: note, from: arrival.before, to: arrival.after).last,
                try BaseChoice.removes(
                    from: text(of: note, at: arrival.before), to: text(of: note, at: arrival.after),
                    base: had,
                    save: bytes)
            else { continue }
            let author = ledger.name(of: Signature(of: latest).author).printable
            return try warnings.add(
                "The save of \(path) removed a recent change by \(author). "
                    + "To take the save back: notefolder undo \(path.commandWord) --at \(saved.name.prefix(8))",
                about: path)
        }
    }

    private func text(of note: Entry, at version: Version) throws -> Bytes {
        NoteText.plain(try ledger.content(of: note, at: version))
    }

    private func peerChanges(of note: Entry, from older: Version, to newer: Version) throws -> [Change] {
        try ledger.document(of: note, holding: [older, newer]).changes(in: newer, notIn: older).filter {
            !$0.isRepair && $0.author != context.machine.id.bytes
        }
    }
}

import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Decides which note a finished file of text belongs to, and records it there.
struct TextFiles: MirrorPart {
    let workspace: Workspace
    private let moves: Moves

    init(workspace: Workspace, moves: Moves) {
        (self.workspace, self.moves) = (workspace, moves)
    }

    /// Records a finished file of text that differs from what its entry, if it has one, last held.
    func record(_ reading: FileReading, digest: Bytes, at path: Path, entry known: Entry?) throws {
        if let known, let end = try recorder.patience(with: reading.bytes, at: path, of: known) {
            return agenda.postpone(path, LookQueue.Cause(at: context.uptime), until: end)
        }
        var entry = known
        if let former = known, try former.isAttachment || ledger.principal(of: former).node.purged != nil {
            try records.recordDeletion(of: former)
            entry = nil
        }
        var lookalike = entry == nil ? try absences.entry(digest: digest, text: reading.bytes, at: path) : nil
        if let lookalike, lookalike.file?.digest != digest,
            let end = absences[lookalike.number].map(absences.likenessMillis),
            context.uptime < end
        {
            return agenda.postpone(path, LookQueue.Cause(at: context.uptime), until: end)
        }
        let isMatch =
            try lookalike.map { try !moves.mustStayApart(from: $0, digest: digest, at: path) } ?? false
        if isMatch, let moved = lookalike {
            try moves.recordMove(of: moved, to: path)
            (entry, lookalike) = (moved, nil)
        }
        // Across a subfolder's border, each file is plainly on its own side, and nothing is left to ask.
        if let other = lookalike, try !ledger.isShared(other) { lookalike = nil }
        let forwarder = entry == nil ? try forwarders.forwarder(of: reading.bytes, at: path) : nil
        let deleted =
            entry == nil && forwarder == nil
            ? try forwarders.deletedNote(savedAs: reading.bytes, at: path) : nil
        entry = entry ?? forwarder ?? deleted
        context.syncBeforeCommit(path)
        if entry?.file?.stamp.isSameFile(as: FileStamp(reading.status)) != true {
            context.syncBeforeCommit(path.parent)
        }
        if path == Names.ignoreFile { rules.markStale() }
        guard let entry, var file = entry.file else {
            return try recordNewText(reading, digest: digest, at: path, sharedLookalike: lookalike)
        }

        try attributes.recordModes(of: reading.status, at: path, entry: entry)
        if file.digest != digest {
            let former = file.stamp
            let sightings = witness.takeSightings(into: &file, at: path)
            let mayBeNew =
                try forwarder != nil
                ? forwarders.mayBeNewNote(reading.bytes, inPlaceOf: file, of: entry)
                : entry === known
                    && (takesNameOfUnwritten(reading.bytes, file: file, of: entry)
                        || forwarders.mayBeOfFormerNote(reading.bytes, inPlaceOf: file, of: entry))
            let isGuess =
                try isMatch || mayBeNew || deleted != nil
                || mayBeAnotherNote(reading, inPlaceOf: file, of: entry, sightings: sightings)
            let saved = try recorder.record(
                reading, digest: digest, of: entry, file: &file, sightings: sightings,
                mayBeUnrelated: mayBeNew, message: isGuess ? SaveMark.match : "")
            try attributes.recordDate(of: reading.status, since: former, version: saved, entry: entry)
            // A save that changes nothing still brings the note back.
            if deleted?.isLive == false {
                try ledger.edit(entry, to: ledger.content(of: entry), message: SaveMark.match)
            }
            if isMatch, let save = saved.heads.first {
                try ledger.add(
                    Guess(note: entry.id, subject: .match(save: save), signature: context.signature))
            }
        }
        records.restamp(&file, with: reading.status)
        store[disk: entry].file = file
        queues.describeLater(entry)
        try queues.unsettle(entry)
        try absences.notePresence(of: entry)
    }

    /// Whether the file may be a new note, under the name of one that a crash kept from reaching the disk.
    private func takesNameOfUnwritten(_ bytes: Bytes, file: FileRecord, of entry: Entry) throws -> Bool {
        guard file.mayNeverHaveStood else { return false }
        return try replacesLines(
            of: NoteText.plain(ledger.content(of: entry, at: file.version)),
            with: NoteText.plain(bytes))
    }

    /// Whether a note may have been deleted and another made under its name, too fast or unseen to tell from
    /// a save. An editor's save seldom both drops whole lines and brings others. It matters if the note is
    /// lent, which another member may have done without our knowing yet.
    private func mayBeAnotherNote(
        _ reading: FileReading, inPlaceOf file: FileRecord, of entry: Entry, sightings: ReadTracker.Sightings
    ) throws -> Bool {
        guard sightings.manner == nil, sightings.wasRemoved || !sightings.sawSave, !entry.isBorrowed,
            !file.stamp.isSameFile(as: FileStamp(reading.status)),
            case let note = try ledger.principal(of: entry),
            try ledger.roster.hasMembers || ledger.isShared(note)
        else { return false }
        return try replacesLines(
            of: NoteText.plain(ledger.content(of: note, at: file.version)),
            with: NoteText.plain(reading.bytes))
    }

    /// A file with no record: a note that we know by other means, or a new one.
    private func recordNewText(_ reading: FileReading, digest: Bytes, at path: Path, sharedLookalike: Entry?)
        throws
    {
        let (bytes, time) = (reading.bytes, records.timeMillis(of: reading.status.modifiedNanos))
        let sidecar = try formerSidecar(of: path)
        let entry: Entry
        var version: Version?
        switch try identity(of: bytes, at: path, sidecar: sidecar, sharedLookalike: sharedLookalike) {
        case .copy(let note):
            entry = note
            try attributes.recordModes(ofNewFile: reading.status, at: path, entry: entry)
            if try entry.node.version == .empty || ledger.content(of: entry) != bytes {
                version = try ledger.addCopy(
                    bytes, to: entry, of: sidecar?.version ?? .empty, timeMillis: time)
                try ledger.raiseRules(of: entry)
            }
        case .revival(let note):
            entry = note
            try attributes.recordModes(ofNewFile: reading.status, at: path, entry: entry)
            try ledger.edit(
                entry, to: bytes, message: bytes == ledger.content(of: entry) ? "" : SaveMark.match)
        case .new(let shared):
            entry = try ledger.createNote(
                bytes, digest: digest, at: path, timeMillis: time,
                modes: attributes.modes(of: reading.status, at: path), former: sidecar)
            try attributes.recordModes(ofNewFile: reading.status, at: path, entry: entry)
            if let shared { try ledger.keepApart(entry, from: shared) }
        }
        var file = FileRecord(
            path: path, stamp: FileStamp(reading.status), digest: digest,
            version: version ?? entry.node.version,
            watch: witness.watch)
        records.restamp(&file, with: reading.status)
        witness.noteFound(
            &file, status: reading.status,
            isFirstScan: agenda.isStarting && rules.isNewFolder && sidecar == nil)
        (store[disk: entry].file, store[disk: entry].formerLineage) = (file, nil)
        queues.describeLater(entry)
        try queues.unsettle(entry)
        context.reporter.report(.saved, "Added \(path).", path: path)
    }

    private func identity(of bytes: Bytes, at path: Path, sidecar: Sidecar?, sharedLookalike: Entry?) throws
        -> FileIdentity<Entry>
    {
        let ledger = ledger
        var facts = FileIdentity<Entry>.Facts()
        facts.claimants = try ledger.currentEntries(wanting: path).filter {
            !$0.isAttachment && $0.file == nil
        }.map {
            FileIdentity.Claimant($0, isLive: $0.isLive, deletedMillis: $0.node.deletion?.timeMillis)
        }
        (facts.isEmpty, facts.hasSidecar, facts.missingLookalike) = (
            bytes.isEmpty, sidecar != nil, sharedLookalike
        )
        facts.noteOfSidecar = try sidecar.flatMap { try ledger.entry(id: $0.id) }.map(ledger.principal)
        facts.isShared = ledger.isShared
        facts.isAlike = { try areRelated(NoteText.plain(bytes), NoteText.plain(ledger.content(of: $0))) }
        facts.wouldShare = { try ledger.wouldShare(bytes, through: $0) }
        return try FileIdentity(facts)
    }

    /// A sidecar that no entry accounts for is from a history that was lost.
    private func formerSidecar(of path: Path) throws -> Sidecar? {
        guard agenda.isStarting,
            let reading = try? disk.read(Sidecar.path(for: path), atMost: Sidecar.mostBytes),
            let sidecar = try? Sidecar(parsing: reading.bytes)
        else { return nil }
        guard let known = try ledger.entry(id: sidecar.id).map(ledger.principal) else { return sidecar }
        return known.isNote && known.file == nil && known.disk.sidecar == nil && known.isLive ? sidecar : nil
    }
}

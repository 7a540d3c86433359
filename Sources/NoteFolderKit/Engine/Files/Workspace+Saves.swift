import Basics
import FolderIO
import NoteStore
import SyncCore
import TextMerge

extension Workspace {
    /// A note that has been gone for less than this may be in the middle of a save, and is not matched by likeness.
    private static let midSaveMillis: Int64 = 100

    /// Records a finished file of text that differs from what its entry, if it has one, last held.
    func recordText(_ reading: FileReading, digest: Bytes, at path: Path, entry known: Entry?) throws {
        var entry = known
        if let former = known, try former.isAttachment || ledger.principal(of: former).node.purged != nil {
            try recordDeletion(of: former)
            entry = nil
        }
        var lookalike = entry == nil ? try absentEntry(digest: digest, text: reading.bytes, at: path) : nil
        if let lookalike, lookalike.file?.digest != digest,
            let end = absences[lookalike.number].map({ $0.sinceMillis + Workspace.midSaveMillis }),
            context.uptime < end
        {
            return looks.postpone(path, LookQueue.Cause(at: context.uptime), until: end)
        }
        let isMatch = try lookalike.map { try !mustStayApart(from: $0, digest: digest) } ?? false
        if isMatch, let moved = lookalike {
            try recordMove(of: moved, to: path)
            (entry, lookalike) = (moved, nil)
        }
        let forwarder = entry == nil ? try forwarder(of: reading.bytes, at: path) : nil
        entry = entry ?? forwarder
        context.syncBeforeCommit(path)
        if entry?.file?.stamp.isSameFile(as: FileStamp(reading.status)) != true {
            context.syncBeforeCommit(path.parent)
        }
        if path == Names.ignoreFile { scopeIsStale = true }
        guard let entry, var file = entry.file else {
            return try recordNewText(reading, digest: digest, at: path, sharedLookalike: lookalike)
        }

        if file.digest != digest {
            let sightings = witness.takeSightings(into: &file, at: path)
            let mayBeNew = try forwarder != nil && mayBeNewNote(reading.bytes, inPlaceOf: file, of: entry)
            let isGuess =
                try isMatch || mayBeNew
                || mayBeAnotherNote(reading, inPlaceOf: file, of: entry, sightings: sightings)
            let saved = try recorder.record(
                reading, digest: digest, of: entry, file: &file, sightings: sightings,
                mayBeUnrelated: mayBeNew, message: isGuess ? Lookalikes.message : "")
            if isMatch, let save = saved.heads.first {
                try ledger.add(
                    Guess(note: entry.id, subject: .match(save: save), signature: context.signature))
            }
        }
        restamp(&file, with: reading.status)
        entry.file = file
        ledger.describeLater(entry)
        try ledger.unsettle(entry)
        try notePresence(of: entry)
    }

    /// A share follows its note only by proof. A file that we were writing when we crashed is known by its bytes.
    func mustStayApart(from lookalike: Entry, digest: Bytes) throws -> Bool {
        try ledger.isShared(lookalike)
            && !(lookalike.file?.wasNeverSeen == true && lookalike.file?.digest == digest)
    }

    /// Whether a note may have been deleted and another made under its name, too fast or unseen to tell from a save.
    /// An editor's save seldom both drops whole lines and brings others. It matters if the note is lent, which
    /// another member may have done without our knowing yet.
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
        var sharedLookalike = sharedLookalike
        let (bytes, time) = (reading.bytes, timeMillis(of: reading.status.modifiedNanos))
        let claimants = try ledger.entries(context.store.entries(wanting: path)).filter {
            !$0.isAttachment && $0.file == nil
        }
        let sidecar = try formerSidecar(of: path)
        var deleted = sidecar == nil ? try recentlyDeleted(among: claimants, like: bytes) : nil
        if let shared = deleted, try ledger.isShared(shared) { (sharedLookalike, deleted) = (shared, nil) }
        let entry: Entry
        var version: Version?
        if let awaited = try sidecar.flatMap({ try ledger.entry(id: $0.id) }).map(ledger.principal)
            ?? claimants.first(where: { try $0.isLive && !ledger.wouldShare(bytes, through: $0) })
        {
            entry = awaited
            if try entry.node.version == .empty || ledger.content(of: entry) != bytes {
                version = try ledger.addCopy(
                    bytes, to: entry, of: sidecar?.version ?? .empty, timeMillis: time)
            }
        } else if let deleted {
            entry = deleted
            try ledger.edit(
                entry, to: bytes, message: bytes == ledger.content(of: entry) ? "" : Lookalikes.message)
        } else {
            entry = try ledger.createNote(bytes, digest: digest, at: path, timeMillis: time, former: sidecar)
            if let sharedLookalike { try ledger.keepApart(entry, from: sharedLookalike) }
        }
        var file = FileRecord(
            path: path, stamp: FileStamp(reading.status), digest: digest,
            version: version ?? entry.node.version,
            watch: witness.watch)
        restamp(&file, with: reading.status)
        witness.noteFound(
            &file, status: reading.status, isFirstScan: isStarting && isNewFolder && sidecar == nil)
        (entry.file, entry.formerLineage) = (file, nil)
        ledger.describeLater(entry)
        try ledger.unsettle(entry)
        context.reporter.report(.saved, "Added \(path).", path: path)
    }

    /// A sidecar that no entry accounts for is from a history that was lost.
    private func formerSidecar(of path: Path) throws -> Sidecar? {
        guard isStarting, let reading = try? disk.read(Sidecar.path(for: path), atMost: Sidecar.mostBytes),
            let sidecar = try? Sidecar(parsing: reading.bytes)
        else { return nil }
        guard let known = try ledger.entry(id: sidecar.id).map(ledger.principal) else { return sidecar }
        return known.isNote && known.file == nil && known.sidecar == nil && known.isLive ? sidecar : nil
    }

    /// A deleted note comes back with its history when much the same text is saved under its name.
    private func recentlyDeleted(among claimants: [Entry], like bytes: Bytes) throws -> Entry? {
        let deleted = claimants.filter { !$0.isLive && $0.node.deletion != nil }
        guard !bytes.isEmpty,
            let last = deleted.max(by: {
                $0.node.deletion?.timeMillis ?? 0 < $1.node.deletion?.timeMillis ?? 0
            })
        else { return nil }
        return try areRelated(NoteText.plain(bytes), NoteText.plain(ledger.content(of: last))) ? last : nil
    }
}

extension Path {
    /// The path as an argument in a suggested command, where it cannot be taken for an option.
    var commandWord: String { (bytes.first == 0x2D ? Bytes("./") + bytes : bytes).shellWord }
}

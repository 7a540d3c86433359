import Basics
import FolderIO
import NoteStore
import SyncCore
import TextMerge

extension Workspace {
    /// An older hint is from a write that was called off.
    private static let hintLifeNanos: UInt64 = 120_000_000_000

    /// Records a finished file of text that differs from what its entry, if it has one, last held.
    func recordText(_ reading: FileReading, digest: Bytes, at path: Path, entry known: Entry?) throws {
        var entry = known
        if let former = known, try former.isAttachment || ledger.principal(of: former).node.purged != nil {
            try recordDeletion(of: former)
            entry = nil
        }
        if entry == nil, let moved = try absentEntry(digest: digest, text: reading.bytes, at: path) {
            try recordMove(of: moved, to: path)
            entry = moved
        }
        entry = try entry ?? forwarder(of: reading.bytes, at: path)
        context.syncBeforeCommit(path)
        if entry?.file?.stamp.isSameFile(as: FileStamp(reading.status)) != true {
            context.syncBeforeCommit(path.parent)
        }
        if path == Names.ignoreFile { scopeIsStale = true }
        guard let entry, var file = entry.file else {
            return try recordNewText(reading, digest: digest, at: path)
        }

        if file.digest != digest {
            let sightings = takeSightings(into: &file)
            var evidence = SaveEvidence(fingerprint: SideFiles.fingerprint(of: digest))
            evidence.followsRead = sightings.saveFollowsRead
            evidence.hint = takeHint(for: path, status: reading.status)
            evidence.hasTwoLocks = !file.lineage.earlier.isEmpty && lockCount(of: path) > 1
            try recordSave(reading, digest: digest, of: entry, file: &file, evidence: evidence)
            file.lineage.noteReads(sightings.laterReads)
        }
        restamp(&file, with: reading.status)
        entry.file = file
        ledger.describeLater(entry)
        try ledger.unsettle(entry)
        try notePresence(of: entry)
    }

    /// Records the bytes as a change on the version that their editor had, and brings `file` up to date.
    func recordSave(
        _ reading: FileReading, digest: Bytes, of entry: Entry, file: inout FileRecord,
        evidence given: SaveEvidence
    ) throws {
        let note = try ledger.principal(of: entry)
        let own = context.machine.id.bytes
        var evidence = given
        evidence.isInPlace =
            file.stamp.inode == reading.status.inode && file.stamp.bornNanos == reading.status.bornNanos
        // Comparing is far quicker than hashing, where the text is at hand.
        evidence.extendsDisk =
            try
            (file.version != note.node.version
            || NoteText.starts(reading.bytes, with: ledger.content(of: note)))
            && file.isExtended(by: reading.bytes)
        func text(_ version: Version) throws -> Bytes {
            NoteText.plain(try ledger.content(of: note, at: version))
        }
        let slot = try ledger.slot(of: note)
        func strangers(_ older: Version, _ newer: Version) -> [Change] {
            slot.document.changes(in: newer, notIn: older).filter { !$0.isRepair && $0.author != own }
        }
        let choice = try BaseChoice.make(
            for: NoteText.plain(reading.bytes), lineage: file.lineage, evidence: evidence, text: text,
            hasPeerChange: { !strangers($0, $1).isEmpty })
        let base = file.lineage.all[choice.index]

        func removedArrival() throws -> Change? {
            guard !file.lineage.arrivals.isEmpty else { return nil }
            let (had, save) = (try text(base.version), NoteText.plain(reading.bytes))
            return try file.lineage.arrivals.last {
                try !strangers($0.before, $0.after).isEmpty
                    && BaseChoice.removes(from: text($0.before), to: text($0.after), base: had, save: save)
            }.flatMap { strangers($0.before, $0.after).last }
        }

        var saved = Lineage.Candidate(
            version: base.version, fingerprint: evidence.fingerprint, size: reading.bytes.count)
        saved.token = evidence.hint?.token ?? 0
        if base.fingerprint != evidence.fingerprint || choice.isOverruled {
            let signature = Signature(
                author: context.machine.id, timeMillis: timeMillis(of: reading.status.changedNanos))
            let change = try ledger.edit(note, to: reading.bytes, on: base.version, by: signature)
            saved.version = Version([change.id])
            let (path, id) = (file.path, change.id.description.prefix(8))
            context.reporter.report(.saved, "Saved \(path).", path: path)
            if choice.isOverruled {
                try warnings.add(
                    "\(path) was saved from an older version, so the newer text was kept too. "
                        + "To have exactly what you saved: notefolder restore \(path.commandWord) --at \(id)",
                    about: path)
            } else if !evidence.extendsDisk, let latest = try removedArrival() {
                let author = ledger.name(of: Signature(of: latest).author).printable
                try warnings.add(
                    "The save of \(path) removed a recent change by \(author). "
                        + "To take the save back: notefolder undo \(path.commandWord) --at \(id)", about: path
                )
            }
        }
        file.lineage.saved(saved, onCandidate: choice.index, inPlace: evidence.isInPlace)
        file.digest = digest
        file.stamp = FileStamp(reading.status)
    }

    /// Credits the reads and lock changes seen so far to the version that is on disk.
    @discardableResult
    func takeSightings(into file: inout FileRecord) -> ReadTracker.Sightings {
        let sightings = reads.take(file.path)
        file.lineage.noteReads(sightings.reads)
        let wasBlind = file.watch != watch
        if wasBlind, file.lineage.onDisk.holders == 0 { file.lineage.noteReads(1) }
        if sightings.lockWasReleased || (wasBlind && lockCount(of: file.path) == 0) {
            file.lineage.releaseLocks()
        }
        file.watch = watch
        return sightings
    }

    func lockCount(of note: Path) -> Int {
        SideFiles.locks(of: note).count { (try? disk.status(of: $0)) != nil }
    }

    func takeHint(for note: Path, status: FileStatus) -> SaveEvidence.Hint? {
        let path = SideFiles.hint(of: note)
        guard let reading = try? disk.read(path, atMost: 256) else { return nil }
        try? disk.remove(path)
        let age = (status.changedNanos &- reading.status.changedNanos).magnitude
        return age < Workspace.hintLifeNanos ? SideFiles.hint(from: reading.bytes) : nil
    }

    /// A file with no record: a note that we know by other means, or a new one.
    private func recordNewText(_ reading: FileReading, digest: Bytes, at path: Path) throws {
        let (bytes, time) = (reading.bytes, timeMillis(of: reading.status.modifiedNanos))
        let claimants = try ledger.entries(context.store.entries(wanting: path)).filter {
            !$0.isAttachment && $0.file == nil
        }
        let sidecar = try formerSidecar(of: path)
        let entry: Entry
        var version: Version?
        if let awaited = try sidecar.flatMap({ try ledger.entry(id: $0.id) }).map(ledger.principal)
            ?? claimants.first(where: \.isLive)
        {
            entry = awaited
            if try entry.node.version == .empty || ledger.content(of: entry) != bytes {
                version = try ledger.addCopy(
                    bytes, to: entry, of: sidecar?.version ?? .empty, timeMillis: time)
            }
        } else if sidecar == nil, let deleted = try recentlyDeleted(among: claimants, like: bytes) {
            entry = deleted
            try ledger.edit(entry, to: bytes)
        } else {
            entry = try ledger.createNote(bytes, digest: digest, at: path, timeMillis: time, former: sidecar)
        }
        var file = FileRecord(
            path: path, stamp: FileStamp(reading.status), digest: digest,
            version: version ?? entry.node.version,
            watch: watch)
        restamp(&file, with: reading.status)
        file.lineage.noteReads(1 + reads.take(path).laterReads)
        (entry.file, entry.formerLineage) = (file, nil)
        if backlog.isEmpty { _ = takeHint(for: path, status: reading.status) }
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
        let deleted = claimants.filter { $0.tie == nil && $0.node.deletion != nil }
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

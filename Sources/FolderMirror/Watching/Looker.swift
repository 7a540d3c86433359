import Basics
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

/// Looks at one path: compares what is there with its record, and hands what has changed to the part that
/// records it.
final class Looker: MirrorPart {
    let workspace: Workspace
    private let moves: Moves
    private let texts: TextFiles
    private let hasher: WholeFiles
    /// When the last file that waits will have had its time to be filled, renamed over another, or found to have moved.
    private(set) var waitsUntilMillis: Int64 = .min

    init(workspace: Workspace, moves: Moves, texts: TextFiles, hasher: WholeFiles) {
        (self.workspace, self.moves, self.texts, self.hasher) = (workspace, moves, texts, hasher)
    }

    /// The looks that are due, each under the recorded spelling of its path.
    func takeDueLooks() throws -> [(path: Path, cause: LookQueue.Cause)] {
        let due = agenda.takeDueLooks()
        var paths = Set(due.map(\.path))
        return try due.compactMap { path, cause in
            guard try store.entry(withFileAt: path) == nil else { return (path, cause) }
            var spelled = try spellings.file(path)
            if spelled == path {
                // It may have been removed under this spelling, and then nothing shows that the two were one.
                for other in try store.files(spelledLike: path) where !paths.contains(other) {
                    agenda.look(at: other)
                }
                return (path, cause)
            }
            spelled = try moves.followCaseOnlyRename(of: spelled)
            return spelled == path || paths.insert(spelled).inserted ? (spelled, cause) : nil
        }
    }

    /// Records whatever has happened to the file at `path`. Returns how many bytes were read.
    @discardableResult
    func look(at path: Path, cause: LookQueue.Cause) throws -> Int {
        guard !mounts.waits(path) else {
            context.reporter.clear(.reading, at: path)
            return 0
        }
        do {
            let bytes = try examine(path, cause: cause)
            if !agenda.awaitsLook(path), try absences.isEmpty || !isAbsent(at: path) {
                context.reporter.clear(.reading, at: path)
                if !hasher.isHashing(path) { witness.noteNoSave(of: path) }
            }
            return bytes
        } catch let error as SystemError {
            if error.isMissing || error.isTooLarge {
                agenda.look(at: path)
            } else {
                context.reporter.raise(.reading, at: path, "Cannot read \(path): \(error.advice)")
                agenda.lookAgain(at: path, cause: cause, shortestMillis: 250, longestMillis: 30_000)
            }
            return 0
        }
    }

    /// Whether there is no file to read at `path`. If there was one, its time of grace begins.
    /// - Parameter wasWritten: Whether it has been back since the last look, so that the time begins anew.
    @discardableResult
    func noteIfAbsent(_ path: Path, wasWritten: Bool = false) throws -> Bool {
        guard !mounts.waits(path) else { return false }
        let status: FileStatus?
        do { status = try disk.status(of: path) } catch { return false }
        let exclusion = status.flatMap { rules.exclusion(of: path, $0) }
        if status?.kind == .file, exclusion == nil { return false }
        context.reporter.clear(.reading, at: path)
        if let exclusion, exclusion.needsAttention {
            unsynced.reportSkipped(path, exclusion)
        } else {
            context.reporter.clear(.skipping, at: path)
        }
        if status != nil || unsynced.hasCount(of: path.parent) { unsynced.set(nil, in: path.parent) }
        if let entry = try ledger.entry(withFileAt: path) {
            if status?.kind != .file {
                if wasWritten { absences.remove(entry.number) }
                try absences.noteAbsence(of: entry, isEmptied: false)
            }
        } else {
            witness.forgetReads(of: path)
            for waiting in try ledger.currentEntries(wanting: path)
            where waiting.disk.isUnsettled {
                queues.unsettled.add(waiting.number)
            }
        }
        return true
    }

    private func isAbsent(at path: Path) throws -> Bool {
        try store.entry(withFileAt: path).flatMap { absences[$0] } != nil
    }

    private func examine(_ path: Path, cause: LookQueue.Cause) throws -> Int {
        guard let status = try disk.status(of: path), status.kind == .file,
            rules.exclusion(of: path, status) == nil
        else {
            try noteIfAbsent(path)
            return 0
        }
        context.reporter.clear(.skipping, at: path)
        if moves.isUnclear(path) {
            guard context.uptime - cause.sinceMillis >= LookQueue.graceMillis else {
                wait(for: path, cause, until: cause.sinceMillis + LookQueue.graceMillis)
                return 0
            }
            try moves.decide(path)
        }
        let entry = try ledger.entry(withFileAt: path)
        if let entry, let file = entry.file, file.trustedStampHash != 0, file.stamp == FileStamp(status),
            !cause.wasWritten || entry.isAttachment
        {
            try absences.notePresence(of: entry)
            return 0
        }
        if entry == nil, isOnProbation(path, status: status, cause: cause) { return 0 }
        let mayBeText = scope.mayBeText(path) || entry?.isAttachment == false
        guard mayBeText, status.size <= Limits.noteBytes else {
            try hasher.start(path, status: status, cause: cause)
            return 0
        }

        let reading = try disk.read(path, atMost: Limits.noteBytes)
        func weigh() throws { try self.weigh(reading, at: path, entry: entry, cause: cause, status: status) }
        // This is all but sure to be a save.
        if let file = entry?.file, cause.wasWritten, reading.writers == .absent, !reading.bytes.isEmpty,
            !file.stamp.isUnwritten(since: FileStamp(reading.status))
        {
            try context.syncing(path, during: weigh)
        } else {
            try weigh()
        }
        return reading.bytes.count
    }

    private func weigh(
        _ reading: FileReading, at path: Path, entry: Entry?, cause: LookQueue.Cause, status: FileStatus
    ) throws {
        let digest = sha256(reading.bytes[...])
        switch FileMeaning(
            facts(of: reading, digest: digest, at: path, entry: entry, cause: cause, status: status))
        {
        case .unchanged:
            if let entry { try noteUnchanged(entry, reading: reading, status: status, cause: cause) }
        case .beingWritten(let isOverdue):
            if isOverdue {
                context.reporter.raise(
                    .reading, at: path, "\(path) waits for the program that is writing it. Close it there.")
            }
            agenda.lookAgain(at: path, cause: cause, shortestMillis: 1, longestMillis: 1000)

        case .emptied: if let entry { try absences.noteAbsence(of: entry, isEmptied: true) }
        case .newAndEmpty: wait(for: path, cause, until: cause.sinceMillis + LookQueue.graceMillis)
        case .awaitingEvents: agenda.postpone(path, cause, until: context.uptime)
        case .text: try texts.record(reading, digest: digest, at: path, entry: entry)
        case .opaque: try hasher.start(path, status: status, cause: cause)
        }
    }

    /// Whether a new file is too young to record, as it may yet be renamed over another. If so, a later look is planned.
    /// One that may be a missing note does not wait, since that note's time of grace is running;
    /// nor does one that the first scan finds, which may belong to a lost history.
    private func isOnProbation(_ path: Path, status: FileStatus, cause: LookQueue.Cause) -> Bool {
        let ageMillis = max(
            context.now.wallMillis &- status.changedNanos / 1_000_000, context.uptime - cause.sinceMillis)
        let leftMillis = FileMeaning.probationMillis(forNewFile: path.name) &- ageMillis
        guard leftMillis > 0, absences.isEmpty, !agenda.isStarting, path != Names.ignoreFile else {
            return false
        }
        wait(for: path, cause, until: context.uptime + leftMillis)
        return true
    }

    /// Puts a look off, and has the folder count as unsettled until then.
    private func wait(for path: Path, _ cause: LookQueue.Cause, until millis: Int64) {
        waitsUntilMillis = max(waitsUntilMillis, millis)
        agenda.postpone(path, cause, until: millis)
    }

    private func facts(
        of reading: FileReading, digest: Bytes, at path: Path, entry: Entry?, cause: LookQueue.Cause,
        status: FileStatus
    ) -> FileMeaning.Facts {
        var facts = FileMeaning.Facts()
        (facts.isRecordedNote, facts.hasRecordedBytes) = (
            entry?.isAttachment == false, entry?.file?.digest == digest
        )
        (facts.isEmpty, facts.changedWhileRead) = (
            reading.bytes.isEmpty, reading.status.size != reading.bytes.count
        )
        facts.hasWriter = reading.writers == .unknown ? nil : reading.writers == .present
        (facts.seemsOpen, facts.waitedMillis) = (cause.seemsOpen, context.uptime - cause.sinceMillis)
        facts.ageMillis = context.now.wallMillis &- status.changedNanos / 1_000_000
        facts.extendsRecordedBytes = { entry?.file?.isExtended(by: reading.bytes) ?? true }
        facts.hasUnheardEvents = { [disk] in disk.hasUntakenWrite(to: path) }
        facts.isText = {
            entry?.isAttachment == false || path == Names.ignoreFile
                ? NoteText.isText(reading.bytes) : FileKinds.isText(reading.bytes, named: path.name)
        }
        return facts
    }

    private func noteUnchanged(
        _ entry: Entry, reading: FileReading, status: FileStatus, cause: LookQueue.Cause
    ) throws {
        guard var file = entry.file else { return }
        let isRewritten = !file.stamp.isUnwritten(since: FileStamp(reading.status))
        if isRewritten { context.syncBeforeCommit(file.path, file.path.parent) }
        // A later move is known by the new inode, also after a power cut.
        if !file.stamp.isSameFile(as: FileStamp(reading.status)) { store.requireSync() }
        if isRewritten || cause.wasWritten { witness.noteUnchanged(&file, status: status) }
        try attributes.recordModes(of: reading.status, at: file.path, entry: entry)
        try attributes.recordDate(of: reading.status, since: file.stamp, version: file.version, entry: entry)
        records.restamp(&file, with: reading.status)
        store[disk: entry].file = file
        try store.save(entry)
        try absences.notePresence(of: entry)
    }
}

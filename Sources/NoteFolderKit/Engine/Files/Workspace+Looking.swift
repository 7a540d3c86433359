import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

extension Workspace {
    /// A second write this soon after the first may leave the file's times as they were.
    private static let sameTimeMillis: Int64 = 50
    /// Without leases, how long a file that was modified and never closed must rest to count as finished.
    private static let unclosedMillis: Int64 = 30_000

    /// The looks that are due, each under the recorded spelling of its path.
    func takeDueLooks() throws -> [(path: Path, cause: LookQueue.Cause)] {
        let due = looks.takeDue(at: context.uptime)
        var paths = Set(due.map(\.path))
        return try due.compactMap { path, cause in
            guard try context.store.entry(withFileAt: path) == nil else { return (path, cause) }
            var spelled = try spellings.file(path)
            if spelled == path {
                // It may have been removed under this spelling, and then nothing shows that the two were one.
                for other in try context.store.files(spelledLike: path) where !paths.contains(other) {
                    looks.add(other, now: context.uptime)
                }
                return (path, cause)
            }
            spelled = try followCaseOnlyRename(of: spelled)
            return spelled == path || paths.insert(spelled).inserted ? (spelled, cause) : nil
        }
    }

    /// Returns where the file is recorded afterwards.
    func followCaseOnlyRename(of path: Path, in listing: Spellings.Listing? = nil) throws -> Path {
        guard let target = spellings.caseOnlyRename(of: path, in: listing),
            scope.exclusion(of: target) == nil,
            let entry = try ledger.entry(withFileAt: path)
        else { return path }
        try recordMove(of: entry, to: target)
        return target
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
            if !looks.contains(path), try absences.isEmpty || !isAbsent(at: path) {
                context.reporter.clear(.reading, at: path)
                if hashings.allSatisfy({ $0.path != path }) { witness.reads.saveCameToNothing(path) }
            }
            return bytes
        } catch let error as SystemError {
            if error.isMissing || error.isTooLarge {
                looks.add(path, now: context.uptime)
            } else {
                context.reporter.raise(.reading, at: path, "Cannot read \(path): \(error.advice)")
                lookAgain(at: path, cause: cause, shortestMillis: 250, longestMillis: 30_000)
            }
            return 0
        }
    }

    /// Whether a file that may still be open counts as saved: it has only grown, and for a second.
    func hasOnlyGrown(_ bytes: Bytes, from file: FileRecord?, sinceMillis: Int64) -> Bool {
        guard context.uptime - sinceMillis >= LookQueue.graceMillis, !bytes.isEmpty else { return false }
        return file?.isExtended(by: bytes) ?? true
    }

    /// Notes that the file has this stamp, which vouches for its bytes unless it is very new.
    func restamp(_ file: inout FileRecord, with status: FileStatus) {
        file.stamp = FileStamp(status)
        file.needsReading =
            (context.now.wallMillis &- status.changedNanos / 1_000_000).magnitude < Workspace.sameTimeMillis
        file.isDormant = false
    }

    /// When a file was made or changed, as far as its times can be believed.
    func timeMillis(of nanos: Int64) -> Int64 {
        min(max(nanos / 1_000_000, 0), context.now.wallMillis)
    }

    func lookAgain(at path: Path, cause: LookQueue.Cause, shortestMillis: Int64, longestMillis: Int64) {
        let wait = min(shortestMillis << min(cause.attempts, 16), longestMillis)
        let graceEnd = cause.sinceMillis + LookQueue.graceMillis
        looks.postpone(
            path, cause, until: min(context.uptime + wait, graceEnd > context.uptime ? graceEnd : .max))
    }

    private func isAbsent(at path: Path) throws -> Bool {
        try context.store.entry(withFileAt: path).flatMap { absences[$0] } != nil
    }

    private func examine(_ path: Path, cause: LookQueue.Cause) throws -> Int {
        guard let status = try disk.status(of: path), status.kind == .file, exclusion(of: path, status) == nil
        else {
            try noteIfAbsent(path)
            return 0
        }
        context.reporter.clear(.skipping, at: path)
        if unclearMoves.contains(path) {
            guard context.uptime - cause.sinceMillis >= LookQueue.graceMillis else {
                looks.postpone(path, cause, until: cause.sinceMillis + LookQueue.graceMillis)
                return 0
            }
            try followMoves(to: [], isFinal: true)
            unclearMoves.remove(path)
        }
        let entry = try ledger.entry(withFileAt: path)
        if let entry, let file = entry.file, file.trustedStampHash == FileStamp(status).hash,
            !cause.wasWritten || entry.isAttachment
        {
            try notePresence(of: entry)
            return 0
        }
        let mayBeText = Names.isNote(path.name) || path == Names.ignoreFile || entry?.isAttachment == false
        guard mayBeText, status.size <= Limits.noteBytes else {
            try startHashing(path, status: status, cause: cause)
            return 0
        }

        let reading = try disk.read(path, atMost: Limits.noteBytes)
        let seemsOpen =
            cause.seemsOpen
            && (context.now.wallMillis &- status.changedNanos / 1_000_000).magnitude
                < Workspace.unclosedMillis
        let isOpen = reading.writers == .present || (reading.writers == .unknown && seemsOpen)
        let digest = sha256(reading.bytes[...])
        if let entry, var file = entry.file, file.digest == digest {
            if isOpen, reading.status.size != reading.bytes.count {
                lookAgain(at: path, cause: cause, shortestMillis: 1, longestMillis: 1000)
                return 0
            }
            let isRewritten = !file.stamp.isUnwritten(since: FileStamp(reading.status))
            if isRewritten { context.syncBeforeCommit(path, path.parent) }
            if isRewritten || cause.wasWritten { witness.noteUnchanged(&file, status: status) }
            restamp(&file, with: reading.status)
            entry.file = file
            try ledger.save(entry)
            try notePresence(of: entry)
        } else if isOpen, !hasOnlyGrown(reading.bytes, from: entry?.file, sinceMillis: cause.sinceMillis) {
            if context.uptime - cause.sinceMillis > 10_000 {
                context.reporter.raise(
                    .reading, at: path, "\(path) waits for the program that is writing it. Close it there.")
            }
            lookAgain(at: path, cause: cause, shortestMillis: 1, longestMillis: 1000)
        } else if reading.bytes.isEmpty, let entry, !entry.isAttachment {
            try noteAbsence(of: entry, isEmptied: true)
        } else if reading.bytes.isEmpty, context.uptime - cause.sinceMillis < LookQueue.graceMillis,
            context.now.wallMillis &- status.changedNanos / 1_000_000 < LookQueue.graceMillis
        {
            let graceEnd = cause.sinceMillis + LookQueue.graceMillis
            emptyUntilMillis = max(emptyUntilMillis, graceEnd)
            looks.postpone(path, cause, until: graceEnd)
        } else if disk.hasUntakenWrite(to: path), context.uptime - cause.sinceMillis < LookQueue.graceMillis {
            // The events that tell how these bytes were saved are still to be heard.
            looks.postpone(path, cause, until: context.uptime)
        } else if NoteText.isText(reading.bytes) {
            try recordText(reading, digest: digest, at: path, entry: entry)
        } else {
            try startHashing(path, status: status, cause: cause)
        }
        return reading.bytes.count
    }
}

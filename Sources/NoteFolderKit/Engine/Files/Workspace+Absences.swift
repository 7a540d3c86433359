import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

/// Files that are missing or emptied. They count only after a second, and not at all in large numbers
/// until the person agrees.
extension Workspace {
    /// Whether there is no file to read at `path`. If there was one, its time of grace begins.
    @discardableResult
    func noteIfAbsent(_ path: Path) throws -> Bool {
        guard !mounts.waits(path) else { return false }
        let status: FileStatus?
        do { status = try disk.status(of: path) } catch { return false }
        let exclusion = status.flatMap { self.exclusion(of: path, $0) }
        if status?.kind == .file, exclusion == nil { return false }
        context.reporter.clear(.reading, at: path)
        if let exclusion, exclusion.needsAttention {
            reportSkipped(path, exclusion)
        } else {
            context.reporter.clear(.skipping, at: path)
        }
        if status != nil || unsyncedCounts[path.parent] != nil { unsyncedCounts[path.parent] = .some(nil) }
        if let entry = try ledger.entry(withFileAt: path) {
            if status?.kind != .file { try noteAbsence(of: entry, isEmptied: false) }
        } else {
            _ = witness.reads.take(path)
            for waiting in try ledger.entries(context.store.entries(wanting: path))
            where waiting.marks.contains(.unsettled) {
                ledger.unsettled.add(waiting.number)
            }
        }
        return true
    }

    func noteAbsence(of entry: Entry, isEmptied: Bool) throws {
        guard !entry.marks.contains(.held), absences[entry.number]?.isEmptied != isEmptied else { return }
        absences[entry.number] = Absence(sinceMillis: context.uptime, isEmptied: isEmptied)
        indexAbsent(entry)
    }

    func hasAbsence(beneath directory: Path) throws -> Bool {
        try !absences.isEmpty
            && context.store.files(beneath: directory).values.contains { absences[$0.entry] != nil }
    }

    func indexAbsent(_ entry: Entry) {
        if let digest = entry.file?.digest { absentDigests[digest, default: []].append(entry.number) }
    }

    func notePresence(of entry: Entry) throws {
        if !absences.isEmpty { absences[entry.number] = nil }
        if entry.marks.remove(.held) != nil { try ledger.save(entry) }
        if entry.marks.contains(.unsettled) { ledger.unsettled.add(entry.number) }
    }

    func settleAbsences() throws {
        guard absences.values.contains(where: { context.uptime - $0.sinceMillis >= LookQueue.graceMillis })
        else { return }
        guard disk.isInPlace else { throw FolderGone() }
        // The file may have been moved to a directory that only a scan sees.
        if disk.lacksWatches || !mounts.polled.isEmpty,
            lastScanMillis < context.uptime - LookQueue.graceMillis / 2
        {
            scansDue.insert(.root)
            return
        }
        // Or it may be hidden by a mount that has just come or gone.
        try reviewMounts()
        guard scansDue.isEmpty else { return }
        if !unclearMoves.isEmpty { try followMoves(to: [], isFinal: true) }
        var losses: [(entry: Entry, loss: DeletionGuard.Loss, isDue: Bool)] = []
        for (number, absence) in absences.sorted(by: { $0.key < $1.key }) {
            let isDue = context.uptime - absence.sinceMillis >= LookQueue.graceMillis
            guard let entry = try ledger.entry(number), let file = entry.file, !mounts.waits(file.path),
                try !isDue || isLost(entry)
            else {
                absences[number] = nil
                continue
            }
            losses.append(
                (entry, DeletionGuard.Loss(entry: number, isNote: entry.isNote, isGone: false), isDue))
        }
        try recallRecentDeletions()
        let mustHold = try deletionGuard.mustHold(losses.map(\.loss), at: context.uptime) {
            try DeletionGuard.Tally(
                notes: context.store.tally(of: .note).files,
                attachments: context.store.tally(of: .attachment).files)
        }
        let wasHolding = try !context.store.entries(marked: .held).isEmpty
        if mustHold, !wasHolding {
            var writer = ByteWriter()
            writer.list(deletionGuard.recentEntries) { $0.count($1) }
            try context.store.setValue(writer.bytes, for: "beforeHold")
        }
        for (entry, pending, isDue) in losses where isDue || mustHold {
            var loss = pending
            absences[entry.number] = nil
            if mustHold {
                entry.marks.insert(.held)
                try ledger.save(entry)
            } else {
                try recordLoss(of: entry)
                loss.isGone = entry.file == nil
            }
            deletionGuard.remember(loss, at: context.uptime)
        }
        if mustHold, !wasHolding, !losses.isEmpty {
            context.reporter.report(.deletionsHeld, Workspace.heldMessage(count: losses.count))
        }
        if absences.isEmpty, !mustHold, !wasHolding { absentDigests = [:] }
    }

    /// The person has decided, so the count starts again.
    func endHold() throws {
        (deletionGuard, hasRecalledDeletions) = (DeletionGuard(), true)
        try context.store.setValue(nil, for: "beforeHold")
    }

    /// The entries whose loss was passed on in the minute before the present hold began.
    func lossesBeforeHold() throws -> [Int] {
        var reader = ByteReader(try context.store.value(for: "beforeHold") ?? [])
        return (try? reader.list { try $0.count(atMost: .max) }) ?? []
    }

    /// The minute may have begun before this run did.
    private func recallRecentDeletions() throws {
        guard !hasRecalledDeletions else { return }
        hasRecalledDeletions = true
        for entry in try ledger.entries(context.store.latestEntries(limit: 1000)) where !entry.isLive {
            guard let deletion = entry.node.deletion, deletion.author == context.machine.id,
                case let age = context.now.wallMillis &- deletion.timeMillis,
                (0..<DeletionGuard.windowMillis).contains(age),
                try entry.wanted.map(ledger.claimants)?.isEmpty == true
            else { continue }
            deletionGuard.remember(
                DeletionGuard.Loss(entry: entry.number, isNote: entry.isNote, isGone: true),
                at: context.uptime - age)
        }
    }

    static func heldMessage(count: Int) -> String {
        "The loss of \(counted(count, "file")), deleted or emptied together, is held back from other machines. "
            + "Run `notefolder deletions apply` to pass it on, or `notefolder deletions undo` to get them back."
    }

    /// Records that the entry's file is missing or empty, if it still is.
    func recordLoss(of entry: Entry) throws {
        guard let path = entry.file?.path else { return }
        entry.marks.remove(.held)
        try ledger.unsettle(entry)
        do {
            if try disk.status(of: path)?.kind != .file {
                // A rival that moved into the freed name would look like the deleted file come back.
                for rival in try ledger.rivals(of: entry) where path == entry.wanted {
                    if let suffixed = rival.file?.path, suffixed != path {
                        try ledger.rename(rival, to: suffixed)
                    }
                }
                try recordDeletion(of: entry)
                context.reporter.report(.deleted, "Deleted \(path).", path: path)
            } else if case let reading = try disk.read(path, atMost: 0), reading.writers != .present {
                try recordText(reading, digest: sha256([]), at: path, entry: entry)
            } else {
                looks.add(path, now: context.uptime)
            }
        } catch is SystemError {
            looks.add(path, now: context.uptime)
        }
    }

    /// Deletes what the file showed. Changes that it did not show yet keep the note alive.
    func recordDeletion(of entry: Entry) throws {
        guard let file = entry.file else { return }
        try forgetFile(of: entry)
        if entry.isLive { try ledger.delete(entry, seen: file.version) }
    }

    /// The entry has no file any more, which says nothing about its node.
    func forgetFile(of entry: Entry) throws {
        guard var file = entry.file else { return }
        if file.path == Names.ignoreFile { scopeIsStale = true }
        witness.takeSightings(into: &file)
        if entry.isNote, (try? disk.status(of: file.path)) == nil { witness.noteGone(file.path) }
        entry.formerLineage = entry.isNote ? file.lineage : nil
        absences[entry.number] = nil
        entry.file = nil
        entry.marks.remove(.held)
        ledger.describeLater(entry)
        try ledger.unsettle(entry)
    }

    /// Whether the absence is the person's doing, and still stands.
    private func isLost(_ entry: Entry) throws -> Bool {
        guard let file = entry.file, scope.exclusion(of: file.path) == nil else { return false }
        do {
            let status = try disk.status(of: file.path)
            if let status, status.kind == .file {
                let isEmpty = try status.size == 0 && disk.writers(of: file.path) != .present
                guard isEmpty, !looks.contains(file.path), absences[entry.number]?.isEmptied == true else {
                    looks.add(file.path, now: context.uptime)
                    return false
                }
                return true
            }
            // A link in place of a note or its directory is more likely a reorganization than a deletion.
            let isBehindLink = try sequence(first: file.path) { $0.parent.isRoot ? nil : $0.parent }
                .contains { try disk.status(of: $0)?.kind == .link }
            guard file.isDormant || isBehindLink || file.wasNeverSeen || !entry.isLive else { return true }
            try forgetFile(of: entry)
        } catch is SystemError {
            looks.add(file.path, now: context.uptime)
        }
        return false
    }
}

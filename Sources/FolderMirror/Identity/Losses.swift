import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Records files that stay missing or empty as deleted. Many at once are held back until the person agrees.
package final class Losses: MirrorPart {
    let workspace: Workspace
    private let scanner: Scanner
    private let moves: Moves
    private let texts: TextFiles
    private var deletionGuard: DeletionGuard = DeletionGuard()
    private var hasRecalledDeletions: Bool = false

    init(workspace: Workspace, scanner: Scanner, moves: Moves, texts: TextFiles) {
        (self.workspace, self.scanner, self.moves, self.texts) = (workspace, scanner, moves, texts)
    }

    package static func heldMessage(count: Int) -> String {
        "The loss of \(counted(count, "file")), deleted or emptied together, is held back from other machines. "
            + "Run `notefolder deletions apply` to pass it on, or `notefolder deletions undo` to get them back."
    }

    /// Records or holds the losses whose time of grace is over.
    func settleAbsences() throws {
        guard absences.nextDeadline ?? .max <= context.uptime
        else { return }
        guard disk.isInPlace else { throw FolderGone() }
        // The file may have been moved to a directory that only a scan sees.
        if disk.lacksWatches || !mounts.polled.isEmpty,
            scanner.lastScanMillis < context.uptime - LookQueue.graceMillis / 2
        {
            agenda.scan(.root)
            return
        }
        // Or it may be hidden by a mount that has just come or gone.
        try scanner.reviewMounts()
        guard agenda.scansDue.isEmpty else { return }
        try moves.decideAll()
        var losses: [(entry: Entry, loss: DeletionGuard.Loss, isDue: Bool)] = []
        for (number, absence) in absences.all.sorted(by: { $0.key < $1.key }) {
            let isDue = absences.dueMillis(of: absence) <= context.uptime
            guard let entry = try ledger.entry(number), let file = entry.file, !mounts.waits(file.path),
                try !isDue || isLost(entry)
            else {
                absences.remove(number)
                continue
            }
            losses.append(
                (entry, DeletionGuard.Loss(entry: number, isNote: entry.isNote, isGone: false), isDue))
        }
        try recallRecentDeletions()
        let mustHold = try deletionGuard.mustHold(losses.map(\.loss), at: context.uptime) {
            try DeletionGuard.Tally(
                notes: store.tally(of: .note).files,
                attachments: store.tally(of: .attachment).files)
        }
        let wasHolding = try !store.entries(marked: .held).isEmpty
        if mustHold, !wasHolding {
            try store.setList(deletionGuard.recentEntries, for: "beforeHold") { $0.count($1) }
        }
        for (entry, pending, isDue) in losses where isDue || mustHold {
            var loss = pending
            absences.remove(entry.number)
            if mustHold {
                store[disk: entry].isLossHeld = true
                try store.save(entry)
            } else {
                try recordLoss(of: entry)
                loss.isGone = entry.file == nil
            }
            deletionGuard.remember(loss, at: context.uptime)
        }
        if mustHold, !wasHolding, !losses.isEmpty {
            context.reporter.report(.deletionsHeld, Losses.heldMessage(count: losses.count))
        }
        if !mustHold, !wasHolding { absences.forgetDigests() }
    }

    /// Records that the entry's file is missing or empty, if it still is.
    package func recordLoss(of entry: Entry) throws {
        guard let path = entry.file?.path else { return }
        store[disk: entry].isLossHeld = false
        try queues.unsettle(entry)
        do {
            if try disk.status(of: path)?.kind != .file {
                // A rival that moved into the freed name would look like the deleted file come back.
                for rival in try ledger.rivals(of: entry) where path == entry.wanted {
                    if let suffixed = rival.file?.path, suffixed != path {
                        try ledger.rename(rival, to: suffixed)
                    }
                }
                try records.recordDeletion(of: entry)
                context.reporter.report(.deleted, "Deleted \(path).", path: path)
            } else if case let reading = try disk.read(path, atMost: 0), reading.writers != .present {
                try texts.record(reading, digest: sha256([]), at: path, entry: entry)
            } else {
                agenda.look(at: path)
            }
        } catch is SystemError {
            agenda.look(at: path)
        }
    }

    /// Has a file that is missing or emptied written again, as if it had never been here.
    package func takeBackLoss(of entry: Entry) throws {
        guard let path = entry.file?.path, let status = try? context.disk.status(of: path),
            status.kind == .file
        else {
            return try records.forgetFile(of: entry)
        }
        if status.size == 0 {
            store[disk: entry].file = FileRecord(
                path: path, stamp: FileStamp(status), digest: sha256([]), version: .empty,
                watch: witness.watch)
        }
        try absences.notePresence(of: entry)
        try queues.unsettle(entry)
    }

    /// The person has decided, so the count starts again.
    package func endHold() throws {
        (deletionGuard, hasRecalledDeletions) = (DeletionGuard(), true)
        try store.setValue(nil, for: "beforeHold")
    }

    /// The entries whose loss was passed on in the minute before the present hold began.
    package func lossesBeforeHold() throws -> [Int] {
        try store.list(for: "beforeHold") { try $0.count(atMost: .max) }
    }

    /// Losses are counted over a minute, so those just before a restart are read back from the log.
    private func recallRecentDeletions() throws {
        guard !hasRecalledDeletions else { return }
        hasRecalledDeletions = true
        for entry in try ledger.entries(store.latestEntries(limit: 1000)) where !entry.isLive {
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

    /// Whether the absence is the person's doing, and still stands.
    private func isLost(_ entry: Entry) throws -> Bool {
        guard let file = entry.file, scope.exclusion(of: file.path) == nil else { return false }
        do {
            var facts = AbsenceMeaning.Facts()
            facts.found = try found(at: file.path)
            facts.hasStayedEmpty = !agenda.awaitsLook(file.path) && absences[entry.number]?.isEmptied == true
            (facts.isLive, facts.wasDormant, facts.wasNeverSeen) = (
                entry.isLive, file.isDormant, file.wasNeverSeen
            )
            switch AbsenceMeaning(facts) {
            case .loss: return true
            case .isBack: agenda.look(at: file.path)
            case .noDeletion: try records.forgetFile(of: entry)
            }
        } catch is SystemError {
            agenda.look(at: file.path)
        }
        return false
    }

    private func found(at path: Path) throws -> AbsenceMeaning.Facts.Found {
        if let status = try disk.status(of: path), status.kind == .file {
            return try status.size == 0 && disk.writers(of: path) != .present ? .emptyFile : .file
        }
        return try ([path] + path.ancestors).contains { try disk.status(of: $0)?.kind == .link }
            ? .link : .nothing
    }

    /// Whether the entry's file is missing or emptied, and that has not been recorded.
    package func isPending(_ entry: Entry) -> Bool {
        entry.disk.isLossHeld || absences[entry.number] != nil
    }
}

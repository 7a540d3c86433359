import Basics
import FolderIO
import NoteStore
import SyncCore

/// Says whether a file can be put at a path without touching another, or passing for one.
final class Vacancies {
    private let workspace: Workspace
    private let transfers: Transfers
    private let failures: WriteFailures
    /// The spellings of the directories that this turn's new files go to, by their folded paths.
    private var plannedDirectories: [Path: Path] = [:]

    private var context: Context { workspace.context }
    private var ledger: Ledger { workspace.ledger }
    private var disk: any Disk { context.disk }

    init(workspace: Workspace, transfers: Transfers, failures: WriteFailures) {
        (self.workspace, self.transfers, self.failures) = (workspace, transfers, failures)
    }

    func beginTurn() {
        plannedDirectories = [:]
    }

    /// Two directories that fold alike are not made in one turn, since only the first can show that they clash.
    func claimDirectories(above path: Path) -> Bool {
        path.ancestors.allSatisfy { directory in
            let folded = Folding.fold(directory)
            plannedDirectories[folded] = plannedDirectories[folded] ?? directory
            return plannedDirectories[folded] == directory
        }
    }

    /// Whether `entry` may take `path`. If not, sets about freeing it.
    func isFree(_ path: Path, for entry: Entry) throws -> Bool {
        if let occupant = try ledger.entry(withFileAt: path) {
            if entry.isAttachment, entry.file == nil, try transfers.completeFile(for: entry) == nil {
                return false
            }
            if ledger.unsettled.attempts(of: entry.number) < 2 { try ledger.unsettle(occupant) }
            return false
        }
        if let other = try workspace.spellings.clashingDirectory(above: path)?.recorded
            ?? workspace.spellings.clashingFile(at: path)
        {
            if ledger.unsettled.attempts(of: entry.number) > 4 {
                failures.raise(
                    "this disk takes that name and \(other) for the same. Rename one of the two.",
                    about: entry, at: path)
            }
            return false
        }
        guard let status = try disk.status(of: path) else {
            return try !mayPassForMissingFile(path, of: entry)
        }
        if status.kind == .file {
            workspace.looks.add(workspace.spellings.listed(path), now: context.uptime)
        } else if status.kind == .directory, (try? disk.removeDirectory(path)) != nil {
            return true
        } else if ledger.unsettled.attempts(of: entry.number) > 4 {
            failures.raise("a link or directory is in the way. Move it.", about: entry, at: path)
        }
        return false
    }

    /// Whether a file at `path` could be taken for another note's, which has a like name and has just gone.
    private func mayPassForMissingFile(_ path: Path, of entry: Entry) throws -> Bool {
        try context.store.files(spelledLike: path).contains { other in
            guard other != entry.file?.path, let owner = try ledger.entry(withFileAt: other),
                workspace.spellings.isNeeded || (owner.isHeld && !owner.marks.contains(.held)),
                !workspace.mounts.waits(other), try disk.status(of: other) == nil
            else { return false }
            workspace.looks.add(other, now: context.uptime)
            return true
        }
    }
}

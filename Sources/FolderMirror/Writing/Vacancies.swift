import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// Says whether a file can be put at a path without touching another, or passing for one.
final class Vacancies: MirrorPart {
    let workspace: Workspace
    private let progress: WriteProgress
    /// The spellings of the directories that this turn's new files go to, by their folded paths.
    private var plannedDirectories: [Path: Path] = [:]

    init(workspace: Workspace, progress: WriteProgress) {
        (self.workspace, self.progress) = (workspace, progress)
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
            if queues.unsettled.attempts(of: entry.number) < 2 { try queues.unsettle(occupant) }
            return false
        }
        if let other = try spellings.clashingDirectory(above: path)?.recorded
            ?? spellings.clashingFile(at: path)
        {
            if queues.unsettled.attempts(of: entry.number) > 4 {
                progress.raise(
                    "this disk takes that name and \(other) for the same. Rename one of the two.",
                    about: entry, at: path)
            }
            return false
        }
        guard let status = try disk.status(of: path) else {
            return try !mayPassForMissingFile(path, of: entry)
        }
        if status.kind == .file {
            agenda.look(at: spellings.listed(path))
        } else if status.kind == .directory, (try? disk.removeDirectory(path)) != nil {
            return true
        } else if queues.unsettled.attempts(of: entry.number) > 4 {
            progress.raise("a link or directory is in the way. Move it.", about: entry, at: path)
        }
        return false
    }

    /// Whether a file at `path` could be taken for another note's, which has a like name and has just gone.
    private func mayPassForMissingFile(_ path: Path, of entry: Entry) throws -> Bool {
        try store.files(spelledLike: path).contains { other in
            guard other != entry.file?.path, let owner = try ledger.entry(withFileAt: other),
                spellings.isNeeded || (owner.isHere && !owner.disk.isLossHeld),
                !mounts.waits(other), try disk.status(of: other) == nil
            else { return false }
            agenda.look(at: other)
            return true
        }
    }
}

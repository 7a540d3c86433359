import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Renames files and directories to where history has them.
struct Renamer: MirrorPart {
    let workspace: Workspace
    private let progress: WriteProgress
    private let vacancies: Vacancies

    init(workspace: Workspace, progress: WriteProgress, vacancies: Vacancies) {
        (self.workspace, self.progress, self.vacancies) = (workspace, progress, vacancies)
    }

    func move(_ entry: Entry, to target: Path) throws {
        guard let source = entry.file?.path, source != target, try target == ledger.target(of: entry) else {
            return queues.unsettled.add(entry.number)
        }
        guard !mounts.waits(target), try !respell(entry, from: source, to: target) else { return }
        // In a swap each waits for the other, so one steps aside to the name that it would have in a contest.
        let taken = try spellings.clashingFile(at: target) ?? target
        if let occupant = try ledger.entry(withFileAt: taken), let wanted = occupant.wanted, occupant.isLive,
            queues.unsettled.attempts(of: entry.number) > 0, try ledger.target(of: occupant) != taken,
            case let aside = Names.suffixed(wanted, for: occupant.id), !mounts.waits(aside),
            try disk.status(of: taken).map(FileStamp.init) == occupant.file?.stamp,
            try spellings.clashingDirectory(above: aside) == nil
        {
            do {
                try rename(occupant, from: taken, to: aside)
                try forwarders.leaveForwarder(for: occupant, at: taken)
            } catch let error as SystemError where error.crossesFileSystems {
                try progress.abandon(.move(occupant, to: aside), error)
            }
        }
        guard try vacancies.isFree(target, for: entry) else { return progress.wait(entry) }
        try rename(entry, from: source, to: target)
        try forwarders.leaveForwarder(for: entry, at: source)
        context.reporter.report(
            .renamed, "Moved \(source) to \(target).", path: target, incoming: [source, target])
        if target != entry.wanted {
            context.reporter.report(
                .conflict, "Two files were named \(entry.wanted ?? source). One is now \(target).",
                path: target)
        }
    }

    /// Renames directories as a whole where that is possible, so that unsynced files in them come along.
    func moveDirectories() throws {
        for (source, target) in queues.takeMovedDirectories() {
            guard ledger.tree.directories(at: source).isEmpty, !source.contains(target),
                scope.exclusion(of: source, isDirectory: true) == nil,
                (try? disk.status(of: source))?.kind == .directory,
                try store.files(beneath: target).isEmpty, try canMoveWhole(source, to: target),
                (try? context.makingParents(of: target) {
                    try disk.move(source, to: target, replacing: false)
                }) != nil
            else { continue }
            let entries = try records.relocateFiles(from: source, to: target)
            context.removeEmptyDirectories(from: source.parent)
            agenda.scan(target)
            context.reporter.report(
                .renamed, "Moved \(source)/ to \(target)/.", path: target, incoming: entries.map(\.path))
        }
    }

    /// Takes a step towards a name that this disk takes for the one that the file or its directory has already.
    /// Returns whether it did.
    private func respell(_ entry: Entry, from source: Path, to target: Path) throws -> Bool {
        if let (wanted, recorded) = try spellings.clashingDirectory(above: target) {
            guard try !store.hasLiveEntry(beneath: recorded) else { return false }
            // Some disks keep the old spelling, which does no harm.
            try? disk.move(recorded, to: wanted, replacing: true)
            let entries = try records.relocateFiles(from: recorded, to: wanted)
            queues.unsettled.add(entry.number)
            agenda.scan(wanted)
            context.reporter.report(
                .renamed, "Moved \(recorded)/ to \(wanted)/.", path: wanted, incoming: entries.map(\.path))
            return true
        }
        guard try spellings.clashingFile(at: target) == source else { return false }
        // A rename between two names of one file does nothing, so it goes by way of a third.
        try rename(entry, from: source, to: Names.suffixed(entry.wanted ?? target, for: entry.id))
        return true
    }

    /// Whether the files in a directory would all be synced as before, if it were renamed as a whole.
    private func canMoveWhole(_ source: Path, to target: Path) throws -> Bool {
        guard !mounts.hasPoint(within: source), !mounts.waits(source), !mounts.waits(target),
            try spellings.clashingDirectory(above: target) == nil
        else { return false }
        return try store.files(beneath: source).keys.allSatisfy { path in
            let moved = target.appending(path.relative(to: source) ?? .root)
            // An editor that has put its file aside could not finish the save, and the note would pass for deleted.
            return !witness.reads.isBeingSaved(path) && moved.components.count <= Limits.directoryDepth + 1
                && moved.bytes.count <= Limits.pathBytes
        }
    }

    private func rename(_ entry: Entry, from source: Path, to target: Path) throws {
        try context.makingParents(of: target) { try disk.move(source, to: target, replacing: false) }
        context.syncBeforeCommit(source.parent, target.parent)
        if let status = try? disk.status(of: target), let stamp = entry.file?.stamp,
            FileStamp(status).isUnwritten(since: stamp)
        {
            store[disk: entry].file?.stamp = FileStamp(status)
        }
        try records.relocate(entry, to: target)
        context.removeEmptyDirectories(from: source.parent)
        try progress.wakeClaimants(of: source)
    }
}

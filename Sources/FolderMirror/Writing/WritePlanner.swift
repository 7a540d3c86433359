import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// A change to the folder that is ready to be made, once it is committed.
enum WriteStep {
    case move(Entry, to: Path)
    /// Carries out the entry's intent. The status is that of the temporary file.
    case write(Entry, FileStatus)
    case remove(Entry)
    /// Moves a complete attachment into place.
    case place(Entry, from: Path, to: Path)
}

/// Gathers the facts for an entry's `WritePlan`, and does the part of it that nobody can see yet: new bytes
/// go to a temporary file, and an intent into the store.
struct WritePlanner: MirrorPart {
    let workspace: Workspace
    private let progress: WriteProgress
    private let vacancies: Vacancies
    private let supply: AttachmentSupply

    init(workspace: Workspace, progress: WriteProgress, vacancies: Vacancies, supply: AttachmentSupply) {
        (self.workspace, self.progress, self.vacancies, self.supply) = (
            workspace, progress, vacancies, supply
        )
    }

    /// The entry's next step. Nil if it is settled, or has been set to wait.
    func step(for entry: Entry, contests: Contests) throws -> WriteStep? {
        progress.wakePredecessor(of: entry)
        // The entry is queued again when its disk is back.
        if let path = entry.file?.path ?? entry.wanted, entry.file != nil || entry.isLive, mounts.waits(path)
        {
            return nil
        }
        guard try contests.resolveCopies(of: entry), try contests.resolveDepth(of: entry),
            try contests.resolvePast(of: entry)
        else { return nil }
        let rivals = try ledger.rivals(of: entry)
        guard try rivals.isEmpty || contests.resolveContest(of: entry, with: rivals) else { return nil }
        let target = try entry.disk.isDropped ? nil : ledger.target(of: entry, rivals: rivals)
        // Modes go first, so that private text is never written to a file that others can read.
        if target != nil, entry.isHere, !entry.disk.isLossHeld, absences[entry.number] == nil,
            try !attributes.apply(to: entry)
        {
            agenda.look(at: entry.path)
            progress.wait(entry)
            return nil
        }
        switch try WritePlan(facts(of: entry, target: target)) {
        case .create(let path): return try stageCreation(of: entry, at: path)
        case .rewrite: return try stageText(of: entry, at: entry.path)
        case .move(let path): return .move(entry, to: path)
        case .remove: return try stageRemoval(of: entry, isDetour: target != nil)
        case .settle: try progress.finish(entry)
        case .forgetFile: try records.forgetFile(of: entry)
        case .lookFirst:
            agenda.look(at: entry.path)
            progress.wait(entry)
        case .wait: progress.wait(entry)
        case .hold: break
        }
        return nil
    }

    private func facts(of entry: Entry, target: Path?) -> WritePlan.Facts {
        var facts = WritePlan.Facts()
        (facts.target, facts.isTargetSynced) = (target, target.flatMap { scope.exclusion(of: $0) } == nil)
        (facts.isAttachment, facts.isPurged) = (entry.isAttachment, entry.node.purged != nil)
        facts.hasContent = entry.isAttachment || entry.node.version != .empty
        guard let record = entry.file else { return facts }
        var file = WritePlan.File(at: record.path)
        file.isSynced = record.path == target ? facts.isTargetSynced : scope.exclusion(of: record.path) == nil
        file.isCurrent = entry.isAttachment || record.version == entry.node.version
        (file.isAbsent, file.isLossHeld) = (absences[entry.number] != nil, entry.disk.isLossHeld)
        facts.file = file
        (facts.hasFailed, facts.attempts) = (
            progress.hasFailed(entry), queues.unsettled.attempts(of: entry.number)
        )
        facts.found = {
            guard let status = try disk.status(of: record.path) else { return .nothing }
            return FileStamp(status) == record.stamp
                ? .recordedFile : status.kind == .file ? .changedFile : .other
        }
        facts.hasWriter = { try disk.writers(of: record.path) == .present }
        guard let target else { return facts }
        facts.replacesDirectory = {
            try record.path == entry.wanted && absences.hasAbsence(beneath: record.path)
        }
        facts.isTargetAway = { mounts.waits(target) }
        facts.needsDetour = { try needsDetour(entry, from: record.path, to: target) }
        return facts
    }

    private func stageCreation(of entry: Entry, at path: Path) throws -> WriteStep? {
        // The file that has the path stays until this one's content is here, which queues the entry again.
        if entry.isAttachment, !agenda.isStarting, try store.entry(withFileAt: path) != nil,
            try supply.completeFile(for: entry) == nil
        {
            return nil
        }
        // An untracked file at the path, or a sidecar, may yet turn out to be this note.
        guard !agenda.isStarting, try vacancies.isFree(path, for: entry),
            vacancies.claimDirectories(above: path)
        else {
            progress.wait(entry)
            return nil
        }
        guard entry.isAttachment else { return try stageText(of: entry, at: path) }
        guard let source = try supply.completeFile(for: entry) else { return nil }
        try attributes.prepare(source, for: entry, at: path)
        try attributes.change {
            try disk.setModified(nanos: attributes.authoredMillis(of: entry) * 1_000_000, of: source)
        }
        attributes.noteDated(entry)
        try store.save(entry)
        return .place(entry, from: source, to: path)
    }

    /// - Parameter isDetour: Whether the file is to be written again elsewhere.
    private func stageRemoval(of entry: Entry, isDetour: Bool) throws -> WriteStep? {
        guard try !isAwaitingSuccessor(entry) else { return nil }
        if isDetour, let blob = entry.node.blob {
            try staging.copy(entry.path, to: Layout.completePath(of: blob.id), replacing: true)
        }
        try intend(
            Intent(path: entry.path, temporary: staging.temporary(for: entry.path, isNew: false)), for: entry)
        return .remove(entry)
    }

    /// Whether no rename can take the file there, so that it must be removed and then written anew. That is so
    /// across file systems, and where the file stands in its own way: as `a` to `a/b`, or `a/b` to `a`.
    private func needsDetour(_ entry: Entry, from source: Path, to target: Path) throws -> Bool {
        if progress.crossings.contains(entry.number) || source.contains(target) { return true }
        return try target.contains(source)
            && source.ancestors.filter(target.contains).allSatisfy { try disk.names(in: $0).count == 1 }
    }

    /// An attachment's old version stays in place while the new one is on its way.
    private func isAwaitingSuccessor(_ entry: Entry) throws -> Bool {
        guard entry.isAttachment, !entry.isLive, let path = entry.file?.path else { return false }
        for successor in try ledger.currentEntries(wanting: path)
        where successor.isLive && successor.isAttachment && successor.file == nil
            && !successor.disk.isDropped
        {
            if try supply.completeFile(for: successor) == nil, !successor.disk.isDropped {
                progress.wait(entry, for: successor)
                return true
            }
        }
        return false
    }

    private func stageText(of entry: Entry, at path: Path) throws -> WriteStep? {
        try ledger.raiseRules(ofRejoined: entry)
        try ledger.recordCostlyMerge(of: entry)
        let content = try ledger.content(of: entry)
        // Bytes that must differ are hashed later, while the disk is writing them.
        let digest = content.count == entry.file?.lineage.onDisk.size ? sha256(content[...]) : nil
        if digest != nil, digest == entry.file?.digest {
            store[disk: entry].file?.lineage.relabel(as: entry.node.version)
            queues.describeLater(entry)
            try progress.finishWriting(entry)
            return nil
        }
        // After a detour, the old file is still at hand.
        let model = entry.file?.path ?? entry.disk.leftovers.last?.temporary
        let temporary = staging.temporary(for: path, isNew: model == nil)
        let status = try disk.create(
            temporary, holding: content, like: model, modifiedNanos: modifiedNanos(for: entry),
            isPrivate: entry.history.attributes.modes.contains(.isPrivate))
        if entry.file == nil { try attributes.prepare(temporary, withStatus: status, for: entry, at: path) }
        attributes.noteDated(entry)
        if entry.file == nil { context.syncBeforeCommit(temporary) } else { context.startSync(of: temporary) }
        if entry.file == nil, ledger.borrowing(of: entry)?.isReadOnly == true {
            try disk.setMode(status.mode & 0o444, of: temporary)
        }
        var intent = Intent(
            path: path, temporary: temporary, version: entry.node.version,
            digest: digest ?? sha256(content[...]), size: content.count)
        intent.stamp = FileStamp(status)
        try intend(intent, for: entry)
        return .write(entry, status)
    }

    private func intend(_ intent: Intent, for entry: Entry) throws {
        store[disk: entry].intent = intent
        store.requireSync()
        try store.save(entry)
    }

    /// Random nanoseconds tell our time from any that the kernel would set, and from our last: Neovim
    /// overlooks a difference of exactly one second.
    private func modifiedNanos(for entry: Entry) -> Int64 {
        var millis = attributes.authoredMillis(of: entry)
        if let file = entry.file {
            millis = WriteTime.millis(
                authored: millis, replacing: file.stamp.modifiedNanos / 1_000_000,
                now: min(max(context.now.wallMillis, 0), .max / 2_000_000),
                mayBeLoaded: file.lineage.onDisk.mayBeHeld || file.watch != witness.watch
                    || witness.reads.wasRead(file.path))
        }
        return millis * 1_000_000 + context.random(in: 1...999_999)
    }
}

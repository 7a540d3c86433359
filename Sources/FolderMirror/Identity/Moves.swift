import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

/// Finds and records the renames that people make, of files and of whole directories.
final class Moves: MirrorPart {
    private struct Move {
        let entry: Entry
        let target: Path
        let stamp: FileStamp
        /// The entry whose file was at the target.
        let occupant: Entry?
    }

    let workspace: Workspace
    /// Paths that hold another note's file, while that path's own note has not turned up elsewhere.
    private var unclearMoves: Set<Path> = []

    /// Files that have been moved into a shared subfolder, and not looked at since.
    private var entered: [Path] = []

    private var roots: SharedRoots { SharedRoots(workspace: workspace) }

    init(workspace: Workspace) {
        self.workspace = workspace
    }

    /// Finds, by inode, the files at `paths` that were recorded elsewhere. They are taken together, so that
    /// swaps and chains of renames come out right.
    /// - Parameter isFinal: Whether the notes that were moved over have had their time to turn up elsewhere.
    /// - Parameter changed: All the files that a scan found changed, whatever their inodes.
    func followMoves(to paths: [Path], changed: [Path] = [], isFinal: Bool = false) throws {
        var moves: [Int: Move] = [:]
        var unseen: Set<Path> = []
        let candidates = paths + unclearMoves.sorted()
        unclearMoves = []
        for path in candidates where scope.exclusion(of: path) == nil {
            do {
                guard let move = try move(to: path) else { continue }
                // Some programs save by renaming the old file to a backup's name, and then writing a new one.
                if let source = move.entry.file?.path, source.parent == path.parent, !Names.isNote(path.name),
                    FileKinds.isBackup(path.name, of: source.name)
                {
                    if try disk.status(of: source)?.kind == .file { continue }
                    guard isFinal else {
                        unclearMoves.insert(path)
                        continue
                    }
                }
                moves[move.entry.number] = move
            } catch is SystemError {
                unclearMoves.insert(path)
                unseen.insert(path)
            }
        }
        var targets = Set(moves.values.map(\.target))
        if !unseen.isEmpty, !unseen.isDisjoint(with: paths) {
            // A note that has a new file in its place may have gone to a path that could not be looked at.
            unclearMoves.formUnion(
                try (paths + changed).filter { try !targets.contains($0) && isReplaced($0) })
        }
        for move in moves.values.sorted(by: { $0.target < $1.target }) {
            guard let occupant = move.occupant, moves[occupant.number] == nil else { continue }
            if let other = try counterpart(of: move, occupant: occupant)
                ?? self.move(ofNeverSeen: occupant, among: changed),
                targets.insert(other.target).inserted
            {
                moves[occupant.number] = other
            }
            // The occupant may be at a path that could not be looked at.
            guard moves[occupant.number] == nil, unseen.isEmpty || isFinal else { continue }
            if occupant.file?.mayNeverHaveStood == true {
                // A crash may have kept it from the disk, so nobody need have meant to replace it. Both notes stay.
                try records.forgetFile(of: occupant)
            } else if try overwrite(of: occupant, by: move, isFinal: isFinal) == .replacement {
                try records.recordDeletion(of: occupant)
                context.reporter.report(.deleted, "Replaced \(move.target).", path: move.target)
            } else {
                continue
            }
            if try ledger.isShared(occupant), try isText(ledger.content(of: move.entry), of: occupant) {
                try ledger.keepApart(move.entry, from: occupant)
            }
            moves[move.entry.number] = Move(
                entry: move.entry, target: move.target, stamp: move.stamp, occupant: nil)
        }
        // Otherwise, a file moved over a note that has gone nowhere is a save of that note.
        while case let blocked = moves.values.filter({ $0.occupant.map { moves[$0.number] == nil } ?? false }),
            !blocked.isEmpty
        {
            for move in blocked {
                moves[move.entry.number] = nil
                if try !isTemporary(move) { unclearMoves.insert(move.target) }
            }
        }
        // In a swap, reads of the new name may be credited to the note that had it.
        for move in moves.values where move.occupant != nil && witness.reads.wasRead(move.target) {
            store[disk: move.entry].file?.lineage.onDisk.wasUnwatched = true
        }
        for move in moves.values.sorted(by: { $0.target < $1.target }) {
            try recordMove(of: move.entry, to: move.target)
            if let file = move.entry.file, move.entry.isAttachment, move.stamp.isUnwritten(since: file.stamp),
                let status = try? disk.status(of: move.target),
                attributes.modes(of: status, at: move.target) == move.entry.disk.shown.modesOnDisk
            {
                store[disk: move.entry].file?.stamp = move.stamp
                try store.save(move.entry)
            }
        }
    }

    /// They must be looked at before the commit, or a guest would get text that was removed before the move.
    func takeEntered() -> [Path] {
        defer { entered = [] }
        return entered
    }

    func isUnclear(_ path: Path) -> Bool {
        unclearMoves.contains(path)
    }

    /// The notes that were moved over have had their time to turn up elsewhere.
    func decideAll() throws {
        if !unclearMoves.isEmpty { try followMoves(to: [], isFinal: true) }
    }

    /// Whatever is still unclear about `path` after this, the file there is a save of the note that had the
    /// name.
    func decide(_ path: Path) throws {
        try decideAll()
        unclearMoves.remove(path)
    }

    /// Finds the files that we moved just before a crash. Their inodes may be gone, if an editor has saved
    /// them since, and their old names may be in use again.
    func followUnrecordedMoves() throws {
        func fit(_ path: Path, _ entry: Entry) throws -> Double {
            // In the middle of a save, the file may have a backup's name.
            guard
                let reading = (try? disk.read(path, atMost: Limits.noteBytes))
                    ?? (try? disk.read(
                        path.parent.appending(path.name + Bytes("~")), atMost: Limits.noteBytes))
            else { return 0 }
            // Another note's file may look alike.
            let stamp = FileStamp(reading.status)
            let isAnothers = try ledger.entries(store.entries(withInode: stamp.inode)).contains {
                $0 !== entry && $0.file?.stamp.isSameFile(as: stamp) == true
            }
            return try isAnothers ? 0 : likeness(of: reading.bytes, to: entry)
        }
        /// One line will do where a new note is unlikely to be: at a name with the note's id, in a swap, or with nothing left
        /// at the old name. It never does for a shared note, where a wrong guess would show the file to a guest.
        func leastFit(_ entry: Entry, from source: Path, to target: Path) throws -> Double {
            let isLikely =
                try target != entry.wanted || ledger.entry(withFileAt: target) != nil
                || (try? disk.status(of: source)) == nil
            return try max(fit(source, entry), isLikely && !ledger.isShared(entry) ? 0 : relatedLikeness)
        }
        var moves: [(entry: Entry, target: Path)] = []
        for entry in try ledger.entries(store.entries(marked: .unsettled)) {
            guard entry.isNote, entry.isLive, let file = entry.file, let wanted = entry.wanted,
                wanted != file.path,
                (try? disk.status(of: file.path)).map({ FileStamp($0).isSameFile(as: file.stamp) }) != true,
                let best = try [wanted, Names.suffixed(wanted, for: entry.id)].map({
                    (path: $0, fit: try fit($0, entry))
                })
                .max(by: { $0.fit < $1.fit }),
                try best.fit > leastFit(entry, from: file.path, to: best.path),
                !moves.contains(where: { $0.target == best.path })
            else { continue }
            moves.append((entry, best.path))
        }
        // The other half of a swap may be in the middle of a save, with no file at all.
        for (entry, target) in moves {
            guard let occupant = try ledger.entry(withFileAt: target), occupant.isNote, occupant.isLive,
                let wanted = occupant.wanted, wanted == entry.file?.path,
                !moves.contains(where: { $0.entry === occupant || $0.target == wanted }),
                (try? disk.status(of: wanted)) == nil, try fit(target, entry) > fit(target, occupant)
            else { continue }
            moves.append((occupant, wanted))
        }
        // A name that is recorded as another note's is free only if that note has moved too, as in a swap.
        while let blocked = try moves.firstIndex(where: { move in
            try ledger.entry(withFileAt: move.target).map { occupant in
                !moves.contains { $0.entry === occupant }
            } ?? false
        }) {
            moves.remove(at: blocked)
        }
        for (entry, target) in moves {
            // If a power cut took the move back, that would pass for a person's, perhaps into a shared subfolder.
            for path in [entry.path, target] { context.syncDirectory(holding: path) }
            try records.relocate(entry, to: target)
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

    /// A share follows its note only by proof. A file that we were writing when we crashed is known by its
    /// bytes.
    func mustStayApart(from lookalike: Entry, digest: Bytes, at path: Path) throws -> Bool {
        try (ledger.isShared(lookalike) || ledger.borders.isCrossed(by: lookalike, to: path))
            && !(lookalike.file?.wasNeverSeen == true && lookalike.file?.digest == digest)
    }

    func recordMove(of entry: Entry, to target: Path) throws {
        if let source = entry.file?.path, let pair = try movedDirectory(explaining: source, target) {
            try recordDirectoryMove(from: pair.source, to: pair.target)
        }
        guard let source = entry.file?.path, source != target else { return }
        guard !entry.isLive || entry.wanted == target || !ledger.borders.changesHands(entry, at: target)
        else {
            // Neither history may hold the other's, so this is a deletion and a new file.
            context.syncBeforeCommit(source.parent, target.parent)
            agenda.look(at: target)
            return try records.recordDeletion(of: entry)
        }
        if var file = entry.file {
            witness.noteMoved(&file, to: target)
            store[disk: entry].file = file
        }
        try records.relocate(entry, to: target)
        context.syncBeforeCommit(source.parent, target.parent)
        // After a crash, a move of our own looks just like this.
        guard entry.isLive, let wanted = entry.wanted, target != Names.suffixed(wanted, for: entry.id),
            try target != ledger.target(of: entry)
        else { return }
        if roots.gainsGuests(from: wanted, to: target) { entered.append(target) }
        try ledger.rename(entry, to: target)
        context.reporter.report(.renamed, "Renamed \(source) to \(target).", path: target)
    }

    private func move(to path: Path) throws -> Move? {
        guard let status = try disk.status(of: path), status.kind == .file else { return nil }
        let stamp = FileStamp(status)
        for entry in try ledger.entries(store.entries(withInode: status.inode)) {
            guard let file = entry.file, file.path != path, stamp.isSameFile(as: file.stamp),
                try disk.status(of: file.path)?.inode != status.inode
            else { continue }
            let occupant = try ledger.entry(withFileAt: path)
            if occupant?.file?.stamp.isSameFile(as: stamp) == true { continue }
            return Move(entry: entry, target: path, stamp: stamp, occupant: occupant)
        }
        return nil
    }

    private func isReplaced(_ path: Path) throws -> Bool {
        guard let file = try ledger.entry(withFileAt: path)?.file, let status = try? disk.status(of: path)
        else {
            return false
        }
        return !FileStamp(status).isSameFile(as: file.stamp)
    }

    /// The other half of a swap, if its event passed for one of ours, or an editor has meanwhile put that note in a
    /// new file.
    private func counterpart(of move: Move, occupant: Entry) throws -> Move? {
        if let source = move.entry.file?.path, let back = try? self.move(to: source), back.entry === occupant
        {
            return back
        }
        guard occupant.isNote, occupant.isLive,
            let source = move.entry.file?.path,
            let reading = try? disk.read(source, atMost: Limits.noteBytes),
            try isText(reading.bytes, of: occupant),
            try !mustStayApart(from: occupant, digest: sha256(reading.bytes[...]), at: source)
        else { return nil }
        return Move(entry: occupant, target: source, stamp: FileStamp(reading.status), occupant: move.entry)
    }

    /// A file that we were writing when we crashed may have no inode on record, and is then known by its bytes.
    private func move(ofNeverSeen entry: Entry, among paths: [Path]) throws -> Move? {
        guard entry.isNote, let file = entry.file, file.wasNeverSeen else { return nil }
        for path in paths where try scope.exclusion(of: path) == nil && ledger.entry(withFileAt: path) == nil
        {
            guard (try? disk.status(of: path))?.size == file.stamp.size, try move(to: path) == nil,
                let reading = try? disk.read(path, atMost: file.stamp.size),
                sha256(reading.bytes[...]) == file.digest
            else { continue }
            return Move(entry: entry, target: path, stamp: FileStamp(reading.status), occupant: nil)
        }
        return nil
    }

    private func overwrite(of occupant: Entry, by move: Move, isFinal: Bool) throws -> Overwrite {
        guard let source = move.entry.file?.path else { return .save }
        var facts = Overwrite.Facts()
        (facts.areNotes, facts.isFinal) = (move.entry.isNote && move.entry.isLive && occupant.isNote, isFinal)
        facts.isTemporary = { [self] in try isTemporary(move) }
        facts.isSourceRefilled = { [disk] in (try? disk.status(of: source))?.kind == .file }
        facts.isEitherShared = { [ledger] in try ledger.isShared(move.entry) || ledger.isShared(occupant) }
        facts.mayBeUnconnected = { [self] in
            try !witness.reads.sawArrival(at: move.target)
                && !isText(ledger.content(of: move.entry), of: occupant)
        }
        return try Overwrite(facts)
    }

    /// Whether the bytes look like a later version of the entry's file, or of one that an editor may still
    /// hold.
    private func isText(_ bytes: Bytes, of entry: Entry) throws -> Bool {
        try likeness(of: bytes, to: entry) > relatedLikeness
    }

    private func likeness(of bytes: Bytes, to entry: Entry) throws -> Double {
        let (text, held) = (
            NoteText.plain(bytes), entry.file?.lineage.all.filter { $0.isPinned || $0.isSave } ?? []
        )
        return try ([entry.file?.version] + held.map(\.version)).map {
            try SyncCore.likeness(of: text, to: NoteText.plain(ledger.content(of: entry, at: $0)))
        }.max() ?? 0
    }

    /// Some programs save by way of a file whose name is a note's too.
    private func isTemporary(_ move: Move) throws -> Bool {
        guard let created = move.entry.node.created, created.author == context.machine.id,
            witness.reads.wasOverwrittenByRename(move.target), try !ledger.isShared(move.entry),
            move.entry.file.flatMap({ try? disk.status(of: $0.path) }) == nil
        else { return false }
        return (0..<LookQueue.graceMillis).contains(context.now.wallMillis &- created.timeMillis)
    }

    /// The highest directory whose move would take a file from `source` to `target`: it must be gone, and
    /// the one in its place new.
    private func movedDirectory(explaining source: Path, _ target: Path) throws -> (
        source: Path, target: Path
    )? {
        var pairs: [(source: Path, target: Path)] = []
        var (from, to) = (source, target)
        while from.name == to.name, from.parent != to.parent, !from.parent.isRoot, !to.parent.isRoot {
            (from, to) = (from.parent, to.parent)
            pairs.append((from, to))
        }
        return try pairs.last { pair in
            let verdict = try roots.verdict(from: pair.source, to: pair.target)
            return try verdict != .noMove && !pair.target.contains(pair.source)
                && (verdict == .proven || context.lacksDirectory(at: pair.source))
                && store.files(beneath: pair.target).isEmpty
        }
    }

    private func recordDirectoryMove(from source: Path, to target: Path) throws {
        let entries = try records.relocateFiles(from: source, to: target)
        guard entries.contains(where: { $0.wanted.map(source.contains) ?? false }) else { return }
        let isEntering = roots.gainsGuests(from: source, to: target)
        if entries.contains(where: { !$0.isBorrowed }) { try ledger.moveDirectory(from: source, to: target) }
        for entry in entries where isEntering && entry.isLive && !entry.isBorrowed {
            if (try? disk.status(of: entry.path)) != nil {
                entered.append(entry.path)
            } else if let rest = entry.path.relative(to: target) {
                // It went before its directory moved, and so was never in the share.
                try ledger.rename(entry, to: source.appending(rest))
            }
        }
        try ledger.followBorrowedDirectory(from: source, to: target)
        for entry in entries where entry.isBorrowed { try ledger.rename(entry, to: entry.path) }
        context.reporter.report(.renamed, "Renamed \(source)/ to \(target)/.", path: target)
    }
}

import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

extension Workspace {
    private struct Move {
        let entry: Entry
        let target: Path
        let stamp: FileStamp
        /// The entry whose file was at the target.
        let occupant: Entry?
    }

    /// Finds, by inode, the files at `paths` that were recorded elsewhere. They are taken together, so that
    /// swaps and chains of renames come out right.
    /// - Parameter isFinal: Whether the notes that were moved over have had their time to turn up elsewhere.
    func followMoves(to paths: [Path], isFinal: Bool = false) throws {
        var moves: [Int: Move] = [:]
        let candidates = paths + unclearMoves.sorted()
        unclearMoves = []
        for path in candidates where scope.exclusion(of: path) == nil {
            do {
                if let move = try move(to: path) { moves[move.entry.number] = move }
            } catch is SystemError {
                unclearMoves.insert(path)
            }
        }
        for move in moves.values.sorted(by: { $0.target < $1.target }) {
            guard let occupant = move.occupant, moves[occupant.number] == nil else { continue }
            moves[occupant.number] = try counterpart(of: move, occupant: occupant)
            guard moves[occupant.number] == nil, try displaces(occupant, move, isFinal: isFinal) else {
                continue
            }
            try recordDeletion(of: occupant)
            context.reporter.report(.deleted, "Replaced \(move.target).", path: move.target)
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
        for move in moves.values.sorted(by: { $0.target < $1.target }) {
            try recordMove(of: move.entry, to: move.target)
            if let file = move.entry.file, move.entry.isAttachment, move.stamp.isUnwritten(since: file.stamp)
            {
                move.entry.file?.stamp = move.stamp
                try ledger.save(move.entry)
            }
        }
    }

    /// Finds the files that we moved just before a crash. Their inodes may be gone, if an editor has saved
    /// them since, and their old names may be in use again.
    func followUnrecordedMoves() throws {
        func holds(_ path: Path, _ entry: Entry) throws -> Bool {
            guard let reading = try? disk.read(path, atMost: Limits.noteBytes) else { return false }
            return try isText(reading.bytes, of: entry)
        }
        for entry in try ledger.entries(context.store.entries(marked: .unsettled)) {
            guard entry.isNote, entry.isLive, let file = entry.file, let wanted = entry.wanted,
                wanted != file.path,
                (try? disk.status(of: file.path)).map({ FileStamp($0).isSameFile(as: file.stamp) }) != true,
                try !holds(file.path, entry),
                let target = try [wanted, Names.suffixed(wanted, for: entry.id)].first(where: {
                    try ledger.entry(withFileAt: $0) == nil && holds($0, entry)
                })
            else { continue }
            try relocate(entry, to: target)
        }
    }

    private func move(to path: Path) throws -> Move? {
        guard let status = try disk.status(of: path), status.kind == .file else { return nil }
        let stamp = FileStamp(status)
        for entry in try ledger.entries(context.store.entries(withInode: status.inode)) {
            guard let file = entry.file, file.path != path, stamp.isSameFile(as: file.stamp),
                try disk.status(of: file.path)?.inode != status.inode
            else { continue }
            let occupant = try ledger.entry(withFileAt: path)
            if occupant?.file?.stamp.isSameFile(as: stamp) == true { continue }
            return Move(entry: entry, target: path, stamp: stamp, occupant: occupant)
        }
        return nil
    }

    /// The other half of a swap, if an editor has meanwhile put that note in a new file.
    private func counterpart(of move: Move, occupant: Entry) throws -> Move? {
        guard occupant.isNote, occupant.isLive,
            let source = move.entry.file?.path,
            let reading = try? disk.read(source, atMost: Limits.noteBytes),
            try isText(reading.bytes, of: occupant),
            try !mustStayApart(from: occupant, digest: sha256(reading.bytes[...]))
        else { return nil }
        return Move(entry: occupant, target: source, stamp: FileStamp(reading.status), occupant: move.entry)
    }

    /// Whether a note that was moved over another takes its place, rather than being a save of it. That is so in a
    /// rotation, where a new file has taken its old name, and where a share must follow its own note.
    private func displaces(_ occupant: Entry, _ move: Move, isFinal: Bool) throws -> Bool {
        guard move.entry.isNote, move.entry.isLive, occupant.isNote, let source = move.entry.file?.path,
            try !isTemporary(move)
        else { return false }
        if (try? disk.status(of: source))?.kind == .file { return true }
        return try isFinal && (ledger.isShared(move.entry) || ledger.isShared(occupant))
    }

    /// Whether the bytes look like a later version of the entry's file, or of one that an editor may still hold.
    private func isText(_ bytes: Bytes, of entry: Entry) throws -> Bool {
        let (text, held) = (
            NoteText.plain(bytes), entry.file?.lineage.all.filter { $0.isPinned || $0.isSave } ?? []
        )
        return try ([entry.file?.version] + held.map(\.version)).contains {
            try areRelated(text, NoteText.plain(ledger.content(of: entry, at: $0)))
        }
    }

    /// Some programs save by way of a file whose name is a note's too.
    private func isTemporary(_ move: Move) throws -> Bool {
        guard let created = move.entry.node.created, created.author == context.machine.id,
            witness.reads.wasOverwrittenByRename(move.target), try !ledger.isShared(move.entry),
            move.entry.file.flatMap({ try? disk.status(of: $0.path) }) == nil
        else { return false }
        return (0..<LookQueue.graceMillis).contains(context.now.wallMillis &- created.timeMillis)
    }

    /// The absent entry that a new file is, going by its content.
    func absentEntry(digest: Bytes, text: Bytes?, at path: Path) throws -> Entry? {
        func isAbsent(_ entry: Entry) -> Bool {
            guard let file = entry.file, absences[entry.number] != nil || entry.marks.contains(.held) else {
                return false
            }
            return file.stamp.size > 0 && !file.isDormant && (try? disk.status(of: file.path)) == nil
        }
        let equals = try ledger.entries(absentDigests[digest] ?? []).filter {
            $0.file?.digest == digest && isAbsent($0)
        }
        if let entry = equals.first(where: { $0.path.name == path.name }) ?? equals.first { return entry }
        guard let text, !absences.isEmpty,
            absences.count * (duePaths.count + backlog.count + 1) <= Lookalikes.mostPairs
        else { return nil }
        let missing = try ledger.entries(absences.keys.sorted()).filter {
            $0.isNote && $0.isLive && isAbsent($0)
        }
        return try lookalikes.match(
            for: text, at: path, missing: missing, pending: duePaths + backlog, in: ledger)
    }

    func recordMove(of entry: Entry, to target: Path) throws {
        if let source = entry.file?.path, let pair = try movedDirectory(explaining: source, target) {
            try recordDirectoryMove(from: pair.source, to: pair.target)
        }
        guard let source = entry.file?.path, source != target else { return }
        try relocate(entry, to: target)
        context.syncBeforeCommit(source.parent, target.parent)
        // After a crash, a move of our own looks just like this.
        guard entry.isLive, let wanted = entry.wanted, target != Names.suffixed(wanted, for: entry.id),
            try target != ledger.target(of: entry)
        else { return }
        try ledger.rename(entry, to: target)
        context.reporter.report(.renamed, "Renamed \(source) to \(target).", path: target)
    }

    /// Notes that the entry's file now stands at `target`.
    func relocate(_ entry: Entry, to target: Path) throws {
        if entry.file?.path == Names.ignoreFile || target == Names.ignoreFile { scopeIsStale = true }
        if var file = entry.file {
            witness.takeSightings(into: &file, at: target)
            entry.file = file
        }
        witness.reads.saveCameToNothing(target)
        entry.file?.path = target
        if scope.exclusion(of: target) != nil {
            entry.file?.isDormant = true
        } else if entry.file?.isDormant == true {
            looks.add(target, now: context.uptime)
        }
        ledger.describeLater(entry)
        try ledger.unsettle(entry)
    }

    /// Notes that a directory, with every recorded file in it, now stands at `target`.
    @discardableResult
    func relocateFiles(from source: Path, to target: Path) throws -> [Entry] {
        context.syncBeforeCommit(source.parent, target.parent)
        try mounts.follow(from: source, to: target)
        let files = try context.store.files(beneath: source).sorted { $0.key < $1.key }
        return try files.compactMap { path, file in
            guard let entry = try ledger.entry(file.entry), let rest = path.relative(to: source) else {
                return nil
            }
            try relocate(entry, to: target.appending(rest))
            return entry
        }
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
            try !pair.target.contains(pair.source) && (try? disk.status(of: pair.source))?.kind != .directory
                && context.store.files(beneath: pair.target).isEmpty
        }
    }

    private func recordDirectoryMove(from source: Path, to target: Path) throws {
        let entries = try relocateFiles(from: source, to: target)
        guard entries.contains(where: { $0.wanted.map(source.contains) ?? false }) else { return }
        if entries.contains(where: { !$0.isBorrowed }) { try ledger.moveDirectory(from: source, to: target) }
        for entry in entries where entry.isBorrowed { try ledger.rename(entry, to: entry.path) }
        context.reporter.report(.renamed, "Renamed \(source)/ to \(target)/.", path: target)
    }
}

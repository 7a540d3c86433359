import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// Turns the whole history into a `git fast-import` stream, with one commit for each save or burst, in the order of the log.
///
/// It goes through the history twice: file by file for the blobs, so that one history is in memory at a time, and then
/// record by record for the commits.
package struct Exporter {
    /// A file as of the record that has been reached.
    private struct Tracked {
        var node: Node = Node()
        var attributes: FileAttributes = FileAttributes()
        var mark: Int?
        /// Where it stands in the tree.
        var path: Path?
    }

    /// Files that one machine adds or deletes in a row go into one commit. Each commit writes its directories anew, so a
    /// folder's first scan would otherwise cost the square of its files.
    private struct Batch {
        var signature: Signature
        var lines: [String] = []
        var entries: Set<Int> = []
    }

    private let ledger: Ledger
    private let piece: (_ entry: Entry, _ index: Int) -> Bytes?
    /// By position in the log, for the records that make a version. The position is also the blob's mark.
    private var versions: [Int: Version] = [:]
    /// For the records that end a burst of typing, whose burst it is. The others of a burst make no version.
    private var typists: [Int: Signature] = [:]
    private var tracked: [Int: Tracked] = [:]
    private var tree: DirectoryTree = DirectoryTree()
    private var stream: GitStream = GitStream()
    private var batch: Batch?
    private var missing: Int = 0

    /// - Parameter piece: A piece of an attachment, checked against its hash. Nil if this machine lacks it.
    package init(ledger: Ledger, piece: @escaping (_ entry: Entry, _ index: Int) -> Bytes?) {
        (self.ledger, self.piece) = (ledger, piece)
    }

    /// - Parameter progress: Hears how many of the files have been gone through.
    package mutating func run(write: (Bytes) throws -> Void, progress: (_ done: Int, _ total: Int) -> Void)
        throws -> Exported
    {
        var numbers: [Int] = []
        try ledger.store.forEachEntry {
            if $0.joinedInto == nil, $0.node.exists || $0.isBorrowed { numbers.append($0.number) }
        }
        // Without the closing `done`, git takes a stream that was cut short for a fault.
        try write(Bytes("feature done\n"))
        for (index, number) in numbers.enumerated() {
            progress(index, numbers.count)
            if let entry = try ledger.entry(number) { try writeBlobs(of: entry, write) }
            tracked[number] = Tracked()
            ledger.endTurn(resting: false)
        }
        for position in stride(from: 1, through: ledger.end.position, by: 1) {
            if let row = try ledger.store.record(at: position) { try write(take(row)) }
        }
        try write(endBatch() + matchFolder() + Bytes("done\n"))
        return Exported {
            ($0.commits, $0.files, $0.missing) = (stream.commitCount, stream.files.count, missing)
        }
    }

    private mutating func writeBlobs(of entry: Entry, _ write: (Bytes) throws -> Void) throws {
        var replay = Document()
        // Loading the note's history goes through the same records, which cannot be done from within.
        var rows: [Store.LogRow] = []
        try ledger.store.forEachRecord(ofEntry: entry.number) { rows.append($0) }
        for row in rows {
            guard case .node(_, let event) = try row.record() else { continue }
            if case .createAttachment(_, let blob, _) = event {
                guard blob.pieces.indices.allSatisfy({ piece(entry, $0) != nil }) else {
                    missing += 1
                    continue
                }
                try write(GitStream.blobHeader(mark: row.position, size: blob.size))
                for index in blob.pieces.indices {
                    guard let bytes = piece(entry, index) else {
                        throw Failure("\(entry.path) changed while it was exported. Run the command again.")
                    }
                    try write(bytes)
                }
                versions[row.position] = .empty
            } else if !event.changes.isEmpty {
                let fresh = try Ledger.trusting { try event.changes.filter { try replay.apply($0) } }
                if event.changes.last?.isTyped == true {
                    let whole = try ledger.document(of: entry)
                    guard let end = fresh.last(where: { $0.isTyped && whole.stepID(of: $0.id) == $0.id })
                    else { continue }
                    typists[row.position] = Signature(of: end)
                }
                let content = replay.content
                try write(GitStream.blobHeader(mark: row.position, size: content.count) + content)
                versions[row.position] = replay.version
            }
        }
    }

    /// Returns the commits that the record completes.
    private mutating func take(_ row: Store.LogRow) throws -> Bytes {
        switch try row.record() {
        case .directory(let event):
            let moved = try Ledger.trusting { try tree.apply(event, record: row.id) }
            guard case .move(let id, let edition) = event, let former = moved.first?.formerPath else {
                return []
            }
            let earlier = endBatch()
            try show(tracked.keys.sorted())
            return earlier
                + commit("Rename \(former)/ to \(tree.path(of: id) ?? former)/", edition.stamp.signature)
        case .node(_, let event):
            guard var file = tracked[row.entry] else { return [] }
            let heads = versions.removeValue(forKey: row.position)
            guard heads != nil || event.changes.isEmpty else { return [] }
            file.node.apply(event, record: row.id, heads: heads ?? file.node.version)
            if heads != nil { file.mark = row.position }
            if case .modes(let edition) = event { file.attributes.modeClaims.apply(edition, record: row.id) }
            tracked[row.entry] = file
            return try commit(event, of: row.entry, typist: typists.removeValue(forKey: row.position))
        case .roster, .review: return []
        }
    }

    private mutating func commit(_ event: NodeEvent, of number: Int, typist: Signature?) throws -> Bytes {
        let (verb, signature, isBatched): (String, Signature, Bool)
        switch event {
        case .createNote(_, _, let root): (verb, signature, isBatched) = ("Add", Signature(of: root), true)
        case .createAttachment(_, _, let made): (verb, signature, isBatched) = ("Add", made, true)
        case .delete(_, let deletion): (verb, signature, isBatched) = ("Delete", deletion, true)
        case .rename(let edition):
            (verb, signature, isBatched) = ("Rename to", edition.stamp.signature, false)
        case .modes(let edition) where tracked[number]?.path != nil:
            (verb, signature, isBatched) = ("Change the mode of", edition.stamp.signature, false)
        case .edit(let changes):
            guard
                let save = typist ?? changes.last(where: { !$0.isRepair }).map(Signature.init(of:))
                    ?? tracked[number]?.node.modified
            else { return [] }
            (verb, signature, isBatched) = ("Edit", save, false)
        case .retitle, .purge, .join, .modes, .date: return []
        }
        let goesOn =
            isBatched && batch?.signature.author == signature.author
            && batch?.entries.contains(number) == false
        let earlier = goesOn ? [] : endBatch()
        let former = tracked[number]?.path
        try show([number])
        guard let path = tracked[number]?.path ?? former else { return earlier }
        let note = event.changes.last.flatMap { $0.message.isEmpty ? nil : ": \($0.message.printable)" } ?? ""
        batch = batch ?? Batch(signature: signature)
        if let latest = batch?.signature, latest < signature { batch?.signature = signature }
        batch?.lines.append("\(verb) \(path)\(note)")
        batch?.entries.insert(number)
        return earlier + (isBatched ? [] : endBatch())
    }

    private mutating func endBatch() -> Bytes {
        guard let ended = batch.take() else { return [] }
        let heading = ended.lines.count > 1 ? "Add or delete \(counted(ended.lines.count, "file"))\n\n" : ""
        return commit(heading + ended.lines.joined(separator: "\n"), ended.signature)
    }

    private mutating func commit(_ message: String, _ signature: Signature) -> Bytes {
        stream.commit(message, by: ledger.name(of: signature.author), signature)
    }

    /// Where two files wanted one name, the folder may have settled it otherwise than the order of the log did.
    private mutating func matchFolder() throws -> Bytes {
        try show(tracked.keys.sorted(), asNow: true)
        return commit("Give files the names that they have in the folder", ledger.context.signature)
    }

    /// Brings the tree up to date with these files. Those that leave a path go first.
    private mutating func show(_ numbers: [Int], asNow: Bool = false) throws {
        var placed: [(number: Int, id: ID, path: Path, file: GitStream.File)] = []
        for number in numbers {
            guard let file = tracked[number], let entry = try ledger.store.entry(number) else { continue }
            let recorded = entry.isBorrowed ? entry.wanted : file.node.place(in: tree).flatMap(tree.path(of:))
            let path = try (asNow ? ledger.target(of: entry) : file.node.isLive ? recorded : nil).map(
                GitStream.admitted)
            if let former = file.path, former != path {
                stream.remove(former)
                tracked[number]?.path = nil
            }
            guard let path, let mark = file.mark else { continue }
            placed.append(
                (
                    number, entry.id, path,
                    GitStream.File(mark: mark, isExecutable: file.attributes.modes.contains(.isExecutable))
                ))
        }
        for (number, id, wanted, file) in placed {
            let path =
                tracked[number]?.path ?? [
                    wanted, Names.suffixed(wanted, for: id), Path(Bytes(id.description)),
                ].first(where: stream.isFree) ?? wanted
            if stream.files[path] != file { stream.put(file, at: path) }
            tracked[number]?.path = path
        }
    }
}

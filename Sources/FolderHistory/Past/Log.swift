import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

extension LogRequest: HistoryRequest {
    package func answer(from history: History) throws -> Log {
        var reader = LogReader(
            ledger: history.ledger, sinceMillis: sinceMillis ?? .min,
            authors: try author.map(history.finder.machines))
        guard let note, try !history.finder.isDirectory(note) else {
            return try reader.log(
                beneath: note ?? .root, limit: max(0, limit ?? LogReader.defaultFolderLimit))
        }
        return try reader.log(of: history.finder.note(note), limit: max(0, limit ?? .max))
    }
}

/// Gathers what has happened to one note, or beneath a directory.
private struct LogReader {
    static let defaultFolderLimit: Int = 1000
    private static let excerptBytes: Int = 80
    /// How much text may be read to show changed lines whole. Past it, an excerpt is only the words that were put in.
    private static let contextBytes: Int = 4 << 20
    private static let leastContextCostBytes: Int = 32 << 10

    let ledger: Ledger
    let sinceMillis: Int64
    let authors: Set<ID>?
    private var contextLeftBytes: Int = LogReader.contextBytes
    private var events: [(timeMillis: Int64, item: Log.Event)] = []

    init(ledger: Ledger, sinceMillis: Int64, authors: Set<ID>?) {
        (self.ledger, self.sinceMillis, self.authors) = (ledger, sinceMillis, authors)
    }

    mutating func log(of entry: Entry, limit: Int) throws -> Log {
        let (saves, hasMore) = try latestSaves(of: entry, limit: limit)
        var log = Log()
        (log.versions, log.hasMore) = (try saves.map { try shown($0, of: entry) }, hasMore)
        if entry.node.isRenamed || entry.node.deletion != nil {
            var found: [NodeEvent] = []
            try ledger.store.forEachRecord(ofEntry: entry.number) {
                if case .node(_, let event) = try $0.record(), event.changes.isEmpty { found.append(event) }
            }
            for event in found.reversed() { try note(event, of: entry, beneath: .root) }
        }
        log.events = events.prefix(limit).map(\.item)
        return log
    }

    /// Newest first.
    private func latestSaves(of entry: Entry, limit: Int) throws -> (saves: [Change], hasMore: Bool) {
        let document = try ledger.document(of: entry)
        if sinceMillis == .min, authors == nil, let saves = document.latestSteps(limit) {
            return (saves, true)
        }
        let saves = Timeline(of: document, at: ledger.context.now).timedSaves.filter {
            includes(Signature(author: Signature(of: $0.change).author, timeMillis: $0.timeMillis))
        }
        return (saves.suffix(limit).reversed().map(\.change), limit < saves.count)
    }

    /// What reached this machine last, by time. Each list has up to `limit` items.
    mutating func log(beneath directory: Path, limit: Int) throws -> Log {
        var saves: [(timeMillis: Int64, item: (change: Change, entry: Entry))] = []
        var attachments: [(timeMillis: Int64, item: Log.Attachment)] = []
        var seen: Set<Bytes> = []
        /// A save is never listed as later than one that builds on it.
        var latest: [Int: Int64] = [:]
        /// Where the attachment was made that follows in the log. A deletion just before it is no event of its own.
        var lastMade: (path: Path?, position: Int) = (nil, .max)
        var position = Int.max
        while saves.count <= limit, case let rows = try ledger.store.records(before: position, limit: 256),
            let last = rows.last
        {
            position = last.position
            for row in rows {
                guard let entry = try ledger.entry(row.entry), entry.isNote || entry.isAttachment,
                    case .node(_, let event) = try row.record()
                else { continue }
                let isInside = directory.contains(entry.wanted ?? entry.path)
                if case .createAttachment(_, let blob, let signature) = event {
                    lastMade = (entry.wanted, row.position)
                    if isInside, includes(signature) {
                        attachments.append((signature.timeMillis, shown(blob, of: entry, signature)))
                    }
                } else if !(entry.isAttachment && lastMade.path == entry.wanted
                    && lastMade.position - row.position <= 3)
                {
                    try note(event, of: entry, beneath: directory)
                }
                for change in event.changes.reversed()
                where isInside && !change.isRepair
                    && seen.insert(entry.id.bytes + LogReader.key(of: change)).inserted
                {
                    let time = min(change.timeMillis, latest[entry.number] ?? .max)
                    latest[entry.number] = time
                    guard includes(Signature(author: Signature(of: change).author, timeMillis: time)),
                        try change.parents != .empty
                            || !ledger.document(of: entry).repeatedRoots.contains(change.id)
                    else { continue }
                    saves.append((time, (change, entry)))
                }
            }
        }
        try noteDirectoryMoves(beneath: directory)
        func newest<Item>(_ items: [(timeMillis: Int64, item: Item)]) -> [Item] {
            items.sorted { $0.timeMillis > $1.timeMillis }.prefix(limit).map(\.item)
        }
        var log = Log()
        log.versions = try newest(saves).map { try shown($0.change, of: $0.entry) }
        (log.events, log.attachments) = (newest(events), newest(attachments))
        log.hasMore = max(saves.count, events.count, attachments.count) > limit
        return log
    }

    /// The same for all changes of a burst.
    private static func key(of change: Change) -> Bytes {
        change.isTyped ? change.author + Bytes("\(change.timeMillis)") : change.id.raw.bytes
    }

    private func includes(_ signature: Signature) -> Bool {
        signature.timeMillis >= sinceMillis && authors?.contains(signature.author) != false
    }

    private mutating func note(_ event: NodeEvent, of entry: Entry, beneath directory: Path) throws {
        switch event {
        case .rename(let edition) where includes(edition.stamp.signature):
            let signature = edition.stamp.signature
            try add(
                .renamed, ledger.tree.path(of: edition.value) ?? entry.path,
                from: ledger.formerPath(of: entry, before: signature), signature, beneath: directory)
        case .delete(_, let signature) where includes(signature):
            add(.deleted, entry.wanted ?? entry.path, from: nil, signature, beneath: directory)
        default: break
        }
    }

    private mutating func noteDirectoryMoves(beneath directory: Path) throws {
        guard !ledger.tree.renames.isEmpty else { return }
        var tree = DirectoryTree()
        try ledger.forEachFolderRecord { row, record in
            guard case .directory(let event) = record else { return }
            let moved = try Ledger.trusting { try tree.apply(event, record: row.id) }
            guard case .move(let id, let edition) = event, includes(edition.stamp.signature),
                let path = tree.path(of: id),
                let former = moved.first(where: { $0.id == id })?.formerPath
            else { return }
            add(
                .renamed, path, from: former, edition.stamp.signature,
                beneath: path.contains(directory) ? .root : directory)
        }
    }

    private mutating func add(
        _ kind: Log.Event.Kind, _ path: Path, from: Path?, _ signature: Signature, beneath directory: Path
    ) {
        guard path != from, directory.contains(path) || from.map(directory.contains) == true else { return }
        let event = Log.Event {
            ($0.kind, $0.path, $0.from) = (kind, path, from)
            ($0.author, $0.time) = (ledger.author(of: signature), Timestamp(of: signature))
        }
        events.append((signature.timeMillis, event))
    }

    private func shown(_ blob: Blob, of entry: Entry, _ signature: Signature) -> Log.Attachment {
        Log.Attachment {
            ($0.path, $0.size) = (entry.path, blob.size)
            ($0.author, $0.time) = (ledger.author(of: signature), Timestamp(of: signature))
        }
    }

    private mutating func shown(_ part: Change, of entry: Entry) throws -> Log.Save {
        let burst = part.isTyped ? try ledger.document(of: entry).step(with: part.id) : nil
        let change = burst?.change ?? part
        var save = Log.Save()
        (save.id, save.path, save.message) = (change.id.raw, entry.path, change.message)
        (save.author, save.time) = (
            ledger.author(of: Signature(of: change)), Timestamp(wallMillis: change.timeMillis)
        )
        (save.addedBytes, save.removedBytes) = burst?.extent ?? change.extent
        let text = try changedText(of: change, in: entry) ?? burst?.firstInsertion ?? change.firstInsertion
        let line = text.drop { $0 <= 0x20 }.prefix(LogReader.excerptBytes + 4).prefix { $0 != 0x0A }
        save.excerpt = Names.shortened(Bytes(line), to: LogReader.excerptBytes)
        return save
    }

    /// The text from a little before the change's first edit on: as it became, or as it was if lines only went.
    private mutating func changedText(of change: Change, in entry: Entry) throws -> ArraySlice<UInt8>? {
        guard change.parents != .empty, contextLeftBytes > 0,
            entry.file?.stamp.size ?? 0 < LogReader.contextBytes
        else { return nil }
        let (old, new) = try (
            NoteText.plain(Ledger.trusting { try ledger.document(of: entry).content(without: change) }),
            NoteText.plain(ledger.content(of: entry, at: Version([change.id])))
        )
        contextLeftBytes -= max(old.count + new.count, LogReader.leastContextCostBytes)
        guard let hunk = TextDiff.lines(from: old, to: new).first else { return nil }
        guard !hunk.new.isEmpty else { return old[hunk.old] }
        let same = zip(old[hunk.old], new[hunk.new]).prefix { $0 == $1 }.count
        guard same > LogReader.excerptBytes / 2 else { return new[hunk.new] }
        return new[hunk.new].dropFirst(same - LogReader.excerptBytes / 4).drop { $0 & 0xC0 == 0x80 }
    }
}

import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

extension LogRequest: HistoryRequest {
    private static let defaultFolderLimit: Int = 1000

    package func answer(from history: History) throws -> Log {
        let ledger = history.ledger
        guard let note else { return try folderLog(in: ledger) }
        let entry = try history.finder.note(note)
        let saves = try Timeline(of: ledger.document(of: entry), at: ledger.context.now).saves
        let limit = max(0, limit ?? saves.count)
        var authors: [Bytes: Bytes] = [:]
        let versions = saves.suffix(limit).reversed().map { save in
            let author = authors[save.author] ?? ledger.author(of: Signature(of: save))
            authors[save.author] = author
            return Log.Save(save, of: entry, by: author)
        }
        return Log { ($0.versions, $0.hasMore) = (versions, limit < saves.count) }
    }

    /// The saves that reached this machine last, by time.
    private func folderLog(in ledger: Ledger) throws -> Log {
        let limit = max(0, limit ?? LogRequest.defaultFolderLimit)
        var found: [(timeMillis: Int64, save: Log.Save)] = []
        var seen: Set<Bytes> = []
        /// A save is never listed as later than one that builds on it.
        var latest: [Int: Int64] = [:]
        var position = Int.max
        while found.count <= limit, case let rows = try ledger.store.records(before: position, limit: 256),
            let last = rows.last
        {
            position = last.position
            for row in rows {
                guard case .node(_, let event) = try row.record(),
                    let entry = try ledger.entry(row.entry), entry.isNote
                else { continue }
                for change in event.changes.reversed()
                where !change.isRepair && seen.insert(entry.id.bytes + change.id.raw.bytes).inserted {
                    if change.parents == .empty,
                        try ledger.slot(of: entry).document.repeatedRoots.contains(change.id)
                    {
                        continue
                    }
                    let time = min(change.timeMillis, latest[entry.number] ?? .max)
                    latest[entry.number] = time
                    found.append(
                        (time, Log.Save(change, of: entry, by: ledger.author(of: Signature(of: change)))))
                }
            }
        }
        let versions = found.sorted { $0.timeMillis > $1.timeMillis }.prefix(limit).map(\.save)
        return Log { ($0.versions, $0.hasMore) = (versions, found.count > limit) }
    }
}

extension Log.Save {
    fileprivate init(_ change: Change, of entry: Entry, by author: Bytes) {
        self.init()
        (id, self.author, time) = (change.id.raw, author, Timestamp(wallMillis: change.timeMillis))
        (path, message) = (entry.path, change.message)
    }
}

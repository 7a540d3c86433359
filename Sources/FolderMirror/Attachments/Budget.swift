import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// Keeps attachments within this machine's budget. One is dropped only on the word of a member that has
/// no budget and holds it, so the last copy never is.
final class Budget: MirrorPart {
    /// How long an attachment that another machine deleted or replaced can still be restored here.
    private static let keptMillis: Int64 = 30 * 86_400_000
    private static let expiryIntervalMillis: Int64 = 3_600_000
    private static let agesKey: String = "trashAges"

    let workspace: Workspace
    /// Whether members should be asked again what they hold.
    private(set) var isStale: Bool = false
    /// The attachment that the person fetched last. It stays even if it alone is over the budget.
    private var pinned: Int?
    /// What is held or on its way, and when the longest unused of it was used.
    private var usage: (bytes: Int, oldestUseMillis: Int64)?
    /// Set now and then from outside, so that the trash needs no timer of its own.
    private(set) var mayHaveExpired: Bool = false
    private var trimmedMillis: Int64 = 0
    private var ages: TrashAges

    private var limit: Int? { context.settings.attachmentBudgetBytes }
    /// Allows for another machine's clock being a little ahead.
    private var latestBelievedMillis: Int64 { context.now.wallMillis &+ 86_400_000 }

    init(workspace: Workspace) throws {
        self.workspace = workspace
        ages =
            try workspace.context.store.value(for: Budget.agesKey).flatMap { try? TrashAges(decoding: $0) }
            ?? TrashAges()
        pinned = try store.number(for: "pinned")
        try settingsChanged()
        try trimTrash()
    }

    /// A larger budget brings back what fits.
    func settingsChanged() throws {
        markStale()
        let mark = limit.map { Bytes(String($0)) }
        guard try store.value(for: "budget") != mark else { return }
        try store.setValue(mark, for: "budget")
        usage = nil
        for entry in try attachments() where entry.disk.isDropped {
            store[disk: entry].isDropped = false
            try queues.unsettle(entry)
        }
    }

    func markStale() {
        isStale = limit != nil
    }

    func noteTimePassed() {
        mayHaveExpired = true
    }

    func isPinned(_ entry: Entry) -> Bool {
        entry.number == pinned
    }

    func pin(_ entry: Entry) throws {
        pinned = entry.number
        store[disk: entry].usedMillis = context.now.wallMillis
        store[disk: entry].isDropped = false
        try store.setNumber(entry.number, for: "pinned")
        try queues.unsettle(entry)
    }

    /// Whether to fetch an attachment: it fits, or it is newer than something that could make room.
    func admits(_ entry: Entry) throws -> Bool {
        guard let limit, let size = entry.node.blob?.size, entry.number != pinned else { return true }
        let held = try usage == nil ? heldByUse() : []
        let (bytes, oldestUse) = usage ?? (held.reduce(0) { $0 + $1.size }, held.first?.useMillis ?? .max)
        let created = entry.node.created?.timeMillis ?? 0
        let isAdmitted =
            size <= limit
            && (bytes + size <= limit || (created > oldestUse && created <= latestBelievedMillis))
        usage = (bytes + (isAdmitted ? size : 0), oldestUse)
        return isAdmitted
    }

    /// The attachments that would be dropped if a member kept them. Nil if there is nothing to ask.
    func takeSurplus() throws -> [ID]? {
        guard isStale else { return nil }
        isStale = false
        guard let limit, try store.tally(of: .attachment).bytes > limit else { return nil }
        return try heldByUse().prefix(Message.mostIDs).compactMap(\.entry.node.blob?.id)
    }

    /// Those of `blobs` that others may rely on this machine for.
    func kept(among blobs: [ID]) throws -> [ID] {
        guard limit == nil else { return [] }
        return try blobs.filter { blob in
            try ledger.entries(store.entries(withBlob: blob)).contains { entry in
                guard entry.isLive, let file = entry.file, !file.isDormant,
                    (try? context.disk.status(of: file.path)).map(FileStamp.init) == file.stamp
                else { return false }
                context.syncBeforeCommit(file.path)
                return true
            }
        }
    }

    /// Drops the least recently used of the `confirmed` attachments until the rest fit.
    func drop(among confirmed: Set<ID>) throws {
        guard let limit else { return }
        let held = try heldByUse()
        var total = held.reduce(0) { $0 + $1.size }
        for (entry, size, _) in held where total > limit && entry.number != pinned {
            guard let blob = entry.node.blob, confirmed.contains(blob.id) else { continue }
            store[disk: entry].isDropped = true
            try queues.unsettle(entry)
            total -= size
            context.reporter.report(
                .notice,
                "Dropped \(entry.path) to stay within the budget. `notefolder fetch` brings it back.",
                path: entry.path)
        }
        usage = nil
    }

    /// The copies of attachments that were deleted or replaced, and of transfers that were cut short.
    func trash() -> [(path: Path, status: FileStatus)] {
        ((try? context.disk.list(Layout.attachments, watching: false)) ?? []).map {
            (Layout.attachments.appending($0.name), $0.status)
        }
    }

    func expireTrashIfDue() throws {
        guard mayHaveExpired else { return }
        mayHaveExpired = false
        if context.uptime - trimmedMillis >= Budget.expiryIntervalMillis { try trimTrash() }
    }

    /// Removes what has been kept long enough or stands in the folder too, and transfers that nothing waits
    /// for. Returns the bytes freed.
    @discardableResult
    func trimTrash() throws -> Int {
        var freed = 0
        let files = trash()
        // A file that is restored and deleted again starts afresh.
        let keys = files.map { ID(hashing: $0.path.name + Bytes(" \($0.status.changedNanos)")) }
        ages.count(keys, at: context.now)
        trimmedMillis = context.uptime
        for ((path, status), key) in zip(files, keys) {
            let users =
                try ID(hex: path.name.prefix(32)).map {
                    try ledger.entries(store.entries(withBlob: $0))
                } ?? []
            guard !users.contains(where: { $0.isLive && $0.file == nil && !$0.disk.isDropped })
            else { continue }
            let isOld = ages.ageMillis(of: key) > Budget.keptMillis
            guard isOld || path.name.count > 32 || users.contains(where: { $0.isLive && $0.file != nil })
            else { continue }
            if (try? context.disk.remove(path)) != nil { freed += status.size }
        }
        try store.setValue(ages.isEmpty ? nil : ages.encoded(), for: Budget.agesKey)
        return freed
    }

    private func attachments() throws -> [Entry] {
        try ledger.entries(store.attachmentEntries())
    }

    /// The least recently used first.
    private func heldByUse() throws -> [(entry: Entry, size: Int, useMillis: Int64)] {
        try attachments().compactMap { entry in
            guard entry.isLive, !entry.disk.isDropped, let file = entry.file, !file.isDormant else {
                return nil
            }
            let accessed = ((try? context.disk.status(of: file.path))?.accessedNanos ?? 0) / 1_000_000
            let read = witness.reads.lastRead(of: file.path).map {
                context.now.wallMillis - (context.uptime - $0)
            }
            // A use that is dated in the future would outrank every real one until that day.
            let uses = [entry.disk.usedMillis, accessed, read ?? 0].filter { $0 <= latestBelievedMillis }
            return (entry, file.stamp.size, uses.max() ?? 0)
        }.sorted { ($0.useMillis, $0.entry.number) < ($1.useMillis, $1.entry.number) }
    }
}

import Basics
import NoteStore
import SyncCore
import TextMerge

/// The folder's history and the state that follows from it. Every record, made here or received, enters
/// through `add`. The ledger touches no note; it queues the entries whose files must follow.
///
/// Within a turn there is one object for each entry, and whoever changes one saves it.
final class Ledger {
    /// The largest document that stays in memory while nothing happens.
    static let restingDocumentBytes: Int = 12 << 20

    let context: Context
    var tree: DirectoryTree = DirectoryTree()
    var roster: Roster = Roster()
    var reviews: ReviewBook = ReviewBook()
    var end: Cursor
    var clock: Int

    /// Entries whose files may not show what their nodes say.
    var unsettled: WorkQueue = WorkQueue()
    /// Entries whose sidecars or lists of conflicts are out of date.
    var undescribed: WorkQueue = WorkQueue()
    /// Directories that a record has moved, and that may still stand at the old path on disk.
    var movedDirectories: [(from: Path, to: Path)] = []
    /// Entries whose text or title changed, or that were purged, since shares were last brought up to date.
    var touched: Set<Int> = []
    /// Guesses that the person has not been told of.
    var newGuesses: [ID] = []
    /// The versions at which notes were lent, by share, until each share has its entry.
    var justLent: [ID: Version] = [:]
    var rosterChanged: Bool = false
    var documents: DocumentCache = DocumentCache()

    private var loaded: [Int: Entry] = [:]

    var store: Store { context.store }

    init(context: Context) throws {
        self.context = context
        end = try context.store.logEnd()
        clock = try context.store.number(for: "clock")
        try forEachFolderRecord { row, record in
            switch record {
            case .directory(let event): try Ledger.trusting { _ = try tree.apply(event, record: row.id) }
            case .roster(let event): roster.apply(event, record: row.id)
            case .review(let event): reviews.apply(event, record: row.id)
            case .node: break
            }
        }
        for number in try store.entries(marked: .unsettled) { unsettled.add(number) }
        for number in try store.entries(marked: .sidecarDue) { undescribed.add(number) }
    }

    func forEachFolderRecord(_ body: (Store.LogRow, Record) throws -> Void) throws {
        try store.forEachRecord(ofEntry: Store.folderEntry) { try body($0, $0.record()) }
    }

    /// What we stored was valid then, so any fault in it now is damage.
    static func trusting<Value>(_ read: () throws -> Value) throws -> Value {
        do {
            return try read()
        } catch let error as StoreError {
            throw error
        } catch {
            throw StoreError.damaged("\(error)")
        }
    }

    // MARK: Entries

    func entry(_ number: Int?) throws -> Entry? {
        guard let number else { return nil }
        if let entry = loaded[number] { return entry }
        loaded[number] = try store.entry(number)
        return loaded[number]
    }

    func entries(_ numbers: [Int]) throws -> [Entry] {
        try numbers.compactMap { try entry($0) }
    }

    func entry(id: ID) throws -> Entry? {
        try entry(store.number(ofEntry: id))
    }

    func entry(withFileAt path: Path) throws -> Entry? {
        try entry(store.entry(withFileAt: path))
    }

    func makeEntry(id: ID) throws -> Entry {
        let entry = try store.makeEntry(id: id)
        loaded[entry.number] = entry
        return entry
    }

    func remove(_ entry: Entry) throws {
        try store.removeEntry(entry.number)
        loaded[entry.number] = nil
        documents[entry.number] = nil
    }

    /// The entry that holds the history of `entry`, which differs after a join.
    func principal(of entry: Entry) throws -> Entry {
        var current = entry
        while let id = current.joinedInto, id < current.id, let next = try self.entry(id: id) {
            current = next
        }
        return current
    }

    func save(_ entry: Entry) throws {
        try store.save(entry)
    }

    /// Saves the entry and queues it for a write-back.
    func unsettle(_ entry: Entry) throws {
        entry.marks.insert(.unsettled)
        unsettled.add(entry.number)
        try save(entry)
    }

    /// Queues the entry's sidecar. The caller saves the entry.
    func describeLater(_ entry: Entry) {
        guard entry.isNote || entry.sidecar != nil else { return }
        entry.marks.insert(.sidecarDue)
        undescribed.add(entry.number)
    }

    // MARK: Text

    func slot(of entry: Entry) throws -> DocumentCache.Slot {
        if let slot = documents[entry.number] { return slot }
        let slot = DocumentCache.Slot()
        if entry.node.version != .empty {
            try store.forEachRecord(ofEntry: entry.number) { row in
                guard case .node(_, let event) = try row.record() else { return }
                try Ledger.trusting { for change in event.changes { try slot.document.apply(change) } }
            }
            guard slot.document.version == entry.node.version else {
                throw StoreError.damaged("a note's records are not all there")
            }
        }
        documents[entry.number] = slot
        return slot
    }

    func document(of entry: Entry) throws -> Document {
        try slot(of: entry).document
    }

    /// The bytes of a version that we have had, or of the latest.
    func content(of entry: Entry, at version: Version? = nil) throws -> Bytes {
        let slot = try slot(of: entry)
        guard let version, version != entry.node.version else { return slot.document.content }
        return try Ledger.trusting { try slot.document.content(at: version) }
    }

    func name(of author: ID) -> Bytes {
        author == context.machine.id ? context.machine.name : roster.name(of: author)
    }

    /// Forgets the turn's entries, and documents beyond a budget that is smaller when `resting`.
    func endTurn(resting: Bool) {
        loaded = [:]
        documents.trim(
            toCount: resting ? 8 : 32, bytes: resting ? 1 << 20 : 24 << 20,
            latestBytes: resting ? Ledger.restingDocumentBytes : .max)
    }
}

extension Store.LogRow {
    func record() throws -> Record {
        try Ledger.trusting { try Record(decoding: bytes) }
    }
}

import Basics
import NoteStore
import SyncCore
import TextMerge

/// The folder's history and the state that follows from it. Every record, made here or received, enters through
/// `add`, and what it changes goes out to the followers. The ledger cannot reach a file or a peer.
///
/// Within a turn there is one object for each entry, and whoever changes one saves it.
package final class Ledger {
    private struct Follower {
        weak var object: (any LedgerFollower)?
    }

    /// The largest document that stays in memory while nothing happens.
    static let restingDocumentBytes: Int = 12 << 20

    private static let entriesKept: Int = 32

    package let context: Context
    let store: any HistoryStore
    package internal(set) var tree: DirectoryTree = DirectoryTree()
    package internal(set) var roster: Roster = Roster()
    package internal(set) var reviews: ReviewBook = ReviewBook()
    /// The end of the log.
    package internal(set) var end: Cursor
    /// No record after this position moves a file or a directory.
    package internal(set) var lastMovePosition: Int
    /// The highest logical time of any record, which orders renames and titles.
    var clock: Int
    /// Whether members, shares or what guests may get have changed since `noteRosterApplied`. True at the
    /// start.
    package internal(set) var rosterChanged: Bool = true
    /// Which files may travel. It follows from the roster and the history's format.
    package internal(set) var breadth: Breadth = Breadth(files: .notes)
    var usesMailbox: Bool = false
    var documents: DocumentCache = DocumentCache()
    private var loaded: [Int: Entry] = [:]
    private var followers: [Follower] = []

    package init(context: Context, store: any HistoryStore) throws {
        (self.context, self.store) = (context, store)
        end = try store.logEnd()
        lastMovePosition = end.position
        clock = try store.number(for: "clock")
        try forEachFolderRecord { row, record in
            switch record {
            case .directory(let event): try Ledger.trusting { _ = try tree.apply(event, record: row.id) }
            case .roster(let event): roster.apply(event, record: row.id)
            case .review(let event): reviews.apply(event, record: row.id)
            case .node: break
            }
        }
        try updateBreadth()
    }

    /// The ledger does not keep the follower alive.
    package func addFollower(_ follower: any LedgerFollower) {
        followers.append(Follower(object: follower))
    }

    func publish(_ change: LedgerChange) throws {
        for follower in followers { try follower.object?.follow(change) }
    }

    /// The engine has brought links, sidecars and the roster's copy in line with the roster.
    package func noteRosterApplied() {
        rosterChanged = false
    }

    func forEachFolderRecord(_ body: (Store.LogRow, Record) throws -> Void) throws {
        try store.forEachRecord(ofEntry: Store.folderEntry) { try body($0, $0.record()) }
    }

    /// Runs a read of what this machine stored. That was checked when it was stored, so any error now means
    /// damage.
    package static func trusting<Value>(_ read: () throws -> Value) throws -> Value {
        do {
            return try read()
        } catch let error as StoreError {
            throw error
        } catch {
            throw StoreError.damaged("\(error)")
        }
    }

    // MARK: Entries

    package func entry(_ number: Int?) throws -> Entry? {
        guard let number else { return nil }
        if let entry = loaded[number] { return entry }
        loaded[number] = try store.entry(number)
        return loaded[number]
    }

    package func entries(_ numbers: [Int]) throws -> [Entry] {
        try numbers.compactMap { try entry($0) }
    }

    package func entry(id: ID) throws -> Entry? {
        try entry(store.number(ofEntry: id))
    }

    package func entry(withFileAt path: Path) throws -> Entry? {
        try entry(store.entry(withFileAt: path))
    }

    func makeEntry(id: ID) throws -> Entry {
        let entry = try store.makeEntry(id: id)
        loaded[entry.number] = entry
        return entry
    }

    func remove(_ entry: Entry) throws {
        if try store.hasSearchTexts() { try store.dropSearchTexts(ofEntry: entry.number) }
        try store.removeEntry(entry.number)
        loaded[entry.number] = nil
        documents[entry.number] = nil
    }

    /// The entry that holds the history of `entry`, which differs after a join.
    package func principal(of entry: Entry) throws -> Entry {
        var current = entry
        while let id = current.joinedInto, id < current.id, let next = try self.entry(id: id) {
            current = next
        }
        return current
    }

    func save(_ entry: Entry) throws {
        try store.save(entry)
    }

    // MARK: Text

    func slot(of entry: Entry) throws -> DocumentCache.Slot {
        let known = documents[entry.number]
        if let known, !known.document.isTail { return known }
        let slot = DocumentCache.Slot()
        if entry.node.version != .empty {
            try store.forEachRecord(ofEntry: entry.number) { row in
                guard case .node(_, let event) = try row.record() else { return }
                try Ledger.trusting { for change in event.changes { try slot.document.apply(change) } }
            }
            // The record that is being added has not reached the store yet.
            try Ledger.trusting {
                for change in known?.document.tailChanges ?? [] { try slot.document.apply(change) }
            }
            guard slot.document.version == entry.node.version else {
                throw StoreError.damaged("a note's records are not all there")
            }
            documents.noteLoaded(slot.document)
        }
        documents[entry.number] = slot
        return slot
    }

    /// As `slot(of:)`, but the tail of the history serves, if only that is loaded and it passes the test.
    func slot(of entry: Entry, orTailIf isEnough: (Document) -> Bool) throws -> DocumentCache.Slot {
        if let slot = documents[entry.number], slot.document.isTail, isEnough(slot.document) { return slot }
        return try slot(of: entry)
    }

    /// As `document(of:)`, for a caller that asks only about these versions, the latest, and what lies between.
    package func document(of entry: Entry, holding versions: [Version]) throws -> Document {
        try slot(of: principal(of: entry)) { versions.allSatisfy($0.holds) }.document
    }

    /// A copy, for reading. It shares the ledger's storage and caches, so holding one across an edit costs a
    /// full copy.
    package func document(of entry: Entry) throws -> Document {
        try slot(of: principal(of: entry)).document
    }

    /// How many places in the note have two versions. With none, the entry is no longer marked as conflicted,
    /// and the caller saves it.
    package func countConflicts(in entry: Entry) throws -> Int {
        guard entry.isLive, entry.history.isConflicted else { return 0 }
        let count = try document(of: entry, holding: []).conflicts.count
        if count == 0 { store[history: entry].isConflicted = false }
        return count
    }

    /// The bytes of a version that we have had, or of the latest. An entry that was joined into another may still have a
    /// file, but its history has gone to that one.
    package func content(of entry: Entry, at version: Version? = nil) throws -> Bytes {
        let entry = try principal(of: entry)
        guard let version, version != entry.node.version else {
            return try document(of: entry, holding: []).content
        }
        return try Ledger.trusting { try document(of: entry, holding: [version]).content(at: version) }
    }

    package func name(of author: ID) -> Bytes {
        author == context.machine.id ? context.machine.name : roster.name(of: author)
    }

    /// Empty where nobody has signed.
    package func author(of signature: Signature?) -> Bytes {
        signature.map { name(of: $0.author) } ?? []
    }

    /// Forgets entries and documents beyond a budget, which is smaller when `resting`. All must have been saved.
    /// - Parameter catchingUp: Whether more of a long run of records is to come.
    package func endTurn(resting: Bool, catchingUp: Bool = false) {
        if resting || loaded.count > Ledger.entriesKept { loaded = [:] }
        if !catchingUp { documents.cutGrown() }
        trimDocuments(resting: resting, catchingUp: catchingUp)
        if resting { documents.shedCaches() }
    }

    /// For after a command, which may have failed between changing an entry and saving it.
    package func endCommand() {
        loaded = [:]
        trimDocuments()
    }

    /// Roughly how much memory the loaded histories take.
    package var documentBytes: Int { documents.footprintBytes }

    /// For work that goes through many notes within one turn.
    package func trimDocuments(resting: Bool = false, catchingUp: Bool = false) {
        if resting || !catchingUp { documents.forgetLoads() }
        documents.trim(
            toCount: resting ? 8 : 256, bytes: resting ? 1 << 20 : 4 << 20,
            latestBytes: resting ? Ledger.restingDocumentBytes : .max)
    }
}

extension Store.LogRow {
    package func record() throws -> Record {
        try Ledger.trusting { try Record(decoding: bytes) }
    }
}

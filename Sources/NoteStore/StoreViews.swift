import Basics
import SyncCore

// Only the engine has the `Store` itself, and so only it commits. Every other part gets one of these views,
// which lets the compiler keep it to its own state. The methods are documented where `Store` implements them.

/// What every part may do: search the entries, and keep small values of its own.
package protocol CommonStore: AnyObject {
    func entry(_ number: Int) throws -> Entry?
    func entry(withFileAt path: Path) throws -> Int?
    func entries(wanting path: Path) throws -> [Int]
    func currentEntries(wanting path: Path) throws -> [Int]
    func entries(marked marks: Entry.Flags) throws -> [Int]
    func entries(withBlob blob: ID) throws -> [Int]
    func attachmentEntries() throws -> [Int]
    func contestedAttachments() throws -> [Int]
    func latestEntries(limit: Int) throws -> [Int]
    func entries(wantingBeneath directory: Path) throws -> [Int]
    func hasLiveEntry(beneath directory: Path) throws -> Bool
    func forEachEntry(_ body: (Entry) throws -> Void) throws
    func tally(of flags: Entry.Flags) throws -> (live: Int, files: Int, bytes: Int)
    func liveCounts() throws -> (notes: Int, attachments: Int)

    func requireSync()
    func value(for key: String) throws -> Bytes?
    func setValue(_ value: Bytes?, for key: String) throws
    func number(for key: String) throws -> Int
    func setNumber(_ number: Int, for key: String) throws
}

/// The ledger's view: the log, and the history half of each entry.
package protocol HistoryStore: CommonStore {
    func makeEntry(id: ID) throws -> Entry
    func save(_ entry: Entry) throws
    func removeEntry(_ number: Int) throws
    func number(ofEntry id: ID) throws -> Int?
    func entries(after number: Int, limit: Int) throws -> [Entry]

    func logEnd() throws -> Cursor
    func hasRecord(_ id: ID) throws -> Bool
    func append(_ id: ID, at end: Cursor, entry: Int?, from origin: Store.Origin, bytes: Bytes) throws
    func forEachRecord(ofEntry entry: Int, _ body: (Store.LogRow) throws -> Void) throws
    func records(before position: Int, limit: Int) throws -> [Store.LogRow]
    func moveRecords(ofEntry source: Int, to target: Int) throws
    func eraseRecords(ofEntry entry: Int) throws
    func removeRecord(at position: Int) throws
    func record(at position: Int) throws -> Store.LogRow?
    func peerNumbers() throws -> [Int]
    func forgetProgress(ofPeer number: Int) throws

    func hasSearchTexts() throws -> Bool
    func entriesWithoutSearchText(ofPast isPast: Bool) throws -> [Int]
    func setSearchText(_ text: Store.SearchText, ofEntry number: Int, isPast: Bool) throws
    func dropSearchTexts(ofEntry number: Int) throws
    func searchTexts(includingPast: Bool, holding words: [Bytes]) throws -> [(
        entry: Int, path: Path, isPast: Bool
    )]
    func searchText(ofEntry number: Int, isPast: Bool) throws -> Store.SearchText?
}

/// The mirror's view: the disk half of each entry, and the searches over files.
package protocol DiskStore: CommonStore {
    func save(_ entry: Entry) throws
    func entries(withFileAfter path: Path, limit: Int) throws -> [Entry]
    func entries(withInode inode: UInt64) throws -> [Int]
    func files(beneath directory: Path) throws -> [Path: (entry: Int, stampHash: UInt64)]
    func files(spelledLike path: Path) throws -> [Path]
    func directories(spelledLike directory: Path) throws -> [Path]
}

/// The exchange's view: the log to read, and how far each peer's has been taken in.
package protocol PeerStore: CommonStore {
    func countRecords(after position: Int, forPeer peer: ID) throws -> Int
    func countRecords(after position: Int, ofEntry entry: Int) throws -> Int
    func countRecords(after position: Int, beneath directory: Path) throws -> Int
    func forEachRecord(ofEntry entry: Int, _ body: (Store.LogRow) throws -> Void) throws
    func ownRecordEntries(after position: Int) throws -> [Int]
    func hasRecord(_ id: ID) throws -> Bool
    func position(ofRecord id: ID) throws -> Int?
    func erasedPositions(in positions: Range<Int>) throws -> [Int]
    func logPassed(_ cursor: Cursor) throws -> Bool
    func record(at position: Int) throws -> Store.LogRow?
    func headers(after position: Int, forPeer peer: Int) throws -> [LogHeader]
    func peer(_ id: ID) throws -> (number: Int, cursor: Cursor)
    func setCursor(_ cursor: Cursor, ofPeer number: Int) throws
    func forgetProgress(ofPeer number: Int) throws
    func forgetSource(peer number: Int, after position: Int) throws
}

extension Store: HistoryStore, DiskStore, PeerStore {}

extension CommonStore {
    /// Notes that purged text may linger in the database's files, until the engine has had them rewritten.
    package func requireScrub() throws {
        try setNumber(1, for: "scrub")
    }
}

extension HistoryStore {
    /// A change lasts once the entry is saved.
    package subscript(history entry: Entry) -> HistoryState {
        get { entry.history }
        set { entry.history = newValue }
    }
}

extension DiskStore {
    /// A change lasts once the entry is saved.
    package subscript(disk entry: Entry) -> DiskState {
        get { entry.disk }
        set { entry.disk = newValue }
    }
}

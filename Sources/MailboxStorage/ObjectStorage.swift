import Basics
import MailboxCore

/// Somewhere to keep a mailbox. Each call blocks, so a `StorageWorker` makes them.
package protocol ObjectStorage: AnyObject {
    func prepare() throws(StorageFault)
    /// Nil if there is no such shelf.
    func list(_ shelf: Shelf) throws(StorageFault) -> [StoredObject]?
    /// Nil if there is no such object. One that is past `StorageOperation.mostObjectBytes` comes back empty.
    func get(_ name: String, from shelf: Shelf) throws(StorageFault) -> Bytes?
    /// Returns the stamp that the object will be listed under, if that is known.
    func put(_ bytes: Bytes, as name: String, on shelf: Shelf) throws(StorageFault) -> UInt64?
    /// An object that is gone already is no error.
    func delete(_ name: String, from shelf: Shelf) throws(StorageFault)
}

extension ObjectStorage {
    package func perform(_ operation: StorageOperation) -> StorageResult {
        Result { () throws(StorageFault) -> StorageAnswer in
            switch operation {
            case .prepare: try prepare()
            case .list(let shelf): return try list(shelf).map(StorageAnswer.listing) ?? .absent
            case .get(let shelf, let name):
                return try get(name, from: shelf).map(StorageAnswer.content) ?? .absent
            case .put(let shelf, let name, let bytes):
                return .done(stamp: try put(bytes, as: name, on: shelf))
            case .delete(let shelf, let name): try delete(name, from: shelf)
            }
            return .done(stamp: nil)
        }
    }
}

extension StorageFault {
    static let crowded: StorageFault = StorageFault(
        "It lists more than \(grouped(StorageOperation.mostListed)) files. Give the mailbox a place of its own."
    )
}

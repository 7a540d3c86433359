import Basics

/// A mailbox is two flat directories. Only the first is polled.
package enum Shelf: String, CaseIterable, Sendable {
    /// Keyrings, and segments of history.
    case log
    /// Pieces of attachments.
    case files
}

/// All that is asked of a storage. None of it is assumed to be atomic, prompt or honest.
package enum StorageOperation: Sendable {
    /// Makes the shelves, where the storage has directories. Nothing else ever does, so that nothing is written to the
    /// mount point of an absent disk.
    case prepare
    case list(Shelf)
    case get(Shelf, name: String)
    case put(Shelf, name: String, Bytes)
    case delete(Shelf, name: String)

    /// The largest object: one record of the largest size, with room for its wrapping.
    package static let mostObjectBytes: Int = 65 << 20
    package static let mostListed: Int = 1 << 20
}

/// One entry of a listing.
package struct StoredObject: Equatable, Sendable {
    package let name: Bytes
    package let size: Int
    /// Changes when the content does, as far as the storage tells: a hash of its ETag or time.
    package let stamp: UInt64?

    package init(name: Bytes, size: Int, stamp: UInt64?) {
        (self.name, self.size, self.stamp) = (name, size, stamp)
    }
}

package enum StorageAnswer: Sendable {
    /// With the stamp that a new object will be listed under, if that is known.
    case done(stamp: UInt64?)
    case listing([StoredObject])
    case content(Bytes)
    /// There is no such object or shelf.
    case absent
}

package struct StorageFault: Error, Equatable, Sendable {
    /// The cause and the next step.
    package let message: String
    /// Whether it is worth trying again soon, with nothing changed.
    package let mayPass: Bool
    /// How long the storage has asked to be left alone.
    package let retryAfterMillis: Int64

    package init(_ message: String, mayPass: Bool = false, retryAfterMillis: Int64 = 0) {
        (self.message, self.mayPass, self.retryAfterMillis) = (message, mayPass, retryAfterMillis)
    }
}

package typealias StorageResult = Result<StorageAnswer, StorageFault>

/// An operation on its way to a mailbox. The result comes back under the same `ticket`.
package struct StorageCall: Sendable {
    package let place: Bytes
    package let ticket: UInt64
    package let operation: StorageOperation

    package init(place: Bytes, ticket: UInt64, operation: StorageOperation) {
        (self.place, self.ticket, self.operation) = (place, ticket, operation)
    }
}

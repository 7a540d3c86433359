import Basics
import CSQLite

/// A failure of the history database, worded for a person.
package struct StoreError: Error, CustomStringConvertible {
    package enum Kind: Sendable { case damaged, newerFormat, full, other }

    package let kind: Kind
    package let description: String

    package init(_ kind: Kind, _ description: String) {
        self.kind = kind
        self.description = description
    }

    package static func damaged(_ cause: some CustomStringConvertible) -> StoreError {
        StoreError(
            .damaged, "history.db is damaged (\(cause)). `notefolder watch` sets it aside and recovers.")
    }

    init(code: Int32, message: String) {
        switch code & 0xFF {
        case SQLITE_CORRUPT, SQLITE_NOTADB, SQLITE_ERROR, SQLITE_CONSTRAINT:
            self = .damaged(message.utf8.printable)
        case SQLITE_FULL: self.init(.full, "The disk is full, so history cannot be saved. Free some space.")
        default:
            self.init(
                .other,
                "Cannot use history.db (\(message.utf8.printable)). "
                    + "Check the free space, the disk and the permissions of .notefolder.")
        }
    }
}

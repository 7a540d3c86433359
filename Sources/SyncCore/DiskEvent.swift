import Basics

/// A hint that something happened at a path beneath the folder.
package struct DiskEvent: Equatable, Sendable {
    package enum Kind: Sendable {
        case read, created, modified, closedAfterWriting, attributesChanged, removed, movedAway, movedHere
        /// A directory was made, removed, moved here, moved away or had its attributes changed.
        case directoryChanged
        /// Events were lost. The path is the root.
        case overflow
    }

    package let kind: Kind
    package let path: Path

    package init(_ kind: Kind, _ path: Path) {
        self.kind = kind
        self.path = path
    }
}

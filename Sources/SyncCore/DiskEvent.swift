import Basics

/// A hint that something happened at a path beneath the folder.
package struct DiskEvent: Equatable, Sendable {
    package enum Kind: Sendable {
        case read, created, modified, closedAfterWriting, attributesChanged, removed, movedAway, movedHere
        case closedAfterReading
        /// The file was emptied or written to. Unlike `modified`, two of these are never folded into one.
        case writeCounted
        /// Another program listed the directory.
        case listed
        /// A directory was made, removed, moved here, moved away or had its attributes changed.
        case directoryChanged
        /// Events were lost. The path is the root.
        case overflow

        /// Whether it tells only of reading.
        package var isRead: Bool { self == .read || self == .closedAfterReading || self == .listed }

        /// Whether the path may have other bytes afterwards.
        package var isWrite: Bool { self == .created || self == .modified || self == .movedHere }
    }

    package let kind: Kind
    package let path: Path

    package init(_ kind: Kind, _ path: Path) {
        self.kind = kind
        self.path = path
    }
}

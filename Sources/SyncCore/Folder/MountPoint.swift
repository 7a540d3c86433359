import Basics

/// A directory inside the folder where a disk has been seen mounted.
package struct MountPoint: Equatable, Sendable, BinaryValue {
    /// Tells the top directory of a disk from the bare mount point, and from that of most other disks. Device
    /// numbers would not do, since they change from one mount to the next.
    package struct Identity: Equatable, Sendable {
        let inode: UInt64
        let bornNanos: Int64

        package init(inode: UInt64, bornNanos: Int64) {
            (self.inode, self.bornNanos) = (inode, bornNanos)
        }
    }

    package enum State: UInt8, Sendable {
        /// The disk is there, so a file that is missing from it was deleted.
        case present
        /// Nothing is mounted, or it does not answer.
        case away
        /// Some other disk is mounted, and hides files that were here.
        case covered
    }

    package var path: Path
    /// Nil while the only disk that was seen here is one that hides files.
    package private(set) var identity: Identity?
    package private(set) var state: State = .covered

    package init(path: Path) {
        self.path = path
    }

    /// What follows from a look at the directory. Nil if it need not be remembered any longer.
    /// - Parameters:
    ///   - found: Nil if there is no directory, or it does not answer.
    ///   - lacksFiles: Whether a file that is recorded beneath it is missing.
    package func updated(found: Identity?, isMounted: Bool, lacksFiles: () throws -> Bool) rethrows
        -> MountPoint?
    {
        var next = self
        if let found, found == identity {
            next.state = .present
        } else if let found, isMounted {
            (next.identity, next.state) = try lacksFiles() ? (identity, .covered) : (found, .present)
        } else if !isMounted, try identity == nil || (found == nil && !lacksFiles()) {
            return nil
        } else {
            next.state = .away
        }
        return next
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(path)
        writer.optional(identity) {
            $0.unsigned($1.inode)
            $0.signed($1.bornNanos)
        }
        writer.byte(state.rawValue)
    }

    package init(from reader: inout ByteReader) throws {
        path = try reader.take()
        identity = try reader.optional { try Identity(inode: $0.unsigned(), bornNanos: $0.signed()) }
        guard let state = State(rawValue: try reader.byte()), !path.isRoot, !path.isAbsolute,
            path.components.allSatisfy(Names.mayBeRecorded)
        else { throw MalformedData("it is no mount point") }
        self.state = state
    }
}

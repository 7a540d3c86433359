import Basics
import SyncCore

/// A notes folder as the engine sees it. Paths are relative to the folder, and no link is ever followed.
///
/// Each method is one step that a crash can come before or after. Nothing is durable until it is synced.
/// Failures are `SystemError`s, whose codes callers act on.
package protocol Disk: AnyObject {
    /// Nil if nothing is there, also when a component is missing, a link or no directory.
    func status(of path: Path) throws -> FileStatus?

    /// The entries of a directory, in any order. With `watching`, events from it are reported from before
    /// the listing on.
    func list(_ directory: Path, watching: Bool) throws -> [DirectoryEntry]

    /// As `list` with `watching`, for several directories. Each is read now, or when its function is called.
    func listings(of directories: [Path]) -> [() throws -> [DirectoryEntry]]

    /// The names that `list` gives, at less cost.
    func names(in directory: Path) throws -> [Bytes]

    /// A whole regular file, read while writers are kept out where that can be done. Fails with `EFBIG`
    /// past `limit`. Neither way of reading causes a `read` event.
    func read(_ path: Path, atMost limit: Int) throws -> FileReading

    /// Up to `count` bytes; fewer only at the end of the file.
    func read(_ path: Path, offset: Int, count: Int) throws -> Bytes

    func writers(of path: Path) throws -> Writers

    /// Makes a new file, or fails with `EEXIST`. With a `model`, the file takes that file's mode and, as far
    /// as allowed, its owner and extended attributes; otherwise the umask or `isPrivate` decides. A failure leaves no file.
    func create(_ path: Path, holding bytes: Bytes, like model: Path?, modifiedNanos: Int64?, isPrivate: Bool)
        throws -> FileStatus

    /// Writes into an existing file, and starts writing those bytes out without waiting for them.
    func write(_ bytes: Bytes, to path: Path, offset: Int) throws

    func setMode(_ mode: UInt32, of path: Path) throws
    func setModified(nanos: Int64, of path: Path) throws

    /// Swaps two entries at once. Fails with `EINVAL` where the file system cannot.
    func exchange(_ one: Path, _ other: Path) throws

    /// Renames a file or directory. Without `replacing`, fails with `EEXIST` if `target` exists.
    func move(_ source: Path, to target: Path, replacing: Bool) throws

    /// Gives a file a second name.
    func link(_ source: Path, as target: Path) throws

    func remove(_ path: Path) throws

    /// Makes one directory, or fails with `EEXIST`.
    func makeDirectory(_ path: Path) throws

    /// Fails with `ENOTEMPTY` unless the directory is empty.
    func removeDirectory(_ path: Path) throws

    /// Makes a file's bytes, or a directory's entries, durable.
    func sync(_ path: Path) throws

    /// As `sync`, for a file, but the caller goes on meanwhile.
    func startSync(_ path: Path) throws -> any StartedSync

    /// Makes everything on the folder's file system durable.
    func syncAll() throws

    /// The same for a file system that is mounted inside the folder.
    func syncAll(mountedAt directory: Path) throws

    func space() throws -> DiskSpace

    /// The file systems that hold the folder or are mounted inside it now, in the order of their paths.
    func mounts() throws -> [Mount]

    /// What a directory passes on to files that are made in it: its group if it is setgid, and its default ACL.
    /// Good only for comparing, and empty if it passes on nothing.
    func inheritance(of directory: Path) throws -> Bytes

    /// Whether the folder is still at the path where it was opened, with its `.notefolder`.
    var isInPlace: Bool { get }

    /// What has happened in watched directories since the last call, in order. Never waits.
    func takeEvents() -> [DiskEvent]

    /// Whether `takeEvents` holds events that the descriptor will not announce.
    var hasBufferedEvents: Bool { get }

    /// Whether the last read found events that tell of a write to this file, which `takeEvents` has yet to
    /// give.
    func hasUntakenWrite(to path: Path) -> Bool

    /// Whether some directory could not be watched when it was last listed, so that only scans see it.
    var lacksWatches: Bool { get }
}

package protocol StartedSync {
    /// Returns once the file is durable. To be called once.
    func wait() throws
}

private struct DeferredSync: StartedSync {
    let disk: any Disk
    let path: Path

    func wait() throws { try disk.sync(path) }
}

/// The answers of a disk that is one plain file system.
extension Disk {
    package func startSync(_ path: Path) throws -> any StartedSync { DeferredSync(disk: self, path: path) }

    package func create(_ path: Path, holding bytes: Bytes, like model: Path?, modifiedNanos: Int64?) throws
        -> FileStatus
    {
        try create(path, holding: bytes, like: model, modifiedNanos: modifiedNanos, isPrivate: false)
    }

    package func listings(of directories: [Path]) -> [() throws -> [DirectoryEntry]] {
        directories.map { directory in { try self.list(directory, watching: true) } }
    }

    package func names(in directory: Path) throws -> [Bytes] {
        try list(directory, watching: false).map(\.name)
    }

    package func syncAll(mountedAt directory: Path) throws { try syncAll() }

    package func mounts() throws -> [Mount] { [] }

    package func hasUntakenWrite(to path: Path) -> Bool { false }

    package func inheritance(of directory: Path) throws -> Bytes { [] }
}

package struct FileStatus: Equatable, Sendable {
    package enum Kind: Sendable { case file, directory, link, other }

    package var kind: Kind
    package var size: Int
    package var inode: UInt64
    /// Permission bits.
    package var mode: UInt32
    package var modifiedNanos: Int64
    package var changedNanos: Int64
    package var accessedNanos: Int64
    /// Zero where the file system does not say.
    package var bornNanos: Int64
    /// Whether it is a file with a hard link.
    package var hasOtherName: Bool = false

    package init(
        kind: Kind, size: Int, inode: UInt64, mode: UInt32, modifiedNanos: Int64, changedNanos: Int64,
        accessedNanos: Int64, bornNanos: Int64
    ) {
        (self.kind, self.size, self.inode, self.mode) = (kind, size, inode, mode)
        (self.modifiedNanos, self.changedNanos) = (modifiedNanos, changedNanos)
        (self.accessedNanos, self.bornNanos) = (accessedNanos, bornNanos)
    }
}

package struct DirectoryEntry: Sendable {
    package let name: Bytes
    package let status: FileStatus

    package init(name: Bytes, status: FileStatus) {
        self.name = name
        self.status = status
    }
}

/// Whether any process has a file open for writing. Only a lease can tell.
package enum Writers: Sendable { case absent, present, unknown }

package struct FileReading: Sendable {
    package let bytes: Bytes
    /// As of the end of the read.
    package let status: FileStatus
    /// `present` also when the file changed during the read.
    package let writers: Writers

    package init(bytes: Bytes, status: FileStatus, writers: Writers) {
        self.bytes = bytes
        self.status = status
        self.writers = writers
    }
}

package struct DiskSpace: Sendable {
    package let freeBytes: Int
    package let totalBytes: Int

    package init(freeBytes: Int, totalBytes: Int) {
        self.freeBytes = freeBytes
        self.totalBytes = totalBytes
    }
}

/// The folder is no longer where it was opened.
package struct FolderGone: Error {
    package init() {}
}

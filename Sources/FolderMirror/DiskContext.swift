import Basics
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// The mirror's way to the disk, and to its own half of the store. It remembers what must be synced before
/// the next commit, and outlasts a mirror that is rebuilt after a fault.
package final class DiskContext {
    /// File times are up to a tick of the kernel behind the clock.
    static let tickMillis: Int64 = 10
    /// A file's time that is further than this from the event that tells of it shows that the clock has been set.
    static let clockSetMillis: Int64 = 10_000
    /// Past this many files, one sync of the file system is faster than one for each.
    private static let mostSingleSyncs: Int = 12

    let disk: any Disk
    /// Nil where nothing is known of other programs.
    let desktop: (any Desktop)?
    let store: any DiskStore
    /// The directories inside the folder that have file systems of their own.
    private(set) var mountPoints: [Path] = []
    private let shared: Context
    private var unsynced: Set<Path> = []
    /// The sync that is under way beside this turn's other work.
    private var started: (any StartedSync)?
    /// The file whose bytes, as last read, that sync takes care of.
    private var covered: Path?

    package init(_ shared: Context, disk: any Disk, desktop: (any Desktop)?, store: any DiskStore) {
        (self.shared, self.disk, self.desktop, self.store) = (shared, disk, desktop, store)
    }

    var machine: Machine { shared.machine }
    var settings: Settings { shared.settings }
    var reporter: Reporter { shared.reporter }
    var now: Now { shared.now }
    var uptime: Int64 { shared.uptime }
    var signature: Signature { shared.signature }

    /// A file's time, in milliseconds of uptime.
    func uptime(of wallNanos: Int64) -> Int64 {
        uptime &- (now.wallMillis &- wallNanos / 1_000_000)
    }

    func randomID() -> ID { shared.randomID() }
    func randomBits() -> UInt64 { shared.randomBits() }
    func random<Value: FixedWidthInteger>(in range: ClosedRange<Value>) -> Value { shared.random(in: range) }

    func noteMounted(_ points: [Path]) {
        mountPoints = points
    }

    package func makeOwnDirectories() throws {
        for directory in [Layout.temporaries, Layout.attachments, Sidecar.directory] {
            try makeDirectories(directory)
        }
    }

    /// Whether anything stands at the path.
    package func isOnDisk(_ path: Path) -> Bool {
        (try? disk.status(of: path)) != nil
    }

    /// Whether the path is known to hold no directory. An error leaves that open.
    func lacksDirectory(at path: Path) -> Bool {
        do { return try disk.status(of: path)?.kind != .directory } catch { return false }
    }

    /// Whether something other than a directory stands at the path.
    package func blocksDirectory(at path: Path) -> Bool {
        (try? disk.status(of: path)).map { $0.kind != .directory } ?? false
    }

    package var freeBytes: Int { (try? disk.space().freeBytes) ?? 0 }

    /// The next commit will say that these files or directories are as they now are. If a power cut could
    /// then take that back, the old content would pass for a save.
    func syncBeforeCommit(_ paths: Path...) {
        for path in paths where path != covered { unsynced.insert(path) }
    }

    /// As `syncBeforeCommit`, for a name that came or went just before a crash. Its directory may have gone with it.
    func syncDirectory(holding path: Path) {
        syncBeforeCommit(path.ancestors.first(where: isOnDisk) ?? .root)
    }

    /// As `syncBeforeCommit`, for a file that is complete. The first of a turn is synced while the turn goes on.
    func startSync(of path: Path) {
        if started == nil, unsynced.isEmpty, let sync = try? disk.startSync(path) {
            started = sync
        } else {
            syncBeforeCommit(path)
        }
    }

    /// Syncs a file that has just been read, while `record` deals with those bytes.
    func syncing(_ path: Path, during record: () throws -> Void) rethrows {
        startSync(of: path)
        covered = path
        defer { covered = nil }
        try record()
    }

    /// To be called just before each commit.
    package func syncFiles() throws {
        let paths = unsynced
        unsynced = []
        if let sync = started.take() { try unlessGone(sync.wait) }
        if paths.count > DiskContext.mostSingleSyncs {
            try disk.syncAll()
            for point in mountPoints where paths.contains(where: point.contains) {
                try unlessGone { try disk.syncAll(mountedAt: point) }
            }
        } else {
            for path in paths.sorted() { try unlessGone { try disk.sync(path) } }
        }
    }

    private func unlessGone(_ sync: () throws -> Void) throws {
        do {
            try sync()
        } catch let error as SystemError where !error.isHardwareOrSpace {
            // The file has moved on since, and an event will say so.
        }
    }

    package func hasRoom(for bytes: Int) -> Bool {
        guard let space = try? disk.space(), space.totalBytes > 0 else { return true }
        return space.freeBytes - bytes >= Limits.reserveBytes(ofTotal: space.totalBytes)
    }

    func makeDirectories(_ directory: Path) throws {
        guard !directory.isRoot else { return }
        do {
            try disk.makeDirectory(directory)
        } catch let error as SystemError where error.isMissing {
            try makeDirectories(directory.parent)
            try disk.makeDirectory(directory)
        } catch let error as SystemError where error.isTaken {
            return
        }
        syncBeforeCommit(directory.parent)
        // An editor may load a file here before the scan that the new directory causes.
        if !Layout.home.contains(directory) { _ = try? disk.list(directory, watching: true) }
    }

    /// Runs `step`, and once more after making the directories above `path` if they are missing.
    func makingParents<Result>(of path: Path, _ step: () throws -> Result) throws -> Result {
        do {
            return try step()
        } catch let error as SystemError where error.isMissing {
            try makeDirectories(path.parent)
            return try step()
        }
    }

    /// Removes `directory` and those above it, short of `top`, for as long as they are empty.
    func removeEmptyDirectories(from directory: Path, below top: Path = .root) {
        var current = directory
        while current != top, (try? disk.removeDirectory(current)) != nil { current = current.parent }
        // A directory that has gone cannot be synced, so its removal stands for all that left it.
        if current != directory { syncBeforeCommit(current) }
    }
}

extension FileStamp {
    init(_ status: FileStatus) {
        self.init()
        (size, inode, bornNanos) = (status.size, status.inode, status.bornNanos)
        (modifiedNanos, changedNanos) = (status.modifiedNanos, status.changedNanos)
    }
}

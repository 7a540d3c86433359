import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore

/// What the engine asks of its surroundings.
package enum Effect {
    case send(Bytes, lane: Lane, to: ID)
    case disconnect(ID)
    /// `Engine.peers` has changed.
    case peersChanged
    case report(FolderEvent)
    /// Caches have been emptied, so this is a good time to give memory back.
    case wentIdle
}

/// The folder is no longer where it was opened.
package struct FolderGone: Error {}

/// What all parts of the engine share: the seams to the world, and the turn's time and effects.
final class Context {
    let disk: any Disk
    /// Nil where nothing is known of other programs.
    let desktop: (any Desktop)?
    let store: Store
    let machine: Machine
    let format: Format
    let compressor: Compressor = Compressor()
    let reporter: Reporter = Reporter()
    var settings: Settings
    var now: Now
    var random: SeededRandom
    /// Messages wait here until what they tell of is committed.
    var outbox: [Effect] = []

    /// The directories inside the folder that have file systems of their own.
    var mountPoints: [Path] = []

    private var unsynced: Set<Path> = []

    /// Past this many files, one sync of the file system is faster than one for each.
    private static let mostSingleSyncs: Int = 12

    init(
        disk: any Disk, desktop: (any Desktop)?, store: Store, machine: Machine, settings: Settings,
        format: Format, seed: UInt64, now: Now
    ) {
        (self.disk, self.desktop, self.store, self.machine) = (disk, desktop, store, machine)
        (self.settings, self.format, self.now, random) = (settings, format, now, SeededRandom(seed: seed))
    }

    var uptime: Int64 { now.uptimeMillis }

    var signature: Signature { Signature(author: machine.id, timeMillis: now.wallMillis) }

    func send(_ message: Message, to peer: ID) {
        outbox.append(.send(message.encoded(with: compressor), lane: message.lane, to: peer))
    }

    /// The next commit will say that these files or directories are as they now are. If a power cut could
    /// then take that back, the old content would pass for a save.
    func syncBeforeCommit(_ paths: Path...) {
        unsynced.formUnion(paths)
    }

    func commit() throws {
        let paths = unsynced
        unsynced = []
        if paths.count > Context.mostSingleSyncs {
            try disk.syncAll()
            for point in mountPoints where paths.contains(where: point.contains) {
                try unlessGone { try disk.syncAll(mountedAt: point) }
            }
        } else {
            for path in paths.sorted() { try unlessGone { try disk.sync(path) } }
        }
        try store.commit()
    }

    private func unlessGone(_ sync: () throws -> Void) throws {
        do {
            try sync()
        } catch let error as SystemError where !error.isHardwareOrSpace {
            // The file has moved on since, and an event will say so.
        }
    }

    func hasRoom(for bytes: Int) -> Bool {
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
        if !Names.isHidden(directory) { _ = try? disk.list(directory, watching: true) }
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
    }
}

/// The engine's own places inside `.notefolder`.
enum Layout {
    static let home: Path = ".notefolder"
    static let temporaries: Path = ".notefolder/tmp"
    /// Attachments on their way in, and those that another machine deleted or replaced.
    static let attachments: Path = ".notefolder/attachments"
    static let members: Path = ".notefolder/members"
}

extension Path {
    /// The directories above this path, nearest first, without the folder itself.
    var ancestors: [Path] { Array(sequence(first: parent) { $0.parent }.prefix { !$0.isRoot }) }
}

extension FileStamp {
    init(_ status: FileStatus) {
        self.init()
        (size, inode, bornNanos) = (status.size, status.inode, status.bornNanos)
        (modifiedNanos, changedNanos) = (status.modifiedNanos, status.changedNanos)
    }
}

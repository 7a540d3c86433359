import Basics
import Glibc
import Posix
import SyncCore

/// Turns the inotify events of a tree of directories into `DiskEvent`s.
final class Watcher {
    /// More events than this between two calls of `take` count as an overflow.
    private static let bufferLimit = 1 << 16
    private static let mask: Int32 =
        IN_ACCESS | IN_MODIFY | IN_ATTRIB | IN_CLOSE_WRITE | IN_MOVED_FROM | IN_MOVED_TO | IN_CREATE
        | IN_DELETE | IN_CLOSE_NOWRITE | IN_DELETE_SELF | IN_MOVE_SELF | IN_EXCL_UNLINK
    private static let fileKinds: [(bit: Int32, kind: DiskEvent.Kind)] = [
        (IN_ACCESS, .read), (IN_CREATE, .created), (IN_MODIFY, .modified), (IN_ATTRIB, .attributesChanged),
        (IN_CLOSE_WRITE, .closedAfterWriting), (IN_DELETE, .removed), (IN_MOVED_FROM, .movedAway),
        (IN_MOVED_TO, .movedHere), (IN_CLOSE_NOWRITE, .closedAfterReading),
    ]
    private static let mostCounted: Int = 32

    private let source: any EventSource
    private let root: Root
    private var table = WatchTable()
    private var events: [DiskEvent] = []
    private var sourceHasMore = false
    private var tableIsInDoubt = false
    /// The files of the latest few `closedAfterWriting` events.
    private var justClosed: [Path] = []
    /// The files that have a watch of their own, oldest first.
    private var counted: [(watch: Int32, path: Path)] = []

    init(root: Root, source: any EventSource) {
        self.root = root
        self.source = source
    }

    var descriptor: Int32 { source.inotify.number }

    var hasBufferedEvents: Bool { sourceHasMore || !events.isEmpty }

    /// Only the latest events are searched, so that a flood of them does not slow each look.
    func hasUntakenWrite(to path: Path) -> Bool {
        events.suffix(256).contains { $0.kind.isWrite && $0.path == path }
    }

    /// Call `drain` before opening `directory`, so that older renames are not applied to it.
    func watch(_ directory: File, as path: Path) throws {
        table.assign(try addWatch(directory, path), to: path)
    }

    func take() -> [DiskEvent] {
        drain()
        if tableIsInDoubt { checkTable() }
        for watch in table.takeAbandoned() { source.inotify.unwatch(watch) }
        defer { events = [] }
        return events
    }

    /// Moves events from the kernel's queue to this one.
    func drain() {
        sourceHasMore = !source.drain(limit: Watcher.bufferLimit / 2) { handle($0) }
        if events.count > Watcher.bufferLimit { events = [DiskEvent(.overflow, .root)] }
    }

    /// Runs a read or a closing of our own, and hides the event that it causes. The kernel folds equal neighbours into
    /// one event, so another program's in the same instant may be hidden with it.
    /// - Parameter act: Returns whether it has caused the event.
    func hiding(_ event: DiskEvent, _ act: () throws -> Bool) rethrows {
        drain()
        let start = events.count
        guard try act() else { return }
        drain()
        if let own = events.dropFirst(start).firstIndex(of: event) { events.remove(at: own) }
    }

    /// Runs listings of our own, and hides the events that they cause.
    func hidingListings<Result>(of directories: [Path], _ list: () throws -> Result) rethrows -> Result {
        drain()
        let start = events.count
        defer {
            drain()
            if events.count > start {
                events[start...].removeAll { $0.kind == .listed && directories.contains($0.path) }
            }
        }
        return try list()
    }

    /// The kernel folds equal neighbours into one event. With a second watch, on the file itself, no two are
    /// neighbours, so its writes can be counted.
    func countWrites(to path: Path) {
        guard !counted.contains(where: { $0.path == path }),
            let file = try? root.open(path, flags: Directory.pathOnly), (try? file.info().isFile) == true,
            let watch = try? source.inotify.watch(file: .descriptor(file.descriptor.number), for: IN_MODIFY)
        else { return }
        withExtendedLifetime(file) {}
        counted = counted.filter { $0.watch != watch } + [(watch, path)]
        if counted.count > Watcher.mostCounted { source.inotify.unwatch(counted.removeFirst().watch) }
        // An earlier write's event would otherwise be folded with the next, and two writes pass for one.
        drain()
    }

    /// Whether a writer has just closed this file. Each closing is told once.
    func takeClosing(of path: Path) -> Bool {
        defer { justClosed.removeAll { $0 == path } }
        return justClosed.contains(path)
    }

    private func addWatch(_ directory: File, _ path: Path) throws -> Int32 {
        defer { withExtendedLifetime(directory) {} }
        do {
            // Naming the descriptor rules out a link swapped in meanwhile, and a path too long for the call.
            return try source.inotify.watch(
                directory: .descriptor(directory.descriptor.number), for: Watcher.mask)
        } catch let error as SystemError where error.code == ENOENT {
            return try source.inotify.watch(
                directory: root.path.appending(path), for: Watcher.mask | IN_DONT_FOLLOW)
        }
    }

    /// Renames may have been among lost events. A directory that is not where the table says loses its path,
    /// until a listing finds it.
    private func checkTable() {
        tableIsInDoubt = false
        for (watch, path) in table.entries {
            let directory = try? root.open(path, flags: Directory.pathOnly | O_DIRECTORY)
            if let found = directory.flatMap({ try? addWatch($0, path) }) {
                table.assign(found, to: path)
            } else if table.path(of: watch) == path {
                table.abandon(watch)
            }
        }
    }

    private func handle(_ event: Inotify.Event) {
        if event.has(IN_Q_OVERFLOW) {
            tableIsInDoubt = true
            return events.append(DiskEvent(.overflow, .root))
        }
        if let index = counted.firstIndex(where: { $0.watch == event.watch }) {
            if event.has(IN_MODIFY) { return events.append(DiskEvent(.writeCounted, counted[index].path)) }
            counted.remove(at: index)
            return
        }
        if event.has(IN_IGNORED) { return table.forget(event.watch) }
        guard let directory = table.path(of: event.watch) else { return }
        if event.name.isEmpty {
            if case let listed = DiskEvent(.listed, directory), event.has(IN_ACCESS), events.last != listed {
                events.append(listed)
            }
            // The parent's watch tells of all that happens to a directory, but for these.
            let concernsRoot = directory.isRoot && event.has(IN_MOVE_SELF | IN_DELETE_SELF | IN_ATTRIB)
            if concernsRoot || event.has(IN_UNMOUNT) {
                events.append(DiskEvent(.directoryChanged, directory))
            }
        } else if event.has(IN_ISDIR) {
            guard !event.has(IN_ACCESS | IN_MODIFY | IN_CLOSE_NOWRITE) else { return }
            let path = directory.appending(event.name)
            if event.has(IN_MOVED_FROM) { table.moveAway(path, cookie: event.cookie) }
            if event.has(IN_MOVED_TO) { table.moveHere(path, cookie: event.cookie) }
            events.append(DiskEvent(.directoryChanged, path))
        } else {
            let path = directory.appending(event.name)
            for (bit, kind) in Watcher.fileKinds where event.has(bit) { events.append(DiskEvent(kind, path)) }
            if event.has(IN_MOVED_FROM | IN_MOVED_TO | IN_DELETE),
                let index = counted.firstIndex(where: { $0.path == path })
            {
                source.inotify.unwatch(counted.remove(at: index).watch)
            }
            if event.has(IN_CLOSE_WRITE) { justClosed = justClosed.suffix(3) + [path] }
        }
    }
}

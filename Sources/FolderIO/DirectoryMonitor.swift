import Basics
import Glibc
import Posix

/// Wakes a poller when a file in one directory is saved, renamed or removed.
package final class DirectoryMonitor {
    private let source: PlainEventSource

    package init(_ directory: Path) throws {
        source = try PlainEventSource()
        let mask = IN_CLOSE_WRITE | IN_MOVED_FROM | IN_MOVED_TO | IN_DELETE | IN_DELETE_SELF | IN_MOVE_SELF
        _ = try source.inotify.watch(directory: directory, for: mask)
    }

    package var descriptor: Int32 { source.inotify.number }

    /// Discards the waiting events. What changed is for the caller to find on the disk.
    package func clear() {
        _ = source.drain(limit: 1 << 14) { _ in }
    }
}

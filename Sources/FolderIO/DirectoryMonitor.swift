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

    /// Takes the waiting events, and returns the names of the files that a writer has closed. What else
    /// changed is for the caller to find on the disk.
    package func takeWritten() -> Set<Bytes> {
        var names: Set<Bytes> = []
        _ = source.drain(limit: 1 << 14) { if $0.has(IN_CLOSE_WRITE) { names.insert($0.name) } }
        return names
    }
}

import Basics
import FolderIO
import NoteStore
import SyncCore

/// What the files' times of access tell of reads that raised no event: a mapping, or any read while we were stopped.
///
/// Linux moves that time at the first read after a write, and seldom after that.
final class AccessTimes {
    private static let mostAwaited: Int = 4096

    /// Whether the folder's disk keeps such times at all.
    private(set) lazy var areKept: Bool = context.desktop?.keepsAccessTimes(in: .root) == true

    private let context: DiskContext
    /// The times of the versions that nobody has been seen to read, by the hash of the path.
    private var awaited: [Int: Int64] = [:]

    init(context: DiskContext) {
        self.context = context
    }

    func awaitRead(of path: Path, accessedNanos: Int64) {
        if awaited.count >= AccessTimes.mostAwaited { awaited = [:] }
        awaited[path.hashValue] = accessedNanos
    }

    func isAwaited(_ path: Path) -> Bool {
        awaited[path.hashValue] != nil
    }

    /// Returns the file's time of access from when the wait began, if a read was still awaited.
    func endWait(for path: Path) -> Int64? {
        awaited.removeValue(forKey: path.hashValue)
    }

    /// Whether the awaited read has come. A file that has gone may have been read.
    func mayHaveBeenRead(_ path: Path, status: () -> FileStatus?) -> Bool {
        awaited[path.hashValue].map { status()?.wasAccessed(since: $0) != false } ?? false
    }

    /// Whether anything has read a file that we made. Nil if its times cannot tell.
    func wasEverRead(_ file: FileRecord, at place: Path?) -> Bool? {
        guard file.lineage.current.count > 1, let status = status(of: file, at: place), status.bornNanos != 0
        else { return nil }
        let wasAccessed = status.wasAccessed(since: status.bornNanos)
        return wasAccessed || context.desktop?.keepsAccessTimes(in: file.path.parent) == true
            ? wasAccessed : nil
    }

    /// Nil unless the recorded file itself stands at `place`.
    func status(of file: FileRecord, at place: Path?) -> FileStatus? {
        guard let place, let status = try? context.disk.status(of: place) else { return nil }
        return FileStamp(status).isSameFile(as: file.stamp) ? status : nil
    }
}

extension FileStatus {
    /// Whether the time of access has moved. It moves back if the clock has been set back.
    func wasAccessed(since nanos: Int64) -> Bool {
        accessedNanos > nanos || accessedNanos < nanos &- 1_000_000_000
    }
}

import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Collects the files in which editors say what their buffers loaded. Each is good for one save.
struct Hints {
    /// An older one is from a write that was called off.
    private static let oldestNanos: UInt64 = 120_000_000_000

    private let disk: any Disk
    /// The hints that have had their save, and could not be removed.
    private var spent: Set<Path> = []
    /// The notes beside which a scan has found one, until they are looked at.
    private var listed: Set<Path> = []

    init(disk: any Disk) {
        self.disk = disk
    }

    /// Any event on a file that is not synced.
    mutating func observe(_ event: DiskEvent) {
        if event.kind.isWrite, !spent.isEmpty { spent.remove(event.path) }
    }

    /// Takes away the hint that an editor left for this save, if there is one.
    /// - Parameter replaced: The file that the save replaces. A hint that a scan found, and that is older, may have had its save.
    mutating func take(for note: Path, savedAs status: FileStatus, over replaced: FileStamp) -> SaveEvidence
        .Hint?
    {
        let wasListed = !listed.isEmpty && listed.remove(note) != nil
        guard let reading = takeFile(at: SideFiles.hint(of: note)),
            !wasListed || reading.status.changedNanos > replaced.changedNanos,
            (status.changedNanos &- reading.status.changedNanos).magnitude < Hints.oldestNanos
        else { return nil }
        return SideFiles.hint(from: reading.bytes)
    }

    /// A scan has come across a hidden file.
    mutating func noteListed(_ path: Path) {
        if let note = SideFiles.note(hintedBy: path) { listed.insert(note) }
    }

    /// As `discard`, for a note that a scan has found. That spares most of them a system call.
    mutating func discardIfListed(of note: Path) {
        if !listed.isEmpty, listed.remove(note) != nil { discard(of: note) }
    }

    mutating func discard(of note: Path) {
        _ = takeFile(at: SideFiles.hint(of: note))
    }

    private mutating func takeFile(at path: Path) -> FileReading? {
        let wasSpent = !spent.isEmpty && spent.remove(path) != nil
        var reading: FileReading?
        do {
            reading = try disk.read(path, atMost: 256)
            // One that has just been written is for the next save.
            guard !disk.hasUntakenWrite(to: path) else { return nil }
            try disk.remove(path)
        } catch {
            if (error as? SystemError)?.isMissing != true { spent.insert(path) }
        }
        return wasSpent ? nil : reading
    }
}

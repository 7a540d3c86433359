import Posix

/// A file's sync that goes on beside other work. Most of a sync is waiting for the disk.
final class BackgroundSync: StartedSync {
    /// For a smaller file the other work is over before a thread could start, so the disk is only set writing.
    private static let threadBytes: Int = 128 << 10

    private let disk: LocalDisk
    private var file: File?
    private let job: SideJob?

    init(of file: File, on disk: LocalDisk) throws {
        (self.file, self.disk) = (file, disk)
        job = try file.info().size < BackgroundSync.threadBytes ? nil : SideJob(file.sync)
        // Only a head start: the sync that follows reports any failure.
        if job == nil { try? file.startWriteback(offset: 0, count: BackgroundSync.threadBytes) }
    }

    func wait() throws {
        defer { disk.closeUnseen(&file) }
        if let job { try job.wait() } else { try file?.sync() }
    }
}

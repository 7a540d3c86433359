import Posix

/// A file's sync, on a thread of its own. Most of a sync is waiting for the disk.
final class BackgroundSync: StartedSync {
    private let disk: LocalDisk
    private var file: File?
    private let job: SideJob

    init(of file: File, on disk: LocalDisk) throws {
        (self.file, self.disk) = (file, disk)
        job = try SideJob(file.sync)
    }

    func wait() throws {
        defer { disk.closeUnseen(&file) }
        try job.wait()
    }
}

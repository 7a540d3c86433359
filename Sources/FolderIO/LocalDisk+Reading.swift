import Basics
import Glibc
import Posix
import SyncCore

extension LocalDisk {
    package func read(_ path: Path, atMost limit: Int) throws -> FileReading {
        try withFile(at: path) { file in
            let writers = lease(file)
            defer { file.releaseLease() }
            let before = try regularInfo(of: file)
            guard before.size <= limit else {
                throw SystemError(call: "read", subject: path.bytes, code: EFBIG)
            }
            let bytes = try read(file, offset: 0, count: before.size)
            let after = writers == .absent ? before : try file.info()
            let isWhole = after.isUnchanged(since: before) && bytes.count == after.size
            return FileReading(bytes: bytes, status: FileStatus(after), writers: isWhole ? writers : .present)
        }
    }

    package func read(_ path: Path, offset: Int, count: Int) throws -> Bytes {
        guard offset >= 0, count >= 0 else {
            throw SystemError(call: "read", subject: path.bytes, code: EINVAL)
        }
        return try withFile(at: path) { file in
            let size = try regularInfo(of: file).size
            return try read(file, offset: offset, count: min(count, max(size - offset, 0)))
        }
    }

    package func writers(of path: Path) throws -> Writers {
        try withFile(at: path) { file in
            defer { file.releaseLease() }
            return lease(file)
        }
    }

    /// A closing is all that shows of a program which maps a file, so ours must not pass for one.
    func closeUnseen(_ file: inout File?) {
        guard let watcher, let path = file?.path else { return }
        watcher.hiding(DiskEvent(.closedAfterReading, path)) { file.take() != nil }
    }

    private func withFile<Result>(at path: Path, _ body: (File) throws -> Result) throws -> Result {
        var opened: File?
        defer { closeUnseen(&opened) }
        let file = try openForReading(path)
        opened = file
        return try body(file)
    }

    /// Never waits, as a plain open would for a FIFO's writer or for another program's lease.
    func openForReading(_ path: Path) throws -> File {
        let flags = O_RDONLY | O_NONBLOCK | O_NOCTTY
        do {
            return try root.open(path, flags: flags | Directory.keepingAccessTime)
        } catch let error as SystemError where error.code == EPERM {
            return try root.open(path, flags: flags)
        }
    }

    func regularInfo(of file: File) throws -> FileInfo {
        let info = try file.info()
        guard info.isFile else {
            throw SystemError(call: "open", subject: file.path.bytes, code: info.isDirectory ? EISDIR : ENXIO)
        }
        return info
    }

    private func read(_ file: File, offset: Int, count: Int) throws -> Bytes {
        guard let watcher, count > 0 else { return try file.read(offset: offset, count: count) }
        var bytes = Bytes()
        try watcher.hiding(DiskEvent(.read, file.path)) {
            bytes = try file.read(offset: offset, count: count)
            return !bytes.isEmpty
        }
        return bytes
    }

    /// Keeps writers out until the lease is released, if there are none yet.
    ///
    /// The kernel announces a close before it gives up the writer's access, and ext4 may start a flush in
    /// between. No second event follows, so a file that was just closed is given a moment.
    private func lease(_ file: File) -> Writers {
        let kind = kindOfMount(holding: file.path)
        var retries = watcher?.takeClosing(of: file.path) == true ? 30 : 0
        while true {
            do {
                try file.takeReadLease()
                return kind.writers(leaseWasGranted: true)
            } catch {
                guard (error as? SystemError)?.code == EAGAIN else { return .unknown }
                guard retries > 0, kind != .network else { return kind.writers(leaseWasGranted: false) }
                retries -= 1
                usleep(30)
            }
        }
    }
}

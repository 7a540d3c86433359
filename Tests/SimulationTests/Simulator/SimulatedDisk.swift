import Basics
import FolderIO
import Glibc
import Posix
import SyncCore

/// The engine's view of `SimulatedFiles`. Before each call, `step` may crash, fail, or let a person act.
final class SimulatedDisk: Disk {
    let files: SimulatedFiles
    var step: (_ call: String) throws -> Void = { _ in }
    var isFull = false
    /// Whether being full does not show in the free space.
    var hasQuota = false
    var canExchange = true

    init(files: SimulatedFiles) {
        self.files = files
    }

    var isInPlace: Bool { true }
    var hasBufferedEvents: Bool { !files.events.isEmpty }
    var lacksWatches: Bool { false }

    func takeEvents() -> [DiskEvent] {
        defer { files.events = [] }
        return files.events
    }

    func status(of path: Path) throws -> FileStatus? {
        try step("status")
        return try? files.inode(path).status
    }

    func list(_ directory: Path, watching: Bool) throws -> [DirectoryEntry] {
        try step("list")
        guard try files.inode(directory).status.kind == .directory else {
            throw SimulatedFiles.error(ENOTDIR, directory)
        }
        if watching { try files.watch(directory) }
        return files.names.filter { $0.key.parent == directory }.sorted { $0.key < $1.key }
            .map { DirectoryEntry(name: $0.key.name, status: $0.value.status) }
    }

    func read(_ path: Path, atMost limit: Int) throws -> FileReading {
        try step("read")
        let inode = try files.inode(path)
        guard inode.bytes.count <= limit else { throw SimulatedFiles.error(EFBIG, path) }
        return FileReading(
            bytes: inode.bytes, status: inode.status, writers: inode.writers > 0 ? .present : .absent)
    }

    func read(_ path: Path, offset: Int, count: Int) throws -> Bytes {
        try step("read")
        return Bytes(try files.inode(path).bytes.dropFirst(offset).prefix(count))
    }

    func writers(of path: Path) throws -> Writers {
        try step("lease")
        return try files.inode(path).writers > 0 ? .present : .absent
    }

    func create(_ path: Path, holding bytes: Bytes, like model: Path?, modifiedNanos: Int64?) throws
        -> FileStatus
    {
        try step("create")
        guard !isFull else { throw SimulatedFiles.error(ENOSPC, path) }
        try files.make(.file, at: path)
        let inode = try files.put(bytes, at: path)
        if let modifiedNanos { inode.status.modifiedNanos = modifiedNanos }
        return inode.status
    }

    func write(_ bytes: Bytes, to path: Path, offset: Int) throws {
        try step("write")
        guard !isFull else { throw SimulatedFiles.error(ENOSPC, path) }
        let old = try files.inode(path).bytes
        let gap = Bytes(repeating: 0, count: max(0, offset - old.count))
        try files.put(Bytes(old.prefix(offset)) + gap + bytes + old.dropFirst(offset + bytes.count), at: path)
    }

    func setMode(_ mode: UInt32, of path: Path) throws {
        try step("chmod")
        try files.inode(path).status.mode = mode
    }

    func exchange(_ one: Path, _ other: Path) throws {
        try step("exchange")
        guard canExchange else { throw SimulatedFiles.error(EINVAL, other) }
        try files.exchange(one, other)
    }

    func move(_ source: Path, to target: Path, replacing: Bool) throws {
        try step("move")
        try files.move(source, to: target, replacing: replacing)
    }

    func link(_ source: Path, as target: Path) throws {
        try step("link")
        try files.link(source, as: target)
    }

    func remove(_ path: Path) throws {
        try step("remove")
        try files.remove(path)
    }

    func makeDirectory(_ path: Path) throws {
        try step("mkdir")
        try files.make(.directory, at: path)
    }

    func removeDirectory(_ path: Path) throws {
        try step("rmdir")
        guard try files.inode(path).status.kind == .directory else {
            throw SimulatedFiles.error(ENOTDIR, path)
        }
        try files.remove(path)
    }

    func sync(_ path: Path) throws {
        try step("sync")
        files.sync(try files.inode(path))
    }

    func syncAll() throws {
        try step("syncfs")
        files.syncAll()
    }

    func space() throws -> DiskSpace {
        DiskSpace(freeBytes: isFull && !hasQuota ? 0 : 1 << 34, totalBytes: 1 << 35)
    }
}

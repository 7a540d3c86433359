import Basics
import FolderIO
import Glibc
import Posix
import SyncCore

/// The engine's view of `SimulatedFiles`. Before each call, `step` may crash, fail, or let a person act.
final class SimulatedDisk: Disk {
    enum Naming {
        case exact
        /// Ignores case and how accents are encoded, and keeps a name as it was first given.
        case blind
        /// The same, but keeps every name in lower case.
        case lowering
    }

    let files: SimulatedFiles
    var step: (_ call: String) throws -> Void = { _ in }
    var umask: UInt32 = 0o022
    var isFull = false
    /// Whether being full does not show in the free space.
    var hasQuota = false
    var canExchange = true
    var naming = Naming.exact
    /// Bytes that no name may hold.
    var refusedBytes: Bytes = []
    /// A directory that no rename can enter or leave, like a btrfs subvolume.
    var subvolume: Path?

    init(files: SimulatedFiles) {
        self.files = files
    }

    var isInPlace: Bool { true }
    var hasBufferedEvents: Bool { !files.events.isEmpty }
    var lacksWatches: Bool { false }

    func hasUntakenWrite(to path: Path) -> Bool {
        files.events.contains { $0.kind.isWrite && $0.path == path }
    }

    func takeEvents() -> [DiskEvent] {
        defer { files.events = [] }
        return files.events
    }

    func status(of path: Path) throws -> FileStatus? {
        try step("status")
        guard let inode = (try? stored(path)).flatMap(files.existing) else { return nil }
        var status = inode.status
        status.hasOtherName = inode.wasLinked && files.names.values.count { $0 === inode } > 1
        return status
    }

    func list(_ directory: Path, watching: Bool) throws -> [DirectoryEntry] {
        try step("list")
        guard try files.inode(stored(directory)).status.kind == .directory else {
            throw SimulatedFiles.error(ENOTDIR, directory)
        }
        if watching { try files.watch(stored(directory)) }
        let directory = try stored(directory)
        return files.names.filter { $0.key.parent == directory }.sorted { $0.key < $1.key }
            .map { DirectoryEntry(name: $0.key.name, status: $0.value.status) }
    }

    func read(_ path: Path, atMost limit: Int) throws -> FileReading {
        try step("read")
        let inode = try files.inode(stored(path))
        guard inode.bytes.count <= limit else { throw SimulatedFiles.error(EFBIG, path) }
        return FileReading(
            bytes: inode.bytes, status: inode.status, writers: inode.writers > 0 ? .present : .absent)
    }

    func read(_ path: Path, offset: Int, count: Int) throws -> Bytes {
        try step("read")
        return Bytes(try files.inode(stored(path)).bytes.dropFirst(offset).prefix(count))
    }

    func writers(of path: Path) throws -> Writers {
        try step("lease")
        return try files.inode(stored(path)).writers > 0 ? .present : .absent
    }

    func create(_ path: Path, holding bytes: Bytes, like model: Path?, modifiedNanos: Int64?, isPrivate: Bool)
        throws
        -> FileStatus
    {
        try step("create")
        guard !isFull else { throw SimulatedFiles.error(ENOSPC, path) }
        try files.make(.file, at: stored(path))
        let inode = try files.put(bytes, at: stored(path))
        if let modifiedNanos { inode.status.modifiedNanos = modifiedNanos }
        inode.status.mode =
            model.flatMap { try? files.inode(stored($0)).status.mode } ?? (isPrivate ? 0o600 : 0o666 & ~umask)
        return inode.status
    }

    func write(_ bytes: Bytes, to path: Path, offset: Int) throws {
        try step("write")
        guard !isFull else { throw SimulatedFiles.error(ENOSPC, path) }
        let old = try files.inode(stored(path)).bytes
        let gap = Bytes(repeating: 0, count: max(0, offset - old.count))
        try files.put(
            Bytes(old.prefix(offset)) + gap + bytes + old.dropFirst(offset + bytes.count), at: stored(path))
    }

    func setMode(_ mode: UInt32, of path: Path) throws {
        try step("chmod")
        try files.change(stored(path)) { $0.mode = mode }
    }

    func setModified(nanos: Int64, of path: Path) throws {
        try step("touch")
        try files.change(stored(path)) { $0.modifiedNanos = nanos }
    }

    func exchange(_ one: Path, _ other: Path) throws {
        try step("exchange")
        guard canExchange else { throw SimulatedFiles.error(EINVAL, other) }
        try checkSameVolume(one, other)
        try files.exchange(stored(one), stored(other))
    }

    func move(_ source: Path, to target: Path, replacing: Bool) throws {
        try step("move")
        try checkSameVolume(source, target)
        if naming != .exact, replacing, try stored(source) == stored(target) { return }
        try files.move(stored(source), to: stored(target), replacing: replacing)
    }

    func link(_ source: Path, as target: Path) throws {
        try step("link")
        try checkSameVolume(source, target)
        try files.link(stored(source), as: stored(target))
    }

    func remove(_ path: Path) throws {
        try step("remove")
        try files.remove(stored(path))
    }

    func makeDirectory(_ path: Path) throws {
        try step("mkdir")
        try files.make(.directory, at: stored(path))
    }

    func removeDirectory(_ path: Path) throws {
        try step("rmdir")
        guard try files.inode(stored(path)).status.kind == .directory else {
            throw SimulatedFiles.error(ENOTDIR, path)
        }
        try files.remove(stored(path))
    }

    func sync(_ path: Path) throws {
        try step("sync")
        files.sync(try files.inode(stored(path)))
    }

    func syncAll() throws {
        try step("syncfs")
        files.syncAll()
    }

    func space() throws -> DiskSpace {
        DiskSpace(freeBytes: isFull && !hasQuota ? 0 : 1 << 34, totalBytes: 1 << 35)
    }

    private func checkSameVolume(_ one: Path, _ other: Path) throws {
        guard subvolume?.contains(one) == subvolume?.contains(other) else {
            throw SimulatedFiles.error(EXDEV, other)
        }
    }

    /// The spelling under which `files` has the path, or would have it.
    private func stored(_ path: Path) throws -> Path {
        guard !path.bytes.contains(where: refusedBytes.contains) else {
            throw SystemError(call: "open", subject: path.bytes, code: EINVAL)
        }
        guard naming != .exact else { return path }
        // Strings are equal however their accents are encoded.
        func lowered(_ name: Bytes) -> String { String(decoding: name, as: UTF8.self).lowercased() }
        return path.components.reduce(Path.root) { directory, name in
            files.names.keys.first { $0.parent == directory && lowered($0.name) == lowered(name) }
                ?? directory.appending(naming == .lowering ? Bytes(lowered(name)) : name)
        }
    }
}

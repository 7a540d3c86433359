import Basics
import FolderIO
import Glibc
import Posix
import SyncCore

/// A folder in memory that never fails, and that only its user and `put` change.
final class MemoryDisk: Disk {
    struct Item {
        var status: FileStatus
        var bytes: Bytes = []
    }

    /// All that is on the disk, as a value that can be kept and copied.
    struct Image {
        var items: [Path: Item] = [:]
        fileprivate var tick: Int64 = 0
    }

    private(set) var image: Image
    private var events: [DiskEvent] = []

    let isInPlace: Bool = true
    let lacksWatches: Bool = false
    var hasBufferedEvents: Bool { !events.isEmpty }

    init(_ image: Image = Image()) {
        self.image = image
        for path in [.root, ".notefolder"] as [Path] where image.items[path] == nil {
            add(.directory, at: path)
        }
    }

    /// Saves a file as a person would.
    func put(_ bytes: Bytes, at path: Path) {
        if image.items[path] == nil { add(.file, at: path) }
        fill(path, with: bytes)
        events.append(DiskEvent(.closedAfterWriting, path))
    }

    func status(of path: Path) -> FileStatus? { image.items[path]?.status }

    func list(_ directory: Path, watching: Bool) throws -> [DirectoryEntry] {
        _ = try item(directory, .directory)
        return image.items.filter { !$0.key.isRoot && $0.key.parent == directory }.sorted { $0.key < $1.key }
            .map { DirectoryEntry(name: $0.key.name, status: $0.value.status) }
    }

    func read(_ path: Path, atMost limit: Int) throws -> FileReading {
        let file = try item(path, .file)
        guard file.bytes.count <= limit else { throw error(EFBIG, path) }
        return FileReading(bytes: file.bytes, status: file.status, writers: .absent)
    }

    func read(_ path: Path, offset: Int, count: Int) throws -> Bytes {
        Bytes(try item(path, .file).bytes.dropFirst(offset).prefix(count))
    }

    func writers(of path: Path) throws -> Writers {
        _ = try item(path)
        return .absent
    }

    func create(_ path: Path, holding bytes: Bytes, like model: Path?, modifiedNanos: Int64?, isPrivate: Bool)
        throws
        -> FileStatus
    {
        try checkFree(path)
        add(.file, at: path)
        fill(path, with: bytes)
        if let modifiedNanos { image.items[path]?.status.modifiedNanos = modifiedNanos }
        return try item(path).status
    }

    func write(_ bytes: Bytes, to path: Path, offset: Int) throws {
        let old = try item(path, .file).bytes
        let gap = Bytes(repeating: 0, count: max(0, offset - old.count))
        fill(path, with: old.prefix(offset) + gap + bytes + old.dropFirst(offset + bytes.count))
    }

    func setMode(_ mode: UInt32, of path: Path) throws {
        _ = try item(path)
        image.items[path]?.status.mode = mode
    }

    func setModified(nanos: Int64, of path: Path) throws {
        _ = try item(path)
        image.items[path]?.status.modifiedNanos = nanos
    }

    func exchange(_ one: Path, _ other: Path) throws {
        (image.items[one], image.items[other]) = try (item(other, .file), item(one, .file))
    }

    func move(_ source: Path, to target: Path, replacing: Bool) throws {
        _ = try item(source)
        if replacing, status(of: target) != nil { _ = try item(target, .file) } else { try checkFree(target) }
        guard !source.contains(target) else { throw error(EINVAL, target) }
        for (path, item) in image.items {
            guard let tail = path.relative(to: source) else { continue }
            (image.items[path], image.items[target.appending(tail)]) = (nil, item)
        }
    }

    func link(_ source: Path, as target: Path) throws {
        try checkFree(target)
        image.items[target] = try item(source, .file)
    }

    func remove(_ path: Path) throws {
        _ = try item(path, .file)
        image.items[path] = nil
    }

    func makeDirectory(_ path: Path) throws {
        try checkFree(path)
        add(.directory, at: path)
    }

    func removeDirectory(_ path: Path) throws {
        guard try list(path, watching: false).isEmpty, !path.isRoot else { throw error(ENOTEMPTY, path) }
        image.items[path] = nil
    }

    func sync(_ path: Path) throws { _ = try item(path) }

    func syncAll() {}

    func space() -> DiskSpace { DiskSpace(freeBytes: 1 << 40, totalBytes: 1 << 41) }

    func takeEvents() -> [DiskEvent] {
        defer { events = [] }
        return events
    }

    private func item(_ path: Path, _ kind: FileStatus.Kind? = nil) throws -> Item {
        guard let item = image.items[path] else { throw error(ENOENT, path) }
        guard item.status.kind == kind ?? item.status.kind else {
            throw error(kind == .file ? EISDIR : ENOTDIR, path)
        }
        return item
    }

    private func checkFree(_ path: Path) throws {
        _ = try item(path.parent, .directory)
        guard path.name.count <= Limits.nameBytes else { throw error(ENAMETOOLONG, path) }
        guard image.items[path] == nil else { throw error(EEXIST, path) }
    }

    private func add(_ kind: FileStatus.Kind, at path: Path) {
        image.tick += 1
        image.items[path] = Item(
            status: FileStatus(
                kind: kind, size: 0, inode: UInt64(image.tick), mode: 0o755, modifiedNanos: image.tick,
                changedNanos: image.tick, accessedNanos: 0, bornNanos: image.tick))
    }

    private func fill(_ path: Path, with bytes: Bytes) {
        guard var file = image.items[path] else { return }
        image.tick += 1
        (file.bytes, file.status.size) = (bytes, bytes.count)
        (file.status.modifiedNanos, file.status.changedNanos) = (image.tick, image.tick)
        image.items[path] = file
    }

    private func error(_ code: Int32, _ path: Path) -> SystemError {
        SystemError(call: "use", subject: path.bytes, code: code)
    }
}

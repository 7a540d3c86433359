import Basics
import FolderIO
import Glibc
import Posix
import SyncCore

/// A file system in memory, with inotify's events and a journal like ext4's: changes to names reach the
/// disk in order, and a file's bytes only when it is synced. Inode numbers are reused.
final class SimulatedFiles {
    final class Inode {
        var status: FileStatus
        var bytes: Bytes = []
        var durableBytes: Bytes = []
        var writers = 0
        var wasLinked = false

        init(_ status: FileStatus) {
            self.status = status
        }
    }

    private(set) var names: [Path: Inode] = [:]
    /// The states of `names` that a power cut could leave, oldest first.
    private var journal: [[Path: Inode]] = [[:]]
    private var watched: Set<ObjectIdentifier> = []
    private let rootInode = Inode(SimulatedFiles.status(.directory, inode: 1, at: 0))
    /// The files whose writes are each reported, as with a watch of their own.
    private var counted: [Path: Inode] = [:]
    private var lastBirth: Int64 = 0
    var events: [DiskEvent] = []
    var losesEvents = false
    var wallMillis: () -> Int64 = { 0 }

    static func status(_ kind: FileStatus.Kind, inode: UInt64, at nanos: Int64) -> FileStatus {
        FileStatus(
            kind: kind, size: 0, inode: inode, mode: 0o644, modifiedNanos: nanos, changedNanos: nanos,
            accessedNanos: nanos, bornNanos: nanos)
    }

    static func error(_ code: Int32, _ path: Path) -> SystemError {
        SystemError(call: "simulated", subject: path.bytes, code: code)
    }

    /// The visible files and their bytes.
    var tree: [Path: Bytes] {
        names.filter { $0.value.status.kind == .file && !Names.isHidden($0.key) }.mapValues(\.bytes)
    }

    func inode(_ path: Path) throws -> Inode {
        guard let inode = existing(path) else { throw Self.error(ENOENT, path) }
        return inode
    }

    func existing(_ path: Path) -> Inode? {
        path.isRoot ? rootInode : names[path]
    }

    func watch(_ directory: Path) throws {
        watched.insert(ObjectIdentifier(try inode(directory)))
    }

    func stopWatching() {
        (watched, counted, events, losesEvents) = ([], [:], [], false)
    }

    func countWrites(to path: Path) {
        counted[path] = names[path]
    }

    func emit(_ kind: DiskEvent.Kind, _ path: Path) {
        guard !losesEvents, let parent = existing(kind == .listed ? path : path.parent),
            watched.contains(ObjectIdentifier(parent))
        else { return }
        events.append(DiskEvent(kind, path))
    }

    /// An event for whichever names the file has now.
    func emit(_ kind: DiskEvent.Kind, on inode: Inode) {
        for path in names.filter({ $0.value === inode }).keys.sorted() { emit(kind, path) }
    }

    @discardableResult
    func make(_ kind: FileStatus.Kind, at path: Path) throws -> Inode {
        try checkFree(path)
        let used = Set(names.values.map(\.status.inode) + openInodes.map(\.status.inode))
        var status = Self.status(
            kind, inode: (2...).first { !used.contains($0) }!, at: wallMillis() * 1_000_000)
        lastBirth += 1
        status.bornNanos += lastBirth % 1_000_000
        let inode = Inode(status)
        change { $0[path] = inode }
        emit(kind == .directory ? .directoryChanged : .created, path)
        return inode
    }

    func makeDirectories(_ path: Path) throws {
        guard !path.isRoot, names[path] == nil else { return }
        try makeDirectories(path.parent)
        try make(.directory, at: path)
    }

    private var openInodes: [Inode] = []

    func open(_ inode: Inode) {
        inode.writers += 1
        openInodes.append(inode)
    }

    func close(_ inode: Inode) {
        inode.writers -= 1
        openInodes.removeAll { $0.writers == 0 }
        emit(.closedAfterWriting, on: inode)
    }

    func set(_ bytes: Bytes, in inode: Inode) {
        inode.bytes = bytes
        inode.status.size = bytes.count
        inode.status.modifiedNanos = wallMillis() * 1_000_000
        inode.status.changedNanos = inode.status.modifiedNanos
        emit(.modified, on: inode)
        for path in counted.keys.sorted() where counted[path] === inode && names[path] === inode {
            emit(.writeCounted, path)
        }
    }

    /// Opens or makes the file, replaces its bytes and closes it.
    @discardableResult
    func put(_ bytes: Bytes, at path: Path) throws -> Inode {
        let inode = try names[path] ?? make(.file, at: path)
        open(inode)
        set(bytes, in: inode)
        close(inode)
        return inode
    }

    /// Alters a file's mode or times, as `chmod` and `touch` do.
    func change(_ path: Path, _ alter: (inout FileStatus) -> Void) throws {
        let inode = try inode(path)
        alter(&inode.status)
        inode.status.changedNanos = max(wallMillis() * 1_000_000, inode.status.changedNanos + 1)
        emit(.attributesChanged, path)
    }

    func move(_ source: Path, to target: Path, replacing: Bool) throws {
        let inode = try inode(source)
        if !replacing || names[target] == nil { try checkFree(target) }
        guard !source.contains(target) else { throw Self.error(EINVAL, target) }
        change { names in
            for (path, item) in inode.status.kind == .directory ? names : [source: inode]
            where source.contains(path) {
                names[path] = nil
                names[target.appending(path.relative(to: source)!)] = item
            }
        }
        inode.status.changedNanos = wallMillis() * 1_000_000
        emit(inode.status.kind == .directory ? .directoryChanged : .movedAway, source)
        emit(inode.status.kind == .directory ? .directoryChanged : .movedHere, target)
    }

    func exchange(_ one: Path, _ other: Path) throws {
        let (first, second) = try (inode(one), inode(other))
        change { ($0[one], $0[other]) = (second, first) }
        for inode in [first, second] { inode.status.changedNanos = wallMillis() * 1_000_000 }
        for (from, to) in [(one, other), (other, one)] {
            emit(.movedAway, from)
            emit(.movedHere, to)
        }
    }

    func link(_ source: Path, as target: Path) throws {
        let inode = try inode(source)
        try checkFree(target)
        change { $0[target] = inode }
        inode.wasLinked = true
        inode.status.changedNanos = wallMillis() * 1_000_000
        emit(.created, target)
    }

    func remove(_ path: Path) throws {
        let inode = try inode(path)
        guard inode.status.kind != .directory || !names.keys.contains(where: { $0.parent == path }) else {
            throw Self.error(ENOTEMPTY, path)
        }
        change { $0[path] = nil }
        watched.remove(ObjectIdentifier(inode))
        emit(inode.status.kind == .directory ? .directoryChanged : .removed, path)
    }

    func sync(_ inode: Inode) {
        inode.durableBytes = inode.bytes
        if inode.status.kind == .directory { syncNames() }
    }

    func syncNames() {
        journal = [names]
    }

    func syncAll() {
        for inode in names.values { inode.durableBytes = inode.bytes }
        syncNames()
    }

    func cutPower(using dice: inout SeededRandom) {
        names = journal.randomElement(using: &dice)!
        for inode in names.values where inode.bytes != inode.durableBytes {
            set(inode.durableBytes, in: inode)
        }
        syncNames()
        stopWatching()
    }

    /// What `cp -a` would make: the same bytes and modification times in new files.
    func copy() -> SimulatedFiles {
        let copy = SimulatedFiles()
        copy.wallMillis = wallMillis
        copy.lastBirth = lastBirth + 1000
        for (path, inode) in names.sorted(by: { $0.key < $1.key }) {
            guard let twin = try? copy.make(inode.status.kind, at: path) else { continue }
            copy.set(inode.bytes, in: twin)
            twin.status.modifiedNanos = inode.status.modifiedNanos
        }
        copy.syncAll()
        return copy
    }

    private func checkFree(_ path: Path) throws {
        guard names[path] == nil else { throw Self.error(EEXIST, path) }
        guard try inode(path.parent).status.kind == .directory else { throw Self.error(ENOTDIR, path) }
    }

    private func change(_ body: (inout [Path: Inode]) -> Void) {
        body(&names)
        counted = counted.filter { names[$0.key] === $0.value }
        journal.append(names)
    }
}

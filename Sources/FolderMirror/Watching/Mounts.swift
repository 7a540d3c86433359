import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// Remembers the disks that are mounted inside the folder, so that a subtree waits while its disk is away.
///
/// Each mount point is kept twice: in the store, and in a small file in `.notefolder`. The file outlives a lost
/// history, and removing it is how a person says that the disk is gone for good.
final class Mounts {
    /// What a review calls for.
    struct Changes {
        /// Where something has come or gone.
        var rescans: [Path] = []
        /// Where the recorded files are given up.
        var abandoned: [Path] = []
    }

    private static let key: String = "mounts"
    private static let filePrefix: Bytes = Bytes("mount-")
    private static let pollMillis: Int64 = 3000

    private let context: DiskContext
    private var points: [MountPoint]
    private var mounted: [Mount] = []
    /// Whether something may have been mounted or unmounted since the last review.
    private(set) var isStale: Bool = true
    private(set) var nextPollMillis: Int64?

    private var disk: any Disk { context.disk }

    init(context: DiskContext) throws {
        self.context = context
        points = try Mounts.stored(in: context.store)
        for name in try disk.names(in: Layout.home) where name.starts(with: Mounts.filePrefix) {
            let file = Layout.home.appending(name)
            guard !points.contains(where: { Mounts.file(for: $0.path) == file }),
                let point = try? MountPoint(decoding: disk.read(file, atMost: 2 * Limits.pathBytes).bytes),
                Mounts.file(for: point.path) == file
            else { continue }
            points.append(point)
        }
    }

    /// What to say of a folder that is not running.
    static func problems(in store: any CommonStore) throws -> [(path: Path, message: String)] {
        try stored(in: store).filter { $0.state != .present }.map { ($0.path, message(about: $0)) }
    }

    func markStale() {
        isStale = true
    }

    /// The parts of the folder that can change without an event.
    var polled: [Path] { mounted.filter { $0.kind != .local }.map(\.path) }

    /// Whether `path` lies on a disk that is not there now. It costs a system call only beneath a mount point.
    func waits(_ path: Path) -> Bool {
        points.contains { point in
            guard point.path.contains(path) else { return false }
            guard point.state == .present else { return true }
            guard identity(of: point.path) != point.identity else { return false }
            isStale = true
            return true
        }
    }

    /// Whether renaming `directory` would take a mount point along.
    func hasPoint(within directory: Path) -> Bool {
        points.contains { directory.contains($0.path) }
    }

    /// Compares what is mounted with what is remembered.
    func review(scope: Scope) throws -> Changes {
        isStale = false
        let former = mounted
        mounted = try disk.mounts().filter { scope.exclusion(of: $0.path, isDirectory: true) == nil }
        context.noteMounted(mounted.map(\.path).filter { !$0.isRoot })
        var changes = Changes(rescans: mounted.filter { !former.contains($0) }.map(\.path))
        let newcomers = context.mountPoints.filter { path in
            !points.contains { $0.path == path } && identity(of: path) != nil
        }
        var kept: [MountPoint] = []
        for point in points + newcomers.map(MountPoint.init(path:)) {
            let isNew = newcomers.contains(point.path)
            var next = try updated(point)
            if let state = next?.state, state != .present, !isNew,
                try disk.status(of: Mounts.file(for: point.path)) == nil
            {
                changes.abandoned.append(point.path)
                // Whatever is mounted there now is taken up by the next review.
                (next, isStale) = (nil, true)
            }
            if next != point { changes.rescans.append(point.path) }
            if let next {
                kept.append(next)
                try keepFile(of: next, replacing: next.identity != point.identity)
            } else {
                try? disk.remove(Mounts.file(for: point.path))
                context.syncBeforeCommit(Layout.home)
            }
        }
        try save(kept)
        context.reporter.clear(.mount, beneath: .root)
        for point in points
        where point.state != .present && scope.exclusion(of: point.path, isDirectory: true) == nil {
            context.reporter.raise(.mount, at: point.path, Mounts.message(about: point), isGrave: true)
        }
        return changes
    }

    /// A directory has been renamed, and the mount points inside it with it.
    func follow(from source: Path, to target: Path) throws {
        guard hasPoint(within: source) else { return }
        var kept = points.filter { !source.contains($0.path) }
        for var point in points {
            guard let rest = point.path.relative(to: source) else { continue }
            let former = Mounts.file(for: point.path)
            point.path = target.appending(rest)
            // A disk that was mounted at a new place has left its old one for good.
            if !kept.contains(where: { $0.path == point.path }) {
                try keepFile(of: point, replacing: true)
                kept.append(point)
            }
            try? disk.remove(former)
        }
        context.syncBeforeCommit(Layout.home)
        try save(kept)
        isStale = true
    }

    /// To be called after a scan. The more files it went through, the longer the pause before the next.
    func planPoll(after files: Int) {
        nextPollMillis =
            polled.isEmpty ? nil : nextPollMillis ?? context.uptime + Mounts.pollMillis + Int64(files)
    }

    /// The directories to scan now.
    func takeDuePolls() -> [Path] {
        guard nextPollMillis ?? .max <= context.uptime else { return [] }
        nextPollMillis = nil
        return polled
    }

    private func updated(_ point: MountPoint) throws -> MountPoint? {
        try point.updated(
            found: identity(of: point.path), isMounted: context.mountPoints.contains(point.path)
        ) {
            try context.store.files(beneath: point.path).keys.contains { path in
                let isOnInnerDisk = points.contains {
                    $0.path.contains(path) && !$0.path.contains(point.path)
                }
                return !isOnInnerDisk && (try? disk.status(of: path)) == nil
            }
        }
    }

    private func identity(of directory: Path) -> MountPoint.Identity? {
        guard let status = try? disk.status(of: directory), status.kind == .directory else { return nil }
        return MountPoint.Identity(inode: status.inode, bornNanos: status.bornNanos)
    }

    private func keepFile(of point: MountPoint, replacing: Bool) throws {
        let file = Mounts.file(for: point.path)
        guard try replacing || disk.status(of: file) == nil else { return }
        let temporary = Layout.temporaries.appending(file.name)
        try? disk.remove(temporary)
        _ = try disk.create(temporary, holding: point.encoded(), like: nil, modifiedNanos: nil)
        try disk.move(temporary, to: file, replacing: true)
        context.syncBeforeCommit(file, Layout.home)
    }

    private func save(_ kept: [MountPoint]) throws {
        if kept != points { context.store.requireSync() }
        points = kept
        try context.store.setList(points, for: Mounts.key)
    }

    private static func stored(in store: any CommonStore) throws -> [MountPoint] {
        try store.list(for: key)
    }

    private static func file(for point: Path) -> Path {
        Layout.home.appending(filePrefix + ID(hashing: point.bytes).description.utf8.prefix(12))
    }

    private static func message(about point: MountPoint) -> String {
        let (cause, remedy) =
            point.state == .away
            ? ("its disk is not mounted, or does not answer", "Mount it. If it is gone for good")
            : (
                "the disk that is mounted there lacks files that were there",
                "Unmount it. If it is there to stay"
            )
        return "\(point.path)/ waits, and nothing in it is deleted: \(cause). \(remedy), remove "
            + "\(file(for: point.path)), and the files are written there again."
    }
}

import Basics
import Glibc
import Posix
import SyncCore

/// A notes folder on a real file system.
package final class LocalDisk: Disk {
    /// The extended attributes that hold a directory's default ACL, and a file's own.
    static let defaultACL: Bytes = Bytes("system.posix_acl_default")
    static let accessACL: Bytes = Bytes("system.posix_acl_access")
    /// Fewer directories are not worth a thread.
    private static let fewestListedTogether: Int = 8

    let root: Root
    /// Nil when the system has no inotify instance to spare.
    let watcher: Watcher?
    /// `.notefolder`, held open so that its inode number cannot pass to another directory.
    private let marker: File
    private var unwatched: Set<Path> = []
    /// As of the last call of `mounts`.
    private var knownMounts: [Mount] = []
    /// The directory that a file was last made in after a model, and whether it has a default ACL.
    var lastStagingPlace: (directory: Path, hasDefaultACL: Bool)?

    /// Opens a folder, given by its absolute path, that has a `.notefolder`.
    package convenience init(folder: Path) throws {
        try self.init(root: Root(path: folder), source: try? openEventSource())
    }

    init(root: Root, source: (any EventSource)?) throws {
        self.root = root
        marker = try root.open(".notefolder", flags: Directory.pathOnly | O_DIRECTORY)
        watcher = source.map { Watcher(root: root, source: $0) }
    }

    /// Becomes readable when there are events to take.
    package var eventDescriptor: Int32? { watcher?.descriptor }

    package func status(of path: Path) throws -> FileStatus? {
        if path.isRoot { return FileStatus(try root.file.info()) }
        do {
            let (directory, name) = try root.entry(path)
            return FileStatus(try directory.info(of: name))
        } catch let error as SystemError where [ENOENT, ENOTDIR, ELOOP].contains(error.code) {
            return nil
        }
    }

    package func list(_ directory: Path, watching: Bool) throws -> [DirectoryEntry] {
        let file = try open(directory: directory, watching: watching)
        let names = try watcher?.hidingListings(of: [directory], file.names) ?? file.names()
        return try LocalDisk.entries(named: names, in: file, mounts: knownMounts)
    }

    /// Listing is most of what a start does, and is nearly all in the kernel, so both cores share it. A directory that fails,
    /// if only for want of a descriptor, is tried again by itself.
    package func listings(of directories: [Path]) -> [() throws -> [DirectoryEntry]] {
        let isWorthIt = directories.count >= LocalDisk.fewestListedTogether
        return zip(directories, isWorthIt ? listTogether(directories) : directories.map { _ in nil }).map {
            directory, entries in { try entries ?? self.list(directory, watching: true) }
        }
    }

    private func listTogether(_ directories: [Path]) -> [[DirectoryEntry]?] {
        let opened = directories.map { try? open(directory: $0, watching: true) }
        func listAll() -> [[DirectoryEntry]?] {
            opened.mapHalves { [knownMounts] half in
                half.map {
                    $0.flatMap { try? LocalDisk.entries(named: $0.names(), in: $0, mounts: knownMounts) }
                }
            }
        }
        return watcher?.hidingListings(of: directories, listAll) ?? listAll()
    }

    private func open(directory: Path, watching: Bool) throws -> File {
        if watching {
            watcher?.drain()
            unwatched.remove(directory)
        }
        let file = try root.open(directory, flags: O_RDONLY | O_DIRECTORY)
        if watching, (try? watcher?.watch(file, as: directory)) == nil { unwatched.insert(directory) }
        return file
    }

    private static func entries(named names: [Bytes], in file: File, mounts: [Mount]) throws
        -> [DirectoryEntry]
    {
        let holder = Directory(file: file)
        return try names.compactMap { name in
            do {
                return DirectoryEntry(name: name, status: FileStatus(try holder.info(of: Path(name))))
            } catch let error as SystemError where error.code == ENOENT {
                return nil
            } catch  where mounts.contains(where: { $0.path == file.path.appending(name) }) {
                // A mount that does not answer must not hide its neighbours. Listing it gives the error.
                let status = FileStatus(
                    kind: .directory, size: 0, inode: 0, mode: 0, modifiedNanos: 0, changedNanos: 0,
                    accessedNanos: 0, bornNanos: 0)
                return DirectoryEntry(name: name, status: status)
            }
        }
    }

    package func names(in directory: Path) throws -> [Bytes] {
        try root.open(directory, flags: O_RDONLY | O_DIRECTORY).names()
    }

    package func mounts() throws -> [Mount] {
        guard let table = try Files.read("/proc/self/mountinfo", atMost: 64 << 20) else { return [] }
        knownMounts = Mount.parse(table, folder: (try? Directory.resolve(root.path)) ?? root.path)
        return knownMounts
    }

    func kindOfMount(holding path: Path) -> Mount.Kind {
        knownMounts.last { $0.path.contains(path) }?.kind ?? .local
    }

    package func inheritance(of directory: Path) throws -> Bytes {
        let file = try root.open(directory, flags: O_RDONLY | O_DIRECTORY)
        let info = try file.info()
        let group = info.mode & S_ISGID == 0 ? [] : Bytes("\(info.group):")
        return group + ((try? file.attribute(LocalDisk.defaultACL)) ?? [])
    }

    package func sync(_ path: Path) throws {
        var opened: File?
        defer { closeUnseen(&opened) }
        let file = try root.open(path, flags: O_RDONLY | O_NONBLOCK | O_NOCTTY)
        opened = file
        do {
            try file.sync()
        } catch let error as SystemError where error.code == EINVAL {
            // Some file systems have no way to sync a directory.
            guard try file.info().isDirectory else { throw error }
        }
    }

    package func startSync(_ path: Path) throws -> any StartedSync {
        try BackgroundSync(of: root.open(path, flags: O_RDONLY | O_NONBLOCK | O_NOCTTY), on: self)
    }

    package func syncAll() throws {
        try root.file.syncFileSystem()
    }

    package func syncAll(mountedAt directory: Path) throws {
        try root.open(directory, flags: O_RDONLY | O_DIRECTORY).syncFileSystem()
    }

    package func space() throws -> DiskSpace {
        let (free, total) = try root.file.space()
        return DiskSpace(freeBytes: free, totalBytes: total)
    }

    package var isInPlace: Bool {
        [(root.path, root.file), (root.path.appending(marker.path), marker)].allSatisfy { path, file in
            (try? Directory.current.info(of: path, followingLink: true).isSameFile(as: file.info())) == true
        }
    }

    package func takeEvents() -> [DiskEvent] {
        watcher?.take() ?? []
    }

    package func hasUntakenWrite(to path: Path) -> Bool { watcher?.hasUntakenWrite(to: path) ?? false }

    package var hasBufferedEvents: Bool { watcher?.hasBufferedEvents ?? false }

    package var lacksWatches: Bool {
        // A directory that has gone will not be listed again.
        while let path = unwatched.first, (try? status(of: path))?.kind != .directory {
            unwatched.remove(path)
        }
        return !unwatched.isEmpty
    }
}

extension FileStatus {
    init(_ info: FileInfo) {
        self.init(
            kind: info.isFile ? .file : info.isDirectory ? .directory : info.isLink ? .link : .other,
            size: info.size, inode: info.inode, mode: info.mode, modifiedNanos: info.modifiedNanos,
            changedNanos: info.changedNanos, accessedNanos: info.accessedNanos, bornNanos: info.bornNanos)
        hasOtherName = info.isFile && info.links > 1
    }
}

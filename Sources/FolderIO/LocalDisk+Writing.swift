import Basics
import Glibc
import Posix

extension LocalDisk {
    /// What a file system or a kernel answers when it lacks a kind of rename.
    private static let unsupported: [Int32] = [EINVAL, ENOSYS, EOPNOTSUPP]

    package func create(
        _ path: Path, holding bytes: Bytes, like model: Path?, modifiedNanos: Int64?, isPrivate: Bool
    ) throws
        -> FileStatus
    {
        var original = try model.flatMap(openModel)
        defer { closeUnseen(&original) }
        // Until it has its model's mode, the file is readable by nobody else.
        let file = try root.open(
            path, flags: O_WRONLY | O_CREAT | O_EXCL, mode: original == nil && !isPrivate ? 0o666 : 0o600)
        do {
            try file.write(bytes)
            if bytes.count >= 1 << 17 { try? file.startWriteback(offset: 0, count: bytes.count) }
            if let original {
                // The model's own ACL counts, or its lack of one.
                if hasDefaultACL(path.parent) { try? file.removeAttribute(LocalDisk.accessACL) }
                try imitate(original, in: file)
            }
            if let modifiedNanos { try unlessRefused { try file.setModified(nanos: modifiedNanos) } }
            return FileStatus(try file.info())
        } catch {
            try? remove(path)
            throw error
        }
    }

    package func write(_ bytes: Bytes, to path: Path, offset: Int) throws {
        let file = try root.open(path, flags: O_WRONLY | O_NONBLOCK | O_NOCTTY)
        _ = try regularInfo(of: file)
        try file.write(bytes, offset: offset)
        // Only a head start: the sync that follows reports any failure.
        if !bytes.isEmpty { try? file.startWriteback(offset: offset, count: bytes.count) }
    }

    package func setMode(_ mode: UInt32, of path: Path) throws {
        let (directory, name) = try root.entry(path)
        try directory.setMode(mode, of: name)
    }

    package func setModified(nanos: Int64, of path: Path) throws {
        let (directory, name) = try root.entry(path)
        try directory.setModified(nanos: nanos, of: name)
    }

    package func exchange(_ one: Path, _ other: Path) throws {
        let (from, to) = (try root.entry(one), try root.entry(other))
        do {
            try from.directory.rename(from.name, to: to.name, in: to.directory, .exchanging)
        } catch let error as SystemError where LocalDisk.unsupported.contains(error.code) {
            throw SystemError(call: error.call, subject: error.subject, code: EINVAL)
        }
    }

    package func move(_ source: Path, to target: Path, replacing: Bool) throws {
        let (from, to) = (try root.entry(source), try root.entry(target))
        do {
            try from.directory.rename(
                from.name, to: to.name, in: to.directory, replacing ? .replacing : .keepingTarget)
        } catch let error as SystemError where !replacing && LocalDisk.unsupported.contains(error.code) {
            try moveByLinking(source, to: target)
        }
    }

    /// A move that replaces nothing, for file systems that have no such rename. Directories, and files where
    /// there are no links either, are left with a check just before a plain rename.
    func moveByLinking(_ source: Path, to target: Path) throws {
        do {
            try link(source, as: target)
        } catch let error as SystemError where (LocalDisk.unsupported + [EPERM]).contains(error.code) {
            guard try status(of: target) == nil else {
                throw SystemError(call: "rename to", subject: target.bytes, code: EEXIST)
            }
            return try move(source, to: target, replacing: true)
        }
        // A save by rename may have put another file at the old name meanwhile.
        guard let left = try status(of: source), try left.isTwin(of: status(of: target)) else { return }
        do {
            try remove(source)
        } catch {
            try? remove(target)
            throw error
        }
    }

    package func link(_ source: Path, as target: Path) throws {
        let (from, to) = (try root.entry(source), try root.entry(target))
        try from.directory.link(from.name, as: to.name, in: to.directory)
    }

    package func remove(_ path: Path) throws {
        let (directory, name) = try root.entry(path)
        try directory.remove(name)
    }

    package func makeDirectory(_ path: Path) throws {
        let (directory, name) = try root.entry(path)
        try directory.makeDirectory(name)
    }

    package func removeDirectory(_ path: Path) throws {
        let (directory, name) = try root.entry(path)
        try directory.removeDirectory(name)
    }

    /// Nil if no regular file is there, as midway through an editor's save.
    private func openModel(_ path: Path) throws -> File? {
        do {
            let file =
                try (try? openForReading(path)) ?? root.open(path, flags: Directory.pathOnly | O_NOFOLLOW)
            return try file.info().isFile ? file : nil
        } catch let error as SystemError where [ENOENT, ENOTDIR, ELOOP].contains(error.code) {
            return nil
        }
    }

    /// The answer is kept while files are made in the same directory, as nearly all are.
    private func hasDefaultACL(_ directory: Path) -> Bool {
        if let place = lastStagingPlace, place.directory == directory { return place.hasDefaultACL }
        let list = try? root.open(directory, flags: O_RDONLY | O_DIRECTORY).attribute(LocalDisk.defaultACL)
        lastStagingPlace = (directory, list != nil)
        return list != nil
    }

    private func imitate(_ model: File, in file: File) throws {
        // Integrity labels and capabilities belong to the old content.
        for name in (try? model.attributeNames()) ?? []
        where !name.starts(with: "security.".utf8) || name == Bytes("security.selinux") {
            try? file.setAttribute(name, to: model.attribute(name))
        }
        let info = try model.info()
        if (try? file.setOwner(user: info.user, group: info.group)) == nil {
            try? file.setOwner(user: nil, group: info.group)
        }
        try unlessRefused { try file.setMode(info.mode & 0o777) }
    }

    /// File systems without owners, such as FAT, refuse changes of metadata.
    private func unlessRefused(_ change: () throws -> Void) throws {
        do {
            try change()
        } catch let error as SystemError where [EPERM, ENOSYS, EOPNOTSUPP].contains(error.code) {}
    }
}

extension FileStatus {
    /// Whether both names show one file. Some FUSE file systems give each name an inode number of its own.
    fileprivate func isTwin(of other: FileStatus?) -> Bool {
        inode == other?.inode || (size == other?.size && modifiedNanos == other?.modifiedNanos)
    }
}

import Basics
import Glibc

/// Whole small files, by absolute path, with links followed. Notes are reached through `LocalDisk` instead.
package enum Files {
    /// Nil if nothing is there.
    package static func info(_ path: Path) throws -> FileInfo? {
        try unlessMissing { try Directory.current.info(of: path, followingLink: true) }
    }

    /// Nil if nothing is there. It also reads files of `/proc`, which do not know their size.
    package static func read(_ path: Path, atMost limit: Int = 1 << 20) throws -> Bytes? {
        try unlessMissing {
            let file = try Directory.current.open(path, flags: O_RDONLY | O_NONBLOCK | O_NOCTTY)
            var bytes = Bytes()
            while bytes.count <= limit {
                let count = max(bytes.count, 4096)
                let more = try file.read(offset: bytes.count, count: count)
                bytes += more
                if more.count < count { break }
            }
            guard bytes.count <= limit else {
                throw SystemError(call: "read", subject: path.bytes, code: EFBIG)
            }
            return bytes
        }
    }

    /// Whether reading a file moves its time of access, on the file system that holds `path`.
    package static func keepsAccessTimes(_ path: Path) -> Bool {
        var info = statvfs()
        let noAccessTimes: UInt = 1024
        return (try? path.withCString { statvfs($0, &info) }) == 0 && info.f_flag & noAccessTimes == 0
    }

    /// Empty if nothing is there.
    package static func names(in directory: Path) throws -> [Bytes] {
        try unlessMissing { try Directory.current.open(directory, flags: O_RDONLY | O_DIRECTORY).names() }
            ?? []
    }

    /// Replaces a file at once and durably. It keeps its mode, and a link to it stays a link.
    package static func write(_ bytes: Bytes, to path: Path, mode: UInt32 = 0o666) throws {
        let target = (try? Directory.resolve(path)) ?? path
        let temporary = Path(target.bytes + ".new".utf8)
        try remove(temporary)
        do {
            let file = try Directory.current.open(temporary, flags: O_WRONLY | O_CREAT | O_EXCL, mode: mode)
            if let old = try info(target) { try? file.setMode(old.mode) }
            try file.write(bytes)
            try file.sync()
            try move(temporary, to: target)
        } catch {
            try? remove(temporary)
            throw error
        }
        syncEntry(of: target)
    }

    package static func move(_ source: Path, to target: Path) throws {
        try Directory.current.rename(source, to: target, in: .current, .replacing)
    }

    /// A file that is missing already is no error.
    package static func remove(_ path: Path) throws {
        try unlessMissing { try Directory.current.remove(path) }
    }

    /// Makes a directory and those above it that are missing.
    package static func makeDirectories(_ path: Path, mode: UInt32 = 0o777) throws {
        guard try info(path)?.isDirectory != true else { return }
        if path.parent != path, !path.parent.isRoot { try makeDirectories(path.parent, mode: mode) }
        do {
            try Directory.current.makeDirectory(path, mode: mode)
            syncEntry(of: path)
        } catch let error as SystemError where error.code == EEXIST {
            guard try info(path)?.isDirectory == true else {
                throw SystemError(call: "mkdir", subject: path.bytes, code: ENOTDIR)
            }
        }
    }

    /// An absolute path free of links and dots, also for something that does not exist yet.
    package static func canonical(_ path: Path, linksLeft: Int = 40) throws -> Path {
        if let resolved = try unlessMissing({ try Directory.resolve(path) }) { return resolved }
        guard path.parent != path, path != "." else {
            throw SystemError(call: "resolve", subject: path.bytes, code: ENOENT)
        }
        let parent = try canonical(path.parent.isRoot ? "." : path.parent, linksLeft: linksLeft)
        if path.name.isEmpty || path.name == Bytes(".") { return parent }
        if path.name == Bytes("..") { return parent.parent }
        let whole = parent.appending(path.name)
        // A link to a disk that is not mounted leads where it will lead later.
        guard let target = try? Directory.current.target(ofLink: whole) else { return whole }
        guard linksLeft > 0 else { throw SystemError(call: "resolve", subject: path.bytes, code: ELOOP) }
        return try canonical(target.isAbsolute ? target : parent.appending(target), linksLeft: linksLeft - 1)
    }

    /// Makes a new name durable, if it can: not every directory can be opened, nor on every file system synced.
    package static func syncEntry(of path: Path) {
        try? Directory.current.open(path.parent, flags: O_RDONLY | O_DIRECTORY).sync()
    }

    @discardableResult
    private static func unlessMissing<Result>(_ body: () throws -> Result) throws -> Result? {
        do {
            return try body()
        } catch let error as SystemError where error.code == ENOENT || error.code == ENOTDIR {
            return nil
        }
    }
}

import Basics
import CLinux
import Glibc

/// A directory that paths are looked up from. It stays the same directory when it is renamed.
package struct Directory: Sendable {
    /// Opens a place in the file system without opening what is there.
    package static let pathOnly: Int32 = clinux_o_path
    /// Reads without changing the time of access. Only a file's owner may ask for it.
    package static let keepingAccessTime: Int32 = clinux_o_noatime

    /// The working directory, and so also the way to reach absolute paths.
    package static let current: Directory = Directory(file: nil)

    private let file: File?

    package init(file: File?) {
        self.file = file
    }

    private var number: Int32 { file?.descriptor.number ?? AT_FDCWD }

    /// `flags` are those of `open(2)`. The file is never inherited by a child process.
    package func open(_ path: Path, flags: Int32, mode: UInt32 = 0) throws -> File {
        let opened = try call("open", path) { openat($0, $1, flags | O_CLOEXEC, mode) }
        return File(descriptor: Descriptor(owning: opened), path: shown(path))
    }

    /// As `open`, but follows no link and never leaves this directory. Kernels before 5.6 give `ENOSYS`.
    package func openBeneath(_ path: Path, flags: Int32, mode: UInt32 = 0) throws -> File {
        let opened = try call("open", path) { clinux_open_beneath($0, $1, flags | O_CLOEXEC, mode) }
        return File(descriptor: Descriptor(owning: opened), path: shown(path))
    }

    package func info(of path: Path, followingLink: Bool = false) throws -> FileInfo {
        try withExtendedLifetime(file) {
            let flags = followingLink ? 0 : AT_SYMLINK_NOFOLLOW
            return try FileInfo(in: number, at: path, flags: flags, shownAs: shown(path))
        }
    }

    package enum Renaming: Sendable { case replacing, keepingTarget, exchanging }

    package func rename(_ source: Path, to target: Path, in other: Directory, _ how: Renaming) throws {
        let flags: UInt32 =
            switch how {
            case .replacing: 0
            case .keepingTarget: clinux_rename_noreplace
            case .exchanging: clinux_rename_exchange
            }
        try source.withCString { source in
            _ = try other.call("rename to", target) { clinux_rename(number, source, $0, $1, flags) }
        }
        withExtendedLifetime(file) {}
    }

    package func link(_ source: Path, as target: Path, in other: Directory) throws {
        try source.withCString { source in
            _ = try other.call("link", target) { linkat(number, source, $0, $1, 0) }
        }
        withExtendedLifetime(file) {}
    }

    package func makeLink(_ path: Path, to target: Path) throws {
        try target.withCString { target in _ = try call("symlink", path) { symlinkat(target, $0, $1) } }
    }

    package func remove(_ path: Path) throws {
        try call("remove", path) { unlinkat($0, $1, 0) }
    }

    package func makeDirectory(_ path: Path, mode: UInt32 = 0o777) throws {
        try call("mkdir", path) { mkdirat($0, $1, mode) }
    }

    package func removeDirectory(_ path: Path) throws {
        try call("rmdir", path) { unlinkat($0, $1, AT_REMOVEDIR) }
    }

    /// Fails on a link.
    package func setMode(_ mode: UInt32, of path: Path) throws {
        try call("chmod", path) { fchmodat($0, $1, mode, AT_SYMLINK_NOFOLLOW) }
    }

    package func setModified(nanos: Int64, of path: Path) throws {
        try call("utimes", path) { utimensat($0, $1, File.times(modifiedNanos: nanos), AT_SYMLINK_NOFOLLOW) }
    }

    package func target(ofLink path: Path) throws -> Path {
        var buffer = [CChar](repeating: 0, count: Int(PATH_MAX))
        let length = try call("readlink", path) { readlinkat($0, $1, &buffer, Int(PATH_MAX)) }
        return Path(buffer[..<length].map { UInt8(bitPattern: $0) })
    }

    /// The absolute path, free of links and dots, of something that exists.
    package static func resolve(_ path: Path) throws -> Path {
        try path.withCString { name in
            guard let resolved = realpath(name, nil) else {
                throw SystemError(call: "resolve", subject: path.bytes, code: errno)
            }
            defer { free(resolved) }
            return Path(Bytes(cString: resolved))
        }
    }

    private func shown(_ path: Path) -> Path {
        file?.path.appending(path) ?? path
    }

    @discardableResult
    private func call<Result: FixedWidthInteger & SignedInteger>(
        _ name: String, _ path: Path, _ body: (Int32, UnsafePointer<CChar>) -> Result
    ) throws -> Result {
        defer { withExtendedLifetime(file) {} }
        return try path.withCString { text in try systemCall(name, shown(path).bytes) { body(number, text) } }
    }
}

extension File {
    /// The same open file under the name that errors should use.
    package func called(_ path: Path) -> File {
        File(descriptor: descriptor, path: path)
    }
}

extension Path {
    /// A short name for whatever this process has open under `number`.
    package static func descriptor(_ number: Int32) -> Path {
        Path(Bytes("/proc/self/fd/\(number)"))
    }
}

import Basics
import CLinux
import Glibc

/// What `statx` says about a file.
package struct FileInfo: Equatable, Sendable {
    package let device: UInt64
    package let inode: UInt64
    /// How many names the file has.
    package let links: UInt64
    package let size: Int
    package let user: UInt32
    package let group: UInt32
    package let modifiedNanos: Int64
    package let changedNanos: Int64
    package let accessedNanos: Int64
    /// Zero where the file system does not say.
    package let bornNanos: Int64
    private let typeAndMode: UInt32

    init(in directory: Int32, at name: Path, flags: Int32, shownAs shown: @autoclosure () -> Path) throws {
        var info = clinux_file_info()
        try name.withCString { name in
            _ = try systemCall("stat", shown().bytes) { clinux_stat(directory, name, flags, &info) }
        }
        (device, inode, links, size) = (info.device, info.inode, info.links, Int(clamping: info.size))
        (user, group, typeAndMode) = (info.user, info.group, info.mode)
        (modifiedNanos, changedNanos) = (info.modified_nanos, info.changed_nanos)
        (accessedNanos, bornNanos) = (info.accessed_nanos, info.born_nanos)
    }

    /// Permission bits.
    package var mode: UInt32 { typeAndMode & 0o7777 }
    package var isFile: Bool { typeAndMode & S_IFMT == S_IFREG }
    package var isDirectory: Bool { typeAndMode & S_IFMT == S_IFDIR }
    package var isLink: Bool { typeAndMode & S_IFMT == S_IFLNK }

    package func isSameFile(as other: FileInfo) -> Bool {
        device == other.device && inode == other.inode
    }

    /// Whether this is the same file, with no sign of a change.
    package func isUnchanged(since other: FileInfo) -> Bool {
        isSameFile(as: other) && size == other.size && modifiedNanos == other.modifiedNanos
            && changedNanos == other.changedNanos
    }
}

extension Path {
    /// Refuses a path with a NUL in it, which C would take for a shorter one.
    func withCString<Result>(_ body: (UnsafePointer<CChar>) throws -> Result) throws -> Result {
        try withUnsafeTemporaryAllocation(of: CChar.self, capacity: bytes.count + 1) { buffer in
            let start = buffer.baseAddress!
            memcpy(start, bytes, bytes.count)
            start[bytes.count] = 0
            guard strlen(start) == bytes.count else {
                throw SystemError(call: "open", subject: bytes, code: EILSEQ)
            }
            return try body(start)
        }
    }
}

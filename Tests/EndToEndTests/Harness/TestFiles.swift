import Basics
import Glibc
import Posix

/// Lets a test give a name, an argument or a note's content as text or as raw bytes.
protocol ByteSource {
    var asBytes: Bytes { get }
}

extension String: ByteSource {
    var asBytes: Bytes { Bytes(self) }
}

extension Path: ByteSource {
    var asBytes: Bytes { bytes }

    static func / (directory: Path, tail: some ByteSource) -> Path { directory.appending(tail.asBytes) }
}

extension [UInt8]: ByteSource {
    var asBytes: Bytes { self }

    var asText: String { String(decoding: self, as: UTF8.self) }
}

/// Files by absolute path. Foundation would mangle names that are not UTF-8, and would let a program that
/// another test starts inherit a note that is open for writing.
enum TestFiles {
    static func info(_ path: Path) -> FileInfo? {
        try? Directory.current.info(of: path)
    }

    static func read(_ path: Path) throws -> Bytes {
        let file = try Directory.current.open(path, flags: O_RDONLY)
        return try file.read(count: file.info().size + 4096)
    }

    /// Overwrites in place, making directories as needed.
    static func write(_ path: Path, _ content: Bytes, mode: UInt32 = 0o644) throws {
        try Files.makeDirectories(path.parent)
        try Directory.current.open(path, flags: O_WRONLY | O_CREAT | O_TRUNC, mode: mode).write(content)
    }

    static func append(_ path: Path, _ content: Bytes) throws {
        try Directory.current.open(path, flags: O_WRONLY | O_CREAT | O_APPEND, mode: 0o644).write(content)
    }

    static func names(in directory: Path) -> [Bytes] {
        (try? Files.names(in: directory)) ?? []
    }

    /// The sizes of the regular files beneath `root`, except dot files and editors' backups.
    static func sizes(beneath root: Path, from start: Path = .root) -> [Path: Int] {
        var sizes: [Path: Int] = [:]
        for name in names(in: root / start) where !".#".utf8.contains(name[0]) && !name.ends(with: "~".utf8) {
            guard let info = info(root / start / name) else { continue }
            if info.isFile { sizes[start / name] = info.size }
            if info.isDirectory { sizes.merge(self.sizes(beneath: root, from: start / name)) { $1 } }
        }
        return sizes
    }
}

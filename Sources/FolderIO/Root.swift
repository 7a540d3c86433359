import Basics
import Glibc
import Posix

/// The top of a notes folder. It opens only what lies beneath it, and follows no link on the way.
struct Root {
    /// Absolute, as it was when opened.
    let path: Path
    let file: File
    /// Whether the kernel can resolve a whole path under our rules. Otherwise we walk it.
    private let kernelResolves: Bool

    init(path: Path, walking: Bool = false) throws {
        self.path = path
        file = try Directory.current.open(path, flags: O_RDONLY | O_DIRECTORY).called(.root)
        let top = Directory(file: file)
        kernelResolves = !walking && (try? top.openBeneath(".", flags: Directory.pathOnly)) != nil
    }

    func open(_ path: Path, flags: Int32, mode: UInt32 = 0) throws -> File {
        var directory = Directory(file: file)
        if path.isRoot { return try directory.open(".", flags: flags).called(.root) }
        try Root.check(path)
        if kernelResolves { return try directory.openBeneath(path, flags: flags, mode: mode) }
        for name in path.parent.components {
            let flags = Directory.pathOnly | O_DIRECTORY | O_NOFOLLOW
            directory = Directory(file: try directory.open(Path(name), flags: flags))
        }
        return try directory.open(Path(path.name), flags: flags | O_NOFOLLOW, mode: mode)
    }

    /// The directory that holds `path`, and its name there.
    func entry(_ path: Path) throws -> (directory: Directory, name: Path) {
        try Root.check(path)
        let parent = path.parent
        let holder = parent.isRoot ? file : try open(parent, flags: Directory.pathOnly | O_DIRECTORY)
        return (Directory(file: holder), Path(path.name))
    }

    /// Refuses a path with a component that is empty, `.` or `..`.
    private static func check(_ path: Path) throws {
        var (length, dots) = (0, 0)
        for byte in path.bytes {
            if byte == Path.separator {
                if length == dots && dots <= 2 { break }
                (length, dots) = (0, 0)
            } else {
                length += 1
                if byte == 0x2E { dots += 1 }
            }
        }
        if length == dots && dots <= 2 { throw SystemError(call: "open", subject: path.bytes, code: EXDEV) }
    }
}

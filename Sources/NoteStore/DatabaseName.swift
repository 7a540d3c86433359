import Basics
import CSQLite
import Posix

/// What SQLite is told to open.
///
/// It takes paths of at most 512 bytes, and expands links to check that. So a database in a deep folder is
/// named through a descriptor of its directory, with a file layer that takes names as they are.
struct DatabaseName {
    /// Leaves room for the endings of the log files.
    private static let longestPlainPath: Int = 480

    let path: [CChar]
    /// The name of SQLite's file layer, or nil for the usual one.
    let layer: String?
    /// Must stay open for as long as the database does.
    private let directory: File?

    /// - Parameter other: A database whose file layer will open this one.
    init(_ path: Path, like other: DatabaseName? = nil) throws {
        var name = path
        if other.map({ $0.layer != nil }) ?? (path.bytes.count > DatabaseName.longestPlainPath) {
            let opened = try Directory.current.open(path.parent, flags: Directory.pathOnly)
            (directory, layer) = (opened, literalLayer)
            name = Path.descriptor(opened.descriptor.number).appending(path.name)
        } else {
            (directory, layer) = (nil, nil)
        }
        self.path = name.bytes.map { CChar(bitPattern: $0) } + [0]
    }
}

private let literalLayer: String? = {
    guard let usual = sqlite3_vfs_find(nil) else { return nil }
    let name: StaticString = "literal-names"
    let layer = UnsafeMutablePointer<sqlite3_vfs>.allocate(capacity: 1)
    layer.initialize(to: usual.pointee)
    layer.pointee.zName = UnsafeRawPointer(name.utf8Start).assumingMemoryBound(to: CChar.self)
    layer.pointee.xFullPathname = { _, name, capacity, output in
        guard let name, let output, let end = (0..<Int(capacity)).first(where: { name[$0] == 0 }) else {
            return SQLITE_CANTOPEN
        }
        output.update(from: name, count: end + 1)
        return SQLITE_OK
    }
    return sqlite3_vfs_register(layer, 0) == SQLITE_OK ? name.description : nil
}()

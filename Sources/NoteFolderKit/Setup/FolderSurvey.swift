import Basics
import Glibc
import Posix
import SyncCore

/// A quick look through a directory tree that is not being synced. What cannot be read is passed over.
struct FolderSurvey: Equatable {
    private(set) var holdsNotes: Bool = false
    /// Whether it holds anything that `files all` would send.
    private(set) var holdsFiles: Bool = false
    /// Some notes folder beneath the top.
    private(set) var nestedFolder: Path?
    /// These two keep changing while a tree is being copied or deleted.
    private var entryCount: Int = 0
    private var privateBytes: Int = 0

    init(of top: Path) {
        visit(top, depth: 0)
        let directory = top.appending(FolderHome.privateName)
        for name in (try? Files.names(in: directory)) ?? [] {
            privateBytes &+= (try? Files.info(directory.appending(name)))?.size ?? 0
        }
    }

    private mutating func visit(_ path: Path, depth: Int) {
        guard depth <= Limits.directoryDepth,
            let file = try? Directory.current.open(path, flags: O_RDONLY | O_DIRECTORY)
        else { return }
        for name in (try? file.names()) ?? [] {
            entryCount += 1
            if name.first == UInt8(ascii: ".") {
                let marker = path.appending(name + Bytes("/folder.json"))
                if depth > 0, name == FolderHome.privateName, (try? Files.info(marker)) != nil {
                    nestedFolder = path
                }
            } else if let info = try? Directory(file: file).info(of: Path(name)) {
                if info.isDirectory { visit(path.appending(name), depth: depth + 1) }
                holdsFiles = holdsFiles || (info.isFile && !FileKinds.isLitter(name))
                holdsNotes = holdsNotes || (info.isFile && Names.isNote(name))
            }
        }
    }
}

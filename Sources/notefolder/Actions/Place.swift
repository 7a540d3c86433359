import Basics
import FolderAPI
import NoteFolderKit
import Posix

/// The notes folder that a command is about, as seen from the current directory.
struct Place {
    let home: FolderHome
    let paths: NotePaths
    let client: FolderClient
    /// A directory that was removed under the shell is inside no folder.
    private let currentDirectory: Path = (try? ThisProcess.currentDirectory()) ?? "/"

    var folder: Path { home.path }

    /// Where new notes go, within the folder.
    var directory: Path { paths.base.relative(to: folder) ?? .root }

    /// - Parameter onNotice: Takes what the folder has to say apart from its replies.
    init(
        _ named: Bytes?, options: NoteFolder.Options = NoteFolder.Options(),
        onNotice: @escaping (String) -> Void = { _ in }
    ) throws {
        home = try FolderHome.locate(
            explicit: named.map(Place.expandingTilde), currentDirectory: currentDirectory)
        paths = NotePaths(folder: home.path, currentDirectory: currentDirectory)
        client = FolderClient(folder: home.path, options: options, notice: onNotice)
    }

    /// The path within the folder of what the person typed.
    func note(_ typed: Bytes, mayBeRoot: Bool = false) throws -> Path {
        try paths.resolve(typed, mayBeRoot: mayBeRoot) { (try? Files.canonical($0)) ?? $0 }
    }

    /// A path within the folder, as another program started here can open it.
    func reachable(_ path: Path) -> Path {
        folder.contains(currentDirectory) ? paths.typed(path) : folder.appending(path)
    }

    func perform<Asked: Request>(_ request: Asked, interim: (Asked.Interim) -> Void = { _ in }) throws
        -> Asked.Reply
    {
        try client.perform(request, interim: interim)
    }

    /// A path outside the folder, as the person typed it.
    func absolute(_ typed: Bytes) -> Path {
        Place.expandingTilde(typed).absolute(from: currentDirectory)
    }

    /// Shells leave the tilde alone in `--folder=~/Notes`, and in words that are being completed.
    private static func expandingTilde(_ typed: Bytes) -> Path {
        guard let rest = Path(typed).relative(to: "~"), let home = ThisProcess.homeDirectory else {
            return Path(typed)
        }
        return home.appending(rest)
    }
}

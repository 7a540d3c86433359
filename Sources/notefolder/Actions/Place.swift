import Basics
import NoteFolderKit
import Posix

/// The notes folder that a command is about, as seen from the current directory.
struct Place {
    let home: FolderHome
    let paths: NotePaths
    /// A directory that was removed under the shell is inside no folder.
    private let currentDirectory: Path = (try? ThisProcess.currentDirectory()) ?? "/"
    private let onNotice: (String) -> Void

    var folder: Path { home.path }

    /// Where new notes go, within the folder.
    var directory: Path { paths.base.relative(to: folder) ?? .root }

    /// - Parameter onNotice: Takes what the folder has to say apart from its replies.
    init(_ named: Bytes?, onNotice: @escaping (String) -> Void = { _ in }) throws {
        home = try FolderHome.locate(
            explicit: named.map(Place.expandingTilde), currentDirectory: currentDirectory)
        paths = NotePaths(folder: home.path, currentDirectory: currentDirectory)
        self.onNotice = onNotice
    }

    /// The path within the folder of what the person typed.
    func note(_ typed: Bytes) throws -> Path {
        try paths.resolve(typed) { (try? Files.canonical($0)) ?? $0 }
    }

    /// A path within the folder, as another program started here can open it.
    func reachable(_ path: Path) -> Path {
        folder.contains(currentDirectory) ? paths.typed(path) : folder.appending(path)
    }

    func perform(_ request: JSON, interim: (JSON) -> Void = { _ in }) throws -> JSON {
        try FolderCommands.perform(request, in: folder, notice: onNotice, interim: interim)
    }

    /// For a request that may lead to a question.
    func perform(_ request: JSON, agrees: () -> Bool, interim: (JSON) -> Void) throws -> JSON {
        try FolderCommands.perform(request, in: folder, notice: onNotice, agrees: agrees, interim: interim)
    }

    /// Shells leave the tilde alone in `--folder=~/Notes`, and in words that are being completed.
    private static func expandingTilde(_ typed: Bytes) -> Path {
        guard let rest = Path(typed).relative(to: "~"), let home = ThisProcess.homeDirectory else {
            return Path(typed)
        }
        return home.appending(rest)
    }
}

import Basics
import FolderAPI
import FolderHistory
import FolderIO
import FolderMirror
import NoteStore
import Posix
import SyncCore

/// Writes a folder's history as a new git repository. It reads the history by itself, from one snapshot, so that syncing
/// goes on meanwhile.
package enum GitExport {
    /// The person's own git settings and variables must not reach into the new repository, or out of it.
    private static let git: [Bytes] =
        (["env"]
        + [
            "DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "COMMON_DIR", "CONFIG_COUNT",
            "CONFIG_PARAMETERS",
        ].flatMap { ["-u", "GIT_\($0)"] }
        + ["GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "git"]).map { Bytes($0) }

    /// - Parameter target: Absolute. It must be missing or empty, and outside the notes folder.
    package static func write(
        _ home: FolderHome, to target: Path, progress: (_ done: Int, _ total: Int) -> Void
    ) throws -> Exported {
        let target = try Files.canonical(target)
        guard !home.path.contains(target) else {
            throw Failure(
                "\(target) is inside the notes folder, where it would be synced. Choose a directory outside it."
            )
        }
        guard try Files.info(target) == nil || (try? Files.names(in: target))?.isEmpty == true else {
            throw Failure("\(target) exists, and is not an empty directory. Choose a new one.")
        }
        // Any request has the latest saves recorded first.
        _ = try FolderClient(folder: home.path).perform(TrashRequest())
        do {
            // It will hold deleted text and private files too.
            try Files.makeDirectories(target.parent)
            try Files.makeDirectories(target, mode: 0o700)
            try Directory.current.setMode(0o700, of: target)
        } catch let error as SystemError {
            throw Failure("Cannot make \(target): \(error.reason). Choose a place that you can write to.")
        }
        try run(["init", "--quiet", "--template=", "--initial-branch=main"], in: target)
        var exported = Exported()
        try run(["fast-import", "--quiet"], in: target) { write in
            exported = try stream(home, write: write, progress: progress)
        }
        if exported.commits > 0 { try run(["reset", "--quiet", "--hard"], in: target) }
        exported.path = target
        return exported
    }

    private static func stream(
        _ home: FolderHome, write: (Bytes) throws -> Void, progress: (Int, Int) -> Void
    ) throws -> Exported {
        let (store, disk) = try (Store(path: home.databasePath, readOnly: true), LocalDisk(folder: home.path))
        let machine = Machine(key: Bytes(repeating: 0, count: 32), name: Bytes("notefolder"))
        let context = Context(
            machine: machine, secret: [], settings: Settings(), format: .current, seed: 0, now: .current())
        return try store.reading {
            let ledger = try Ledger(context: context, store: store)
            var exporter = Exporter(ledger: ledger) { entry, index in
                guard let blob = entry.node.blob,
                    let holders = try? AttachmentFiles.holders(of: blob.id, in: store)
                else { return nil }
                return holders.lazy.compactMap {
                    try? disk.read($0, offset: index * Blob.pieceBytes, count: Blob.pieceBytes)
                }.first {
                    $0.count == blob.length(ofPiece: index) && Blob.hash(ofPiece: $0) == blob.pieces[index]
                }
            }
            return try exporter.run(write: write, progress: progress)
        }
    }

    private static func run(
        _ words: [String], in target: Path, input: (_ write: (Bytes) throws -> Void) throws -> Void = { _ in }
    ) throws {
        switch try Child.feed(git + words.map { Bytes($0) }, in: target, output: .errors, input) {
        case .exited(status: 0): break
        case .exited(status: 127):
            throw Failure("`export` needs git. Install the package git, and run it again.")
        default:
            throw Failure(
                "`git \(words[0])` failed, for the reason above. Mend that, delete \(target), and run the command again."
            )
        }
    }
}

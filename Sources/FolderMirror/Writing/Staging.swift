import Basics
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Chooses where a file is put together before it is renamed into place.
///
/// That is `Layout.temporaries`, with two exceptions. A rename cannot cross to another file system or
/// subvolume. And a new file gets its group and ACL from the directory that it is made in. In both cases the
/// temporary file stands, hidden, in the directory that it is meant for.
final class Staging {
    private static let prefix: Bytes = Bytes(".notefolder-")

    private let context: DiskContext
    /// Directories that a rename from `Layout.temporaries` has failed to reach.
    private var foreign: Set<Path> = []
    /// What directories pass on to new files, as found in this turn.
    private var inheritances: [Path: Bytes] = [:]
    private lazy var usualInheritance: Bytes = (try? disk.inheritance(of: Layout.temporaries)) ?? []

    private var disk: any Disk { context.disk }

    init(context: DiskContext) {
        self.context = context
    }

    /// Whether a name is one that we give to a temporary file among the notes.
    static func isTemporary(_ name: Bytes) -> Bool {
        name.starts(with: prefix) && (prefix.count + 8...prefix.count + 16).contains(name.count)
            && name.dropFirst(prefix.count).allSatisfy { $0.hexDigitValue != nil }
    }

    func beginTurn() {
        if !inheritances.isEmpty { inheritances = [:] }
    }

    /// A rename for this intent has failed with `EXDEV`. Returns whether another try will do better.
    func noteCrossing(of intent: Intent) -> Bool {
        foreign.insert(intent.path.parent)
        return intent.temporary.parent == Layout.temporaries
    }

    /// A free name from which a file can be renamed to `path`, and the other way round.
    /// - Parameter isNew: Whether there is no earlier file to take the group and ACL from.
    func temporary(for path: Path, isNew: Bool) -> Path {
        let name = Bytes(String(context.randomBits(), radix: 16))
        guard needsOwnDirectory(path, isNew: isNew) else { return Layout.temporaries.appending(name) }
        // A directory that is yet to be made will take after the one above it.
        let directory = path.ancestors.first { (try? disk.status(of: $0))?.kind == .directory } ?? .root
        return directory.appending(Staging.prefix + name)
    }

    /// Moves a whole file from `.notefolder` to a new name among the notes, or back. It is copied where a
    /// rename will not do.
    func carry(_ source: Path, to target: Path, replacing: Bool) throws {
        if !needsOwnDirectory(target, isNew: true) {
            do {
                return try disk.move(source, to: target, replacing: replacing)
            } catch let error as SystemError where error.crossesFileSystems {
                if !Layout.home.contains(target) { foreign.insert(target.parent) }
            }
        }
        try copy(source, to: target, replacing: replacing)
        try? disk.remove(source)
    }

    /// The copy appears whole and durable, or not at all.
    func copy(_ source: Path, to target: Path, replacing: Bool) throws {
        let temporary = temporary(for: target, isNew: true)
        let original = try disk.status(of: source)
        let modes = original.map { FileModes(mode: $0.mode) } ?? []
        let mode = try disk.create(
            temporary, holding: [], like: nil, modifiedNanos: nil, isPrivate: modes.contains(.isPrivate)
        ).mode
        do {
            for offset in stride(from: 0, through: Limits.attachmentBytes, by: Blob.pieceBytes) {
                let piece = try disk.read(source, offset: offset, count: Blob.pieceBytes)
                try disk.write(piece, to: temporary, offset: offset)
                if piece.count < Blob.pieceBytes { break }
            }
            // Not every disk keeps these.
            if modes.contains(.isExecutable) {
                try? disk.setMode(modes.applied(to: mode, changed: .isExecutable, usual: mode), of: temporary)
            }
            if let original { try? disk.setModified(nanos: original.modifiedNanos, of: temporary) }
            try disk.sync(temporary)
            try context.makingParents(of: target) {
                try disk.move(temporary, to: target, replacing: replacing)
            }
        } catch {
            try? disk.remove(temporary)
            throw error
        }
        try disk.sync(target.parent)
    }

    private func needsOwnDirectory(_ path: Path, isNew: Bool) -> Bool {
        guard !Layout.home.contains(path) else { return false }
        return foreign.contains(path.parent) || context.mountPoints.contains { $0.contains(path) }
            || (isNew && inheritance(of: path.parent) != usualInheritance)
    }

    private func inheritance(of directory: Path) -> Bytes {
        if let known = inheritances[directory] { return known }
        let found =
            (try? disk.inheritance(of: directory))
            ?? (directory.isRoot ? usualInheritance : inheritance(of: directory.parent))
        inheritances[directory] = found
        return found
    }
}

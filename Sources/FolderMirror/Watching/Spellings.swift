import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// Copes with disks on which several spellings of a name reach one file.
///
/// The mirror knows each file and directory by one spelling, the recorded one, whichever the disk lists or an
/// event uses. A second name that would reach the same file or directory is never written.
///
/// Nothing is assumed about a disk, since the rule can differ from one directory to the next. It is asked only
/// when two paths fold alike: they are one if both exist and the directory does not list both.
final class Spellings {
    /// The names in one directory.
    final class Listing {
        private let names: [Bytes]
        fileprivate lazy var members: Set<Bytes> = Set(names)
        fileprivate lazy var showsCase: Bool = Folding.showsCase(in: names)
        private lazy var byFolded: [Bytes: Bytes] = Dictionary(names.map { (Folding.fold(name: $0), $0) }) {
            $1
        }

        init(_ names: [Bytes]) {
            self.names = names
        }

        fileprivate func spelling(of name: Bytes) -> Bytes {
            members.contains(name) ? name : byFolded[Folding.fold(name: name)] ?? name
        }
    }

    private let context: DiskContext
    /// Whether some part of the folder has been seen to take two spellings for one.
    private(set) var isNeeded: Bool
    /// Where the last run may have put attachments without living to record it, by folded path. A note has its
    /// intent or its text to show for that.
    private var unrecorded: [Path: (path: Path, size: Int)] = [:]

    private var disk: any Disk { context.disk }
    private var store: any DiskStore { context.store }

    init(context: DiskContext) throws {
        self.context = context
        isNeeded = (try? context.disk.status(of: ".NOTEFOLDER")) != nil
        for number in try context.store.entries(marked: .unsettled) {
            guard let entry = try context.store.entry(number), entry.isLive, let blob = entry.node.blob,
                let wanted = entry.wanted
            else { continue }
            for path in [wanted, Names.suffixed(wanted, for: entry.id)] {
                unrecorded[Folding.fold(path)] = (path, blob.size)
            }
        }
    }

    /// The events, and each again under the recorded spelling, so that reads count for the right note.
    func widening(_ events: [DiskEvent]) -> [DiskEvent] {
        guard isNeeded else { return events }
        return events.flatMap { event in
            guard event.kind != .overflow, let others = try? store.files(spelledLike: event.path),
                !others.contains(event.path)
            else { return [event] }
            return [event] + others.map { DiskEvent(event.kind, $0) }
        }
    }

    /// The recorded spelling of a file. For a new file, that of its directory and its own name.
    /// - Parameter listing: That of its directory, if that has just been listed under its recorded spelling.
    func file(_ path: Path, in listing: Listing? = nil) throws -> Path {
        guard try store.entry(withFileAt: path) == nil else { return path }
        if let recorded = try store.files(spelledLike: path).first(where: { areOne($0, path, in: listing) }) {
            return recorded
        }
        if !unrecorded.isEmpty, let (placed, size) = unrecorded.removeValue(forKey: Folding.fold(path)),
            (try? disk.status(of: path))?.size == size, areOne(placed, path, in: listing)
        {
            return placed
        }
        return try listing == nil ? directory(path.parent).appending(path.name) : path
    }

    /// The recorded spelling of a directory.
    /// - Parameter listing: As for `file`.
    func directory(_ path: Path, in listing: Listing? = nil) throws -> Path {
        guard !path.isRoot else { return path }
        let spelled = try listing == nil ? directory(path.parent).appending(path.name) : path
        return try otherSpelling(ofDirectory: spelled, in: listing) ?? spelled
    }

    /// Where a person has put a recorded file by changing only the case of its name.
    func caseOnlyRename(of recorded: Path, in given: Listing? = nil) -> Path? {
        guard let listing = given ?? listing(of: recorded.parent), listing.showsCase,
            case let name = listing.spelling(of: recorded.name), Folding.differInCase(name, recorded.name)
        else { return nil }
        return recorded.parent.appending(name)
    }

    /// The path of an existing file, with its name as the directory lists it.
    func listed(_ path: Path) -> Path {
        listing(of: path.parent).map { path.parent.appending($0.spelling(of: path.name)) } ?? path
    }

    /// A directory above `path` that is recorded under another spelling, and that spelling.
    func clashingDirectory(above path: Path) throws -> (wanted: Path, recorded: Path)? {
        for directory in path.ancestors.reversed() {
            if let other = try otherSpelling(ofDirectory: directory, in: nil) { return (directory, other) }
        }
        return nil
    }

    /// A recorded file, under another spelling, that `path` reaches.
    func clashingFile(at path: Path) throws -> Path? {
        try store.files(spelledLike: path).first { $0 != path && areOne($0, path, in: nil) }
    }

    private func otherSpelling(ofDirectory path: Path, in listing: Listing?) throws -> Path? {
        try store.directories(spelledLike: path).first { $0 != path && areOne($0, path, in: listing) }
    }

    /// Whether two paths that fold alike reach the same thing.
    /// - Parameter given: The listing of the directory of `other`.
    private func areOne(_ one: Path, _ other: Path, in given: Listing?) -> Bool {
        var directory = Path.root
        for (first, second) in zip(one.components, other.components) {
            let listing = directory == other.parent ? given : nil
            guard first == second || areOne(first, second, in: directory, listing: listing) else {
                return false
            }
            directory = directory.appending(second)
        }
        isNeeded = isNeeded || one != other
        return true
    }

    private func areOne(_ one: Bytes, _ other: Bytes, in directory: Path, listing given: Listing?) -> Bool {
        func inodes() -> [UInt64] {
            [one, other].compactMap { (try? disk.status(of: directory.appending($0)))?.inode }
        }
        let before = inodes()
        guard before.count == 2 else { return false }
        // Some drivers give each spelling a number of its own, so different numbers prove nothing.
        guard let listing = (before[0] == before[1] ? given : nil) ?? listing(of: directory) else {
            return before[0] == before[1]
        }
        guard !listing.members.isSuperset(of: [one, other]) else { return false }
        // One of two different files may have been removed just before the listing.
        return before[0] == before[1] || inodes() == before
    }

    private func listing(of directory: Path) -> Listing? {
        (try? disk.names(in: directory)).map(Listing.init)
    }
}

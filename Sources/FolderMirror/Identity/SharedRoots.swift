import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// Knows each shared or borrowed subfolder by its inode.
///
/// A directory's move is otherwise inferred from those of its files. But files that are moved one by one into a new
/// directory must not take a share along, and a new directory of the old name must not keep it.
struct SharedRoots: MirrorPart {
    enum Verdict { case noMove, possible, proven }

    let workspace: Workspace

    private var roots: [(key: String, path: Path)] {
        let lent = ledger.roster.subfolders.compactMap { share in
            ledger.borders.roots(of: share).first.map { (share: share.id, root: $0) }
        }
        return (lent + ledger.borders.borrowed).map { ("inode \($0.share)", $0.root) }
    }

    /// For when every move so far has been recorded. A subfolder that is new here is made, so that it can be filled.
    func remember() throws {
        for (key, path) in roots {
            let known = try store.value(for: key)
            if known == nil, !mounts.waits(path), scope.exclusion(of: path, isDirectory: true) == nil {
                for directory in path.ancestors.reversed() + [path] { try? disk.makeDirectory(directory) }
            }
            if case let found = inode(at: path) ?? known ?? [], found != known {
                try store.setValue(found, for: key)
            }
        }
    }

    /// Whether the moves of some files can be recorded as one of their directory.
    func verdict(from source: Path, to target: Path) throws -> Verdict {
        let (borders, moved) = (ledger.borders, roots.filter { source.contains($0.path) })
        guard borders.borrowed(around: source)?.share == borders.borrowed(around: target)?.share else {
            return .noMove
        }
        // Only the files that are seen to move in are shared, not those that have gone or are yet to arrive.
        if moved.isEmpty { return gainsGuests(from: source, to: target) ? .noMove : .possible }
        var verdict = Verdict.possible
        for (key, path) in moved {
            guard let known = try store.value(for: key), !known.isEmpty, let rest = path.relative(to: source)
            else { continue }
            let found = inode(at: target.appending(rest))
            // One that held no file may have been cleared away.
            guard try found == known || (found == nil && store.files(beneath: path).isEmpty) else {
                return .noMove
            }
            if path == source { verdict = .proven }
        }
        return verdict
    }

    func gainsGuests(from source: Path, to target: Path) -> Bool {
        let former = ledger.borders.shares(around: source).map(\.id)
        return !ledger.borders.shares(around: target).map(\.id).allSatisfy(former.contains)
    }

    private func inode(at path: Path) -> Bytes? {
        (try? disk.status(of: path)).flatMap { $0.kind == .directory ? Bytes(String($0.inode)) : nil }
    }
}

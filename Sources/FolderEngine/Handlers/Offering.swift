import Basics
import FolderHistory
import FolderMirror
import NoteStore
import SyncCore

extension Parts {
    /// The note or subfolder that a person names, if it can be shared, and what its guest is to call it.
    func subject(toShareAt path: Path) throws -> (subject: GroupShare.Subject, name: Bytes) {
        guard !path.isRoot else {
            throw Failure("That is the whole folder. Name a note or a subfolder, or run `notefolder pair`.")
        }
        guard
            try (try? surroundings.disk.status(of: path))?.kind == .directory
                || store.hasLiveEntry(beneath: path)
        else {
            let entry = try history.finder.liveNote(path)
            try checkShareable(entry.path, isBorrowed: entry.isBorrowed)
            return (.note(entry.id), entry.path.name)
        }
        try checkShareable(path, isBorrowed: ledger.borders.borrowed.contains { $0.root.contains(path) })
        if let exclusion = mirror.groupExclusion(of: path.appending(Bytes("a.txt"))) {
            throw Failure("\(path)/ is not synced: \(exclusion.reason). Share another subfolder.")
        }
        return (try ledger.subject(forSubfolderAt: path), path.name)
    }

    private func checkShareable(_ path: Path, isBorrowed: Bool) throws {
        guard !isBorrowed else { throw Failure("\(path) was shared with you. Only its owner can share it.") }
        guard !Names.isHidden(path) else {
            throw Failure("\(path) is a dot file, which never goes to a guest. Copy its text to a note.")
        }
    }
}

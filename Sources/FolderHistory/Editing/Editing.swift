import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

extension ReadRequest: HistoryRequest {
    package func answer(from history: History) throws -> NoteVersion {
        guard let version else {
            return try NoteVersion(of: history.finder.liveNote(note), in: history.ledger)
        }
        let entry = try history.finder.note(note)
        try history.require(version, of: entry)
        return try NoteVersion(of: entry, at: version, in: history.ledger)
    }
}

extension EditRequest: HistoryRequest {
    package func answer(from history: History) throws -> NoteVersion {
        let entry = try history.finder.note(note)
        try history.save(entry, on: base, message: comment, mayRebase: true) { _ in content }
        return try NoteVersion(of: entry, in: history.ledger)
    }
}

extension DeleteRequest: HistoryRequest {
    package func answer(from history: History) throws -> NotePlace {
        let entry = try history.finder.live(history.finder.file(note))
        if entry.isInBorrowedFolder { try history.requireWritable(entry) }
        guard seen ?? entry.node.version == entry.node.version else {
            throw Failure(
                "\(entry.path) has changed since that version, so it was not deleted. Read it again first.")
        }
        try history.ledger.delete(entry, seen: entry.node.version)
        return NotePlace { ($0.path, $0.id) = (entry.path, entry.id) }
    }
}

extension History {
    private static let messageBytes: Int = 1024

    package func require(_ version: Version, of note: Entry) throws {
        guard try has(version, of: note) else {
            throw Failure("\(note.path) has no such version. Its history lists those that it has.")
        }
    }

    package func requireWritable(_ note: Entry) throws {
        guard ledger.borrowing(of: note)?.isReadOnly != true else {
            throw Failure("\(note.path) is shared read-only. Ask its owner to share it for writing.")
        }
    }

    private func has(_ version: Version, of note: Entry) throws -> Bool {
        try version != .empty
            && ledger.document(of: note, holding: [version]).hasHeads(of: version)
    }

    /// Records a client's save. A client says which version it had, so unlike a file's save this needs no
    /// guess.
    /// - Parameters:
    ///   - mayRebase: Whether the client needs no version with exactly its text.
    ///   - edit: Makes the new text from that of `base`.
    /// - Returns: The version that has exactly the new text.
    @discardableResult
    func save(
        _ note: Entry, on base: Version, message: String = "", mayRebase: Bool = false,
        edit: (Bytes) throws -> Bytes
    ) throws
        -> Version
    {
        try requireWritable(finder.live(note))
        guard message.utf8.count <= History.messageBytes else {
            throw Failure("A message can have at most \(History.messageBytes) bytes. Give a shorter one.")
        }
        guard try has(base, of: note) else {
            throw Failure(
                "\(note.path) has no such version, so nothing was saved. Read the note again, and edit that.")
        }
        let old = try ledger.content(of: note, at: base)
        let new = try edit(old)
        guard new != old else { return base }
        try NoteVersion.check(content: new)
        // Format 1 doubles lines once merges are stacked deep, so there a clean merge is saved on the latest version.
        if mayRebase, base != note.node.version, ledger.rules(for: note) == .format1 {
            var trial = try ledger.document(of: note)
            _ = try Ledger.trusting {
                try trial.change(to: new, on: base, author: [], timeMillis: 0, rules: .format1)
            }
            if trial.conflicts.isEmpty {
                return Version([try ledger.edit(note, to: trial.content, message: message).id])
            }
        }
        return Version([try ledger.edit(note, to: new, on: base, message: message).id])
    }
}

extension NoteVersion {
    package init(of entry: Entry, at version: Version? = nil, in ledger: Ledger) throws {
        self.init()
        (path, id, title) = (try ledger.target(of: entry) ?? entry.path, entry.id, entry.title)
        (self.version, content) = (version ?? entry.node.version, try ledger.content(of: entry, at: version))
    }

    /// Refuses what the disk would not take back as a note.
    package static func check(content: Bytes) throws {
        guard content.count <= Limits.noteBytes else {
            throw Failure(
                "A note can have at most \(Limits.noteBytes >> 20) MiB, so nothing was saved. Split the text."
            )
        }
        guard NoteText.isText(content) else {
            throw Failure(
                "That is not text, since it holds a NUL, so nothing was saved. Put it in the folder as a file."
            )
        }
    }
}

import Basics
import Dispatch
import FolderAPI
import TextMerge

/// The calls on a folder's notes. They may be made from any task, and are carried out one at a time.
///
/// They go to whatever runs the folder: this object, or a `notefolder watch`. If nothing does, each opens the
/// folder for its own length. A call that has begun is not cancelled. One that is refused has changed
/// nothing, and its error's description names the cause and the next step.
extension NoteFolder {
    /// The folder's own notes and then those shared with it, each by path.
    public func list() async throws -> [Summary] {
        try await perform(ListRequest()).notes.map(Summary.init)
    }

    public func read(_ path: [UInt8]) async throws -> Note {
        Note(try await perform(ReadRequest { $0.note = Path(path) }))
    }

    /// Makes a note, and the directories above it. Throws if the path is taken or would not be synced.
    @discardableResult
    public func create(_ path: [UInt8], content: [UInt8] = []) async throws -> Note {
        Note(try await perform(CreateRequest { ($0.path, $0.content) = (Path(path), content) }))
    }

    /// Saves `content` as an edit of `version`, and merges it with all that has come since.
    /// - Returns: The merged note, which the next edit should be made on.
    @discardableResult
    public func edit(_ path: [UInt8], on version: Version, to content: [UInt8], message: String = "")
        async throws -> Note
    {
        Note(
            try await perform(
                EditRequest {
                    ($0.note, $0.base, $0.content, $0.comment) = (Path(path), version, content, message)
                }))
    }

    /// As `edit(_:on:to:message:)`, on the note's version. It reaches the note even if that has been renamed.
    @discardableResult
    public func edit(_ note: Note, to content: [UInt8], message: String = "") async throws -> Note {
        try await edit(Bytes(note.id), on: note.version, to: content, message: message)
    }

    /// Moves a note or attachment. Throws if the new path is taken or would not be synced.
    public func rename(_ path: [UInt8], to newPath: [UInt8]) async throws {
        _ = try await perform(RenameRequest { ($0.note, $0.path) = (Path(path), Path(newPath)) })
    }

    /// Moves a note or attachment to the trash, on every machine.
    /// - Parameter version: If given, this throws when the note has changed since.
    public func delete(_ path: [UInt8], ifStill version: Version? = nil) async throws {
        _ = try await perform(DeleteRequest { ($0.note, $0.seen) = (Path(path), version) })
    }

    /// Brings a deleted note back. Returns its path, which is numbered if the old one has been taken.
    @discardableResult
    public func restore(_ path: [UInt8]) async throws -> [UInt8] {
        try await perform(RestoreRequest { $0.note = Path(path) }).path.bytes
    }

    /// The note's saves on all machines, newest first.
    public func history(of path: [UInt8], limit: Int? = nil) async throws -> [Save] {
        try await perform(LogRequest { ($0.note, $0.limit) = (Path(path), limit) }).versions.map(Save.init)
    }

    public func content(of path: [UInt8], at version: Version) async throws -> [UInt8] {
        try await perform(ReadRequest { ($0.note, $0.version) = (Path(path), version) }).content
    }

    public func review() async throws -> [ReviewItem] {
        try await perform(ReviewRequest()).items.map(ReviewItem.init)
    }

    /// Keeps the outcome, for all members.
    public func accept(_ item: ReviewItem) async throws {
        _ = try await perform(SettleRequest { ($0.action, $0.id) = (.accept, Bytes(item.id)) })
    }

    /// Takes the other outcome, for all members.
    /// - Parameter number: For a conflict in text, which of its `texts` stays, counting from 1. By default the last.
    public func reverse(_ item: ReviewItem, keeping number: Int? = nil) async throws {
        _ = try await perform(
            SettleRequest { ($0.action, $0.id, $0.keep) = (.reverse, Bytes(item.id), number) })
    }

    public func peers() async throws -> [Peer] {
        try await perform(PeersRequest()).peers.map(Peer.init)
    }

    private func perform<Asked: Request>(_ request: Asked) async throws -> Asked.Reply {
        try Task.checkCancellation()
        return try await withCheckedThrowingContinuation { continuation in
            calls.async { [path] in
                continuation.resume(with: Result { try FolderClient(folder: path).perform(request) })
            }
        }
    }
}

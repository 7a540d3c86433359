/// Which note a file is, when it has no record and is no missing file that was moved.
package enum FileIdentity<Note> {
    /// A note that history has and this disk lacked. The file is a copy of it.
    case copy(of: Note)
    /// A deleted note, which comes back with its history.
    case revival(of: Note)
    /// A note of its own. If it looks like a shared note, that is listed.
    case new(likeShared: Note?)

    /// A note that wants the file's path, and has no file here.
    package struct Claimant {
        let note: Note
        let isLive: Bool
        let deletedMillis: Int64?

        package init(_ note: Note, isLive: Bool, deletedMillis: Int64?) {
            (self.note, self.isLive, self.deletedMillis) = (note, isLive, deletedMillis)
        }
    }

    package struct Facts {
        package var claimants: [Claimant] = []
        package var isEmpty: Bool = false
        /// Whether a sidecar from a lost history names the file's note.
        package var hasSidecar: Bool = false
        /// That note, if history has it again.
        package var noteOfSidecar: Note?
        /// A shared note that is missing, and that the file looks like.
        package var missingLookalike: Note?
        package var isShared: (Note) throws -> Bool = { _ in false }
        /// Whether the note has much the same text as the file.
        package var isAlike: (Note) throws -> Bool = { _ in false }
        /// Whether taking the file into the note would show its text to a guest for the first time.
        package var wouldShare: (Note) throws -> Bool = { _ in false }

        package init() {}
    }

    /// A name or a likeness is only a guess, so neither ever gives a guest anything.
    package init(_ facts: Facts) throws {
        var deleted: Note?
        if !facts.hasSidecar, !facts.isEmpty,
            let last = facts.claimants.filter({ !$0.isLive && $0.deletedMillis != nil }).max(by: {
                $0.deletedMillis ?? 0 < $1.deletedMillis ?? 0
            }), try facts.isAlike(last.note)
        {
            deleted = last.note
        }
        if let note = try facts.noteOfSidecar
            ?? facts.claimants.first(where: { try $0.isLive && !facts.wouldShare($0.note) })?.note
        {
            self = .copy(of: note)
        } else if let deleted {
            self = try facts.isShared(deleted) ? .new(likeShared: deleted) : .revival(of: deleted)
        } else {
            self = .new(likeShared: facts.missingLookalike)
        }
    }
}

extension FileIdentity: Equatable where Note: Equatable {}

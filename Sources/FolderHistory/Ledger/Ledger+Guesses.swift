import Basics
import NoteStore
import SyncCore

extension Ledger {
    /// Puts a guess in `review`, and returns its id there.
    @discardableResult
    package func add(_ guess: Guess) throws -> ID {
        let record = Record.review(.guess(guess))
        // A guess about a borrowed note is this machine's alone, like the note.
        try add(record, from: entry(id: guess.note)?.tie == nil ? .own : .private)
        return ID(hashing: record.encoded())
    }

    /// Lists a note that is kept apart from a shared one, though it looks like it or has its name. Every
    /// machine that finds the two writes the same record.
    package func keepApart(_ note: Entry, from shared: Entry) throws {
        try add(
            Guess(
                note: note.id, subject: .lookalike(of: shared.id),
                signature: note.node.created ?? context.signature))
    }

    /// Whether anybody outside the group has the note by itself: its guests, or on a guest's machine its owner. What
    /// is in a shared subfolder is for `Borders` to say.
    package func isShared(_ entry: Entry) throws -> Bool {
        try entry.isBorrowedAlone || (!roster.loans.isEmpty && !loans(of: entry.id).isEmpty)
    }

    /// Whether making these bytes part of the note would show them to somebody outside the group for the
    /// first time.
    package func wouldShare(_ content: Bytes, through note: Entry) throws -> Bool {
        try isShared(note) && content != self.content(of: note)
            && slot(of: note).document.save(withContent: content) == nil
    }

    /// Where the note stood before the rename that has this signature.
    func formerPath(of note: Entry, before signature: Signature) throws -> Path {
        var (latest, found): (Place?, Place?) = (nil, nil)
        try store.forEachRecord(ofEntry: note.number) { row in
            guard case .node(_, let event) = try row.record(), let place = event.place else { return }
            if case .rename(let edition) = event, edition.stamp.signature == signature { found = latest }
            latest = place
        }
        return found.flatMap(tree.path(of:)) ?? note.wanted ?? note.path
    }
}

import Basics
import NoteStore
import SyncCore

/// The notes that have changed and have several heads. The merge of format 1 is frozen, so what it has doubled in them
/// is taken out afterwards.
struct CrossedNotes {
    private var ids: Set<ID> = []

    mutating func noteUpdated(_ entry: Entry) {
        if entry.node.version.heads.count > 1 { ids.insert(entry.id) }
    }

    /// - Parameter openSince: For a note that is open, from when a save counts as typing.
    func mend(in ledger: Ledger, openSince: (Entry) -> Int64?) throws {
        for id in ids.sorted() {
            guard let note = try ledger.noteWithText(id: id), note.isLive else { continue }
            try removeRevivedCopies(from: note, in: ledger)
            guard ledger.rules(for: note) == .format1 else { continue }
            try ledger.followCopy(ofRejoined: note)
            try EchoRemover.work(on: note, in: ledger, openSince: openSince(note))
        }
    }

    /// Saves of format 1 may meet only after the group has been upgraded.
    private func removeRevivedCopies(from note: Entry, in ledger: Ledger) throws {
        // Most notes are ruled out without loading their whole history.
        guard note.node.version.heads.count > 1, try ledger.document(of: note, holding: []).rules == .format1
        else { return }
        let content = try Ledger.trusting {
            try RevivedTwice.contentWithoutCopies(
                in: ledger.document(of: note), revivedBy: ledger.context.machine.id.bytes)
        }
        if let content { try ledger.edit(note, to: content, message: Repeats.message) }
    }
}

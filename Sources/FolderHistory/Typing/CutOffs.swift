import Basics
import NoteStore
import SyncCore
import TextMerge

/// For the notes that have lately lost a live editor, the version that each had then. That editor has seen no later typing,
/// however much its own may look like it.
package struct CutOffs {
    private static let key: String = "cutOffs"

    private let ledger: Ledger

    package init(in ledger: Ledger) {
        self.ledger = ledger
    }

    /// All that the editors were shown must be in the ledger.
    package func note(_ ids: Set<ID>) throws {
        let notes = try ids.sorted().compactMap { try ledger.noteWithText(id: $0) }
        guard !notes.isEmpty else { return }
        let others = try stored().filter { old in !notes.contains { $0.id == old.note } }
        let all = others + notes.map { ($0.id, $0.node.version) }
        try ledger.store.setList(all.suffix(Typing.mostBuffers), for: CutOffs.key) {
            $0.id($1.note)
            $0.version($1.version)
        }
    }

    /// Empty if no editor is known to have left the note.
    package func version(of note: Entry) throws -> Version {
        for (id, version) in try stored().reversed() where try ledger.noteWithText(id: id) === note {
            if try ledger.document(of: note).holds(version) { return version }
        }
        return .empty
    }

    private func stored() throws -> [(note: ID, version: Version)] {
        try ledger.store.list(for: CutOffs.key) { try ($0.id(), $0.version()) }
    }
}

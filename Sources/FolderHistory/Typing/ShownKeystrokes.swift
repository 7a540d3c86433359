import Basics
import NoteStore
import SyncCore
import TextMerge

/// Keeps the keystrokes that editors have been shown and the log lacks, so that they outlast a crash.
///
/// An editor outlasts it too. Were they lost, it would attach again with the others' letters, and those would be recorded
/// a second time as its own. They are not synced, which would cost a sync for each key: a power cut ends the editor as
/// well, unless it is a browser on another device.
struct ShownKeystrokes {
    private static let key: String = "shownKeystrokes"

    private var isStored: Bool = true

    /// For before a turn's commit. Editors are shown nothing until after that.
    mutating func keep(from notes: [LiveNote], in ledger: Ledger) throws {
        guard isStored || !notes.isEmpty else { return }
        try ledger.store.setList(notes, for: ShownKeystrokes.key) {
            $0.id($1.id)
            $0.put(PackedChanges($1.pendingChanges))
        }
        isStored = !notes.isEmpty
    }

    func recordLeftovers(in ledger: Ledger) throws {
        let notes: [(id: ID, packed: PackedChanges)] = try ledger.store.list(for: ShownKeystrokes.key) {
            try ($0.id(), $0.take())
        }
        guard !notes.isEmpty else { return }
        for (id, packed) in notes {
            guard let note = try ledger.noteWithText(id: id) else { continue }
            try Ledger.trusting { try ledger.record(keystrokes: packed.changes, in: note) { _ in false } }
        }
        try ledger.store.setValue(nil, for: ShownKeystrokes.key)
    }
}

import Basics
import NoteStore
import SyncCore
import TextMerge

/// A save and all that is known of it.
struct Save {
    /// The version that a save is recorded on.
    struct Base {
        var version: Version
        /// Into `Lineage.all`, if it is there.
        var index: Int?
        /// Whether the save has the very bytes of that version.
        var isEqual: Bool
        var doubt: (kind: Guess.Doubt, other: Version)?
    }

    let bytes: Bytes
    let note: Entry
    /// The file that it replaces.
    let file: FileRecord
    let evidence: SaveEvidence
}

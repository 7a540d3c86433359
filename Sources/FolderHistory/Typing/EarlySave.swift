import Basics
import NoteStore
import TextMerge

/// A live editor's save that may have overtaken its keystrokes. In format 1 nothing ties them to it once they come, so
/// they would repeat its letters.
struct EarlySave {
    let change: Change
    private let insertions: [Bytes]
    private(set) var isRepeated: Bool = false

    init(_ change: Change, of note: Entry, in ledger: Ledger) throws {
        let old = NoteText.plain(try ledger.content(of: note, at: change.parents))
        let new = NoteText.plain(try ledger.content(of: note, at: Version([change.id])))
        self.change = change
        insertions = Splice.between(old, and: new).prefix(EchoRemover.mostListed).map(\.inserted).filter {
            !$0.isEmpty
        }
    }

    /// For a keystroke that was made without knowing of the save.
    mutating func weigh(_ delta: TextDelta) {
        for typed in delta.splices.map(\.inserted) where !typed.isEmpty {
            isRepeated =
                isRepeated || insertions.contains { $0.starts(with: typed) || typed.starts(with: $0) }
        }
    }
}

import Basics
import NoteStore
import SyncCore
import TextMerge

extension Ledger {
    static let keystrokesPerRecord: Int = 2048
    static let typedBytesPerRecord: Int = 256 << 10

    /// Nil once the note is purged, or no longer shared with this machine.
    package func noteWithText(id: ID) throws -> Entry? {
        try entry(id: id).map(principal).flatMap { $0.node.version == .empty ? nil : $0 }
    }

    /// Records those of the changes that the log lacks, up to the last keystroke.
    /// - Parameter isEnough: Whether a tail of the history has all that they build on.
    func record(keystrokes changes: [Change], in note: Entry, orTailIf isEnough: (Document) -> Bool) throws {
        let logged = try slot(of: note, orTailIf: isEnough)
        let fresh = changes.filter { !logged.document.contains($0.id) }
        let last = fresh.last(where: \.isKeystroke)?.id
        var (group, size) = ([Change](), 0)
        for change in fresh {
            group.append(change)
            size += change.extent.added
            let isFull = group.count >= Ledger.keystrokesPerRecord || size >= Ledger.typedBytesPerRecord
            guard change.id == last || (change.isKeystroke && isFull) else { continue }
            try record(.edit(group), about: note)
            (group, size) = ([], 0)
        }
    }
}

import Basics
import NoteStore
import SyncCore
import TextMerge

/// In format 1, takes out the letters that a merge with this machine's typing has doubled. In a note that is open,
/// `LiveNote` does that along with its next save. This is for those whose editors have gone by the time of the merge.
struct EchoRemover {
    /// The notes that have changed and have several heads, by id.
    private var crossed: Set<ID> = []

    /// - Parameter millis: See `Document.contentWithoutEchoes`.
    /// - Returns: Nil if there is nothing to take out.
    static func content(of note: Entry, in ledger: Ledger, typedSince millis: Int64) throws -> Bytes? {
        let document = try ledger.document(of: note)
        // On a base that was only guessed, letters may be alike by chance.
        guard
            !document.version.heads.contains(where: {
                document.change($0)?.message == Bytes(SaveMark.revival)
            })
        else { return nil }
        return document.contentWithoutEchoes(ofTypingBy: ledger.context.machine.id.bytes, since: millis)
    }

    mutating func noteUpdated(_ entry: Entry) {
        if entry.node.version.heads.count > 1 { crossed.insert(entry.id) }
    }

    func work(in ledger: Ledger, skipping isOpen: (Entry) -> Bool) throws {
        for id in crossed.sorted() {
            guard let note = try ledger.noteWithText(id: id), note.isLive, !isOpen(note),
                ledger.rules(for: note) == .format1,
                let content = try EchoRemover.content(of: note, in: ledger, typedSince: .max)
            else { continue }
            _ = try ledger.edit(note, to: content, message: Change.typingMessage)
        }
    }
}

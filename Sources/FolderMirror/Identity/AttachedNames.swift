import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// The names under which live editors have lately opened notes.
///
/// A buffer follows its note through a rename, but keeps the name that it was loaded by. If it is cut off, as when `watch`
/// restarts, it asks for that name again. By then the name may be free, or another note's.
struct AttachedNames: MirrorPart {
    /// The name is a hash of the path, so that a purge leaves none behind.
    private typealias Opening = (name: ID, note: ID)

    private static let key: String = "attachedNames"
    private static let mostKept: Int = 256

    let workspace: Workspace

    /// The note of a buffer that is being attached, which is then remembered. Nil if it has none.
    func note(openedAs path: Path, holding content: Bytes) throws -> Entry? {
        let openings: [Opening] = try store.list(for: AttachedNames.key) { try ($0.id(), $0.id()) }
        let name = ID(hashing: path.bytes)
        let present = try ledger.entry(withFileAt: path).map(ledger.principal)
        let former = try openings.filter { $0.name == name }.compactMap {
            try ledger.noteWithText(id: $0.note)
        }.filter { $0 !== present }
        let found =
            try moved(among: former, from: path, than: present, text: NoteText.plain(content)) ?? present
        guard let found, found.isNote, found.isLive else { return nil }
        let others = openings.filter { $0 != (name, found.id) }
        try store.setList(
            others.suffix(AttachedNames.mostKept - 1) + [(name, found.id)], for: AttachedNames.key
        ) {
            $0.id($1.name)
            $0.id($1.note)
        }
        return found
    }

    /// The one of the notes that had the name which the text is most like, unless it is as like the note that has it now.
    private func moved(among former: [Entry], from path: Path, than present: Entry?, text: Bytes) throws
        -> Entry?
    {
        // A file that is no note yet may be what the buffer was loaded from.
        guard !former.isEmpty, try present?.isNote ?? (disk.status(of: path) == nil) else { return nil }
        func candidate(_ note: Entry) throws -> BufferMatch.Candidate {
            try BufferMatch.Candidate(
                text: NoteText.plain(ledger.content(of: note)),
                hasBuffer: ledger.document(of: note).version(readingAs: text) != nil)
        }
        guard
            let match = try BufferMatch(
                for: text, present: present.map(candidate), former: former.map(candidate))
        else { return nil }
        let note = former[match.index]
        // Likeness is no proof that the text is meant for a guest.
        let needsProof = try ledger.isShared(note) || ledger.borders.isCrossed(by: note, to: path)
        return needsProof && !match.isProved ? nil : note
    }
}

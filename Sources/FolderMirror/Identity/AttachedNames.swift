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
        let (openings, name) = (try stored(), ID(hashing: path.bytes))
        let present = try ledger.entry(withFileAt: path).map(ledger.principal)
        let former = try openings.filter { $0.name == name }.compactMap {
            try ledger.noteWithText(id: $0.note)
        }
        let found =
            try moved(among: former, from: path, than: present, text: NoteText.plain(content)) ?? present
        guard let found, found.isNote, found.isLive else { return nil }
        let others = openings.filter { $0 != (name, found.id) }
        try keep(others.suffix(AttachedNames.mostKept - 1) + [(name, found.id)])
        return found
    }

    /// The one of the notes that had the name which the text is most like, unless it is as like the note that has it now.
    private func moved(among former: [Entry], from path: Path, than present: Entry?, text: Bytes) throws
        -> Entry?
    {
        guard former.contains(where: { $0 !== present }) else { return nil }
        func isVersion(of note: Entry) throws -> Bool {
            try ledger.document(of: note).version(readingAs: text) != nil
        }
        // A file that is no note yet may be what the buffer was loaded from.
        guard try present?.isNote ?? (disk.status(of: path) == nil) else { return nil }
        // By words, since both sides may have typed in every line of a short note.
        func words(of note: Entry) throws -> Set<ArraySlice<UInt8>> {
            NoteText.words(of: NoteText.plain(try ledger.content(of: note)))
        }
        let typed = NoteText.words(of: text)
        // Whatever has been typed into a new note, it must not replace the text of the one that had its name.
        let mayContinuePresent = try present.map { try words(of: $0).isSubset(of: typed) } ?? false
        func score(of note: Entry) throws -> Double {
            guard try !isVersion(of: note) else { return 2 }
            let own = try words(of: note)
            let share = Double(own.intersection(typed).count) / Double(max(own.count, typed.count, 1))
            return share > relatedLikeness && !mayContinuePresent ? share : 0
        }
        var best: (note: Entry?, score: Double) = (nil, try present.map(score) ?? 0)
        for note in former.reversed() where note !== present {
            if case let score = try score(of: note), score > best.score { best = (note, score) }
        }
        guard let note = best.note else { return nil }
        // Likeness is no proof that the text is meant for a guest.
        let needsProof = try ledger.isShared(note) || ledger.borders.isCrossed(by: note, to: path)
        return try needsProof && !isVersion(of: note) ? nil : note
    }

    private func stored() throws -> [Opening] {
        guard let bytes = try store.value(for: AttachedNames.key) else { return [] }
        var reader = ByteReader(bytes)
        return try Ledger.trusting { try reader.list { try ($0.id(), $0.id()) } }
    }

    private func keep(_ openings: [Opening]) throws {
        var writer = ByteWriter()
        writer.list(openings) {
            $0.id($1.name)
            $0.id($1.note)
        }
        try store.setValue(writer.bytes, for: AttachedNames.key)
    }
}

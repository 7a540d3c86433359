import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Finds, by content alone, the note that a new file may be: one that was renamed and then saved to a new file
/// while nobody was watching. That is never proof, since notes made from one template are alike.
struct Lookalikes {

    /// The most pairs of a missing note and a new file that are compared.
    static let mostPairs: Int = 4096

    /// The best match of each new file, and the missing entries that they were chosen among.
    private var matches: [Path: Int?] = [:]
    private var compared: Set<Int> = []

    /// - Parameters:
    ///   - missing: The notes whose files have gone.
    ///   - pending: The other paths that wait for a look. The best pairs among all of them are taken.
    mutating func match(
        for text: Bytes, at path: Path, missing: [Entry], pending: [Path], in ledger: Ledger,
        on disk: any Disk
    )
        throws
        -> Entry?
    {
        func old(_ entry: Entry) throws -> Bytes {
            try NoteText.plain(ledger.content(of: entry, at: entry.file?.version))
        }
        // Only we give a file a name with its note's id. One line is then enough.
        if let named = try missing.first(where: { entry in
            try entry.wanted.map { Names.suffixed($0, for: entry.id) } == path
                && likeness(of: NoteText.plain(text), to: old(entry)) > 0
        }) {
            return named
        }
        guard !missing.isEmpty, text.count(where: { $0 == 0x0A }) >= 3
        else { return nil }
        if matches[path] == nil || !compared.isSuperset(of: missing.map(\.number)) {
            var new = [(path: path, text: NoteText.plain(text))]
            for other in pending
            where try other != path && FileKinds.mayBeText(other.name)
                && ledger.entry(withFileAt: other) == nil
            {
                guard let reading = try? disk.read(other, atMost: Limits.noteBytes) else {
                    continue
                }
                new.append((other, NoteText.plain(reading.bytes)))
            }
            let best = bestMatches(of: try missing.map(old), among: new.map(\.text))
            matches = Dictionary(new.indices.map { (new[$0].path, best[$0].map { missing[$0].number }) }) {
                $1
            }
            compared = Set(missing.map(\.number))
        }
        // The file may have changed since it was compared.
        let number = matches.removeValue(forKey: path) ?? nil
        guard let entry = missing.first(where: { $0.number == number }) else { return nil }
        let (before, after) = (try old(entry), NoteText.plain(text))
        // Nothing says that a file which may never have been there was moved. One that replaced another was there.
        if entry.file?.mayNeverHaveStood == true, replacesLines(of: before, with: after) { return nil }
        return areRelated(after, before) ? entry : nil
    }
}

import Basics
import TextMerge

/// A later base for a save that has `Repeats`. Its editor had those lines, and so had the changes that brought them.
package struct Footing {
    /// Each step takes in one branch of the history.
    private static let mostSteps: Int = 8

    /// The chosen base, with no more changes than the repeated lines call for.
    package let version: Version
    /// The save's bytes with the lines of `version` that it lacks, which were to be kept. Nil if it lacks none.
    package let restored: Bytes?

    /// - Parameter base: The version that was chosen for the save, which `document` does not have yet.
    package init(
        for save: Bytes, repeating repeats: Repeats, on base: Version, in document: Document,
        rules: MergeRules
    ) throws {
        var found = base
        func joined(_ changes: ArraySlice<Change>) -> Version {
            let heads = Set(found.heads + changes.map(\.id)).subtracting(changes.flatMap(\.parents.heads))
            return Version(Array(heads))
        }
        func hasRepeats(_ version: Version) throws -> Bool {
            try repeats.stand(in: NoteText.plain(document.content(at: version)))
        }
        for _ in 0..<Footing.mostSteps {
            guard try !hasRepeats(found), case let later = document.changes(since: found), !later.isEmpty
            else {
                break
            }
            // The first change after which all the lines are there has brought one of them.
            var (low, high) = (0, later.count - 1)
            while low < high {
                let middle = (low + high) / 2
                if try hasRepeats(joined(later[...middle])) { high = middle } else { low = middle + 1 }
            }
            found = joined(later[low...low])
        }
        version = found

        var trial = document
        let typed = try trial.change(
            to: repeats.removed(from: save), on: base, author: [], timeMillis: 0, rules: rules)
        let both = try trial.content(at: Version(found.heads + typed.map(\.id)))
        let (saved, present) = (distinctLines(of: save), distinctLines(of: document.content))
        let lacking = distinctLines(of: both).subtracting(saved)
        guard !lacking.isDisjoint(with: present) else {
            restored = nil
            return
        }
        // What has been removed since stays removed.
        let text = NoteText.removing(from: both) { lacking.contains($0) && !present.contains($0) }
        restored = repeats.stand(in: NoteText.plain(text)) ? text : nil
    }
}

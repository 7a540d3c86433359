import Basics
import TextMerge

/// Which note a live editor's buffer belongs to, when the name that it asks for has been several notes'.
package struct BufferMatch: Equatable, Sendable {
    /// A note that has the name, or had it.
    package struct Candidate: Sendable {
        /// Whether the buffer reads as one of its versions.
        let hasBuffer: Bool
        /// Words are compared, since both sides may have typed in every line of a short note.
        let words: Set<ArraySlice<UInt8>>

        package init(text: Bytes, hasBuffer: Bool) {
            (words, self.hasBuffer) = (NoteText.words(of: text), hasBuffer)
        }
    }

    /// Into the notes that had the name.
    package let index: Int
    /// Whether the buffer is a version of that note, and not just like it.
    package let isProved: Bool

    /// Nil if the buffer is as like the note that has the name now, or is like none.
    /// - Parameter former: Oldest first. Of two that are as alike, the later is taken.
    package init?(for buffer: Bytes, present: Candidate?, former: [Candidate]) {
        let typed = NoteText.words(of: buffer)
        // Whatever has been typed into a new note, it must not replace the text of the one that had its name.
        let mayContinuePresent = present?.words.isSubset(of: typed) ?? false
        func score(of note: Candidate) -> Double {
            guard !note.hasBuffer else { return 2 }
            let share =
                Double(note.words.intersection(typed).count) / Double(max(note.words.count, typed.count, 1))
            return share > relatedLikeness && !mayContinuePresent ? share : 0
        }
        guard let (best, index) = former.enumerated().map({ (score(of: $1), $0) }).max(by: <),
            best > present.map(score) ?? 0
        else { return nil }
        (self.index, isProved) = (index, former[index].hasBuffer)
    }
}

import Basics
import TextMerge

/// A note as a guess about a save's base left it, and as it would have been on the other base.
package struct Outcomes {
    /// The version just after the save.
    package let version: Version
    /// The bytes that the other base would have given.
    package let other: Bytes
    /// The lines that only the outcome has, and those that only the other has. Blank ones are left out.
    package let onlyTaken: [Bytes]
    package private(set) var onlyOther: [Bytes]
    /// Lines that only the guess removes, but that a conflict kept for the time being. A later merge may drop them.
    private var spared: [Bytes] = []
    /// Those of them that have gone since, and so count among `onlyOther`.
    private var dropped: Set<ArraySlice<UInt8>> = []

    package var differ: Bool { !onlyTaken.isEmpty || !onlyOther.isEmpty || !spared.isEmpty }

    /// Nil if the guess is about something else, or names versions that the document lacks.
    package init?(of guess: Guess, in document: Document) {
        guard case .base(let doubt, let before, let saved, let base) = guess.subject else { return nil }
        version = Version(before.heads + saved.heads)
        var trial = document
        let rules = version.heads.compactMap { document.change($0)?.rules }.max() ?? .format1
        let save =
            saved.heads.compactMap(document.change).map(\.parents).first {
                $0.heads.contains(where: saved.heads.contains)
            } ?? saved
        guard let taken = try? document.content(at: version), let bytes = try? document.content(at: save),
            let changes = try? trial.change(to: bytes, on: base, author: [], timeMillis: 0, rules: rules),
            let other = try? trial.content(at: Version(before.heads + changes.map(\.id)))
        else { return nil }
        self.other = other
        (onlyTaken, onlyOther) = Outcomes.lines(differingBetween: taken, and: other)
        guard doubt == .removal || doubt == .rollbackApplied,
            let parents = save.heads.first.flatMap(document.change)?.parents,
            let chosen = try? document.content(at: parents), let older = try? document.content(at: base)
        else { return }
        let kept = distinctLines(of: taken).intersection(distinctLines(of: other))
            .subtracting(distinctLines(of: bytes)).subtracting(distinctLines(of: older))
        spared = NoteText.plain(chosen).split(separator: 0x0A)
            .filter { kept.contains($0) && NoteText.hasWords($0) }.map { Bytes($0) }
        follow(to: document.content)
    }

    /// Takes account of what later merges have done with the save's removals.
    package mutating func follow(to content: Bytes) {
        guard !spared.isEmpty else { return }
        let lines = distinctLines(of: content)
        let gone = spared.filter { !lines.contains($0[...]) }
        spared.removeAll { !lines.contains($0[...]) }
        onlyOther += gone
        dropped.formUnion(gone.map { $0[...] })
    }

    /// Whether later edits have left anything to choose: the text does not yet read as the other outcome.
    package func isOpen(in content: Bytes) -> Bool {
        let lines = distinctLines(of: content)
        return onlyTaken.contains { lines.contains($0[...]) }
            || onlyOther.contains { !lines.contains($0[...]) }
    }

    /// Whether the text has all the lines that only the other outcome has.
    package func isRestored(in content: Bytes) -> Bool {
        Set(onlyOther.map { $0[...] }).isSubset(of: distinctLines(of: content))
    }

    /// The other outcome with all that has made the present text of this one, going by the texts alone.
    package func other(after document: Document) throws -> Bytes {
        var texts = Document()
        let taken = try document.content(at: version)
        try texts.change(
            to: dropped.isEmpty ? taken : NoteText.removing(from: taken, where: dropped.contains), author: [],
            timeMillis: 0)
        let base = texts.version
        for (author, text) in [other, document.content].enumerated() {
            try texts.change(to: text, on: base, author: [UInt8(author)], timeMillis: 0, rules: .format2)
        }
        return texts.content
    }

    /// The lines that only the first of two files has, and those that only the second has.
    package static func lines(differingBetween one: Bytes, and other: Bytes) -> ([Bytes], [Bytes]) {
        let (old, new) = (NoteText.plain(one), NoteText.plain(other))
        let hunks = TextDiff.lines(from: old, to: new)
        func lines(_ text: Bytes, _ ranges: [Range<Int>]) -> [Bytes] {
            ranges.flatMap { text[$0].split(separator: 0x0A) }.filter { $0.contains { $0 > 0x20 } }.map {
                Bytes($0)
            }
        }
        return (lines(old, hunks.map(\.old)), lines(new, hunks.map(\.new)))
    }
}

import Basics
import TextMerge

/// A diff for reading: the changed lines, numbered as in the new text, with removed and added words in place.
struct WordDiff {
    private static let context = 2

    private var rows: [(number: Int?, text: Line, isChanged: Bool)] = []
    private var row: (text: Line, isChanged: Bool, isInNewText: Bool) = ("", false, false)
    private var number = 1
    private let inColor: Bool

    /// Without colour, words are marked as `[-removed-]` and `{+added+}`.
    static func lines(from oldFile: Bytes, to newFile: Bytes, inColor: Bool) -> [Line] {
        if oldFile == newFile { return ["Nothing changed."] }
        let (old, new) = (NoteText.plain(oldFile), NoteText.plain(newFile))
        if old == new { return ["Only the encoding or the line endings changed."] }
        var diff = WordDiff(inColor: inColor)
        var next = 0
        for hunk in TextDiff.words(from: old, to: new) {
            diff.add(old[next..<hunk.old.lowerBound], .plain)
            diff.add(old[hunk.old], .removed)
            diff.add(new[hunk.new], .added)
            next = hunk.old.upperBound
        }
        diff.add(old[next...], .plain)
        if !diff.row.text.isEmpty { diff.endRow() }
        return diff.excerpts
    }

    private init(inColor: Bool) {
        self.inColor = inColor
    }

    private mutating func add(_ bytes: ArraySlice<UInt8>, _ ink: Ink) {
        let pieces = bytes.split(separator: 0x0A, omittingEmptySubsequences: false)
        for (index, piece) in pieces.enumerated() {
            let endsLine = index < pieces.count - 1
            guard endsLine || !piece.isEmpty else { continue }
            // A line break that changed by itself would otherwise leave nothing to see.
            let text = piece.isEmpty && ink != .plain ? Line("↵", ink) : Line(prose: piece, ink)
            row.text +=
                inColor || ink == .plain ? text : ink == .added ? "{+" + text + "+}" : "[-" + text + "-]"
            if ink != .plain { row.isChanged = true }
            if ink != .removed { row.isInNewText = true }
            if endsLine {
                endRow()
                if ink != .removed { number += 1 }
            }
        }
    }

    private mutating func endRow() {
        rows.append((row.isInNewText ? number : nil, row.text, row.isChanged))
        row = ("", false, false)
    }

    private var excerpts: [Line] {
        let margin = String(number).count
        var (lines, lastShown): ([Line], Int?) = ([], nil)
        for (index, row) in rows.enumerated() {
            let around = max(index - WordDiff.context, 0)..<min(index + WordDiff.context + 1, rows.count)
            guard rows[around].contains(where: \.isChanged) else { continue }
            if let lastShown, lastShown < index - 1 { lines.append(.spaces(margin - 1) + Line("⋮", .faint)) }
            let label = row.number.map { String($0) } ?? ""
            lines.append(.spaces(margin - label.count) + Line(label, .faint) + "  " + row.text)
            lastShown = index
        }
        return lines
    }
}

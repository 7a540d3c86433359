import Basics
import TextMerge

/// What a save has of the changes between two versions. Sizes leave out white space.
struct Fit {
    /// The added lines and words that it holds exactly.
    var keptBytes: Int = 0
    /// Those that it does not, and how much of them is gone.
    var alteredBytes: Int = 0
    var lostBytes: Int = 0
    /// Whether nothing at all is left of some added or changed line.
    var losesLine: Bool = false
    /// Whether it reads as the older version in some place where the two differ.
    var showsOlder: Bool = false

    var isVerbatim: Bool { alteredBytes == 0 && !showsOlder }
    /// Whether building on the newer version would take nothing of it away.
    var isLossless: Bool { lostBytes == 0 && !showsOlder }
    var holdsMost: Bool { keptBytes > alteredBytes }
}

/// How a save differs from one version that its editor may have had. Both are plain UTF-8.
struct Comparison {
    let text: Bytes
    /// From `text` to the save.
    let edits: [Hunk]
    /// Bytes removed and added.
    let distance: Int
    /// Whether the save holds anything beyond this version, white space aside.
    let hasTyping: Bool

    init(_ text: Bytes, with save: Bytes) {
        self.text = text
        edits = TextDiff.distantWords(from: text, to: save)
        distance = edits.reduce(0) { $0 + $1.old.count + $1.new.count }
        hasTyping = edits.contains { weight(of: text[$0.old]) + weight(of: save[$0.new]) > 0 }
    }

    /// The places where `newer` differs from this version.
    func changes(to newer: Comparison) -> [Hunk] {
        TextDiff.words(from: text, to: newer.text)
    }

    /// What the save has of the changes that lead from this version to `newer`.
    func fit(of newer: Comparison) -> Fit {
        var fit = Fit()
        let changes = changes(to: newer)
        let gone = changes.flatMap { wholeLines(in: $0.old) }
        let moved = Set(gone).intersection(changes.flatMap { newer.wholeLines(in: $0.new) })
        fit.showsOlder = gone.contains { !moved.contains($0) && !touches($0.indices) }
        var held: [ArraySlice<UInt8>] = []
        for change in changes {
            if showsOwnText(at: change, against: newer) { fit.showsOlder = true }
            for piece in newer.text[change.new].split(separator: 0x0A) where weight(of: piece) > 0 {
                let range = piece.indices
                guard newer.touches(range) else {
                    // Either version may have given the save a line that both have.
                    if !moved.contains(piece) { held.append(piece) }
                    continue
                }
                let (kept, whole) = newer.survival(of: range)
                (fit.alteredBytes, fit.lostBytes) = (fit.alteredBytes + whole, fit.lostBytes + whole - kept)
                if kept == 0, newer.survival(of: newer.line(around: range)).kept == 0 { fit.losesLine = true }
            }
        }
        // Lines that the note uses again and again, such as a heading of each entry, get typed by both sides.
        let isChance = fit.losesLine && Set(held).isSubset(of: text.split(separator: 0x0A))
        fit.keptBytes = isChance ? 0 : held.reduce(0) { $0 + weight(of: $1) }
        return fit
    }

    /// Whether the save shows this version's text at `change`, rather than the text of `newer`.
    func showsOwnText(at change: Hunk, against newer: Comparison) -> Bool {
        let (old, new) = (survival(of: change.old), newer.survival(of: change.new))
        if old.whole == 0 && new.whole == 0 { return edits(near: change.old).isEmpty }
        return (old.whole == 0 || old.kept * 2 > old.whole) && (new.whole == 0 || new.kept * 2 < new.whole)
    }

    /// Whether the save has less than half of some line.
    var losesMostOfALine: Bool {
        text.split(separator: 0x0A).contains { line in
            let (kept, whole) = survival(of: line.indices)
            return kept * 2 < whole
        }
    }

    /// Whether the save has kept nothing of some line.
    /// - Complexity: O(n) in the lines that it has removed text from.
    var lacksLine: Bool {
        var checked = 0
        return edits.contains { edit in
            guard !edit.old.isEmpty, edit.old.upperBound > checked else { return false }
            let start = text[checked..<max(edit.old.lowerBound, checked)].lastIndex(of: 0x0A) ?? checked
            checked = text[edit.old.upperBound...].firstIndex(of: 0x0A) ?? text.count
            return linesLacking(of: start..<checked) > 0
        }
    }

    /// Of how many lines in `range` the save has kept nothing.
    func linesLacking(of range: Range<Int>) -> Int {
        guard !edits(near: range).isEmpty else { return 0 }
        return text[range].split(separator: 0x0A).map { survival(of: $0.indices) }.count {
            $0.whole > 0 && $0.kept == 0
        }
    }

    /// The edits that overlap or touch `range`.
    func edits(near range: Range<Int>) -> ArraySlice<Hunk> {
        var (low, high) = (0, edits.count)
        while low < high {
            let middle = (low + high) / 2
            if edits[middle].old.upperBound < range.lowerBound { low = middle + 1 } else { high = middle }
        }
        return edits[low...].prefix { $0.old.lowerBound <= range.upperBound }
    }

    private func touches(_ range: Range<Int>) -> Bool {
        edits(near: range).contains {
            $0.old.lowerBound < range.upperBound && range.lowerBound < $0.old.upperBound
        }
    }

    /// The lines that lie wholly in `range` and have a word.
    private func wholeLines(in range: Range<Int>) -> [ArraySlice<UInt8>] {
        text[range].split(separator: 0x0A).filter {
            ($0.startIndex == 0 || text[$0.startIndex - 1] == 0x0A)
                && ($0.endIndex == text.count || text[$0.endIndex] == 0x0A)
                && NoteText.hasWords($0)
        }
    }

    /// The search is bounded, so that many changes in one very long line do not each cross all of it.
    private func line(around range: Range<Int>) -> Range<Int> {
        let (before, after) = (text[..<range.lowerBound].suffix(256), text[range.upperBound...].prefix(256))
        return
            (before.lastIndex(of: 0x0A) ?? before.startIndex)..<(after.firstIndex(of: 0x0A) ?? after.endIndex)
    }

    private func survival(of range: Range<Int>) -> (kept: Int, whole: Int) {
        let whole = weight(of: text[range])
        let removed = edits(near: range).reduce(0) { $0 + weight(of: text[$1.old.clamped(to: range)]) }
        return (whole - removed, whole)
    }
}

/// The bytes that are not white space.
private func weight(of bytes: ArraySlice<UInt8>) -> Int {
    bytes.count { $0 > 0x20 }
}

import Basics
import TextMerge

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
        edits = TextDiff.words(from: text, to: save)
        distance = edits.reduce(0) { $0 + $1.old.count + $1.new.count }
        hasTyping = edits.contains { weight(of: text[$0.old]) + weight(of: save[$0.new]) > 0 }
    }

    /// The places where `newer` differs from this version.
    func changes(to newer: Comparison) -> [Hunk] {
        TextDiff.words(from: text, to: newer.text)
    }

    /// Whether the save holds, unaltered, all that `newer` added, and is closer to it.
    func isVerbatimSuccessor(_ newer: Comparison) -> Bool {
        newer.distance < distance
            && changes(to: newer).allSatisfy { change in
                !newer.edits(near: change.new).contains {
                    $0.old.lowerBound < change.new.upperBound && change.new.lowerBound < $0.old.upperBound
                        && !change.new.isEmpty
                }
            }
    }

    /// Whether the save shows this version's text at `change`, rather than the text of `newer`.
    func showsOwnText(at change: Hunk, against newer: Comparison) -> Bool {
        let (old, new) = (survival(of: change.old), newer.survival(of: change.new))
        if old.whole == 0 && new.whole == 0 { return edits(near: change.old).isEmpty }
        return (old.whole == 0 || old.kept * 2 > old.whole) && (new.whole == 0 || new.kept * 2 < new.whole)
    }

    /// Whether the save has none of the changes that lead from this version to `newer`.
    func lacksAllChanges(to newer: Comparison) -> Bool {
        let changes = changes(to: newer)
        return !changes.isEmpty && changes.allSatisfy { showsOwnText(at: $0, against: newer) }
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

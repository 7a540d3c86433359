import Basics

/// Finds letters that the rules for saves have made stand twice.
///
/// Those rules know a line by its words, and typing alters words letter by letter. So where a line was broken in two while it
/// was typed in, they can take the two forms of one half for different lines, and keep both without a conflict.
enum Echoes {
    /// Whether `tidied` has all the letters of a merge that went by letters, and more than that even outside its conflicts.
    /// - Parameter open: The disputes that may stand in it.
    static func areIn(_ tidied: Bytes, beyond plain: Bytes, open: [Dispute]) -> Bool {
        var surplus = letters(in: tidied, beyond: plain)
        guard !surplus.isEmpty, surplus.values.allSatisfy({ $0 > 0 }) else { return false }
        for excerpt in Standing.all(open, in: tidied).map(\.excerpt) {
            count(excerpt.indices, of: excerpt, by: -1, in: &surplus)
        }
        return surplus.values.contains { $0 > 0 }
    }

    /// Whether one side erases a letter that the other has kept in a word which it changed. That may be a new word which only
    /// happens to have the letter, and a merge by letters would maim it.
    static func erases(_ one: [Splice], fromWordsOf other: [Splice], in base: Bytes) -> Bool {
        var isKept = [Bool](repeating: false, count: base.count)
        for splice in other {
            func keep(_ offsets: some Sequence<Int>) {
                for offset in offsets {
                    guard base[offset] > 0x20, !isKept[offset] else { return }
                    isKept[offset] = true
                }
            }
            keep((0..<splice.range.lowerBound).reversed())
            keep(splice.range.upperBound..<base.count)
        }
        for offset in other.lazy.flatMap(\.range) { isKept[offset] = false }
        return one.contains { isKept[$0.range].contains(true) }
    }

    /// By the key of each letter, how many more of it the first text has. Letters with equal counts are left out.
    static func letters(in text: Bytes, beyond other: Bytes) -> [Int: Int] {
        var surplus: [Int: Int] = [:]
        for hunk in TextDiff.lines(from: other, to: text) {
            count(hunk.old, of: other, by: -1, in: &surplus)
            count(hunk.new, of: text, by: 1, in: &surplus)
        }
        return surplus.filter { $1 != 0 }
    }

    /// Digits and signs are left out, as numbering lists and padding tables add some.
    private static func count(_ range: Range<Int>, of text: Bytes, by step: Int, in counts: inout [Int: Int])
    {
        for letter in text.letters(in: range) where letter.count > 1 || text[letter.lowerBound].isLetter {
            counts[text.key(letter), default: 0] += step
        }
    }
}

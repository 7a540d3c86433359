import Basics

/// Finds letters that the rules for saves have made stand twice.
///
/// Those rules know a line by its words, and typing alters words letter by letter. So where a line was broken in two while it
/// was typed in, they can take the two forms of one half for different lines, and keep both without a conflict.
enum Echoes {
    /// Whether `tidied` has all the letters of the raw merge, and more than that even outside its conflicts.
    /// - Parameter open: The disputes that may stand in it.
    static func areIn(_ tidied: Bytes, beyond raw: Bytes, open: [Dispute]) -> Bool {
        var surplus: [Int: Int] = [:]
        // Digits and signs are left out, as numbering lists and padding tables add some.
        func count(_ range: Range<Int>, of text: Bytes, by step: Int) {
            for letter in text.letters(in: range) where letter.count > 1 || text[letter.lowerBound].isLetter {
                surplus[text.key(letter), default: 0] += step
            }
        }
        for hunk in TextDiff.lines(from: raw, to: tidied) {
            count(hunk.old, of: raw, by: -1)
            count(hunk.new, of: tidied, by: 1)
        }
        guard surplus.values.allSatisfy({ $0 >= 0 }), surplus.values.contains(where: { $0 > 0 }) else {
            return false
        }
        for excerpt in Standing.all(open, in: tidied).map(\.excerpt) {
            count(excerpt.indices, of: excerpt, by: -1)
        }
        return surplus.values.contains { $0 > 0 }
    }
}

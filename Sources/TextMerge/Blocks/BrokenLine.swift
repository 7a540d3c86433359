import Basics

/// Knows the two halves of a broken line by its first and last letters, which outlast typing within its words.
enum BrokenLine {
    /// So many letters in common are taken for no accident, where the known half has none.
    private static let leastLetters: Int = 2

    /// `half` and the neighbour that has the end of `line` which `half` lacks. Nil if there is none.
    static func halves(of line: Int, in old: Outline, with half: Int, in new: Outline) -> Range<Int>? {
        let whole = old.body(line)
        func start(_ other: Int) -> Range<Int> {
            whole.prefix(old.bytes.commonPrefix(whole, with: new.bytes, new.body(other)))
        }
        func end(_ other: Int) -> Range<Int> {
            whole.suffix(old.bytes.commonSuffix(whole, with: new.bytes, new.body(other)))
        }
        func letters(in range: Range<Int>) -> Int {
            old.bytes[range].count { $0 >= 0xC0 || $0.isLetter }
        }
        if half > 0, new[half].kind == .text, letters(in: start(half)) == 0,
            letters(in: start(half - 1)) >= leastLetters
        {
            return half - 1..<half + 1
        }
        guard half + 1 < new.count, new[half + 1].kind == .text, letters(in: end(half)) == 0,
            letters(in: end(half + 1)) >= leastLetters
        else { return nil }
        return half..<half + 2
    }
}

import Basics

extension TextDiff {
    /// A longer stretch of changed lines is compared by words.
    private static let mostBytesByLetter: Int = 4096

    /// The least typing that makes `new` of `old`. A diff by words would replace a word that was typed on at both ends, or
    /// broken over two lines.
    package static func letters(from old: Bytes, to new: Bytes) -> [Splice] {
        func bytes(of letters: [Range<Int>], _ part: Range<Int>, endingAt end: Int) -> Range<Int> {
            let start = part.lowerBound < letters.count ? letters[part.lowerBound].lowerBound : end
            return start..<(part.isEmpty ? start : letters[part.upperBound - 1].upperBound)
        }
        return lines(from: old, to: new).flatMap { changed -> [Splice] in
            guard changed.old.count + changed.new.count <= mostBytesByLetter else {
                let shift = changed.old.lowerBound
                return Splice.between(Bytes(old[changed.old]), and: Bytes(new[changed.new])).map {
                    Splice($0.range.lowerBound + shift..<$0.range.upperBound + shift, $0.inserted)
                }
            }
            let (before, after) = (old.letters(in: changed.old), new.letters(in: changed.new))
            return SequenceDiff.hunks(before.map { old.key($0) }, after.map { new.key($0) }, anchored: false)
                .map {
                    Splice(
                        bytes(of: before, $0.old, endingAt: changed.old.upperBound),
                        Bytes(new[bytes(of: after, $0.new, endingAt: changed.new.upperBound)]))
                }
        }
    }
}

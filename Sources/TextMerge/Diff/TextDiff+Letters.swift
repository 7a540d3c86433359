import Basics

extension TextDiff {
    /// A longer stretch of changed lines is compared by words.
    private static let mostBytesByLetter: Int = 4096

    /// How many bytes must at least have been erased from `old` to make `new` by typing. A diff by words would count a
    /// word that was typed on at both ends, or broken over two lines, as removed.
    package static func erasedBytes(from old: Bytes, to new: Bytes) -> Int {
        lines(from: old, to: new).reduce(0) { total, changed in
            guard changed.old.count + changed.new.count <= mostBytesByLetter else {
                let splices = Splice.between(Bytes(old[changed.old]), and: Bytes(new[changed.new]))
                return splices.reduce(total) { $0 + $1.range.count }
            }
            let (before, after) = (old.letters(in: changed.old), new.letters(in: changed.new))
            let hunks = SequenceDiff.hunks(
                before.map { old.key($0) }, after.map { new.key($0) }, anchored: false)
            return hunks.flatMap { before[$0.old] }.reduce(total) { $0 + $1.count }
        }
    }
}

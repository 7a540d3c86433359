import Basics

extension TextDiff {
    /// As `words(_:_:in:)`, but quick where plain words were only added, or one took the place of another.
    static func phrases(_ old: Bytes, _ new: Bytes, in whole: Hunk) -> [Hunk] {
        var prefix = old.commonPrefix(whole.old, with: new, whole.new)
        if prefix == whole.old.count, prefix == whole.new.count { return [] }
        while prefix > 0, old[whole.old.lowerBound + prefix - 1].isLetterOrDigit { prefix -= 1 }
        let rest = Hunk(old: whole.old.dropFirst(prefix), new: whole.new.dropFirst(prefix))
        var suffix = old.commonSuffix(rest.old, with: new, rest.new)
        let isInsertion = suffix == rest.old.count
        while !isInsertion, suffix > 0, old[rest.old.upperBound - suffix].isLetterOrDigit { suffix -= 1 }
        let hunk = Hunk(old: rest.old.dropLast(suffix), new: rest.new.dropLast(suffix))
        guard prefix == 0 || old[rest.old.lowerBound - 1] == 0x20, suffix > 0, !hunk.new.isEmpty else {
            return words(old, new, in: whole)
        }
        let next = old[hunk.old.upperBound]
        let isPlain =
            isInsertion
            ? next.isLetterOrDigit && new[hunk.new.lowerBound].isLetterOrDigit
                && new[hunk.new.upperBound - 1] == 0x20
            : next <= 0x20 && !hunk.old.isEmpty && hunk.old.allSatisfy { old[$0].isLetterOrDigit }
                && hunk.new.allSatisfy { new[$0].isLetterOrDigit }
        return isPlain ? [hunk] : words(old, new, in: whole)
    }
}

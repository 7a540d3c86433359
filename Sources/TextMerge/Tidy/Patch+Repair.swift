import Basics

extension Patch {
    /// The edits from a raw merge to its tidied text.
    ///
    /// What two concurrent repairs both insert is doubled, and needs yet another repair. So a repair inserts only
    /// whole lines, whose copies the next can simply delete, and within a line it only deletes, keeping the first
    /// copy. That lets repairs die out even while saves keep crossing.
    init(repairing raw: Bytes, to tidy: Bytes) {
        self.init()
        for lines in TextDiff.lines(from: raw, to: tidy) {
            let isOneLine = raw.first(newline, in: lines.old.dropLast()) == nil
            for hunk in (isOneLine ? Self.deletions(raw, tidy, in: lines) : nil) ?? [lines] {
                append(hunk, of: tidy)
            }
        }
    }

    /// Nil unless the new bytes all occur, in order, among the old ones.
    private static func deletions(_ old: Bytes, _ new: Bytes, in hunk: Hunk) -> [Hunk]? {
        var hunks: [Hunk] = []
        var (before, after) = (hunk.old, hunk.new)
        let suffix = old.commonSuffix(before, with: new, after)
        while true {
            let kept = old.commonPrefix(before, with: new, after)
            (before, after) = (before.dropFirst(kept), after.dropFirst(kept))
            if before.count < after.count { return nil }
            if before.isEmpty { return hunks }
            let endsAlike = after.count <= suffix
            guard
                let end = endsAlike
                    ? before.upperBound - after.count : old.first(new[after.lowerBound], in: before)
            else {
                return nil
            }
            hunks.append(Hunk(old: before.lowerBound..<end, new: after.prefix(0)))
            before = end..<before.upperBound
        }
    }
}

import Basics

extension Patch {
    /// Where less than this has changed, the diff of format 1 is quick enough.
    private static let smallChangeBytes: Int = 1 << 16

    /// The edits of a format 2 change. Each starts and ends between tokens.
    init(rewriting old: Bytes, to new: Bytes) {
        let prefix = old.commonPrefix(old.indices, with: new, new.indices)
        let suffix = old.commonSuffix(prefix..<old.count, with: new, prefix..<new.count)
        guard min(old.count, new.count) - prefix - suffix > Self.smallChangeBytes else {
            self.init(from: old, to: new)
            return
        }
        self.init()
        let (before, after) = (Outline(Draft(old)), Outline(Draft(new)))
        let pairing = Pairing(from: before, to: after)
        var next = (old: 0, new: 0)
        func take(_ lines: Hunk) {
            let bytes = Hunk(old: before.range(lines.old), new: after.range(lines.new))
            let skipped = Hunk(
                old: before.range(next.old..<lines.old.lowerBound),
                new: after.range(next.new..<lines.new.lowerBound))
            if !skipped.old.isEmpty || !skipped.new.isEmpty { append(skipped, of: new) }
            for hunk in TextDiff.phrases(old, new, in: bytes) { append(hunk, of: new) }
            next = (lines.old.upperBound, lines.new.upperBound)
        }
        var replacements = pairing.replacements[...]
        for (line, source) in pairing.sources.enumerated() {
            if source >= 0, !pairing.isMoved[line] {
                take(Hunk(old: source..<source + 1, new: line..<line + 1))
            } else if replacements.first?.lines.new.lowerBound == line {
                take(replacements.removeFirst().lines)
            }
        }
        take(Hunk(old: before.count..<before.count, new: after.count..<after.count))
    }

    /// The edits of a format 2 repair, from a raw merge to its tidied text.
    ///
    /// What two concurrent repairs both insert is doubled, and needs yet another repair. So where a repair can only
    /// delete, it does, and of several copies it keeps the first. That lets repairs die out while saves keep crossing.
    init(tidying raw: Bytes, to tidy: Bytes) {
        self.init()
        var growth = 0
        for edit in Patch(rewriting: raw, to: tidy).edits {
            let (start, new) = (edit.position - growth, edit.position..<edit.position + edit.inserted)
            let old = start..<start + edit.deleted
            growth += edit.inserted - edit.deleted
            guard old.count <= Self.smallChangeBytes, new.count <= old.count,
                let offset = raw[old].map(Int.init).occurrences(of: tidy[new].map(Int.init)).first
            else {
                append(Hunk(old: old, new: new), of: tidy)
                continue
            }
            let around = [
                Hunk(old: old.prefix(offset), new: new.prefix(0)),
                Hunk(old: old.dropFirst(offset + new.count), new: new.suffix(0)),
            ]
            for hunk in around where !hunk.old.isEmpty { append(hunk, of: tidy) }
        }
    }
}

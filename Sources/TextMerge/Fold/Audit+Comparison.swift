import Basics

extension Audit {
    /// A head's text beside the merge.
    struct Comparison {
        let own: Outline
        let merged: Outline
        /// The lines with words that each has once, in the head's order.
        let pairs: [Match]
        /// What lies between those of them that are in order.
        let gaps: [Hunk]

        init(own: Outline, merged: Outline) {
            (self.own, self.merged) = (own, merged)
            let whole = Hunk(old: 0..<own.count, new: 0..<merged.count)
            pairs = Anchors.unique(in: whole, old: { own[$0].key }, new: { merged[$0].key }).filter {
                own.hasWords($0.old)
            }
            gaps = whole.gaps(between: Anchors.inOrder(pairs))
        }

        /// For each word that the head has more often than the merge, by how many. The head's list numbers and check
        /// boxes are not counted.
        var missingWords: [Int: Int] {
            var counts: [Int: Int] = [:]
            func count(_ range: Range<Int>, of text: Bytes, as step: Int) {
                text.forEachWord(in: range) { counts[text.key($0), default: 0] += step }
            }
            let (old, new) = (own.bytes, merged.bytes)
            for gap in gaps {
                // What two lines begin and end with cancels out, and need not be cut into words.
                for (mine, theirs) in zip(gap.old, gap.new) {
                    var (before, after) = (own.body(mine), merged.body(theirs))
                    count(merged.range(theirs).lowerBound..<after.lowerBound, of: new, as: -1)
                    var prefix = old.commonPrefix(before, with: new, after)
                    while prefix > 0, old[before.lowerBound + prefix - 1] > 0x20 { prefix -= 1 }
                    (before, after) = (before.dropFirst(prefix), after.dropFirst(prefix))
                    var suffix = old.commonSuffix(before, with: new, after)
                    while suffix > 0, old[before.upperBound - suffix] > 0x20 { suffix -= 1 }
                    count(before.dropLast(suffix), of: old, as: 1)
                    count(after.dropLast(suffix), of: new, as: -1)
                }
                for line in gap.old.dropFirst(gap.new.count) { count(own.body(line), of: old, as: 1) }
                for line in gap.new.dropFirst(gap.old.count) { count(merged.range(line), of: new, as: -1) }
            }
            return counts.filter { $1 > 0 }
        }

        /// Those of some lines of the head that the merge has in no form. Its rules may renumber a line, give it another column,
        /// or unite it with another in the front matter.
        func lostLines(startingAt offsets: Set<Int>) -> Set<Int> {
            let (kept, start) = (Set(own.lines.map(\.key)), FrontMatter(own.draft).closing.upperBound)
            let rewritten = Set(
                gaps.flatMap(\.new).filter { !kept.contains(merged[$0].key) }.map {
                    merged.words($0..<$0 + 1).sorted()
                })
            let held = Set(merged.lines.map(\.key))
            return Set(
                gaps.flatMap(\.old).filter { line in
                    let offset = own.range(line).lowerBound
                    return offsets.contains(offset) && offset >= start && own.hasWords(line)
                        && !held.contains(own[line].key)
                        && !rewritten.contains(own.words(line..<line + 1).sorted())
                })
        }

        /// `pairs`, and the lines that the merge reworded, known by a word that each text has in one such line only.
        var sameLines: [Match] {
            func homes(_ lines: [Int], in text: Outline) -> [Int: Int] {
                var homes: [Int: Int] = [:]
                for line in lines {
                    for word in text.words(line..<line + 1) {
                        homes[word] = homes[word] ?? line == line ? line : -1
                    }
                }
                return homes
            }
            var taken = Set(pairs.map(\.new))
            let paired = Set(pairs.map(\.old))
            let rest = gaps.flatMap(\.old).filter { !paired.contains($0) }
            let (before, after) = (
                homes(rest, in: own), homes(gaps.flatMap(\.new).filter { !taken.contains($0) }, in: merged)
            )
            let reworded = rest.compactMap { line -> Match? in
                let found = own.words(line..<line + 1).lazy.compactMap {
                    before[$0] == line ? after[$0] : nil
                }.first { $0 >= 0 }
                return found.flatMap { taken.insert($0).inserted ? (line, $0) : nil }
            }
            return (pairs + reworded).sorted { $0.old < $1.old }
        }
    }
}

/// A line, word or element that one side put in a gap where the other side put some too.
struct Addition {
    /// An index into each side's run. Both are set for what lands once.
    typealias Choice = (left: Int?, right: Int?)

    /// Equal for equal content.
    var key: Int
    /// Who typed it since the sides parted. Nil if it is older, or if a merge copied it: then an equal addition on
    /// the other side is the very same one.
    var writer: Int?
    /// In the weave.
    var place: Int
    /// As in `Outline`: deeper additions come first, so that they stay with the parent above the gap.
    var rank: Int = 0
    var isBlank: Bool = false
    /// Whether the base has its like. Such a line may be an old one that the run merely repeats.
    var isFamiliar: Bool = false
    /// Whether it was in the base, at another place.
    var isMoved: Bool = false
    /// Whether it is indented under an earlier addition of its run.
    var isNested: Bool = false

    /// Orders two runs. Each keeps its own order, and each writer's part stays whole.
    static func unite(_ left: [Addition], _ right: [Addition]) -> [Choice] {
        func identities(_ run: [Addition], side: Int) -> [Int] {
            run.enumerated().map { $1.writer == nil || $1.isMoved ? $1.key : combined(side, $0) }
        }

        let (start, end) = (
            Hunk(old: 0..<0, new: 0..<0), Hunk(old: left.count..<left.count, new: right.count..<right.count)
        )
        let differences = SequenceDiff.hunks(
            identities(left, side: 0), identities(right, side: 1), anchored: false)
        let hunks = ([start] + differences + [end]).joined {
            left[$0].allSatisfy { $0.isBlank || $0.isFamiliar }
        }
        var (choices, next) = ([Choice](), (left: 0, right: 0))
        for hunk in hunks {
            choices += zip(next.left..<hunk.old.lowerBound, next.right...).map { ($0, $1) }
            let (mine, theirs) = (left[hunk.old], right[hunk.new])
            choices +=
                holding(theirs, in: mine) ?? holding(mine, in: theirs)?.map { ($1, $0) }
                ?? inTurn(mine, theirs)
            next = (hunk.old.upperBound, hunk.new.upperBound)
        }
        return choices
    }

    /// Nil unless `large` holds all of `small`, in one piece. Blank lines around `small` need not be held.
    private static func holding(_ small: ArraySlice<Addition>, in large: ArraySlice<Addition>) -> [Choice]? {
        guard !small.contains(where: \.isMoved) else { return nil }
        var core = small
        if let first = small.firstIndex(where: { !$0.isBlank }),
            let last = small.lastIndex(where: { !$0.isBlank })
        {
            core = small[first...last]
        }
        guard small.count <= large.count,
            let start = large.map(\.key).occurrences(of: core.map(\.key)).lazy.map({ $0 + large.startIndex })
                .first(where: { !large[$0].isNested })
        else { return nil }
        return large.indices.map {
            ($0, (start..<start + core.count).contains($0) ? $0 - start + core.startIndex : nil)
        }
    }

    /// One run and then the other, in the weave's order. A run gives way early only where its writer changes, or
    /// where it leaves a parent for which the other still has children.
    private static func inTurn(_ left: ArraySlice<Addition>, _ right: ArraySlice<Addition>) -> [Choice] {
        var (choices, runs) = ([Choice](), [left, right])
        var unfinished: Int?
        while let mine = runs[0].first, let theirs = runs[1].first {
            let places = runs.map { run in
                (run.prefix(64).first { $0.writer != nil || !$0.isFamiliar } ?? run.first!).place
            }
            var side = unfinished ?? (places[0] <= places[1] ? 0 : 1)
            if mine.rank != theirs.rank {
                side = mine.rank > theirs.rank ? 0 : 1
            } else if choices.isEmpty, mine.isBlank != theirs.isBlank {
                side = mine.isBlank ? 1 : 0
            }
            let rank = runs[side].first!.rank
            var previous: Addition?
            unfinished = nil
            while let next = runs[side].first {
                if next.rank < rank {
                    unfinished = side
                    break
                }
                if next.writer != nil || !next.isBlank && !next.isFamiliar {
                    let isAnothers = previous.map { next.writer == nil || $0.writer != next.writer } ?? false
                    if next.rank == rank, isAnothers { break }
                    previous = next
                }
                choices.append(side == 0 ? (runs[0].startIndex, nil) : (nil, runs[1].startIndex))
                runs[side].removeFirst()
            }
        }
        return choices + runs[0].indices.map { ($0, nil) } + runs[1].indices.map { (nil, $0) }
    }
}

import Basics

/// A line of some version.
struct Line {
    /// Its number in a `LineTable`: equal for equal text.
    var number: Int
    /// From its first byte to its newline, in the weave.
    var places: Range<Int> = 0..<0
    /// Whether it is one of several versions of a place that a merge kept.
    var isRival: Bool = false

    /// Whether a merge wrote some of it, so that an equal line elsewhere may be a copy and not another author's.
    var isDerived: Bool = false

    /// Equal for one and the same line in two versions.
    var identity: Int { places.upperBound &<< 28 | number }

    var asRival: Line { Line(number: number, places: places, isRival: true, isDerived: true) }
}

extension LineTable {
    func lines(of text: Bytes) -> [Line] {
        let ended = text.isEmpty || text.last == newline ? text : text + [newline]
        return ended.lineRanges(in: ended.indices).map { Line(number: number(ended, $0)) }
    }

    func flagRivals(in lines: inout [Line], by marks: [ConflictMark]) {
        for (place, _) in ConflictMark.places(of: marks, in: text(of: lines)) {
            for index in place { lines[index].isRival = true }
        }
    }

    func text(of lines: some Sequence<Line>) -> Bytes {
        text(of: lines.lazy.map(\.number))
    }
}

extension Weave {
    /// The lines of a version's raw merge. `floor` is critical in it.
    func lines(at version: [Node], after floor: Node, in history: History, table: LineTable) -> [Line] {
        var lines: [Line] = []
        var (pending, firstPlace, isDerived) = (Bytes(), 0, false)
        forEachStrand(seenBy: history.graph.holders([version], after: base)) { strand in
            guard strand.survives else { return true }
            let (text, range) = locate(strand.bytes, in: history)
            let inserter = inserter(of: strand)
            // The changes up to the base may or may not be in a weave, so only those after `floor` count.
            let isRepaired = inserter > floor && history.entries[inserter].kind == .repair
            let shift = strand.place - range.lowerBound
            var start = range.lowerBound
            while start < range.upperBound {
                if pending.isEmpty { (firstPlace, isDerived) = (start + shift, false) }
                isDerived = isDerived || isRepaired
                guard let end = text.first(newline, in: start..<range.upperBound) else {
                    pending.append(start..<range.upperBound, of: text)
                    break
                }
                if !pending.isEmpty { pending.append(start..<end + 1, of: text) }
                let number =
                    pending.isEmpty
                    ? table.number(text, start..<end + 1) : table.number(pending, pending.indices)
                lines.append(Line(number: number, places: firstPlace..<end + 1 + shift, isDerived: isDerived))
                pending.removeAll(keepingCapacity: true)
                start = end + 1
            }
            return true
        }
        return lines
            + table.lines(of: pending).map {
                Line(number: $0.number, places: firstPlace..<max(firstPlace, 1 << 34))
            }
    }
}

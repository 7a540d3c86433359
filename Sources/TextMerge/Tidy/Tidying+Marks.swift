import Basics

extension Tidying {
    private typealias Touch = (places: Range<Int>, node: Node, isDeletion: Bool)

    func fingerprints(of run: ArraySlice<Line>) -> [UInt64] {
        let text = table.text(of: run)
        return text.lineRanges(in: text.indices).map { text.fingerprint($0) }
    }

    func isMarked(_ fingerprints: [UInt64]) -> Bool {
        oldMarks.contains { $0.mark.lines == fingerprints }
    }

    /// A mark for each run of rivals that no earlier repair has marked.
    func newMarks(in lines: [Line], heads: [Node]) -> [ConflictMark] {
        let runs = lines.split { !$0.isRival }.filter { $0.count > 1 && !isMarked(fingerprints(of: $0)) }
        guard !runs.isEmpty else { return [] }
        let touches = unsharedTouches(heads)
        // Of the ids in old marks only ancestors count, as any others are known on some machines and not on all.
        let holders = history.graph.holders([heads], after: EventGraph.origin)
        return runs.map { run in
            let fingerprints = fingerprints(of: run)
            let present = Set(fingerprints)

            let earlier = oldMarks.filter { $0.mark.lines.contains(where: present.contains) }
                .flatMap { $0.mark.changes.heads.compactMap(history.node) }.filter { holders[$0] != 0 }
            return ConflictMark(
                lines: fingerprints,
                changes: onePerAuthor(earlier + run.flatMap { editors(of: $0, in: touches) }))
        }
    }

    private func editors(of line: Line, in touches: [Touch]) -> [Node] {
        touches[touches.partition { $0.places.upperBound >= line.places.lowerBound }...]
            .prefix { $0.places.lowerBound < line.places.upperBound }
            .filter { $0.places.upperBound > line.places.lowerBound || $0.isDeletion }.map(\.node)
    }

    private func onePerAuthor(_ nodes: [Node]) -> Version {
        var lowest: [Bytes: ChangeID] = [:]
        for node in Set(nodes) {
            let entry = history.entries[node]
            // A root's author may yet change, so each root counts as an author of its own.
            let key = entry.kind == .root ? [0] + entry.id.raw.bytes : [1] + entry.author
            lowest[key] = min(entry.id, lowest[key] ?? entry.id)
        }
        return Version(Array(lowest.values))
    }

    /// In weave order, the insertions and deletions by authors that some of the heads lack.
    private func unsharedTouches(_ heads: [Node]) -> [Touch] {
        let ordered = heads.sorted { history.entries[$0].id < history.entries[$1].id }
        let holders = history.graph.holders(
            ordered.prefix(63).map { [$0] } + (heads.count > 63 ? [Array(ordered[63...])] : []),
            after: weave.base)
        var touches: [Touch] = []
        weave.forEachStrand(seenBy: holders) { strand in
            guard strand.knownBy != holders.all else { return true }
            let inserter = weave.inserter(of: strand)
            for node in weave.deleters(of: strand) + [inserter]
            where holders[node] != 0 && holders[node] != holders.all && history.entries[node].kind != .repair
            {
                touches.append((strand.place..<strand.place + strand.bytes.count, node, node != inserter))
            }
            return true
        }
        return touches
    }
}

extension Array {
    /// The index of the first element that satisfies `isPast`, which all later ones must satisfy too.
    fileprivate func partition(where isPast: (Element) -> Bool) -> Int {
        var (low, high) = (0, count)
        while low < high {
            let middle = (low + high) / 2
            if isPast(self[middle]) { high = middle } else { low = middle + 1 }
        }
        return low
    }
}

import Basics

/// A record as some versions see it. The masks have one bit for each version.
struct Strand {
    /// Offsets as in `Record.start`.
    let bytes: Range<Int>
    /// The offset of its first byte in the whole weave. Only the order of places means anything.
    let place: Int
    let record: Int
    /// The versions that show it.
    let shownBy: UInt64
    /// The versions that know of its insertion and of all its deletions.
    let knownBy: UInt64
    /// Whether none of the versions has deleted it.
    let survives: Bool
}

/// Reading needs `baseText`.
extension Weave {
    /// Where the bytes of a record are kept.
    func locate(_ bytes: Range<Int>, in history: History) -> (text: Bytes, range: Range<Int>) {
        guard bytes.lowerBound < 0 else { return (history.inserted, bytes) }
        let text = baseText!
        return (text, bytes.lowerBound + text.count..<bytes.upperBound + text.count)
    }

    /// The text of the prepared version.
    func text(in history: History) -> Bytes {
        var text = Bytes()
        text.reserveCapacity(tree.visibleLength)
        var cursor = RecordTree.start
        while let number = tree.next(&cursor) {
            let record = tree.records[number]
            guard record.state == 1 else { continue }
            let (source, range) = locate(record.start..<record.start + record.length, in: history)
            text.append(range, of: source)
        }
        return text
    }

    /// Visits, in order, the records that at least one of the versions has, until `visit` returns false.
    func forEachStrand(seenBy holders: Holders, visit: (Strand) -> Bool) {
        var (cursor, place) = (RecordTree.start, 0)
        while let number = tree.next(&cursor) {
            let record = tree.records[number]
            defer { place += record.length }
            let insertedBy = holders[record.node]
            if insertedBy == 0 { continue }
            var (deletedBy, knownBy, link) = (UInt64(0), insertedBy, record.deleters)
            while link != RecordTree.none {
                let mask = holders[deleters[Int(link)].node]
                deletedBy |= mask
                if mask != 0 { knownBy &= mask }
                link = deleters[Int(link)].next
            }
            let strand = Strand(
                bytes: record.start..<record.start + record.length, place: place, record: number,
                shownBy: insertedBy & ~deletedBy, knownBy: knownBy, survives: deletedBy == 0)
            guard visit(strand) else { return }
        }
    }

    func inserter(of strand: Strand) -> Node { tree.records[strand.record].node }

    /// All the changes in the weave that deleted the strand.
    func deleters(of strand: Strand) -> [Node] {
        var nodes: [Node] = []
        var link = tree.records[strand.record].deleters
        while link != RecordTree.none {
            nodes.append(deleters[Int(link)].node)
            link = deleters[Int(link)].next
        }
        return nodes
    }
}

import Basics

/// A place where edits collided, so that each author's version of the lines was kept.
public struct Conflict: Equatable, Sendable {
    /// Lines of the current content, counted from 0.
    public let lines: Range<Int>
    /// In ascending order.
    public let authors: [[UInt8]]
}

extension Document {
    /// The places where several versions were kept, in order. Each is listed until one of its lines is edited.
    public var conflicts: [Conflict] {
        let history = history
        guard history.graph.heads.count > 1 || !history.marks.isEmpty else { return [] }
        let current = replica.tidied(at: history.graph.heads)
        let marks = Dictionary(grouping: history.marks.values.joined() + current.marks) { $0.lines[0] }
        guard !marks.isEmpty else { return [] }
        let lines = current.text.lineRanges(in: current.text.indices).map { current.text.fingerprint($0) }
        var found: [(lines: Range<Int>, authors: Set<Bytes>)] = []
        for start in lines.indices {
            for mark in marks[lines[start]] ?? [] where lines[start...].starts(with: mark.lines) {
                let authors = Set(
                    mark.changes.heads.compactMap(history.node).map { history.entries[$0].author })
                let end = start + mark.lines.count
                if let last = found.last, last.lines.upperBound > start {
                    found[found.count - 1] = (
                        last.lines.lowerBound..<max(end, last.lines.upperBound), last.authors.union(authors)
                    )
                } else {
                    found.append((start..<end, authors))
                }
            }
        }
        return found.map {
            Conflict(lines: $0.lines, authors: $0.authors.sorted { $0.lexicographicallyPrecedes($1) })
        }
    }
}

import Basics

/// A place where edits collided, so that each author's version of the lines was kept.
public struct Conflict: Equatable, Sendable {
    /// Lines of the current content, counted from 0.
    public let lines: Range<Int>
    /// In ascending order.
    public let authors: [[UInt8]]
}

extension Document {
    /// Those of all repairs, and those of the current merge.
    var marks: [ConflictMark] {
        history.marks.values.joined() + storage.replica.tidied(at: history.graph.heads).marks
    }

    /// The places where several versions were kept, in order. Each is listed until one of its lines is edited.
    public var conflicts: [Conflict] {
        let history = history
        guard history.graph.heads.count > 1 || !history.marks.isEmpty else { return [] }
        let text = storage.replica.tidied(at: history.graph.heads).text
        var found: [(lines: Range<Int>, authors: Set<Bytes>)] = []
        for (lines, mark) in ConflictMark.places(of: marks, in: text) {
            let authors = Set(mark.changes.heads.compactMap(history.node).map { history.entries[$0].author })
            if let last = found.last, last.lines.overlaps(lines) {
                let end = max(lines.upperBound, last.lines.upperBound)
                found[found.count - 1] = (last.lines.lowerBound..<end, last.authors.union(authors))
            } else {
                found.append((lines, authors))
            }
        }
        return found.map {
            Conflict(lines: $0.lines, authors: $0.authors.sorted { $0.lexicographicallyPrecedes($1) })
        }
    }
}

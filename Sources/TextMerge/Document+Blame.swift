import Basics

/// A line of the current content and the save that last edited it.
public struct BlamedLine: Equatable, Sendable {
    /// UTF-8, without the line ending.
    public let text: [UInt8]
    /// Never a repair. Of a burst of keystrokes, the last.
    public let change: ChangeID
}

extension Document {
    /// Every line of the current content, in order.
    /// - Complexity: O(n log n) in the edits of the whole history.
    public func blame() -> [BlamedLine] {
        var repaired = self
        if let repair = storage.replica.repair(at: history.graph.heads) { _ = try? repaired.apply(repair) }
        var blame = Blame(repaired.history)
        return blame.lines(at: blame.history.graph.heads).map { line in
            let text = line.text.last == carriageReturn ? Bytes(line.text.dropLast()) : line.text
            let author = blame.author(of: line)
            return BlamedLine(text: text, change: blame.history.entries[blame.history.endOfBurst(author)].id)
        }
    }
}

private struct Blame {
    struct TouchedLine {
        var text: Bytes = []
        /// The last change that touched the line, and the last that is no repair.
        var latest: Node?
        var latestSave: Node?
    }

    let history: History
    private let weave: Weave
    private var linesByText: [Node: [Bytes: TouchedLine]] = [:]

    init(_ history: History) {
        self.history = history
        weave = Weave(holding: history.graph.heads, from: EventGraph.origin, in: history)
    }

    func lines(at version: [Node]) -> [TouchedLine] {
        let holders = history.graph.holders([version], after: EventGraph.origin)
        var (lines, line) = ([TouchedLine](), TouchedLine())
        // Deletions since the last byte shown. Those up to a deleted newline took other lines away.
        var deletions: [Node] = []
        weave.forEachStrand(seenBy: holders) { strand in
            let text = history.inserted
            guard strand.survives else {
                if text.first(newline, in: strand.bytes) != nil { deletions = [] }
                if text[strand.bytes.upperBound - 1] != newline {
                    deletions += weave.deleters(of: strand).filter {
                        holders[$0] != 0 && history.entries[$0].kind != .repair
                    }
                }
                return true
            }
            for node in deletions { touch(&line, by: node) }
            deletions = []
            for part in text.lineRanges(in: strand.bytes) {
                touch(&line, by: weave.inserter(of: strand))
                let endsLine = text[part.upperBound - 1] == newline
                line.text.append(endsLine ? part.dropLast() : part, of: text)
                if endsLine {
                    lines.append(line)
                    line = TouchedLine()
                }
            }
            return true
        }
        return line.text.isEmpty ? lines : lines + [line]
    }

    /// Follows a line that a repair wrote back to the parent that had it.
    mutating func author(of start: TouchedLine) -> Node {
        var line = start
        while let repair = line.latest, history.entries[repair].kind == .repair {
            let sources = history.graph.parents(of: repair).compactMap { source(line.text, at: $0) }
            guard let source = sources.min(by: { history.precedes($0.latest!, $1.latest!) }) else {
                return line.latestSave ?? history.nearestSave(upTo: repair)
            }
            line = source
        }
        return line.latest!
    }

    private mutating func source(_ text: Bytes, at node: Node) -> TouchedLine? {
        if linesByText[node] == nil {
            if linesByText.count == 64 { linesByText = [:] }
            linesByText[node] = Dictionary(lines(at: [node]).map { ($0.text, $0) }) { first, _ in first }
        }
        return linesByText[node]?[text]
    }

    private func touch(_ line: inout TouchedLine, by node: Node) {
        if line.latest.map({ history.precedes($0, node) }) ?? true { line.latest = node }
        if history.entries[node].kind != .repair, line.latestSave.map({ history.precedes($0, node) }) ?? true
        {
            line.latestSave = node
        }
    }
}

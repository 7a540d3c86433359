import Basics

extension Document {
    /// The current content with one change taken back, or the burst up to it if it was typed live. Later edits stay, also where they touch the same words.
    ///
    /// The document is not altered: save the result to make it so.
    public func content(undoing id: ChangeID) throws -> [UInt8] {
        let history = history
        let node = try history.nodes(of: Version([id]))[0]
        let parents = try heads(of: origin(of: history.change(history.entries[node].burst ?? node)))
        let table = LineTable()
        let former = history.entries[node].burst.map { _ in text(withoutBurstUpTo: node) }
        var lines = [[node], history.graph.heads].map { table.lines(of: storage.replica.tidied(at: $0).text) }
        lines.append(table.lines(of: former ?? storage.replica.tidied(at: parents).text))
        table.flagRivals(in: &lines[1], by: marks)
        for standing in standingDisputes where standing.dispute.rivals != nil {
            for line in standing.lines { lines[1][line].isRival = true }
        }
        let undone = LineMerge.merge(base: lines[0], lines[1], lines[2], table: table, leftPrevails: true)

        let after = history.entries[node].clock.format
        let before = history.clock(at: parents)?.format ?? after
        var format = history.clock(at: history.graph.heads)?.format ?? after
        if format.encoding == after.encoding { format.encoding = before.encoding }
        if format.usesCRLF == after.usesCRLF { format.usesCRLF = before.usesCRLF }
        if format.hasFinalNewline == after.hasFinalNewline { format.hasFinalNewline = before.hasFinalNewline }
        return format.file(of: table.text(of: undone))
    }
}

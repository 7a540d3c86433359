import Basics

/// List numbers and table padding follow from the rows around them, so they are set once those are known.
extension BlockMerge {
    private struct List {
        let rank: Int16
        var rows: [Int] = []
        var hasRowOf: Sides<Bool> = Sides(false, false)
    }

    /// Numbers each list in sequence, if it is in sequence on both sides.
    mutating func renumberLists() {
        guard !sides.left.text.ordinals.isEmpty || !sides.right.text.ordinals.isEmpty else { return }
        var open: [List] = []
        for index in rows.indices {
            let (line, ordinals) = (line(of: rows[index]), ordinals(of: rows[index]))
            guard line.kind != .blank else { continue }
            while let list = open.last, list.rank >= line.rank {
                let restarts = ordinals.allSatisfy {
                    $0.ordinal.first == rows[index].lines[$0.side] && list.hasRowOf[$0.side]
                }
                guard list.rank > line.rank || restarts else { break }
                renumber(open.removeLast().rows)
            }
            guard !ordinals.isEmpty else { continue }
            if open.last?.rank != line.rank { open.append(List(rank: line.rank)) }
            open[open.count - 1].rows.append(index)
            for (side, _) in ordinals { open[open.count - 1].hasRowOf[side] = true }
        }
        for list in open { renumber(list.rows) }
    }

    private func ordinals(of row: Row) -> [(side: Int, ordinal: Outline.Ordinal)] {
        (0..<2).compactMap { side in
            row.lines[side].flatMap { sides[side].text.ordinals[$0] }.map { (side, $0) }
        }
    }

    private mutating func renumber(_ list: [Int]) {
        let all = list.flatMap { ordinals(of: rows[$0]) }
        let lineCount = list.reduce(0) { count, row in count + (0..<2).count { rows[row].lines[$0] != nil } }
        guard all.count == lineCount,
            !all.contains(where: { sides[$0.side].text.irregularLists.contains($0.ordinal.first) })
        else {
            return
        }
        var number = sides[all[0].side].text.ordinals[all[0].ordinal.first]!.value
        for index in list {
            if index != list[0], !rows[index].startsRival { number += 1 }
            let source = Draft(rows[index].bytes, of: draft(of: rows[index]))
            let bytes = source.bytes.indices
            let digits = source.bytes[source.bytes.trimmed(bytes)].prefix(while: \.isDigit)
            let wanted = Bytes(String(number))
            guard let end = source.bytes[digits.endIndex..<bytes.upperBound].first,
                end.is(".") || end.is(")"), !digits.isEmpty,
                !digits.drop(while: { $0.is("0") }).elementsEqual(wanted.drop { $0.is("0") })
            else { continue }
            var line = Draft(bytes.lowerBound..<digits.startIndex, of: source)
            line.append(wanted)
            line.append(digits.endIndex..<bytes.upperBound, of: source)
            rewrite(index, as: line)
        }
    }

    /// Lines up the bars of each table, if they line up on both sides.
    mutating func padTables() {
        guard !sides.left.text.tables.isEmpty, !sides.right.text.tables.isEmpty else { return }
        let aligned = Sides { side in
            let text = sides[side].text
            return Set(
                text.tables.filter { Self.lineUp($0.map { Self.widths(text.range($0), in: text.bytes) }) }
                    .joined())
        }
        for table in rows.indices.split(whereSeparator: { line(of: rows[$0]).kind != .row }) {
            let widths = table.map { Self.widths(rows[$0].bytes, in: draft(of: rows[$0]).bytes) }
            guard !Self.lineUp(widths), widths.allSatisfy({ $0.count == widths[0].count }),
                table.allSatisfy({ row in
                    (0..<2).allSatisfy { rows[row].lines[$0].map(aligned[$0].contains) ?? true }
                })
            else { continue }
            let widest = widths.reduce(widths[0]) { zip($0, $1).map(max) }
            // One very wide cell must not multiply the size of a long table.
            guard widest.reduce(0, +) * table.count <= 8 * widths.joined().reduce(8192, +) else { continue }
            let rule = rows[table.dropFirst().first!]
            let isFlushRight = TableRow(rule.bytes, in: draft(of: rule).bytes).cells.map { cell in
                let marks = draft(of: rule).bytes[draft(of: rule).bytes.trimmed(cell)]
                return marks.last?.is(":") == true && marks.first?.is("-") == true
            }
            for (index, own) in zip(table, widths) where own != widest {
                rewrite(
                    index, as: padded(rows[index], by: zip(widest, own).map(-), isFlushRight: isFlushRight))
            }
        }
    }

    private func padded(_ row: Row, by amounts: [Int], isFlushRight: [Bool]) -> Draft {
        let source = draft(of: row)
        let parts = TableRow(row.bytes, in: source.bytes)
        let cells = parts.cells.enumerated().map { column, cell in
            let split =
                parts.isRule
                ? source.bytes.first(0x2D, in: cell)!
                : isFlushRight[column] ? cell.lowerBound : cell.upperBound
            var draft = Draft(cell.lowerBound..<split, of: source)
            draft.append(Bytes(repeating: parts.isRule ? 0x2D : 0x20, count: amounts[column]))
            draft.append(split..<cell.upperBound, of: source)
            return draft
        }
        return parts.rebuilt(with: cells, in: source)
    }

    /// A last cell with no bar after it needs no padding, and counts as 0.
    private static func widths(_ row: Range<Int>, in text: Bytes) -> [Int] {
        let parts = TableRow(row, in: text)
        let isOpen = text.first(TableRow.bar, in: parts.closing) == nil
        return parts.cells.dropLast().map(text.width) + [isOpen ? 0 : text.width(of: parts.cells.last!)]
    }

    private static func lineUp(_ widths: [[Int]]) -> Bool { widths.allSatisfy { $0 == widths[0] } }
}

import Basics

/// Gives a table the same columns in all three versions before their rows are merged, so that a column added on
/// one side and a row or a cell edited on the other do not clash. Columns are keyed by their headers.
enum TableColumns {
    /// Bounds the search for a table's other versions.
    private static let maximumPairs: Int = 10_000

    private struct Table {
        let lines: Range<Int>
        let rows: [TableRow]
        var names: [Int]

        init(_ lines: Range<Int>, in text: Outline) {
            self.lines = lines
            rows = lines.map { TableRow(text.range($0), in: text.bytes) }
            names = rows[0].cellKeys.numberingRepeats
        }

        var isEven: Bool { rows.allSatisfy { $0.cells.count == names.count } }

        func values(in column: Int) -> Set<Int> { Set(rows.map { $0.cellKeys[column] }) }
    }

    /// For each column of the result: where this version has it, or else its header.
    private typealias Plan = (table: Table, columns: [(own: Int?, header: Bytes)])

    static func unify(_ base: inout Outline, _ texts: inout Sides<Outline>, witness: Witness) {
        func headers(_ text: Outline) -> [Int] { text.tables.map { text[$0.lowerBound].key } }
        guard !base.tables.isEmpty,
            headers(base) != headers(texts.left) || headers(base) != headers(texts.right),
            base.tables.count * max(texts.left.tables.count, texts.right.tables.count) <= maximumPairs
        else { return }
        let originals = base.tables.map { Table($0, in: base) }
        let found = Sides { side in
            counterparts(of: originals, among: texts[side].tables.map { Table($0, in: texts[side]) })
        }
        var plans: (base: [Plan], sides: Sides<[Plan]>) = ([], Sides([], []))
        for (index, original) in originals.enumerated() {
            guard let left = found.left[index], let right = found.right[index], original.isEven, left.isEven,
                right.isEven,
                left.names != original.names || right.names != original.names,
                !base.hasKeys(original.lines, of: texts.left, left.lines),
                !base.hasKeys(original.lines, of: texts.right, right.lines)
            else { continue }
            let tables = Sides(left, right)
            let slots = Arrangement(base: original.names, Sides(left.names, right.names)) {
                witness.addition(tables[$0].rows[0].cells[$1], of: texts[$0].draft)
            }.slots.filter { slot in
                // A deleted column stays if the other side wrote in it.
                guard let column = slot.base, slot.sides.left == nil || slot.sides.right == nil else {
                    return true
                }
                let side = slot.sides.left == nil ? 1 : 0
                return !tables[side].values(in: slot.sides[side]!).isSubset(
                    of: original.values(in: column).union([Bytes().key(0..<0)]))
            }
            let rowCount = original.rows.count + left.rows.count + right.rows.count
            let cellCount = [original, left, right].reduce(0) { $0 + $1.rows.count * $1.names.count }
            // Very many new columns must not multiply the size of a long table.
            guard slots.count > 1, slots.count * rowCount <= 8 * cellCount else { continue }
            let names = slots.map {
                Bytes(texts[$0.placedBy].bytes[tables[$0.placedBy].rows[0].cells[$0.sides[$0.placedBy]!]])
            }
            plans.base.append((original, zip(slots, names).map { ($0.base, $1) }))
            for side in 0..<2 {
                plans.sides[side].append((tables[side], zip(slots, names).map { ($0.sides[side], $1) }))
            }
        }
        guard !plans.base.isEmpty else { return }
        base = reshaped(base, by: plans.base)
        for side in 0..<2 { texts[side] = reshaped(texts[side], by: plans.sides[side]) }
    }

    /// Pairs tables that share at least half their headers, in order. A renamed column keeps its old key.
    private static func counterparts(of originals: [Table], among tables: [Table]) -> [Table?] {
        var rest = tables[...]
        return originals.map { original in
            let known = Set(original.names)
            func likeness(_ table: Table) -> Int {
                Set(table.rows.map { $0.cellKeys[0] }).intersection(original.values(in: 0)).count
            }
            let fitting = rest.indices.filter {
                2 * rest[$0].names.count(where: known.contains) >= known.count
            }
            guard
                let index = originals.count == tables.count
                    ? fitting.first : fitting.prefix(8).max(by: { likeness(rest[$0]) < likeness(rest[$1]) })
            else { return nil }
            var table = rest[index]
            rest = rest[(index + 1)...]
            let kept = Set(table.names)
            for hunk in SequenceDiff.hunks(original.names, table.names, anchored: true)
            where hunk.old.count == hunk.new.count {
                for (old, new) in zip(hunk.old, hunk.new)
                where !kept.contains(original.names[old]) && !known.contains(table.names[new]) {
                    table.names[new] = original.names[old]
                }
            }
            return table
        }
    }

    private static func reshaped(_ text: Outline, by plans: [Plan]) -> Outline {
        var (draft, next) = (Draft(), 0)
        for (table, columns) in plans {
            draft.append(text.range(next..<table.lines.lowerBound), of: text.draft)
            for (index, row) in table.rows.enumerated() {
                let cells = columns.map { own, header in
                    if let own { return Draft(row.cells[own], of: text.draft) }
                    let width = header.width(of: header.indices)
                    return Draft(
                        index == 0
                            ? header
                            : index == 1
                                ? [0x20] + Bytes(repeating: 0x2D, count: max(1, width - 2)) + [0x20]
                                : Bytes(repeating: 0x20, count: min(width, 40)))
                }
                draft.append(row.rebuilt(with: cells, in: text.draft))
            }
            next = table.lines.upperBound
        }
        draft.append(text.range(next..<text.count), of: text.draft)
        return Outline(draft)
    }
}

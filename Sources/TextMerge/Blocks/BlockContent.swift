import Basics

/// The three versions of one block of lines, and their merge.
struct BlockContent {
    let base: Outline
    let old: Range<Int>
    let texts: Sides<Outline>
    let new: Sides<Range<Int>>
    let witness: Witness

    /// The side whose version has all that the other did to the block, if there is one.
    var prevailingSide: Int? {
        let bytes = Sides { texts[$0].range(new[$0]) }
        if texts.left.draft.matches(bytes.left, texts.right.draft, bytes.right) {
            return texts.left.draft.place(at: bytes.left.lowerBound)
                <= texts.right.draft.place(at: bytes.right.lowerBound) ? 0 : 1
        }
        for side in 0..<2 where base.draft.matches(base.range(old), texts[side].draft, bytes[side]) {
            return 1 - side
        }
        for side in 0..<2 where base.hasKeys(old, of: texts[side], new[side]) { return 1 - side }
        if texts.left.hasKeys(new.left, of: texts.right, new.right) { return 0 }
        for side in 0..<2 where new[side].count > new[1 - side].count {
            // One wrote the same lines as the other, and more.
            let keys = Sides { side in new[side].map { texts[side][$0].key } }
            if !keys[side].occurrences(of: keys[1 - side]).isEmpty,
                Set(keys[side]).subtracting(keys[1 - side]).isDisjoint(
                    with: old.filter(base.hasWords).map { base[$0].key })
            {
                return side
            }
        }
        return nil
    }

    var merged: PhraseMerge.Outcome {
        let (drafts, lines) = (Sides { texts[$0].draft }, Sides { new[$0].lowerBound })
        if old.count == 1, new.left.count == 1, new.right.count == 1 {
            if base[old.lowerBound].kind == .row, texts.left[lines.left].kind == .row,
                texts.right[lines.right].kind == .row,
                let outcome = mergedCells
            {
                return outcome
            }
            if let number = base.ordinals[old.lowerBound], let left = texts.left.ordinals[lines.left],
                let right = texts.right.ordinals[lines.right]
            {
                return merged(
                    after: number.digits.upperBound, Sides(left.digits.upperBound, right.digits.upperBound))
            }
        }
        return PhraseMerge.merge(
            base.draft, base.range(old), drafts, Sides { texts[$0].range(new[$0]) }, witness: witness)
    }

    /// Merges what follows an item's number, and takes the number from a side that changed it.
    private func merged(after start: Int, _ starts: Sides<Int>) -> PhraseMerge.Outcome {
        let outcome = PhraseMerge.merge(
            base.draft, start..<base.range(old).upperBound, Sides { texts[$0].draft },
            Sides { starts[$0]..<texts[$0].range(new[$0]).upperBound },
            witness: witness)
        guard case .merged(let rest) = outcome else { return outcome }
        let numbers = Sides { texts[$0].range(new[$0]).lowerBound..<starts[$0] }
        let side =
            base.draft.matches(base.range(old).lowerBound..<start, texts.left.draft, numbers.left) ? 1 : 0
        var line = Draft(numbers[side], of: texts[side].draft)
        line.append(rest)
        return .merged(line)
    }

    /// Nil unless the three rows have the same number of cells.
    private var mergedCells: PhraseMerge.Outcome? {
        let (before, after) = (
            TableRow(base.range(old), in: base.bytes),
            Sides { TableRow(texts[$0].range(new[$0]), in: texts[$0].bytes) }
        )
        guard before.cells.count == after.left.cells.count, before.cells.count == after.right.cells.count
        else { return nil }
        var cells: [Draft] = []
        for (index, key) in before.cellKeys.enumerated() {
            let (keys, own) = (Sides { after[$0].cellKeys[index] }, Sides { after[$0].cells[index] })
            if keys.left == key || keys.right == key || keys.left == keys.right {
                let side = keys.left == key ? 1 : 0
                cells.append(Draft(own[side], of: texts[side].draft))
                continue
            }
            let (original, contents) = (
                base.bytes.trimmed(before.cells[index]), Sides { texts[$0].bytes.trimmed(own[$0]) }
            )
            guard !original.isEmpty, !contents.left.isEmpty, !contents.right.isEmpty else {
                return .clash(.overlap)
            }
            let outcome = PhraseMerge.merge(
                base.draft, original, Sides { texts[$0].draft }, contents, witness: witness)
            guard case .merged(let words) = outcome else { return outcome }
            var cell = Draft(own.left.lowerBound..<contents.left.lowerBound, of: texts.left.draft)
            cell.append(words)
            cell.append((contents.left.upperBound..<own.left.upperBound).prefix(1), of: texts.left.draft)
            cells.append(cell)
        }
        return .merged(after.left.rebuilt(with: cells, in: texts.left.draft))
    }
}

extension Outline {
    /// Whether the lines are the same but for padding and numbering.
    func hasKeys(_ own: Range<Int>, of other: Outline, _ theirs: Range<Int>) -> Bool {
        own.count == theirs.count && zip(own, theirs).allSatisfy { self[$0].key == other[$1].key }
    }
}

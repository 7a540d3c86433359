import Basics

/// The three-way merge of lines.
///
/// The blocks are arranged, and each becomes *rows* of the result. A row knows which line of each side it stands
/// for, so that disputes, list numbers and table padding can be worked out once all rows are there.
struct BlockMerge {
    struct Row {
        /// The side whose bytes it has, or nil if they are in `written`.
        var side: Int?
        var bytes: Range<Int>
        var lines: Sides<Int?>
        /// Whether it starts a second or later version of the rows before it.
        var startsRival: Bool = false
    }

    /// Rows that are versions of one place.
    struct Contest {
        var reason: Conflict.Reason
        var versions: [(rows: [Int], editors: [ChangeID])]
    }

    /// Rows that stand as one side has them, though the other wanted otherwise.
    struct Guess {
        let reason: Conflict.Reason
        var rows: Range<Int>
        var choices: [Dispute.Choice]
        var otherRow: Int?
    }

    let base: Outline
    let sides: Sides<BlockSide>
    let witness: Witness
    private let ends: [Int]
    var rows: [Row] = []
    /// The bytes of the rows that neither side has as they are.
    var written: Draft
    var contests: [Contest] = []
    var guesses: [Guess] = []
    /// Clashes in a row, which wait so that each side's version stays in one piece.
    private var clashes: (reason: Conflict.Reason, slots: [Arrangement.Slot]) = (.overlap, [])

    static func merge(base: Draft?, _ drafts: Sides<Draft>, open: ThreeWayMerge.Disputes, witness: Witness)
        -> Passage
    {
        var texts = Sides { Outline(drafts[$0]) }
        var base = Outline(base ?? Outline.sharedLines(of: texts))
        TableColumns.unify(&base, &texts, witness: witness)
        var merge = BlockMerge(base: base, texts, witness: witness)
        merge.makeRows(settling: open.base)
        merge.carry(open.sides)
        merge.joinContests()
        merge.renumberLists()
        merge.padTables()
        return merge.passage
    }

    private init(base: Outline, _ texts: Sides<Outline>, witness: Witness) {
        (self.base, self.witness) = (base, witness)
        (sides, ends) = BlockSide.both(base: base, texts)
        written = Draft(keepsOrigins: !witness.isFinal)
    }

    func draft(of row: Row) -> Draft { row.side.map { sides[$0].text.draft } ?? written }

    /// A side's reading of the row, for its kind and rank.
    func line(of row: Row) -> Outline.Line {
        let side = row.side ?? (row.lines.left == nil ? 1 : 0)
        return sides[side].text[row.lines[side]!]
    }

    mutating func rewrite(_ row: Int, as draft: Draft) {
        (rows[row].side, rows[row].bytes) = (nil, written.count..<written.count + draft.count)
        written.append(draft)
    }

    private mutating func makeRows(settling disputes: [Dispute]) {
        let chosen = chosenRivals(of: disputes)
        let rescues = Sides { side in
            var added: Set<Int>?
            return Rescue(sides[side], from: sides[1 - side]) { block in
                if let key = sides[side].items[block].base {
                    return chosen[key] == nil && isEdited(key, side: side, block: block)
                }
                if added == nil { added = sides[1 - side].addedKeys }
                return !added!.contains(sides[side].text[sides[side].lines(block).lowerBound].key)
            }
        }
        func survivor(_ key: Int) -> Int? {
            let side = sides.left.block(keyed: key) == nil ? 1 : 0
            let (block, text) = (sides[side].block(keyed: key)!, sides[side].text)
            guard
                chosen[key] != nil || rescues[side].blocks.contains(block)
                    || rescues[side].margins.contains(block)
            else { return nil }
            return text.draft.place(at: text.range(sides[side].lines(block)).lowerBound)
        }
        var known: Set<Int>?
        let arrangement = Arrangement(baseCount: base.count, Sides { sides[$0].items }, survivor: survivor) {
            side, block in
            var addition = addition(side: side, block: block)
            if known == nil { known = Set(base.lines.lazy.map(\.key)) }
            addition.isFamiliar = known!.contains(addition.key)
            return addition
        }
        let slots = arrangement.slots
        let secondPlaces = Set(arrangement.otherPlaces.values)
        var rowAtSlot: [Int: Int] = [:]
        var choices: [Int: Contest] = [:]
        var margin: Arrangement.Slot?
        rows.reserveCapacity(max(sides.left.text.count, sides.right.text.count))
        for (index, slot) in slots.enumerated() {
            if secondPlaces.contains(index) { rowAtSlot[index] = rows.count }
            let side = slot.sides.left == nil ? 1 : slot.sides.right == nil ? 0 : slot.placedBy
            let (block, isAlone) = (slot.sides[side]!, slot.sides[1 - side] == nil)
            let isRescued = isAlone && rescues[side].blocks.contains(block)
            if isAlone, let key = slot.base, !isRescued, chosen[key] == nil {
                if rescues[side].margins.contains(block) { margin = slot }
                continue
            }
            if let blank = margin, sides[side].kind(block) != .blank,
                rows.last.map({ line(of: $0).kind != .blank }) == true
            {
                keepDeleted(blank)
            }
            margin = nil
            if let key = slot.base, !isAlone {
                let added = combine(slot, key: key)
                if let place = arrangement.otherPlaces[key], !added.isEmpty {
                    noteSecondMove(of: slot, rows: added, beforeSlot: place)
                }
            } else if let dispute = slot.base.flatMap({ chosen[$0] }) {
                let added = take(slot, from: side)
                var contest =
                    choices[dispute]
                    ?? Contest(
                        reason: .overlap,
                        versions: (0..<2).map { ([], witness.latestSaves[$0].map(witness.id)) })
                contest.versions[side].rows += added
                choices[dispute] = contest
            } else if isRescued {
                keepDeleted(slot)
            } else {
                take(slot, from: side)
            }
        }
        flushClashes()
        contests += choices.sorted { $0.key < $1.key }.map(\.value)
        for index in guesses.indices {
            guesses[index].otherRow = guesses[index].otherRow.map { rowAtSlot[$0] ?? rows.count }
        }
    }

    private func addition(side: Int, block: Int) -> Addition {
        let (text, lines, item) = (sides[side].text, sides[side].lines(block), sides[side].items[block])
        var addition = witness.addition(text.range(lines), of: text.draft)
        let line = text[lines.lowerBound]
        (addition.key, addition.isMoved) = (item.base.map { combined(0, $0) } ?? line.key, item.base != nil)
        (addition.rank, addition.isBlank) = (Int(line.rank), line.kind == .blank)
        addition.isNested =
            line.kind != .blank
            && sides[side].parent(block).map {
                sides[side].items[$0].base == nil && sides[side].kind($0) != .heading
            } == true
        return addition
    }

    /// Where the sides settled a dispute for different versions, so that none would be left: the keys of the
    /// blocks that were chosen, each with the first line of its dispute.
    private func chosenRivals(of disputes: [Dispute]) -> [Int: Int] {
        var chosen: [Int: Int] = [:]
        for (lines, dispute) in disputes.isEmpty ? [] : LineIndex(base.bytes).place(disputes)
        where dispute.rivals != nil {
            let kept = Sides { side in lines.filter { sides[side].block(keyed: $0) != nil } }
            guard !kept.left.isEmpty, !kept.right.isEmpty, Set(kept.left).isDisjoint(with: kept.right) else {
                continue
            }
            for key in kept.left + kept.right { chosen[key] = lines.lowerBound }
        }
        return chosen
    }

    /// Spacing, padding and numbering are not edits.
    private func isEdited(_ key: Int, side: Int, block: Int) -> Bool {
        let (text, lines) = (sides[side].text, sides[side].lines(block))
        return !base.hasKeys(key..<ends[key], of: text, lines)
            && !base.bytes[base.range(key..<ends[key])].lazy.filter { $0 > 0x20 }.elementsEqual(
                text.bytes[text.range(lines)].lazy.filter { $0 > 0x20 })
    }

    func editors(of slot: Arrangement.Slot, side: Int) -> [ChangeID] {
        let text = sides[side].text
        return witness.editors(
            side: side, from: (base.draft, slot.base.map { base.range($0..<ends[$0]) } ?? 0..<0),
            to: (text.draft, slot.sides[side].map { text.range(sides[side].lines($0)) } ?? 0..<0))
    }

    /// The lines of each side that a slot's row stands for.
    private func lines(of slot: Arrangement.Slot, row: Int) -> Sides<Int?> {
        Sides { side in
            slot.sides[side].map {
                min(sides[side].lines($0).lowerBound + row, sides[side].lines($0).upperBound - 1)
            }
        }
    }

    @discardableResult private mutating func take(_ slot: Arrangement.Slot, from side: Int) -> Range<Int> {
        flushClashes()
        let start = rows.count
        for (offset, line) in sides[side].lines(slot.sides[side]!).enumerated() {
            rows.append(
                Row(side: side, bytes: sides[side].text.range(line), lines: lines(of: slot, row: offset)))
        }
        return start..<rows.count
    }

    /// Gives the rows, which are none if the block's versions clash.
    private mutating func combine(_ slot: Arrangement.Slot, key: Int) -> Range<Int> {
        let content = BlockContent(
            base: base, old: key..<ends[key], texts: Sides { sides[$0].text },
            new: Sides { sides[$0].lines(slot.sides[$0]!) }, witness: witness)
        if let side = content.prevailingSide { return take(slot, from: side) }
        switch content.merged {
        case .merged(let draft):
            flushClashes()
            let start = rows.count
            for (offset, line) in draft.bytes.lineRanges(in: draft.bytes.indices).enumerated() {
                rows.append(
                    Row(
                        bytes: written.count + line.lowerBound..<written.count + line.upperBound,
                        lines: lines(of: slot, row: offset)))
            }
            written.append(draft)
            return start..<rows.count
        case .clash(let reason):
            if !sides.left.continues(slot.sides.left!) { flushClashes() }
            if clashes.slots.isEmpty { clashes.reason = reason }
            clashes.slots.append(slot)
            return 0..<0
        }
    }

    /// Writes each side's version whole. Their texts order them, alike in every merge that meets the two.
    private mutating func flushClashes() {
        guard !clashes.slots.isEmpty else { return }
        let (reason, slots) = clashes
        clashes.slots = []
        let firsts = Sides {
            sides[$0].text.bytes[sides[$0].text.range(sides[$0].lines(slots[0].sides[$0]!))]
        }
        var contest = Contest(reason: reason, versions: [])
        for side in firsts.right.lexicographicallyPrecedes(firsts.left) ? [1, 0] : [0, 1] {
            let start = rows.count
            for var slot in slots {
                slot.sides[1 - side] = nil
                take(slot, from: side)
            }
            contest.versions.append(
                (Array(start..<rows.count), slots.flatMap { editors(of: $0, side: side) }))
        }
        contests.append(contest)
    }

    private mutating func keepDeleted(_ slot: Arrangement.Slot) {
        let side = slot.sides.left == nil ? 1 : 0
        let added = take(slot, from: side)
        if guesses.last?.reason != .editInDeletedPassage || guesses.last?.rows.upperBound != added.lowerBound
        {
            let choice = Dispute.Choice(editors: [], content: .lines(0..<0))
            guesses.append(Guess(reason: .editInDeletedPassage, rows: added, choices: [choice, choice]))
        }
        let last = guesses.count - 1
        guesses[last].rows = guesses[last].rows.lowerBound..<added.upperBound
        guesses[last].choices[0].content = .lines(0..<guesses[last].rows.count)
        if slot.base.map({ isEdited($0, side: side, block: slot.sides[side]!) }) ?? true
            || guesses[last].choices[0].editors.isEmpty
        {
            guesses[last].choices[0].editors += editors(of: slot, side: side)
        }
        if slot.base != nil { guesses[last].choices[1].editors += editors(of: slot, side: 1 - side) }
    }

    /// `otherRow` holds the slot until all rows are made.
    private mutating func noteSecondMove(
        of slot: Arrangement.Slot, rows added: Range<Int>, beforeSlot place: Int
    ) {
        if let last = guesses.last, last.reason == .movedTwice, last.otherRow == place,
            last.rows.upperBound == added.lowerBound
        {
            guesses[guesses.count - 1].rows = last.rows.lowerBound..<added.upperBound
        } else if line(of: rows[added.lowerBound]).kind != .blank,
            (0..<2).allSatisfy({
                !witness.isRepaired[$0] || addition(side: $0, block: slot.sides[$0]!).writer != nil
            })
        {
            let choices = [slot.placedBy, 1 - slot.placedBy].map {
                Dispute.Choice(editors: editors(of: slot, side: $0), content: .lines(0..<0))
            }
            guesses.append(Guess(reason: .movedTwice, rows: added, choices: choices, otherRow: place))
        }
    }

    private var passage: Passage {
        var (passage, offsets) = (Passage(draft: Draft(keepsOrigins: !witness.isFinal)), [0])
        passage.draft.reserve(rows.reduce(0) { $0 + $1.bytes.count })
        for row in rows {
            passage.draft.append(row.bytes, of: draft(of: row))
            // Only a last line can lack its end, and it may not be the last here.
            if passage.draft.bytes.last != newline { passage.draft.append([newline]) }
            offsets.append(passage.draft.count)
        }
        passage.findings = guesses.map {
            Passage.Finding(
                reason: $0.reason, bytes: offsets[$0.rows.lowerBound]..<offsets[$0.rows.upperBound],
                choices: $0.choices,
                otherPlace: $0.otherRow.map { offsets[$0] })
        }
        return passage
    }
}

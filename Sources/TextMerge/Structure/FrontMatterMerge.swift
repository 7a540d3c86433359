import Basics

/// Merges front matter by key, and the rest of the note apart from it.
struct FrontMatterMerge {
    private typealias Entry = FrontMatter.Entry

    private let base: FrontMatter
    private let sides: Sides<FrontMatter>
    private let open: ThreeWayMerge.Disputes
    private let witness: Witness

    /// Nil if the texts are better merged as plain lines: none has front matter, or a side removed or broke it.
    static func merge(base: Draft?, _ drafts: Sides<Draft>, open: ThreeWayMerge.Disputes, witness: Witness)
        -> Passage?
    {
        let (original, sides) = (FrontMatter(base ?? Draft()), Sides { FrontMatter(drafts[$0]) })
        guard
            original.exists
                ? sides.left.exists && sides.right.exists : sides.left.exists || sides.right.exists
        else { return nil }
        // Fences put around lines that were there already are an edit of those lines.
        if !original.exists,
            let first = original.draft.bytes.first(newline, in: original.draft.bytes.indices),
            (0..<2).contains(where: { side in
                sides[side].entries.contains {
                    drafts[side].matches($0.lines[0], original.draft, 0..<first + 1) && first > 0
                }
            })
        {
            return nil
        }
        let merge = FrontMatterMerge(base: original, sides: sides, open: open, witness: witness)
        let model = sides.left.exists ? sides.left : sides.right
        var passage = Passage(draft: Draft(model.opening, of: model.draft))
        let slots = Arrangement(base: original.keys, Sides { sides[$0].keys }) {
            witness.addition(sides[$0].entries[$1].range, of: drafts[$0])
        }.slots
        // A key that stands twice is an open dispute, or an entry that only lines can follow.
        if [original, sides.left, sides.right].contains(where: \.repeatsKey) {
            passage.append(
                BlockMerge.merge(
                    base: original.inside, Sides { sides[$0].inside }, open: open, witness: witness))
        } else {
            for slot in slots { passage.append(merge.merged(slot)) }
        }
        passage.draft.append(model.closing, of: model.draft)
        passage.append(
            BlockMerge.merge(
                base: base.map { _ in original.body }, Sides { sides[$0].body }, open: open, witness: witness)
        )
        return passage
    }

    private func merged(_ slot: Arrangement.Slot) -> Passage {
        let original = slot.base.map { base.entries[$0] }
        let entries = Sides { side in slot.sides[side].map { sides[side].entries[$0] } }
        let drafts = Sides { side in Draft(entries[side]?.range ?? 0..<0, of: sides[side].draft) }
        let before = Draft(original?.range ?? 0..<0, of: base.draft)
        if drafts.left.bytes == drafts.right.bytes || drafts.right.bytes == before.bytes {
            return Passage(draft: drafts.left)
        }
        if drafts.left.bytes == before.bytes { return Passage(draft: drafts.right) }
        if let left = entries.left, let right = entries.right {
            let both = Sides(left, right)
            if let passage = laterTimestamp(both, drafts) ?? unitedList(original, both) { return passage }
            for side in 0..<2 where both[side].value.isEmpty && both[side].lines.count == 1 && original == nil
            {
                return Passage(draft: drafts[1 - side])
            }
            // Two values for a key that had none are rivals, where two words added to a line would both stay.
            let wasEmpty = original.map { $0.value.isEmpty && $0.lines.count == 1 } ?? true
            if wasEmpty, !left.value.isEmpty || !right.value.isEmpty {
                return rivals(drafts, replacing: before)
            }
        }
        var passage = BlockMerge.merge(
            base: original == nil ? nil : before, drafts, open: open, witness: witness)
        for index in passage.findings.indices
        where passage.findings[index].reason != .editInDeletedPassage
            && passage.findings[index].reason != .movedTwice
        {
            passage.findings[index].reason = .frontMatterValue
        }
        return passage
    }

    private func rivals(_ drafts: Sides<Draft>, replacing before: Draft) -> Passage {
        var (passage, choices, lineCount) = (Passage(), [Dispute.Choice](), 0)
        for side in drafts.right.bytes.lexicographicallyPrecedes(drafts.left.bytes) ? [1, 0] : [0, 1] {
            let (own, start) = (drafts[side], lineCount)
            lineCount += own.bytes.count { $0 == newline }
            let editors = witness.editors(
                side: side, from: (before, before.bytes.indices), to: (own, own.bytes.indices))
            choices.append(Dispute.Choice(editors: editors, content: .lines(start..<lineCount)))
            passage.draft.append(own)
        }
        passage.findings = [
            Passage.Finding(reason: .frontMatterValue, bytes: passage.draft.bytes.indices, choices: choices)
        ]
        return passage
    }

    private func laterTimestamp(_ entries: Sides<Entry>, _ drafts: Sides<Draft>) -> Passage? {
        let times = Sides { side in
            let text = sides[side].draft.bytes
            return Timestamp(text[text.unquoted(entries[side].value)])
        }
        let rests = Sides {
            sides[$0].draft.bytes[entries[$0].lines[0].upperBound..<entries[$0].range.upperBound]
        }
        guard let left = times.left, let right = times.right, rests.left == rests.right else { return nil }
        let later = left < right ? 1 : 0
        return Passage(
            draft: drafts[later], retired: sides[1 - later].draft.bytes.words(in: entries[1 - later].value))
    }

    /// Every item that a side added, and none that a side removed.
    private func unitedList(_ original: Entry?, _ entries: Sides<Entry>) -> Passage? {
        guard let left = sides.left.list(entries.left), let right = sides.right.list(entries.right),
            let before = original.map(base.list) ?? ([], .single)
        else { return nil }
        let lists = Sides(left, right)
        func keys(_ items: [Range<Int>], in text: Bytes) -> [Int] {
            items.map { text.key(text.unquoted($0)) }.numberingRepeats
        }
        let slots = Arrangement(
            base: keys(before.items, in: base.draft.bytes),
            Sides { keys(lists[$0].items, in: sides[$0].draft.bytes) }
        ) {
            witness.addition(lists[$0].items[$1], of: sides[$0].draft)
        }.slots.filter { $0.base == nil || $0.sides.left != nil && $0.sides.right != nil }
        // An item on a line of its own may hold commas, so that style is safe for all.
        let styled =
            (0..<2).first { if case .lines = lists[$0].style { true } else { false } }
            ?? (left.style == .single ? 1 : 0)
        let (model, entry, style) = (sides[styled].draft, entries[styled], lists[styled].style)
        var draft = Draft(entry.name.lowerBound..<entry.name.upperBound + 1, of: model)
        if case .lines(let marker) = style {
            draft.append([newline])
            for slot in slots {
                draft.append(marker, of: model)
                draft.append(
                    lists[slot.placedBy].items[slot.sides[slot.placedBy]!], of: sides[slot.placedBy].draft)
                draft.append([newline])
            }
            return Passage(draft: draft)
        }
        let items = lists[styled].items
        let separator =
            items.count > 1 ? Bytes(model.bytes[items[0].upperBound..<items[1].lowerBound]) : Bytes(", ")
        draft.append(Bytes(style == .commas ? " " : " ["))
        for (index, slot) in slots.enumerated() {
            if index > 0 { draft.append(separator) }
            draft.append(
                lists[slot.placedBy].items[slot.sides[slot.placedBy]!], of: sides[slot.placedBy].draft)
        }
        draft.append(Bytes(style == .commas ? "\n" : "]\n"))
        return Passage(draft: draft)
    }
}

extension FrontMatter {
    fileprivate var inside: Draft { Draft(opening.upperBound..<closing.lowerBound, of: draft) }

    fileprivate var repeatsKey: Bool { Set(entries.map { draft.bytes.key($0.name) }).count < entries.count }
}

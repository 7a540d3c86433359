import Basics

/// Merges JSON into JSON: objects by name, and arrays by their elements' `id` or else by content.
///
/// Every value is copied whole from a side, with the space before it. Only commas are written anew.
struct JSONMerge {
    private struct Clash {
        let reason: Conflict.Reason
        /// Where the value that stands begins in the result.
        let offset: Int
        let choices: [Dispute.Choice]
    }

    /// Bounds the search for the edited elements of an array.
    private static let maximumComparisons: Int = 4096

    private let base: (draft: Draft, tree: JSONTree)?
    private let drafts: Sides<Draft>
    private let trees: Sides<JSONTree>
    private let witness: Witness
    private var result: ThreeWayMerge = ThreeWayMerge(draft: Draft())
    private var clashes: [Clash] = []
    /// The side whose values stand. It is one side throughout, so that values which belong together stay together.
    private var winner: Int?
    /// For each of a side's values that was merged with the other's, where the outcome begins in the result.
    private var landings: Sides<[Int: Int]> = Sides([:], [:])

    /// Nil unless both sides are JSON, and the base is JSON or empty.
    static func merge(base: Draft?, _ drafts: Sides<Draft>, open: Sides<[Dispute]>, witness: Witness)
        -> ThreeWayMerge?
    {
        guard let left = JSONTree(drafts.left.bytes), let right = JSONTree(drafts.right.bytes) else {
            return nil
        }
        let original = base.flatMap { draft in JSONTree(draft.bytes).map { (draft, $0) } }
        guard original != nil || base.map({ $0.bytes.trimmed($0.bytes.indices).isEmpty }) ?? true else {
            return nil
        }
        var merge = JSONMerge(base: original, drafts: drafts, trees: Sides(left, right), witness: witness)
        let model = base?.bytes == drafts.left.bytes ? 1 : 0
        let whole = merge.trees[model][0].range
        merge.result.draft.append(0..<whole.lowerBound, of: drafts[model])
        merge.append(base: original.map { _ in 0 }, Sides(0, 0))
        merge.result.draft.append(whole.upperBound..<drafts[model].count, of: drafts[model])
        if !merge.clashes.isEmpty || (open.left + open.right).contains(where: \.isInJSON),
            let tree = JSONTree(merge.result.draft.bytes)
        {
            let index = JSONIndex(tree)
            merge.result.disputes = merge.clashes.map {
                index.dispute($0.reason, at: $0.offset, choices: $0.choices)
            }
            for side in 0..<2 {
                merge.result.disputes += merge.carried(open[side].filter(\.isInJSON), from: side, to: index)
            }
        }
        return merge.result
    }

    /// Where the other side changed a disputed value without knowing of the dispute, that goes on about the nearest
    /// value around it which both sides still have.
    private func carried(_ disputes: [Dispute], from side: Int, to result: JSONIndex) -> [Dispute] {
        guard !disputes.isEmpty else { return [] }
        let (tree, index) = (trees[side], JSONIndex(trees[side]))
        return disputes.compactMap { dispute in
            guard result.value(of: dispute) == nil, let value = index.value(of: dispute) else { return nil }
            var holder = 0
            while holder != value, let child = tree.children(of: holder).last(where: { $0 <= value }),
                landings[side][child] != nil
            { holder = child }
            let (outer, offset) = (tree[holder].range, landings[side][holder]!)
            var choices = dispute.choices
            choices[0].content = .value(Bytes(result.tree.text[result.tree[result.value(at: offset)].range]))
            for number in choices.indices.dropFirst() where holder != value {
                guard case .value(let text) = choices[number].content else { continue }
                let inner = text.isEmpty ? tree.extent(of: value) : tree[value].range
                choices[number].content = .value(
                    tree.text[outer.lowerBound..<inner.lowerBound] + text
                        + tree.text[inner.upperBound..<outer.upperBound])
            }
            return result.dispute(dispute.reason, at: offset, choices: choices)
        }
    }

    private mutating func append(base original: Int?, _ values: Sides<Int>) {
        let own = Sides { trees[$0][values[$0]] }
        let before = original.map { base!.tree[$0] }
        for side in 0..<2 { landings[side][values[side]] = result.draft.count }
        for side in 0..<2
        where before.map({ base!.draft.matches($0.range, drafts[side], own[side].range) }) == true {
            return result.draft.append(own[1 - side].range, of: drafts[1 - side])
        }
        if own.left.key == own.right.key || own.right.key == before?.key {
            return result.draft.append(own.left.range, of: drafts.left)
        }
        if own.left.key == before?.key { return result.draft.append(own.right.range, of: drafts.right) }
        if own.left.kind == own.right.kind, own.left.kind != .scalar {
            return appendMembers(base: before?.kind == own.left.kind ? original : nil, values)
        }
        let texts = Sides { Bytes(drafts[$0].bytes[own[$0].range]) }
        let side = winner ?? (texts.left.lexicographicallyPrecedes(texts.right) ? 1 : 0)
        winner = side
        let choices = [side, 1 - side].map {
            Dispute.Choice(
                editors: editors(side: $0, base: original, own: values[$0]), content: .value(texts[$0]))
        }
        clashes.append(Clash(reason: .jsonValue, offset: result.draft.count, choices: choices))
        result.draft.append(own[side].range, of: drafts[side])

    }

    private mutating func appendMembers(base original: Int?, _ values: Sides<Int>) {
        let (before, members) = (
            original.map { base!.tree.children(of: $0) } ?? [], Sides { trees[$0].children(of: values[$0]) }
        )
        let keys = keys(before, members, areNamed: trees.left[values.left].kind == .object)
        let slots = Arrangement(base: keys.base, keys.sides) {
            witness.addition(trees[$0][members[$0][$1]].range, of: drafts[$0])
        }.slots
        let model = members.left.count < members.right.count ? 1 : 0
        let (whole, spaces) = (
            trees[model][values[model]].range, members[model].prefix(2).map { space(before: $0, side: model) }
        )
        result.draft.append(whole.prefix(1), of: drafts[model])
        var count = 0
        for slot in slots {
            let (old, own) = (
                slot.base.map { before[$0] }, Sides { side in slot.sides[side].map { members[side][$0] } }
            )
            let side = own.left == nil ? 1 : own.right == nil ? 0 : slot.placedBy
            let value = trees[side][own[side]!]
            if own[1 - side] == nil, let old, base!.tree[old].key == value.key { continue }
            if count > 0 { result.draft.append([0x2C]) }
            // The first member is often spaced differently from the others.
            let gap = space(before: own[side]!, side: side)
            if (count == 0) == (slot.sides[side] == 0) || count > 0 && spaces.count < 2 {
                result.draft.append(gap, of: drafts[side])
            } else {
                result.draft.append(spaces[min(count, 1)], of: drafts[model])
            }
            result.draft.append(gap.upperBound..<value.range.lowerBound, of: drafts[side])
            count += 1
            if let left = own.left, let right = own.right {
                append(base: old, Sides(left, right))
                continue
            }
            if old != nil {
                let choices = [
                    Dispute.Choice(
                        editors: editors(side: side, base: old, own: own[side]),
                        content: .value(Bytes(drafts[side].bytes[value.range]))),
                    Dispute.Choice(
                        editors: editors(side: 1 - side, base: old, own: nil), content: .value([])),
                ]
                clashes.append(
                    Clash(reason: .editInDeletedPassage, offset: result.draft.count, choices: choices))
            }
            result.draft.append(value.range, of: drafts[side])
        }
        let last = members[model].last.map { trees[model][$0].range.upperBound } ?? whole.lowerBound + 1
        result.draft.append(count == 0 ? whole.suffix(1) : last..<whole.upperBound, of: drafts[model])
    }

    private func space(before value: Int, side: Int) -> Range<Int> {
        let member = trees[side][value]
        return member.start..<(member.name.isEmpty ? member.range : member.name).lowerBound
    }

    private func editors(side: Int, base original: Int?, own: Int?) -> [ChangeID] {
        witness.editors(
            side: side, from: original.map { (base!.draft, base!.tree[$0].range) } ?? (Draft(), 0..<0),
            to: (drafts[side], own.map { trees[side][$0].range } ?? 0..<0))
    }

    private func keys(_ before: [Int], _ members: Sides<[Int]>, areNamed: Bool) -> (
        base: [Int], sides: Sides<[Int]>
    ) {
        func names(_ members: [Int], in tree: JSONTree?) -> [Int]? {
            let names = members.compactMap {
                areNamed ? tree!.text.key(tree![$0].name) : tree!.identity(of: $0)
            }
            return names.count == members.count ? names.numberingRepeats : nil
        }
        if let old = names(before, in: base?.tree), let left = names(members.left, in: trees.left),
            let right = names(members.right, in: trees.right)
        {
            return (old, Sides(left, right))
        }
        return (Array(before.indices), Sides { keys(before, members[$0], side: $0) })
    }

    /// Elements without ids are keyed by their index in the base, if they are equal to an element there or took its
    /// place. New ones are keyed by their content and their gap, so that the same addition lands once.
    private func keys(_ before: [Int], _ elements: [Int], side: Int) -> [Int] {
        let tree = trees[side]
        let old = before.map { base!.tree.identity(of: $0) ?? base!.tree[$0].key }
        let new = elements.map { tree.identity(of: $0) ?? tree[$0].key }
        let (whole, hunks) = (
            Hunk(old: old.indices, new: new.indices), SequenceDiff.hunks(old, new, anchored: true)
        )
        var (sources, taken) = ([Int?](repeating: nil, count: new.count), Set<Int>())
        func pair(_ match: Match) {
            if sources[match.new] == nil, taken.insert(match.old).inserted { sources[match.new] = match.old }
        }
        whole.matches(around: hunks).forEach(pair)
        Anchors.unique(in: whole, old: { old[$0] }, new: { new[$0] }).forEach(pair)
        for hunk in hunks {
            let gone = hunk.old.filter { !taken.contains($0) && base!.tree.identity(of: before[$0]) == nil }
            let come = hunk.new.filter { sources[$0] == nil && tree.identity(of: elements[$0]) == nil }
            if gone.count == come.count {
                zip(gone, come).forEach(pair)
            } else if gone.count * come.count <= Self.maximumComparisons {
                let parts = come.map { Set(tree.children(of: elements[$0]).prefix(64).map { tree[$0].key }) }
                for index in gone {
                    let own = base!.tree.children(of: before[index]).prefix(64).map { base!.tree[$0].key }
                    let scores = come.indices.map {
                        sources[come[$0]] == nil ? own.count(where: parts[$0].contains) : 0
                    }
                    if let best = scores.max(), best > 0, 2 * best >= own.count {
                        pair((index, come[scores.firstIndex(of: best)!]))
                    }
                }
            }
        }
        var gap = -1
        let added = new.indices.map { index in
            gap = sources[index] ?? gap
            return tree.identity(of: elements[index]) ?? combined(gap, new[index])
        }
        return zip(sources, added.numberingRepeats).map { $0 ?? $1 }
    }
}

import Basics

/// One computation of a format 2 merge: a pure function of the heads and their ancestors.
///
/// The heads' texts are folded together by three-way merges, each on the merge of the common ancestors. A budget,
/// divided at each level of that recursion, bounds it, and beyond the budget the base is only a likeness. A poor base
/// could make a word look deleted or a line look moved, so `Audit` then checks the result against what the saves
/// really did. The promise that nothing is lost rests on that check alone.
struct Folding {
    private static let budget: Int = 64
    /// Longer texts are read again rather than kept.
    private static let longestKept: Int = 1 << 18

    private struct Request: Hashable {
        let heads: [Node]
        let budget: Int
        let wasShown: Bool
    }

    let history: History
    /// The change that is critical for the heads.
    let floor: Node
    private let heads: [Node]
    private let kinship: Kinship
    private let audit: Audit
    /// Nil once the last text has been read from it.
    private var weave: Weave?
    private var results: [Request: ThreeWayMerge] = [:]
    /// The texts of the heads, as the fold reads them.
    private var texts: [(node: Node, text: Bytes)] = []
    /// Whether the heads differ by keystrokes, or have parted at one, as editors do that were cut off in the middle of a word.
    private let involvesTyping: Bool
    /// With keystrokes, what the fold would give if it went by letters.
    private var byLetter: Bytes = []
    /// After `tidy`: more disputes, which list the letters that it has made stand twice.
    private(set) var echoes: [Dispute] = []

    /// The weave must hold the heads and be readable.
    init(_ heads: [Node], in history: History, weave: Weave, kinship: Kinship) {
        (self.heads, self.history, self.weave, self.kinship) = (heads, history, weave, kinship)
        floor = history.graph.criticalNode(of: heads)
        let holders = history.graph.holders([heads], after: floor)
        audit = Audit(
            history: history, deletions: Deletions(by: holders, in: history, weave: weave), heads: heads,
            nodes: holders.nodes.filter { holders[$0] != 0 },
            open: history.openDisputes(at: heads, asOf: heads) + history.markedDisputes(at: heads))
        involvesTyping =
            !history.burstEnds.isEmpty
            && (audit.nodes + [floor]).contains { $0 != EventGraph.origin && history.entries[$0].isKeystroke }
    }

    /// A poor base can double a line, and so can two stale saves that each bring it back.
    private var mayCopyLines: Bool { audit.isCrossed || audit.nodes.contains(where: history.mayRevive) }

    /// Can be called once.
    mutating func tidy() -> Tidied {
        let retyped = retypedWords()
        var merge = fold(heads, budget: Self.budget)
        let retired = merge.retired
        // Each is worked out only if a check asks for it.
        lazy var ledger = lineLedger(retired: retired)
        lazy var raw = draft(at: heads)
        if mayCopyLines {
            audit.dropCopies(
                in: &merge, heads: texts.map(\.text), twins: kinship.twins,
                textAfter: { [self] in draft(at: [$0]).bytes }, ledger: { ledger },
                floor: { floor == EventGraph.origin ? [] : draft(at: [floor]).bytes })
        }
        if audit.isCrossed { audit.restoreLines(in: &merge, heads: texts, ledger: { ledger }) }
        audit.restoreWords(in: &merge, heads: texts, retyped: retyped)
        if audit.isCrossed {
            audit.restoreOrder(in: &merge, heads: texts, raw: raw.bytes)
            audit.listRemovedLines(in: &merge, heads: texts, raw: raw)
        }
        if involvesTyping {
            echoes = withOneChangePerAuthor(
                audit.echoes(in: merge, heads: texts, raw: raw, byLetter: byLetter))
        }
        let disputes = withOneChangePerAuthor(audit.newDisputes(in: merge))
        return Tidied(
            text: merge.draft.bytes,
            verdicts: Verdicts(
                disputes: disputes, retired: (retired + disputes.flatMap(\.carriedWords)).sorted()))
    }

    /// After `tidy`: whether a text has some letter more often than a merge by letters would.
    func hasSpareLetters(_ text: Bytes) -> Bool {
        !byLetter.isEmpty && Echoes.letters(in: text, beyond: byLetter).values.contains { $0 > 0 }
    }

    /// Nil where lines may have changed by no edit of whole words: through keystrokes, or before a root was made.
    private func lineLedger(retired: [Int]) -> LineLedger? {
        guard floor != EventGraph.origin, !involvesTyping else { return nil }
        return LineLedger(
            of: audit.nodes, in: history, deletions: audit.deletions, floor: draft(at: [floor]).bytes,
            heads: texts.map(\.text), retired: retired)
    }

    /// A keystroke can end a word without deleting it, as `s` ends `cat`. So what keystrokes did to words is read from
    /// the texts: the words that a head shared with another, and that the other has typed away since.
    private func retypedWords() -> [Node: [Int]] {
        guard !history.burstEnds.isEmpty else { return [:] }
        func words(at version: [Node]) -> [Int] {
            let text = version.isEmpty ? [] : draft(at: version).bytes
            return text.words(in: text.indices)
        }
        var retyped: [Node: [Int]] = [:]
        for head in heads {
            for other in heads where other != head {
                var hasTyped = false
                history.graph.difference([other], [head]) {
                    hasTyped = hasTyped || ($1 && history.entries[$0].isKeystroke)
                }
                guard hasTyped else { continue }
                retyped[head, default: []] += words(at: history.graph.commonAncestors([head], [other]))
                    .removing(words(at: [other]))
            }
        }
        return retyped
    }

    /// The raw merge of a version.
    func draft(at version: [Node]) -> Draft {
        let weave = weave!
        var draft = Draft()
        draft.reserve(version.first.map { history.entries[$0].length } ?? 0)
        weave.forEachStrand(seenBy: history.graph.holders([version], after: weave.base)) { strand in
            guard strand.survives else { return true }
            let ((text, range), node) = (weave.locate(strand.bytes, in: history), weave.inserter(of: strand))
            // The changes up to the floor may or may not be in a weave, so they must not be told apart.
            draft.append(range, of: text, place: strand.place, node: node > floor ? node : EventGraph.origin)
            return true
        }
        if !draft.bytes.isEmpty, draft.bytes.last != newline { draft.append([newline]) }
        return draft
    }

    /// A head, or the base that some ancestors make.
    /// - Parameter wasShown: Whether a file held their merge. No repair then says how that differed from the raw one.
    private mutating func merged(_ heads: [Node], budget: Int, wasShown: Bool = false) -> ThreeWayMerge {
        let canFold = heads.count > 1 && budget >= heads.count - 1
        let request = Request(heads: heads, budget: canFold ? budget : 0, wasShown: canFold && wasShown)
        if let known = results[request] { return known }
        let result: ThreeWayMerge
        if heads.count < 2 || TypedMerge(heads, in: history).stands(in: weave!)
            || !(request.wasShown || Tidying.collide(heads, in: weave!, history: history))
        {
            result = ThreeWayMerge(draft: draft(at: heads))
        } else {
            result = canFold ? fold(heads, budget: budget) : ThreeWayMerge(draft: likeness(of: heads))
        }
        if result.draft.count <= Self.longestKept { results[request] = result }
        return result
    }

    /// Stands for a merge that there is no budget for: the raw merge, unless repairs have crossed in it and doubled
    /// lines. Then the latest head is nearer the truth.
    private func likeness(of heads: [Node]) -> Draft {
        let latest = heads.max(by: history.precedes)!
        var hasOtherRepair = false
        history.graph.difference(heads, [latest]) { node, _ in
            hasOtherRepair = hasOtherRepair || history.entries[node].kind != .save
        }
        return draft(at: hasOtherRepair ? [latest] : heads)
    }

    private mutating func fold(_ heads: [Node], budget: Int) -> ThreeWayMerge {
        let order = Kinship.puttingCopiesLast(kinship.foldingOrder(of: heads, in: history), in: history)
        let share = budget / max(2, heads.count - 1)
        let isWhole = budget == Self.budget
        var result = merged([order[0]], budget: 0)
        if isWhole { texts.append((order[0], result.draft.bytes)) }
        if isWhole, involvesTyping { byLetter = result.draft.bytes }
        for count in 1..<order.count {
            let versions = Sides(Array(order[..<count]), [order[count]])
            let holders = history.graph.holders([versions.left, versions.right], after: floor)
            let ancestry = Ancestry(of: versions, holders: holders, kinship: kinship, in: history) {
                twin(among: holders, after: $0)
            }
            let (ancestors, next) = (ancestry.version, merged(versions.right, budget: 0).draft)
            let (base, leftOut) = base(
                by: ancestry, of: [result.draft.bytes, next.bytes], holders: holders, budget: share)
            if isWhole { texts.append((order[count], next.bytes)) }
            if isWhole, involvesTyping, case let old = base?.draft.bytes ?? [] {
                byLetter = Echoes.mergeByLetter(
                    Sides { TextDiff.letters(from: old, to: $0 == 0 ? byLetter : next.bytes) }, on: old)
            }
            // A weave of very many edits takes as much memory as merging them does.
            if !mayCopyLines, isWhole, !involvesTyping { weave = nil }
            func open(at version: [Node], asOf wider: [Node]) -> [Dispute] {
                history.openDisputes(at: version, asOf: wider) + history.markedDisputes(at: version)
            }
            let step = ThreeWayMerge.merge(
                base: base?.draft, Sides(result.draft, next),
                open: ThreeWayMerge.Disputes(
                    base: open(at: ancestors, asOf: ancestors) + (base?.disputes ?? []),
                    sides: Sides(
                        result.disputes + open(at: versions.left, asOf: heads),
                        open(at: versions.right, asOf: heads))),
                witness: witness(holders, isFinal: isWhole && count == order.count - 1 && !involvesTyping))
            result = ThreeWayMerge(
                draft: step.draft, disputes: step.disputes + result.disputes,
                retired: result.retired + step.retired)
            // A root that began as a known version left words out of it, though no edit of its own deletes them.
            result.retired += leftOut
            if case .copied = ancestry, let text = base?.draft.bytes,
                ancestors.allSatisfy({ holders[$0] == 1 })
            {
                let merged = step.draft.bytes.words(in: step.draft.bytes.indices)
                // A poor base can have a line twice, so that each side seems to have left out one.
                let vanished = Set(next.bytes.words(in: next.bytes.indices)).subtracting(merged)
                result.retired += text.words(in: text.indices).removing(merged).filter {
                    !vanished.contains($0)
                }
            }
        }
        return result
    }

    /// Nil for strangers. `leftOut` has the words that copies had lost by the time they became roots.
    private mutating func base(by ancestry: Ancestry, of texts: [Bytes], holders: Holders, budget: Int)
        -> (base: ThreeWayMerge?, leftOut: [Int])
    {
        if case .shared(let version) = ancestry {
            guard !version.isEmpty else { return (nil, []) }
            // Each side would seem to have removed another of the copies that a poor base can have, or to have reworded it.
            var base = merged(version, budget: budget)
            if isCrossed(version) {
                base.draft = Thinning.thin(
                    base.draft, toMostOf: texts + version.map { draft(at: [$0]).bytes })
            }
            return (base, [])
        }
        let roots = Dictionary(
            uniqueKeysWithValues: Kinship.copiedRoots(onOneSideOf: holders, in: history).map {
                ($0, draft(at: [$0]).bytes)
            })
        // What a root lacks of the version that it began as counts as removed, so that must have no spare copies of lines.
        func shown(_ version: [Node], budget: Int) -> ThreeWayMerge {
            var base = merged(version, budget: budget, wasShown: true)
            if version.count > 1 { base.draft = Thinning.thin(base.draft, toMostOf: texts + roots.values) }
            return base
        }
        guard case .partlyCopied(let common, let copies) = ancestry else {
            return (shown(ancestry.version, budget: budget), [])
        }
        // The copy's file held it and the part of the history that had come back as strangers, side by side. So the base
        // has both, though that part is the older.
        let share = budget / (copies.count + 1)
        var (base, leftOut) = (merged(common, budget: share), [Int]())
        for (root, version) in copies {
            let (copied, own) = (shown(version, budget: share).draft, roots[root]!)
            let holders = history.graph.holders([common, version], after: floor)
            base.draft =
                ThreeWayMerge.merge(
                    base: nil, Sides(base.draft, copied), open: ThreeWayMerge.Disputes(),
                    witness: witness(holders, isFinal: false)
                ).draft
            leftOut += copied.bytes.words(in: copied.bytes.indices).removing(own.words(in: own.indices))
        }
        return (base, leftOut)
    }

    /// Whether the merge of a version is more than one three-way merge on a sure base.
    private func isCrossed(_ version: [Node]) -> Bool {
        guard version.count == 2 else { return version.count > 2 }
        let holders = history.graph.holders([version], after: history.graph.criticalNode(of: version))
        return holders.nodes.contains { holders[$0] != 0 && history.graph.soleParent(of: $0) == nil }
    }

    private func witness(_ holders: Holders, isFinal: Bool) -> Witness {
        let (history, deletions) = (history, audit.deletions)
        func isOwnSave(_ node: Node, of sides: ClosedRange<UInt64>) -> Bool {
            sides.contains(holders[node]) && history.entries[node].kind != .repair
        }
        return Witness(
            writer: { node in
                guard isOwnSave(node, of: 1...2) else { return nil }
                // A root's author may yet change, so each root counts as an author of its own.
                let entry = history.entries[node]
                let name = entry.kind == .root ? entry.id.raw.bytes : entry.author
                return name.key(name.indices)
            },
            deleters: { side, places in deletions.deleters(at: places).filter { holders[$0] == side + 1 } },
            latestSaves: Sides { side in
                holders.nodes.filter { isOwnSave($0, of: UInt64(side + 1)...UInt64(side + 1)) }.max(
                    by: history.precedes
                ).map { [$0] } ?? []
            },
            isRepaired: Sides { side in
                holders.nodes.contains { holders[$0] == side + 1 && history.entries[$0].kind == .repair }
            }, isFinal: isFinal, id: { history.entries[$0].id })
    }

    /// Of the ids in older disputes only ancestors count, as any others are known on some machines and not on all.
    private func withOneChangePerAuthor(_ disputes: [Dispute]) -> [Dispute] {
        guard !disputes.isEmpty else { return [] }
        let holders = history.graph.holders([heads], after: EventGraph.origin)
        return disputes.map { dispute in
            var dispute = dispute
            for (index, choice) in dispute.choices.enumerated() {
                var authors: Set<Bytes> = []
                dispute.choices[index].editors = Version(choice.editors).heads.filter { id in
                    guard let node = history.node(id), holders[node] != 0 else { return false }
                    return history.entries[node].kind == .root
                        || authors.insert(history.entries[node].author).inserted
                }
            }
            return dispute
        }
    }
}

extension [Int] {
    /// Leaves out one copy of a key for each in `others`.
    fileprivate func removing(_ others: [Int]) -> [Int] {
        var counts: [Int: Int] = [:]
        for key in others { counts[key, default: 0] += 1 }
        return filter { key in
            counts[key, default: 0] -= 1
            return counts[key]! < 0
        }
    }
}

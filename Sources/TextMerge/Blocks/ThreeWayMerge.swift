import Basics

/// The format 2 merge of two texts with a common base. docs/merging.md states its rules.
///
/// One idea serves all kinds of text. Each version is cut into blocks, and each block gets a key that says which of
/// the base's blocks it is. `Arrangement` merges the order of the keys, and then each block's content is merged on
/// its own. JSON is keyed by name or id, front matter by name, and all other text by `Pairing` its lines.
struct ThreeWayMerge {
    /// The disputes that are open in the base, and those of each side that the other has not settled.
    struct Disputes {
        var base: [Dispute] = []
        var sides: Sides<[Dispute]> = Sides([], [])
    }

    var draft: Draft
    /// The new ones, and those of the sides as they now read.
    var disputes: [Dispute] = []
    /// The keys of the words that a rule gave up though nobody removed them, such as an earlier timestamp.
    var retired: [Int] = []

    /// `base` is nil for texts that have no past in common.
    static func merge(base: Draft?, _ sides: Sides<Draft>, open: Disputes, witness: Witness) -> ThreeWayMerge
    {
        if sides.left.bytes.matches(sides.right.bytes) { return ThreeWayMerge(draft: sides.left) }
        for side in 0..<2 where base?.bytes.matches(sides[side].bytes) == true {
            // A side that altered nothing may still have a dispute to carry.
            if Standing.all(open.sides[side], in: sides[side].bytes).isEmpty {
                return ThreeWayMerge(draft: sides[1 - side])
            }
        }
        // The texts decide which side is which, so that no tie is broken by a change's id.
        guard sides.right.bytes.lexicographicallyPrecedes(sides.left.bytes) else {
            return mergeOrdered(base: base, sides, open: open, witness: witness)
        }
        return mergeOrdered(
            base: base, Sides(sides.right, sides.left),
            open: Disputes(base: open.base, sides: Sides(open.sides.right, open.sides.left)),
            witness: witness.swapped)
    }

    private static func mergeOrdered(base: Draft?, _ sides: Sides<Draft>, open: Disputes, witness: Witness)
        -> ThreeWayMerge
    {
        if let merged = JSONMerge.merge(base: base, sides, open: open.sides, witness: witness) {
            return merged
        }
        let passage =
            FrontMatterMerge.merge(base: base, sides, open: open, witness: witness)
            ?? BlockMerge.merge(base: base, sides, open: open, witness: witness)
        return ThreeWayMerge(draft: passage.draft, disputes: passage.disputes, retired: passage.retired)
    }
}

/// Whole lines of a merge's result, with what was guessed in them.
struct Passage {
    /// A dispute that is still placed by bytes, since its name depends on the whole text.
    struct Finding {
        var reason: Conflict.Reason
        var bytes: Range<Int>
        var choices: [Dispute.Choice]
        /// For lines that were just moved twice: where the second choice would have them.
        var otherPlace: Int?
    }

    var draft: Draft = Draft()
    var findings: [Finding] = []
    var retired: [Int] = []

    mutating func append(_ other: Passage) {
        let shift = draft.count
        findings += other.findings.map {
            Finding(
                reason: $0.reason, bytes: $0.bytes.lowerBound + shift..<$0.bytes.upperBound + shift,
                choices: $0.choices,
                otherPlace: $0.otherPlace.map { $0 + shift })
        }
        draft.append(other.draft)
        retired += other.retired
    }

    var disputes: [Dispute] {
        guard !findings.isEmpty else { return [] }
        let index = LineIndex(draft.bytes)
        return findings.compactMap { finding in
            let lines = index.line(at: finding.bytes.lowerBound)..<index.line(at: finding.bytes.upperBound)
            guard !lines.isEmpty else { return nil }
            var (choices, spare) = (finding.choices, lines.count)
            for number in choices.indices {
                guard case .lines(let own) = choices[number].content else { continue }
                let fitting = own.clamped(to: 0..<lines.count).prefix(spare)
                (choices[number].content, spare) = (.lines(fitting), spare - fitting.count)
            }
            if finding.reason == .movedTwice {
                choices[0].content = .moved(index.anchor(before: lines.lowerBound))
            }
            if let offset = finding.otherPlace {
                choices[1].content = .moved(index.anchor(before: index.line(at: offset), without: lines))
                if choices[0].content == choices[1].content { return nil }
            }
            return index.dispute(finding.reason, at: lines, choices: choices)
        }
    }
}

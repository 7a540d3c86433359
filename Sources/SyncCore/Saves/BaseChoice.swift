import Basics
import TextMerge

/// The version that an editor had when it saved. docs/saves.md gives the steps and their reasons.
///
/// The versions that a buffer may hold are taken in the order in which they came to the disk. The *anchor* is the
/// latest that the editor is sure to have had. Each later one is weighed against it by `BaseRules`, and becomes the
/// anchor, is ruled out, or is left in doubt.
package struct BaseChoice: Equatable, Sendable {
    /// Into `Lineage.all`.
    package let index: Int
    /// The version that the editor may have had instead. The choice is then a guess.
    package var other: Int?

    /// Whether the guess keeps text that the save may have meant to remove.
    package var isOverruled: Bool { other.map { $0 > index } ?? false }

    private var oldest: Int { min(index, other ?? index) }

    /// - Parameters:
    ///   - save: The saved text as plain UTF-8.
    ///   - editors: Those that have the note open. This and `save` are asked for only if they matter.
    ///   - text: A version's text as plain UTF-8.
    ///   - hasPeerChange: Whether the second version holds a change from elsewhere that the first lacks.
    package static func make(
        for save: @autoclosure () -> Bytes, lineage: Lineage, evidence: SaveEvidence,
        editors: () -> [OpenEditor], text: @escaping (Version) throws -> Bytes,
        hasPeerChange: (Version, Version) -> Bool
    ) throws -> BaseChoice {
        // A hint may have been left for a save that this one overwrote, and its buffer may have saved unseen since.
        if !evidence.mayBeSeveral, let hinted = evidence.hint.flatMap(lineage.index(namedBy:)) {
            let unseen = lineage.unseenSaves.filter { $0 > hinted }
            guard !unseen.isEmpty else { return BaseChoice(index: hinted) }
            var field = Field(save: save(), candidates: lineage.all, text: text)
            return try field.choose(
                from: hinted, among: unseen,
                by: BaseRules(lineage: lineage, evidence: evidence, editors: editors()))
        }
        if let index = try settled(for: save, lineage: lineage, evidence: evidence, text: text) {
            return BaseChoice(index: index)
        }
        var field = Field(save: save(), candidates: lineage.all, text: text)
        let first = max(
            try field.firstContender(in: lineage, evidence: evidence),
            evidence.isByLastSaver ? lineage.earlier.count : 0)
        let last = field.candidates.count - 1
        guard first < last else { return BaseChoice(index: last) }

        let rules = BaseRules(lineage: lineage, evidence: evidence, editors: editors())
        let floor = max(first, rules.firstPossible)
        let choice = try field.choose(from: floor, by: rules)
        if floor > first, !rules.isSaverKnown {
            // The save may be from some program that we know nothing of, and that has been open for longer.
            let unaided = try field.choose(
                from: first, by: BaseRules(lineage: lineage, evidence: evidence, editors: []))
            if case let older = unaided.oldest, older < choice.oldest {
                return unaided.other == nil || choice.isOverruled
                    ? BaseChoice(index: older, other: max(choice.index, choice.other ?? 0))
                    : BaseChoice(index: choice.index, other: older)
            }
        }
        let own = lineage.earlier.count
        guard choice.index < own, try choice.other == nil || !field.sharesLine(with: choice.index) else {
            return choice
        }
        return try field.weighOwnLines(
            at: own, against: choice, by: rules,
            hasPeerChange: hasPeerChange(field.candidates[choice.index].version, lineage.current[0].version))
    }

    /// The base, where it is known without comparing texts.
    private static func settled(
        for save: () -> Bytes, lineage: Lineage, evidence: SaveEvidence, text: (Version) throws -> Bytes
    )
        throws
        -> Int?
    {
        let all = lineage.all
        let last = all.count - 1
        guard last > 0, evidence.manner != .byGit, evidence.manner != .append else { return last }
        // sed may have read the version before, if ours came in between.
        if evidence.manner == .bySed, lineage.onDisk.mayBeHeld || evidence.followsRead { return last }
        guard evidence.extendsDisk else { return nil }
        // It is an append, unless the version on disk is an older one that has had its end cut off.
        let longer = all.filter { $0.size > lineage.onDisk.size && $0.mayBeHeld }
        guard !longer.isEmpty else { return last }
        let start = try text(lineage.onDisk.version)
        let added = save().dropFirst(start.count)
        // The editor may have typed ahead of the lines that were cut off.
        let lines = Set(added.suffix(4096).split(separator: 0x0A))
            .subtracting(start.suffix(4096).split(separator: 0x0A)).union([added.prefix { $0 != 0x0A }])
        return try longer.contains {
            let old = try text($0.version)
            return NoteText.starts(old, with: start)
                || !lines.isDisjoint(with: old.suffix(4096).split(separator: 0x0A))
        } ? nil : last
    }

    /// Whether a save that was built on `base` wholly takes back one of the edits from `before` to `after`.
    package static func removes(from before: Bytes, to after: Bytes, base: Bytes, save: Bytes) -> Bool {
        let inSave = (old: Comparison(before, with: save), new: Comparison(after, with: save))
        let lacking = inSave.old.changes(to: inSave.new).filter {
            inSave.new.linesLacking(of: $0.new) > 0 || inSave.old.showsOwnText(at: $0, against: inSave.new)
        }
        guard !lacking.isEmpty else { return false }
        let inBase = (old: Comparison(before, with: base), new: Comparison(after, with: base))
        return lacking.contains {
            inSave.new.linesLacking(of: $0.new) > inBase.new.linesLacking(of: $0.new)
                || (inSave.old.showsOwnText(at: $0, against: inSave.new)
                    && !inBase.old.showsOwnText(at: $0, against: inBase.new))
        }
    }
}

extension Lineage {
    /// Into `all`: the versions that were saved by we know not whom.
    package var unseenSaves: [Int] {
        all.enumerated().filter { $1.isSave && $1.followsGap && $1.token == 0 }.map(\.offset)
    }

    /// Into `all`: the buffer's own last save, or else the version that it loaded.
    package func index(namedBy hint: SaveEvidence.Hint) -> Int? {
        all.lastIndex { $0.token == hint.token } ?? all.lastIndex { $0.fingerprint == hint.loadedFingerprint }
    }
}

/// The candidates, each compared with the save at most once.
private struct Field {
    let save: Bytes
    let candidates: [Lineage.Candidate]
    let text: (Version) throws -> Bytes
    private var comparisons: [Version: Comparison] = [:]

    init(save: Bytes, candidates: [Lineage.Candidate], text: @escaping (Version) throws -> Bytes) {
        (self.save, self.candidates, self.text) = (save, candidates, text)
    }

    /// The oldest candidate that the save's own text does not rule out. Most saves end here, after one or two
    /// comparisons.
    mutating func firstContender(in lineage: Lineage, evidence: SaveEvidence) throws -> Int {
        let own = lineage.earlier.count
        if own > 0 {
            // What a guessed save added may be in other candidates too.
            guard let last = lineage.lastSave, last.isCertain else { return 0 }
            let fit = try compared(last.base).fit(of: compared(at: own))
            let hasRival = evidence.hasSeveralEditors || lineage.earlier.contains(where: \.isSave)
            let goesOnTyping = fit.alteredBytes > 0 && !fit.losesLine && !hasRival
            guard fit.keptBytes > 0 || goesOnTyping, !fit.showsOlder else { return 0 }
        }
        return try candidates.indices.dropFirst(own + 1).last { index in
            let fit = try compared(at: index - 1).fit(of: compared(at: index))
            guard fit.isVerbatim, fit.keptBytes > 0 else { return false }
            // Lines that went and came back prove nothing. An editor that started as one version gave way to the next may hold either.
            let held = (own..<index - 1).filter {
                $0 == own || candidates[$0].holders > 0 || candidates[$0].isPinned
                    || (candidates[$0 - 1].isPinned && candidates[$0].mayBeHeld)
            }
            return try (held.prefix(4) + held.dropFirst(4).suffix(4)).allSatisfy {
                try compared(at: $0).fit(of: compared(at: index)).keptBytes > 0
            }
        } ?? own
    }

    /// - Parameter later: The candidates to weigh against `first`, if not all that follow it.
    mutating func choose(from first: Int, among later: [Int]? = nil, by rules: BaseRules) throws -> BaseChoice
    {
        var anchor = first
        var doubt: (index: Int, keepsText: Bool)?
        var passedOver: [(index: Int, isInDoubt: Bool)] = []
        for index in later ?? Array(candidates.indices.dropFirst(first + 1)) {
            let (older, newer) = try (compared(at: anchor), compared(at: index))
            let ruling = try rules.weigh(
                index, against: anchor, older: older, newer: newer,
                mayBeBetween: mayBeOnUnknown(after: anchor, before: index))
            if ruling != .newer, candidates[index].mayBeHeld { passedOver.append((index, ruling != .older)) }
            if ruling == .newer {
                (anchor, doubt) = (index, nil)
            } else if ruling != .older,
                try doubt.map({ try newer.distance <= compared(at: $0.index).distance }) ?? true
            {
                doubt = (index, ruling == .olderInDoubt)
            }
        }
        if later == nil, let rival = try rival(to: anchor, among: passedOver, by: rules) {
            let choice = try choose(from: rival, by: rules)
            if choice.index != anchor || choice.other != nil {
                return BaseChoice(index: choice.index, other: choice.other ?? anchor)
            }
        }
        guard let doubt else { return BaseChoice(index: anchor) }
        return doubt.keepsText
            ? BaseChoice(index: anchor, other: doubt.index) : BaseChoice(index: doubt.index, other: anchor)
    }

    /// A candidate that was passed over, and that `anchor` has overtaken without ever being weighed against it. The
    /// save lacks a line that the anchor has in addition. It is as close to the candidate, or that was left in doubt.
    private mutating func rival(
        to anchor: Int, among passedOver: [(index: Int, isInDoubt: Bool)], by rules: BaseRules
    ) throws -> Int? {
        var best: Int?
        for (index, isInDoubt) in passedOver where index < anchor {
            let (older, newer) = try (compared(at: index), compared(at: anchor))
            guard try (isInDoubt && best == nil) || older.distance <= compared(at: best ?? anchor).distance,
                case let fit = older.fit(of: newer), fit.keptBytes == 0, fit.losesLine,
                rules.weigh(anchor, against: index, older: older, newer: newer, mayBeBetween: false) != .newer
            else { continue }
            best = index
        }
        return best
    }

    /// The choice passes over the last local save, at `own`, whose lines would so come back. That is right for an
    /// editor that was open all along, and wrong for a file that replaces the note.
    mutating func weighOwnLines(
        at own: Int, against choice: BaseChoice, by rules: BaseRules, hasPeerChange: Bool
    )
        throws -> BaseChoice
    {
        let applied = BaseChoice(index: own, other: choice.index)
        guard try sharesLine(with: choice.index) else {
            // With the older version out of the running, one that was left in doubt is the better base.
            if let later = choice.other, later > own, try sharesLine(with: later), try !sharesLine(with: own)
            {
                return BaseChoice(index: later, other: own)
            }
            return hasPeerChange ? applied : BaseChoice(index: own)
        }
        guard !rules.hasEditor(olderThan: own), !hasPeerChange else { return choice }
        let base = try compared(at: choice.index)
        let isBuffer = candidates[choice.index].mayBeHeld && base.hasTyping && areRelated(base.text, save)
        return isBuffer ? BaseChoice(index: choice.index, other: own) : applied
    }

    /// Whether the editor may hold a version between two candidates that is not among them. It does not if the save
    /// has text that came after the last such version.
    private mutating func mayBeOnUnknown(after anchor: Int, before index: Int) throws -> Bool {
        guard let gap = candidates[(anchor + 1)...index].lastIndex(where: \.followsGap) else { return false }
        // A later save from this machine may be another buffer's, which says nothing of this one.
        if candidates[gap].isSave, candidates[index].isSave { return true }
        return try gap == index || compared(at: gap).fit(of: compared(at: index)).keptBytes == 0
    }

    mutating func sharesLine(with index: Int) throws -> Bool {
        try likeness(of: compared(at: index).text, to: save) > 0
    }

    private mutating func compared(at index: Int) throws -> Comparison {
        try compared(candidates[index].version)
    }

    private mutating func compared(_ version: Version) throws -> Comparison {
        if let comparison = comparisons[version] { return comparison }
        let comparison = Comparison(try text(version), with: save)
        // Few are needed at once, and there may be hundreds of versions of a large note.
        if comparisons.count * save.count > 64 << 20 { comparisons = [:] }
        comparisons[version] = comparison
        return comparison
    }
}

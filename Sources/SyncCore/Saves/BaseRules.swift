import Basics

/// Weighs the evidence for two versions that a save may have been made on.
struct BaseRules {
    enum Ruling {
        case older, newer
        /// The newer text is kept, though the save may have meant to remove it.
        case olderInDoubt
        /// The save counts as it stands, though its editor may never have had the newer text.
        case newerInDoubt
    }

    /// An editor may take this long from its start to its reading of the note.
    private static let startMillis: Int64 = 500

    private let all: [Lineage.Candidate]
    private let lineage: Lineage
    private let evidence: SaveEvidence
    private let editors: [OpenEditor]

    init(lineage: Lineage, evidence: SaveEvidence, editors: [OpenEditor]) {
        (all, self.lineage, self.evidence, self.editors) = (lineage.all, lineage, evidence, editors)
    }

    /// Whether the save bears the mark of an editor that is known to be open.
    var isSaverKnown: Bool { editors.account(for: evidence.manner) }

    /// The first version that a known editor can hold. Those before it had left the disk by the time it loaded.
    var firstPossible: Int {
        guard !evidence.mayBeSeveral, let earliest = editors.map(\.sinceMillis).min(),
            editors.leastCount == 1
                ? editors.contains(where: \.loadedThen) : editors.allSatisfy(\.loadedThen),
            let onDiskThen = all.lastIndex(where: { $0.sinceMillis <= earliest })
        else { return 0 }
        return all[onDiskThen...].firstIndex(where: \.mayBeHeld) ?? 0
    }

    func hasEditor(olderThan index: Int) -> Bool {
        editors.contains { $0.sinceMillis < all[index].sinceMillis }
    }

    /// - Parameter mayBeBetween: Whether the editor may hold a version between the two that is no longer known.
    func weigh(
        _ index: Int, against anchor: Int, older: Comparison, newer: Comparison,
        mayBeBetween: @autoclosure () throws -> Bool
    ) rethrows -> Ruling {
        let (candidate, fit) = (all[index], older.fit(of: newer))
        // A version that nobody was seen to load is the base only if the save holds it word for word.
        guard candidate.mayBeHeld else {
            return fit.isVerbatim && newer.distance < older.distance ? .newer : .older
        }
        if fit.isLossless || !all[...anchor].contains(where: \.mayBeHeld) { return .newer }
        if isOwnBuffer(index) { return .newer }
        if fit.keptBytes > 0 {
            guard try mayBeBetween() else { return weighPartlyHeld(index, fit: fit) }
            return candidate.isSave ? .newerInDoubt : .olderInDoubt
        }
        if candidate.isSave {
            return weighOwnSave(index, against: anchor, fit: fit, hasTyping: older.hasTyping)
        }
        if hasEditor(olderThan: index) { return weighUnderOlderEditor(index, fit: fit) }

        let isOnDisk = index == all.count - 1
        let isRepeat = lineage.lastSave != nil && evidence.fingerprint == lineage.current[0].fingerprint
        guard candidate.holders > 0 || candidate.wasUnwatched else {
            // Only a sweep read it. That is no load, unless a file picker or a reload was taken for part of one.
            return !fit.showsOlder || isRepeat || (isOnDisk && evidence.followsSweep) ? .olderInDoubt : .older
        }
        guard fit.showsOlder else { return fit.losesLine ? .newerInDoubt : .newer }
        return isRepeat || (isOnDisk && evidence.followsRead) || !older.hasTyping
            ? .newerInDoubt : .olderInDoubt
    }

    /// Whether the only editor made that save, has had the note open since, and makes this one.
    private func isOwnBuffer(_ index: Int) -> Bool {
        all[index].isSave && all[index].isBySoleEditor && isSaverKnown && !evidence.mayBeSeveral
            && editors.leastCount == 1 && hasEditor(olderThan: index)
    }

    /// The save has some of the newer text, so its editor had that and removed the rest, or typed the same line.
    private func weighPartlyHeld(_ index: Int, fit: Fit) -> Ruling {
        let candidate = all[index]
        if candidate.isSave { return .newer }
        guard hasEditor(olderThan: index) else {
            return candidate.holders > 0 || candidate.wasUnwatched || fit.holdsMost ? .newer : .newerInDoubt
        }
        if fit.holdsMost {
            return candidate.holders > (mayBeBackupCopy(index) ? 1 : 0) ? .newer : .newerInDoubt
        }
        let mayHaveLoaded = !editors.contains {
            $0.sinceMillis < candidate.sinceMillis - BaseRules.startMillis
        }
        // A save without the open editor's mark may be from a program whose load left no trace.
        let isByOlderEditor = isSaverKnown && editors.leastCount == 1 && !mayHaveLoaded
        return candidate.holders > 0 || candidate.wasUnwatched || !isByOlderEditor ? .olderInDoubt : .older
    }

    /// The save has nothing of an earlier one from this machine: it is an undo, or comes from a second editor.
    private func weighOwnSave(_ index: Int, against anchor: Int, fit: Fit, hasTyping: Bool) -> Ruling {
        guard fit.showsOlder || fit.losesLine || editors.leastCount > 1 || all[anchor].isSave else {
            return .newer
        }
        guard index == lineage.earlier.count, let last = lineage.lastSave else { return .olderInDoubt }
        let isScript = evidence.followsRead && index == all.count - 1
        if editors.leastCount > 1 { return isScript && !hasTyping ? .newerInDoubt : .olderInDoubt }
        let savesOtherwise = last.manner.keepsInode != evidence.manner.keepsInode
        let hasSecondBuffer =
            all[anchor].isSave || savesOtherwise || (all[anchor].holders > 0 && fit.showsOlder)
        return hasSecondBuffer && hasTyping && !isScript ? .olderInDoubt : .newerInDoubt
    }

    /// An editor has been open since before the version, and the save has none of it. Only a lone read, which may
    /// have been a reload, or a second editor leaves room for doubt.
    private func weighUnderOlderEditor(_ index: Int, fit: Fit) -> Ruling {
        let candidate = all[index]
        let isBackupCopy = mayBeBackupCopy(index) && fit.showsOlder
        let isExplained =
            candidate.holders <= (isBackupCopy ? 1 : 0) && editors.leastCount == 1
            && editors.contains { $0.family != .unknown }
            && (!candidate.wasUnwatched || isSaverKnown || isBackupCopy)
        return isExplained ? .older : .olderInDoubt
    }

    /// Whether the version's last read may have been vim's, to copy it to a backup elsewhere.
    private func mayBeBackupCopy(_ index: Int) -> Bool {
        index == all.count - 1 && evidence.followsRead && evidence.manner.keepsInode
            && editors.contains { $0.family == .vim }
    }
}

import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Looks for signs that a save's editor held none of the versions that its base was chosen from.
struct Suspicions {
    private static let mostCompared: Int = 8

    let save: Save
    let base: Save.Base
    let ledger: Ledger
    let witness: Witness

    private var lineage: Lineage { save.file.lineage }
    private var evidence: SaveEvidence { save.evidence }

    /// Whether it is by an editor, and nothing says outright which buffer that had.
    private var isByUnnamedBuffer: Bool {
        !evidence.extendsDisk && evidence.manner.keepsBuffer && !evidence.isByLastSaver
            && (evidence.hint == nil || evidence.mayBeSeveral)
    }

    /// Whether the save lacks whole lines of its base that its editor may never have had.
    func mayRemoveUnseenLines() throws -> Bool {
        guard !base.isEqual, let index = base.index else { return false }
        return try removesUnderUnknownHint() || mayPredateHistory(index) || removesUnread(index)
            || mayBeOnDropped(index)
            || mayBeStillOlder() || removesUnloaded(index) || removesAfterGap(index) || mayBeByStray(index)
            || mayBeOnLastSave(index) || sharesOnlyRemovals(index) || sharesOnlyLaterLines(index)
    }

    /// Whether the save has lines of a note that was joined with its base's. Its editor may have had only that note.
    func mayBeOfJoinedNote(on footing: Footing) throws -> Bool {
        let document = try ledger.document(of: save.note)
        return document.changes(in: footing.version, notIn: base.version).contains {
            $0.parents == .empty && document.origin(of: $0) == .empty
        }
    }

    /// The `SaveMark` that the save needs, or none.
    func mark() throws -> String {
        // The buffer may be older than a base that follows a gap, and its own save have been overwritten there.
        // So may one whose base came after such a version, and was not seen to be loaded.
        let held = base.index.flatMap {
            lineage.all[...$0].last { $0.followsGap || $0.isSave || $0.holders > 0 }
        }
        .flatMap { $0.followsGap ? $0 : nil }
        if let held, evidence.manner.keepsBuffer {
            let editors = witness.editors(of: save.file.path, before: evidence.timeMillis)
            // An editor that leaves no trace has been open all along, if nothing has read the base since.
            let isUnread =
                editors.isEmpty && (held.isSave || held.wasUnwatched) && held.holders <= 1
                && !evidence.followsRead
            if isUnread || editors.contains(where: { $0.sinceMillis < held.sinceMillis }) {
                return SaveMark.onUnseen
            }
        }
        let later = lineage.all.dropFirst((base.index ?? 0) + (base.version == save.file.version ? 1 : 0))
        let mayBeUnseen =
            later.contains(where: \.followsGap) || (base.doubt != nil && !lineage.unseenSaves.isEmpty)
        if evidence.manner.keepsBuffer, mayBeUnseen { return SaveMark.unseen }
        let isUnsure = base.doubt != nil || held != nil
        // A wrong clock can rule out the version that a known editor loaded.
        let suspects = isUnsure ? lineage.all : lineage.all.prefix(base.index ?? 0).filter(\.isPinned)
        return try !suspects.isEmpty && hasLine(beyond: save.note.node.version, from: suspects.map(\.version))
            ? SaveMark.revival : ""
    }

    /// The base, if the save has lines that came with it although nobody was seen to load it.
    func unloadedBase() throws -> Lineage.Candidate? {
        let all = lineage.all
        guard evidence.manner.bearsMark, let index = base.index, !all[index].mayBeLoaded,
            let loaded = all[..<index].last(where: \.mayBeLoaded),
            try hasLine(beyond: loaded.version, from: [all[index].version])
        else { return nil }
        return all[index]
    }

    /// Whether the save has a line that its base lacks, and that an earlier version had which something loaded.
    func showsEarlierLoad() throws -> Bool {
        let loaded = lineage.all.prefix(base.index ?? 0).filter { $0.holders > 0 }
        return try evidence.manner.keepsBuffer && !loaded.isEmpty
            && hasLine(beyond: base.version, from: loaded.suffix(Suspicions.mostCompared).map(\.version))
    }

    /// The editor says that it loaded a version which we have missed or dropped, so the base is only the most alike.
    private func removesUnderUnknownHint() throws -> Bool {
        guard let hint = evidence.hint, !evidence.extendsDisk, evidence.manner.keepsBuffer,
            lineage.index(namedBy: hint) == nil
        else { return false }
        return try lacksLine(of: base.version)
    }

    /// The base is the oldest version that we know, and the editor may hold a still older one: the note was saved
    /// several times before we first saw it, or last by another kind of program.
    private func mayPredateHistory(_ index: Int) throws -> Bool {
        guard !evidence.extendsDisk, evidence.manner.keepsBuffer,
            case let oldest = lineage.all[0],
            oldest.followsGap || (oldest.isSave && !oldest.isMarked && evidence.manner.bearsMark),
            evidence.hint?.loadedFingerprint != oldest.fingerprint,
            case let mayBeOnOldest = index == 0 || base.doubt?.other == oldest.version,
            try mayBeOnOldest || onlyTrimsOldest(index),
            try lacksLine(of: index == 0 ? oldest.version : base.version)
        else { return false }
        let editors = witness.editors(of: save.file.path, before: evidence.timeMillis)
        // An unknown program is taken to hold the last version that was read.
        if !editors.account(for: evidence.manner),
            mayBeOnOldest || !lineage.all[1...index].contains(where: { $0.holders > 0 })
        {
            return true
        }
        let isOwnSave = oldest.isSave && oldest.isBySoleEditor && editors.leastCount == 1
        // Within one millisecond, either may have come first.
        return !isOwnSave && editors.contains { $0.sinceMillis <= oldest.sinceMillis }
    }

    /// Whether a version that came from elsewhere has no line beyond the oldest's, so that holding it shows nothing.
    private func onlyTrimsOldest(_ index: Int) throws -> Bool {
        let all = lineage.all
        return try !all[1...index].contains(where: \.isSave)
            && lines(at: all[index].version).isSubset(of: lines(at: all[0].version))
    }

    /// The writer was never seen to read the base. A second program that maps a file leaves no trace, as only the
    /// first read moves the time of access.
    private func removesUnread(_ index: Int) throws -> Bool {
        try base.doubt == nil && lineage.all[index].isStrange(to: evidence) && lacksLine(of: base.version)
    }

    /// The save has a line that only an earlier version had. That is how a buffer looks whose version has been taken
    /// for given up.
    private func mayBeOnDropped(_ index: Int) throws -> Bool {
        guard base.doubt == nil, isByUnnamedBuffer, !lineage.former.isEmpty,
            !lineage.former.contains(where: { $0.fingerprint == evidence.fingerprint }),
            try lacksLine(of: base.version)
        else { return false }
        if lineage.all[index].isBySoleEditor, evidence.manner.bearsMark {
            // That is an undo, unless something else has read the earlier version.
            return try hasLine(
                beyond: base.version, from: lineage.all[..<index].filter { $0.holders > 0 }.map(\.version))
        }
        let later = Set(lineage.all[index...].map(\.fingerprint))
        return try hasLine(
            beyond: base.version,
            from: lineage.former.filter { !later.contains($0.fingerprint) }.map(\.version))
    }

    /// The base was chosen by its text, with no older one in doubt, and yet the save lacks lines that came after the last version that
    /// was seen to be loaded. Where saves went unseen, it lacks all that came after some such version, or
    /// most of what came after one that hid other saves.
    private func removesUnloaded(_ index: Int) throws -> Bool {
        let all = lineage.all
        guard base.doubt?.kind ?? .stale == .stale, isByUnnamedBuffer,
            let loaded = all[..<index].last(where: {
                all[index].mayBeLoaded ? $0.holders > 0 : $0.mayBeLoaded
            }),
            !all[index].mayBeLoaded || evidence.mayBeSeveral
                || (loaded.followsGap && !all[index].isBySoleEditor),
            try lacksLine(of: base.version)
        else { return false }
        var later = try lines(at: base.version).subtracting(lines(at: loaded.version))
        guard all[index].mayBeLoaded else { return !later.isSubset(of: savedLines) }
        // A line that went and came back may be from an older version.
        for older in all[..<index].filter(\.mayBeLoaded).suffix(Suspicions.mostCompared) where !later.isEmpty
        {
            later.subtract(try lines(at: older.version))
        }
        let kept = later.intersection(savedLines).count
        return loaded.isSave && (loaded.followsGap ? 2 * kept < later.count : kept == 0 && !later.isEmpty)
    }

    /// The last save in the base came after unseen ones. Another buffer may hold one of those, which has some of that save's new lines
    /// and not the rest.
    private func removesAfterGap(_ index: Int) throws -> Bool {
        guard let held = lineage.all[...index].last(where: \.isSave), isByUnnamedBuffer,
            base.doubt?.kind ?? .stale == .stale,
            // Its other heads are copies of the file, from machines that were paired later.
            case let saves = try held.version.heads.compactMap(ledger.document(of: save.note).change).filter({
                $0.parents != .empty
            }), saves.count == 1, case let change = saves[0],
            held.followsGap || SaveMark.followsUnseen(change.message), try lacksLine(of: base.version)
        else { return false }
        let editors = witness.editors(of: save.file.path, before: evidence.timeMillis)
        guard !editors.account(for: evidence.manner) || editors.leastCount > 1 else { return false }
        return try !lines(at: held.version).subtracting(lines(at: change.parents)).intersection(
            lines(at: base.version)
        ).isSubset(of: savedLines)
    }

    /// More programs have just loaded the note than editors are known, so one may have saved and quit unseen. The save lacks lines
    /// that came after the version which that one found.
    private func mayBeByStray(_ index: Int) throws -> Bool {
        guard base.doubt == nil, !evidence.extendsDisk, evidence.manner.keepsBuffer, evidence.hint == nil,
            index > 0, case let found = lineage.all[index - 1], found.holders > 0, !found.isPinned,
            !found.isSave,
            witness.hasStrayLoad(of: save.file.path, since: evidence.timeMillis)
        else { return false }
        return try !lines(at: base.version).subtracting(lines(at: found.version)).isSubset(of: savedLines)
    }

    /// A removal is in doubt, and a line goes that both supposed bases have, so the guess would not show it. The last save from this
    /// machine lacked that line too, and may have been this editor's.
    private func mayBeOnLastSave(_ index: Int) throws -> Bool {
        guard let (kind, other) = base.doubt, kind == .removal, lineage.earlier.count < index,
            lineage.lastSave?.manner == evidence.manner
        else { return false }
        let gone = try lines(at: base.version).intersection(lines(at: other)).subtracting(savedLines)
        return try !gone.isSubset(of: lines(at: lineage.current[0].version))
    }

    /// The base is in doubt, and the save has none of the lines that it has gained since a version which some buffer holds. The two
    /// may only have removed the same text.
    private func sharesOnlyRemovals(_ index: Int) throws -> Bool {
        guard let (kind, other) = base.doubt, kind == .stale || kind == .removal, isByUnnamedBuffer else {
            return false
        }
        let (had, saved) = try (lines(at: base.version), savedLines)
        // The guess itself shows the lines that its other version lacks.
        let unlisted = try kind == .stale ? had : had.intersection(lines(at: other))
        guard !unlisted.isSubset(of: saved) else { return false }
        return try lineage.all[..<index].filter { $0.isPinned || $0.isSave }.suffix(Suspicions.mostCompared)
            .contains {
                let gained = try had.subtracting(lines(at: $0.version))
                return gained.isDisjoint(with: saved) && !gained.isDisjoint(with: unlisted)
            }
    }

    /// The save has no line of its base, and some of a later version. Its editor may hold a note that had this name before, and has been
    /// joined with this one since.
    private func sharesOnlyLaterLines(_ index: Int) throws -> Bool {
        guard index < lineage.all.count - 1, isByUnnamedBuffer, case let had = try lines(at: base.version),
            !had.isEmpty, had.isDisjoint(with: savedLines)
        else { return false }
        return try hasLine(beyond: base.version, from: [lineage.onDisk.version])
    }

    /// An unknown editor may be stale, and the save has nothing of what the older of its two supposed bases added either.
    private func mayBeStillOlder() throws -> Bool {
        guard let (kind, other) = base.doubt, kind == .stale || kind == .removal,
            case let older = kind == .stale ? base.version : other, try lacksLine(of: older),
            !witness.editors(of: save.file.path, before: evidence.timeMillis).account(for: evidence.manner)
        else { return false }
        let document = try ledger.document(of: save.note)
        return try older.heads.compactMap(document.change).contains { change in
            guard change.parents != .empty else { return false }
            var added = try lines(at: Version([change.id])).subtracting(lines(at: change.parents))
            // A line that went and came back may be from an older version.
            for earlier in lineage.all.prefix(while: { $0.version != older }).filter(\.mayBeLoaded)
                .suffix(Suspicions.mostCompared)
            where !document.changes(in: Version([change.id]), notIn: earlier.version).isEmpty {
                try added.subtract(savedLines.intersection(lines(at: earlier.version)))
            }
            return try added.isDisjoint(with: savedLines) && !added.isDisjoint(with: lines(at: older))
        }
    }

    /// Whether the save has a line that `version` lacks and one of `others` has.
    private func hasLine(beyond version: Version, from others: [Version]) throws -> Bool {
        let added = try savedLines.subtracting(lines(at: version))
        return try !added.isEmpty
            && others.contains { try !added.isDisjoint(with: text(at: $0).split(separator: 0x0A)) }
    }

    private func lacksLine(of version: Version) throws -> Bool {
        try SyncCore.lacksLine(of: text(at: version), in: NoteText.plain(save.bytes))
    }

    private var savedLines: Set<ArraySlice<UInt8>> { Suspicions.lines(of: NoteText.plain(save.bytes)) }

    private func lines(at version: Version) throws -> Set<ArraySlice<UInt8>> {
        Suspicions.lines(of: try text(at: version))
    }

    private static func lines(of text: Bytes) -> Set<ArraySlice<UInt8>> {
        Set(text.split(separator: 0x0A).filter(NoteText.hasWords))
    }

    private func text(at version: Version) throws -> Bytes {
        NoteText.plain(try ledger.content(of: save.note, at: version))
    }
}

import Basics
import TextMerge

/// What was seen around a save, apart from its bytes.
package struct SaveEvidence: Sendable {
    /// What an editor says that its buffer loaded.
    package struct Hint: Sendable {
        /// Names the buffer; never zero.
        package let token: UInt64
        package let loadedFingerprint: UInt64

        package init(token: UInt64, loadedFingerprint: UInt64) {
            self.token = token
            self.loadedFingerprint = loadedFingerprint
        }
    }

    package var fingerprint: UInt64
    package var isInPlace: Bool = true
    /// Whether the version on disk was read in the second before the save.
    package var followsRead: Bool = false
    /// Whether two editors' swap or lock files stand beside the note.
    package var hasTwoLocks: Bool = false
    /// Whether the save starts with all the bytes that were on disk.
    package var extendsDisk: Bool = false
    package var hint: Hint?

    package init(fingerprint: UInt64) {
        self.fingerprint = fingerprint
    }
}

/// The version that an editor had when it saved. docs/saves.md gives the steps and their reasons.
package struct BaseChoice: Equatable, Sendable {
    /// Into `Lineage.all`.
    package let index: Int
    /// Whether the save could also have meant to remove text that this choice keeps.
    package let isOverruled: Bool

    /// - Parameters:
    ///   - save: The saved text as plain UTF-8. It is not asked for when there is no choice to make.
    ///   - text: A version's text as plain UTF-8.
    ///   - hasPeerChange: Whether the second version holds a change from elsewhere that the first lacks.
    package static func make(
        for save: @autoclosure () -> Bytes, lineage: Lineage, evidence: SaveEvidence,
        text: (Version) throws -> Bytes, hasPeerChange: (Version, Version) -> Bool
    ) throws -> BaseChoice {
        let all = lineage.all
        if let hint = evidence.hint,
            let index = all.lastIndex(where: { $0.token == hint.token })
                ?? all.lastIndex(where: { $0.fingerprint == hint.loadedFingerprint })
        {
            return BaseChoice(index: index, isOverruled: false)
        }
        let onDisk = BaseChoice(index: all.count - 1, isOverruled: false)
        guard all.count > 1 else { return onDisk }
        if evidence.extendsDisk {
            // It is an append, unless the version on disk is just an older one with its end cut off.
            let longer = lineage.current.filter { $0.size > lineage.onDisk.size }
            let start = try longer.isEmpty ? [] : text(lineage.onDisk.version)
            guard try longer.contains(where: { try NoteText.starts(text($0.version), with: start) }) else {
                return onDisk
            }
        }
        let save = save()
        func compare(_ version: Version) throws -> Comparison { Comparison(try text(version), with: save) }
        let current = try lineage.current.map { try compare($0.version) }
        let choice = amongCurrent(current, lineage: lineage, evidence: evidence)
        let plain = BaseChoice(index: lineage.earlier.count + choice.index, isOverruled: choice.isOverruled)

        // An editor is known to hold each save that a later one passed over.
        if lineage.earlier.contains(where: \.isSave),
            case let earlier = try lineage.earlier.map({ try compare($0.version) }),
            let index = closest(Array(earlier.indices), in: earlier), lineage.earlier[index].isSave,
            earlier[index].hasTyping, earlier[index].distance < current[choice.index].distance
        {
            return BaseChoice(index: index, isOverruled: true)
        }

        // Otherwise only a save that lacks all of the last one can come from a second editor.
        guard let lastSave = lineage.lastSave, !lineage.earlier.isEmpty else { return plain }
        let lastChanges = TextDiff.words(from: try text(lastSave.base), to: current[0].text)
        guard lastChanges.allSatisfy({ !current[0].edits(near: $0.new).isEmpty }) else { return plain }
        let before = try compare(lastSave.base)
        guard before.lacksAllChanges(to: current[0]) || before.text == current[0].text else { return plain }
        let earlier = try lineage.earlier.map { try compare($0.version) }
        guard let index = closest(Array(earlier.indices), in: earlier),
            earlier[index].distance < current[choice.index].distance
        else { return plain }
        let candidate = lineage.earlier[index]
        let isSecondEditor =
            if evidence.hasTwoLocks {
                !evidence.followsRead || lineage.onDisk.isLocked || earlier[index].hasTyping
            } else if evidence.followsRead || !earlier[index].hasTyping {
                false
            } else if evidence.isInPlace != lastSave.wasInPlace {
                true
            } else if hasPeerChange(candidate.version, lineage.current[0].version) {
                candidate.holders > 0
            } else {
                candidate.holders > 0 && lineage.current[0].holders <= 1
                    && earlier[index].changes(to: current[0]).allSatisfy {
                        earlier[index].edits(near: $0.old).isEmpty
                    }
            }
        return isSecondEditor ? BaseChoice(index: index, isOverruled: true) : plain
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

    /// The index is into `lineage.current`.
    private static func amongCurrent(
        _ versions: [Comparison], lineage: Lineage, evidence: SaveEvidence
    ) -> BaseChoice {
        var possible = [0]
        var newest = 0
        for index in versions.indices.dropFirst()
        where lineage.current[index].holders > 0 || versions[newest].isVerbatimSuccessor(versions[index]) {
            possible.append(index)
            newest = index
        }
        let deliberate = BaseChoice(index: newest, isOverruled: false)
        guard let older = closest(possible, in: versions), older != newest,
            versions[older].changes(to: versions[newest]).contains(where: {
                versions[older].showsOwnText(at: $0, against: versions[newest])
            })
        else { return deliberate }
        if lineage.lastSave != nil, evidence.fingerprint == lineage.current[0].fingerprint {
            return deliberate
        }
        let stale = BaseChoice(index: older, isOverruled: true)
        if lineage.current[newest].isLocked { return stale }
        let followsRead = evidence.followsRead && newest == versions.count - 1
        return followsRead || !versions[older].hasTyping ? deliberate : stale
    }

    /// Of equally close versions, the newer.
    private static func closest(_ indices: [Int], in versions: [Comparison]) -> Int? {
        indices.reversed().min { versions[$0].distance < versions[$1].distance }
    }
}

import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Carries text between a note and the history of one of its shares, as if the guest were an editor. No id,
/// parent or deleted text of the note's crosses over.
///
/// The share's `Tie` names a version of each that hold the same text, unless a restore has left no such pair.
struct Bridge {
    /// How far back each history is searched for a text that both have had.
    private static let versionsSearched: Int = 200

    let ledger: Ledger
    let share: Share
    let entry: Entry
    let note: Entry

    /// Lists the changes that must wait, and returns whether `review` has any such item for this share.
    /// - Parameter known: What the guest says it has of the share's history.
    func holdsBack(whoHas known: Version = .empty) throws -> Bool {
        if case .lent(let tied, _) = entry.tie {
            // If we have lost the share's history, a reader sends nothing back. So all since the sharing is weighed again.
            let isLost = tied == .empty && known != .empty && share.isReadOnly
            let base = isLost ? try versionWhenShared() : tied
            try ShareGate(
                ledger: ledger, share: share, note: note, base: base,
                past: isLost ? .since(base) : .history(entry), subfolder: nil
            )
            .listDoubtfulChanges()
        }
        return ledger.reviews.holding.contains { $0.share == share.id }
    }

    /// Records what the guest has written as a save on the version of the note that they last got.
    func carryToNote() throws {
        guard case .lent(var base, let carried) = entry.tie, carried != entry.node.version,
            note.node.version != .empty
        else { return }
        let (text, conflicts) = try (ledger.content(of: entry), unlistedConflicts())
        if text.count <= Limits.noteBytes, NoteText.isText(text),
            try (!conflicts.isEmpty && note.isLive) || text != ledger.content(of: note, at: base)
        {
            let signature = Signature(author: share.partner.id, timeMillis: ledger.context.now.wallMillis)
            let own = try forgottenChanges()
            if own.isEmpty, conflicts.isEmpty,
                let typed = try ledger.retype(
                    entry, since: carried, in: note, on: base, author: share.partner.id)
            {
                return try tie(to: Version([typed.id]))
            }
            let footing = try footing(for: text, on: base, carried: carried, forgotten: own)
            let save = try ledger.edit(note, to: text, on: footing?.version ?? base, by: signature)
            for conflict in conflicts {
                let counts = conflict.versions.map { $0.text.count { $0 == 0x0A } }
                let subject = Guess.Subject.crossed(
                    save: save.id, firstLine: conflict.lines.lowerBound, lineCounts: counts)
                try ledger.add(Guess(note: note.id, subject: subject, signature: signature))
            }
            try ledger.restore(footing, after: save, in: note)
            base = Version([save.id])
        }
        try tie(to: base)
    }

    /// A later base for the guest's text, if that has lines which we sent and which `base` lacks. After a restore, the tie
    /// may miss our last changes to the share. Or what we sent was a merge that no change of the note names.
    private func footing(for text: Bytes, on base: Version, carried: Version, forgotten: [Change]) throws
        -> Footing?
    {
        var sent = forgotten.map { Version([$0.id]) }
        if base != note.node.version,
            try ledger.content(of: entry, at: carried) != ledger.content(of: note, at: base)
        {
            sent.append(carried)
        }
        guard !sent.isEmpty else { return nil }
        return try ledger.footing(
            for: text, on: base, in: note,
            shown: sent.map { version in { NoteText.plain(try ledger.content(of: entry, at: version)) } })
    }

    /// This machine's changes to the share that the tie does not cover, because it has been restored since.
    func forgottenChanges() throws -> [Change] {
        guard case .lent(_, let carried) = entry.tie, carried != entry.node.version else { return [] }
        return try ledger.document(of: entry).changes(since: carried).filter {
            $0.author == ledger.context.machine.id.bytes
        }
    }

    /// A restored machine carries again what it had carried before, and the first copies come back from the
    /// members.
    func leaveOutSecondCarries() throws {
        guard case .lent(let base, _) = entry.tie, base != note.node.version else { return }
        func carries(in version: Version, notIn other: Version) throws -> [Change] {
            try ledger.document(of: note).changes(in: version, notIn: other).filter {
                $0.author == share.partner.id.bytes && $0.message.isEmpty
            }
        }
        let first = Version(try carries(in: note.node.version, notIn: base).map(\.id))
        guard first != .empty else { return }
        let second = try carries(in: base, notIn: first)
        guard !second.isEmpty, note.node.version.heads.count > 1 else { return }
        // This is a save of the merge, even if that shows each line once, so that no later merge parts the
        // copies.
        try ledger.edit(
            note,
            to: Repeats.removingCopies(
                from: ledger.content(of: note),
                ofLinesOnceIn: [first, base].map { try NoteText.plain(ledger.content(of: note, at: $0)) }),
            by: Signature(author: share.partner.id, timeMillis: ledger.context.now.wallMillis),
            message: Repeats.message)
    }

    /// The collisions in the share's history that the other members have not been told of. They get plain text.
    private func unlistedConflicts() throws -> [Conflict] {
        guard entry.history.isConflicted else { return [] }
        return try ledger.document(of: entry).conflicts.filter {
            CrossedLines.canHold($0) && !CrossedLines.areKnown($0.versions.map(\.text), in: note, to: ledger)
        }
    }

    /// Brings the share up to the note's text, once all that the guest has written is here.
    func carryToGuest(whoHas known: Version) throws {
        guard case .lent(let base, entry.node.version) = entry.tie, note.node.version != .empty else {
            return
        }
        let isLevel = try ledger.document(of: entry).holds(known)
        guard isLevel || share.isReadOnly else { return }
        let (text, shared) = try (ledger.content(of: note), ledger.content(of: entry))
        if !isLevel, entry.node.version == .empty {
            // We have lost the share's history, and a reader sends nothing back.
            _ = try ledger.addCopy(text, to: entry, of: known, timeMillis: ledger.context.now.wallMillis)
        } else if text != shared || entry.node.version == .empty {
            let (version, own) = (entry.node.version, ledger.context.machine.id)
            if try ledger.retype(note, since: base, in: entry, on: version, author: own) == nil {
                try ledger.edit(entry, to: text)
            }
        } else if base == note.node.version {
            return
        }
        try tie(to: note.node.version)
    }

    /// The guest has sent back changes of our own, so this machine was restored or lost its history. Finds the
    /// version of the note that the guest's text builds on, lest it be carried over a second time.
    func findFooting() throws {
        let (lent, own) = try (ledger.document(of: entry), ledger.document(of: note))
        let host = ledger.context.machine.id.bytes
        let hasGuestText = !lent.version.heads.allSatisfy { lent.change($0)?.author == host }
        var versions: [ID: Version] = [:]
        for version in latestVersions(of: own).reversed() {
            versions[ID(hashing: try ledger.content(of: note, at: version))] = version
        }
        for version in latestVersions(of: lent) where version != .empty {
            guard let base = versions[ID(hashing: try ledger.content(of: entry, at: version))] else {
                continue
            }
            guard !hasGuestText, version != lent.version else {
                return try ledger.tie(entry, note: base, share: version)
            }
            // The guest has only what we sent. What the note has gained since this version may have to wait.
            try tie(to: base)
            break
        }
        guard !hasGuestText, note.node.version != .empty, try !holdsBack() else { return }
        try ledger.edit(entry, to: ledger.content(of: note))
        try tie(to: note.node.version)
    }

    /// Going by the times of the changes, as nothing else is left of it.
    private func versionWhenShared() throws -> Version {
        let (document, millis) = (
            try ledger.document(of: note), ledger.roster.loans[share.id]?.signature.timeMillis
        )
        let earlier = document.changes(since: .empty).filter {
            !$0.isRepair && $0.timeMillis <= millis ?? .min
        }
        return try Ledger.trusting { try document.reduced(Version(earlier.map(\.id))) }
    }

    /// Newest first.
    private func latestVersions(of document: Document) -> [Version] {
        [document.version]
            + document.changes(since: .empty).suffix(Bridge.versionsSearched).reversed().flatMap {
                [Version([$0.id]), $0.parents]
            }
    }

    private func tie(to base: Version) throws {
        try ledger.tie(entry, note: base, share: entry.node.version)
    }
}

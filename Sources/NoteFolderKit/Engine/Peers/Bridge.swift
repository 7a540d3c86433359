import Basics
import NoteStore
import SyncCore
import TextMerge

/// Carries text between a note and the history of one of its shares, as if the guest were an editor. No id,
/// parent or deleted text of the note's crosses over.
///
/// The share's `Tie` names a version of each that hold the same text.
struct Bridge {
    /// How far back each history is searched for a text that both have had.
    private static let versionsSearched: Int = 200

    let ledger: Ledger
    let share: Share
    let entry: Entry
    let note: Entry

    /// Records what the guest has written as a save on the version of the note that they last got.
    func carryToNote() throws {
        guard case .lent(var base, let carried) = entry.tie, carried != entry.node.version,
            note.node.version != .empty
        else { return }
        let text = try ledger.content(of: entry)
        if text.count <= Limits.noteBytes, NoteText.isText(text),
            try text != ledger.content(of: note, at: base)
        {
            let signature = Signature(author: share.partner.id, timeMillis: ledger.context.now.wallMillis)
            base = Version([try ledger.edit(note, to: text, on: base, by: signature).id])
        }
        try tie(to: base)
    }

    /// Whether the note has taken in text that may belong to another one, by a join or by likeness, on a machine
    /// that did not know of the share or could not tell. The guest then waits until `review` has settled it.
    func holdsBack() throws -> Bool {
        guard case .lent(let base, _) = entry.tie, base != .empty, base != note.node.version else {
            return false
        }
        let document = try ledger.document(of: note)
        var isHeld = false
        for change in document.changes(since: base)
        where (change.parents == .empty || change.message == Bytes(Lookalikes.message))
            && !document.isKnownCopy(change)
        {
            let isCleared = ledger.reviews.isCleared(change.id, for: share.id)
            if isCleared == nil {
                try ledger.add(
                    Guess(
                        note: note.id, subject: .audience(share: share.id, change: change.id),
                        signature: Signature(of: change)))
            }
            if isCleared != true { isHeld = true }
        }
        return isHeld
    }

    /// Brings the share up to the note's text, once all that the guest has written is here.
    func carryToGuest(whoHas known: Version) throws {
        guard case .lent(let base, entry.node.version) = entry.tie, note.node.version != .empty else {
            return
        }
        let isLevel = known.heads.allSatisfy(try ledger.document(of: entry).contains)
        guard isLevel || share.isReadOnly else { return }
        let (text, shared) = try (ledger.content(of: note), ledger.content(of: entry))
        if !isLevel, entry.node.version == .empty {
            // We have lost the share's history, and a reader sends nothing back.
            _ = try ledger.addCopy(text, to: entry, of: known, timeMillis: ledger.context.now.wallMillis)
        } else if text != shared || entry.node.version == .empty {
            try ledger.edit(entry, to: text)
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
            guard hasGuestText || version == lent.version else { break }
            entry.tie = .lent(note: base, share: version)
            return try ledger.save(entry)
        }
        guard !hasGuestText, note.node.version != .empty else { return }
        try ledger.edit(entry, to: ledger.content(of: note))
        try tie(to: note.node.version)
    }

    /// Newest first.
    private func latestVersions(of document: Document) -> [Version] {
        [document.version]
            + document.changes(since: .empty).suffix(Bridge.versionsSearched).reversed().flatMap {
                [Version([$0.id]), $0.parents]
            }
    }

    private func tie(to base: Version) throws {
        entry.tie = .lent(note: base, share: entry.node.version)
        try ledger.save(entry)
    }
}

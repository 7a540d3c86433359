import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Keeps a note's changes from a guest for as long as a guess may have put private text into them.
struct ShareGate {
    /// What the guest has had of the note.
    enum Past {
        /// The share's own history.
        case history(Entry)
        /// This version of the note, and those that build on it.
        case since(Version)
    }

    private typealias Line = ArraySlice<UInt8>

    /// Bounds the search of a history for old lines, by its changes and by the bytes read.
    private static let changesSearched: Int = 256
    private static let bytesSearched: Int = 64 << 20

    let ledger: Ledger
    let share: Share
    let note: Entry
    /// The version that the guest has.
    let base: Version
    let past: Past
    /// Nil if the note is shared by itself.
    let subfolder: GroupShare?

    /// Puts the changes that must wait in `review`.
    func listDoubtfulChanges() throws {
        if base != .empty, base != note.node.version {
            let document = try ledger.document(of: note)
            // What holds for the first keystroke of a burst holds for the rest.
            var bursts: Set<ChangeID> = []
            let waiting = document.changes(since: base).filter {
                bursts.insert(document.stepID(of: $0.id)).inserted
                    && !ledger.reviews.hasAsked(about: $0.id, for: share.id)
            }
            for change in waiting
            where try isFromAnotherNote(change, after: base, in: document)
                || hidesItsPast(change, in: document) || revives(change, after: base, in: document)
                || mayPredateShare(change, in: document)
            {
                try hold(change, in: document)
            }
            // No one change is to blame for what a merge does. They wait together, under the latest. A merge
            // that is redone by newer rules comes alone.
            if let last = waiting.last(where: { !$0.isRepair }) ?? waiting.last,
                !document.changes(since: base).contains(where: {
                    ledger.reviews.hasAsked(about: $0.id, for: share.id)
                }), try mergeRevives(in: document)
            {
                try hold(last, in: document)
            }
        }
    }

    private func hold(_ change: Change, in document: Document) throws {
        // A repair has no author or time, so the latest of the changes that it merges lends them.
        let merged = change.isRepair ? change.parents.heads.compactMap(document.change) : []
        try ledger.add(
            Guess(
                note: note.id, subject: .audience(share: share.id, change: change.id),
                signature: merged.map(Signature.init(of:)).max() ?? Signature(of: change)))
    }

    /// As `listDoubtfulChanges`, for a note that the guest is yet to get. A person may remove text and move the note in, and
    /// the save be seen only with the move. If a guess then keeps that text, they have not seen it there.
    func listTextKeptOnEntering() throws {
        guard subfolder != nil, let move = note.node.renames.winner?.stamp.signature else { return }
        for (_, guess) in ledger.reviews.open.filter({ $0.value.note == note.id }).sorted(by: {
            $0.key < $1.key
        }) {
            guard case .base(let doubt, _, let saved, _) = guess.subject,
                doubt == .stale || doubt == .rollbackRefused,
                guess.signature.author == move.author, guess.signature.timeMillis >= move.timeMillis,
                let change = saved.heads.last, !ledger.reviews.hasAsked(about: change, for: share.id)
            else { continue }
            try ledger.add(
                Guess(
                    note: note.id, subject: .audience(share: share.id, change: change),
                    signature: guess.signature))
        }
    }

    /// Whether it came by a join or by likeness, on a machine that did not know of the share or could not tell.
    /// An edit that knew nothing of a match by likeness was made to the other note.
    private func isFromAnotherNote(_ change: Change, after base: Version, in document: Document) -> Bool {
        // What is saved in a subfolder is shared, whichever note it is taken for. A note that is joined from outside is not.
        if let subfolder {
            return change.parents == .empty && !note.node.isRenamed
                && !note.node.birthplaces.allSatisfy { ledger.borders.contains($0.directory, in: subfolder) }
                && !document.isKnownCopy(change, to: ledger.context.machine.id.bytes, at: base)
        }
        func isMatch(_ change: Change) -> Bool { change.message == Bytes(SaveMark.match) }
        guard change.parents != .empty, !isMatch(change) else {
            return !document.isKnownCopy(change, to: ledger.context.machine.id.bytes, at: base)
        }
        return !change.isRepair && change.author != share.partner.id.bytes
            && document.changes(in: base, notIn: change.parents).contains {
                isMatch($0) && !ledger.reviews.hasAsked(about: $0.id, for: share.id)
            }
    }

    /// Whether it is a copy of a version that has not come back from the members. They may be holding that version's text back.
    private func hidesItsPast(_ change: Change, in document: Document) -> Bool {
        ledger.roster.hasMembers && document.lacksOrigin(of: change)
    }

    /// Whether it may add text that was saved before the sharing, overwritten, and never seen by anybody.
    private func mayPredateShare(_ change: Change, in document: Document) throws -> Bool {
        let isOnUnseen = change.message == Bytes(SaveMark.onUnseen)
        guard SaveMark.followsUnseen(change.message), change.extent.added > 0 else {
            return false
        }
        let first = if case .since(let first) = past { first } else { base }
        let isStale = !document.changes(in: first, notIn: change.parents).isEmpty
        guard isOnUnseen, !isStale else { return isStale }
        // A note that began inside a shared subfolder has had no private past.
        if let subfolder, !note.node.isRenamed,
            note.node.birthplaces.allSatisfy({ !ledger.tree.hasMoved($0.directory) }),
            note.node.created?.timeMillis ?? 0 > subfolder.signature.timeMillis
        {
            return false
        }
        // A share's own history does not say which version it began as, only whether the guest has had another.
        if case .history(let entry) = past,
            try ledger.document(of: entry).changes(since: .empty).contains(where: {
                $0.parents != .empty && !$0.isRepair && $0.author != share.partner.id.bytes
            })
        {
            return false
        }
        // What others have changed since says nothing of the buffer on its author's machine.
        return document.changes(in: change.parents, notIn: first).allSatisfy {
            $0.isRepair || $0.author != change.author
        }
    }

    /// Whether it may have brought back a line that had been removed, and that the guest has never had. An
    /// editor that was open from before the note was shared does that if its base is guessed wrongly, or if
    /// it types in a passage that has since been deleted.
    private func revives(_ change: Change, after base: Version, in document: Document) throws -> Bool {
        guard !change.isRepair, change.author != share.partner.id.bytes else { return false }
        var suspects: Set<Line> = []
        if SaveMark.mayRevive(change.message) {
            suspects = try lines(of: document.content(at: Version([change.id])))
        }
        if note.history.isConflicted {
            for conflict in document.conflicts where conflict.authors.contains(change.author) {
                suspects.formUnion(lines(of: conflict.text))
            }
        }
        guard !suspects.isEmpty else { return false }
        return try hasPrivateLine(among: suspects.intersection(newLines(in: document)), in: document)
    }

    /// Whether a merge has brought back such a line, though no change that waits has added it. A merge with a change from
    /// before the sharing can, since it weighs the older changes anew.
    private func mergeRevives(in document: Document) throws -> Bool {
        let waiting = document.changes(since: base)
        let merged = (waiting.map(\.parents) + [note.node.version]).filter { $0.heads.count > 1 }
        guard !merged.isEmpty else { return false }
        var suspects = try newLines(in: document)
        for change in waiting.suffix(ShareGate.changesSearched).reversed()
        where !suspects.isEmpty && !change.isRepair {
            let had = try suspects.intersection(lines(of: document.content(at: Version([change.id]))))
            guard !had.isEmpty else { continue }
            try suspects.subtract(had.subtracting(lines(of: document.content(at: change.parents))))
        }
        guard !suspects.isEmpty else { return false }
        if case .since(let first) = past,
            Set(merged.flatMap(\.heads)).allSatisfy({
                document.changes(in: first, notIn: Version([$0])).isEmpty
            })
        {
            return false
        }
        return try hasPrivateLine(among: suspects, in: document)
    }

    /// The lines that the guest would get.
    private func newLines(in document: Document) throws -> Set<Line> {
        try lines(of: document.content).subtracting(lines(of: document.content(at: base)))
    }

    /// Whether one of the lines stood in the note before, and never in what the guest has had.
    private func hasPrivateLine(among suspects: Set<Line>, in document: Document) throws -> Bool {
        guard !suspects.isEmpty else { return false }
        // After a history is lost, `base` may be a copy of the file, whose past has come back from the members since.
        var earlier = document.changes(in: base, notIn: .empty)
        let origins = earlier.filter { $0.parents == .empty }.flatMap { document.origin(of: $0).heads }
        if !origins.isEmpty { earlier = document.changes(in: Version(base.heads + origins), notIn: .empty) }
        let old = try found(suspects, in: document, after: earlier)
        switch past {
        case .history(let entry):
            let lent = try ledger.document(of: entry)
            let unseen = old.subtracting(lines(of: lent.content))
            return try found(unseen, in: lent, after: lent.changes(since: .empty)) != unseen
        case .since(let first):
            let unseen = try old.subtracting(lines(of: document.content(at: first)))
            return try found(unseen, in: document, after: descendants(of: first, in: document)) != unseen
        }
    }

    /// The changes up to `base` that build on all of a version.
    private func descendants(of first: Version, in document: Document) -> [Change] {
        var reached = Dictionary(first.heads.map { ($0, Set([$0])) }) { $1 }
        return document.changes(in: base, notIn: first).filter { change in
            reached[change.id] = change.parents.heads.reduce([]) { $0.union(reached[$1] ?? []) }
            return reached[change.id]?.count == first.heads.count
        }
    }

    /// Those of the lines that stand after one of the latest of these changes.
    private func found(_ sought: Set<Line>, in document: Document, after changes: [Change]) throws -> Set<
        Line
    > {
        guard !sought.isEmpty else { return [] }
        var (found, bytesRead): (Set<Line>, Int) = ([], 0)
        for change in changes.suffix(ShareGate.changesSearched).reversed()
        where found.count < sought.count && bytesRead < ShareGate.bytesSearched && !change.isRepair {
            let content = try document.content(at: Version([change.id]))
            bytesRead += content.count
            found.formUnion(sought.intersection(lines(of: content)))
        }
        return found
    }

    private func lines(of file: Bytes) -> Set<Line> {
        Set(NoteText.plain(file).split(separator: 0x0A).filter(NoteText.hasWords))
    }
}

import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// Words the guesses that stand, and tells the person of new ones.
package final class Guesses: LedgerFollower {
    private let ledger: Ledger
    /// Working out both outcomes takes two merges. They never change, and `status` asks often.
    private var outcomes: [ID: Outcomes] = [:]
    /// The guesses that the person has not been told of.
    private var untold: [ID] = []

    init(ledger: Ledger) {
        self.ledger = ledger
        ledger.addFollower(self)
    }

    package func follow(_ change: LedgerChange) {
        if case .guessed(let id) = change { untold.append(id) }
    }

    func items() throws -> [OpenItem] {
        try ledger.reviews.open.compactMap { try item($0.key, $0.value) }
    }

    /// Reports the guesses that have been made or received since the last call, and still stand.
    package func reportNew() throws {
        let new = untold
        untold = []
        for id in new {
            guard let guess = ledger.reviews.open[id], let item = try item(id, guess), !item.isConflict else {
                continue
            }
            ledger.context.reporter.report(
                .review, "\(item.path): \(item.why) See `notefolder review`.", path: item.path)
        }
    }

    package func releaseMemory() {
        outcomes = [:]
    }

    /// Nil once nothing is left to choose.
    private func item(_ id: ID, _ guess: Guess) throws -> OpenItem? {
        guard let note = try ledger.entry(id: guess.note).map(ledger.principal), note.isLive, note.isNote
        else {
            return nil
        }
        func item(_ kind: ReviewItem.Kind) -> OpenItem {
            OpenItem(
                id: id, path: note.wanted ?? note.path, kind: kind, source: .guess(guess),
                authors: [guess.signature.author], timeMillis: guess.signature.timeMillis)
        }
        func item(in lines: CrossedLines?, of version: Version, why: String) throws -> OpenItem? {
            guard let lines, try lines.stand(in: ledger.content(of: note)) else { return nil }
            var found = OpenItem.text(
                in: note, versions: lines.versions.map { ("", $0) },
                source: .crossed(guess: id, note: note.id, in: version, lines),
                authors: [guess.signature.author], timeMillis: guess.signature.timeMillis)
            found.why = why
            return ledger.reviews.isSettled(found.id) ? nil : found
        }
        func text(of save: ChangeID) -> Bytes? { try? ledger.document(of: note).content(at: Version([save])) }
        switch guess.subject {
        case .base(let doubt, _, _, _):
            guard var both = try outcomes[id] ?? Outcomes(of: guess, in: ledger.document(of: note)) else {
                return nil
            }
            outcomes[id] = both
            let content = try ledger.content(of: note)
            both.follow(to: content)
            guard both.isOpen(in: content) else { return nil }
            return Guesses.worded(
                item(doubt == .stale ? .stale : doubt == .removal ? .removal : .rollback), doubt, both)
        case .crossed(let save, let firstLine, let lineCounts):
            return try item(
                in: text(of: save).flatMap {
                    CrossedLines(in: $0, firstLine: firstLine, lineCounts: lineCounts)
                },
                of: Version([save]),
                why: "A guest and a member edited the same lines at the same time, so each version was kept.")
        case .echo(let save, let line):
            // An echo is no less there for being typed in, so it is followed.
            return try item(
                in: text(of: save).flatMap {
                    try CrossedLines(in: ledger.content(of: note), following: line, of: $0)
                },
                of: note.node.version,
                why: "Typing crossed with other edits, and the merge may have made letters here stand twice.")
        case .match(let save):
            guard let (added, removed) = try lines(changedBy: save, in: note) else { return nil }
            let former = try ledger.formerPath(of: note, before: guess.signature)
            var found = item(.identity)
            found.why =
                "It appeared as \(former) went, and looks like it, so it is taken for that note, renamed."
            found.accept = "They stay one note."
            found.reverse = "This becomes a note of its own, and \(former) goes to the trash as it was."
            found.texts = [("Only in the new file", added), ("Only in \(former)", removed)].filter {
                !$0.1.isEmpty
            }
            return found
        case .lookalike(let other):
            guard let shared = try ledger.entry(id: other).map(ledger.principal), shared !== note,
                shared.node.version != .empty, try ledger.isShared(shared)
            else { return nil }
            let added = try Outcomes.lines(
                differingBetween: ledger.content(of: note), and: ledger.content(of: shared)
            ).0
            var found = item(.identity)
            found.why =
                shared.isLive
                ? "It has the name of a shared note, and may be another. It is kept apart, and private."
                : "It looks like the shared note \(shared.path), which has been deleted. It is kept private."
            found.accept = "It stays a private note."
            found.reverse = "It becomes that note, and those who share it get this text."
            found.texts = added.isEmpty ? [] : [("Not shared", Guesses.joined(added))]
            return found
        case .audience(let share, let change):
            guard let loan = ledger.roster.lent(share), !ledger.roster.hasEnded(share),
                let (added, _) = try lines(changedBy: change, in: note)
            else { return nil }
            let guest = ledger.name(of: loan.share.partner.id).printable
            var found = item(.identity)
            found.why =
                "Text that may never have been meant for \(guest) has come into this note, so they get no changes."
            found.accept = "\(guest) gets the note as it now is."
            found.reverse =
                "Sharing \(ledger.borders.roots(of: loan).first.map { "all of \($0)/" } ?? "it") with \(guest) ends."
            found.texts = [("Held back", added)]
            return found
        case .loss: return nil
        }
    }

    private func lines(changedBy id: ChangeID, in note: Entry) throws -> (added: Bytes, removed: Bytes)? {
        let document = try ledger.document(of: note)
        guard let change = document.change(id) else { return nil }
        let (added, removed) = try Outcomes.lines(
            differingBetween: document.content(at: Version([id])), and: document.content(at: change.parents))
        return (Guesses.joined(added), Guesses.joined(removed))
    }

    private static func worded(_ plain: OpenItem, _ doubt: Guess.Doubt, _ outcomes: Outcomes) -> OpenItem {
        var item = plain
        let wasKept = doubt == .stale || doubt == .rollbackRefused
        item.why =
            switch doubt {
            case .stale: "A save lacked newer text. Its editor may never have had that, so it was kept."
            case .removal: "A save removed text that its editor may never have had."
            case .rollbackRefused:
                "The file was replaced by an old version, as from a backup. The later text was kept."
            case .rollbackApplied: "The note went back to an old version, which removed later text."
            }
        item.accept = "The note stays as it is."
        item.reverse = wasKept ? "The save counts exactly as it was written." : "The removed text comes back."
        let labels = wasKept ? ("Kept", "The save had instead") : ("The save had instead", "Removed")
        let texts = [(labels.0, joined(outcomes.onlyTaken)), (labels.1, joined(outcomes.onlyOther))]
        item.texts = (wasKept ? texts : texts.reversed()).filter { !$0.1.isEmpty }
        return item
    }

    private static func joined(_ lines: [Bytes]) -> Bytes {
        lines.flatMap { $0 + [0x0A] }
    }
}

import Basics
import NoteStore
import SyncCore
import TextMerge

/// The mass deletions by guests that are held, on every member, until one of them decides.
package struct GuestLosses {
    /// More than `DeletionGuard.mostUnquestioned` files within this time are a mass deletion.
    package static let windowMillis: Int64 = 600_000

    private let ledger: Ledger

    package init(ledger: Ledger) {
        self.ledger = ledger
    }

    /// One line for each guest.
    package static func messages(for reviews: ReviewBook, roster: Roster) -> [String] {
        Dictionary(grouping: reviews.heldLosses, by: \.guess.signature.author).sorted { $0.key < $1.key }.map
        {
            "\(roster.name(of: $0.key).printable) has deleted or emptied \(counted($0.value.count, "shared file")) "
                + "together, which is held. Run `notefolder deletions apply` to agree, or "
                + "`notefolder deletions undo` to send them back."
        }
    }

    /// Settles all that are held, and returns their number.
    package func settle(applying: Bool) throws -> Int {
        let held = ledger.reviews.heldLosses
        for (id, _, guess) in held {
            if applying { try apply(guess) }
            try ledger.add(.review(.settle(item: id, isReversed: !applying, ledger.context.signature)))
        }
        return held.count
    }

    /// The files that the same guests deleted just before their holds began.
    package func lossesBeforeHolds() throws -> [Entry] {
        try Dictionary(grouping: ledger.reviews.heldLosses, by: \.share).sorted { $0.key < $1.key }.flatMap {
            id, losses -> [Entry] in
            guard let share = ledger.roster.lent(id),
                let start = losses.map(\.guess.signature.timeMillis).min()
            else { return [] }
            return try ledger.borders.entries(beneath: share).filter { entry in
                guard !entry.isLive, let deletion = entry.node.deletion, deletion.author == share.guest else {
                    return false
                }
                return try (0...GuestLosses.windowMillis).contains(start &- deletion.timeMillis)
                    && entry.wanted.map(ledger.claimants)?.isEmpty == true
            }
        }
    }

    /// A file that has left the subfolder meanwhile is out of the guest's reach.
    private func apply(_ guess: Guess) throws {
        guard case .loss(let id, let seen, let isEmptied) = guess.subject, let share = ledger.roster.lent(id),
            let entry = try ledger.entry(id: guess.note).map(ledger.principal), entry.isLive,
            ledger.borders.path(of: entry, in: share) != nil,
            try ledger.document(of: entry).holds(seen)
        else { return }
        if isEmptied, entry.isNote {
            try ledger.edit(entry, to: [], on: seen, by: guess.signature)
        } else {
            try ledger.record(.delete(seen: seen, guess.signature), about: entry)
        }
        ledger.trimDocuments()
    }
}

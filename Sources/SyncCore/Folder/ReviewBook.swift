import Basics
import TextMerge

/// The guesses that stand, and the items that have been settled, in whichever order their records came.
package struct ReviewBook: Sendable {
    /// By id.
    package private(set) var open: [ID: Guess] = [:]
    private var ended: Set<ID> = []
    /// The guesses that held a change back from a guest, open or not.
    private var holds: [[ID]: ID] = [:]

    package init() {}

    package mutating func apply(_ event: ReviewEvent, record: ID) {
        switch event {
        case .guess(let guess):
            if !ended.contains(record) { open[record] = guess }
            if let earlier = guess.replaces { end(earlier) }
            if case .audience(let share, let change) = guess.subject { holds[[share, change.raw]] = record }
        case .settle(let item, _, _): end(item)
        }
    }

    package func isSettled(_ item: ID) -> Bool {
        ended.contains(item)
    }

    /// The open guesses that keep changes from guests, by id.
    package var holding: [(share: ID, guess: Guess)] {
        holds.values.sorted().compactMap { id in
            guard let guess = open[id], case .audience(let share, _) = guess.subject else { return nil }
            return (share, guess)
        }
    }

    /// The losses by guests that are held, by id.
    package var heldLosses: [(id: ID, share: ID, guess: Guess)] {
        open.compactMap { id, guess in
            if case .loss(let share, _, _) = guess.subject { (id, share, guess) } else { nil }
        }.sorted { $0.id < $1.id }
    }

    /// Whether anybody has been asked if the share's guest should get this change.
    package func hasAsked(about change: ChangeID, for share: ID) -> Bool {
        holds[[share, change.raw]] != nil
    }

    private mutating func end(_ item: ID) {
        ended.insert(item)
        open[item] = nil
    }
}

import Basics
import TextMerge

/// The guesses that stand, and the items that have been settled, in whichever order their records came.
package struct ReviewBook: Sendable {
    /// By id.
    package private(set) var open: [ID: Guess] = [:]
    private var ended: Set<ID> = []
    /// The guesses that held a change back from a guest, open or not.
    private var holds: [[ID]: ID] = [:]
    private var accepted: Set<ID> = []

    package init() {}

    package mutating func apply(_ event: ReviewEvent, record: ID) {
        switch event {
        case .guess(let guess):
            if !ended.contains(record) { open[record] = guess }
            if let earlier = guess.replaces { end(earlier) }
            if case .audience(let share, let change) = guess.subject { holds[[share, change.raw]] = record }
        case .settle(let item, let isReversed, _):
            end(item)
            if !isReversed, holds.values.contains(item) { accepted.insert(item) }
        }
    }

    package func isSettled(_ item: ID) -> Bool {
        ended.contains(item)
    }

    /// Whether somebody has agreed that the share's guest gets this change. Nil if nobody has been asked.
    package func isCleared(_ change: ChangeID, for share: ID) -> Bool? {
        holds[[share, change.raw]].map(accepted.contains)
    }

    private mutating func end(_ item: ID) {
        ended.insert(item)
        open[item] = nil
    }
}

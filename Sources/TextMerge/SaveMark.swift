import Basics

/// The messages that mark a save as resting on a guess, so that no guest gets it unasked. The guess in `review`
/// would not do for that: it is a record of its own, and may arrive later.
package enum SaveMark {
    /// The file was tied to its note by likeness alone.
    package static let match: String = "taken for this note by its text"
    /// The save's base was unsure, and it has a line that had been removed.
    package static let revival: String = "may bring back removed lines"
    /// Its buffer may have made an earlier save that was overwritten unseen, so not all that it adds need be new.
    /// It may be a `revival` too.
    package static let unseen: String = "may repeat a save that was never seen"
    /// As `unseen`, where the save that may have overwritten the earlier one is this one's base.
    package static let onUnseen: String = "follows a save that was not seen"

    /// Whether a save with this message may have lines of one that was never seen.
    package static func followsUnseen(_ message: Bytes) -> Bool {
        [unseen, onUnseen].contains { message.elementsEqual($0.utf8) }
    }

    /// Whether a save with this message may have put back lines that had been removed.
    package static func mayRevive(_ message: Bytes) -> Bool {
        message.elementsEqual(revival.utf8) || followsUnseen(message)
    }
}

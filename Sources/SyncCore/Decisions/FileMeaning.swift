import Basics

/// What a file that has just been read means, given its record.
package enum FileMeaning: Equatable, Sendable {
    /// It has the recorded bytes.
    case unchanged
    /// A program is still writing it. `isOverdue` once the person should be told.
    case beingWritten(isOverdue: Bool)
    /// A note's file has no bytes. That is a loss like a deletion, unless a save fills it soon.
    case emptied
    /// A new file has no bytes yet, and gets the time of grace to be filled.
    case newAndEmpty
    /// The events that tell how the bytes were saved are still to be heard.
    case awaitingEvents
    /// A finished save, or a new note.
    case text
    /// Not text, and so carried whole.
    case opaque

    /// The closures are facts that cost a system call or a pass over the bytes. They are asked only if they
    /// matter.
    package struct Facts {
        package var isRecordedNote: Bool = false
        package var hasRecordedBytes: Bool = false
        package var isEmpty: Bool = false
        /// Whether its size differed from the number of bytes read.
        package var changedWhileRead: Bool = false
        /// Whether a program has it open for writing. Nil where the disk gives no leases.
        package var hasWriter: Bool?
        /// Whether events say that it was modified and not closed.
        package var seemsOpen: Bool = false
        /// How long ago it was changed, by its own time.
        package var ageMillis: Int64 = 0
        /// How long ago the first event called for this look.
        package var waitedMillis: Int64 = 0
        package var extendsRecordedBytes: () -> Bool = { false }
        package var hasUnheardEvents: () -> Bool = { false }
        package var isText: () -> Bool = { true }

        package init() {}
    }

    /// Without leases, how long a file that was modified and never closed must rest to count as finished.
    private static let unclosedMillis: Int64 = 30_000
    private static let overdueMillis: Int64 = 10_000

    package init(_ facts: Facts) {
        let isOpen =
            facts.hasWriter ?? (facts.seemsOpen && facts.ageMillis.magnitude < FileMeaning.unclosedMillis)
        let isYoung = facts.waitedMillis < LookQueue.graceMillis
        if facts.hasRecordedBytes {
            self = isOpen && facts.changedWhileRead ? .beingWritten(isOverdue: false) : .unchanged
        } else if isOpen, !FileMeaning.hasOnlyGrown(facts) {
            self = .beingWritten(isOverdue: facts.waitedMillis > FileMeaning.overdueMillis)
        } else if facts.isEmpty, facts.isRecordedNote {
            self = .emptied
        } else if facts.isEmpty, isYoung, facts.ageMillis < LookQueue.graceMillis {
            self = .newAndEmpty
        } else if facts.hasUnheardEvents(), isYoung {
            self = .awaitingEvents
        } else {
            self = facts.isText() ? .text : .opaque
        }
    }

    /// How long a new file must stand before it is recorded, lest it be a program's temporary one. A file with a note's
    /// name seldom is, and is waited for only briefly.
    package static func probationMillis(forNewFile name: Bytes) -> Int64 {
        Names.isNote(name) ? 300 : LookQueue.graceMillis
    }

    /// Whether a file that may still be open counts as saved, as a log does: it has only grown, and for a
    /// second.
    package static func hasOnlyGrown(_ facts: Facts) -> Bool {
        facts.waitedMillis >= LookQueue.graceMillis && !facts.isEmpty && facts.extendsRecordedBytes()
    }
}

/// What it means that a recorded file has been missing or empty for the time of grace.
package enum AbsenceMeaning: Equatable, Sendable {
    /// The person deleted or emptied it.
    case loss
    /// A file is there after all, and needs a look.
    case isBack
    /// The file is gone, but nobody deleted the note.
    case noDeletion

    package struct Facts {
        package enum Found: Sendable { case nothing, link, emptyFile, file }

        /// A link may also stand in place of a directory above it. An empty file with a writer counts as
        /// `file`.
        package var found: Found = .nothing
        /// Whether it was empty when the time of grace began, and no event has come since.
        package var hasStayedEmpty: Bool = false
        package var isLive: Bool = true
        /// Whether its path was not synced when it went.
        package var wasDormant: Bool = false
        /// Whether a crash came while we wrote it, so that it may never have reached its place.
        package var wasNeverSeen: Bool = false

        package init() {}
    }

    package init(_ facts: Facts) {
        self =
            switch facts.found {
            case .file: .isBack
            case .emptyFile: facts.hasStayedEmpty ? .loss : .isBack
            // A link in place of a note or its directory is more likely a reorganization than a deletion.
            case .link: .noDeletion
            case .nothing: facts.wasDormant || facts.wasNeverSeen || !facts.isLive ? .noDeletion : .loss
            }
    }
}

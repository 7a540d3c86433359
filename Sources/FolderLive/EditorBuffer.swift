import Basics
import FolderAPI
import TextMerge

/// Keeps track of which of the folder's edits an editor has applied.
///
/// The editor drops an edit that its own typing has overtaken, and says so only with its next edit. So this keeps the text
/// that the editor is known to have had, and the edits since.
package struct EditorBuffer {
    private struct Update {
        let delta: TextDelta
        /// How many edits the editor has been sent, up to this one. One that changes nothing there is not sent.
        let revision: Int
    }

    private static let mostKeptBytes: Int = 64 << 20

    package let number: Int
    package let note: ID
    package let isReadOnly: Bool
    private var confirmed: EditorText
    /// With all of `updates`.
    private var latest: EditorText
    private var updates: [Update] = []
    private var keptBytes: Int = 0
    /// How many edits `confirmed` has in it, as the editor counts and as the folder does.
    private var applied: (byEditor: Int, byFolder: Int) = (0, 0)
    /// How many edits the editor has made.
    package private(set) var made: Int = 0

    package init(_ content: Bytes, opened: LiveNews) {
        (number, note, isReadOnly) = (opened.buffer, opened.note, opened.isReadOnly)
        confirmed = EditorText(content, standingFor: opened.delta)
        latest = confirmed
    }

    /// For a client that holds the very text of the version that it opened.
    package init(showing opened: LiveNews) {
        let text = opened.delta.splices.flatMap(\.inserted)
        self.init(EditorText.view(of: text, hasFinalNewline: opened.delta.hasFinalNewline), opened: opened)
    }

    /// What to send the editor for an edit of the folder's. Nothing if the editor has overtaken it.
    package mutating func follow(_ delta: TextDelta, revision: Int) throws -> [Replacement] {
        guard revision == made else { return [] }
        let replacements = try latest.follow(delta)
        let sent = updates.last?.revision ?? applied.byEditor
        updates.append(Update(delta: delta, revision: sent + (replacements.isEmpty ? 0 : 1)))
        keptBytes += delta.splices.reduce(0) { $0 + $1.inserted.count }
        if updates.count > LiveRequest.mostUnconfirmed || keptBytes > EditorBuffer.mostKeptBytes {
            try confirm(updates.count / 2)
        }
        return replacements
    }

    /// What to send the folder for an edit that the editor made after applying `revision` edits.
    package mutating func type(_ replacements: [Replacement], revision: Int) throws -> (
        delta: TextDelta, revision: Int
    ) {
        guard !isReadOnly else {
            throw Failure("This note is shared read-only. Ask its owner to share it for writing.")
        }
        let sent = updates.last?.revision ?? applied.byEditor
        guard (applied.byEditor...sent).contains(revision) else {
            throw Failure(
                "An edit has the revision \(revision), where \(sent) was expected. Open the note again.")
        }
        try confirm(updates.prefix { $0.revision <= revision }.count)
        let delta = try confirmed.type(replacements)
        (latest, updates, keptBytes, made) = (confirmed, [], 0, made + 1)
        return (delta, applied.byFolder)
    }

    private mutating func confirm(_ count: Int) throws {
        guard count > 0 else { return }
        if count == updates.count {
            confirmed = latest
        } else {
            for update in updates[..<count] { _ = try confirmed.follow(update.delta) }
        }
        applied = (updates[count - 1].revision, applied.byFolder + count)
        updates.removeFirst(count)
        keptBytes = updates.lazy.flatMap(\.delta.splices).reduce(0) { $0 + $1.inserted.count }
    }
}

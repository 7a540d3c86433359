import Basics
import TextMerge

package struct LogRequest: Request {
    package typealias Reply = Log
    package static let command: String = "log"

    /// A note or a directory. Nil for the whole folder.
    package var note: Path?
    package var limit: Int?
    package var sinceMillis: Int64?
    /// A machine's name.
    package var author: Bytes?

    package init() {}

    package var mustNotReachVersion1: Bool { sinceMillis != nil || author != nil }

    package static let fields: [Field<Self>] = [
        Field("note", \.note, .ifSet), Field("limit", \.limit, .ifSet),
        Field("sinceMillis", \.sinceMillis, .ifSet), Field("by", \.author, .ifSet),
    ]
}

/// Each list has the newest first.
package struct Log: JSONObject {
    package struct Save: JSONObject {
        package var id: ID = .zero
        package var author: Bytes = []
        package var time: Timestamp = .zero
        package var path: Path = .root
        package var message: Bytes = []
        package var addedBytes: Int = 0
        package var removedBytes: Int = 0
        /// The start of the first line that it changed.
        package var excerpt: Bytes = []

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("id", \.id), Field("author", \.author), Field("time", \.time), Field("path", \.path),
            Field("message", \.message), Field("added", \.addedBytes), Field("removed", \.removedBytes),
            Field("excerpt", \.excerpt),
        ]
    }

    package struct Event: JSONObject {
        package enum Kind: String, JSONValue { case renamed, deleted }

        package var kind: Kind = .renamed
        /// For a rename, the new one.
        package var path: Path = .root
        package var from: Path?
        package var author: Bytes = []
        package var time: Timestamp = .zero

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("kind", \.kind), Field("path", \.path), Field("from", \.from, .ifSet),
            Field("author", \.author), Field("time", \.time),
        ]
    }

    package struct Attachment: JSONObject {
        package var path: Path = .root
        package var size: Int = 0
        package var author: Bytes = []
        package var time: Timestamp = .zero

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("path", \.path), Field("size", \.size), Field("author", \.author), Field("time", \.time),
        ]
    }

    package var versions: [Save] = []
    package var hasMore: Bool = false
    package var events: [Event] = []
    /// The versions of files that are carried whole.
    package var attachments: [Attachment] = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("versions", \.versions), Field("more", \.hasMore), Field("events", \.events),
        Field("attachments", \.attachments),
    ]
}

/// Takes back the edits, renames and deletions after a moment, by new changes that can be taken back in turn.
package struct RewindRequest: Request {
    package typealias Reply = Rewinding
    package static let command: String = "rewind"

    /// A note, a directory, or the root.
    package var path: Path = .root
    package var afterMillis: Int64 = Int64()
    /// Only this machine's. Nil for everybody's.
    package var author: Bytes?
    package var isDryRun: Bool = false
    /// If given, nothing is done unless the changes are still those of that dry run.
    package var plan: ID?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path, .required), Field("afterMillis", \.afterMillis, .required),
        Field("by", \.author, .ifSet), Field("check", \.isDryRun, .ifSet), Field("plan", \.plan, .ifSet),
    ]
}

package struct Rewinding: JSONObject {
    package struct Change: JSONObject {
        package enum Action: String, JSONValue { case edit, rename, delete, restore }

        package var action: Action = .edit
        package var path: Path = .root
        package var from: Path?

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("action", \.action), Field("path", \.path), Field("from", \.from, .ifSet),
        ]
    }

    package var changes: [Change] = []
    /// What cannot be put back, and why.
    package var skipped: [Problem] = []
    package var plan: ID = .zero
    package var isDone: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("changes", \.changes), Field("skipped", \.skipped), Field("plan", \.plan),
        Field("done", \.isDone),
    ]
}

/// Finds the lines that hold all the words, in any letter case.
package struct SearchRequest: Request {
    package typealias Reply = Matches
    package static let command: String = "search"

    package var words: [Bytes] = []
    package var includesHistory: Bool = false
    package var limit: Int?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("words", \.words, .required), Field("history", \.includesHistory, .ifSet),
        Field("limit", \.limit, .ifSet),
    ]
}

package struct Matches: JSONObject {
    package struct Match: JSONObject {
        package var path: Path = .root
        /// Counts from 1.
        package var line: Int = 0
        package var text: Bytes = []
        /// For a line that no note has now, the first version that had it.
        package var version: ID?

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("path", \.path), Field("line", \.line), Field("text", \.text),
            Field("version", \.version, .ifSet),
        ]
    }

    /// By path, and within one the present lines first.
    package var matches: [Match] = []
    package var hasMore: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("matches", \.matches), Field("more", \.hasMore)]
}

/// What `export` has written.
package struct Exported: JSONObject {
    package var path: Path = .root
    package var commits: Int = 0
    package var files: Int = 0
    /// Versions of attachments that this machine has no copy of.
    package var missing: Int = 0

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("commits", \.commits), Field("files", \.files),
        Field("missing", \.missing),
    ]
}

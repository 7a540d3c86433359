import Basics
import SyncCore

package struct StatusRequest: Request {
    package typealias Reply = Status
    package static let command: String = "status"

    /// Whether to list the files that are not synced.
    package var explainsUnsynced: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("why", \.explainsUnsynced, .ifSet)]
}

/// The defaults are those of a folder that cannot be read.
package struct Status: JSONObject {
    package struct Unsynced: JSONObject {
        package struct File: JSONObject {
            package var path: Path = .root
            package var reason: String = ""

            package init() {}

            package static let fields: [Field<Self>] = [Field("path", \.path), Field("reason", \.reason)]
        }

        package var count: Int = 0
        package var files: [File]?

        package init() {}

        package static let fields: [Field<Self>] = [Field("count", \.count), Field("files", \.files, .ifSet)]
    }

    package struct Recent: JSONObject {
        package var path: Path = .root
        package var author: Bytes = []
        package var time: Timestamp = .zero

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("path", \.path), Field("author", \.author), Field("time", \.time),
        ]
    }

    package struct Invitation: JSONObject {
        package var name: Bytes = []
        package var address: String = ""

        package init() {}

        package static let fields: [Field<Self>] = [Field("name", \.name), Field("address", \.address)]
    }

    /// A note that is open in a live editor.
    package struct Editing: JSONObject {
        package var path: Path = .root
        /// Of the machines that have it open.
        package var names: [Bytes] = []

        package init() {}

        package static let fields: [Field<Self>] = [Field("path", \.path), Field("names", \.names)]
    }

    /// What no other machine is known to have.
    package struct OnlyHere: JSONObject {
        package var changes: Int = 0
        /// How many files those changes and unsent attachments are in.
        package var files: Int = 0
        /// Some of them.
        package var paths: [Path] = []

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("changes", \.changes), Field("files", \.files), Field("paths", \.paths),
        ]
    }

    package var isWatching: Bool = false
    package var name: Bytes = []
    package var id: ID?
    package var isPaused: Bool = false
    package var notes: Int = 0
    package var attachments: Int = 0
    package var peers: [PeerStatus] = []
    /// Only a running folder gives these.
    package var relays: [RelayStatus] = []
    package var problems: [Problem] = []
    package var conflicts: Int = 0
    package var heldDeletions: Int = 0
    /// How many items wait in `review`.
    package var review: Int = 0
    /// The format that the group works in.
    package var format: Int = 1
    /// The machines that keep it from a newer one.
    package var awaited: [Bytes] = []
    package var unsynced: Unsynced = Unsynced()
    package var transfers: [Transfer] = []
    package var recent: [Recent] = []
    package var invitations: [Invitation] = []
    package var port: Int?
    package var folder: Path = .root
    package var files: FileChoice = .notes
    /// Nil from a version 1 `watch`.
    package var onlyHere: OnlyHere?
    /// Whether some file has changed, and is yet to be read.
    package var isRecording: Bool = false
    package var editing: [Editing] = []
    package var mailboxes: [MailboxStatus] = []

    package init() {}

    package mutating func addProblems(_ messages: [String], in path: Path = .root) {
        problems += messages.map { Problem($0, at: path) }
    }

    package static let fields: [Field<Self>] = [
        Field("watching", \.isWatching), Field("name", \.name), Field("id", \.id),
        Field("paused", \.isPaused), Field("notes", \.notes), Field("attachments", \.attachments),
        Field("relays", \.relays, .ifSet),
        Field("peers", \.peers), Field("problems", \.problems), Field("conflicts", \.conflicts),
        Field("heldDeletions", \.heldDeletions), Field("review", \.review), Field("format", \.format),
        Field("awaited", \.awaited), Field("unsynced", \.unsynced), Field("transfers", \.transfers),
        Field("recent", \.recent), Field("invitations", \.invitations), Field("port", \.port, .ifSet),
        Field("folder", \.folder), Field("files", \.files), Field("onlyHere", \.onlyHere),
        Field("recording", \.isRecording), Field("editing", \.editing), Field("mailboxes", \.mailboxes),
    ]
}

/// Something that needs attention for as long as it lasts.
package struct Problem: JSONObject {
    /// The root for a problem with the folder as a whole.
    package var path: Path = .root
    package var message: String = ""

    package init() {}

    package init(_ message: String, at path: Path = .root) {
        (self.message, self.path) = (message, path)
    }

    package static let fields: [Field<Self>] = [Field("path", \.path), Field("message", \.message)]
}

/// Long work that is under way.
package struct Transfer: JSONObject {
    package enum Unit: String, JSONValue { case notes, bytes }

    package var path: Path = .root
    package var done: Int = 0
    package var total: Int = 0
    package var unit: Unit = .notes
    package var activity: String = ""

    package init() {}

    package init(_ activity: String, path: Path = .root, done: Int, of total: Int, _ unit: Unit) {
        (self.activity, self.path, self.done, self.total, self.unit) = (activity, path, done, total, unit)
    }

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("done", \.done), Field("total", \.total), Field("unit", \.unit),
        Field("activity", \.activity),
    ]
}

import Basics
import TextMerge

/// How a person has named a version. With nothing typed, the latest is meant.
package struct VersionChoice: Equatable, Sendable {
    /// An id, the start of one, or a time.
    package var typed: Bytes?
    /// What that comes to as a time, in the person's zone, if it is one.
    package var wallMillis: Int64?

    package init(typed: Bytes? = nil, wallMillis: Int64? = nil) {
        (self.typed, self.wallMillis) = (typed, wallMillis)
    }
}

package struct ShowRequest: Request {
    package typealias Reply = ShownVersion
    package static let command: String = "show"

    package var note: Path = .root
    package var at: VersionChoice = VersionChoice()

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note), Field("at", \.at.typed, .ifSet), Field("atMillis", \.at.wallMillis, .ifSet),
    ]
}

package struct ShownVersion: JSONObject {
    package var path: Path = .root
    package var version: Version = .empty
    package var content: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("version", \.version), Field("content", \.content),
    ]
}

/// The latest save against what it was made on, or a chosen version against the present.
package struct DiffRequest: Request {
    package typealias Reply = Difference
    package static let command: String = "diff"

    package var note: Path = .root
    package var at: VersionChoice = VersionChoice()
    /// Whether a chosen version too is compared with what it was made on.
    package var isAlone: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note), Field("at", \.at.typed, .ifSet), Field("atMillis", \.at.wallMillis, .ifSet),
        Field("alone", \.isAlone, .ifSet),
    ]
}

package struct Difference: JSONObject {
    package var path: Path = .root
    package var from: Version = .empty
    package var to: Version = .empty
    package var old: Bytes = []
    package var new: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("from", \.from), Field("to", \.to), Field("old", \.old),
        Field("new", \.new),
    ]
}

package struct BlameRequest: Request {
    package typealias Reply = Blame
    package static let command: String = "blame"

    package var note: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [Field("note", \.note)]
}

package struct Blame: JSONObject {
    package struct Line: JSONObject {
        package var number: Int = 0
        package var text: Bytes = []
        package var version: ID = .zero
        package var author: Bytes = []
        package var time: Timestamp = .zero

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("line", \.number), Field("text", \.text), Field("version", \.version),
            Field("author", \.author), Field("time", \.time),
        ]
    }

    package var path: Path = .root
    package var lines: [Line] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path), Field("lines", \.lines)]
}

/// Brings back a deleted note, or the text of a chosen version.
package struct RestoreRequest: Request {
    package typealias Reply = Restoration
    package static let command: String = "restore"

    package var note: Path = .root
    package var at: VersionChoice = VersionChoice()

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note), Field("at", \.at.typed, .ifSet), Field("atMillis", \.at.wallMillis, .ifSet),
    ]
}

/// Takes back one save, and keeps the later ones.
package struct UndoRequest: Request {
    package typealias Reply = Restoration
    package static let command: String = "undo"

    package var note: Path = .root
    package var at: VersionChoice = VersionChoice()

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note), Field("at", \.at.typed, .ifSet), Field("atMillis", \.at.wallMillis, .ifSet),
    ]
}

package struct Restoration: JSONObject {
    package var path: Path = .root
    package var version: Version = .empty
    package var message: String = ""

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("version", \.version), Field("message", \.message),
    ]
}

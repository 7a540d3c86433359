import Basics
import TextMerge

package struct ReadRequest: Request {
    package typealias Reply = NoteVersion
    package static let command: String = "read"

    package var note: Path = .root
    /// Nil for the latest. With a version, a note in the trash can be read too.
    package var version: Version?

    package init() {}

    package static let fields: [Field<Self>] = [Field("note", \.note), Field("version", \.version, .ifSet)]
}

/// A note with its text at one version, which is the latest unless another was asked for.
package struct NoteVersion: JSONObject {
    package var path: Path = .root
    package var id: ID = .zero
    package var title: Bytes = []
    package var version: Version = .empty
    package var content: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("id", \.id), Field("title", \.title), Field("version", \.version),
        Field("content", \.content),
    ]
}

/// Makes a note at a path that is free.
package struct CreateRequest: Request {
    package typealias Reply = NoteVersion
    package static let command: String = "create"

    package var path: Path = .root
    package var content: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path, .required), Field("content", \.content, .required),
    ]
}

/// Saves a whole text on the version that the client had. Changes that came since are merged in.
package struct EditRequest: Request {
    package typealias Reply = NoteVersion
    package static let command: String = "edit"

    package var note: Path = .root
    package var base: Version = .empty
    package var content: Bytes = []
    /// Shown beside the version in `log`.
    package var comment: String = ""

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note, .required), Field("on", \.base, .required),
        Field("content", \.content, .required), Field("message", \.comment, .ifSet),
    ]
}

/// Moves a note or attachment to a path that is free.
package struct RenameRequest: Request {
    package typealias Reply = NotePlace
    package static let command: String = "rename"

    package var note: Path = .root
    package var path: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note, .required), Field("path", \.path, .required),
    ]
}

/// Moves a note or attachment to the trash.
package struct DeleteRequest: Request {
    package typealias Reply = NotePlace
    package static let command: String = "delete"

    package var note: Path = .root
    /// If given, a note that has changed since is not deleted.
    package var seen: Version?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note, .required), Field("seen", \.seen, .ifSet),
    ]
}

package struct NotePlace: JSONObject {
    package var path: Path = .root
    package var id: ID = .zero

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path), Field("id", \.id)]
}

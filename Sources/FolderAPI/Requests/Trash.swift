import Basics

package struct TrashRequest: Request {
    package typealias Reply = Trash
    package static let command: String = "trash"

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct Trash: JSONObject {
    package struct Note: JSONObject {
        package var path: Path = .root
        package var id: ID = .zero
        package var title: Bytes = []
        package var deleted: Timestamp = .zero
        package var author: Bytes = []

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("path", \.path), Field("id", \.id), Field("title", \.title), Field("deleted", \.deleted),
            Field("author", \.author),
        ]
    }

    /// The latest deletion first.
    package var notes: [Note] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("notes", \.notes)]
}

/// Erases a note and its history on every machine.
package struct PurgeRequest: Request {
    package typealias Reply = Purge
    package static let command: String = "purge"

    package var note: Path = .root
    package var isDryRun: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("note", \.note), Field("check", \.isDryRun, .ifSet)]
}

package struct Purge: JSONObject {
    package var path: Path = .root
    package var versions: Int = 0

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path), Field("versions", \.versions)]
}

/// Settles a mass deletion that is being held.
package struct DeletionsRequest: Request {
    package enum Action: String, JSONValue { case apply, undo }

    package typealias Reply = DeletionCount
    package static let command: String = "deletions"

    package var action: Action = .undo

    package init() {}

    package static let fields: [Field<Self>] = [Field("action", \.action)]
}

package struct DeletionCount: JSONObject {
    package var count: Int = 0

    package init() {}

    package static let fields: [Field<Self>] = [Field("count", \.count)]
}

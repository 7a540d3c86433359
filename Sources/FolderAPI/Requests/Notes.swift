import Basics

// Wherever a request has a `note`, that is a path within the folder, or else a note's id or the start of one.

package struct ListRequest: Request {
    package typealias Reply = NoteList
    package static let command: String = "list"

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct NoteList: JSONObject {
    package struct Note: JSONObject {
        package var path: Path = .root
        package var id: ID = .zero
        package var title: Bytes = []
        package var modified: Timestamp = .zero
        /// These two are set only for a borrowed note.
        package var owner: Bytes?
        package var isReadOnly: Bool?

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("path", \.path), Field("id", \.id), Field("title", \.title), Field("modified", \.modified),
            Field("owner", \.owner, .ifSet), Field("readOnly", \.isReadOnly, .ifSet),
        ]
    }

    package struct Attachment: JSONObject {
        package var path: Path = .root
        package var size: Int = 0
        package var isHere: Bool = false

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("path", \.path), Field("size", \.size), Field("held", \.isHere),
        ]
    }

    /// The folder's own notes and then the borrowed ones, each by path.
    package var notes: [Note] = []
    package var attachments: [Attachment] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("notes", \.notes), Field("attachments", \.attachments)]
}

/// Starts an empty note, with a name made from its title.
package struct NewRequest: Request {
    package typealias Reply = NewNote
    package static let command: String = "new"

    package var title: Bytes = []
    package var directory: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("title", \.title, .required), Field("directory", \.directory),
    ]
}

package struct NewNote: JSONObject {
    package var path: Path = .root
    package var id: ID = .zero
    package var title: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("id", \.id), Field("title", \.title),
    ]
}

package struct TitleRequest: Request {
    package typealias Reply = NoteTitle
    package static let command: String = "title"

    package var note: Path = .root
    /// Nil only asks.
    package var title: Bytes?

    package init() {}

    package static let fields: [Field<Self>] = [Field("note", \.note), Field("title", \.title, .ifSet)]
}

package struct NoteTitle: JSONObject {
    package var path: Path = .root
    package var title: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path), Field("title", \.title)]
}

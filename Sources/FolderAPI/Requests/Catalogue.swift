import Basics
import TextMerge

/// The list of notes, and then every change to it, until the client hangs up.
package struct CatalogueRequest: Request {
    package typealias Reply = Nothing
    package typealias Interim = CatalogueNews
    package static let command: String = "catalogue"
    package static let needs: Needs = Needs(notes: false, watch: true)

    package init() {}

    package static let fields: [Field<Self>] = []
}

/// The whole list comes first, in several parts and with the newest note first.
package struct CatalogueNews: JSONObject {
    package struct Card: JSONObject {
        package var id: ID = .zero
        package var path: Path = .root
        package var title: Bytes = []
        package var modified: Timestamp = .zero
        package var version: Version = .empty
        /// These two are set only for a borrowed note.
        package var owner: Bytes?
        package var isReadOnly: Bool?
        package var isLent: Bool = false
        /// Whether it is borrowed as part of a subfolder, in which files can be made and moved.
        package var isInSubfolder: Bool = false

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("id", \.id), Field("path", \.path), Field("title", \.title), Field("modified", \.modified),
            Field("version", \.version), Field("owner", \.owner, .ifSet),
            Field("readOnly", \.isReadOnly, .ifSet),
            Field("lent", \.isLent, .ifSet), Field("inSubfolder", \.isInSubfolder, .ifSet),
        ]
    }

    /// New or changed.
    package var notes: [Card] = []
    package var gone: [ID] = []
    /// Whether every note has been listed by now.
    package var isComplete: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("notes", \.notes), Field("gone", \.gone), Field("complete", \.isComplete),
    ]
}

/// The start of each note's text. To stay quick, the reply may leave out those that come after very long ones.
package struct ExcerptsRequest: Request {
    package typealias Reply = Excerpts
    package static let command: String = "excerpts"
    package static let needs: Needs = Needs(notes: false)
    package static let mostNotes: Int = 50

    package var notes: [ID] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("notes", \.notes, .required)]
}

package struct Excerpts: JSONObject {
    package struct Excerpt: JSONObject {
        package var id: ID = .zero
        package var text: Bytes = []

        package init() {}

        package static let fields: [Field<Self>] = [Field("id", \.id), Field("text", \.text)]
    }

    package var excerpts: [Excerpt] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("excerpts", \.excerpts)]
}

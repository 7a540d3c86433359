import Basics
import TextMerge

/// Has `watch` start or stop the web app's server, as its settings now say. It ends once the server listens.
package struct WebRequest: Request {
    package typealias Reply = Nothing
    package static let command: String = "web"
    package static let needs: Needs = Needs(notes: false, watch: true)

    /// Whether a server that is running has the wrong settings.
    package var restarts: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("restart", \.restarts, .ifSet)]
}

/// Saves the text of a client that has lost its connection, and does not know how much of its typing had arrived. Sending
/// it twice saves it once. All texts are as `NoteText.shown` gives them.
package struct DraftRequest: Request {
    /// A text that the client had after `base`.
    package struct Step: JSONObject {
        package var textHash: ID = .zero
        /// Set if the step was the folder's edit, and nil if it was the client's own.
        package var version: Version?

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("hash", \.textHash, .required), Field("version", \.version, .ifSet),
        ]
    }

    package typealias Reply = DraftOutcome
    package static let command: String = "draft"

    package var note: Path = .root
    package var base: Version = .empty
    /// Oldest first.
    package var trail: [Step] = []
    package var content: Bytes = []
    package var isDryRun: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note, .required), Field("on", \.base, .required), Field("trail", \.trail),
        Field("content", \.content, .required), Field("check", \.isDryRun, .ifSet),
    ]
}

/// A failure of the request may pass, as a full disk does. A `refusal` is for good.
package struct DraftOutcome: JSONObject {
    /// The version that has exactly the client's text.
    package var version: Version?
    package var refusal: String?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("version", \.version, .ifSet), Field("refusal", \.refusal, .ifSet),
    ]
}

/// Whether a file that is synced stands at exactly this path. It fails if there is no such file on any machine.
package struct LocateRequest: Request {
    package typealias Reply = FetchState
    package static let command: String = "locate"

    package var path: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path, .required)]
}

/// A free path beside a note, at which a new file would be synced. Nothing is put there.
package struct VacancyRequest: Request {
    package typealias Reply = Vacancy
    package static let command: String = "vacancy"

    package var note: Path = .root
    /// What the file would like to be called.
    package var name: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note, .required), Field("name", \.name, .required),
    ]
}

package struct Vacancy: JSONObject {
    package var path: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path)]
}

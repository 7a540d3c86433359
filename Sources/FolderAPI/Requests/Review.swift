import Basics

package struct ReviewRequest: Request {
    package typealias Reply = ReviewList
    package static let command: String = "review"

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct ReviewList: JSONObject {
    /// By path, and oldest first within one.
    package var items: [ReviewItem] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("items", \.items)]
}

/// A guess or conflict, as a person is shown it.
package struct ReviewItem: JSONObject {
    package enum Kind: String, JSONValue { case stale, removal, rollback, identity, text, name, title, copy }

    package struct Text: JSONObject {
        package var label: String = ""
        package var text: Bytes = []

        package init() {}

        package static let fields: [Field<Self>] = [Field("label", \.label), Field("text", \.text)]
    }

    package var id: Bytes = []
    package var path: Path = .root
    package var kind: Kind = .stale
    package var authors: [Bytes] = []
    package var time: Timestamp = .zero
    package var why: String = ""
    /// What each way of settling it does.
    package var accept: String = ""
    package var reverse: String = ""
    package var texts: [Text] = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("id", \.id), Field("path", \.path), Field("kind", \.kind), Field("authors", \.authors),
        Field("time", \.time), Field("why", \.why), Field("accept", \.accept), Field("reverse", \.reverse),
        Field("texts", \.texts),
    ]
}

package struct SettleRequest: Request {
    package enum Action: String, JSONValue { case accept, reverse }

    package typealias Reply = Settlement
    package static let command: String = "review"
    package static let tellingKey: String? = "action"

    package var action: Action = .accept
    /// The item's id, or its start.
    package var id: Bytes = []
    /// In reversing a conflict in text, which version stays, counting from 1.
    package var keep: Int?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("action", \.action, .required), Field("id", \.id), Field("keep", \.keep, .ifSet),
    ]
}

package struct Settlement: JSONObject {
    package var id: Bytes = []
    package var path: Path = .root
    package var action: SettleRequest.Action = .accept
    package var message: String = ""

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("id", \.id), Field("path", \.path), Field("action", \.action), Field("message", \.message),
    ]
}

package struct ConflictsRequest: Request {
    package typealias Reply = ConflictList
    package static let command: String = "conflicts"

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct ConflictList: JSONObject {
    package struct Conflict: JSONObject {
        package var path: Path = .root
        package var kind: ReviewItem.Kind = .text
        package var authors: [Bytes] = []
        /// These three are set for a conflict in text. Lines count from 1.
        package var firstLine: Int?
        package var lastLine: Int?
        package var text: Bytes?
        /// The name or title that lost.
        package var other: Bytes?
        package var id: Bytes = []

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("path", \.path), Field("kind", \.kind), Field("authors", \.authors),
            Field("firstLine", \.firstLine, .ifSet), Field("lastLine", \.lastLine, .ifSet),
            Field("text", \.text, .ifSet), Field("other", \.other, .ifSet), Field("id", \.id),
        ]
    }

    package var conflicts: [Conflict] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("conflicts", \.conflicts)]
}

import Basics
import SyncCore

/// Every event from now on, until the client hangs up or the folder stops.
package struct EventsRequest: Request {
    package typealias Reply = Nothing
    package typealias Interim = Event
    package static let command: String = "events"
    package static let needs: Needs = Needs(notes: false, watch: true)

    package init() {}

    package static let fields: [Field<Self>] = []
}

/// Ends once every machine that can be reached is level with this one.
package struct SyncRequest: Request {
    package typealias Reply = SyncOutcome
    package typealias Interim = Status
    package static let command: String = "sync"
    package static let needs: Needs = Needs(reach: .outward)

    package var timeoutSeconds: Int?

    package init() {}

    package static let fields: [Field<Self>] = [Field("timeoutSeconds", \.timeoutSeconds, .ifSet)]
}

package struct SyncOutcome: JSONObject {
    package var level: [Bytes] = []
    package var unreachable: [Bytes] = []
    package var mailboxes: [MailboxStatus] = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("peers", \.level), Field("unreachable", \.unreachable), Field("mailboxes", \.mailboxes, .ifSet),
    ]
}

package struct PauseRequest: Request {
    package typealias Reply = PauseState
    package static let command: String = "pause"
    package static let needs: Needs = Needs(notes: false)

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct ResumeRequest: Request {
    package typealias Reply = PauseState
    package static let command: String = "resume"
    package static let needs: Needs = Needs(notes: false)

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct PauseState: JSONObject {
    package var isPaused: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("paused", \.isPaused)]
}

/// Shows or sets which kinds of file the whole group syncs.
package struct FilesRequest: Request {
    package typealias Reply = FilesState
    package static let command: String = "files"

    /// Nil only asks.
    package var choice: FileChoice?

    package init() {}

    package static let fields: [Field<Self>] = [Field("files", \.choice, .ifSet)]
}

package struct FilesState: JSONObject {
    package var choice: FileChoice = .notes

    package init() {}

    package static let fields: [Field<Self>] = [Field("files", \.choice)]
}

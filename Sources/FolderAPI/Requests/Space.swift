import Basics

package struct StorageRequest: Request {
    package typealias Reply = Storage
    package static let command: String = "storage"

    package var trims: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("trim", \.trims, .ifSet)]
}

/// Sizes in bytes.
package struct Storage: JSONObject {
    package var notes: Int = 0
    package var history: Int = 0
    package var trash: Int = 0
    package var attachments: Int = 0
    package var attachmentsElsewhere: Int = 0
    package var budget: Int?
    package var free: Int = 0
    package var freed: Int?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("notes", \.notes), Field("history", \.history), Field("trash", \.trash),
        Field("attachments", \.attachments), Field("attachmentsElsewhere", \.attachmentsElsewhere),
        Field("budget", \.budget), Field("free", \.free), Field("freed", \.freed, .ifSet),
    ]
}

/// Ends once the attachment is on this disk.
package struct FetchRequest: Request {
    package typealias Reply = FetchState
    package typealias Interim = Status
    package static let command: String = "fetch"
    package static let needs: Needs = Needs(reach: .outward)

    package var path: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path)]
}

package struct FetchState: JSONObject {
    package var path: Path = .root
    package var isHere: Bool = false
    /// False once every linked member is known to lack it.
    package var isReachable: Bool = true

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("held", \.isHere), Field("reachable", \.isReachable),
    ]
}

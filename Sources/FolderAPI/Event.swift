import Basics

/// Something that happened in a running folder.
package struct Event: JSONObject {
    /// docs/library.md says when each happens.
    package enum Kind: String, JSONValue {
        case scanned, saved, received, renamed, deleted
        case conflict, review, overruled, deletionsHeld
        case progress, problem, peer, invitation, notice
    }

    package var kind: Kind = .notice
    /// The file concerned, if there is just one.
    package var path: Path?
    /// One line for a person, free of control codes.
    package var message: String = ""
    /// The files that were just written, moved or removed because of changes made elsewhere.
    package var incomingPaths: [Path] = []

    package init() {}

    package init(_ kind: Kind, _ message: String, path: Path? = nil, incomingPaths: [Path] = []) {
        (self.kind, self.message, self.path, self.incomingPaths) = (kind, message, path, incomingPaths)
    }

    package static let fields: [Field<Self>] = [
        Field("kind", \.kind), Field("path", \.path), Field("message", \.message),
        Field("incomingPaths", \.incomingPaths, .ifSet),
    ]

    /// As `watch --json` prints it.
    package func logged(at time: Timestamp) -> JSON {
        .object(
            [JSON.Member(key: Bytes("time"), value: time.json)] + Event(kind, message, path: path).members)
    }
}

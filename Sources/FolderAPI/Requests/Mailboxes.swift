import Basics

/// Lists the mailboxes, or changes the list. Every action but `list` and `remove` ends after a round.
package struct MailboxRequest: Request {
    package typealias Reply = MailboxList
    package typealias Interim = Status
    package static let command: String = "mailbox"

    package enum Action: String, JSONValue {
        case list, add, remove, key
        /// As `list`, after trying each mailbox.
        case check
    }

    package var action: Action = .list
    package var place: Bytes = []
    /// Left out, those of a mailbox that is known already stay.
    package var user: Bytes?
    package var password: Bytes?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("action", \.action), Field("place", \.place, .ifSet), Field("user", \.user, .ifSet),
        Field("password", \.password, .ifSet),
    ]
}

package struct MailboxList: JSONObject {
    package var mailboxes: [MailboxStatus] = []
    /// The machines that made the recovery keys which stand, one for each key.
    package var recoveryKeys: [Bytes] = []
    /// The recovery key that has just been made.
    package var key: String?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("mailboxes", \.mailboxes), Field("recoveryKeys", \.recoveryKeys), Field("key", \.key, .ifSet),
    ]
}

package struct MailboxStatus: JSONObject {
    package var place: Bytes = []
    /// Nil if no round has ever ended.
    package var lastReached: Timestamp?
    /// How many changes it is not known to hold, and how many attachments are waiting to go there.
    package var unsent: Int = 0
    package var unsentFiles: Int = 0
    /// The attachments that this machine wants, and that neither it nor any other source has so far.
    package var missing: [Path] = []
    /// What the history takes there, without attachments.
    package var objects: Int = 0
    package var bytes: Int = 0
    /// How many machines that are not paired with this one were last seen to write there.
    package var strangers: Int = 0
    /// The cause and the next step.
    package var problem: String?

    package init() {}

    package static func sentence(about place: Bytes, _ message: String) -> String {
        "Mailbox \(place.printable): \(message)"
    }

    /// Names `missing`, if there is any.
    package var missingSentence: String? {
        guard !missing.isEmpty else { return nil }
        let names = missing.prefix(10).map(\.description) + (missing.count > 10 ? ["and more"] : [])
        return MailboxStatus.sentence(
            about: place,
            "It lacks the content of \(names.joined(separator: ", ")). That comes when a machine that holds it syncs."
        )
    }

    /// The problem, with the place.
    package var complaint: String? { problem.map { MailboxStatus.sentence(about: place, $0) } }

    package static let fields: [Field<Self>] = [
        Field("place", \.place), Field("lastReached", \.lastReached), Field("unsent", \.unsent),
        Field("unsentFiles", \.unsentFiles), Field("objects", \.objects), Field("bytes", \.bytes),
        Field("missing", \.missing), Field("strangers", \.strangers), Field("problem", \.problem),
    ]
}

/// Joins the group whose mailbox this is, on the strength of a recovery key, and takes in all that it holds.
package struct RecoverRequest: Request {
    package typealias Reply = Recovery
    package typealias Interim = Status
    package static let command: String = "recover"
    package static let needs: Needs = Needs(setUp: .always)

    package var place: Bytes = []
    package var user: Bytes?
    package var password: Bytes?
    package var key: Bytes = []
    /// Whether notes that are here already may be merged with the recovered ones.
    package var mayMerge: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("place", \.place, .required), Field("user", \.user, .ifSet),
        Field("password", \.password, .ifSet),
        Field("key", \.key, .required), Field("merge", \.mayMerge, .ifSet),
    ]
}

package struct Recovery: JSONObject {
    package var notes: Int = 0
    package var attachments: Int = 0
    /// The other machines of the group, which can still read its mailboxes.
    package var members: [Bytes] = []
    /// What could not be brought back.
    package var problems: [String] = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("notes", \.notes), Field("attachments", \.attachments), Field("members", \.members),
        Field("problems", \.problems),
    ]
}

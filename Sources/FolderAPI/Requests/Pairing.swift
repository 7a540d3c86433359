import Basics
import SyncCore

/// Offers the whole folder to whoever has the code.
package struct PairRequest: Request {
    package typealias Reply = Pairing
    package typealias Interim = Offer
    package static let command: String = "pair"
    package static let needs: Needs = Needs(setUp: .unlessAway, reach: .listening, notes: false)

    /// What this machine is to be called.
    package var machineName: Bytes?

    package init() {}

    package static let fields: [Field<Self>] = [Field("machineName", \.machineName, .ifSet)]
}

/// Offers one note or subfolder to whoever has the code.
package struct ShareRequest: Request {
    package typealias Reply = Pairing
    package typealias Interim = Offer
    package static let command: String = "share"
    package static let needs: Needs = Needs(setUp: .unlessAway, reach: .listening)

    package var note: Path = .root
    package var isReadOnly: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("note", \.note, .required), Field("readOnly", \.isReadOnly, .ifSet),
    ]
}

/// Offers the whole folder, or one note or subfolder, to a machine nearby.
package struct InviteRequest: Request {
    package typealias Reply = Pairing
    package typealias Interim = Offer
    package static let command: String = "invite"
    package static let needs: Needs = Needs(setUp: .unlessAway, reach: .listening)

    package var name: Bytes = []
    package var note: Path?
    package var isReadOnly: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("name", \.name), Field("note", \.note, .ifSet), Field("readOnly", \.isReadOnly, .ifSet),
    ]
}

package struct Offer: JSONObject {
    package var code: String = ""
    package var usesDiscovery: Bool = true
    package var addresses: [String] = []
    /// The whole address of the group's relay, for the joining machine.
    package var relay: String?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("code", \.code), Field("discovery", \.usesDiscovery), Field("addresses", \.addresses),
        Field("relay", \.relay, .ifSet),
    ]
}

/// Takes up the offer that has this code.
package struct JoinRequest: Request {
    package typealias Reply = Pairing
    package typealias Interim = Question
    package static let command: String = "pair"
    package static let tellingKey: String? = "code"
    package static let needs: Needs = Needs(setUp: .always, reach: .outward, notes: false)

    package var code: String = ""
    package var address: String?
    /// The address of a relay at which the offer waits. It takes the place of `address`.
    package var relay: String?
    /// What this machine is to be called.
    package var machineName: Bytes?
    /// Whether to refuse an offer of a whole folder.
    package var isGuestOnly: Bool = false
    /// Whether a person is there to answer a `Question`.
    package var canAsk: Bool = false

    package init() {}

    package var mustNotReachVersion1: Bool { isGuestOnly || canAsk || relay != nil }

    package static let fields: [Field<Self>] = [
        Field("code", \.code), Field("address", \.address, .ifSet), Field("relay", \.relay, .ifSet),
        Field("machineName", \.machineName, .ifSet), Field("guest", \.isGuestOnly, .ifSet),
        Field("canAsk", \.canAsk, .ifSet),
    ]
}

/// Takes up the invitation that is waiting.
package struct AcceptRequest: Request {
    package typealias Reply = Pairing
    package typealias Interim = Question
    package static let command: String = "accept"
    package static let needs: Needs = Needs(notes: false)

    package var code: String = ""
    /// Whether to refuse an offer of a whole folder.
    package var isGuestOnly: Bool = false
    /// Whether a person is there to answer a `Question`.
    package var canAsk: Bool = false

    package init() {}

    package var mustNotReachVersion1: Bool { isGuestOnly || canAsk }

    package static let fields: [Field<Self>] = [
        Field("code", \.code), Field("guest", \.isGuestOnly, .ifSet), Field("canAsk", \.canAsk, .ifSet),
    ]
}

/// Asks whether to merge this folder with that of the named machine.
package struct Question: JSONObject {
    package var id: ID = .zero
    package var name: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("question", \.id), Field("name", \.name)]
}

package struct AnswerRequest: Request {
    package typealias Reply = Nothing
    package static let command: String = "answer"
    package static let needs: Needs = Needs(notes: false)

    package var question: ID = .zero
    package var isAgreed: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("question", \.question), Field("agreed", \.isAgreed)]
}

/// The other machine.
package struct Pairing: JSONObject {
    package var name: Bytes = []
    package var id: ID = .zero
    package var role: Peer.Role = .member
    /// Whether this folder goes on syncing afterwards.
    package var isWatching: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("name", \.name), Field("id", \.id), Field("role", \.role), Field("watching", \.isWatching),
    ]
}

package struct DeclineRequest: Request {
    package typealias Reply = Declined
    package static let command: String = "decline"
    package static let needs: Needs = Needs(notes: false)

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct Declined: JSONObject {
    package var name: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("name", \.name)]
}

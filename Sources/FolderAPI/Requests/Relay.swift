import Basics

/// Shows the relays that the folder uses.
package struct RelayRequest: Request {
    package typealias Reply = RelayList
    package static let command: String = "relay"
    package static let needs: Needs = Needs(notes: false)

    /// Whether first to end the group's use of a relay.
    package var turnsOff: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("off", \.turnsOff, .ifSet)]
}

/// Tries a relay, and makes it the group's unless the address is wrong, or a dead one would replace another.
package struct UseRelayRequest: Request {
    package typealias Reply = RelayList
    package static let command: String = "relay"
    package static let tellingKey: String? = "address"
    package static let needs: Needs = Needs(reach: .outward, notes: false)

    package var address: String = ""

    package init() {}

    package static let fields: [Field<Self>] = [Field("address", \.address, .required)]
}

package struct RelayList: JSONObject {
    /// The group's comes first.
    package var relays: [RelayStatus] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("relays", \.relays)]
}

/// It never holds the secret.
package struct RelayStatus: JSONObject {
    /// `HOST:PORT`.
    package var place: String = ""
    package var fingerprint: ID?
    /// The machine whose shared notes come through it. Nil for the group's relay.
    package var owner: Bytes?
    package var isConnected: Bool = false
    /// Why it is not.
    package var detail: String?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("place", \.place), Field("fingerprint", \.fingerprint), Field("owner", \.owner, .ifSet),
        Field("connected", \.isConnected), Field("detail", \.detail, .ifSet),
    ]
}

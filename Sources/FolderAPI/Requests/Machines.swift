import Basics
import SyncCore

// Wherever a request has the `name` of a paired machine, the start of its id will do.

package struct PeersRequest: Request {
    package typealias Reply = PeerList
    package static let command: String = "peers"
    package static let needs: Needs = Needs(notes: false)

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct PeerList: JSONObject {
    package var peers: [PeerStatus] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("peers", \.peers)]
}

package struct PeerStatus: JSONObject {
    package var name: Bytes = []
    package var id: ID = .zero
    package var isConnected: Bool = false
    package var role: Peer.Role = .member
    /// Where it is linked.
    package var address: String?
    /// Whether the link runs through a relay, whose address is then given.
    package var isRelayed: Bool = false
    /// Why it is not linked.
    package var detail: String?
    /// Where it is looked for. Only `peers` gives these.
    package var addresses: [String]?
    /// `role` is `guest` on both sides of a share. This tells that it is the other machine that lends.
    package var isOwner: Bool = false
    /// Nil if it has never been linked to this machine.
    package var lastSeen: Timestamp?
    /// How many changes it is not known to have.
    package var unsent: Int = 0

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("name", \.name), Field("id", \.id), Field("connected", \.isConnected), Field("role", \.role),
        Field("address", \.address, .ifSet), Field("relayed", \.isRelayed, .ifSet),
        Field("detail", \.detail, .ifSet),
        Field("addresses", \.addresses, .ifSet), Field("owner", \.isOwner), Field("lastSeen", \.lastSeen),
        Field("unsent", \.unsent),
    ]
}

/// Says where a paired machine is.
package struct AddressRequest: Request {
    package typealias Reply = PeerAddress
    package static let command: String = "peers"
    package static let tellingKey: String? = "name"
    package static let needs: Needs = Needs(notes: false)

    package var name: Bytes = []
    package var address: String = ""

    package init() {}

    package static let fields: [Field<Self>] = [Field("name", \.name), Field("address", \.address)]
}

package struct PeerAddress: JSONObject {
    package var name: Bytes = []
    package var address: String = ""

    package init() {}

    package static let fields: [Field<Self>] = [Field("name", \.name), Field("address", \.address)]
}

/// Ends every tie with a machine: its membership, and the notes shared either way.
package struct UnpairRequest: Request {
    package typealias Reply = Unpairing
    package static let command: String = "unpair"

    package var name: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("name", \.name)]
}

package struct Unpairing: JSONObject {
    package var name: Bytes = []
    package var id: ID = .zero

    package init() {}

    package static let fields: [Field<Self>] = [Field("name", \.name), Field("id", \.id)]
}

package struct MembersRequest: Request {
    package typealias Reply = MemberList
    package static let command: String = "members"

    package var note: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [Field("note", \.note)]
}

package struct MemberList: JSONObject {
    package struct Member: JSONObject {
        package var name: Bytes = []
        package var id: ID = .zero
        package var access: Access = .owner
        /// The shared subfolder through which a guest has it, if it is not shared itself.
        package var through: Path?

        package init() {}

        package init(name: Bytes, id: ID, access: Access) {
            (self.name, self.id, self.access) = (name, id, access)
        }

        package static let fields: [Field<Self>] = [
            Field("name", \.name), Field("id", \.id), Field("access", \.access),
            Field("through", \.through, .ifSet),
        ]
    }

    package enum Access: String, JSONValue { case owner, write, read }

    package var path: Path = .root
    package var members: [Member] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("path", \.path), Field("members", \.members)]
}

package struct UnshareRequest: Request {
    package typealias Reply = Unsharing
    package static let command: String = "unshare"

    package var note: Path = .root
    package var name: Bytes = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("note", \.note), Field("name", \.name)]
}

package struct Unsharing: JSONObject {
    package var path: Path = .root
    package var name: Bytes = []
    /// A shared subfolder through which the guest still has it.
    package var through: Path?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("path", \.path), Field("name", \.name), Field("through", \.through, .ifSet),
    ]
}

package struct NearbyRequest: Request {
    package typealias Reply = NearbyList
    package static let command: String = "nearby"
    package static let needs: Needs = Needs(reach: .outward, notes: false)

    package init() {}

    package static let fields: [Field<Self>] = []
}

package struct NearbyList: JSONObject {
    package struct Machine: JSONObject {
        package var name: Bytes = []
        package var address: String = ""
        package var isPaired: Bool = false
        package var id: ID?

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("name", \.name), Field("address", \.address), Field("paired", \.isPaired),
            Field("id", \.id),
        ]
    }

    package var machines: [Machine] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("machines", \.machines)]
}

package struct VisibleRequest: Request {
    package typealias Reply = Visibility
    package static let command: String = "visible"
    package static let needs: Needs = Needs(notes: false)

    /// Nil only asks.
    package var isOn: Bool?

    package init() {}

    package static let fields: [Field<Self>] = [Field("on", \.isOn, .ifSet)]
}

package struct Visibility: JSONObject {
    package var isVisible: Bool = false

    package init() {}

    package static let fields: [Field<Self>] = [Field("visible", \.isVisible)]
}

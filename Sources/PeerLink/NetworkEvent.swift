import Basics
import SyncCore

/// What a turn of the `Network` has to tell.
package enum NetworkEvent: Equatable, Sendable {
    case connected(ID)
    /// Messages that were under way may be lost. A replaced link gives this, then `connected`.
    case disconnected(ID)
    case message(Bytes, from: ID)
    /// Both machines have stored their trust in each other.
    case paired(Ticket, Machine)
    case pairingFailed(Ticket, Failure)
    case invited(Invitation)
    case addressBookChanged
    /// A peer is to be found at the relay with this address, or if that is empty at none: this machine has
    /// joined it there, or it is no member and has said so.
    case relayLearned(Bytes, of: ID)
    /// One printable line for the person.
    case notice(String)
}

/// Names one offer, invitation or attempt to join. Unless it is cancelled, it ends in exactly one
/// `paired` or `pairingFailed`.
package struct Ticket: Hashable, Sendable {
    private let number: Int

    package init(number: Int) {
        self.number = number
    }
}

/// The reasons complete "NAME is not connected: …".
package enum LinkState: Equatable, Sendable {
    case connected(Address)
    case connecting
    case unreachable(String)
    case refused(String)
}

/// Where to take connections.
package enum Listen: Equatable, Sendable {
    case exactly(Address)
    /// On every interface, at this port or another if it is busy.
    case preferring(UInt16)
    case none
}

/// What a machine on the local network says about itself. None of it is proven.
package struct NearbyMachine: Equatable, Sendable {
    package let name: Bytes
    package let address: Address
    package let id: ID?
    package internal(set) var paired: Bool = false
    /// To try beside `address`.
    var otherAddresses: [Address] = []

    package init(name: Bytes, address: Address, id: ID?) {
        self.name = name
        self.address = address
        self.id = id
    }
}

/// A request to pair. The name is the sender's own claim until the code proves it.
package struct Invitation: Equatable, Sendable {
    package let name: Bytes
    package let address: Address
}

/// Collects the events of the network's parts in the order in which they happen.
final class EventQueue {
    private var events: [NetworkEvent] = []

    var isEmpty: Bool { events.isEmpty }

    func post(_ event: NetworkEvent) {
        events.append(event)
    }

    func take() -> [NetworkEvent] {
        defer { events = [] }
        return events
    }
}

/// The first of two deadlines, where nil is never.
func earlier(_ one: Int64?, _ other: Int64?) -> Int64? {
    guard let one, let other else { return one ?? other }
    return min(one, other)
}

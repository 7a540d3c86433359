import Basics
import SyncCore

/// What two machines say on the control channel. docs/protocols.md gives the order and the bytes.
package enum LinkMessage: Equatable, Sendable {
    /// The protocol versions that this build speaks.
    package static let spokenVersions: ClosedRange<Int> = 1...2
    /// The first version that has `relayInUse` and `relay`.
    static let versionWithRelays: Int = 2

    /// The first message in each direction. Its form never changes.
    case versions(ClosedRange<Int>)
    /// The last message of a connection.
    case refuse(Refusal)

    case greet(Greeting)
    /// From the machine with the lower id: this connection is now the link, and has this number.
    case select(link: UInt64)
    case heartbeat
    /// Asks for a `probeReply` at once.
    case probe
    case probeReply
    case addresses([AddressReport])
    /// Another running machine has shown the receiver's key.
    case cloneSeen
    /// To a guest: the address of the relay at which the sender waits, or nothing for none.
    case relayInUse(Bytes)

    case join(offer: Int, share: Bytes)
    case answer(share: Bytes, proof: Bytes)
    case confirm(proof: Bytes, Introduction)
    case welcome(Introduction, terms: Bytes)
    case stored
    /// The sender could not store the trust, for this reason.
    case notStored(Bytes)
    case invite(offer: Int, Introduction)

    /// Between a machine and a relay.
    case relay(RelayMessage)
}

/// Asks to make a connection the link between two paired machines.
package struct Greeting: Equatable, Sendable {
    /// Random for each start of the process, which tells a restart or a clone from a second dial.
    package var run: UInt64
    /// Where the sender listens, or 0.
    package var port: UInt16
    /// The number of the last link that the sender had with the receiver, or 0.
    package var lastLink: UInt64

    package init(run: UInt64, port: UInt16, lastLink: UInt64) {
        self.run = run
        self.port = port
        self.lastLink = lastLink
    }
}

/// What a machine says about itself when it invites, and once the code has been proved.
package struct Introduction: Equatable, Sendable {
    package var name: Bytes
    /// Where it listens, or 0.
    package var port: UInt16

    package init(name: Bytes, port: UInt16) {
        self.name = Bytes(name.prefix(Limits.machineNameBytes))
        self.port = port
    }
}

/// Where one member may be found.
package struct AddressReport: Equatable, Sendable {
    package static let addressLimit: Int = 8

    package let id: ID
    package let addresses: [Address]

    package init(id: ID, addresses: [Address]) {
        self.id = id
        self.addresses = Array(addresses.prefix(AddressReport.addressLimit))
    }
}

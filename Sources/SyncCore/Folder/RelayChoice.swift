import Basics

/// Which relay joins machines that cannot reach each other.
package struct RelayChoice: Equatable, Sendable, BinaryValue {
    package static let addressBytes: Int = 512

    /// Nil for the group's own relay. Otherwise the machine that lends this one a note, and is found at this
    /// relay; such a record never leaves the guest.
    package let owner: ID?
    /// As `relay serve` prints it, secret included. Empty for no relay.
    package let address: Bytes

    package init(owner: ID?, address: Bytes) {
        (self.owner, self.address) = (owner, address)
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(optional: owner)
        writer.blob(address)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(owner: try reader.takeOptional(), address: try reader.blob(atMost: Self.addressBytes))
    }
}

/// The relays at which one machine waits, by their addresses.
package struct RelayPlan: Equatable, Sendable {
    /// The group's, or empty.
    package var group: Bytes
    /// Those of the machines that lend this one a note.
    package var owners: [ID: Bytes]
    /// The machines to which this one lends a note. They are told the group's relay.
    package var guests: Set<ID>

    package init(group: Bytes = [], owners: [ID: Bytes] = [:], guests: Set<ID> = []) {
        (self.group, self.owners, self.guests) = (group, owners, guests)
    }
}

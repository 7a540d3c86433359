import Basics

/// One folder on one computer, as others know it.
package struct Machine: Equatable, Sendable {
    /// The 32 bytes of its Ed25519 public key.
    package let key: Bytes
    /// The hash of `key`.
    package let id: ID
    package var name: Bytes

    package init(key: Bytes, name: Bytes) {
        self.key = key
        self.id = ID(hashing: key)
        self.name = name
    }
}

/// A machine that this one links to, or once did.
package struct Peer: Equatable, Sendable {
    package enum Role: String, Sendable {
        /// Holds the whole folder.
        case member
        /// Holds single notes of ours, or shares single notes with us. It learns of no other peer.
        case guest
        /// Was unpaired. It is told so, and nothing else.
        case removed
    }

    package var machine: Machine
    package var role: Role

    package init(machine: Machine, role: Role) {
        self.machine = machine
        self.role = role
    }
}

/// Messages keep their order within a lane, and a link sends frames of lower lanes first.
package enum Lane: UInt8, CaseIterable, Sendable {
    case live, history, attachments
}

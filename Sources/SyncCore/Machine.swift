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
        /// Holds notes or subfolders of ours, or shares some with us.
        case guest
        /// Was unpaired. It is told so, and nothing else.
        case removed
    }

    package var machine: Machine
    package var role: Role
    /// Whether it is the guest of a share that any member here may carry, so that it and they must find each other.
    package var isCarried: Bool = false
    /// Whether it carries such a share to this machine.
    package var isCarrier: Bool = false

    package init(machine: Machine, role: Role) {
        self.machine = machine
        self.role = role
    }
}

/// Messages keep their order within a lane, and a link sends frames of lower lanes first.
package enum Lane: UInt8, CaseIterable, Sendable {
    case live, history, attachments
}

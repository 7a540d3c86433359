/// Why the other machine ends a connection on purpose. The numbers are part of the protocol.
package enum Refusal: UInt8, CaseIterable, Sendable, CustomStringConvertible {
    /// Also stands for any number that this version does not know.
    case unspecified = 0
    case unknownMachine = 1
    case removed = 2
    case paused = 3
    /// The two machines have a link already.
    case duplicate = 4
    /// Another running machine has the same key.
    case clone = 5
    case noOffer = 6
    case offerExpired = 7
    case offerUsed = 8
    case wrongCode = 9
    case declined = 10
    /// It is hidden, or has had too many invitations.
    case notInvitable = 11
    case cancelled = 12
    /// From a relay.
    case wrongSecret = 13
    case relayFull = 14

    /// A clause about the machine that refused.
    package var description: String {
        switch self {
        case .unspecified: "it refused the connection"
        case .unknownMachine: "it does not know this machine; if that lasts, pair the two again"
        case .removed: "it has unpaired this machine; the notes stay here, and `notefolder pair` joins again"
        case .paused: "it is paused; run `notefolder resume` there"
        case .duplicate: "it has another connection to this machine"
        case .clone: "a copy of this folder is running with the same key; stop one of the two"
        case .noOffer: "it is not offering this code"
        case .offerExpired: "the code has expired"
        case .offerUsed: "the code has been tried already, and is good for one try"
        case .wrongCode: "the code is wrong, and is good for one try"
        case .declined: "it declined the invitation"
        case .notInvitable: "it takes no invitations now"
        case .cancelled: "it cancelled the pairing"
        case .wrongSecret: "it does not take the secret in this address"
        case .relayFull: "it has as many machines as it can serve"
        }
    }
}

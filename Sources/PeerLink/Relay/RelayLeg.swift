import Basics
import Posix

/// One half of a relayed connection: a TCP stream to the relay, which starts with a token that is good once.
/// The relay passes all that follows to the other half, unread.
struct RelayLeg {
    /// The first byte of a leg. No TLS record starts with it, so legs and lines share one port.
    static let mark: UInt8 = 0x80
    static let openingBytes: Int = 17

    let relay: RelayAddress
    /// Where the line that gave the token leads, since a host name may stand for several computers.
    let target: SocketAddress
    let token: ID

    var opening: Bytes { [RelayLeg.mark] + token.bytes }
}

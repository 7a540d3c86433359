import Basics

/// All that a machine needs to use a relay: `relay://HOST:PORT/FINGERPRINT/SECRET`.
///
/// Its description leaves the secret out, so that it is safe in any message. Only `text` has it.
package struct RelayAddress: Hashable, Sendable, CustomStringConvertible {
    package static let defaultPort: UInt16 = 22427
    private static let scheme: Bytes = Bytes("relay://")

    package let place: Address
    /// The hash of the relay's public key.
    package let fingerprint: ID
    let secret: ID

    package init(place: Address, fingerprint: ID, secret: ID) {
        (self.place, self.fingerprint, self.secret) = (place, fingerprint, secret)
    }

    package init?(parsing text: Bytes) {
        let parts = text.dropFirst(RelayAddress.scheme.count).split(
            separator: UInt8(ascii: "/"), omittingEmptySubsequences: false)
        guard text.starts(with: RelayAddress.scheme), parts.count == 3,
            let place = Address(parsing: parts[0].printable, defaultPort: RelayAddress.defaultPort),
            place.port != 0, let fingerprint = ID(hex: parts[1]), let secret = ID(hex: parts[2])
        else { return nil }
        self.init(place: place, fingerprint: fingerprint, secret: secret)
    }

    /// Parses what a person typed. The failure does not repeat it, since most of a secret may be in it.
    package init(typed text: String) throws(Failure) {
        guard let address = RelayAddress(parsing: Bytes(text)) else {
            throw Failure(
                "That is not a relay's address. Copy all of the one that `notefolder relay serve` gives: "
                    + "relay://HOST:PORT/FINGERPRINT/SECRET.")
        }
        self = address
    }

    package var text: String { "relay://\(place)/\(fingerprint)/\(secret)" }

    package var description: String { place.description }

    /// `message` with what follows each `relay://` left out, up to the end of that word.
    package static func concealed(in message: String) -> String {
        var (kept, rest) = (Bytes(), Bytes(message)[...])
        while let byte = rest.popFirst() {
            kept.append(byte)
            guard kept.ends(with: scheme) else { continue }
            kept += "...".utf8
            rest = rest.drop { $0 > 0x20 && $0 != UInt8(ascii: "\"") }
        }
        return String(decoding: kept, as: UTF8.self)
    }
}

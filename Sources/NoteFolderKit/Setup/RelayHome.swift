import Basics
import PeerLink
import Posix

/// What `relay serve` keeps in the state directory, so that its address outlasts a restart. It keeps nothing
/// else.
package struct RelayHome {
    package let keys: KeyPair
    package let secret: ID

    private let directory: Path

    /// Makes the key and the secret on first use.
    package init(in state: StateDirectory) throws {
        directory = state.path.appending(Bytes("relay"))
        let path = directory.appending(Bytes("key"))
        let text = try RelayHome.explaining {
            if let text = try Files.read(path) { return text }
            let text = Bytes("\(KeyPair.generate().seed.hex) \(Bytes.secretRandom(count: 16).hex)\n")
            try Files.makeDirectories(path.parent, mode: 0o700)
            try Files.write(text, to: path, mode: 0o600)
            return text
        }
        let words = text.split { $0 <= 0x20 }
        guard words.count == 2, let keys = Bytes(hex: words[0]).flatMap({ try? KeyPair(seed: $0) }),
            let secret = ID(hex: words[1])
        else {
            throw Failure(
                "The relay's key in \(path) is damaged. Restore it from a backup, or delete it and give "
                    + "the new address to `notefolder relay use`.")
        }
        (self.keys, self.secret) = (keys, secret)
    }

    /// Holds the latest address, for a relay whose output goes to a log.
    package var addressPath: Path { directory.appending(Bytes("address")) }

    /// Writes the address of a relay at `place` to `addressPath`, and returns it.
    package func publish(at place: Address) throws -> RelayAddress {
        let address = RelayAddress(place: place, fingerprint: ID(hashing: keys.publicKey), secret: secret)
        let line = Bytes(address.text + "\n")
        try RelayHome.explaining {
            if try Files.read(addressPath) != line { try Files.write(line, to: addressPath, mode: 0o600) }
        }
        return address
    }

    private static func explaining<Result>(_ body: () throws -> Result) throws -> Result {
        do {
            return try body()
        } catch let error as SystemError {
            throw Failure(
                "Cannot keep the relay's key: \(error). Set XDG_STATE_HOME to a writable directory."
            )
        }
    }
}

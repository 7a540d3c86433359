import Basics
import CSodium

/// The Ed25519 key that is a machine's identity.
package struct KeyPair: Sendable {
    static let keyBytes: Int = 32

    /// The secret, from which all else is derived.
    package let seed: Bytes
    package let publicKey: Bytes

    package static func generate() -> KeyPair {
        KeyPair(checkedSeed: .secretRandom(count: keyBytes))
    }

    package init(seed: Bytes) throws {
        guard seed.count == KeyPair.keyBytes else {
            throw MalformedData("a key has \(seed.count) bytes instead of \(KeyPair.keyBytes)")
        }
        self.init(checkedSeed: seed)
    }

    private init(checkedSeed seed: Bytes) {
        precondition(sodiumIsReady, "libsodium failed to start")
        var publicKey = Bytes(repeating: 0, count: KeyPair.keyBytes)
        var expanded = Bytes(repeating: 0, count: crypto_sign_secretkeybytes())
        crypto_sign_seed_keypair(&publicKey, &expanded, seed)
        sodium_memzero(&expanded, crypto_sign_secretkeybytes())
        self.seed = seed
        self.publicKey = publicKey
    }
}

extension [UInt8] {
    /// Bytes from the system's generator, which nobody can predict.
    package static func secretRandom(count: Int) -> Bytes {
        (0..<count).map { _ in .random(in: .min ... .max) }
    }
}

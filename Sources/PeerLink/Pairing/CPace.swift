import Basics
import CSodium

/// One side of CPace with ristretto255 and SHA-512, in the initiator-responder setting of
/// draft-irtf-cfrg-cpace-21. It turns a short shared secret into a strong key, and lets whoever takes
/// part test one guess at the secret and no more.
package struct CPace {
    /// The outcome, with the tags by which each side proves that it has the same key.
    package struct Agreement {
        package let key: Bytes
        package let initiatorProof: Bytes
        package let responderProof: Bytes
    }

    package static let shareBytes: Int = 32
    package static let proofBytes: Int = 64
    private static let domain: Bytes = Bytes("CPaceRistretto255")
    private static let hashBlockBytes: Int = 128

    /// What to send to the other side.
    package let share: Bytes
    private let scalar: Bytes
    private let session: Bytes

    /// - Parameter scalar: Only for test vectors. Otherwise a random one is drawn.
    package init(secret: Bytes, channel: Bytes, session: Bytes, scalar: Bytes? = nil) throws {
        precondition(sodiumIsReady, "libsodium failed to start")
        self.session = session
        self.scalar = scalar ?? CPace.output(32) { crypto_core_ristretto255_scalar_random($0) }
        share = try CPace.multiply(
            CPace.generator(secret: secret, channel: channel, session: session), by: self.scalar)
    }

    package static func generator(secret: Bytes, channel: Bytes, session: Bytes) -> Bytes {
        let padding = Bytes(repeating: 0, count: max(0, hashBlockBytes - 1 - joined(domain, secret).count))
        let digest = hash(joined(domain, secret, padding, channel, session))
        return output(shareBytes) { crypto_core_ristretto255_from_hash($0, digest) }
    }

    /// Throws for a point that is not valid, and for a product that is the identity.
    package static func multiply(_ point: Bytes, by scalar: Bytes) throws -> Bytes {
        var product = Bytes(repeating: 0, count: shareBytes)
        guard point.count == shareBytes, scalar.count == 32,
            crypto_scalarmult_ristretto255(&product, scalar, point) == 0
        else {
            throw MalformedData("a key share is not valid")
        }
        return product
    }

    /// Compares in constant time.
    package static func matches(_ proof: Bytes, _ expected: Bytes) -> Bool {
        proof.count == expected.count && sodium_memcmp(proof, expected, proof.count) == 0
    }

    package func agree(
        with otherShare: Bytes, asInitiator: Bool, initiatorData: Bytes = [], responderData: Bytes = []
    ) throws -> Agreement {
        let point = try CPace.multiply(otherShare, by: scalar)
        let first = CPace.joined(asInitiator ? share : otherShare, initiatorData)
        let second = CPace.joined(asInitiator ? otherShare : share, responderData)
        let key = CPace.hash(CPace.joined(CPace.domain + Bytes("_ISK"), session, point) + first + second)
        let proofKey = CPace.hash(Bytes("CPaceMac") + session + key)
        return Agreement(
            key: key, initiatorProof: CPace.tag(first, key: proofKey),
            responderProof: CPace.tag(second, key: proofKey))
    }

    /// Each part after its length, which the draft calls `lv_cat`.
    static func joined(_ parts: Bytes...) -> Bytes {
        var writer = ByteWriter()
        for part in parts { writer.blob(part) }
        return writer.bytes
    }

    private static func hash(_ bytes: Bytes) -> Bytes {
        output(64) { crypto_hash_sha512($0, bytes, UInt64(bytes.count)) }
    }

    private static func tag(_ message: Bytes, key: Bytes) -> Bytes {
        var state = crypto_auth_hmacsha512_state()
        crypto_auth_hmacsha512_init(&state, key, key.count)
        crypto_auth_hmacsha512_update(&state, message, UInt64(message.count))
        return output(proofBytes) { crypto_auth_hmacsha512_final(&state, $0) }
    }

    private static func output(_ count: Int, _ fill: (UnsafeMutablePointer<UInt8>) -> Void) -> Bytes {
        var bytes = Bytes(repeating: 0, count: count)
        bytes.withUnsafeMutableBufferPointer { fill($0.baseAddress!) }
        return bytes
    }
}

import Basics
import CSodium
import SyncCore

// Everything here is a function of its inputs. Nonces and one-time keys are keyed hashes of what they protect, so
// neither a restored machine nor a poor source of randomness can use one for two different contents.

/// 256-bit BLAKE2b, keyed unless `key` is empty.
func digest(of bytes: Bytes, key: Bytes = []) -> Bytes {
    precondition(sodiumIsReady, "libsodium failed to start")
    var output = Bytes(repeating: 0, count: 32)
    crypto_generichash(&output, 32, bytes, UInt64(bytes.count), key, key.count)
    return output
}

/// The Ed25519 key of a machine or of a recovery key. In its X25519 form it opens what is sealed to it.
package struct SigningKey: Sendable {
    static let signatureBytes: Int = 64
    /// Keeps these signatures apart from those that the same key makes in TLS.
    private static let context: Bytes = Bytes("notefolder mailbox 1")

    package let publicKey: Bytes
    private let seed: Bytes
    private let secret: Bytes

    /// - Precondition: `seed` has 32 bytes.
    package init(seed: Bytes) {
        precondition(sodiumIsReady && seed.count == 32, "a seed has 32 bytes")
        var (publicKey, secret) = (Bytes(repeating: 0, count: 32), Bytes(repeating: 0, count: 64))
        crypto_sign_seed_keypair(&publicKey, &secret, seed)
        (self.seed, self.publicKey, self.secret) = (seed, publicKey, secret)
    }

    package var writer: Writer { Writer(key: publicKey) }

    package func signature(of bytes: Bytes) -> Bytes {
        let message = SigningKey.context + digest(of: bytes)
        var signature = Bytes(repeating: 0, count: SigningKey.signatureBytes)
        crypto_sign_detached(&signature, nil, message, UInt64(message.count), secret)
        return signature
    }

    package static func isValid(_ signature: Bytes, of bytes: Bytes, by key: Bytes) -> Bool {
        let message = context + digest(of: bytes)
        return signature.count == signatureBytes && key.count == 32
            && crypto_sign_verify_detached(signature, message, UInt64(message.count), key) == 0
    }

    /// A key that only this one's holder can form.
    package func derived(for purpose: String, from bytes: Bytes = []) -> ContentKey {
        ContentKey(digest(of: Bytes(purpose) + [0] + bytes, key: seed))
    }

    /// Nil if the box was not sealed to this key.
    func open(_ box: Bytes, from sender: Bytes) -> Bytes? {
        var (own, content) = (Bytes(repeating: 0, count: 32), Bytes(repeating: 0, count: 32))
        guard box.count == Sealer.boxBytes, sender.count == 32,
            crypto_sign_ed25519_sk_to_curve25519(&own, secret) == 0,
            crypto_box_open_easy(&content, box, UInt64(box.count), Sealer.nonce, sender, own) == 0
        else { return nil }
        return content
    }
}

/// A one-time X25519 key that seals 32 bytes to each of several readers. A box does not show whose it is.
struct Sealer {
    static let boxBytes: Int = 48

    /// One nonce serves, since each pair of keys seals just one box.
    static let nonce: Bytes = Bytes(repeating: 0, count: 24)

    let publicKey: Bytes
    private let secret: Bytes

    init(seed: ContentKey) {
        var (publicKey, secret) = (Bytes(repeating: 0, count: 32), Bytes(repeating: 0, count: 32))
        crypto_box_seed_keypair(&publicKey, &secret, seed.bytes)
        (self.publicKey, self.secret) = (publicKey, secret)
    }

    /// At most one box may go to each reader. Nil if `reader` is no valid key.
    func box(_ content: Bytes, to reader: Bytes) -> Bytes? {
        var (theirs, box) = (Bytes(repeating: 0, count: 32), Bytes(repeating: 0, count: Sealer.boxBytes))
        guard content.count == 32, reader.count == 32,
            crypto_sign_ed25519_pk_to_curve25519(&theirs, reader) == 0,
            crypto_box_easy(&box, content, 32, Sealer.nonce, theirs, secret) == 0
        else { return nil }
        return box
    }
}

/// A key for XChaCha20-Poly1305.
package struct ContentKey: Hashable, Comparable, Sendable, BinaryValue {
    private static let nonceBytes: Int = 24
    /// What sealing adds.
    package static let overheadBytes: Int = nonceBytes + 16

    let bytes: Bytes

    init(_ bytes: Bytes) {
        self.bytes = bytes
    }

    package init(_ secret: ShareSecret) {
        bytes = secret.bytes
    }

    /// Says which key an object needs, and nothing about the key.
    package var label: UInt64 { name(for: .zero).high }

    /// A name for content with that hash, which only holders of the key can form.
    package func name(for hash: ID) -> ID {
        ID(hashing: digest(of: [1] + hash.bytes, key: bytes))
    }

    /// - Parameter context: Is not stored, and must be the same for `open`.
    package func seal(_ content: Bytes, context: Bytes) -> Bytes {
        let nonce = Bytes(
            digest(of: [2] + digest(of: content) + context, key: bytes).prefix(ContentKey.nonceBytes))
        var sealed = Bytes(repeating: 0, count: content.count + 16)
        crypto_aead_xchacha20poly1305_ietf_encrypt(
            &sealed, nil, content, UInt64(content.count), context, UInt64(context.count), nil, nonce,
            cipherKey)
        return nonce + sealed
    }

    package func open(_ sealed: Bytes, context: Bytes) -> Bytes? {
        guard sealed.count >= ContentKey.overheadBytes else { return nil }
        let text = Bytes(sealed.dropFirst(ContentKey.nonceBytes))
        var content = Bytes(repeating: 0, count: text.count - 16)
        let result = crypto_aead_xchacha20poly1305_ietf_decrypt(
            &content, nil, nil, text, UInt64(text.count), context, UInt64(context.count), sealed, cipherKey)
        return result == 0 ? content : nil
    }

    private var cipherKey: Bytes { digest(of: [3], key: bytes) }

    package static func < (left: ContentKey, right: ContentKey) -> Bool {
        left.bytes.lexicographicallyPrecedes(right.bytes)
    }

    package func write(to writer: inout ByteWriter) { writer.raw(bytes) }
    package init(from reader: inout ByteReader) throws { bytes = try reader.raw(32) }
}

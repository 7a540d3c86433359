import Basics
import COpenSSL
import SyncCore

/// Fetched once: OpenSSL would otherwise look the algorithm up on every call. It is immutable.
nonisolated(unsafe) private let algorithm: OpaquePointer? = {
    OPENSSL_init_crypto(UInt64(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_LOAD_CRYPTO_STRINGS), nil)
    return EVP_MD_fetch(nil, "SHA256", nil)
}()

/// SHA-256 from OpenSSL, which uses the processor's instructions for it.
package func sha256(_ bytes: ArraySlice<UInt8>) -> Bytes {
    var digest = Bytes(repeating: 0, count: 32)
    let result = bytes.withUnsafeBytes { EVP_Digest($0.baseAddress, $0.count, &digest, nil, algorithm, nil) }
    precondition(result == 1, "OpenSSL has no SHA-256")
    return digest
}

extension Blob {
    package static func hash(ofPiece bytes: Bytes) -> ID {
        let digest = sha256(bytes[...])
        return ID(
            high: SideFiles.fingerprint(of: digest), low: SideFiles.fingerprint(of: Bytes(digest[8...])))
    }
}

import Basics
import COpenSSL

/// OpenSSL set up to present this machine's key. Certificates only carry keys: their names, dates
/// and signatures are never looked at, and the handshake proves that each side holds its key.
final class TLSContext {
    let handle: OpaquePointer

    private static let failure: Failure = Failure(
        "OpenSSL cannot set up TLS 1.3 with Ed25519. Check its installation.")

    init(keys: KeyPair) throws {
        guard copenssl_start() == 1, let handle = SSL_CTX_new(TLS_method()) else { throw TLSContext.failure }
        self.handle = handle
        let key = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nil, keys.seed, keys.seed.count)
        let certificate = X509_new()
        defer {
            EVP_PKEY_free(key)
            X509_free(certificate)
        }
        guard key != nil, certificate != nil,
            ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1,
            ASN1_TIME_set_string(X509_getm_notBefore(certificate), "700101000000Z") == 1,
            ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z") == 1,
            X509_set_pubkey(certificate, key) == 1, X509_sign(certificate, key, nil) > 0,
            SSL_CTX_use_certificate(handle, certificate) == 1, SSL_CTX_use_PrivateKey(handle, key) == 1,
            SSL_CTX_set_ciphersuites(handle, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256") == 1,
            copenssl_restrict(handle, "X25519", "ed25519") == 1
        else { throw TLSContext.failure }
        SSL_CTX_set_verify(handle, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nil)
        SSL_CTX_set_cert_verify_callback(
            handle, { store, _ in TLSSession.checkCertificate(in: store) ? 1 : 0 }, nil)
    }

    deinit { SSL_CTX_free(handle) }
}

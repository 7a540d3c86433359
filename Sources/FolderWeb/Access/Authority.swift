import Basics
import COpenSSL
import Posix

/// A certificate authority that is good for one `.local` name and nothing else, and the certificate that it issues.
///
/// A phone that installs it trusts this folder's server, and gives it no power over any other site. The keys are P-256, since
/// browsers take no Ed25519.
package struct Authority {
    private final class Identity {
        let key: OpaquePointer
        let certificate: OpaquePointer

        init(key: OpaquePointer?, certificate: OpaquePointer?) throws {
            guard let key, let certificate else { throw Authority.failure }
            (self.key, self.certificate) = (key, certificate)
        }

        convenience init(pem: Bytes) throws {
            func read(_ parse: (OpaquePointer?) -> OpaquePointer?) -> OpaquePointer? {
                pem.withUnsafeBytes { bytes in
                    let source = BIO_new_mem_buf(bytes.baseAddress, Int32(bytes.count))
                    defer { BIO_free(source) }
                    return source.flatMap(parse)
                }
            }
            try self.init(
                key: read { PEM_read_bio_PrivateKey($0, nil, nil, nil) },
                certificate: read { PEM_read_bio_X509($0, nil, nil, nil) })
        }

        deinit {
            EVP_PKEY_free(key)
            X509_free(certificate)
        }

        var certificatePEM: Bytes { Identity.written { PEM_write_bio_X509($0, certificate) } }
        var keyPEM: Bytes { Identity.written { PEM_write_bio_PrivateKey($0, key, nil, nil, 0, nil, nil) } }

        func isValid(forDays days: Int) -> Bool {
            var end = Int(Now.current().wallMillis / 1000) + days * Authority.daySeconds
            return X509_cmp_current_time(X509_get0_notBefore(certificate)) < 0
                && X509_cmp_time(X509_get0_notAfter(certificate), &end) > 0
        }

        private static func written(_ write: (OpaquePointer?) -> Int32) -> Bytes {
            let sink = BIO_new(BIO_s_mem())
            defer { BIO_free(sink) }
            var bytes = Bytes(repeating: 0, count: 8192)
            let count = write(sink) == 1 ? BIO_read(sink, &bytes, Int32(bytes.count)) : 0
            return Bytes(bytes.prefix(max(0, Int(count))))
        }
    }

    private static let daySeconds: Int = 86_400
    private static let ownDays: Int = 30 * 365
    /// Apple's devices take at most 825.
    private static let serverDays: Int = 800
    private static let renewalDays: Int = 100
    private static let failure: Failure = Failure(
        "OpenSSL cannot make a P-256 certificate. Check its installation.")

    private let store: WebStore
    private let hostName: String
    private let own: Identity

    /// Makes the authority if there is none for the folder's name.
    init(in store: WebStore, settings: WebSettings) throws {
        (self.store, hostName) = (store, settings.hostName)
        let file = "\(hostName).authority.pem"
        if let pem = try Files.read(store.path(file)) {
            guard let found = try? Identity(pem: pem) else {
                throw Failure(
                    "\(store.path(file)) is damaged. Delete it, and install the new authority on each phone.")
            }
            own = found
            return
        }
        own = try Authority.issue(
            to: "notefolder, for \(hostName) only", days: Authority.ownDays, by: nil,
            extensions: [
                "basicConstraints": "critical,CA:TRUE,pathlen:0", "keyUsage": "critical,keyCertSign",
                "extendedKeyUsage": "serverAuth",
                "nameConstraints":
                    "critical,permitted;DNS:\(hostName),excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:::/::",
            ])
        try store.write(own.keyPEM + own.certificatePEM, to: file)
    }

    /// In PEM, without the key.
    var certificate: Bytes { own.certificatePEM }

    /// The SHA-256 that phones show for the authority, or nil if the server has not made one yet.
    package static func fingerprint(in store: WebStore, settings: WebSettings) -> String? {
        guard let pem = try? Files.read(store.path("\(settings.hostName).authority.pem")),
            let own = try? Identity(pem: pem)
        else { return nil }
        var digest = Bytes(repeating: 0, count: 32)
        guard withExtendedLifetime(own, { X509_digest(own.certificate, EVP_sha256(), &digest, nil) }) == 1
        else { return nil }
        return digest.map { [$0].hex.uppercased() }.joined(separator: ":")
    }

    /// They stay the same until they near their end, so that a browser which was told to accept them goes on doing so.
    func credentials() throws -> HTTPServer.Credentials {
        var server = try Files.read(store.path("server.pem")).flatMap { try? Identity(pem: $0) }
        if server.map({
            $0.isValid(forDays: Authority.renewalDays) && X509_verify($0.certificate, own.key) == 1
        }) != true {
            server = try Authority.issue(
                to: hostName, days: Authority.serverDays, by: own,
                extensions: [
                    "basicConstraints": "critical,CA:FALSE", "keyUsage": "critical,digitalSignature",
                    "extendedKeyUsage": "serverAuth", "subjectAltName": "DNS:\(hostName)",
                    "authorityKeyIdentifier": "keyid",
                ])
            try server.map { try store.write($0.keyPEM + $0.certificatePEM, to: "server.pem") }
        }
        guard let server else { throw Authority.failure }
        return HTTPServer.Credentials(certificate: server.certificatePEM, key: server.keyPEM)
    }

    private static func issue(
        to name: String, days: Int, by issuer: Identity?, extensions: KeyValuePairs<String, String>
    ) throws
        -> Identity
    {
        let new = try Identity(key: copenssl_new_p256_key(), certificate: X509_new())
        let (certificate, signer) = (new.certificate, issuer ?? new)
        func add(_ name: String, _ value: String) -> Bool {
            var context = X509V3_CTX()
            X509V3_set_ctx(&context, signer.certificate, certificate, nil, nil, 0)
            let made = X509V3_EXT_nconf(nil, &context, name, value)
            defer { X509_EXTENSION_free(made) }
            return made != nil && X509_add_ext(certificate, made, -1) == 1
        }
        // It starts a day early, for a phone whose clock is behind.
        guard X509_set_version(certificate, 2) == 1,
            ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), .random(in: 1 << 62 ... .max)) == 1,
            X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nil) != nil,
            X509_time_adj_ex(X509_getm_notAfter(certificate), Int32(days), 0, nil) != nil,
            X509_NAME_add_entry_by_txt(
                X509_get_subject_name(certificate), "CN", MBSTRING_UTF8, name, -1, -1, 0) == 1,
            X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate)) == 1,
            X509_set_pubkey(certificate, new.key) == 1, add("subjectKeyIdentifier", "hash"),
            extensions.allSatisfy(add), X509_sign(certificate, signer.key, EVP_sha256()) > 0
        else { throw failure }
        return new
    }
}

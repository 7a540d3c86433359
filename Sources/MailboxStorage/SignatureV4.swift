import Basics
import CSodium

/// Signs requests to S3 with AWS Signature Version 4. libcurl 7.88 can, but gets some paths and queries wrong.
package struct SignatureV4 {
    private let credentials: Credentials
    private let region: String
    /// Such as `20130524T000000Z`.
    private let moment: String

    package init(credentials: Credentials, region: String, wallMillis: Int64) {
        (self.credentials, self.region) = (credentials, region)
        moment = CalendarTime(wallMillis: wallMillis).rfc3339.filter { $0 != "-" && $0 != ":" }
    }

    /// The one spelling of a query that is both sent and signed.
    package static func query(_ parameters: [String: Bytes]) -> String {
        parameters.sorted { $0.key < $1.key }
            .map { "\($0.key)=\($0.value.percentEncoded(keepingSlashes: false).printable)" }.joined(
                separator: "&")
    }

    /// The header lines to send. `path` and `query` are escaped already.
    package func headers(method: String, host: String, path: String, query: String, body: Bytes) -> [String] {
        let bodyHash = SignatureV4.sha256(body).hex
        let signed = ["host:\(host)", "x-amz-content-sha256:\(bodyHash)", "x-amz-date:\(moment)"]
        let names = "host;x-amz-content-sha256;x-amz-date"
        let request = ([method, path, query] + signed + ["", names, bodyHash]).joined(separator: "\n")
        let scope = [String(moment.prefix(8)), region, "s3", "aws4_request"]
        let statement = [
            "AWS4-HMAC-SHA256", moment, scope.joined(separator: "/"), SignatureV4.sha256(Bytes(request)).hex,
        ]
        let signature = (scope + [statement.joined(separator: "\n")])
            .reduce(Bytes("AWS4") + credentials.password) { SignatureV4.hmac(Bytes($1), key: $0) }
        return signed + [
            "Authorization: AWS4-HMAC-SHA256 Credential=\(credentials.user.printable)/\(statement[2]),"
                + "SignedHeaders=\(names),Signature=\(signature.hex)"
        ]
    }

    private static func sha256(_ bytes: Bytes) -> Bytes {
        var hash = Bytes(repeating: 0, count: 32)
        crypto_hash_sha256(&hash, bytes, UInt64(bytes.count))
        return hash
    }

    private static func hmac(_ bytes: Bytes, key: Bytes) -> Bytes {
        var (state, code) = (crypto_auth_hmacsha256_state(), Bytes(repeating: 0, count: 32))
        crypto_auth_hmacsha256_init(&state, key, key.count)
        crypto_auth_hmacsha256_update(&state, bytes, UInt64(bytes.count))
        crypto_auth_hmacsha256_final(&state, &code)
        return code
    }
}

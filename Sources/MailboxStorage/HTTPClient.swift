import Basics
import CMailbox
import Glibc
import MailboxCore
import Posix

/// Blocking HTTP through libcurl, which checks certificates and honours the usual proxy variables.
final class HTTPClient {
    struct Request {
        var method: String
        var url: String
        var headers: [String] = []
        var body: Bytes?
        var credentials: Credentials?
        var usesDigest: Bool = false
        /// A redirect never leads from https to http.
        var followsRedirects: Bool = false
    }

    private final class Receiver {
        private static let mostHeaderBytes: Int = 256 << 10

        var response: HTTPResponse = HTTPResponse()
        let isWanted: () -> Bool
        private var headerBytes: Int = 0

        init(isWanted: @escaping () -> Bool) {
            self.isWanted = isWanted
        }

        static func at(_ pointer: UnsafeMutableRawPointer?) -> Receiver {
            Unmanaged.fromOpaque(pointer!).takeUnretainedValue()
        }

        func take(header line: Bytes) -> Bool {
            // Each answer on the way, such as a redirect or a challenge, starts afresh.
            if line.starts(with: "HTTP/".utf8) {
                response = HTTPResponse()
            } else {
                response.add(header: line)
            }
            headerBytes += line.count
            return headerBytes <= Receiver.mostHeaderBytes
        }

        func take(body bytes: UnsafeBufferPointer<UInt8>) -> Bool {
            response.body += bytes
            response.isTooLarge = response.body.count > StorageOperation.mostObjectBytes
            return !response.isTooLarge
        }
    }

    private let isWanted: () -> Bool
    private var client: OpaquePointer?

    init(isWanted: @escaping () -> Bool) {
        self.isWanted = isWanted
    }

    deinit { client.map(cmailbox_close) }

    /// Any status is an answer.
    func send(_ request: Request) throws(StorageFault) -> HTTPResponse {
        client = client ?? cmailbox_open()
        guard let client else { throw StorageFault("It needs libcurl. Install the package libcurl4.") }
        var copies: [UnsafeMutablePointer<CChar>?] = []
        defer { for copy in copies { free(copy) } }
        func copy(_ bytes: Bytes?) -> UnsafePointer<CChar>? {
            copies.append(bytes.flatMap { strdup($0.map { CChar(truncatingIfNeeded: $0) } + [0]) })
            return UnsafePointer(copies[copies.count - 1])
        }
        let receiver = Receiver(isWanted: isWanted)
        var call = cmailbox_request()
        (call.method, call.url) = (copy(Bytes(request.method)), copy(Bytes(request.url)))
        (call.user, call.password) = (copy(request.credentials?.user), copy(request.credentials?.password))
        call.uses_digest = request.usesDigest
        if request.followsRedirects {
            call.redirects = copy(Bytes(request.url.hasPrefix("https") ? "https" : "http,https"))
        }
        call.authorities = copy(
            ThisProcess.variable("CURL_CA_BUNDLE") ?? ThisProcess.variable("SSL_CERT_FILE"))
        call.context = Unmanaged.passUnretained(receiver).toOpaque()
        call.on_header = { Receiver.at($0).take(header: Bytes(UnsafeBufferPointer(start: $1, count: $2))) }
        call.on_body = { Receiver.at($0).take(body: UnsafeBufferPointer(start: $1, count: $2)) }
        call.on_wait = { Receiver.at($0).isWanted() }
        // An empty `Expect` saves a round trip for each upload.
        let headers = (request.headers + ["Expect:"]).map { copy(Bytes($0)) } + [nil]
        let result = withExtendedLifetime(receiver) {
            headers.withUnsafeBufferPointer { headers in
                (request.body ?? []).withUnsafeBytes { body in
                    (call.headers, call.body_length) = (headers.baseAddress, body.count)
                    call.body = request.body == nil ? nil : body.baseAddress
                    return cmailbox_perform(client, &call)
                }
            }
        }
        receiver.response.status = result.status
        let reason = Bytes(String(cString: result.reason)).printable
        switch result.outcome {
        case cmailbox_answered: return receiver.response
        case cmailbox_stopped where receiver.response.isTooLarge:
            receiver.response.body = []
            return receiver.response
        case cmailbox_bad_certificate:
            throw StorageFault(
                "Its certificate is not trusted (\(reason)). Check the address and this machine's clock. For an authority of your own, install it or name its file in SSL_CERT_FILE."
            )
        case cmailbox_bad_redirect:
            throw StorageFault("It redirects in a circle, or away from https. Give its final address.")
        case cmailbox_interrupted:
            throw StorageFault("The connection broke (\(reason)). Check the network.", mayPass: true)
        default: throw StorageFault("It cannot be reached (\(reason)). Check the address and the network.")
        }
    }
}

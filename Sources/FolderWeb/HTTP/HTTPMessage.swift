import Basics

struct HTTPRequest {
    var method: String = "GET"
    /// Decoded, and without the query.
    var path: Bytes = []
    /// Whether it came to the port on the local network, and so under TLS.
    var isFromNetwork: Bool = false
    var header: (String) -> Bytes? = { _ in nil }
    var query: (String) -> Bytes? = { _ in nil }
    /// A client sends nothing while it is being answered, so this turns readable when it hangs up.
    var socket: Int32 = -1
    var body: Bytes = []
}

struct HTTPResponse {
    enum Body {
        case whole(Bytes)
        /// Waits for the next part, which is not empty. Nil ends the body.
        case parts(length: Int?, next: () -> Bytes?)
    }

    var status: Int = 200
    var headers: [String: String] = [:]
    var body: Body = .whole([])

    init(status: Int = 200, type: String, _ body: Body) {
        (self.status, self.body) = (status, body)
        headers = [
            "Content-Type": type, "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer", "Cross-Origin-Resource-Policy": "same-origin",
            "Cross-Origin-Opener-Policy": "same-origin",
            // Only the page's own files may do anything if a browser should open them.
            "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
        ]
    }

    init(_ json: JSON, status: Int = 200) {
        self.init(status: status, type: "application/json", .whole(json.encoded()))
    }

    init(_ refusal: Refusal) {
        self.init(["failure": JSON(refusal.message)], status: refusal.status.rawValue)
        if refusal.status == .notSignedIn { headers["WWW-Authenticate"] = "Bearer" }
    }

    /// One JSON value on each line, each sent as it comes.
    init(lines next: @escaping () -> [JSON]?) {
        self.init(
            type: "application/x-ndjson", .parts(length: nil) { next()?.flatMap { $0.encoded() + [0x0A] } })
        // Keeps nginx from gathering the lines.
        headers["X-Accel-Buffering"] = "no"
    }
}

/// Why a request is not carried out.
struct Refusal: Error, Equatable {
    enum Status: Int {
        case malformed = 400
        case notSignedIn = 401
        case forbidden = 403
        case missing = 404
        case conflict = 409
        case noLength = 411
        case tooLarge = 413
        /// The page tries again after these two, and after no other.
        case busy = 429
        case unavailable = 503
    }

    let status: Status
    let message: String

    init(_ status: Status, _ message: String) {
        (self.status, self.message) = (status, message)
    }
}

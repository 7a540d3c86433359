import Basics
import Posix
import SyncCore

/// What the server offers, beside the page's own files.
enum Route: String, CaseIterable {
    case signIn = "POST /api/sign-in"
    case signOut = "POST /api/sign-out"
    case stream = "GET /api/stream"
    case live = "POST /api/live"
    case call = "POST /api/call"
    case read = "POST /api/read"
    case change = "POST /api/change"
    case save = "POST /api/save"
    case preview = "POST /api/preview"
    case download = "GET /api/file"
    case upload = "POST /api/file"

    var mostBodyBytes: Int {
        switch self {
        case .stream, .download: 0
        case .signIn, .signOut: 1 << 10
        case .call, .read, .change: 64 << 10
        case .preview: 4 << 20
        // Room for the largest note, its escapes and its trail.
        case .live, .save: 6 * Limits.noteBytes
        case .upload: 100 << 20
        }
    }
}

/// Decides from a request's head whether its body is worth reading.
struct Gate: Sendable {
    enum Passage: Equatable {
        /// These hold nothing of the person's.
        case pageFile
        case signIn(bodyBytes: Int)
        case route(Route, Doorman.Device, bodyBytes: Int)
    }

    let settings: WebSettings

    /// - Parameter doorman: Asked only for a request that needs a token.
    func pass(_ request: HTTPRequest, doorman: () throws(Refusal) -> Doorman) throws(Refusal) -> Passage {
        try checkSite(of: request)
        guard request.header("Transfer-Encoding") == nil,
            let length = Int((request.header("Content-Length") ?? Bytes("0")).printable), length >= 0
        else {
            throw Refusal(.noLength, "The request does not give its length. Send it with Content-Length.")
        }
        guard request.path.starts(with: "/api/".utf8) else {
            guard ["GET", "HEAD"].contains(request.method), length == 0 else { throw Gate.unknown }
            return .pageFile
        }
        let route = Route(rawValue: request.method + " " + request.path.printable)
        let words = (request.header("Authorization") ?? []).split(separator: 0x20).map { Bytes($0) }
        let hasToken = words.count == 2 && words[0].asciiLowercased == Bytes("bearer")
        let device = hasToken && route != .signIn ? try doorman().device(withToken: words[1]) : nil
        guard device != nil || route == .signIn else { throw Gate.notSignedIn }
        guard let route else { throw Gate.unknown }
        guard length <= route.mostBodyBytes else {
            let limit =
                route.mostBodyBytes < 1 << 20
                ? "\(route.mostBodyBytes) bytes" : "\(route.mostBodyBytes >> 20) MiB"
            throw Refusal(
                .tooLarge, "That is more than the \(limit) that can be sent here. Send something smaller.")
        }
        return device.map { .route(route, $0, bodyBytes: length) } ?? .signIn(bodyBytes: length)
    }

    static let notSignedIn: Refusal = Refusal(
        .notSignedIn, "This browser is not signed in. Run `notefolder web`, and open the link that it prints."
    )
    static let unknown: Refusal = Refusal(.missing, "There is nothing at this address. Load the app again.")

    /// Another site can point a name of its own at this machine, and can send requests to ours. It cannot forge these two.
    private func checkSite(of request: HTTPRequest) throws(Refusal) {
        let host = (request.header("Host") ?? []).asciiLowercased.printable
        let site = (request.isFromNetwork ? "https://" : "http://") + host
        let isOurs =
            request.isFromNetwork
            ? site == "https://\(settings.hostName):\(settings.networkPort)" || isNumeric(host)
            : [settings.loopbackAddress, "http://localhost:\(settings.port)"].contains(site)
        guard isOurs || "https://" + host == settings.ownAddress else {
            throw Refusal(
                .forbidden,
                "The app is not served under this name. Open the link that `notefolder web` prints.")
        }
        if let origin = request.header("Origin")?.printable, origin != site, origin != settings.ownAddress {
            throw Refusal(.forbidden, "This request comes from another site. Open the app itself.")
        }
    }

    /// An address cannot be made to point elsewhere, and serves where `.local` names do not.
    private func isNumeric(_ host: String) -> Bool {
        guard host.hasSuffix(":\(settings.networkPort)"), let colon = host.lastIndex(of: ":") else {
            return false
        }
        return SocketAddress(numeric: host[..<colon].filter { !"[]".contains($0) }, port: 0) != nil
    }
}

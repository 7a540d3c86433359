import Basics
import FolderAPI
import Posix
import Synchronization

/// Answers the requests that the gate lets through. Each runs on its connection's thread.
final class Router: Sendable {
    private struct Seat {
        /// The response owns it, so it is gone when its connection is.
        weak var stream: BrowserStream?
    }

    static let mostStreams: Int = 16

    private let gate: Gate
    private let store: WebStore
    private let folder: FolderLink
    private let root: Path
    private let page: PageFiles
    private let seats: Mutex<[Seat]> = Mutex([])

    init(settings: WebSettings, store: WebStore, folder: FolderLink, root: Path, authority: Bytes?) {
        (gate, page) = (Gate(settings: settings), PageFiles(authority: authority))
        (self.store, self.folder, self.root) = (store, folder, root)
    }

    private var streams: [BrowserStream] { seats.withLock { $0.compactMap(\.stream) } }

    func admit(_ head: HTTPRequest) throws(Refusal) -> Admission {
        switch try gate.pass(head, doorman: doorman) {
        case .pageFile: Admission(isSignedIn: false, bodyBytes: 0, respond: page.respond)
        case .signIn(let bytes):
            Admission(isSignedIn: false, bodyBytes: bytes, respond: Router.catching(signIn))
        case .route(let route, let device, let bytes):
            Admission(
                isSignedIn: true, bodyBytes: bytes,
                respond: Router.catching { try self.respond(to: $0, at: route, from: device) })
        }
    }

    private static func catching(_ respond: @escaping (HTTPRequest) throws -> HTTPResponse) -> (HTTPRequest)
        -> HTTPResponse
    {
        { request in
            do {
                return try respond(request)
            } catch let error as SystemError {
                return HTTPResponse(
                    Refusal(
                        .conflict,
                        "Cannot use \(error.subject.printable): \(error.reason). Check the disk and the permissions."
                    ))
            } catch {
                return HTTPResponse(error as? Refusal ?? Refusal(.conflict, "\(error)"))
            }
        }
    }

    private func doorman() throws(Refusal) -> Doorman {
        guard let doorman = try? store.doorman() else {
            // Whoever asks is not known yet, and is told no path.
            throw Refusal(
                .unavailable, "The list of browsers cannot be read. Run `notefolder web` to see why.")
        }
        return doorman
    }

    private func isSignedIn(_ device: Doorman.Device) -> Bool {
        (try? store.doorman().admits(device)) == true
    }

    private func signIn(_ request: HTTPRequest) throws -> HTTPResponse {
        let message = try Router.message(in: request)
        let (secret, suggestion): (Bytes, Bytes) = (
            try message.required("secret"), message["name"].bytes ?? []
        )
        _ = try doorman()
        let (token, name) = try store.changeDoorman {
            try $0.signIn(secret: secret, suggestion: suggestion, at: Now.current().wallMillis)
        }
        return HTTPResponse(["token": JSON(token), "name": .string(name)])
    }

    private func respond(to request: HTTPRequest, at route: Route, from device: Doorman.Device) throws
        -> HTTPResponse
    {
        // A body can take long to come.
        guard isSignedIn(device) else { throw Gate.notSignedIn }
        let (texts, attachments) = (Texts(folder: folder), Attachments(folder: folder, root: root))
        let message =
            [.stream, .download, .upload, .signOut].contains(route) ? .null : try Router.message(in: request)
        let own = streams.filter { $0.device.tokenHash == device.tokenHash }
        switch route {
        case .signIn: preconditionFailure("signing in needs no device")
        case .signOut:
            try store.changeDoorman { _ = try $0.revoke(device.name) }
            for stream in own { stream.end() }
            return HTTPResponse(.object([]))
        case .stream: return try stream(for: device, on: request.socket)
        case .live:
            let id: ID = try message.required("stream")
            guard let stream = own.first(where: { $0.id == id }) else {
                throw Refusal(.conflict, "That stream has ended. Open another.")
            }
            stream.take(try message.required("messages"))
            return HTTPResponse(.object([]))
        case .call:
            return try Calls(folder: folder) { self.isSignedIn(device) }.respond(
                to: message, on: request.socket)
        case .read: return HTTPResponse(try texts.read(message))
        case .change: return HTTPResponse(try texts.change(message))
        case .save:
            for stream in own { stream.giveWay(to: try message.required("note")) }
            return HTTPResponse(try texts.save(message))
        case .preview:
            return HTTPResponse(["html": .string(try Markdown.html(of: message.required("content")))])
        case .download: return try attachments.download(Path(request.query("path") ?? []))
        case .upload:
            let (name, note) = (request.query("name") ?? [], Path(request.query("note") ?? []))
            return HTTPResponse(try attachments.upload(request.body, named: name, beside: note))
        }
    }

    private func stream(for device: Doorman.Device, on socket: Int32) throws -> HTTPResponse {
        let busy = Refusal(.busy, "\(Router.mostStreams) tabs are open on this folder already. Close one.")
        guard streams.count < Router.mostStreams else { throw busy }
        let stream: BrowserStream
        do {
            stream = try BrowserStream(for: device, of: folder, hasAuthority: gate.settings.usesAuthority)
        } catch let failure as Failure {
            throw Refusal(.unavailable, failure.description)
        }
        try seats.withLock { seats in
            seats.removeAll { $0.stream == nil }
            guard seats.count < Router.mostStreams else { throw busy }
            seats.append(Seat(stream: stream))
        }
        // A full disk must not keep a browser out.
        try? store.changeDoorman { $0.noteVisit(of: device, at: Now.current().wallMillis) }
        return HTTPResponse { stream.next(for: socket).flatMap { self.isSignedIn(device) ? $0 : nil } }
    }

    private static func message(in request: HTTPRequest) throws(Refusal) -> JSON {
        guard let message = try? JSON(parsing: request.body) else {
            throw Refusal(.malformed, "The request is not JSON, so nothing was done. Load the app again.")
        }
        return message
    }
}

import Basics
import FolderAPI
import PeerLink
import Posix

/// `/api/call`: passes a request of the folder's API on, and its responses back.
struct Calls {
    private static let quick: Set<String> = [
        "status", "peers", "excerpts", "search", "log", "new", "title", "rename", "delete", "trash", "purge",
        "restore",
        "undo", "deletions", "review", "members", "unshare", "unpair", "visible", "decline", "answer",
    ]
    /// These wait for another machine or a person, and end when the browser hangs up.
    private static let lasting: Set<String> = ["nearby", "pair", "share", "invite", "accept"]
    static let heartbeatMillis: Int32 = 10_000

    let folder: FolderLink
    let isStillSignedIn: () -> Bool

    func respond(to message: JSON, on socket: Int32) throws -> HTTPResponse {
        let request = try Requests.read(message)
        let command = type(of: request).command
        if Calls.lasting.contains(command) { return try relay(request, to: socket) }
        guard Calls.quick.contains(command) else {
            throw Refusal(.forbidden, "The web app cannot do `\(command)`. Use the command line.")
        }
        let response: Response
        do {
            response = .result(try folder.reply(to: request))
        } catch let failure as Failure {
            response = .failure(failure.description)
        }
        return HTTPResponse(type: "application/x-ndjson", .whole(response.encoded + [0x0A]))
    }

    private func relay(_ request: any Request, to socket: Int32) throws -> HTTPResponse {
        let client = try folder.open(request)
        var isOver = false
        return HTTPResponse {
            guard !isOver,
                let ready = try? Readiness.wait(
                    toRead: [client.descriptor, socket], toWrite: [], timeoutMillis: Calls.heartbeatMillis),
                !ready.contains(socket), isStillSignedIn()
            else { return nil }
            isOver = !ready.isEmpty && !client.read()
            let lines = ((try? client.takeReceived()) ?? []).compactMap { try? JSON(parsing: $0) }.filter {
                $0["started"] == .null
            }
            return lines.isEmpty ? [.object([])] : lines
        }
    }
}

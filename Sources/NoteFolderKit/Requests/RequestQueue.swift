import Basics
import FolderAPI
import FolderEngine
import FolderIO
import NoteStore

/// One request, from its arrival to its last response.
final class PendingRequest {
    fileprivate let request: any Request
    fileprivate let respond: (Response) -> Void
    fileprivate var isAbandoned: Bool = false
    fileprivate var arrivedMillis: Int64?
    fileprivate var hasStarted: Bool = false
    fileprivate var job: (any Job)?
    fileprivate var messages: [JSON] = []

    fileprivate init(request: any Request, respond: @escaping (Response) -> Void) {
        (self.request, self.respond) = (request, respond)
    }

    fileprivate var needs: Needs { type(of: request).needs }

    /// Whoever asked has sent more. Only an attached editor does.
    func add(_ message: Bytes) {
        if isLive { messages.append((try? JSON(parsing: message)) ?? .null) }
    }

    var isLive: Bool { request is LiveRequest }

    /// Whoever asked has gone away.
    func abandon() {
        isAbandoned = true
    }
}

/// The requests that are waiting or under way. None of them ever holds the loop up.
final class RequestQueue {
    /// How long a request waits for saves to be recorded, in a folder where more keep coming.
    static let patienceMillis: Int64 = 3000
    /// How long `status` waits for the start-up scan before it tells of the scan instead.
    private static let statusPatienceMillis: Int64 = 500

    private var pending: [PendingRequest] = []
    /// Those who hear every event. They stay while the folder is closed and opened again.
    private var subscribers: [PendingRequest] = []
    private(set) var nextDeadline: Int64?

    var hasNewcomers: Bool { pending.contains { $0.arrivedMillis == nil } }

    @discardableResult
    func submit(_ request: any Request, respond: @escaping (Response) -> Void) -> PendingRequest {
        let call = PendingRequest(request: request, respond: respond)
        if request is EventsRequest {
            subscribers = subscribers.filter { !$0.isAbandoned } + [call]
            respond(.started)
        } else {
            pending.append(call)
            nextDeadline = 0
        }
        return call
    }

    func publish(_ events: [Event]) {
        for subscriber in subscribers where !subscriber.isAbandoned {
            for event in events { subscriber.respond(.interim(event)) }
        }
    }

    /// Hands jobs what their clients have sent. Call before the folder's turn, so that a keystroke leaves with it.
    func deliver(to folder: RunningFolder, at now: Now) throws {
        for call in pending where !call.messages.isEmpty && call.job != nil {
            let messages = call.messages
            call.messages = []
            do {
                try call.job?.take(messages, in: folder, at: now)
            } catch let failure as Failure {
                call.job?.cancel(in: folder)
                finish(call, with: .failure(failure.description))
            }
        }
    }

    /// Takes each request as far as it can go. Call after the folder's turn, so that they see the latest saves.
    /// - Throws: What keeps the folder from going on.
    func advance(in supervisor: Supervisor, at now: Now) throws {
        nextDeadline = nil
        for call in pending {
            do {
                if call.isAbandoned {
                    if let folder = supervisor.folder { call.job?.cancel(in: folder) }
                    pending.removeAll { $0 === call }
                } else if let reply = try advance(call, in: supervisor, at: now) {
                    finish(call, with: .result(reply))
                }
            } catch {
                guard !(error is FolderGone), (error as? StoreError)?.kind != .damaged else {
                    nextDeadline = 0
                    throw error
                }
                if let folder = supervisor.folder, call.needs.watch { call.job?.cancel(in: folder) }
                finish(call, with: .failure("\(supervisor.home.explain(error))"))
            }
        }
    }

    /// Those that have not started are run later, or sent again by their clients.
    func failStarted(_ message: String) {
        for call in pending where call.hasStarted { finish(call, with: .failure(message)) }
        if !pending.isEmpty { nextDeadline = 0 }
    }

    /// The folder is about to stop, which is a normal end for a buffer.
    func closeBuffers() {
        for call in pending where call.needs.watch { finish(call, with: .result(Nothing())) }
    }

    /// The folder has stopped, and these are its last events.
    func endSubscriptions(after events: [Event]) {
        publish(events)
        for subscriber in subscribers { subscriber.respond(.result(Nothing())) }
        subscribers = []
    }

    private func advance(_ call: PendingRequest, in supervisor: Supervisor, at now: Now) throws -> (
        any JSONValue
    )? {
        let arrivedMillis = call.arrivedMillis ?? now.uptimeMillis
        call.arrivedMillis = arrivedMillis
        func isOverdue(after millis: Int64) -> Bool {
            if now.uptimeMillis < arrivedMillis + millis { wake(at: arrivedMillis + millis) }
            return now.uptimeMillis >= arrivedMillis + millis
        }
        if let request = call.request as? StatusRequest {
            guard
                supervisor.folder?.hasSettled != false || isOverdue(after: RequestQueue.statusPatienceMillis)
            else {
                return nil
            }
            return try supervisor.status(request, at: now)
        }
        if let answer = call.request as? AnswerRequest {
            if let folder = supervisor.folder {
                for other in pending where !other.isAbandoned { other.job?.take(answer, in: folder) }
            }
            return Nothing()
        }
        if let request = call.request as? WebRequest {
            guard let web = supervisor.web else {
                throw Failure(
                    "The program that runs this folder has no web app. Run `notefolder watch` instead.")
            }
            if !call.hasStarted { web.follow(request) }
            call.hasStarted = true
            if let problem = web.problem, !web.isStarting { throw Failure(problem) }
            return web.isStarting ? nil : Nothing()
        }
        guard let folder = supervisor.folder else {
            // Joining a folder is a decision to have one here. Others give a returning folder time to open.
            if call.needs.setUp == .always, supervisor.home.isAway { supervisor.allowSetUp() }
            if let reason = supervisor.standby?.reason, isOverdue(after: RequestQueue.patienceMillis) {
                throw Failure(reason)
            }
            return nil
        }
        if !call.hasStarted {
            guard
                !call.needs.notes || folder.engine.isSettled
                    || (folder.hasSettled && isOverdue(after: RequestQueue.patienceMillis))
            else { return nil }
            call.respond(.started)
            call.hasStarted = true
            call.job = try folder.start(call.request, at: now)
            if !call.messages.isEmpty { wake(at: 0) }
        }
        let reply = try call.job?.advance(in: folder, at: now) { call.respond(.interim($0)) }
        if reply == nil, let deadline = call.job?.deadline { wake(at: deadline) }
        return reply
    }

    private func wake(at millis: Int64) {
        nextDeadline = min(nextDeadline ?? .max, millis)
    }

    private func finish(_ call: PendingRequest, with response: Response) {
        pending.removeAll { $0 === call }
        call.respond(response)
    }
}

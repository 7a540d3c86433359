import Basics
import FolderAPI
import Glibc
import PeerLink
import Posix
import SyncCore

/// Carries out requests on a folder, whether or not something is running it. Each call blocks until it has
/// its reply.
package struct FolderClient {
    private static let retryMillis: Int = 10
    /// A `watch` that is alive answers `status` well within this time, and one that is stopped never does.
    private static let statusMillis: Int64 = 20_000

    private let folder: Path
    private let options: NoteFolder.Options
    private let notice: (String) -> Void
    private let stop: StopFlag?

    /// - Parameters:
    ///   - options: How to use the network, if the folder has to be run here.
    ///   - stop: Raising it makes a call that is waiting for another process throw `CancellationError`.
    ///   - notice: Gets lines for the person that are no part of a reply.
    package init(
        folder: Path, options: NoteFolder.Options = NoteFolder.Options(), stop: StopFlag? = nil,
        notice: @escaping (String) -> Void = { _ in }
    ) {
        (self.folder, self.options, self.stop, self.notice) = (folder, options, stop, notice)
    }

    /// Hands the request to the process that runs the folder, or else runs the folder here until it is done.
    /// - Parameters:
    ///   - agrees: Reads the person's answer from standard input, after an interim reply that is a `Question`.
    ///   - onStart: Called when the folder has taken the request up.
    package func perform<Asked: Request>(
        _ request: Asked, agrees: () -> Bool = { false }, onStart: () -> Void = {},
        interim: (Asked.Interim) throws -> Void = { _ in }
    ) throws -> Asked.Reply {
        let home = try FolderHome(path: folder)
        var waitedMillis = 0
        /// Returns the reply, or a question that is now with the person.
        func take(_ response: Response) throws -> Progress<Asked.Reply> {
            switch response {
            case .started: onStart()
            case .interim(let value):
                let typed = try Asked.Interim(received: value)
                try interim(typed)
                if let question = typed as? Question { return .asks(question) }
            case .result(let value): return .done(try Asked.Reply(received: value))
            case .failure(let message): throw Failure(message)
            }
            return .goesOn
        }
        do {
            while true {
                if let reply = try send(request, to: home, agrees: agrees, take: take) { return reply }
                if request is StatusRequest { return try Asked.Reply(received: home.restingStatus()) }
                let plan = try RunPlan(for: request, options: options, in: home)
                // A `watch` that is starting or stopping is waited for.
                if !home.isWatched {
                    try requireFolder(home, plan: plan)
                    guard !Asked.needs.watch else {
                        throw Failure(
                            "Nothing is running \(home.path), so there is nothing to follow. Start it first.")
                    }
                    let lock = try home.openLock()
                    if try lock.take(.running) {
                        let supervisor = try Supervisor(home: home, plan: plan, lock: lock, poller: Poller())
                        return try run(request, in: supervisor, agrees: agrees, take: take)
                    }
                }
                ThisProcess.sleep(millis: FolderClient.retryMillis)
                waitedMillis += FolderClient.retryMillis
                if waitedMillis == 2000 { notice(home.waitingForCommand) }
            }
        } catch {
            throw home.explain(error)
        }
    }

    private enum Progress<Reply> {
        case goesOn
        case asks(Question)
        case done(Reply)
    }

    private func requireFolder(_ home: FolderHome, plan: RunPlan) throws {
        guard !home.isSetUp, plan.setUp != .always else { return }
        guard plan.setUp == .unlessAway, !home.isAway, try Files.info(home.path) != nil else {
            throw home.notSetUp
        }
    }

    /// Nil if nothing runs the folder, or if what did has ended without starting on the request.
    private func send<Asked: Request>(
        _ request: Asked, to home: FolderHome, agrees: () -> Bool,
        take: (Response) throws -> Progress<Asked.Reply>
    ) throws -> Asked.Reply? {
        var found: ControlClient?
        for path in home.socketPaths where found == nil { found = try ControlClient(path: path, stop: stop) }
        guard let client = found else { return nil }
        let message = request.message.encoded()
        guard message.count <= ControlServer.requestBytes else {
            throw Failure(
                "A note can have at most \(Limits.noteBytes >> 20) MiB, so nothing was sent. Split the text.")
        }
        guard (try? client.send(message)) != nil else { return nil }
        var hasStarted = false
        while let bytes = try client.receive(
            timeoutMillis: request is StatusRequest ? FolderClient.statusMillis : nil)
        {
            hasStarted = true
            switch try take(Response(decoding: bytes)) {
            case .goesOn: break
            case .asks(let question):
                _ = try send(
                    AnswerRequest(to: question, agreed: agrees()), to: home, agrees: { false },
                    take: { _ in .done(Nothing()) })
            case .done(let reply): return reply
            }
        }
        guard hasStarted else { return nil }
        throw Failure(
            "notefolder stopped before the command had finished. Look at `notefolder status`, and run it again."
        )
    }

    private func run<Asked: Request>(
        _ request: Asked, in supervisor: Supervisor, agrees: () -> Bool,
        take: (Response) throws -> Progress<Asked.Reply>
    ) throws -> Asked.Reply {
        func passNotices() {
            for event in supervisor.takeEvents()
            where [.notice, .problem].contains(event.kind) && event.path == nil {
                notice(event.message)
            }
        }
        defer {
            supervisor.stop()
            passNotices()
        }
        var responses: [Response] = []
        // The folder goes on running while a question is open, so the answer is read only once it has been
        // typed.
        var (open, isAnswerTyped): (Question?, Bool) = (nil, false)
        try supervisor.start()
        supervisor.requests.submit(request) { responses.append($0) }
        while true {
            passNotices()
            try supervisor.step()
            while !responses.isEmpty {
                switch try take(responses.removeFirst()) {
                case .goesOn: break
                case .asks(let question):
                    open = question
                    try supervisor.poller.add(STDIN_FILENO, .readable) { _ in isAnswerTyped = true }
                case .done(let reply): return reply
                }
            }
            if isAnswerTyped, let question = open.take() {
                isAnswerTyped = false
                supervisor.poller.remove(STDIN_FILENO)
                supervisor.requests.submit(AnswerRequest(to: question, agreed: agrees())) { _ in }
            }
        }
    }
}

extension AnswerRequest {
    fileprivate init(to question: Question, agreed: Bool) {
        self.init()
        (self.question, isAgreed) = (question.id, agreed)
    }
}

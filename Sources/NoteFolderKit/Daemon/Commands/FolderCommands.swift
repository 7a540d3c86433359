import Basics
import Glibc
import PeerLink
import Posix

/// Carries out a command on a folder, whether or not something is running it.
package enum FolderCommands {
    private static let retryMillis = 10
    /// A `watch` that is alive answers `status` well within this time, and one that is stopped never does.
    private static let statusMillis: Int64 = 20_000

    /// Hands the request to the process that runs the folder, or else runs the folder here until it is done.
    /// `notice` gets lines for the person that are no part of the reply.
    ///
    /// A request with `canAsk` may lead to an interim reply with a `question`. `agrees` is then called to read the
    /// person's answer from standard input.
    package static func perform(
        _ request: JSON, in folder: Path, notice: (String) -> Void = { _ in },
        agrees: () -> Bool = { false }, interim: (JSON) -> Void
    ) throws -> JSON {
        let home = try FolderHome(path: folder)
        var waitedMillis = 0
        do {
            while true {
                if let result = try send(request, to: home, agrees: agrees, interim: interim) {
                    return result
                }
                if request["command"] == "status" { return try home.restingStatus() }
                let plan = try RunPlan(for: request, in: home)
                // A `watch` that is starting or stopping is waited for.
                if !home.isWatched {
                    try requireFolder(home, plan: plan)
                    let lock = try home.openLock()
                    if try lock.take(.running) {
                        let poller = try Poller()
                        let daemon = try Daemon(home: home, plan: plan, lock: lock, poller: poller)
                        return try run(
                            request, in: daemon, poller: poller, notice: notice, agrees: agrees,
                            interim: interim)
                    }
                }
                ThisProcess.sleep(millis: retryMillis)
                waitedMillis += retryMillis
                if waitedMillis == 2000 { notice(home.waitingForCommand) }
            }
        } catch {
            throw home.explain(error)
        }
    }

    private static func requireFolder(_ home: FolderHome, plan: RunPlan) throws {
        guard !home.isSetUp, plan.setUp != .always else { return }
        guard plan.setUp == .unlessAway, !home.isAway, try Files.info(home.path) != nil else {
            throw home.notSetUp
        }
    }

    /// Nil if nothing runs the folder, or if what did has ended without starting on the request.
    private static func send(
        _ request: JSON, to home: FolderHome, agrees: () -> Bool, interim: (JSON) -> Void
    ) throws
        -> JSON?
    {
        var found: ControlClient?
        for path in home.socketPaths where found == nil { found = try ControlClient(path: path) }
        guard let client = found, (try? client.send(Screening.wrapped(request).encoded())) != nil else {
            return nil
        }
        var hasStarted = false
        while let bytes = try client.receive(
            timeoutMillis: request["command"] == "status" ? statusMillis : nil)
        {
            hasStarted = true
            let result = try take(Reply(decoding: bytes)) { value in
                interim(value)
                guard value["question"] != .null else { return }
                _ = try send(
                    answer(to: value, agreed: agrees()), to: home, agrees: { false }, interim: { _ in })
            }
            if let result { return result }
        }
        guard hasStarted else { return nil }
        throw Failure(
            "notefolder stopped before the command had finished. Look at `notefolder status`, and run it again."
        )
    }

    private static func run(
        _ request: JSON, in daemon: Daemon, poller: Poller, notice: (String) -> Void, agrees: () -> Bool,
        interim: (JSON) -> Void
    )
        throws -> JSON
    {
        func passNotices() {
            for event in daemon.takeEvents()
            where [.notice, .problem].contains(event.kind) && event.path == nil {
                notice(event.message)
            }
        }
        defer {
            daemon.stop()
            passNotices()
        }
        var replies: [Reply] = []
        // The folder goes on running while a question is open, so the answer is read only once it has been typed.
        var (question, isAnswerTyped): (JSON, Bool) = (.null, false)
        try daemon.start()
        daemon.commands.submit(request) { replies.append($0) }
        while true {
            passNotices()
            try daemon.step()
            while !replies.isEmpty {
                let result = try take(replies.removeFirst()) { value in
                    interim(value)
                    guard value["question"] != .null else { return }
                    question = value
                    try poller.add(STDIN_FILENO, .readable) { _ in isAnswerTyped = true }
                }
                if let result { return result }
            }
            if isAnswerTyped {
                isAnswerTyped = false
                poller.remove(STDIN_FILENO)
                daemon.commands.submit(answer(to: question, agreed: agrees())) { _ in }
            }
        }
    }

    private static func answer(to question: JSON, agreed: Bool) -> JSON {
        ["command": "answer", "question": question["question"], "agreed": JSON(agreed)]
    }

    private static func take(_ reply: Reply, interim: (JSON) throws -> Void) throws -> JSON? {
        switch reply {
        case .started: break
        case .interim(let value): try interim(value)
        case .result(let value): return value
        case .failure(let message): throw Failure(message)
        }
        return nil
    }
}

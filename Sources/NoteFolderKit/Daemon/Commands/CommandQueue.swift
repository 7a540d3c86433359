import Basics
import NoteStore

/// One request, from its arrival to its last reply.
final class Command {
    let request: JSON
    let reply: (Reply) -> Void
    /// Set when whoever asked has gone away.
    var isAbandoned: Bool = false
    fileprivate var arrivedMillis: Int64?
    fileprivate var hasStarted: Bool = false
    fileprivate var job: (any Job)?

    fileprivate init(request: JSON, reply: @escaping (Reply) -> Void) {
        self.request = request
        self.reply = reply
    }

    fileprivate var name: String { request["command"].text ?? "" }
    fileprivate var isJoin: Bool { name == "pair" && request["code"] != .null }
}

/// The commands that are waiting or under way. None of them ever holds the loop up.
final class CommandQueue {
    /// How long a command waits for saves to be recorded, in a folder where more keep coming.
    static let patienceMillis: Int64 = 3000
    /// How long `status` waits for the start-up scan before it tells of the scan instead.
    private static let statusPatienceMillis: Int64 = 500
    /// Commands that depend on no note, and so wait for no scan.
    private static let independent: Set<String> = [
        "pair", "accept", "decline", "nearby", "visible", "pause", "resume", "peers",
    ]

    private var commands: [Command] = []
    private(set) var nextDeadline: Int64?

    var hasNewcomers: Bool { commands.contains { $0.arrivedMillis == nil } }

    @discardableResult
    func submit(_ request: JSON, reply: @escaping (Reply) -> Void) -> Command {
        let command = Command(request: Screening.unwrapped(request), reply: reply)
        commands.append(command)
        nextDeadline = 0
        return command
    }

    /// Takes each command as far as it can go. Call after the session's turn, so that they see the latest saves.
    /// - Throws: What ends the session.
    func advance(in daemon: Daemon, at now: Now) throws {
        nextDeadline = nil
        for command in commands {
            do {
                if command.isAbandoned {
                    if let session = daemon.session { command.job?.cancel(in: session) }
                    commands.removeAll { $0 === command }
                } else if let result = try advance(command, in: daemon, at: now) {
                    finish(command, with: .result(result))
                }
            } catch {
                guard !(error is FolderGone), (error as? StoreError)?.kind != .damaged else {
                    nextDeadline = 0
                    throw error
                }
                finish(command, with: .failure("\(daemon.home.explain(error))"))
            }
        }
    }

    /// Those that have not started are run later, or sent again by their clients.
    func failStarted(_ message: String) {
        for command in commands where command.hasStarted { finish(command, with: .failure(message)) }
        if !commands.isEmpty { nextDeadline = 0 }
    }

    private func advance(_ command: Command, in daemon: Daemon, at now: Now) throws -> JSON? {
        let arrivedMillis = command.arrivedMillis ?? now.uptimeMillis
        command.arrivedMillis = arrivedMillis
        func isOverdue(after millis: Int64) -> Bool {
            if now.uptimeMillis < arrivedMillis + millis { wake(at: arrivedMillis + millis) }
            return now.uptimeMillis >= arrivedMillis + millis
        }
        if command.name == "status" {
            guard daemon.session?.hasSettled != false || isOverdue(after: CommandQueue.statusPatienceMillis)
            else {
                return nil
            }
            return try daemon.status(command.request, at: now)
        }
        if command.name == "answer" {
            if let session = daemon.session {
                for other in commands where !other.isAbandoned {
                    other.job?.take(answer: command.request, in: session)
                }
            }
            return [:]
        }
        guard let session = daemon.session else {
            // Joining a folder is a decision to have one here. Others give a returning folder time to open.
            if command.isJoin, daemon.home.isAway { daemon.plan.setUp = .always }
            if let reason = daemon.standby?.reason, isOverdue(after: CommandQueue.patienceMillis) {
                throw Failure(reason)
            }
            return nil
        }
        if !command.hasStarted {
            guard
                CommandQueue.independent.contains(command.name) || session.engine.isSettled
                    || (session.hasSettled && isOverdue(after: CommandQueue.patienceMillis))
            else { return nil }
            command.reply(.started)
            command.hasStarted = true
            command.job = try session.start(command.request, at: now)
        }
        let result = try command.job?.advance(in: session, at: now) { command.reply(.interim($0)) }
        if result == nil, let deadline = command.job?.deadline { wake(at: deadline) }
        return result
    }

    private func wake(at millis: Int64) {
        nextDeadline = min(nextDeadline ?? .max, millis)
    }

    private func finish(_ command: Command, with reply: Reply) {
        commands.removeAll { $0 === command }
        command.reply(reply)
    }
}

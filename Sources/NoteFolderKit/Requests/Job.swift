import Basics
import FolderAPI
import FolderEngine
import PeerLink

/// A request that is under way. It is asked after every turn, and keeps no hold on the running folder.
protocol Job {
    /// When to ask again, if nothing happens before.
    var deadline: Int64? { get }

    /// The reply, once there is one.
    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )?

    /// A person has answered a question, which may be another job's.
    mutating func take(_ answer: AnswerRequest, in folder: RunningFolder)

    /// Whoever asked has sent more on the same connection.
    mutating func take(_ messages: [JSON], in folder: RunningFolder, at now: Now) throws

    /// Whoever asked has gone away.
    func cancel(in folder: RunningFolder)
}

extension Job {
    mutating func take(_ answer: AnswerRequest, in folder: RunningFolder) {}

    mutating func take(_ messages: [JSON], in folder: RunningFolder, at now: Now) {}

    func cancel(in folder: RunningFolder) {}
}

/// A request that has had its effect. Its reply is held back until that effect is on the disk.
struct Settling: Job {
    let result: any JSONValue
    let deadline: Int64?

    func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) -> (any JSONValue)?
    {
        guard !folder.needsTurn else { return nil }
        return folder.engine.isSettled || now.uptimeMillis >= deadline ?? 0 ? result : nil
    }
}

/// A request that takes time, or the network.
protocol JobRequest: Request {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job
}

/// A request that the running folder answers at once, from its settings or its network.
protocol FolderRequest: Request {
    func answer(from folder: RunningFolder, at now: Now) throws -> Reply
}

extension RunningFolder {
    func start(_ request: any Request, at now: Now) throws -> any Job {
        requestTurn()
        switch request {
        case let request as any JobRequest: return try request.start(in: self, at: now)
        case let request as any FolderRequest:
            return Settling(result: try request.answer(from: self, at: now), deadline: nil)
        default:
            // A client that is typing does not wait for the file.
            let patience =
                request is BufferEditRequest || request is ExcerptsRequest ? 0 : RequestQueue.patienceMillis
            let reply: any JSONObject = try engine.perform(request, at: now)
            return Settling(result: reply, deadline: now.uptimeMillis + patience)
        }
    }

    func firstInvitation() throws -> Invitation {
        if let invitation = network.invitations.first { return invitation }
        throw Failure(
            plan.isWatch
                ? "No invitation is waiting; one lapses after 60 seconds. Ask for another `notefolder invite`."
                : "Invitations only reach a folder that is watched. Run `notefolder watch`, and ask for another."
        )
    }

    func requireUnpaused() throws {
        if isPaused {
            throw Failure("The folder is paused, so nothing travels. Run `notefolder resume` first.")
        }
    }

    func requireDiscovery() throws {
        guard !usesDiscovery else { return }
        throw Failure(
            "Discovery is off, by --no-discovery or in config.json, so no machine can be seen nearby. Turn it on, "
                + "or use `notefolder pair`, which also works by address.")
    }
}

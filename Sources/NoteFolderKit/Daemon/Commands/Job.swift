import Basics
import PeerLink

/// A command that is under way. It is asked after every turn, and keeps no hold on the session.
protocol Job {
    /// When to ask again, if nothing happens before.
    var deadline: Int64? { get }

    /// The result, once there is one.
    mutating func advance(in session: Session, at now: Now, interim: (JSON) -> Void) throws -> JSON?

    /// A person has answered a question, which may be another job's.
    mutating func take(answer: JSON, in session: Session)

    /// Whoever asked has gone away.
    func cancel(in session: Session)
}

extension Job {
    mutating func take(answer: JSON, in session: Session) {}

    func cancel(in session: Session) {}
}

/// A command that has had its effect. Its result is held back until that effect is on the disk.
struct Settling: Job {
    let result: JSON
    let deadline: Int64?

    func advance(in session: Session, at now: Now, interim: (JSON) -> Void) -> JSON? {
        guard !session.needsTurn else { return nil }
        return session.engine.isSettled || now.uptimeMillis >= deadline ?? 0 ? result : nil
    }
}

extension Session {
    /// Begins any command but `status`.
    func start(_ request: JSON, at now: Now) throws -> any Job {
        needsTurn = true
        switch request["command"].text {
        case "pair", "share", "invite", "accept": return try PairingJob(request, in: self, at: now)
        case "nearby": return try NearbyJob(in: self, at: now)
        case "sync": return try SyncJob(timeoutSeconds: request["timeoutSeconds"].integer, in: self, at: now)
        case "fetch": return FetchJob(request, in: self, at: now)
        default:
            if let result = try perform(request, at: now) { return Settling(result: result, deadline: nil) }
            let result = try engine.perform(request, at: now)
            return Settling(result: result, deadline: now.uptimeMillis + CommandQueue.patienceMillis)
        }
    }

    /// The commands that are over at once and are not the engine's.
    private func perform(_ request: JSON, at now: Now) throws -> JSON? {
        switch request["command"].text {
        case "pause", "resume":
            try setPaused(request["command"] == "pause")
            return ["paused": JSON(isPaused)]
        case "visible":
            if let isOn = request["on"].bool { try updateConfiguration { $0.visible = isOn } }
            return ["visible": JSON(configuration.settings.visible)]
        case "peers":
            guard let name = request["name"].bytes else { return try peerList(at: now) }
            let machine = try engine.peer(named: name).machine
            let address = try Address(typed: request["address"].text ?? "")
            network.setAddress(address, of: machine.id)
            try saveAddressBook()
            return ["name": .string(machine.name), "address": JSON(address.description)]
        case "decline":
            let invitation = try firstInvitation()
            network.decline()
            return ["name": .string(invitation.name)]
        default: return nil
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

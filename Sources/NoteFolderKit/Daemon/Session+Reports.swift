import Basics
import PeerLink
import SyncCore

/// What a session tells the person, beyond what the engine does.
extension Session {
    static let pausedMessage: String =
        "Paused: saves are recorded, but nothing travels until `notefolder resume`."

    func greeting(lostHistory: Bool) -> [FolderEvent] {
        var notices: [String] = []
        switch identity.origin {
        case .existing where !lostHistory: break
        case .existing: notices.append("history.db was missing and is started anew. \(HistoryFile.recovery)")
        case .new:
            notices.append("Set up \(home.path) as a notes folder. Its history is kept in .notefolder.")
        case .startedAnew:
            notices.append("\(home.path) had lost its .notefolder, so it is now a new, unpaired machine.")
        case .copiedWithoutKey:
            notices.append(
                "The key of \(home.path) is not in \(home.state.path), so this copy is now a new, unpaired "
                    + "machine. It keeps its notes and their history.")
        }
        if plan.isWatch {
            let name = configuration.settings.machineName.printable
            let place = plan.listen.map { Address(host: $0.host, port: network.port ?? $0.port).description }
            notices.append("Watching \(home.path) as \(name), on \(place ?? "port \(network.port ?? 0)").")
            if isPaused { notices.append(Session.pausedMessage) }
        }
        let problems = configuration.warnings + copyWarnings
        return notices.map { FolderEvent(.notice, $0) } + problems.map { FolderEvent(.problem, $0) }
    }

    /// For a `watch` with nobody to sync with.
    var firstSteps: [FolderEvent] {
        guard plan.isWatch, partners.isEmpty else { return [] }
        let advice =
            "No machine is paired yet. Leave this running, and run `notefolder pair` in this folder from another "
            + "terminal. It prints the command for the other machine."
        return [FolderEvent(.notice, advice)]
    }

    func status(_ request: JSON, at now: Now) throws -> JSON {
        var status = try engine.perform(request, at: now)
        status["paused"] = JSON(isPaused)
        if let port = network.port { status["port"] = JSON(Int(port)) }
        status["peers"] = .array((status["peers"].array ?? []).map(withLink))
        status["invitations"] = .array(
            network.invitations.map { ["name": .string($0.name), "address": JSON($0.address.description)] })
        status.addProblems(
            (configurationProblem.map { [$0] } ?? []) + configuration.warnings, in: .configuration)
        status.addProblems(copyWarnings)
        return status
    }

    func peerList(at now: Now) throws -> JSON {
        let peers = try status(["command": "status"], at: now)["peers"].array ?? []
        return [
            "peers": .array(
                peers.map { peer in
                    var peer = peer
                    let addresses = ID(hex: peer["id"].bytes ?? []).map(network.addresses) ?? []
                    peer["addresses"] = .array(addresses.map { JSON($0.description) })
                    return peer
                })
        ]
    }

    /// Why there is no link to a machine, or nil if there is one.
    func detail(of id: ID) -> String? {
        if isPaused { return "paused" }
        if plan.reach == .offline { return "not watching" }
        switch network.linkState(of: id) {
        case .connected: return nil
        case .connecting: return "connecting"
        case .unreachable(let reason), .refused(let reason): return reason
        }
    }

    private func withLink(_ peer: JSON) -> JSON {
        guard let id = ID(hex: peer["id"].bytes ?? []) else { return peer }
        var peer = peer
        if case .connected(let address) = network.linkState(of: id) {
            peer["address"] = JSON(address.description)
        }
        if let detail = detail(of: id), peer["detail"] == .null { peer["detail"] = JSON(detail) }
        return peer
    }

    private var copyWarnings: [String] {
        home.runningCopies(of: identity.id).map {
            "\($0) is a copy of this folder with the same key, and both are running. To make a machine of its "
                + "own of the copy, stop it, delete its .notefolder and pair it."
        }
    }
}

extension FolderEvent {
    init(_ invitation: Invitation) {
        self.init(
            .invitation,
            "\(invitation.name.printable) at \(invitation.address) invites you. Run `notefolder accept` with the "
                + "code that it shows, or `notefolder decline`.")
    }
}

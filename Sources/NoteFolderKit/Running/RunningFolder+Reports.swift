import Basics
import FolderAPI
import FolderEngine
import PeerLink
import SyncCore

/// What a running folder tells the person, beyond what the engine does.
extension RunningFolder {
    static let pausedMessage: String =
        "Paused: saves are recorded, but nothing travels until `notefolder resume`."

    func greeting(lostHistory: Bool) -> [Event] {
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
            if isPaused { notices.append(RunningFolder.pausedMessage) }
        }
        let problems = configuration.warnings + copyWarnings
        return notices.map { Event(.notice, $0) } + problems.map { Event(.problem, $0) }
    }

    /// For a `watch` with nobody to sync with.
    var firstSteps: [Event] {
        guard plan.isWatch, partners.isEmpty, !hasMailboxes else { return [] }
        let advice =
            "No machine is paired yet. Leave this running, and run `notefolder pair` in this folder from another "
            + "terminal. It prints the command for the other machine."
        return [Event(.notice, advice)]
    }

    func status(_ request: StatusRequest, at now: Now) throws -> Status {
        var status = try engine.perform(request, at: now)
        (status.isPaused, status.port) = (isPaused, network.port.map { Int($0) })
        for (index, peer) in status.peers.enumerated() {
            if case .connected(let address) = network.linkState(of: peer.id) {
                status.peers[index].address = address.description
                status.peers[index].isRelayed = network.isRelayed(peer.id)
            }
            status.peers[index].detail = detail(of: peer.id)
        }
        status.relays = relayStatuses
        status.invitations = network.invitations.map { invitation in
            Status.Invitation { ($0.name, $0.address) = (invitation.name, invitation.address.description) }
        }
        status.addProblems(
            (configurationProblem.map { [$0] } ?? []) + configuration.warnings, in: .configuration)
        status.addProblems(copyWarnings)
        return status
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

    private var copyWarnings: [String] {
        home.runningCopies(of: identity.id).map {
            "\($0) is a copy of this folder with the same key, and both are running. To make a machine of its "
                + "own of the copy, stop it, delete its .notefolder and pair it."
        }
    }
}

extension Event {
    init(_ invitation: Invitation) {
        self.init(
            .invitation,
            "\(invitation.name.printable) at \(invitation.address) invites you. Run `notefolder accept` with the "
                + "code that it shows, or `notefolder decline`.")
    }
}

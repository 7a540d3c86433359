import Basics
import FolderAPI
import FolderEngine
import PeerLink
import SyncCore

extension RelayRequest: FolderRequest {
    func answer(from folder: RunningFolder, at now: Now) throws -> RelayList {
        if turnsOff { try folder.chooseRelay(nil, at: now) }
        return RelayList { $0.relays = folder.relayStatuses }
    }
}

extension UseRelayRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        let relay = try RelayAddress(typed: address)
        folder.network.beginTrial(of: relay)
        return RelayTrial(relay: relay)
    }
}

/// `relay use`. A mistaken address would reach every member and cut them off, so it is tried first. A relay
/// that does not answer may only be down, and is taken unless it would replace another.
private struct RelayTrial: Job {
    let relay: RelayAddress
    /// The network gives every trial an outcome in time.
    let deadline: Int64? = nil
    private var isOver: Bool = false

    init(relay: RelayAddress) {
        self.relay = relay
    }

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        let state = folder.network.state(of: relay)
        guard state != .connecting else { return nil }
        cancel(in: folder)
        isOver = true
        if case .failed(let reason, let isMistaken) = state {
            let cause = "Cannot use the relay at \(relay): \(reason). Nothing was changed."
            if isMistaken {
                throw Failure("\(cause) Copy the address again from `notefolder relay serve` there.")
            }
            guard folder.groupRelay ?? relay == relay else {
                throw Failure(
                    "\(cause) Start it and let its port through, before the group leaves its old one.")
            }
        }
        try folder.chooseRelay(relay, at: now)
        return RelayList { $0.relays = folder.relayStatuses }
    }

    func cancel(in folder: RunningFolder) {
        if !isOver { folder.network.endTrial(of: relay) }
    }
}

extension RunningFolder {
    var groupRelay: RelayAddress? { engine.relayPlan.flatMap { RelayAddress(parsing: $0.group) } }

    var relayStatuses: [RelayStatus] {
        guard let relays = engine.relayPlan else { return [] }
        let owners = partners.compactMap { partner in relays.owners[partner.id].map { ($0, partner.name) } }
        // The machines of one group carry a share together, and have one relay.
        var seen: Set<Bytes> = []
        let distinct = owners.filter { seen.insert($0.0).inserted }
        return ([(relays.group, nil)] + distinct).filter { !$0.0.isEmpty }.map(status)
    }

    fileprivate func chooseRelay(_ relay: RelayAddress?, at now: Now) throws {
        try engine.setRelay(Bytes(relay?.text ?? ""), at: now)
        adoptPeers()
    }

    private func status(ofRelay address: Bytes, owner: Bytes?) -> RelayStatus {
        var status = RelayStatus { $0.owner = owner }
        guard let relay = RelayAddress(parsing: address) else {
            (status.place, status.detail) = (
                "an unknown place", "its address cannot be read; update notefolder"
            )
            return status
        }
        (status.place, status.fingerprint) = (relay.description, relay.fingerprint)
        switch network.state(of: relay) {
        case .connected: status.isConnected = true
        case .connecting: status.detail = plan.reach == .offline ? "not watching" : "connecting"
        case .failed(let reason, _): status.detail = reason
        }
        return status
    }
}

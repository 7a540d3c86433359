import Basics
import SyncCore

extension Network {
    /// Waits at these relays, and calls through them the peers that cannot be dialed. A link through any
    /// other relay ends after a few seconds, in which the news of the change can still pass over it.
    package func setRelays(_ plan: RelayPlan) {
        beginCall()
        links.setRelays(plan)
    }

    /// Connects to a relay without using it, until `endTrial`. `state(of:)` tells the outcome.
    package func beginTrial(of relay: RelayAddress) {
        beginCall()
        _ = links.relays.hold(relay)
    }

    package func endTrial(of relay: RelayAddress) {
        beginCall()
        links.relays.release(relay)
    }

    package func state(of relay: RelayAddress) -> RelayState { links.relays.state(of: relay) }

    /// Whether the link to a peer runs through a relay.
    package func isRelayed(_ id: ID) -> Bool { links.linkers[id]?.isRelayed ?? false }

    /// As `join(_:at:)`, for an offer that waits at a relay.
    package func join(_ code: PairingCode, through relay: RelayAddress, needsDecision: Bool = false) -> Ticket
    {
        beginCall()
        return pairings.join(code, at: nil, through: relay, canSearch: false, needsDecision: needsDecision)
    }
}

import Basics
import NoteStore
import SyncCore

/// The relays at which this machine and its peers meet.
extension Ledger {
    package var relayPlan: RelayPlan { roster.relayPlan(of: context.machine.id) }

    /// Sets the group's relay, or with an empty address ends its use.
    package func chooseRelay(_ address: Bytes) throws {
        try choose(RelayChoice(owner: nil, address: address))
    }

    /// Takes a peer's relay: a member's for the whole group, and an owner's for reaching that owner. A guest
    /// has no say in where this machine connects.
    package func learnRelay(_ address: Bytes, of peer: ID) throws {
        if !roster.standingGrants(of: peer).isEmpty {
            if !address.isEmpty { try chooseRelay(address) }
        } else if relayPlan.owners[peer] != nil {
            try choose(RelayChoice(owner: peer, address: address))
        }
    }

    private func choose(_ choice: RelayChoice) throws {
        let choices = roster.relayChoices(of: choice.owner)
        guard choice.address != choices.winner?.value.address ?? [] else { return }
        try add(
            .roster(.relay(choices.edition(choice, stamp: nextStamp))),
            from: choice.owner == nil ? .own : .private)
    }
}

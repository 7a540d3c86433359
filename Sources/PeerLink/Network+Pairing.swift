import Basics
import SyncCore

extension Network {
    /// Called on both machines once the code is proved, with the offerer's terms. It must store the
    /// trust durably and call `setPeers`. What it throws is shown to both people.
    package var admit: (Machine, _ terms: Bytes, _ offered: Bool) throws -> Void {
        get { pairings.admit }
        set { pairings.admit = newValue }
    }

    /// Those that wait for an answer, oldest first.
    package var invitations: [Invitation] { pairings.inbox.invitations }

    /// The visible machines on the local network, by name. `browse` brings the list up to date.
    package var nearby: [NearbyMachine] {
        var machines = discovery?.nearby(at: beginCall(needsTurn: false)) ?? []
        for index in machines.indices {
            machines[index].paired = machines[index].id.flatMap { links.linkers[$0] } != nil
        }
        return machines.sorted { $0.name.lexicographicallyPrecedes($1.name) }
    }

    /// Opens an offer that is good for one guess and ten minutes.
    package func offer(terms: Bytes) -> (Ticket, PairingCode) {
        beginCall()
        return pairings.offer(terms: terms, lifeMillis: OfferBook.lifeMillis)
    }

    /// Takes up an offer. Without an address, looks for it on the local network.
    /// - Parameter needsDecision: Whether to stop at the `proposal`, until `decide` is called.
    package func join(_ code: PairingCode, at address: Address?, needsDecision: Bool = false) -> Ticket {
        beginCall()
        if address == nil { browse() }
        return pairings.join(code, at: address, canSearch: discovery != nil, needsDecision: needsDecision)
    }

    /// The offer that waits for a decision, if joining has come that far.
    package func proposal(for ticket: Ticket) -> Proposal? {
        pairings.session(joiningWith: ticket)?.proposal
    }

    package func decide(_ ticket: Ticket, _ decision: Proposal.Decision) {
        beginCall()
        pairings.session(joiningWith: ticket)?.decide(decision)
    }

    /// Ends what `ticket` names, with no event.
    package func cancel(_ ticket: Ticket) {
        beginCall()
        pairings.cancel(ticket)
    }

    /// Opens an offer for 60 seconds and tells `machine` of it. The code goes by word of mouth.
    package func invite(_ machine: NearbyMachine, terms: Bytes) -> (Ticket, PairingCode) {
        beginCall()
        return pairings.invite(machine, terms: terms)
    }

    package func accept(_ code: PairingCode, needsDecision: Bool = false) -> Ticket {
        beginCall()
        return pairings.accept(code, needsDecision: needsDecision)
    }

    /// Turns down the oldest invitation, and returns it.
    @discardableResult
    package func decline() -> Invitation? {
        beginCall()
        return pairings.inbox.declineOldest()
    }

    package func browse() {
        discovery?.browse(at: beginCall())
    }
}

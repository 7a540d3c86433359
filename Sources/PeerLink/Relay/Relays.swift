import Basics
import SyncCore

/// The relays that this machine waits at: its group's, those of the machines that lend it notes, and any that
/// a request is trying. It keeps one line to each.
final class Relays {
    /// Called when a line has come up.
    var onConnected: (RelayLine) -> Void = { _ in }
    private(set) var group: RelayAddress?

    private let switchboard: Switchboard
    private let events: EventQueue
    private var plan: RelayPlan = RelayPlan()
    private var owners: [ID: RelayAddress] = [:]
    /// Once for each `hold`.
    private var held: [RelayAddress] = []
    private var lines: [RelayAddress: RelayLine] = [:]
    /// Those whose failure the person has been told of.
    private var reported: Set<RelayAddress> = []

    init(switchboard: Switchboard, events: EventQueue) {
        self.switchboard = switchboard
        self.events = events
    }

    var nextDeadline: Int64? { lines.values.lazy.map(\.nextDeadline).min() }

    func adopt(_ plan: RelayPlan) {
        self.plan = plan
        (group, owners) = (
            RelayAddress(parsing: plan.group), plan.owners.compactMapValues(RelayAddress.init(parsing:))
        )
        for address in [group].compactMap(\.self) + owners.values { open(address) }
    }

    /// Keeps a line to `address` until `release`.
    func hold(_ address: RelayAddress) -> RelayLine {
        held.append(address)
        let line = open(address)
        line.retry()
        return line
    }

    func release(_ address: RelayAddress) {
        if let index = held.firstIndex(of: address) { held.remove(at: index) }
    }

    func state(of address: RelayAddress) -> RelayState { lines[address]?.state ?? .connecting }

    func isInUse(_ address: RelayAddress) -> Bool { address == group || owners.values.contains(address) }

    /// Where to call a peer.
    func lines(to peer: ID) -> [RelayLine] {
        guard !lines.isEmpty else { return [] }
        return [owners[peer], group].compactMap(\.self).withoutRepeats.compactMap { lines[$0] }
    }

    /// What to tell a peer of the group's relay. Nil unless this machine lends it a note.
    func announcement(for peer: ID) -> Bytes? { plan.guests.contains(peer) ? plan.group : nil }

    func turn(offering numbers: [Int]) {
        for (address, line) in lines {
            if isInUse(address) || held.contains(address) {
                line.turn(offering: address == group ? numbers : [])
            } else {
                lines[address] = nil
                reported.remove(address)
                line.close()
            }
        }
    }

    func dialNow() {
        for line in lines.values { line.retry() }
    }

    func recheck(ownIPs: [Bytes]) {
        for line in lines.values { line.recheck(ownIPs: ownIPs) }
    }

    @discardableResult
    private func open(_ address: RelayAddress) -> RelayLine {
        if let line = lines[address] { return line }
        let line = RelayLine(address, switchboard: switchboard)
        line.onChange = { [unowned self] in follow($0) }
        lines[address] = line
        return line
    }

    /// The person hears once of each outage, and of its end.
    private func follow(_ line: RelayLine) {
        let address = line.address
        if case .failed(let reason, _) = line.state {
            guard isInUse(address), reported.insert(address).inserted else { return }
            let text =
                "Cannot use the relay at \(address): \(reason). It is tried again; see `notefolder relay`."
            return events.post(.notice(text))
        }
        if reported.remove(address) != nil { events.post(.notice("The relay at \(address) is back.")) }
        onConnected(line)
    }
}

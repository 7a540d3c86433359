import Basics

/// The invitations that wait for the person's answer, each on its sender's open connection.
final class InvitationInbox {
    private struct Entry {
        let invitation: Invitation
        let number: Int
        let connection: Connection
    }

    /// Lets the sender, who counts from a moment earlier, be the one to end a lapsed invitation.
    private static let graceMillis: Int64 = 500

    private let switchboard: Switchboard
    private let events: EventQueue
    private var gate: InvitationGate = InvitationGate()
    private var entries: [Entry] = []

    init(switchboard: Switchboard, events: EventQueue) {
        self.switchboard = switchboard
        self.events = events
    }

    /// Oldest first.
    var invitations: [Invitation] { entries.map(\.invitation) }

    func holds(number: Int) -> Bool { entries.contains { $0.number == number } }

    func receive(number: Int, from sender: Introduction, on connection: Connection) {
        let now = switchboard.now
        guard !holds(number: number),
            gate.admits(from: connection.address.host, waiting: invitations.map(\.address.host), at: now)
        else {
            return connection.refuse(.notInvitable, at: now)
        }
        let address = connection.listeningAddress(port: sender.port) ?? connection.address
        let invitation = Invitation(name: sender.name, address: address)
        entries.append(Entry(invitation: invitation, number: number, connection: connection))
        connection.isReserved = true
        connection.deadline = now + InvitationGate.lifeMillis + InvitationInbox.graceMillis
        connection.handler = { [unowned self] _, event in
            guard case .ended(let reason) = event else { throw MalformedData.outOfTurn }
            _ = take(number: number)
            let hasLapsed = reason == .timedOut || reason == .refused(.offerExpired)
            events.post(
                .notice(
                    "The invitation from \(sender.name.printable) \(hasLapsed ? "has lapsed" : "was withdrawn")."
                ))
        }
        events.post(.invited(invitation))
    }

    /// Hands an invitation's connection to the caller.
    func take(number: Int) -> Connection? {
        entries.firstIndex { $0.number == number }.map { entries.remove(at: $0).connection }
    }

    func declineOldest() -> Invitation? {
        guard let oldest = entries.first else { return nil }
        take(number: oldest.number)?.refuse(.declined, at: switchboard.now)
        return oldest.invitation
    }
}

import Basics
import SyncCore

/// Every offer, invitation and attempt to join that is under way, from its ticket to its one outcome.
final class Pairings {
    /// Once the code is proved, the time that both machines have to store the trust.
    static let storingMillis: Int64 = 30_000
    /// Before that, the time that the joining person has to agree to the offer.
    static let decidingMillis: Int64 = 300_000

    let links: Links
    let inbox: InvitationInbox
    var admit: (Machine, Bytes, Bool) throws -> Void = { _, _, _ in
        throw Failure("This machine is not ready to pair. Try again.")
    }

    private let name: Bytes
    private var ticketCount: Int = 0
    private var live: Set<Ticket> = []
    private var offers: OfferBook = OfferBook()
    private var offerSessions: [Ticket: PairingSession] = [:]
    private var sentInvitations: [Ticket: SentInvitation] = [:]
    private var joinings: [Ticket: Joining] = [:]

    init(name: Bytes, links: Links) {
        self.name = name
        self.links = links
        inbox = InvitationInbox(switchboard: links.switchboard, events: links.events)
    }

    var switchboard: Switchboard { links.switchboard }

    var introduction: Introduction { Introduction(name: name, port: switchboard.port) }

    var offeredNumbers: [Int] { offers.open.map(\.code.number) }

    var soughtNumbers: [Int] { joinings.values.filter(\.isSearching).map(\.code.number) }

    var nextDeadline: Int64? { joinings.values.reduce(offers.nextDeadline) { earlier($0, $1.nextDeadline) } }

    func turn(seesOthers: () -> Bool) {
        for offer in offers.expire(at: switchboard.now) {
            let text =
                sentInvitations[offer.ticket]?.lapse
                ?? "The code expired after ten minutes. Run the command again for a new one."
            conclude(offer.ticket, .failed(Failure(text)), telling: .offerExpired)
        }
        for joining in joinings.values { joining.turn() }
        for (ticket, joining) in joinings where joining.isOverdue {
            conclude(ticket, .failed(joining.verdict(seesOthers: seesOthers())))
        }
    }

    func cancel(_ ticket: Ticket, telling refusal: Refusal = .cancelled) {
        live.remove(ticket)
        offers.withdraw(ticket)
        offerSessions.removeValue(forKey: ticket)?.connection.refuse(refusal, at: switchboard.now)
        sentInvitations.removeValue(forKey: ticket)?.withdraw(telling: refusal)
        joinings.removeValue(forKey: ticket)?.cancel()
    }

    func cancelAll() {
        for ticket in live { cancel(ticket) }
    }

    func conclude(_ ticket: Ticket, _ outcome: PairingSession.Outcome, telling refusal: Refusal = .cancelled)
    {
        guard live.contains(ticket) else { return }
        cancel(ticket, telling: refusal)
        switch outcome {
        case .paired(let machine):
            // Members that had unpaired this machine may have it back now.
            links.dialNow()
            links.events.post(.paired(ticket, machine))
        case .failed(let failure):
            links.events.post(.pairingFailed(ticket, failure))
        case .untried(let reason):
            links.events.post(
                .pairingFailed(ticket, Failure("Pairing broke off: \(reason). Try again with a new code.")))
        }
    }

    // MARK: Offering

    func offer(terms: Bytes, lifeMillis: Int64) -> (Ticket, PairingCode) {
        var random = SystemRandomNumberGenerator()
        let ticket = newTicket()
        return (
            ticket,
            offers.add(ticket, terms: terms, expiryMillis: switchboard.now + lifeMillis, using: &random)
        )
    }

    func invite(_ machine: NearbyMachine, terms: Bytes) -> (Ticket, PairingCode) {
        let (ticket, code) = offer(terms: terms, lifeMillis: InvitationGate.lifeMillis)
        let invitation = SentInvitation(ticket, number: code.number, to: machine, pairings: self)
        sentInvitations[ticket] = invitation
        invitation.deliver()
        return (ticket, code)
    }

    /// Answers a `join`, which spends the offer whatever comes of it.
    func receiveJoin(number: Int, share: Bytes, on connection: Connection) {
        guard connection.peerKey != switchboard.keys.publicKey else {
            return connection.refuse(.clone, at: switchboard.now)
        }
        guard let offer = offers.spend(number: number, at: switchboard.now) else {
            return connection.refuse(offers.refusal(for: number), at: switchboard.now)
        }
        let ticket = offer.ticket
        sentInvitations.removeValue(forKey: ticket)?.withdraw(telling: .offerUsed, sparing: connection)
        do {
            offerSessions[ticket] = try PairingSession(on: connection, isOfferer: true, pairings: self) {
                try PairingExchange(
                    offering: offer.code, terms: offer.terms, to: share, as: introduction, binding: $0)
            } completion: { [unowned self] in
                conclude(ticket, $0)
            }
            (connection.deadline, connection.isReserved) = (
                switchboard.now + Limits.unauthenticatedMillis, true
            )
        } catch {
            connection.close()
            conclude(ticket, .untried(ConnectionEnd(error)))
        }
    }

    // MARK: Joining

    func join(
        _ code: PairingCode, at address: Address?, through relay: RelayAddress? = nil, canSearch: Bool,
        needsDecision: Bool
    ) -> Ticket {
        if address == nil, relay == nil, inbox.holds(number: code.number) {
            return accept(code, needsDecision: needsDecision)
        }
        guard !offers.open.contains(where: { $0.code == code }) else {
            return failedTicket(
                "This code comes from this very folder. Run the command on the other machine, or name another folder with --folder."
            )
        }
        guard address != nil || relay != nil || canSearch else {
            return failedTicket(
                "Discovery is off, so the other machine cannot be found. "
                    + "Run `notefolder pair \(code) --address HOST:PORT` with the address shown beside the code."
            )
        }
        let ticket = newTicket()
        let joining = Joining(ticket, code: code, isSearching: address == nil && relay == nil, pairings: self)
        joining.needsDecision = needsDecision
        joinings[ticket] = joining
        if let address { joining.consider([address]) }
        if let relay { joining.call(through: relay) }
        return ticket
    }

    func found(offer number: Int, at addresses: [Address]) {
        for joining in joinings.values where joining.isSearching && joining.code.number == number {
            joining.consider(addresses)
        }
    }

    func accept(_ code: PairingCode, needsDecision: Bool) -> Ticket {
        guard let connection = inbox.take(number: code.number) else {
            return failedTicket(
                inbox.invitations.isEmpty
                    ? "No invitation is waiting. One lapses after 60 seconds, so ask for a new one."
                    : "No waiting invitation has a code that starts with \(code.number). Check the code and try again."
            )
        }
        let ticket = newTicket()
        let joining = Joining(ticket, code: code, isSearching: false, pairings: self)
        joining.needsDecision = needsDecision
        joinings[ticket] = joining
        connection.deadline = switchboard.now + Limits.unauthenticatedMillis
        do {
            try joining.begin(on: connection)
        } catch {
            connection.close()
            conclude(ticket, .untried(ConnectionEnd(error)))
        }
        return ticket
    }

    func session(joiningWith ticket: Ticket) -> PairingSession? { joinings[ticket]?.session }

    private func newTicket() -> Ticket {
        ticketCount += 1
        let ticket = Ticket(number: ticketCount)
        live.insert(ticket)
        return ticket
    }

    private func failedTicket(_ text: String) -> Ticket {
        let ticket = newTicket()
        conclude(ticket, .failed(Failure(text)))
        return ticket
    }
}

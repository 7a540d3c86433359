import Basics
import Posix
import SyncCore
import Testing

@testable import PeerLink

/// Machines that use a relay.
@Suite struct RelayedLinkTests {
    let bed: Testbed
    let relay: TestRelay

    init() throws {
        bed = try Testbed()
        relay = try TestRelay(in: bed)
    }

    private func join(_ code: PairingCode, as node: Node, through address: RelayAddress? = nil) throws
        -> String
    {
        let ticket = node.network.join(code, through: address ?? relay.address)
        try bed.run(ticking: true) { node.outcomes[ticket] != nil }
        return try node.failure(of: ticket, in: bed)
    }

    @Test func machinesWithNoPortExchangeMessagesOverOneLastingLink() throws {
        let (a, b) = try relay.couple(listen: .none)
        var random = SeededRandom(seed: 1)
        let sent = [0, 1, 16_384, 700_000].map { random.bytes($0) }
        for message in sent {
            a.network.send(message, lane: .history, to: b.id)
            b.network.send(message, lane: .history, to: a.id)
        }
        try bed.run { a.messages.count == sent.count && b.messages.count == sent.count }
        #expect(a.messages == sent && b.messages == sent)
        let before = a.linkCount
        try bed.pass(millis: 100_000, step: 2000)
        #expect(a.linkCount == before && a.network.isRelayed(b.id) && a.notices.isEmpty)
        #expect(relay.server.counts == (0, 2, 1))
    }

    @Test func theRelaysAddressIsNotTakenForThePeers() throws {
        let (a, b) = try relay.couple()
        #expect(a.network.addresses(of: b.id) == [] && b.network.addresses(of: a.id) == [])
    }

    @Test func aDirectLinkIsMadeWhereOneCanBe() throws {
        let (a, b) = try bed.couple()
        for node in [a, b] { node.network.setRelays(relay.plan) }
        try bed.run { relay.server.counts.lines == 2 }
        try bed.pass(millis: 6000)
        let before = a.linkCount
        a.network.disconnect(b.id)
        try bed.pass(millis: 2000, step: 100)
        #expect(a.linkCount == before + 1 && a.network.linkState(of: b.id) == .connected(b.address))
    }

    @Test func aDirectLinkTakesOverOnceItIsPossible() throws {
        let (a, b) = try relay.couple()
        // The port is held, but takes no connections yet.
        let keys = b.keys
        bed.stop(b)
        let late = try Network(
            keys: keys, name: [], poller: bed.poller, listen: .loopback(), discovery: false, visible: true
        ) { [unowned bed] in bed.now }
        let again = try bed.node("b", keys: keys, listen: .none)
        again.network = late
        again.know(a)
        late.setRelays(relay.plan)
        a.network.setAddress(again.address, of: again.id)
        try bed.pass(millis: 8000)
        #expect(a.network.isRelayed(b.id) && late.isRelayed(a.id))

        try late.startAccepting()
        try bed.pass(millis: 2500)
        #expect(a.network.linkState(of: b.id) == .connected(again.address))
        #expect(again.isLinked(to: a) && !late.isRelayed(a.id) && relay.server.counts.links == 0)
    }

    @Test func linksReturnAfterTheRelayRestartsAndThePersonHearsOnce() throws {
        let (a, b) = try relay.couple()
        relay.stop()
        try bed.pass(millis: 8000)
        try bed.run(ticking: true) {
            a.network.linkState(of: b.id)
                == .unreachable("the relay at \(relay.place) fails: nothing listens there")
        }
        try relay.start()
        try bed.pass(millis: 3000, step: 250)
        #expect(a.isLinked(to: b) && b.isLinked(to: a))
        #expect(a.notices.count == 2 && a.notices.last == "The relay at \(relay.place) is back.")
    }

    @Test func aRelayThatFallsSilentIsNoticed() throws {
        let a = try bed.node("a")
        a.network.setRelays(relay.plan)
        try bed.run { a.network.state(of: relay.address) == .connected }
        bed.relays = []
        try bed.pass(millis: RelayLine.probeMillis + RelayLine.answerMillis, step: 1000)
        #expect(a.network.state(of: relay.address) == .failed("it does not answer", isMistaken: false))
        bed.relays = [relay.server]
        try bed.run(ticking: true) { a.network.state(of: relay.address) == .connected }
    }

    @Test func aPeerThatIsAwayOrPausedIsSaidToBe() throws {
        let (a, b) = try relay.couple()
        b.network.isPaused = true
        try bed.pass(millis: 4000)
        #expect(a.network.linkState(of: b.id) == .refused(Refusal.paused.description))
        bed.stop(b)
        try bed.pass(millis: 6000)
        #expect(a.network.linkState(of: b.id) == .unreachable("it is not at the relay"))
    }

    @Test func aLinkEndsSoonAfterItsRelayIsGivenUp() throws {
        let (a, b) = try relay.couple()
        a.network.setRelays(RelayPlan())
        try bed.pass(millis: 1000)
        a.network.send([1], lane: .history, to: b.id)
        try bed.pass(millis: 7000)
        #expect(b.messages == [[1]] && !a.isLinked(to: b) && relay.server.counts == (0, 1, 0))
    }

    @Test func theSecretGetsNobodyIntoAFolder() throws {
        let (a, _) = try relay.couple()
        let stranger = try bed.node("stranger")
        stranger.know(a)
        stranger.network.setRelays(relay.plan)
        try bed.pass(millis: 1000, step: 250)
        #expect(stranger.network.linkState(of: a.id) == .refused(Refusal.unknownMachine.description))
    }

    @Test func pairingFindsAnOfferThatReachesTheRelayLate() throws {
        let (a, b) = (try bed.node("a"), try bed.node("b"))
        let code = a.network.offer(terms: [7]).1
        let ticket = b.network.join(code, through: relay.address)
        try bed.pass(millis: 1000)
        a.network.setRelays(relay.plan)
        try bed.run(ticking: true) { b.outcomes[ticket] != nil }
        #expect(try b.outcomes[ticket]?.get() == a.machine && b.admissions.map(\.terms) == [[7]])
        #expect(b.learnedRelays == [Bytes(relay.address.text)] && a.learnedRelays.isEmpty)
    }

    @Test func pairingKeepsItsOneGuess() throws {
        let (a, b) = (try bed.node("a"), try bed.node("b"))
        a.network.setRelays(relay.plan)
        let (offer, code) = a.network.offer(terms: [])
        let guess = try ["owl-fox-jam", "fox-owl-jam"].map {
            try PairingCode(parsing: "\(code.number)-\($0)")
        }
        .filter { $0 != code }[0]
        #expect(try join(guess, as: b).contains("code is wrong"))
        #expect(try a.failure(of: offer, in: bed).contains("the other end of the relay tried a wrong code"))
        #expect(try join(code, as: b).contains("wrong, used or expired"))
        try bed.settle()
        #expect(a.admissions.isEmpty && b.admissions.isEmpty && relay.server.counts.lines == 1)
    }

    @Test func aWrongSecretOrKeySpendsNoCodeAndIsNotShown() throws {
        let (a, b) = (try bed.node("a"), try bed.node("b"))
        a.network.setRelays(relay.plan)
        let (code, right) = (a.network.offer(terms: []).1, relay.address)
        let wrong = [
            (
                RelayAddress(place: right.place, fingerprint: right.fingerprint, secret: a.id),
                "take the secret"
            ),
            (RelayAddress(place: right.place, fingerprint: a.id, secret: right.secret), "have the key"),
        ]
        for (address, cause) in wrong {
            let failure = try join(code, as: b, through: address)
            #expect(failure.contains(cause) && !failure.contains("\(address.secret)"))
        }
        #expect(try join(code, as: b) == "")
    }

    @Test func anOwnersRelayGetsNoGuessAtAGuestsOwnCodes() throws {
        let (guest, caller) = (try bed.node("g"), try relay.client())
        guest.network.setRelays(RelayPlan(owners: [caller.id: relay.plan.group]))
        let (offer, code) = guest.network.offer(terms: [])
        try bed.run { guest.network.state(of: relay.address) == .connected }
        #expect(try caller.ask(.call(.offer(code.number)), in: bed) == .absent)
        guard case .accepted(let token) = try caller.ask(.call(.machine(guest.id)), in: bed) else {
            throw Failure("The call did not go through.")
        }
        let leg = RelayLeg(relay: relay.address, target: try #require(relay.place.numeric), token: token)
        let share = try CPace(secret: [], channel: [], session: []).share
        var end: ConnectionEnd?
        try caller.switchboard.connect(through: leg, pinning: nil).handler = { connection, event in
            if case .secured = event { connection.send(.join(offer: code.number, share: share)) }
            if case .ended(let reason) = event { end = reason }
        }
        try bed.run { end != nil }
        #expect(end == .refused(.noOffer) && guest.outcomes[offer] == nil)
    }

    @Test(arguments: [1, 2]) func aGuestIsToldOfTheRelayIfItsVersionCanBe(version: Int) throws {
        let (owner, guest, former) = (try bed.node("o"), try bed.node("g"), try bed.node("f"))
        guest.network.switchboard.versions = 1...version
        for other in [guest, former] {
            owner.know(other, as: .guest)
            other.know(owner, as: .guest)
            other.network.setAddress(owner.address, of: owner.id)
        }
        try bed.run(ticking: true) { guest.isLinked(to: owner) && former.isLinked(to: owner) }
        for address in [relay.plan.group, relay.plan.group, []] {
            owner.network.setRelays(RelayPlan(group: address, guests: [guest.id]))
            try bed.settle()
        }
        #expect(guest.learnedRelays == (version == 1 ? [] : [relay.plan.group, []]))
        #expect(former.learnedRelays.isEmpty && guest.isLinked(to: owner))
    }
}

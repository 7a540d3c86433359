import Basics
import Posix
import SyncCore
import Testing

@testable import PeerLink

@Suite struct PairingTests {
    let bed: Testbed
    let a: Node
    let b: Node

    init() throws {
        bed = try Testbed()
        (a, b) = (try bed.node("a"), try bed.node("b"))
    }

    /// A code with the same number and other words.
    private func wrong(_ code: PairingCode) throws -> PairingCode {
        try PairingCode(
            parsing: "\(code.number)-owl-owl-" + (code.description.hasSuffix("owl") ? "fox" : "owl"))
    }

    @Test func bothSidesGetTheTermsAndEachOthersNamesAndLinkAtOnce() throws {
        let terms = Bytes(repeating: 9, count: 5000)
        let (offer, code) = a.network.offer(terms: terms)
        let join = b.network.join(code, at: a.address)
        try bed.run {
            a.outcomes[offer] != nil && b.outcomes[join] != nil && a.isLinked(to: b) && b.isLinked(to: a)
        }
        #expect(a.outcomes[offer] == .success(b.machine) && b.outcomes[join] == .success(a.machine))
        #expect(a.admissions.map(\.terms) == [terms] && b.admissions.map(\.terms) == [terms])
        #expect(a.admissions[0].offered && !b.admissions[0].offered)
        #expect(a.network.addresses(of: b.id) == [b.address] && b.network.addresses(of: a.id) == [a.address])
    }

    @Test func aWrongGuessSpendsTheCode() throws {
        let (offer, code) = a.network.offer(terms: [])
        #expect(
            try b.failure(of: b.network.join(wrong(code), at: a.address), in: bed).contains("code is wrong"))
        #expect(try a.failure(of: offer, in: bed).contains("tried a wrong code"))
        #expect(try b.failure(of: b.network.join(code, at: a.address), in: bed).contains("tried already"))
        #expect(a.admissions.isEmpty && b.admissions.isEmpty)
    }

    @Test func aGuesserThatBluffsLearnsNoNameOrTermsAndSpendsTheCode() throws {
        let (offer, code) = a.network.offer(terms: Bytes("secret"))
        let guesser = try Impostor(dialing: a, in: bed)
        guesser.connection.send(
            .join(offer: code.number, share: try CPace(secret: [], channel: [], session: []).share))
        try bed.run { !guesser.heard.isEmpty }
        guard case .answer(_, let proof) = guesser.heard[0] else { throw Failure("no answer") }
        guesser.connection.send(.confirm(proof: proof, Introduction(name: [], port: 0)))
        try bed.run { guesser.end != nil }
        #expect(guesser.end == .refused(.wrongCode) && guesser.heard.count == 1 && a.admissions.isEmpty)
        #expect(try a.failure(of: offer, in: bed).contains("wrong code"))
    }

    @Test func anotherNumberLeavesTheOfferOpen() throws {
        let (offer, code) = a.network.offer(terms: [])
        let other = try PairingCode(parsing: "7-owl-owl-owl")
        #expect(
            try b.failure(of: b.network.join(other, at: a.address), in: bed).contains(
                "offers no code that starts with 7"))
        _ = b.network.join(code, at: a.address)
        try bed.run { a.outcomes[offer] == .success(b.machine) }
    }

    @Test func aCodeLastsTenMinutes() throws {
        let (early, late) = (a.network.offer(terms: []), a.network.offer(terms: []))
        bed.millis += 599_999
        _ = b.network.join(early.1, at: a.address)
        try bed.run { a.outcomes[early.0] == .success(b.machine) }
        bed.millis += 1
        #expect(try a.failure(of: late.0, in: bed).contains("expired"))
        #expect(try b.failure(of: b.network.join(late.1, at: a.address), in: bed).contains("expired"))
    }

    @Test func aCancelledOfferPairsNobodyAndReportsNothing() throws {
        let (offer, code) = a.network.offer(terms: [])
        a.network.cancel(offer)
        #expect(try b.failure(of: b.network.join(code, at: a.address), in: bed).contains("cancelled"))
        #expect(a.outcomes.isEmpty && a.admissions.isEmpty)
    }

    @Test(arguments: [true, false]) func aFailureToStoreReachesBothPeople(onOfferer: Bool) throws {
        (onOfferer ? a : b).network.admit = { _, _, _ in throw Failure("The disk is full.") }
        let (offer, code) = a.network.offer(terms: [])
        #expect(try b.failure(of: b.network.join(code, at: a.address), in: bed).contains("The disk is full."))
        #expect(try a.failure(of: offer, in: bed).contains("The disk is full."))
        #expect(a.peers.isEmpty)
    }

    @Test func anUnreachableAddressSaysWhy() throws {
        let code = a.network.offer(terms: []).1
        let reserved = try Socket.bound(to: SocketAddress(ip: [127, 0, 0, 1], port: 0))
        let address = Address(try #require(reserved.localAddress))
        #expect(
            try b.failure(of: b.network.join(code, at: address), in: bed).hasPrefix(
                "Cannot reach \(address): nothing listens"))
        try reserved.listen()
        let silent = b.network.join(code, at: address)
        try bed.pass(millis: 6000, step: 2000)
        #expect(try b.failure(of: silent, in: bed).contains("does not answer"))
        withExtendedLifetime(reserved) {}
    }

    @Test func withoutDiscoveryTheAddressFormIsShown() throws {
        let code = a.network.offer(terms: []).1
        #expect(try b.failure(of: b.network.join(code, at: nil), in: bed).contains("pair \(code) --address"))
    }

    @Test func aFolderCannotPairWithItselfOrItsCopy() throws {
        let (offer, code) = a.network.offer(terms: [])
        let copy = try bed.node("a", keys: a.keys)
        #expect(try a.failure(of: a.network.join(code, at: a.address), in: bed).contains("this very folder"))
        #expect(try copy.failure(of: copy.network.join(code, at: a.address), in: bed).contains("a copy"))
        #expect(a.outcomes[offer] == nil)
    }

    @Test(arguments: [true, false]) func anInvitationShowsWhoAsksAndIsAcceptedWithItsCode(byJoining: Bool)
        throws
    {
        let (sent, code) = a.network.invite(b.asNearby, terms: [5])
        try bed.run { !b.invited.isEmpty }
        #expect(b.network.invitations == [Invitation(name: Bytes("a"), address: a.address)])
        try bed.pass(millis: 59_000, step: 20_000)
        let mistaken = b.network.accept(try PairingCode(parsing: "7-owl-owl-owl"))
        #expect(try b.failure(of: mistaken, in: bed).contains("Check the code"))
        let accepted = byJoining ? b.network.join(code, at: nil) : b.network.accept(code)
        try bed.run(ticking: true) {
            a.outcomes[sent] != nil && b.outcomes[accepted] != nil && b.isLinked(to: a)
        }
        #expect(a.outcomes[sent] == .success(b.machine) && b.admissions.map(\.terms) == [[5]])
        #expect(b.network.invitations.isEmpty && b.network.addresses(of: a.id) == [a.address])
    }

    @Test func decliningTellsTheSenderAndEndsTheCode() throws {
        let (sent, code) = a.network.invite(b.asNearby, terms: [])
        try bed.run { !b.invited.isEmpty }
        #expect(b.network.decline()?.name == Bytes("a"))
        #expect(try a.failure(of: sent, in: bed) == "b declined the invitation.")
        #expect(try b.failure(of: b.network.join(code, at: a.address), in: bed).contains("cancelled"))
    }

    @Test func anInvitationLapsesAfterAMinute() throws {
        let (sent, code) = a.network.invite(b.asNearby, terms: [])
        try bed.run { !b.invited.isEmpty }
        bed.millis += 60_000
        #expect(try a.failure(of: sent, in: bed).contains("lapsed"))
        try bed.run { b.notices == ["The invitation from a has lapsed."] }
        #expect(try b.failure(of: b.network.accept(code), in: bed).hasPrefix("No invitation is waiting"))
    }

    @Test func aHiddenMachineTakesInvitationsOnlyFromPeers() throws {
        b.network.setVisible(false)
        #expect(
            try a.failure(of: a.network.invite(b.asNearby, terms: []).0, in: bed).contains(
                "takes no invitations"))
        try bed.pair(a, b)
        _ = a.network.invite(b.asNearby, terms: [])
        try bed.run { b.invited.count == 1 }
    }

    @Test func aFloodOfInvitationsFromFreshKeysShowsOnlyAFew() throws {
        for number in 0..<10 {
            let stranger = try Impostor(dialing: b, in: bed)
            stranger.connection.send(.invite(offer: number, Introduction(name: Bytes("\u{1B}[2J"), port: 0)))
            try bed.settle()
            stranger.connection.close()
            try bed.settle()
        }
        #expect(b.invited.count == InvitationGate.limitPerHost)
        #expect(!b.notices.joined().contains("\u{1B}"))
    }

    @Test(arguments: [true, false]) func nothingIsStoredUntilAProposalIsAgreedTo(isAgreed: Bool) throws {
        let (offer, code) = a.network.offer(terms: [5])
        let join = b.network.join(code, at: a.address, needsDecision: true)
        try bed.run { b.network.proposal(for: join) != nil }
        try bed.pass(millis: 280_000, step: 40_000)
        #expect(b.network.proposal(for: join) == Proposal(machine: a.machine, terms: [5]))
        #expect(a.admissions.isEmpty && b.admissions.isEmpty && a.outcomes.isEmpty)
        b.network.decide(join, isAgreed ? .agree : .refuse(Failure("For here."), telling: "for there"))
        try bed.run { a.outcomes[offer] != nil && b.outcomes[join] != nil }
        #expect(b.outcomes[join] == (isAgreed ? .success(a.machine) : .failure(Failure("For here."))))
        let told = Failure("The other machine could not pair: for there")
        #expect(a.outcomes[offer] == (isAgreed ? .success(b.machine) : .failure(told)))
        #expect([a, b].map(\.admissions.count) == (isAgreed ? [1, 1] : [0, 0]))
    }

    @Test func agreeingTooLateStoresNothing() throws {
        let (offer, code) = a.network.offer(terms: [])
        let join = b.network.join(code, at: a.address, needsDecision: true)
        try bed.run { b.network.proposal(for: join) != nil }
        bed.millis += Pairings.decidingMillis
        #expect(try b.failure(of: join, in: bed).hasPrefix("a stopped waiting"))
        b.network.decide(join, .agree)
        #expect(try a.failure(of: offer, in: bed).contains("broke off"))
        #expect(a.admissions.isEmpty && b.admissions.isEmpty)
    }
}

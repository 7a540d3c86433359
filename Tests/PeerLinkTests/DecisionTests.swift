import Basics
import PeerLink
import Testing

/// The rules for time, played out on a made-up clock.
@Suite struct DecisionTests {
    @Test func redialsAreAtMostTwoSecondsApartForTenMinutesAndThenSeldom() {
        var (backoff, random) = (Backoff(at: 0), SeededRandom(seed: 1))
        var times: [Int64] = []
        while backoff.dueMillis < 3_600_000 {
            times.append(backoff.dueMillis)
            backoff.dialed(at: backoff.dueMillis, using: &random)
        }
        #expect(times[0] == 0 && times[1] <= 100)
        #expect(zip(times, times.dropFirst()).allSatisfy { $1 - $0 <= ($0 < 600_000 ? 2000 : 30_000) })
        #expect(times.count { $0 > 1_800_000 } <= 80)
    }

    @Test func aSilentLinkIsDoubtedAndThenDead() {
        var liveness = Liveness(at: 0)
        var steps: [String] = []
        var now: Int64 = 0
        while !liveness.isDead(at: now) {
            now = liveness.nextDeadline(after: now)
            if liveness.wantsHeartbeat(at: now) { liveness.sentHeartbeat(at: now) }
            steps.append("\(now) \(liveness.isInDoubt(at: now))")
        }
        #expect(steps == ["9000 false", "11000 true", "14000 true"])
    }

    @Test func anUnansweredProbeOrUndeliveredMessagePutsTheLinkInDoubtUntilItGetsThrough() {
        var liveness = Liveness(at: 0)
        liveness.sentProbe(at: 0)
        #expect([1499, 1500].map(liveness.isInDoubt) == [false, true])
        liveness.probeAnswered()
        liveness.sentMessage(at: 2000)
        #expect(liveness.nextDeadline(after: 2000) == 3500)
        liveness.checkDelivery(at: 3500) { true }
        #expect(liveness.isInDoubt(at: 3500))
        liveness.checkDelivery(at: 5000) { false }
        #expect(!liveness.isInDoubt(at: 5000) && liveness.nextDeadline(after: 5000) == 11_000)
    }

    @Test func theArbiterReplacesALinkOnlyWhenTheOtherSideKnowsOfIt() {
        let link = Arbitration.Standing(run: 1, number: 10, sinceMillis: 0)
        func judge(
            run: UInt64 = 1, lastLink: UInt64, dialedByUs: Bool = false, isArbiter: Bool = true,
            at now: Int64 = 5
        ) -> Arbitration.Verdict {
            Arbitration.judge(
                Greeting(run: run, port: 0, lastLink: lastLink), dialedByUs: dialedByUs, isArbiter: isArbiter,
                current: link, at: now)
        }
        #expect(judge(lastLink: 9) == .duplicate)
        #expect(judge(lastLink: 10) == .proceed)
        #expect(judge(lastLink: 9, at: 3000) == .proceed)
        #expect(judge(lastLink: 9, dialedByUs: true) == .proceed)
        #expect(judge(lastLink: 9, isArbiter: false) == .proceed)
        #expect(judge(run: 2, lastLink: 0) == .contest)
        let selections: [(UInt64, UInt64)] = [(1, 9), (1, 11), (2, 1)]
        #expect(
            selections.map { Arbitration.follows(.init(run: $0, number: $1, sinceMillis: 0), current: link) }
                == [false, true, true])
    }

    @Test func invitationsAreLimitedByHostInAllAndWhileWaiting() {
        var gate = InvitationGate()
        #expect(
            (0..<5).map { _ in gate.admits(from: "a", waiting: [], at: 0) } == [
                true, true, true, true, false,
            ])
        #expect(
            [["b"], ["w", "x", "y", "z"]].map { gate.admits(from: "b", waiting: $0, at: 0) } == [
                false, false,
            ])
        #expect(
            (0..<100).count { gate.admits(from: "h\($0)", waiting: [], at: 1) } == InvitationGate.limit - 4)
        #expect([599_999, 600_000].map { gate.admits(from: "a", waiting: [], at: $0) } == [false, true])
    }

    @Test func openOffersNeverShareANumber() {
        var book = OfferBook()
        let numbers = (0..<20).map {
            var random = SeededRandom(seed: 1)
            return book.add(Ticket(number: $0), terms: [], expiryMillis: 1, using: &random).number
        }
        #expect(Set(numbers).count == 20)
    }

    @Test func theAddressBookPrefersManualThenUsedAddressesAndKeepsLocalOnesLocal() {
        var book = AddressBook()
        func address(_ host: String) -> Address { Address(host: host, port: 1) }
        book.record(AddressReport(id: .zero, addresses: [address("192.0.2.1")]), isFirstHand: false)
        book.record(AddressReport(id: .zero, addresses: [address("192.0.2.2")]), isFirstHand: true)
        book.setManual(address("attic"), of: .zero)
        for host in ["fe80::1%lo", "127.0.0.1"] { book.recordUse(of: address(host), by: .zero) }
        #expect(book.addresses(of: .zero).map(\.host) == ["attic", "127.0.0.1", "fe80::1%lo", "192.0.2.2"])
        #expect(book.report(on: .zero, forSameHost: false).addresses.map(\.host) == ["attic", "192.0.2.2"])
        #expect(
            book.report(on: .zero, forSameHost: true).addresses.map(\.host) == [
                "attic", "127.0.0.1", "192.0.2.2",
            ])
    }

    @Test func reportsCannotFillTheAddressBookWithoutBound() {
        var book = AddressBook()
        let ids = (0...AddressBook.machineLimit).map { ID(high: 0, low: UInt64($0)) }
        for id in ids {
            book.record(AddressReport(id: id, addresses: [Address(host: "a", port: 1)]), isFirstHand: false)
        }
        for port: UInt16 in 2..<30 {
            book.record(
                AddressReport(id: .zero, addresses: [Address(host: "a", port: port)]), isFirstHand: false)
        }
        #expect(ids.suffix(2).map { book.addresses(of: $0).count } == [1, 0])
        #expect(book.addresses(of: .zero).count == AddressReport.addressLimit)
    }
}

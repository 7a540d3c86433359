import Basics
import Posix
import SyncCore
import Testing

@testable import PeerLink

@Suite struct LinkTests {
    let bed: Testbed

    init() throws {
        bed = try Testbed()
    }

    @Test func messagesOfEverySizeArriveWholeAndInOrder() throws {
        let (a, b) = try bed.couple()
        var random = SeededRandom(seed: 1)
        let sent = [0, 1, 127, 128, 16_379, 16_380, 16_381, 16_384, 300_000].map { random.bytes($0) }
        for message in sent { a.network.send(message, lane: .history, to: b.id) }
        try bed.run { b.messages.count == sent.count }
        #expect(b.messages == sent)
    }

    @Test func aLiveMessageOvertakesBulk() throws {
        let (a, b) = try bed.couple()
        let chunk = Bytes(repeating: 7, count: 256 << 10)
        for _ in 0..<128 { a.network.send(chunk, lane: .attachments, to: b.id) }
        a.network.send([1], lane: .live, to: b.id)
        try bed.run { b.messages.count == 129 }
        #expect(try #require(b.messages.firstIndex(of: [1])) <= 4)
    }

    @Test func theLargestMessagePassesAndALargerOneClosesTheLink() throws {
        let (a, b) = try bed.couple()
        a.network.send(Bytes(repeating: 1, count: Limits.messageBytes), lane: .history, to: b.id)
        try bed.run { b.messages.count == 1 }
        #expect(b.messages[0].count == Limits.messageBytes)
        let before = b.linkCount
        a.network.send(Bytes(repeating: 1, count: Limits.messageBytes + 1), lane: .history, to: b.id)
        try bed.run(ticking: true) { b.linkCount > before }
        #expect(b.messages.count == 1)
    }

    @Test(arguments: 0..<8) func dialingFromBothSidesGivesOneLink(round: Int) throws {
        let (a, b) = (try bed.node("a"), try bed.node("b"))
        for (one, other) in [(a, b), (b, a)] {
            one.know(other)
            one.network.setAddress(other.address, of: other.id)
        }
        try bed.run(ticking: true) { a.isLinked(to: b) && b.isLinked(to: a) }
        try bed.pass(millis: 4000)
        #expect([a.linkCount, b.linkCount] == [1, 1])
    }

    @Test func anIdleLinkStaysUpAndALoneMachineSetsNoTimer() throws {
        let (a, b) = try bed.couple()
        let (alone, before) = (try bed.node("alone"), a.linkCount)
        try bed.pass(millis: 60_000, step: 3000)
        #expect(a.isLinked(to: b) && a.linkCount == before)
        #expect(alone.network.nextDeadline == nil)
    }

    @Test func aSilentPeerIsDisconnectedWithinFifteenSecondsAndComesBack() throws {
        let (a, b) = try bed.couple()
        b.isFrozen = true
        try bed.pass(millis: 10_000, step: 1000)
        #expect(a.isLinked(to: b))
        try bed.pass(millis: 4500)
        #expect(!a.isLinked(to: b))
        b.isFrozen = false
        let start = bed.millis
        try bed.run(ticking: true) { a.isLinked(to: b) && b.isLinked(to: a) }
        #expect(bed.millis - start < 3000)
    }

    @Test func afterALongSleepTheLinkIsMadeAnewAtOnce() throws {
        let (a, b) = try bed.couple()
        let before = b.linkCount
        bed.millis += 3_600_000
        try bed.run { b.linkCount > before && a.isLinked(to: b) && b.isLinked(to: a) }
    }

    @Test func aLinkThatIsCutAgainAndAgainDoesNotSpin() throws {
        let (a, b) = try bed.couple()
        for _ in 0..<400 {
            if a.isLinked(to: b) { a.network.disconnect(b.id) }
            try bed.pass(millis: 25)
        }
        #expect((4...30).contains(a.linkCount))
    }

    @Test func aRestartedMachineDialsAtOnceFromItsAddressBook() throws {
        let (a, b) = try bed.couple()
        let book = b.network.addressBook
        bed.stop(b)
        try bed.pass(millis: 4000)
        guard case .unreachable(let reason) = a.network.linkState(of: b.id) else {
            throw Failure("not unreachable")
        }
        #expect(reason.contains("nothing listens"))
        let again = try bed.node("b", keys: b.keys)
        again.network.addressBook = book
        again.know(a)
        try bed.run { a.isLinked(to: again) && again.isLinked(to: a) }
        #expect(a.network.linkState(of: b.id) == .connected(again.address))
    }

    @Test func aRestartThatLeftADeadLinkIsNotTakenForAClone() throws {
        let (a, b) = try bed.couple()
        b.isFrozen = true
        let (again, start) = (try bed.node("b", keys: b.keys), bed.millis)
        again.network.addressBook = b.network.addressBook
        again.know(a)
        try bed.run(ticking: true) { again.isLinked(to: a) }
        #expect(bed.millis - start < 3000)
        #expect(a.notices.isEmpty)
    }

    @Test(arguments: 0..<4) func aRunningCloneIsRefusedAndAllThreeAreTold(round: Int) throws {
        let (a, b) = try bed.couple()
        let (clone, before) = (try bed.node("b", keys: b.keys), a.linkCount)
        clone.network.addressBook = b.network.addressBook
        clone.know(a)
        try bed.pass(millis: 8000)
        #expect(a.linkCount == before && clone.linkCount == 0)
        #expect([a, b, clone].map { $0.notices.count { $0.contains("same key") } } == [1, 1, 1])
        bed.stop(b)
        try bed.run(ticking: true) { clone.isLinked(to: a) }
    }

    @Test func aDifferentKeyAtAPeersAddressGetsNoLink() throws {
        let (a, b, other) = (try bed.node("a"), try bed.node("b"), try bed.node("other"))
        a.know(b)
        other.know(a)
        a.network.setAddress(other.address, of: b.id)
        try bed.pass(millis: 1000)
        #expect(a.linkCount + other.linkCount == 0)
        #expect(
            a.network.linkState(of: b.id)
                == .unreachable("a different machine answers there (\(other.address))"))
    }

    @Test func anUnknownKeyIsRefusedUntilWordOfItArrives() throws {
        let (a, b) = (try bed.node("a"), try bed.node("b"))
        a.know(b)
        a.network.setAddress(b.address, of: b.id)
        try bed.pass(millis: 5000)
        #expect(a.network.linkState(of: b.id) == .refused(Refusal.unknownMachine.description))
        #expect(a.linkCount + b.linkCount == 0 && a.notices.isEmpty)
        b.know(a)
        try bed.pass(millis: 2000)
        #expect(a.isLinked(to: b))
    }

    @Test func aRemovedPeerGetsWhatWasQueuedThenOnlyTheNewsAndCanPairAgain() throws {
        let (a, b) = try bed.couple()
        a.network.send(Bytes(repeating: 1, count: 8 << 20), lane: .attachments, to: b.id)
        a.know(b, as: .removed)
        b.network.send([2], lane: .live, to: a.id)
        try bed.run { !b.isLinked(to: a) }
        try bed.pass(millis: 70_000, step: 10_000)
        #expect(b.messages.map(\.count) == [8 << 20] && a.messages.isEmpty && !a.isLinked(to: b))
        #expect(b.notices.count == 1 && b.notices[0].contains("unpaired"))
        #expect(b.network.linkState(of: a.id) == .refused(Refusal.removed.description))
        try bed.pair(a, b)
    }

    @Test func pauseClosesLinksAndResumeDialsAtOnce() throws {
        let (a, b) = try bed.couple()
        a.network.isPaused = true
        try bed.pass(millis: 6000)
        #expect(!a.isLinked(to: b) && a.network.nextDeadline == nil)
        #expect(b.network.linkState(of: a.id) == .refused(Refusal.paused.description))
        a.network.isPaused = false
        try bed.run { a.isLinked(to: b) && b.isLinked(to: a) }
    }

    @Test func membersLearnAddressesFromTheIntroducerAndOutliveIt() throws {
        let hub = try bed.node("hub")
        let others = try (0..<5).map { try bed.node("m\($0)") }
        for node in others { try bed.pair(hub, node) }
        bed.stop(hub)
        for node in others {
            for other in others where other !== node { node.know(other) }
        }
        try bed.run(ticking: true) { others.allSatisfy { $0.linked.count == 4 && !$0.isLinked(to: hub) } }
    }

    @Test func aGuestLearnsOfNobodyAndNobodyOfIt() throws {
        let (a, b) = try bed.couple()
        let guest = try bed.node("guest")
        a.know(guest, as: .guest)
        guest.know(a, as: .member)
        guest.know(b, as: .member)
        guest.network.setAddress(Address(host: "127.0.0.1", port: 1), of: b.id)
        guest.network.setAddress(a.address, of: a.id)
        try bed.run(ticking: true) { guest.isLinked(to: a) }
        try bed.settle()
        #expect(guest.network.addresses(of: b.id).map(\.port) == [1])
        #expect(b.network.addresses(of: guest.id).isEmpty)
        #expect(a.network.addresses(of: b.id) == [b.address])
    }

    @Test func aHostNameIsLookedUp() throws {
        let (a, b) = (try bed.node("a", listen: .none), try bed.node("b"))
        let named = Address(host: "localhost", port: b.address.port)
        a.know(b)
        b.know(a)
        a.network.setAddress(named, of: b.id)
        try bed.run { a.isLinked(to: b) }
        #expect(a.network.linkState(of: b.id) == .connected(named))
    }

    @Test func aBusyPortIsOneClearError() throws {
        let a = try bed.node("a")
        let failure = #expect(throws: Failure.self) { try bed.node("b", listen: .exactly(a.address)) }
        #expect(failure?.description.contains("\(a.address): the port is in use") == true)
    }
}

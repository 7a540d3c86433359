import Basics
import Posix
import SyncCore
import Testing

@testable import PeerLink

/// What an unpaired machine, or one that speaks differently, can do to the port.
@Suite struct StrangerTests {
    let bed: Testbed

    init() throws {
        bed = try Testbed()
    }

    private func connect(to node: Node) throws -> Socket {
        try Socket.connecting(to: #require(node.address.numeric))
    }

    @Test func theSixtyFifthStrangerPushesOutTheOldestAndPeersStillGetIn() throws {
        let (a, b) = try bed.couple()
        var idle = try (0..<Limits.unauthenticatedConnections).map { _ in try connect(to: a) }
        try bed.run { a.network.switchboard.strangers.count == 64 }
        #expect(!idle.contains { $0.hasEnded })
        idle.append(try connect(to: a))
        try bed.run { idle[0].hasEnded }
        #expect(idle.count { $0.hasEnded } == 1 && a.isLinked(to: b))
        try bed.pair(a, bed.node("c"))
    }

    @Test func aStrangerHasTenSeconds() throws {
        let a = try bed.node("a")
        let (silent, secured) = (try connect(to: a), try Impostor(dialing: a, in: bed))
        try bed.pass(millis: Limits.unauthenticatedMillis - 1, step: 5000)
        #expect(!silent.hasEnded && secured.end == nil)
        try bed.pass(millis: 1)
        try bed.run { silent.hasEnded && secured.end != nil }
    }

    @Test func junkIsDroppedAndLinksCarryOn() throws {
        let (a, b) = try bed.couple()
        var random = SeededRandom(seed: 2)
        for junk in [
            Bytes("GET / HTTP/1.1\r\n\r\n"), Bytes(repeating: 0xFF, count: 4096),
            [22, 3, 1, 0, 200] + random.bytes(200),
        ] {
            let socket = try connect(to: a)
            try bed.settle()
            #expect(try junk.withUnsafeBytes(socket.send) == junk.count)
            try bed.run { socket.hasEnded }
        }
        b.network.send([1], lane: .live, to: a.id)
        try bed.run { a.messages == [[1]] }
    }

    @Test func aStrangerIsToldNothingAndCannotSendOnALane() throws {
        let (a, _) = try bed.couple()
        let (greeter, sender) = (try Impostor(dialing: a, in: bed), try Impostor(dialing: a, in: bed))
        greeter.connection.send(.greet(Greeting(run: 1, port: 1, lastLink: 0)))
        sender.connection.send([1], on: .live)
        try bed.run { greeter.end != nil && sender.end != nil }
        #expect(greeter.end == .refused(.unknownMachine))
        #expect(greeter.heard.isEmpty && sender.heard.isEmpty && a.messages.isEmpty)
    }

    @Test func aPeerThatBreaksTheProtocolLosesOnlyItsOwnLink() throws {
        let (a, b) = try bed.couple()
        let c = try bed.node("c")
        try bed.pair(a, c)
        c.network.links.linkers[a.id]?.send([0xEE], on: .control)
        try bed.run { !a.notices.isEmpty }
        #expect(a.notices[0].hasPrefix("Cannot sync with c: it broke the protocol") && a.isLinked(to: b))
    }

    @Test func anotherProtocolVersionGetsAClearRefusalOnBothSides() throws {
        let (a, b) = (try bed.node("a"), try bed.node("b"))
        b.network.switchboard.versions = 3...4
        a.know(b)
        b.know(a)
        a.network.setAddress(b.address, of: b.id)
        try bed.pass(millis: 1000)
        #expect(
            a.notices == [
                "Cannot sync with b: it speaks a newer protocol; update notefolder on this machine."
            ])
        #expect(
            b.notices == [
                "Cannot sync with a: it speaks an older protocol; update notefolder on that machine."
            ])
        let ticket = a.network.join(b.network.offer(terms: []).1, at: b.address)
        #expect(try a.failure(of: ticket, in: bed).contains("newer protocol"))
        #expect(a.linkCount + b.linkCount == 0 && b.admissions.isEmpty)
    }
}

import Basics
import Posix
import Testing

@testable import PeerLink

/// A relay, with clients that do not keep to the rules.
@Suite struct RelayServerTests {
    let bed: Testbed

    init() throws {
        bed = try Testbed()
    }

    private func drain(_ socket: Socket, into bytes: inout Bytes) {
        var buffer = Bytes(repeating: 0, count: 1 << 16)
        while let count = try? buffer.withUnsafeMutableBytes(socket.receive), count > 0 {
            bytes += buffer[..<count]
        }
    }

    @Test func nothingIsServedWithoutTheSecret() throws {
        let relay = try TestRelay(in: bed)
        let known = try relay.client()
        for message in [RelayMessage.call(.machine(known.id)), .offers([1234]), .hello(secret: .zero)] {
            #expect(try Impostor(dialing: relay.place, in: bed).ask(message, in: bed) == nil)
        }
        #expect(bed.impostors.last?.end == .refused(.wrongSecret))
        try bed.expectEnd(of: relay.leg(relay.secret))
        let browser = try relay.socket(sending: Bytes("GET / HTTP/1.1\r\n\r\n"))
        try bed.expectEnd(of: browser)
        #expect(known.heard == [.relay(.welcome)] && relay.server.counts.lines == 1)
    }

    @Test func aTokenIsGoodOnceAndForTenSeconds() throws {
        let relay = try TestRelay(in: bed)
        let (near, far) = try relay.call()
        let first = try relay.leg(near, then: [1, 2, 3])
        try bed.expectEnd(of: relay.leg(near))
        let second = try relay.leg(far)
        var received = Bytes()
        try bed.run {
            drain(second, into: &received)
            return received == [1, 2, 3]
        }
        try bed.expectEnd(of: relay.leg(far))

        let unanswered = try relay.call()
        let lonely = try relay.leg(unanswered.near)
        #expect(!lonely.hasEnded)
        try bed.pass(millis: 12_000, step: 2000)
        try bed.expectEnd(of: lonely, relay.leg(unanswered.far))
        #expect(!first.hasEnded)
    }

    /// A link whose writer has sent until it could no more, since nobody reads.
    private func congestedLink(at relay: TestRelay) throws -> (writer: Socket, reader: Socket, sent: Bytes) {
        let (near, far) = try relay.call()
        let (writer, reader) = try (relay.leg(near), relay.leg(far))
        try writer.favorLatency(unsentBytes: 64 << 10)
        try reader.limitUnread(toBytes: 128 << 10)
        var random = SeededRandom(seed: 2)
        let (block, limit) = (random.bytes(50_021), 2 << 20)
        var sent = Bytes()
        while sent.count < limit, case let count = try block.withUnsafeBytes(writer.send), count > 0 {
            sent += block[..<count]
            try bed.settle()
        }
        #expect(sent.count < limit)
        return (writer, reader, sent)
    }

    @Test func aSlowReaderHoldsItsWriterBackAndLosesNothing() throws {
        let relay = try TestRelay(in: bed)
        let (writer, reader, sent) = try congestedLink(at: relay)
        reader.finishSending()
        writer.finishSending()
        var received = Bytes()
        try bed.run {
            drain(reader, into: &received)
            return received.count >= sent.count && relay.server.counts.links == 0
        }
        #expect(received == sent)
    }

    @Test func aResetBehindASlowReaderLeavesTheRelayAtRest() throws {
        let relay = try TestRelay(in: bed)
        /// Closing a socket with a byte unread resets its connection.
        func resetWriter() throws -> Socket {
            let link = try congestedLink(at: relay)
            _ = try Bytes([1]).withUnsafeBytes(link.reader.send)
            try bed.run { (try? link.writer.waitUntilReadable(timeoutMillis: 0)) == true }
            return link.reader
        }
        let reader = try resetWriter()
        try bed.settle()
        try bed.expectEnd(of: reader)
    }

    @Test func whatFallsSilentIsDropped() throws {
        let relay = try TestRelay(in: bed)
        let (near, far) = try relay.call()
        let sockets = try [
            relay.leg(near), relay.leg(far), relay.socket(), relay.socket(sending: [RelayLeg.mark]),
        ]
        #expect(relay.server.counts == (2, 2, 1))
        try bed.pass(millis: 12_000, step: 2000)
        #expect(relay.server.counts == (0, 2, 1))
        try bed.pass(millis: Pairings.decidingMillis, step: 30_000)
        #expect(relay.server.counts == (0, 0, 1))
        try bed.pass(millis: 60_000, step: 30_000)
        try bed.run { sockets.allSatisfy(\.hasEnded) }
        #expect(relay.server.nextDeadline == nil)
    }

    @Test func aCrowdOfStrangersKeepsNoMachineOut() throws {
        let relay = try TestRelay(in: bed) { $0.strangers = 8 }
        let crowd = try (0..<20).map { _ in try relay.socket() }
        try bed.run { crowd.map(\.hasEnded) == (0..<20).map { $0 < 12 } }
        let (a, b) = try relay.couple()
        #expect(a.network.isRelayed(b.id))
    }

    @Test func linesAndCallsAreBounded() throws {
        let relay = try TestRelay(in: bed) { ($0.lines, $0.links, $0.callsPerLine) = (4, 3, 2) }
        let clients = try (0..<4).map { _ in try relay.client() }
        let extra = try Impostor(dialing: relay.place, in: bed)
        #expect(
            try extra.ask(.hello(secret: relay.secret), in: bed) == nil && extra.end == .refused(.relayFull))
        func isBusy(_ caller: Int, _ called: Int) throws -> Bool {
            try clients[caller].ask(.call(.machine(clients[called].id)), in: bed) == .busy
        }
        #expect(try [isBusy(0, 1), isBusy(0, 1), isBusy(0, 2), isBusy(2, 1)] == [false, false, true, true])
        #expect(try [isBusy(2, 3), isBusy(2, 3)] == [false, true])
        try bed.pass(millis: 12_000, step: 2000)
        #expect(try !isBusy(0, 1))
    }

    @Test func aMachinesNewestLineIsRungAndAnOfferStaysWithItsMaker() throws {
        let relay = try TestRelay(in: bed) { $0.linesPerMachine = 2 }
        let keys = KeyPair.generate()
        let own = try (0..<3).map { _ in try relay.client(keys: keys) }
        let (rival, caller) = try (relay.client(), relay.client())
        for client in [own[2], rival] {
            client.connection.send(.relay(.offers([1234])))
            try bed.settle()
        }
        for callee in [Callee.machine(own[0].id), .offer(1234)] { _ = try caller.ask(.call(callee), in: bed) }
        #expect((own + [rival]).map(\.heard.count) == [1, 1, 3, 1] && own[0].end != nil && own[1].end == nil)
    }

    @Test func theLimitsFitTheDescriptors() {
        for descriptors in [256, 1024, 4096] {
            let limits = RelayLimits().fitting(descriptors: descriptors)
            #expect(limits.links > 0 && limits.strangers + limits.lines + 2 * limits.links < descriptors)
        }
        #expect(RelayLimits().fitting(descriptors: 16_384).links == RelayLimits().links)
    }
}

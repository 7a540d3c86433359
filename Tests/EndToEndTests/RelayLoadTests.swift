import Basics
import Foundation
import Posix
import Testing

@testable import PeerLink

struct RelayLoadTests {
    /// Each link is between two machines of its own, which is the most that links can cost: 2,000 lines under
    /// TLS, and 2,000 legs.
    @Test func aThousandIdleLinksTakeUnder64MiB() async throws {
        try await World.run { world in
            try #require(ThisProcess.raiseDescriptorLimit() >= 8192, "Raise the hard limit on open files.")
            let relay = try Relay(in: world)
            let crowd = try Crowd(at: RelayAddress(typed: relay.address))
            for _ in 0..<20 { try crowd.addLinks(50) }
            try crowd.checkLinks()
            let status = try String(contentsOfFile: "/proc/\(relay.job.pid)/status", encoding: .utf8)
            let peak =
                try #require(status.firstMatch(of: /VmHWM:\s+(\d+) kB/).flatMap { Double($0.1) }) / 1024
            print("A relay with 1,000 idle links between 2,000 machines: \(peak) MiB resident at most")
            #expect(TestFiles.names(in: Path(Bytes("/proc/\(relay.job.pid)/fd"))).count > 4000)
            #expect(peak < 64)
        }
    }
}

/// Machines that are nothing but their lines, with links that are nothing but their legs.
private final class Crowd {
    private let relay: RelayAddress
    private let poller: Poller
    private var machines: [(switchboard: Switchboard, line: Connection)] = []
    private var legs: [Socket] = []

    init(at relay: RelayAddress) throws {
        (self.relay, poller) = (relay, try Poller())
    }

    func addLinks(_ count: Int) throws {
        let target = try #require(relay.place.numeric)
        var (welcomes, tokens): (Int, [Int: ID]) = (0, [:])
        let added = try (0..<2 * count).map { [relay] index in
            let switchboard = try Switchboard(keys: .generate(), listen: .none, poller: poller)
            let line = try switchboard.connect(
                to: target, as: relay.place, pinning: .fingerprint(relay.fingerprint))
            line.handler = { line, event in
                switch event {
                case .secured: line.send(.relay(.hello(secret: relay.secret)))
                case .control(.relay(.welcome)): welcomes += 1
                case .control(.relay(.accepted(let token))), .control(.relay(.ring(let token))):
                    tokens[index] = token
                default: break
                }
            }
            return (switchboard: switchboard, line: line)
        }
        // Earlier lines must not fall silent, however slow this computer is.
        if machines.count.isMultiple(of: 500) { for machine in machines { machine.line.send(.probe) } }
        machines += added
        try run { welcomes == added.count }
        for index in stride(from: 0, to: added.count, by: 2) {
            added[index].line.send(
                .relay(.call(.machine(ID(hashing: added[index + 1].switchboard.keys.publicKey)))))
        }
        try run { tokens.count == added.count }
        for (_, token) in tokens.sorted(by: { $0.key < $1.key }) {
            let socket = try Socket.connecting(to: target)
            _ = try Readiness.wait(toRead: [], toWrite: [socket.number], timeoutMillis: 60_000)
            _ = try RelayLeg(relay: relay, target: target, token: token).opening.withUnsafeBytes(socket.send)
            legs.append(socket)
        }
    }

    /// Sends each leg's number, and expects it at the other half.
    func checkLinks() throws {
        for (index, leg) in legs.enumerated() { _ = try withUnsafeBytes(of: index, leg.send) }
        for (index, leg) in legs.enumerated() {
            var number = -1
            _ = try leg.waitUntilReadable(timeoutMillis: 60_000)
            _ = try withUnsafeMutableBytes(of: &number, leg.receive)
            try #require(number == index ^ 1)
        }
    }

    private func run(until condition: () -> Bool) throws {
        let deadline = ContinuousClock.now + .seconds(patience)
        while !condition() {
            try #require(ContinuousClock.now < deadline, "The relay did not answer.")
            try poller.wait(timeoutMillis: 100)
            for machine in machines where machine.line.isReady { machine.switchboard.turn() }
        }
    }
}

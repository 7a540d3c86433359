import Basics
import Foundation
import Testing

/// Links that break and come back, between network namespaces.
@Suite(.needsNamespaces) struct ReconnectionTests {
    private let note: [String: String] = ["n.txt": "one\n"]
    private let edited: [String: String] = ["n.txt": "one\ntwo\n"]

    @Test(arguments: [1, 2]) func newAddressesAreFoundAtOnce(movers: Int) async throws {
        try await LocalNetwork.run { world, network in
            let group = try network.group(["a", "b"], note)
            for machine in group.prefix(movers) {
                try network.run("ip address flush dev lan", on: machine.prefix)
            }
            try group[1].append("n.txt", "two\n")
            for (index, machine) in group.prefix(movers).enumerated() {
                try network.run("ip address add 192.0.2.\(70 + index)/24 dev lan", on: machine.prefix)
            }
            try world.expect(edited, seconds: promised(3))
        }
    }

    @Test func aCableThatIsPluggedBackInReconnects() async throws {
        try await LocalNetwork.run { world, network in
            let group = try network.group(["a", "b"], note)
            try network.setCable(of: group[1], plugged: false)
            try group[0].append("n.txt", "two\n")
            try group[1].expectConnected([])
            try network.setCable(of: group[1], plugged: true)
            try world.expect(edited, seconds: promised(3))
        }
    }

    /// After seven seconds, TCP's own next retry is more than five seconds away.
    @Test func anUnnoticedOutageEndsWithoutWaitingForTCP() async throws {
        try await LocalNetwork.run { world, network in
            let group = try network.group(["a", "b"], note)
            try network.separate([group[1]])
            try group[0].append("n.txt", "two\n")
            Thread.sleep(forTimeInterval: 7)
            #expect(group[1].size("n.txt") == 4)
            try network.separate([group[1]], false)
            try world.expect(edited, seconds: promised(3))
        }
    }

    @Test func aSilentPeerShowsAsDisconnectedAndCatchesUpWhenItWakes() async throws {
        try await LocalNetwork.run { world, network in
            let group = try network.group(["a", "b"], note)
            group[1].watch?.signal(SIGSTOP)
            try group[0].expectConnected([], seconds: promised(15))
            try group[0].append("n.txt", "two\n")
            group[1].watch?.signal(SIGCONT)
            try world.expect(edited, seconds: promised(3))
        }
    }

    @Test func pauseHoldsChangesBackAndSyncWaitsUntilLevel() async throws {
        try await LocalNetwork.run { _, network in
            let group = try network.group(["a", "b"], note)
            let (a, b) = (group[0], group[1])
            try b.run("pause")
            try b.append("n.txt", "two\n")
            try b.expectVersions(2, of: "n.txt")
            try wait(for: "a to learn why") { try a.run("peers").output.contains("paused") }
            #expect(try a.attempt("sync").status == 1 && a.size("n.txt") == 4)
            try b.run("resume")
            try a.run("sync")
            #expect(try a.read("n.txt") == edited["n.txt"])
            try a.stop()
            try b.write("m.txt", "three\n")
            try b.expectVersions(1, of: "m.txt")
            try a.run("sync")
            #expect(try a.read("m.txt") == "three\n")
        }
    }

    @Test func anAlwaysOnMachineKnownByNameCarriesChangesBetweenLaptops() async throws {
        try await LocalNetwork.run { world, network in
            let hosts = world.root / "hosts"
            try TestFiles.write(hosts, Bytes("192.0.2.99 attic.example\n"))
            let withHosts = [
                "unshare", "--mount", "sh", "-ec", "mount --bind \(hosts) /etc/hosts; exec \"$@\"", "sh",
            ]
            let machines = try ["attic", "one", "two"].map { name in
                let machine = try world.machine(
                    name, name == "attic" ? note : [:], start: false, prefix: network.host() + withHosts)
                machine.networkOptions = ["--no-discovery"]
                try machine.start()
                return machine
            }
            let (attic, one, two) = (machines[0], machines[1], machines[2])
            for laptop in [one, two] {
                try laptop.run("pair", attic.offer().code, "--address", "192.0.2.1:22417")
            }
            try world.expect(note)
            for laptop in [one, two] {
                try laptop.stop()
                try laptop.run("peers", "address", "attic", "attic.example:22417")
            }
            // Every numeric address that the three know of each other is now wrong.
            try attic.stop()
            for (machine, number) in [(attic, 99), (one, 98), (two, 97)] {
                try network.run(
                    "ip address flush dev lan; ip address add 192.0.2.\(number)/24 dev lan",
                    on: machine.prefix)
            }
            try attic.start()
            try one.append("n.txt", "two\n")
            try one.start()
            try world.expect(edited, on: [attic])
            try one.stop()
            try two.start()
            try world.expect(edited)
            #expect(try two.run("peers").output.contains("attic.example"))
        }
    }
}

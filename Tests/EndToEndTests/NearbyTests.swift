import Basics
import Foundation
import Testing

/// Finding, listing and inviting machines, with default settings, between network namespaces.
@Suite(.needsNamespaces) struct NearbyTests {
    private let note: [String: String] = ["n.txt": "one\n"]

    @Test func aCodeAloneFindsItsMachineAmongSeveralThatOffer() async throws {
        try await LocalNetwork.run { world, network in
            let offerers = try ["a", "b", "c"].map { try network.machine($0, ["\($0).txt": "from \($0)\n"]) }
            let offers = try offerers.map { try $0.offer() }
            let joiner = try network.machine("d")
            try joiner.begin(["pair", offers[1].code.uppercased()]).finish(seconds: promised(2)).succeeding()
            try offers[1].offer.finish().succeeding()
            try world.expect(["b.txt": "from b\n"], on: [joiner])
            #expect(offers[0].offer.isRunning && offers[2].offer.isRunning)
        }
    }

    @Test(.needs("nft")) func blockedMulticastIsNamedAndThePrintedAddressFormWorks() async throws {
        try await LocalNetwork.run { world, network in
            let (a, b) = (try network.machine("a", note), try network.machine("b"))
            try network.blockMulticast(on: a.prefix)
            try network.blockMulticast(on: b.prefix)
            let offer = try a.begin(["pair"])
            try offer.expectOutput("--address 192.0.2.1:22417")
            let code = try #require(offer.output.firstMatch(of: /\d+(?:-[a-z]+){3}/)).output
            let failed = try b.attempt("pair", String(code))
            #expect(
                failed.status == 1 && failed.errors.contains("multicast")
                    && failed.errors.contains("\(code) --address"))
            try b.run("pair", String(code), "--address", "192.0.2.1:22417")
            try world.expect(note)
        }
    }

    @Test(arguments: [LocalNetwork.Addressing.ipv6Only, .linkLocalOnly])
    func ipv6AloneIsEnough(addressing: LocalNetwork.Addressing) async throws {
        try await LocalNetwork.run(addressing) { world, network in
            let (a, b) = (try network.machine("a", note), try network.machine("b"))
            try wait(for: "a to be listed") { try b.nearbyNames() == ["a"] }
            try a.pairByCode(with: b)
            try world.expect(note)
        }
    }

    @Test func twoFoldersOnAComputerWithNoNetworkFindEachOther() async throws {
        try await LocalNetwork.run { world, network in
            let host = try network.host(unplugged: true)
            let (a, b) = (try network.machine("a", note, on: host), try network.machine("b", on: host))
            #expect(try b.nearbyNames() == ["a"])
            try a.pairByCode(with: b)
            try world.expect(note)
        }
    }

    @Test func nearbyListsWhoIsVisibleAndRunning() async throws {
        try await LocalNetwork.run { _, network in
            let group = try network.group(["a", "b"], note)
            let c = try network.machine("c")
            let listed = try group[0].json("nearby")["machines"].array ?? []
            #expect(
                listed.map { $0["name"].text } == ["b", "c"] && listed.map { $0["paired"] } == [true, false])
            #expect(listed.map { $0["address"].text } == ["192.0.2.2:22417", "192.0.2.3:22417"])
            try group[1].run("visible", "off")
            #expect(try c.nearbyNames() == ["a"])
            try group[1].run("visible", "on")
            try group[0].stop(SIGKILL)
            try wait(for: "a to leave the list", seconds: promised(3)) { try c.nearbyNames() == ["b"] }
        }
    }

    @Test(.needs("python3")) func aQuestionWithTheUnicastBitIsAnsweredDirectly() async throws {
        // The socket joins no group, so only an answer to its own address can reach it.
        let asker = #"""
            import socket
            s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
            s.bind(('192.0.2.2', 5353))
            s.settimeout(1)
            s.sendto(b'\0\0\0\0\0\1\0\0\0\0\0\0\x0b_notefolder\4_tcp\5local\0\0\x0c\x80\1', ('224.0.0.251', 5353))
            packet, source = s.recvfrom(9000)
            print(*source, b'name=a' in packet)
            """#
        try await LocalNetwork.run { world, network in
            let (a, host) = (try network.machine("a"), try network.host())
            try wait(for: "a direct answer from \(a.name)") {
                try world.spawn(host + ["python3", "-c", asker]).finish().output == "192.0.2.1 5353 True\n"
            }
        }
    }

    @Test func anAddressThatIsGainedMeanwhileEmptiesNoList() async throws {
        try await LocalNetwork.run { _, network in
            let (a, _) = (try network.machine("a"), try network.machine("b"))
            try wait(for: "b to be listed") { try a.nearbyNames() == ["b"] }
            _ = try a.spawn([
                "sh", "-c",
                "for n in $(seq 100 140); do ip address add 192.0.2.$n/24 dev lan; sleep 0.05; done",
            ])
            #expect(try a.nearbyNames() == ["b"])
        }
    }

    @Test func hiddenMachinesPairByCodeAndFindEachOtherAtNewAddresses() async throws {
        try await LocalNetwork.run { world, network in
            let (a, b) = (try network.machine("a", note), try network.machine("b"))
            for machine in [a, b] { try machine.run("visible", "off") }
            try a.pairByCode(with: b)
            try world.expect(note)
            try world.apart {
                for (machine, number) in [(a, 71), (b, 72)] {
                    try network.run(
                        "ip address flush dev lan; ip address add 192.0.2.\(number)/24 dev lan",
                        on: machine.prefix)
                }
                try a.append("n.txt", "two\n")
            }
            try world.expect(["n.txt": "one\ntwo\n"])
            #expect(try network.machine("stranger").nearbyNames() == [])
        }
    }

    @Test(.needs("nft")) func withoutDiscoveryNothingIsMulticast() async throws {
        try await LocalNetwork.run { world, network in
            let (a, b) = (
                try network.machine("a", note), try world.machine("b", start: false, prefix: network.host())
            )
            for machine in [a, b] {
                try network.run(
                    "nft 'table inet t { chain c { type filter hook output priority 0; udp dport 5353 counter; }; }'",
                    on: machine.prefix)
            }
            b.networkOptions = ["--no-discovery"]
            try b.start()
            try b.run("pair", a.offer().code, "--address", "192.0.2.1")
            try world.expect(note)
            #expect(try a.nearbyNames() == [])
            let isSilent = try [a, b].map {
                try network.run("nft list ruleset", on: $0.prefix).output.contains("packets 0 ")
            }
            #expect(isSilent == [false, true])
        }
    }

    @Test func anInvitationIsShownThenDeclinedOrAccepted() async throws {
        try await LocalNetwork.run { world, network in
            let a = try network.machine("attic", note)
            let tools = world.root / "bin"
            try TestFiles.write(
                tools / "notify-send", Bytes("#!/bin/sh\necho \"$@\" >> \(tools)/shown\n"), mode: 0o755)
            let b = try network.machine("b", on: network.host() + ["env", "PATH=\(tools):\(a.searchPath)"])
            func invite() throws -> (offer: Job, code: String) {
                let invitation = try a.offer(["invite", "b"])
                try wait(for: "the invitation") {
                    try b.json("status")["invitations"].array?.map { $0["name"].text } == ["attic"]
                }
                return invitation
            }
            let first = try invite()
            try b.expectLog("attic at ")
            #expect(b.log.contains(":22417 invites you"))
            try wait(for: "a notification") {
                (try? TestFiles.read(tools / "shown"))?.asText.contains("attic") == true
            }
            #expect(try b.run("status").output.contains("attic"))
            try b.run("decline")
            let declined = try first.offer.finish()
            #expect(declined.status == 1 && declined.errors.contains("b declined"))
            #expect(try b.attempt("accept", first.code).status == 1)
            let second = try invite()
            try b.run("accept", second.code)
            try second.offer.finish().succeeding()
            try world.expect(note)
        }
    }

    @Test func aCopyThatRunsWithTheSameKeyIsReported() async throws {
        try await LocalNetwork.run { world, network in
            let a = try network.machine("a", note)
            try a.stop()
            let copy = try world.machine("a", start: false, prefix: network.host())
            try world.execute("cp", "-aT", a.home, copy.home)
            copy.networkOptions = []
            try a.start()
            try copy.start()
            try a.expectLog("same key")
        }
    }

    @Test(.needs("avahi-daemon", "avahi-browse", "avahi-publish", "dbus-daemon"))
    func avahiAndNotefolderSeeEachOtherAndShareAComputer() async throws {
        try await LocalNetwork.run { world, network in
            let (far, host) = (try network.machine("far", ["secret-title.txt": "x\n"]), try network.host())
            let near = try network.machine("near", on: host)
            let avahi = try Avahi(on: host, in: world)
            let publisher = try avahi.spawn(
                "avahi-publish", "--service", "by-avahi", "_notefolder._tcp", "4000")
            try wait(for: "Avahi to publish: \(publisher.errors)") {
                publisher.errors.contains("Established")
            }
            try wait(for: "Avahi's service to be listed") { try far.nearbyNames() == ["by-avahi", "near"] }
            try wait(for: "the same beside Avahi") { try near.nearbyNames() == ["by-avahi", "far"] }

            var resolved: [String] = []
            try wait(for: "Avahi to resolve both over IPv4 and IPv6: \(resolved)") {
                resolved = try avahi.spawn(
                    "avahi-browse", "--resolve", "--parsable", "--terminate", "_notefolder._tcp"
                ).finish().lines
                return ["far", "near"].allSatisfy { name in
                    ["IPv4", "IPv6"].allSatisfy { version in
                        resolved.contains {
                            $0.hasPrefix("=;lan;\(version);") && $0.contains(";22417;")
                                && $0.contains("\"name=\(name)\"")
                        }
                    }
                }
            }
            #expect(!resolved.joined().contains("secret"))
            let log = avahi.daemon.errors
            #expect(
                log.contains("Host name is guest.local") && !log.contains("conflict")
                    && !log.contains("nvalid"))
        }
    }
}

/// A real avahi-daemon on one of the test's computers, with a message bus and a `/run` of its own.
private struct Avahi {
    let daemon: Job
    private let host: [String]
    private let world: World

    init(on host: [String], in world: World) throws {
        let (root, bus) = (world.root, "unix:path=\(world.root)/bus")
        self.host = host + ["env", "DBUS_SYSTEM_BUS_ADDRESS=\(bus)"]
        self.world = world
        let files = [
            "bus.conf": "<busconfig><listen>\(bus)</listen><policy context='default'><allow own='*'/>"
                + "<allow send_destination='*'/><allow receive_sender='*'/></policy></busconfig>",
            "avahi.conf": "[server]\nhost-name=guest\n[wide-area]\nenable-wide-area=no\n",
            // The daemon gives its directory to the user avahi, and a user namespace has only root.
            "passwd": "root:x:0:0::/:/bin/sh\navahi:x:0:0::/:/bin/sh\n", "group": "root:x:0:\navahi:x:0:\n",
        ]
        for (name, text) in files { try TestFiles.write(root / name, Bytes(text)) }
        try world.spawn(host + ["dbus-daemon", "--config-file=\(root)/bus.conf", "--print-address"])
            .expectOutput("unix:")
        let script = """
            mount -t tmpfs none /run; mount --bind passwd /etc/passwd; mount --bind group /etc/group
            exec avahi-daemon --no-drop-root --no-chroot --no-rlimits --file=\(root)/avahi.conf
            """
        let daemon = try world.spawn(self.host + ["unshare", "--mount", "sh", "-ec", script])
        self.daemon = daemon
        try wait(for: "Avahi to start: \(daemon.errors)") { daemon.errors.contains("startup complete") }
    }

    func spawn(_ words: String...) throws -> Job {
        try world.spawn(host + words)
    }
}

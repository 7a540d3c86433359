import Basics
import FolderAPI
import Foundation
import SyncCore
import Testing

struct RelayTests {
    @Test(.needs("nft"), .needsNamespaces) func machinesBehindRoutersPairSyncAndType() async throws {
        try await LocalNetwork.run { world, network in
            let relay = try Relay(in: world, prefix: network.host(), options: ["--listen", "0.0.0.0:22427"])
            #expect(relay.address.hasPrefix("relay://192.0.2.1:22427/"))
            let homes = try (0..<3).map { _ in try network.hostBehindRouter() }
            let a = try network.machine("a", ["n.txt": "one\n"], on: homes[0].host)
            let (b, guest) = try (
                network.machine("b", on: homes[1].host), network.machine("g", on: homes[2].host)
            )
            try a.run("relay", "use", relay.address)
            try a.pairThroughRelay(with: b)
            try a.pairThroughRelay(with: guest, offering: ["share", "n.txt"])
            try world.expect(["n.txt": "one\n"], on: [a, b])
            try world.expect(["Shared/a/n.txt": "one\n"], on: [guest])
            #expect(try b.run("status").output.contains("relayed by 192.0.2.1:22427"))

            let (one, two) = try (Plugin.opening(on: a), Plugin.opening(on: b))
            try one.call("edit", one.edit("live ", at: TextPosition()))
            #expect(try two.notice("edit")["delta"].array?.first?["replacement"] == "live ")
            for plugin in [one, two] { try plugin.call("close") }
            try world.expect(["Shared/a/n.txt": "live one\n"], on: [guest])

            let address = relay.address
            relay.job.kill()
            try b.expectConnected([])
            try guest.stop()
            try guest.append("Shared/a/n.txt", "two\n")
            try guest.start()
            try relay.start()
            #expect(relay.address == address)
            try world.expect(["n.txt": "live one\ntwo\n"], on: [a, b])
            #expect(![a, b, guest].contains { $0.log.contains(relay.secret) })

            // b's address is known from the start, but leads somewhere only once its router forwards the
            // port.
            try a.run("peers", "address", "b", "192.0.2.3:22417")
            try b.expectLink(relayed: true)
            try network.run(
                "nft 'table ip nat { chain in { type nat hook prerouting priority -100; "
                    + "iifname lan tcp dport 22417 dnat to 10.0.0.2; }; }'", on: homes[1].router)
            try b.expectLink(relayed: false)
        }
    }

    @Test func theSettingReachesMembersAndGuestsButNoOwner() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n"])
            let guest = try world.machine("g")
            try a.pair(with: guest, offering: ["share", "n.txt"])
            let (relay, guests) = try (Relay(in: world), Relay(in: world))
            func expect(_ relays: [Relay], on machine: Computer) throws {
                try wait(for: "\(machine.name) to be at \(relays.count) relays") {
                    try machine.json("relay")["relays"].array?.map { [$0["place"], $0["connected"]] }
                        == relays.map { [JSON($0.host.address), true] }
                }
            }
            try guest.run("relay", "use", guests.address)
            try b.run("relay", "use", relay.address)
            try expect([guests, relay], on: guest)
            try expect([relay], on: a)
            #expect(
                try guest.run("relay").output.contains("The relay of a, at \(relay.host.address): connected.")
            )
            try b.expectLink(relayed: false)

            relay.job.kill()
            try a.expectLog("Cannot use the relay at \(relay.host.address)")
            try wait(for: "the cause") { try a.run("status").output.contains("(nothing listens there)") }
            for command in ["relay", "status", "peers", "doctor"] {
                #expect(try !a.attempt(command, "--json").output.contains(relay.secret))
            }
            #expect(try a.attempt("doctor").output.contains("warning  relay: "))
            try b.run("relay", "off")
            try expect([guests], on: guest)
            try expect([], on: a)
        }
    }

    @Test func aGuestHasNoSayInWhereItsOwnerConnects() async throws {
        try await World.run { world in
            let (relay, a) = try (Relay(in: world), world.machine("a", ["n.txt": "one\n"]))
            let guest = try TestPeer(joining: a, offering: ["share", "n.txt"])
            guest.announce(relay: relay.address)
            try guest.catchUp()
            #expect(try a.json("relay")["relays"] == [])
        }
    }

    @Test func aChangeOfRelayPassesThroughTheOldOne() async throws {
        try await World.run { world in
            let (old, new) = try (Relay(in: world), Relay(in: world))
            let (a, b) = try (world.machine("a"), world.machine("b"))
            try a.run("relay", "use", old.address)
            try a.pairThroughRelay(with: b)
            try b.expectLink(relayed: true)
            new.job.kill()
            #expect(try b.attempt("relay", "use", new.address).errors.contains("Nothing was changed"))
            try new.start()
            try b.run("relay", "use", new.address)
            try wait(for: "the link to move") {
                try a.json("peers")["peers"].array?.first?["address"] == JSON(new.host.address)
            }
        }
    }

    @Test func itWorksWithoutWatch() async throws {
        try await World.run { world in
            let (relay, a) = try (Relay(in: world), world.machine("a", ["n.txt": "one\n"]))
            try a.stop()
            relay.job.kill()
            #expect(try a.run("relay", "use", relay.address).output.contains("(nothing listens there)"))
            try relay.start()
            #expect(try a.run("relay").output.contains("(not watching)"))
            try a.start()
            let b = try world.machine("b", start: false)
            let (offer, code) = try a.offer()
            try b.begin(["pair", code, "--relay", relay.address] + b.networkOptions).finish().succeeding()
            try offer.finish().succeeding()
            try a.append("n.txt", "two\n")
            try a.expectVersions(2, of: "n.txt")
            try b.run("sync")
            #expect(try b.read("n.txt") == "one\ntwo\n")
        }
    }

    @Test func mistakesChangeNothingAndShowNoSecret() async throws {
        try await World.run { world in
            let (relay, a) = try (Relay(in: world), world.machine("a"))
            let (address, part) = (relay.address, relay.secret.prefix(24))
            let other = address.dropLast() + (address.hasSuffix("0") ? "1" : "0")
            let mistakes: [(String, Int32, String)] = [
                ("relay use \(other)", 1, "does not take the secret"),
                (
                    "relay use \(address.replacing(relay.host.address, with: a.address))", 1,
                    "does not have the key"
                ),
                ("relay use \(address.dropLast())", 2, "all of the address"), ("relay \(address)", 2, "use"),
                ("relay use", 2, "needs ADDRESS"), ("relay off \(address)", 2, "Only `relay use`"),
                ("pair 1234-owl-fox-jam --address \(address)", 2, "HOST:PORT"),
                ("pair --relay \(address)", 2, "CODE"), ("relay serve", 2, "needs --listen"),
                ("relay serve --listen \(relay.host.address)", 1, "in use"),
            ]
            for (words, status, advice) in mistakes {
                let outcome = try a.shell("notefolder " + words)
                #expect(outcome.status == status && outcome.errors.contains(advice), "\(words)")
                #expect(!(outcome.errors + outcome.output).contains(part), "\(words)")
            }
            #expect(try a.json("relay")["relays"] == [])
        }
    }

    @Test func theRelayKeepsOnlyItsKeyAndPutsNoSecretInTheJournal() async throws {
        try await World.run { world in
            let relay = try Relay(in: world)
            let (host, state) = (relay.host, relay.host.home / ".local/state/notefolder/relay")
            relay.job.signal(SIGTERM)
            try relay.job.finish().succeeding()
            let service = try host.spawn([
                "sh", "-c", "export JOURNAL_STREAM=$(stat -Lc %d:%i /proc/$$/fd/1); exec \"$@\"", "sh",
                host.binary,
                "relay", "serve", "--listen", host.address, "--public", "relay.example",
            ])
            try service.expectOutput("\(state)/address")
            #expect(!(service.output + service.errors).contains(relay.secret))
            #expect(
                try TestFiles.read(state / "address").asText
                    == relay.address.replacing("127.0.0.1", with: "relay.example") + "\n")
            #expect(
                try host.shell("cd; find . -type f -printf '%f %m\\n' | sort").lines == [
                    "address 600", "key 600",
                ])

            service.kill()
            try TestFiles.write(state / "key", Bytes("00 11\n"))
            let damaged = try host.shell("notefolder relay serve --listen \(host.address)")
            #expect(damaged.status == 1 && damaged.errors.contains("is damaged"))
        }
    }

    @Test(.needs("systemd-analyze")) func systemdAcceptsTheUnit() async throws {
        try await World.run { world in
            let example = Path(Bytes(#filePath)).parent / "../../Config/notefolder-relay@.service"
            let unit = world.root / "notefolder-relay@relay.example.service"
            let text = try TestFiles.read(example).asText
            try TestFiles.write(
                unit, Bytes(text.replacing("/usr/bin/notefolder", with: "\(Computer.binary)")))
            #expect(try world.execute("systemd-analyze", "verify", "--man=no", unit).errors == "")
        }
    }
}

import Basics
import Foundation
import Testing

/// Groups of three and more, between network namespaces.
@Suite(.needsNamespaces) struct GroupTests {
    private let note: [String: String] = ["n.txt": "one\n"]

    @Test(.needs("nft", "ss")) func membersLinkOnceEachWithoutMulticastAndOutliveTheirIntroducer()
        async throws
    {
        try await LocalNetwork.run { world, network in
            let group = try ["a", "b", "c", "d"].map { try network.machine($0, $0 == "a" ? note : [:]) }
            for machine in group { try network.blockMulticast(on: machine.prefix) }
            for machine in group.dropFirst() {
                try machine.run("pair", group[0].offer().code, "--address", "192.0.2.1:22417")
            }
            for machine in group {
                try machine.expectConnected(group.map(\.name).filter { $0 != machine.name })
                try wait(for: "one connection for each peer") {
                    try network.run("ss -Htn state established", on: machine.prefix).lines.count == 3
                }
            }
            try group[0].stop()
            try group[1].append("n.txt", "two\n")
            try world.expect(["n.txt": "one\ntwo\n"], on: Array(group.dropFirst()))
        }
    }

    @Test func twoMachinesWithOneNameAreToldApartByTheirIds() async throws {
        try await LocalNetwork.run { _, network in
            let group = try network.group(["a", "twin", "twin"], note)
            let ids = try group.dropFirst().map { try #require($0.json("status")["id"].text) }
            let (listing, refusal) = (try group[0].run("peers"), try group[0].attempt("unpair", "twin"))
            #expect(refusal.status == 1)
            for id in ids {
                #expect(listing.output.contains(id.prefix(4)) && refusal.errors.contains(id.prefix(4)))
            }
            try group[0].run("unpair", String(ids[0].prefix(8)))
            #expect(try group[0].json("peers")["peers"].array?.map { $0["id"].text } == [ids[1]])
        }
    }

    @Test func unpairingReachesAMemberThatWasOfflineAndPairingAgainUndoesIt() async throws {
        try await LocalNetwork.run { world, network in
            let group = try network.group(["a", "b", "c"], note)
            let (a, b, c) = (group[0], group[1], group[2])
            try b.expectConnected(["a", "c"])
            try b.stop()
            try a.run("unpair", "c")
            try c.expectLog("unpaired")
            try c.stop()
            try b.start()
            try wait(for: "b to hear") {
                try b.json("peers")["peers"].array?.map { $0["name"].text } == ["a"]
            }
            try a.stop()
            try b.write("inside.txt", "b\n")
            try c.write("outside.txt", "c\n")
            try c.start()
            #expect(try c.attempt("sync").status == 1)
            #expect(
                try c.read("n.txt") == "one\n" && c.size("inside.txt") == nil && b.size("outside.txt") == nil)
            try a.start()
            try b.pairByCode(with: c)
            try world.expect(["n.txt": "one\n", "inside.txt": "b\n", "outside.txt": "c\n"])
            try a.expectConnected(["b", "c"])
        }
    }

    @Test func twentyMachinesEditOneNoteThroughAPartitionAndKeepEveryLine() async throws {
        try await LocalNetwork.run { world, network in
            let group = try network.group((1...20).map { "m\($0)" }, note)
            for machine in group {
                try machine.expectConnected(group.map(\.name).filter { $0 != machine.name })
            }
            var lines = ["one"]
            func editEverywhere(_ round: String) throws {
                for machine in group {
                    lines.append("\(machine.name) wrote \(round)")
                    try machine.append("n.txt", lines[lines.count - 1] + "\n")
                }
            }
            func expectAgreement(of machines: [Computer], on expected: [String]) throws {
                try world.agree(on: machines, seconds: 2 * patience) { tree in
                    tree["n.txt"]?.asText.split(separator: "\n").map(String.init).sorted()
                        == expected.sorted()
                }
            }
            try editEverywhere("before")
            try expectAgreement(of: group, on: lines)
            try network.separate(Array(group[10...]))
            try editEverywhere("apart")
            try expectAgreement(of: Array(group[..<10]), on: Array(lines[..<31]))
            try expectAgreement(of: Array(group[10...]), on: Array(lines[..<21]) + Array(lines[31...]))
            try network.separate(Array(group[10...]), false)
            try editEverywhere("after")
            try expectAgreement(of: group, on: lines)
        }
    }
}

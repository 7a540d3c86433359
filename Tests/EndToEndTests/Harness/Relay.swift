import Basics
import Foundation
import Testing

/// `notefolder relay serve`, on a computer that has no notes folder.
final class Relay {
    let host: Computer
    private(set) var job: Job!
    /// With its secret.
    private(set) var address: String = ""
    private let options: [String]

    /// On loopback, unless `prefix` enters a network namespace and `options` say otherwise.
    init(in world: World, prefix: [String] = [], options: [String]? = nil) throws {
        host = try world.machine("relay", start: false, prefix: prefix)
        self.options = options ?? ["--listen", host.address]
        try start()
    }

    var secret: String { String(address.suffix(32)) }

    func start() throws {
        job = try host.spawn([host.binary, "relay", "serve", "--json"] + options)
        try job.expectOutput("\n")
        address = try #require(JSON(parsing: Bytes(job.output))["address"].text)
    }
}

extension Computer {
    /// Pairs by the command that `words` print for a machine on another network.
    func pairThroughRelay(with other: Computer, offering words: [String] = ["pair"]) throws {
        let offer = try begin(words)
        try offer.expectOutput("Waiting")
        let line = try #require(offer.output.split(separator: "\n").first { $0.contains("--relay") })
        try other.shell("\(line) --folder .").succeeding()
        try offer.finish().succeeding()
    }

    /// Waits until this machine's only peer is linked, through a relay or not.
    func expectLink(relayed: Bool) throws {
        var peer = JSON.null
        try wait(for: "\(name)'s link to be \(relayed ? "relayed" : "direct"): \(peer.encoded().printable)") {
            peer = try json("peers")["peers"].array?.first ?? .null
            return peer["connected"] == true && (peer["relayed"] == true) == relayed
        }
    }
}

import Basics
import Foundation
import Testing

/// A network of the test's own: a bridge in one namespace, and a namespace for each computer on it.
/// Nothing leads out of it, so multicast stays inside. It ends with the processes that hold it.
final class LocalNetwork {
    enum Addressing {
        case both, ipv6Only, linkLocalOnly
    }

    private static let isRoot: Bool = geteuid() == 0
    /// Anyone but root needs a user namespace to make the others.
    fileprivate static let unshare: [String] = ["unshare", "--net"] + (isRoot ? [] : ["--map-root-user"])

    private unowned let world: World
    private let addressing: Addressing
    private let hub: [String]
    private var hostCount: Int = 0
    private var numbers: [[String]: Int] = [:]

    /// Runs a test as `World.run` does.
    static func run(_ addressing: Addressing = .both, _ body: @Sendable (World, LocalNetwork) throws -> Void)
        async throws
    {
        try await World.run { try body($0, LocalNetwork(in: $0, addressing: addressing)) }
    }

    private init(in world: World, addressing: Addressing) throws {
        (self.world, self.addressing) = (world, addressing)
        hub = try LocalNetwork.namespace(LocalNetwork.unshare, in: world).prefix
        try onHub("for name in left right; do ip link add $name up type bridge mcast_snooping 0; done")
    }

    /// A new computer, as the words that run a command on it. Unless it is `unplugged`, its interface
    /// `lan` has the next of the addresses 192.0.2.N and 2001:db8::N.
    func host(unplugged: Bool = false) throws -> [String] {
        let (pid, prefix) = try LocalNetwork.namespace(hub + ["unshare", "--net"], in: world)
        hostCount += 1
        numbers[prefix] = hostCount
        try run("ip link set lo up", on: prefix)
        if unplugged { return prefix }
        try onHub("ip link add port\(hostCount) up master left type veth peer name lan netns \(pid)")
        var script = "ip link set lan up"
        if addressing == .both { script += "; ip address add 192.0.2.\(hostCount)/24 dev lan" }
        if addressing != .linkLocalOnly { script += "; ip address add 2001:db8::\(hostCount)/64 dev lan" }
        try run(script, on: prefix)
        return prefix
    }

    /// A new computer on a private network, behind a masquerading router of its own that lets nothing in. The
    /// router is a `host`. All such networks use the same addresses, as homes do.
    func hostBehindRouter() throws -> (host: [String], router: [String]) {
        let router = try host()
        let (pid, prefix) = try LocalNetwork.namespace(hub + ["unshare", "--net"], in: world)
        try run(
            """
            ip link add home up type veth peer name lan netns \(pid)
            ip address add 10.0.0.1/24 dev home
            echo 1 >/proc/sys/net/ipv4/ip_forward
            nft 'table ip nat { chain c { type nat hook postrouting priority 100;
                oifname lan masquerade random; }; }'
            nft 'table inet wall { chain c { type filter hook input priority 0;
                iifname lan meta l4proto tcp drop; }; }'
            """, on: router)
        try run(
            "ip link set lo up; ip link set lan up; ip address add 10.0.0.2/24 dev lan; "
                + "ip route add default via 10.0.0.1",
            on: prefix)
        return (prefix, router)
    }

    /// A running machine with default network settings, on a computer of its own unless one is given.
    func machine(_ name: String, _ files: [String: String] = [:], on host: [String]? = nil) throws -> Computer
    {
        let machine = try world.machine(name, files, start: false, prefix: host ?? self.host())
        machine.networkOptions = []
        try machine.start()
        return machine
    }

    /// Running machines that have all paired with the first, and hold `files`.
    func group(_ names: [String], _ files: [String: String]) throws -> [Computer] {
        let machines = try names.enumerated().map { try machine($1, $0 == 0 ? files : [:]) }
        for other in machines.dropFirst() { try machines[0].pairByCode(with: other) }
        try world.expect(files, on: machines)
        return machines
    }

    /// Moves the machines' cables to a second switch, or back. Their interfaces notice nothing.
    func separate(_ machines: [Computer], _ isApart: Bool = true) throws {
        try onHub(
            machines.map { "ip link set \(port(of: $0)) master \(isApart ? "right" : "left")" }.joined(
                separator: ";"))
    }

    /// Pulls or plugs a machine's cable, which its interface does notice.
    func setCable(of machine: Computer, plugged: Bool) throws {
        try onHub("ip link set \(port(of: machine)) \(plugged ? "up" : "down")")
    }

    /// Makes a computer's firewall drop multicast DNS.
    func blockMulticast(on host: [String]) throws {
        try run(
            "nft 'table inet t { chain c { type filter hook input priority 0; udp dport 5353 drop; }; }'",
            on: host)
    }

    @discardableResult
    func run(_ script: String, on host: [String]) throws -> Outcome {
        try world.spawn(host + ["sh", "-ec", script]).finish().succeeding()
    }

    private func onHub(_ script: String) throws {
        try run(script, on: hub)
    }

    private func port(of machine: Computer) -> String { "port\(numbers[machine.prefix] ?? 0)" }

    private static func namespace(_ command: [String], in world: World) throws -> (
        pid: pid_t, prefix: [String]
    ) {
        let holder = try world.spawn(command + ["sh", "-c", "echo ready; exec sleep infinity"])
        try holder.expectOutput("ready")
        let user = isRoot ? [] : ["--user", "--preserve-credentials"]
        return (holder.pid, ["nsenter", "--target", "\(holder.pid)", "--net"] + user)
    }
}

extension Computer {
    func pairByCode(with other: Computer) throws {
        let (offer, code) = try offer()
        try other.run("pair", code)
        try offer.finish().succeeding()
    }

    func nearbyNames() throws -> [String] {
        try json("nearby")["machines"].array?.compactMap { $0["name"].text } ?? []
    }

    /// Waits until exactly these peers are connected.
    func expectConnected(_ names: [String], seconds: Double = patience) throws {
        var peers: [JSON] = []
        try wait(for: "\(name) to be connected to \(names), not \(peers)", seconds: seconds) {
            peers = try json("peers")["peers"].array ?? []
            return peers.filter { $0["connected"] == true }.compactMap { $0["name"].text }.sorted()
                == names.sorted()
        }
    }
}

/// How long to wait for something that is promised within `seconds`. Tests share a busy computer, so
/// they get ten seconds more unless `EXACT_TIMES` is set.
func promised(_ seconds: Double) -> Double {
    seconds + (ProcessInfo.processInfo.environment["EXACT_TIMES"] == nil ? 10 : 0)
}

extension Trait where Self == ConditionTrait {
    /// Skips a test, saying why, where network namespaces and bridges cannot be made. With
    /// `CI=true` it runs, and so fails.
    static var needsNamespaces: ConditionTrait {
        .enabled(
            if: ProcessInfo.processInfo.environment["CI"] == "true" || canMakeNamespaces,
            "Network namespaces with bridges cannot be made here")
    }
}

private let canMakeNamespaces: Bool = {
    let probe = Process()
    probe.executableURL = URL(fileURLWithPath: "/usr/bin/env")
    probe.arguments =
        LocalNetwork.unshare + ["sh", "-c", "ip link add type bridge && ip link add type veth"]
    probe.standardError = FileHandle.nullDevice
    guard (try? probe.run()) != nil else { return false }
    probe.waitUntilExit()
    return probe.terminationStatus == 0
}()

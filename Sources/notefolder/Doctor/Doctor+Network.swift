import Basics
import FolderAPI
import FolderWeb
import PeerLink
import Posix

extension Doctor {
    private static let patienceMillis: Int64 = 2000

    private var chosenAddress: Address? { home.lastWatch.listen.flatMap { Address(parsing: $0) } }

    func port() throws -> [Finding] {
        let usual = (try? home.settings())?.port ?? Network.defaultPort
        let port = status.port.flatMap(UInt16.init(exactly:)) ?? chosenAddress?.port ?? usual
        let address = Address(host: chosenAddress?.host ?? "0.0.0.0", port: port)
        guard let target = Doctor.resolve(address).first else {
            return [
                .failed(
                    "The host name in --listen \(address) is not known.", mend: "Give --listen an address.")
            ]
        }
        if isWatching {
            let local =
                target.isWildcard ? Address(host: target.isIPv6 ? "::1" : "127.0.0.1", port: port) : address
            if let fault = try Doctor.faults(reaching: [[local]])[0] {
                let remedy = "Restart `watch`, and let TCP port \(port) through this machine's firewall."
                return [.failed("`watch` does not answer at \(local): \(fault).", mend: remedy)]
            }
            let reach =
                target.isLoopback ? "Only this computer can reach it." : "A firewall must let it through."
            return [.ok("`watch` accepts connections on TCP port \(port). \(reach)")]
        }
        do {
            _ = try Socket.bound(to: target)
            return [.ok("TCP port \(port) is free for `watch`.")]
        } catch let error as SystemError {
            let cause = "Cannot listen on \(address): \(error.reason)."
            let remedy = "Choose another with --listen, or stop what has it: ss -ltnp sport = :\(port)"
            return chosenAddress == nil
                ? [.warning("\(cause) `watch` will take another port.", mend: remedy)]
                : [.failed(cause, mend: remedy)]
        }
    }

    func multicast() throws -> [Finding] {
        // Until the first `watch`, nobody has said whether this folder may multicast.
        guard home.isSetUp else { return notSetUp }
        guard home.lastWatch.discovery, (try? home.settings())?.discovery == true else {
            return [.skipped("Discovery is off, so machines are found only by their addresses.")]
        }
        let byAddress = "Or do without: `pair CODE --address HOST:PORT` and `peers address NAME HOST:PORT`."
        let interfaces = try NetworkInterface.all().filter {
            !$0.isLoopback && $0.canMulticast && !$0.subnets.isEmpty
        }
        guard
            let interface = interfaces.first(where: { $0.addresses.contains { !$0.isIPv6 } })
                ?? interfaces.first
        else {
            return [
                .warning(
                    "No network that can multicast is connected.", mend: "Join a local network. " + byAddress)
            ]
        }
        do {
            let source = interface.addresses.first { !$0.isIPv6 } ?? interface.addresses[0]
            let group = SocketAddress(numeric: source.isIPv6 ? "ff02::fb" : "224.0.0.251", port: 0)?.ip ?? []
            let target = SocketAddress(ip: group, port: 5353, interface: interface.index)
            _ = try Socket.joining(target, interface: interface.index, source: source)
        } catch let error as SystemError {
            let remedy =
                "If Avahi runs, set disallow-other-stacks=no in /etc/avahi/avahi-daemon.conf. " + byAddress
            return [.failed("Cannot use UDP port 5353: \(error.reason).", mend: remedy)]
        }
        guard isSafeToOpen else { return [.ok("UDP port 5353 can be used.")] }
        let machines = try place.perform(NearbyRequest()).machines
        guard machines.isEmpty else { return [.ok("\(counted(machines.count, "machine")) answered.")] }
        let remedy =
            "If one runs `watch` on this network, let UDP port 5353 through both firewalls. " + byAddress
        return [.warning("No other machine answered.", mend: remedy)]
    }

    func peers() throws -> [Finding] {
        guard isSafeToOpen else {
            return home.isSetUp ? [.skipped("Mend what failed above first.")] : notSetUp
        }
        let peers = try place.perform(PeersRequest()).peers
        guard !peers.isEmpty else {
            return [.skipped("No machine is paired yet; `notefolder pair` does that.")]
        }
        if status.isPaused { return [.warning("Syncing is paused.", mend: "notefolder resume")] }
        let addresses = peers.map { peer in
            peer.isConnected ? [] : (peer.addresses ?? []).compactMap(Address.init(parsing:))
        }
        return zip(peers, try Doctor.faults(reaching: addresses)).map { peer, fault in
            let name = peer.name.printable
            if peer.isRelayed {
                return .ok("\(name) is connected, through the relay at \(peer.address ?? "").")
            }
            if peer.isConnected { return .ok("\(name) is connected, at \(peer.address ?? "").") }
            if fault == nil && !isWatching { return .ok("\(name)'s address accepts connections.") }
            let reason = fault ?? peer.detail ?? "its address answers, but no link is up"
            let word = peer.name.shellWord
            return .warning(
                "\(name) cannot be reached: \(reason).",
                mend: "Run `notefolder watch` there and let its port through. If it has moved: "
                    + "notefolder peers address \(word) HOST:PORT")
        }
    }

    /// Nothing for a folder that uses none.
    func relays() throws -> [Finding] {
        guard isSafeToOpen else { return [] }
        let relays = try place.perform(RelayRequest()).relays
        let addresses = relays.map { isWatching ? [] : [Address(parsing: $0.place)].compactMap(\.self) }
        return zip(relays, try Doctor.faults(reaching: addresses)).map { relay, fault in
            if relay.isConnected { return .ok("The relay at \(relay.place) is connected.") }
            guard let reason = isWatching ? relay.detail : fault else {
                return .ok("The relay at \(relay.place) accepts connections.")
            }
            return .warning(
                "The relay at \(relay.place) cannot be used: \(reason).",
                mend:
                    "Run `notefolder relay serve` there and let its port through. If its address has "
                    + "changed: notefolder relay use ADDRESS")
        }
    }

    /// Nothing while it is off.
    func webApp() throws -> [Finding] {
        guard try Files.info(home.webSwitchPath) != nil,
            let settings = try WebStore(directory: home.webDirectory).settings()
        else { return [] }
        guard isWatching else { return [.skipped("It is served only while `notefolder watch` runs.")] }
        do {
            _ = try place.perform(WebRequest())
        } catch let failure as Failure {
            return [
                .failed(
                    "\(failure)", mend: "Mend that and run `notefolder web`, or run `notefolder web off`.")
            ]
        }
        let outside =
            settings.servesNetwork
            ? ", and at \(settings.outsideAddress). A firewall must let TCP port \(settings.networkPort) through"
            : ""
        return [.ok("It is served at \(settings.loopbackAddress)\(outside).")]
    }

    private static func resolve(_ address: Address) -> [SocketAddress] {
        HostLookup.resolve(address.host).map {
            SocketAddress(ip: $0.ip, port: address.port, interface: $0.scope)
        }
    }

    /// For each machine, why none of its addresses takes a connection, or nil if one does. All are tried at
    /// once.
    private static func faults(reaching machines: [[Address]]) throws -> [String?] {
        var faults: [String?] = machines.map {
            $0.first.map { "no answer from \($0)" } ?? "no address is known"
        }
        let poller = try Poller()
        var waiting = 0
        for (index, addresses) in machines.enumerated() {
            for address in addresses {
                for socket in resolve(address).compactMap({ try? Socket.connecting(to: $0) }) {
                    waiting += 1
                    try poller.add(socket.number, .writable) { [unowned poller] _ in
                        poller.remove(socket.number)
                        waiting -= 1
                        do {
                            try socket.checkConnected()
                            faults[index] = nil
                        } catch {
                            let reason = (error as? SystemError)?.reason ?? "\(error)"
                            if faults[index] != nil { faults[index] = "\(reason) at \(address)" }
                        }
                    }
                }
            }
        }
        let deadline = Now.current().uptimeMillis + patienceMillis
        while waiting > 0 && Now.current().uptimeMillis < deadline { try poller.wait(timeoutMillis: 100) }
        return faults
    }
}

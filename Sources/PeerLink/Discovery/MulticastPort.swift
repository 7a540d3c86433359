import Basics
import Posix

/// Multicast DNS on one interface, over IPv4 or IPv6. It shares port 5353 with any other responder.
final class MulticastPort {
    static let number: UInt16 = 5353
    private static let packetsPerTurn: Int = 16

    private(set) var interface: NetworkInterface
    var responder: Responder = Responder(ips: [])

    private let poller: Poller
    private let socket: Socket
    private let group: SocketAddress
    private var isReady: Bool = false

    /// Nil if the interface has no address of that kind, or cannot multicast.
    init?(interface: NetworkInterface, isIPv6: Bool, poller: Poller) {
        // IPv4 multicast works on loopback, and joins two folders on a computer that has no network.
        guard interface.isLoopback ? !isIPv6 : interface.canMulticast,
            let source = interface.addresses.first(where: { $0.isIPv6 == isIPv6 })
        else { return nil }
        let ip: Bytes = isIPv6 ? [0xFF, 2] + Bytes(repeating: 0, count: 13) + [0xFB] : [224, 0, 0, 251]
        group = SocketAddress(ip: ip, port: MulticastPort.number, interface: interface.index)
        guard let socket = try? Socket.joining(group, interface: interface.index, source: source) else {
            return nil
        }
        self.socket = socket
        self.interface = interface
        self.poller = poller
        guard (try? poller.add(socket.number, .readable) { [unowned self] _ in isReady = true }) != nil else {
            return nil
        }
    }

    deinit { poller.remove(socket.number) }

    var isIPv6: Bool { group.isIPv6 }

    func isOnSameNetwork(as other: NetworkInterface) -> Bool {
        other.index == interface.index && interface.subnets.allSatisfy(other.subnets.contains)
    }

    /// Announces this machine at the interface's present addresses.
    func start(on interface: NetworkInterface, listeningIPs: [Bytes], at now: Int64) {
        self.interface = interface
        responder = Responder(ips: listeningIPs)
        responder.announce(at: now)
    }

    func isNeighbour(_ address: SocketAddress) -> Bool {
        interface.subnets.contains { $0.contains(address) }
    }

    /// Sends to the group, or to one neighbour. A packet that cannot go is lost like any other.
    func send(_ message: DNSMessage, to neighbour: SocketAddress? = nil) {
        if let neighbour, !isNeighbour(neighbour) { return }
        try? socket.send(datagram: message.encoded(), to: neighbour ?? group)
    }

    /// Takes in a query, or answers it at once if a plain resolver has asked.
    func hear(_ query: DNSMessage, from source: SocketAddress, advert: Advert, at now: Int64) {
        var random = SystemRandomNumberGenerator()
        if source.port == MulticastPort.number {
            responder.hear(
                query, from: isNeighbour(source) ? source : nil, advert: advert, at: now, using: &random)
        } else if let reply = responder.reply(toOneShot: query, advert: advert) {
            send(reply, to: source)
        }
    }

    func sendDueAnswers(advert: Advert, at now: Int64) {
        for message in responder.takeDue(advert: advert, at: now) { send(message) }
        for (message, asker) in responder.takeDueUnicast(advert: advert, at: now) { send(message, to: asker) }
    }

    func receive() -> [(message: DNSMessage, source: SocketAddress)] {
        guard isReady else { return [] }
        isReady = false
        var messages: [(message: DNSMessage, source: SocketAddress)] = []
        for _ in 0..<MulticastPort.packetsPerTurn {
            guard let packet = try? socket.receiveDatagram(atMost: DNSMessage.packetBytes) else { break }
            if let message = try? DNSMessage(decoding: packet.bytes) {
                messages.append((message, packet.source))
            }
        }
        return messages
    }
}

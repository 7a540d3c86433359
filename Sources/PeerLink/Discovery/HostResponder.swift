import Basics
import Posix

/// Answers for one lasting `.local` name on every interface, and announces nothing.
package final class HostResponder {
    private let poller: Poller
    private let monitor: NetworkMonitor
    private let usesIPv6: Bool
    private var advert: Advert
    private var ports: [MulticastPort] = []

    /// - Parameter listening: Where the name's owner takes connections, which tells whether IPv6 is of use.
    package init(token: Bytes, listening: SocketAddress, poller: Poller) throws {
        (self.poller, monitor) = (poller, try NetworkMonitor(poller: poller))
        // Its key is nobody's, so it answers no search for a peer.
        advert = Advert(name: [], key: .secretRandom(count: 32), token: token)
        (advert.isVisible, advert.port, usesIPv6) = (false, listening.port, listening.isIPv6)
        followInterfaces()
    }

    /// - Parameter token: Six random bytes.
    package static func name(for token: Bytes) -> String {
        Advert(name: [], key: [], token: token).host.labels.map(\.printable).joined(separator: ".")
    }

    package var nextDeadline: Int64? { ports.compactMap(\.responder.nextDeadline).min() }

    package func turn(at now: Int64) {
        if case let changes = monitor.takeChanges(), changes.interfaces || changes.resumed {
            followInterfaces()
        }
        for port in ports {
            for (message, source) in port.receive() where !message.isResponse {
                port.hear(message, from: source, advert: advert, at: now)
            }
            port.sendDueAnswers(advert: advert, at: now)
        }
    }

    private func followInterfaces() {
        ports = []
        for interface in (try? NetworkInterface.all()) ?? [] {
            // Browsers cannot use a link-local IPv6 address, which needs an interface beside it.
            let ips = interface.addresses.filter { !$0.isIPv6 || (usesIPv6 && $0.ip[0] != 0xFE) }.map(\.ip)
            for isIPv6 in [false, true] {
                guard let port = MulticastPort(interface: interface, isIPv6: isIPv6, poller: poller) else {
                    continue
                }
                port.responder = Responder(ips: ips)
                ports.append(port)
            }
        }
    }
}

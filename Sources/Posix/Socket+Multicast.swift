import Basics
import CLinux
import Glibc

extension Socket {
    /// A UDP socket that sends to and hears `group` on the interface that has the address `source`.
    /// It is bound to the group itself, so it takes no unicast datagram from others on the same port.
    package static func joining(_ group: SocketAddress, interface: UInt32, source: SocketAddress) throws
        -> Socket
    {
        let socket = try reusable(family: group.family, type: SOCK_DGRAM)
        try socket.bind(to: group)
        if group.isIPv6 {
            let request = ipv6_mreq(ipv6mr_multiaddr: group.systemIP(), ipv6mr_interface: interface)
            try socket.setOption(IPPROTO_IPV6, IPV6_JOIN_GROUP, request)
            try socket.setOption(IPPROTO_IPV6, IPV6_MULTICAST_IF, interface)
            try socket.setOption(IPPROTO_IPV6, IPV6_MULTICAST_HOPS, Int32(255))
            try socket.setOption(IPPROTO_IPV6, IPV6_UNICAST_HOPS, Int32(255))
        } else {
            let request = ip_mreqn(
                imr_multiaddr: group.systemIP(), imr_address: source.systemIP(),
                imr_ifindex: Int32(bitPattern: interface))
            try socket.setOption(IPPROTO_IP, IP_MULTICAST_ALL, Int32(0))
            try socket.setOption(IPPROTO_IP, IP_ADD_MEMBERSHIP, request)
            try socket.setOption(IPPROTO_IP, IP_MULTICAST_IF, request)
            try socket.setOption(IPPROTO_IP, IP_MULTICAST_TTL, Int32(255))
            try socket.setOption(IPPROTO_IP, IP_TTL, Int32(255))
        }
        return socket
    }

    package func send(datagram: Bytes, to address: SocketAddress) throws {
        try systemCall("sendto") {
            address.withSystemForm { sendto(number, datagram, datagram.count, 0, $0, $1) }
        }
    }

    /// The next datagram, cut to `limit` bytes, or nil if none is waiting.
    package func receiveDatagram(atMost limit: Int) throws -> (bytes: Bytes, source: SocketAddress)? {
        var source: SocketAddress?
        let bytes = try Bytes(unsafeUninitializedCapacity: limit) { buffer, count in
            source = try SocketAddress { address, length in
                count =
                    try unlessBlocked("recvfrom") {
                        recvfrom(number, buffer.baseAddress, limit, 0, address, &length)
                    } ?? 0
            }
        }
        return source.map { (bytes, $0) }
    }
}

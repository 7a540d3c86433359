import Basics
import CLinux
import Glibc

/// A network interface that is up and has a carrier.
package struct NetworkInterface: Equatable, Sendable {
    /// One of an interface's addresses, with the length of its network's prefix.
    package struct Subnet: Equatable, Sendable {
        package let address: SocketAddress
        package let prefixBits: Int

        package init(address: SocketAddress, prefixBits: Int) {
            self.address = address
            self.prefixBits = prefixBits
        }

        package func contains(_ other: SocketAddress) -> Bool {
            other.isIPv6 == address.isIPv6
                && (0..<min(prefixBits, address.ip.count * 8)).allSatisfy {
                    (other.ip[$0 / 8] ^ address.ip[$0 / 8]) & (0x80 >> ($0 % 8)) == 0
                }
        }
    }

    package let index: UInt32
    package let isLoopback: Bool
    package let canMulticast: Bool
    /// Leaves out IPv6 addresses that cannot be used yet.
    package var subnets: [Subnet] = []

    package var addresses: [SocketAddress] { subnets.map(\.address) }

    /// Asks the kernel through netlink, since `getifaddrs` does not say which addresses are tentative.
    package static func all() throws -> [NetworkInterface] {
        let socket = try Socket(family: AF_NETLINK, type: SOCK_RAW, protocol: NETLINK_ROUTE, blocking: true)
        var interfaces: [NetworkInterface] = []
        try dump(RTM_GETLINK, from: socket) { (link: ifinfomsg, _) in
            func has(_ flag: Int) -> Bool { Int(link.ifi_flags) & flag != 0 }
            guard has(IFF_UP), has(IFF_RUNNING) else { return }
            interfaces.append(
                NetworkInterface(
                    index: UInt32(bitPattern: link.ifi_index), isLoopback: has(IFF_LOOPBACK),
                    canMulticast: has(IFF_MULTICAST)))
        }
        try dump(RTM_GETADDR, from: socket) { (entry: ifaddrmsg, attributes) in
            guard Int32(entry.ifa_flags) & (IFA_F_TENTATIVE | IFA_F_DADFAILED) == 0,
                [AF_INET, AF_INET6].contains(Int32(entry.ifa_family)),
                let position = interfaces.firstIndex(where: { $0.index == entry.ifa_index }),
                let ip = attribute(IFA_LOCAL, in: attributes) ?? attribute(IFA_ADDRESS, in: attributes),
                ip.count == 4 || ip.count == 16
            else { return }
            let address = SocketAddress(ip: ip, port: 0, interface: entry.ifa_index)
            interfaces[position].subnets.append(
                Subnet(address: address, prefixBits: Int(entry.ifa_prefixlen)))
        }
        return interfaces
    }

    /// Calls `body` with the fixed part and the attributes of each object that the kernel lists.
    private static func dump<Header: BitwiseCopyable>(
        _ type: Int, from socket: Socket, _ body: (Header, UnsafeRawBufferPointer) -> Void
    ) throws {
        let start = MemoryLayout<nlmsghdr>.size
        let end = start + MemoryLayout<Header>.size
        let header = nlmsghdr(
            nlmsg_len: UInt32(end), nlmsg_type: UInt16(type),
            nlmsg_flags: UInt16(NLM_F_REQUEST | NLM_F_ROOT | NLM_F_MATCH),
            nlmsg_seq: 0, nlmsg_pid: 0)
        let request = withUnsafeBytes(of: header) { Bytes($0) } + Bytes(repeating: 0, count: end - start)
        _ = try request.withUnsafeBytes(socket.send)
        try withUnsafeTemporaryAllocation(byteCount: 32 << 10, alignment: 8) { buffer in
            while let count = try socket.receive(into: buffer), count > 0 {
                var rest = UnsafeRawBufferPointer(rebasing: buffer[..<count])
                while rest.count >= start {
                    let message = rest.loadUnaligned(as: nlmsghdr.self)
                    let length = Int(message.nlmsg_len)
                    guard Int32(message.nlmsg_type) >= NLMSG_MIN_TYPE, length >= end, length <= rest.count
                    else { return }
                    body(
                        rest.loadUnaligned(fromByteOffset: start, as: Header.self),
                        .init(rebasing: rest[end..<length]))
                    rest = .init(rebasing: rest.dropFirst((length + 3) & ~3))
                }
            }
        }
    }

    private static func attribute(_ type: Int, in attributes: UnsafeRawBufferPointer) -> Bytes? {
        var rest = attributes
        while rest.count >= MemoryLayout<rtattr>.size {
            let header = rest.loadUnaligned(as: rtattr.self)
            let length = Int(header.rta_len)
            guard length >= MemoryLayout<rtattr>.size, length <= rest.count else { return nil }
            if header.rta_type == type { return Bytes(rest[MemoryLayout<rtattr>.size..<length]) }
            rest = .init(rebasing: rest.dropFirst((length + 3) & ~3))
        }
        return nil
    }
}

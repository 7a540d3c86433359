import Basics
import CLinux
import Glibc

/// A numeric IPv4 or IPv6 address with a port.
package struct SocketAddress: Hashable, Sendable {
    /// Four bytes or sixteen. An IPv4 address is never held in its IPv6 spelling.
    package let ip: Bytes
    package var port: UInt16
    /// The interface of a link-local IPv6 address, and otherwise 0.
    package let scope: UInt32

    package init(ip: Bytes, port: UInt16, interface: UInt32 = 0) {
        precondition(ip.count == 4 || ip.count == 16, "an IP address has 4 or 16 bytes")
        let isMapped = ip.starts(with: Bytes(repeating: 0, count: 10) + [0xFF, 0xFF])
        let isLinkLocal = ip.count == 16 && (ip[0] == 0xFE && ip[1] & 0xC0 == 0x80 || ip[..<2] == [0xFF, 2])
        self.ip = isMapped ? Bytes(ip[12...]) : ip
        self.port = port
        scope = isLinkLocal ? interface : 0
    }

    /// Parses `192.0.2.1`, `2001:db8::1` or `fe80::1%eth0`. Nil for a host name.
    package init?(numeric host: String, port: UInt16) {
        let parts = host.split(separator: "%", maxSplits: 1, omittingEmptySubsequences: false).map(
            String.init)
        let isIPv6 = parts[0].utf8.contains(UInt8(ascii: ":"))
        var ip = Bytes(repeating: 0, count: isIPv6 ? 16 : 4)
        guard !host.utf8.contains(0), inet_pton(isIPv6 ? AF_INET6 : AF_INET, parts[0], &ip) == 1,
            isIPv6 || parts.count == 1
        else { return nil }
        self.init(
            ip: ip, port: port, interface: parts.count == 1 ? 0 : UInt32(parts[1]) ?? if_nametoindex(parts[1])
        )
    }

    init?(system address: UnsafeRawPointer) {
        switch Int32(address.load(as: sa_family_t.self)) {
        case AF_INET:
            let value = address.loadUnaligned(as: sockaddr_in.self)
            self.init(ip: withUnsafeBytes(of: value.sin_addr) { Bytes($0) }, port: value.sin_port.bigEndian)
        case AF_INET6:
            let value = address.loadUnaligned(as: sockaddr_in6.self)
            self.init(
                ip: withUnsafeBytes(of: value.sin6_addr) { Bytes($0) }, port: value.sin6_port.bigEndian,
                interface: value.sin6_scope_id)
        default:
            return nil
        }
    }

    /// The address that `call`, such as `getsockname`, fills in.
    init?(filledBy call: (UnsafeMutablePointer<sockaddr>, inout socklen_t) throws -> Void) rethrows {
        var storage = sockaddr_storage()
        var length = socklen_t(MemoryLayout<sockaddr_storage>.size)
        let address = try withUnsafeMutableBytes(of: &storage) {
            try call($0.baseAddress!.assumingMemoryBound(to: sockaddr.self), &length)
            return SocketAddress(system: $0.baseAddress!)
        }
        guard let address else { return nil }
        self = address
    }

    package var isIPv6: Bool { ip.count == 16 }

    /// Whether it stands for every interface.
    package var isWildcard: Bool { ip.allSatisfy { $0 == 0 } }

    package var isLoopback: Bool { isIPv6 ? ip == Bytes(repeating: 0, count: 15) + [1] : ip[0] == 127 }

    /// The text that `init(numeric:port:)` reads.
    package var host: String {
        var text = [CChar](repeating: 0, count: Int(INET6_ADDRSTRLEN))
        func written() -> String { text.prefix { $0 != 0 }.map { UInt8(bitPattern: $0) }.printable }
        inet_ntop(family, ip, &text, socklen_t(INET6_ADDRSTRLEN))
        let numeric = written()
        guard scope != 0 else { return numeric }
        return numeric + "%" + (if_indextoname(scope, &text) == nil ? String(scope) : written())
    }

    var family: Int32 { isIPv6 ? AF_INET6 : AF_INET }

    func withSystemForm<Result>(_ body: (UnsafePointer<sockaddr>, socklen_t) -> Result) -> Result {
        func pass(_ bytes: UnsafeRawBufferPointer) -> Result {
            body(bytes.baseAddress!.assumingMemoryBound(to: sockaddr.self), socklen_t(bytes.count))
        }
        if isIPv6 {
            let value = sockaddr_in6(
                sin6_family: sa_family_t(AF_INET6), sin6_port: port.bigEndian, sin6_flowinfo: 0,
                sin6_addr: systemIP(), sin6_scope_id: scope)
            return withUnsafeBytes(of: value, pass)
        }
        var value = sockaddr_in()
        (value.sin_family, value.sin_port, value.sin_addr) = (
            sa_family_t(AF_INET), port.bigEndian, systemIP()
        )
        return withUnsafeBytes(of: value, pass)
    }

    /// The address as an `in_addr` or an `in6_addr`.
    func systemIP<Value>() -> Value {
        ip.withUnsafeBytes { $0.loadUnaligned(as: Value.self) }
    }
}

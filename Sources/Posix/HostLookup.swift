import Basics
import CLinux
import Glibc

/// Looks a host name up on a thread of its own, since `getaddrinfo` may block for many seconds.
/// The thread shares nothing: it writes the addresses to a socket and ends.
package struct HostLookup {
    private static let addressLimit: Int = 8

    /// Turns readable when the lookup has ended.
    package let socket: Socket

    package init(host: String) throws {
        var pair: [Int32] = [0, 0]
        let type = Int32(SOCK_SEQPACKET.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue)
        try systemCall("socketpair") { socketpair(AF_UNIX, type, 0, &pair) }
        socket = Socket(owning: pair[0])
        let output = Socket(owning: pair[1])
        try Thread {
            var writer = ByteWriter()
            writer.list(HostLookup.resolve(host)) { $0.blob(Bytes($1.host)) }
            _ = try? writer.bytes.withUnsafeBytes(output.send)
        }.detach()
    }

    /// The addresses, with port 0, once `socket` is readable. Empty if the name is unknown.
    package func result() -> [SocketAddress] {
        var bytes = Bytes(repeating: 0, count: 1024)
        _ = try? bytes.withUnsafeMutableBytes(socket.receive)
        var reader = ByteReader(bytes)
        let hosts = (try? reader.list { try $0.blob().printable }) ?? []
        return hosts.compactMap { SocketAddress(numeric: $0, port: 0) }
    }

    /// Looks `host` up on the calling thread.
    package static func resolve(_ host: String) -> [SocketAddress] {
        var hints = addrinfo()
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        var list: UnsafeMutablePointer<addrinfo>?
        guard getaddrinfo(host, nil, &hints, &list) == 0, let list else { return [] }
        defer { freeaddrinfo(list) }
        return sequence(first: list) { $0.pointee.ai_next }.prefix(addressLimit)
            .compactMap { SocketAddress(system: $0.pointee.ai_addr) }
    }
}

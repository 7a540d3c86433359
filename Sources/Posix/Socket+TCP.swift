import Basics
import CLinux
import Glibc

extension Socket {
    /// A TCP socket that holds `address` and does not listen yet. `::` takes IPv4 connections too.
    package static func bound(to address: SocketAddress) throws -> Socket {
        let socket = try reusable(family: address.family, type: SOCK_STREAM)
        if address.isIPv6 { try socket.setOption(IPPROTO_IPV6, IPV6_V6ONLY, Int32(0)) }
        try socket.bind(to: address)
        return socket
    }

    /// Starts to connect. The socket turns writable when that has ended, well or badly.
    package static func connecting(to address: SocketAddress) throws -> Socket {
        let socket = try reusable(family: address.family, type: SOCK_STREAM)
        try systemCall("connect") {
            address.withSystemForm { connect(socket.number, $0, $1) == 0 || errno == EINPROGRESS ? 0 : -1 }
        }
        return socket
    }

    /// Throws what made `connecting(to:)` fail, if it did.
    package func checkConnected() throws {
        let code = try option(SOL_SOCKET, SO_ERROR, Int32(0))
        guard code == 0 else { throw SystemError(call: "connect", code: code) }
    }

    /// Sends small writes at once, and takes no more while `unsentBytes` wait in the kernel, where
    /// nothing urgent could pass them.
    package func favorLatency(unsentBytes: Int) throws {
        try setOption(IPPROTO_TCP, TCP_NODELAY, Int32(1))
        try setOption(IPPROTO_TCP, TCP_NOTSENT_LOWAT, Int32(unsentBytes))
    }

    /// Bounds what may wait unread in the kernel, which otherwise lets that grow to megabytes.
    package func limitUnread(toBytes bytes: Int) throws {
        try setOption(SOL_SOCKET, SO_RCVBUF, Int32(bytes))
    }

    /// How many times in a row TCP has tried again without an answer.
    package var unansweredRetries: Int {
        (try? option(IPPROTO_TCP, TCP_INFO, tcp_info())).map { Int(max($0.tcpi_retransmits, $0.tcpi_probes)) }
            ?? 0
    }

    package var localAddress: SocketAddress? { SocketAddress { getsockname(number, $0, &$1) } }

    package var remoteAddress: SocketAddress? { SocketAddress { getpeername(number, $0, &$1) } }

    static func reusable(family: Int32, type: __socket_type) throws -> Socket {
        let socket = try Socket(family: family, type: type)
        try socket.setOption(SOL_SOCKET, SO_REUSEADDR, Int32(1))
        return socket
    }

    func bind(to address: SocketAddress) throws {
        try systemCall("bind") { address.withSystemForm { Glibc.bind(number, $0, $1) } }
    }

    private func option<Value>(
        _ level: some BinaryInteger, _ name: Int32, _ empty: Value
    ) throws -> Value {
        var value = empty
        var length = socklen_t(MemoryLayout<Value>.size)
        _ = try withUnsafeMutableBytes(of: &value) { bytes in
            try systemCall("getsockopt") {
                getsockopt(number, Int32(level), name, bytes.baseAddress, &length)
            }
        }
        return value
    }
}

extension SystemError {
    package var isAddressInUse: Bool { code == EADDRINUSE }

    package var isConnectionRefused: Bool { code == ECONNREFUSED }
}

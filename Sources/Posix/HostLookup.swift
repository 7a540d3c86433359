import Basics
import CLinux
import Glibc

/// Looks a host name up on a thread of its own, since `getaddrinfo` may block for many seconds.
/// The thread shares nothing: it writes the addresses to a socket and ends.
package struct HostLookup {
    private final class Job {
        let host: String
        let output: Socket

        init(host: String, output: Socket) {
            self.host = host
            self.output = output
        }
    }

    private static let addressLimit: Int = 8

    /// Turns readable when the lookup has ended.
    package let socket: Socket

    package init(host: String) throws {
        var pair: [Int32] = [0, 0]
        let type = Int32(SOCK_SEQPACKET.rawValue | SOCK_CLOEXEC.rawValue | SOCK_NONBLOCK.rawValue)
        try systemCall("socketpair") { socketpair(AF_UNIX, type, 0, &pair) }
        socket = Socket(owning: pair[0])
        let job = Unmanaged.passRetained(Job(host: host, output: Socket(owning: pair[1])))

        // The thread inherits a full mask, so that signals keep going to whoever expects them.
        var (all, previous) = (sigset_t(), sigset_t())
        sigfillset(&all)
        pthread_sigmask(SIG_SETMASK, &all, &previous)
        defer { pthread_sigmask(SIG_SETMASK, &previous, nil) }
        var thread = pthread_t()
        let code = pthread_create(
            &thread, nil,
            { pointer in
                let job = Unmanaged<Job>.fromOpaque(pointer!).takeRetainedValue()
                var writer = ByteWriter()
                writer.list(HostLookup.resolve(job.host)) { $0.blob(Bytes($1.host)) }
                _ = try? writer.bytes.withUnsafeBytes(job.output.send)
                return nil
            }, job.toOpaque())
        guard code == 0 else {
            job.release()
            throw SystemError(call: "pthread_create", code: code)
        }
        pthread_detach(thread)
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

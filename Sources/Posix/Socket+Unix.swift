import Basics
import CLinux
import Glibc

extension Socket {
    /// Listens at `path`, for this user alone, replacing any socket that an earlier process left.
    package static func listening(at path: Path) throws -> Socket {
        let socket = try Socket(family: AF_UNIX, type: SOCK_STREAM)
        removeName(at: path)
        // Linux gives the new name the socket's own mode, so it is never open to others.
        try systemCall("fchmod", path.bytes) { fchmod(socket.number, 0o600) }
        try withAddress(of: path, call: "bind") { Glibc.bind(socket.number, $0, $1) }
        try socket.listen()
        return socket
    }

    /// A blocking connection to `path`, or nil if nothing listens there.
    package static func connected(to path: Path) throws -> Socket? {
        let socket = try Socket(family: AF_UNIX, type: SOCK_STREAM, blocking: true)
        do {
            try withAddress(of: path, call: "connect") { Glibc.connect(socket.number, $0, $1) }
        } catch let error as SystemError where [ENOENT, ENOTDIR, ECONNREFUSED].contains(error.code) {
            return nil
        }
        return socket
    }

    package static func removeName(at path: Path) {
        unlink(path.bytes.map { CChar(bitPattern: $0) } + [0])
    }

    /// Whether the other end runs as the same user as this process.
    package var peerIsThisUser: Bool {
        var user: uid_t = 0
        return clinux_peer_user(number, &user) == 0 && user == geteuid()
    }

    /// An address holds 107 bytes, so a longer path is reached through a descriptor of its directory.
    private static func withAddress(
        of path: Path, call: String, _ body: (UnsafePointer<sockaddr>, socklen_t) -> Int32
    ) throws {
        var address = sockaddr_un()
        let capacity = MemoryLayout.size(ofValue: address.sun_path)
        var name = path.bytes
        var directory: Descriptor?
        if name.count >= capacity {
            let parent = path.parent.bytes.map { CChar(bitPattern: $0) } + [0]
            let number = try systemCall("open", path.parent.bytes) { clinux_locate_directory(parent) }
            directory = Descriptor(owning: number)
            name = Bytes("/proc/self/fd/\(number)/") + path.name
        }
        defer { withExtendedLifetime(directory) {} }
        guard name.count < capacity else {
            throw SystemError(call: call, subject: path.bytes, code: ENAMETOOLONG)
        }
        address.sun_family = sa_family_t(AF_UNIX)
        withUnsafeMutableBytes(of: &address.sun_path) { $0.copyBytes(from: name) }
        _ = try withUnsafeBytes(of: address) { bytes in
            try systemCall(call, path.bytes) {
                body(bytes.baseAddress!.assumingMemoryBound(to: sockaddr.self), socklen_t(bytes.count))
            }
        }
    }
}

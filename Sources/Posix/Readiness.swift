import Glibc

/// Waits on a few descriptors of any kind. `Poller` cannot, since a standard stream may be a plain file.
package enum Readiness {
    /// Those that can be used without blocking, or that have failed. Empty if the time has passed (nil is never).
    package static func wait(toRead readers: [Int32], toWrite writers: [Int32], timeoutMillis: Int32? = nil)
        throws -> [Int32]
    {
        var entries =
            readers.map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
            + writers.map { pollfd(fd: $0, events: Int16(POLLOUT), revents: 0) }
        try systemCall("poll") { poll(&entries, nfds_t(entries.count), timeoutMillis ?? -1) }
        return entries.filter { $0.revents != 0 }.map(\.fd)
    }
}

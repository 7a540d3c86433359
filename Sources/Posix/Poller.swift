import CLinux
import Glibc

/// Waits on many descriptors at once (level-triggered epoll) and calls their handlers.
/// A handler may add and remove descriptors, its own included.
package final class Poller {
    package struct Events: OptionSet, Sendable {
        package let rawValue: UInt32

        package init(rawValue: UInt32) {
            self.rawValue = rawValue
        }

        package static let readable: Events = Events(rawValue: EPOLLIN.rawValue)
        package static let writable: Events = Events(rawValue: EPOLLOUT.rawValue)
        /// How some files of `/proc` announce a change.
        package static let urgent: Events = Events(rawValue: EPOLLPRI.rawValue)
        /// A hang-up or an error. It is reported whether or not it was asked for.
        package static let failed: Events = Events(rawValue: EPOLLHUP.rawValue | EPOLLERR.rawValue)
    }

    private struct Entry {
        /// Tells this registration from an earlier one of the same descriptor number.
        let token: UInt64
        var interest: Events
        let handler: (Events) -> Void
    }

    private static let batch: Int = 64
    private let epoll: Descriptor
    private var entries: [Int32: Entry] = [:]
    private var registrations: UInt32 = 0

    package init() throws {
        epoll = Descriptor(owning: try systemCall("epoll_create1") { epoll_create1(Int32(EPOLL_CLOEXEC)) })
    }

    package func add(_ descriptor: Int32, _ interest: Events, handler: @escaping (Events) -> Void) throws {
        registrations &+= 1
        let token = UInt64(registrations) << 32 | UInt64(UInt32(bitPattern: descriptor))
        let entry = Entry(token: token, interest: interest, handler: handler)
        try control(EPOLL_CTL_ADD, descriptor, entry)
        entries[descriptor] = entry
    }

    /// Makes no system call if the interest is unchanged.
    package func modify(_ descriptor: Int32, _ interest: Events) throws {
        guard var entry = entries[descriptor], entry.interest != interest else { return }
        entry.interest = interest
        try control(EPOLL_CTL_MOD, descriptor, entry)
        entries[descriptor] = entry
    }

    /// Call before the descriptor is closed.
    package func remove(_ descriptor: Int32) {
        guard let entry = entries.removeValue(forKey: descriptor) else { return }
        try? control(EPOLL_CTL_DEL, descriptor, entry)
    }

    /// Sleeps until something is ready, the time has passed (nil is never) or a signal arrives.
    package func wait(timeoutMillis: Int64?) throws {
        try withUnsafeTemporaryAllocation(of: epoll_event.self, capacity: Poller.batch) { ready in
            let timeout = timeoutMillis.map { Int32(clamping: max($0, 0)) } ?? -1
            let count = epoll_wait(epoll.number, ready.baseAddress!, Int32(Poller.batch), timeout)
            let code = errno
            guard count >= 0 || code == EINTR else { throw SystemError(call: "epoll_wait", code: code) }
            for event in ready.prefix(max(Int(count), 0)) {
                let token = event.data.u64
                guard let entry = entries[Int32(truncatingIfNeeded: token)], entry.token == token else {
                    continue
                }
                entry.handler(Events(rawValue: event.events))
            }
        }
    }

    private func control(_ operation: Int32, _ descriptor: Int32, _ entry: Entry) throws {
        var event = epoll_event(events: entry.interest.rawValue, data: epoll_data_t(u64: entry.token))
        try systemCall("epoll_ctl") { epoll_ctl(epoll.number, operation, descriptor, &event) }
    }
}

import CLinux
import Glibc

/// Notices, without polling, that an interface or an address changed or that the computer woke up.
package final class NetworkMonitor {
    package struct Changes: Equatable {
        package var interfaces: Bool = false
        /// Setting the clock counts too, since the kernel reports both alike.
        package var resumed: Bool = false
    }

    private let poller: Poller
    private let netlink: Socket
    private let timer: Descriptor
    private var changes: Changes = Changes()

    package init(poller: Poller) throws {
        self.poller = poller
        let netlink = try Socket(family: AF_NETLINK, type: SOCK_RAW, protocol: NETLINK_ROUTE)
        var address = sockaddr_nl()
        address.nl_family = sa_family_t(AF_NETLINK)
        address.nl_groups = UInt32(RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR)
        _ = try withUnsafeBytes(of: address) { bytes in
            try systemCall("bind") {
                bind(
                    netlink.number, bytes.baseAddress!.assumingMemoryBound(to: sockaddr.self),
                    socklen_t(bytes.count))
            }
        }
        self.netlink = netlink
        let flags = Int32(TFD_NONBLOCK | TFD_CLOEXEC)
        timer = Descriptor(owning: try systemCall("timerfd_create") { timerfd_create(CLOCK_REALTIME, flags) })
        armTimer()
        try poller.add(netlink.number, .readable) { [unowned self] _ in
            // The news itself is dropped: a fresh listing is right even after an overflow.
            withUnsafeTemporaryAllocation(byteCount: 16, alignment: 1) { buffer in
                while (try? self.netlink.receive(into: buffer)) != nil {}
            }
            changes.interfaces = true
        }
        try poller.add(timer.number, .readable) { [unowned self] _ in
            armTimer()
            changes.resumed = true
        }
    }

    deinit {
        poller.remove(netlink.number)
        poller.remove(timer.number)
    }

    /// What has happened since the last call.
    package func takeChanges() -> Changes {
        defer { changes = Changes() }
        return changes
    }

    /// The timer never expires. The kernel cancels it when the wall clock jumps, as it does on resume.
    private func armTimer() {
        var never = itimerspec(it_interval: timespec(), it_value: timespec(tv_sec: .max, tv_nsec: 0))
        timerfd_settime(timer.number, Int32(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET), &never, nil)
    }
}

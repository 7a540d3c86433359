import CLinux
import Glibc

/// A flag that any thread or a signal can raise, and that a poller can wait for. It stays raised.
package struct StopFlag: Sendable {
    package let descriptor: Descriptor

    package init() throws {
        descriptor = Descriptor(
            owning: try systemCall("eventfd") { eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK)) })
    }

    package func raise() {
        withExtendedLifetime(descriptor) { _ = eventfd_write(descriptor.number, 1) }
    }

    /// From now on, SIGINT, SIGTERM and SIGHUP raise the flag and no longer end the process.
    package func raiseOnSignals() {
        // The handler may run at any later time, so the descriptor is never closed.
        clinux_count_stop_signals(Unmanaged.passRetained(descriptor).takeUnretainedValue().number)
    }
}

import CLinux
import Glibc

/// Lets one thread wake another that waits on descriptors.
package struct Doorbell: Sendable {
    package let descriptor: Descriptor

    package init() throws {
        descriptor = Descriptor(
            owning: try systemCall("eventfd") { eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK)) })
    }

    package func ring() {
        withExtendedLifetime(descriptor) { _ = eventfd_write(descriptor.number, 1) }
    }

    package func clear() {
        var count: eventfd_t = 0
        withExtendedLifetime(descriptor) { _ = eventfd_read(descriptor.number, &count) }
    }
}

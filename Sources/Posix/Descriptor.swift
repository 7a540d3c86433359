import Glibc

/// The one owner of an open file descriptor, which closes with it.
package final class Descriptor: Sendable {
    package let number: Int32

    package init(owning number: Int32) {
        self.number = number
    }

    deinit { close(number) }
}

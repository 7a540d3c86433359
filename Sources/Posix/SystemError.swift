import Basics
import Glibc

/// A failed system call, with what it was called on.
package struct SystemError: Error, Equatable, CustomStringConvertible {
    package let call: String
    /// A path or an address, or empty.
    package let subject: Bytes
    package let code: Int32

    package init(call: String, subject: Bytes = [], code: Int32) {
        self.call = call
        self.subject = subject
        self.code = code
    }

    /// The C library's words for `code`, such as "Permission denied".
    package var reason: String { String(cString: strerror(code)) }

    package var description: String {
        subject.isEmpty ? "\(call): \(reason)" : "\(call) \(subject.printable): \(reason)"
    }
}

/// Runs a call that returns -1 and sets `errno` on failure, again for as long as a signal interrupts it.
@discardableResult
package func systemCall<Result: FixedWidthInteger & SignedInteger>(
    _ name: String, _ subject: @autoclosure () -> Bytes = [], _ body: () -> Result
) throws(SystemError) -> Result {
    while true {
        let result = body()
        if result != -1 { return result }
        let code = errno
        if code != EINTR { throw SystemError(call: name, subject: subject(), code: code) }
    }
}

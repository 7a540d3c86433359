/// A failed write, for code that knows nothing of system calls.
package struct DiskFault: Error {
    /// The cause and the next step.
    package let advice: String
    /// Whether the cause lies beyond the one file, as with a full disk.
    package let isGrave: Bool

    package init(advice: String, isGrave: Bool) {
        (self.advice, self.isGrave) = (advice, isGrave)
    }
}

import Basics
import SyncCore

/// What can be learned about the other programs that use a notes folder. All of it is evidence that may be
/// missing, so nothing here fails. Paths are relative to the folder.
package protocol Desktop: AnyObject {
    /// Differs after each start of the machine.
    var boot: UInt32 { get }

    /// The running programs that have a note open.
    /// - Complexity: A few system calls for each process on the machine.
    func editors(at now: Now) -> [(note: Path, editor: OpenEditor)]

    /// Whether reading or mapping a file there moves its time of access.
    func keepsAccessTimes(in directory: Path) -> Bool

    /// When git last had its index locked in the work tree that holds `directory`, in nanoseconds since 1970.
    func latestGitWork(in directory: Path) -> ClosedRange<Int64>?

    /// Has each write to the file reported as `writeCounted`, until it is replaced or many others are asked for.
    func countWrites(to path: Path)
}

import Basics
import FolderHistory
import FolderIO
import Posix
import SyncCore

/// The copy of the roster in `.notefolder`, which outlives `history.db`.
package struct RosterFile {
    private let context: DiskContext

    package init(context: DiskContext) {
        self.context = context
    }

    package func read() -> Bytes? {
        try? context.disk.read(Layout.members, atMost: Limits.messageBytes).bytes
    }

    /// A failure is a standing problem, and stops nothing.
    package func write(_ bytes: Bytes) throws {
        do {
            if read() != bytes { try replace(with: bytes) }
            context.reporter.clear(.writing, at: Layout.members)
        } catch let error as SystemError {
            context.reporter.raise(
                .writing, at: Layout.members, "Cannot write \(Layout.members): \(error.advice)")
        }
    }

    private func replace(with bytes: Bytes) throws {
        let (disk, temporary) = (context.disk, Layout.temporaries.appending(Layout.members.name))
        try? disk.remove(temporary)
        _ = try disk.create(temporary, holding: bytes, like: nil, modifiedNanos: nil)
        try disk.sync(temporary)
        try disk.move(temporary, to: Layout.members, replacing: true)
        try disk.sync(Layout.home)
    }
}

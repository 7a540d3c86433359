import Basics
import FolderAPI
import FolderHistory
import NoteStore
import SyncCore

/// Tells of saves that removed or were denied somebody's text. Each warning is committed with its save and
/// kept until it has been handed out, so that a crash in between repeats it instead of losing it.
final class Warnings {
    private static let key: String = "warnings"

    private let context: DiskContext
    private var kept: [(path: Path, message: String)]
    private var toldCount: Int = 0

    init(context: DiskContext) throws {
        self.context = context
        kept = try context.store.list(for: Warnings.key) {
            try ($0.take(), String(decoding: $0.blob(atMost: Limits.messageBytes), as: UTF8.self))
        }
        for (path, message) in kept { context.reporter.report(.overruled, message, path: path) }
    }

    func add(_ message: String, about path: Path) throws {
        kept.append((path, message))
        context.reporter.report(.overruled, message, path: path)
        try save()
    }

    /// To be called when a turn has succeeded, and its events are about to go out.
    func noteTold() {
        toldCount = kept.count
    }

    func forgetTold() throws {
        guard toldCount > 0 else { return }
        kept.removeFirst(toldCount)
        toldCount = 0
        try save()
    }

    private func save() throws {
        try context.store.setList(kept, for: Warnings.key) {
            $0.put($1.path)
            $0.blob(Bytes($1.message))
        }
    }
}

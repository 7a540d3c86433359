import Basics
import FolderHistory
import FolderMirror
import NoteStore
import Posix

/// Gets purged text out of the database's files. A failure stops nothing else: it is reported, and tried again.
final class Scrubber {
    /// What is left to do, as the store has it under `key`. `CommonStore.requireScrub` sets it to `rewrite`.
    private enum Stage: Int { case done, rewrite, awaitReaders }

    private static let key: String = "scrub"
    private static let readerRetryMillis: Int64 = 1000
    private static let longestRetryMillis: Int64 = 60_000
    private static let unfinished: String = "Purged text is still in history.db"

    private let surroundings: Surroundings
    /// When to try again, after an attempt that did not finish.
    private(set) var retryMillis: Int64?
    private var failures: Int = 0

    private var context: Context { surroundings.context }
    private var store: Store { surroundings.store }

    init(in surroundings: Surroundings) throws {
        self.surroundings = surroundings
        if try Scrubber.stage(in: store) != .done { retryMillis = context.uptime }
    }

    /// What to say of a folder that is not running.
    static func problems(in store: Store) throws -> [(path: Path, message: String)] {
        try stage(in: store) == .done ? [] : [(.root, "\(unfinished). Run `notefolder watch` to erase it.")]
    }

    var isRetryDue: Bool { retryMillis ?? .max <= context.uptime }

    /// Whether there has been a purge that nothing was done about yet.
    func hasNewWork() throws -> Bool {
        try retryMillis == nil && Scrubber.stage(in: store) != .done
    }

    /// No transaction may be open.
    /// - Parameter hurrying: Whether to try even before a retry is due.
    func work(hurrying: Bool) throws {
        let stage = try Scrubber.stage(in: store)
        guard stage != .done else { return finish() }
        guard hurrying || retryMillis == nil || isRetryDue else { return }
        if stage == .rewrite {
            if let obstacle = try rewrite() {
                failures += 1
                return retry(
                    after: min(1000 << min(failures, 8), Scrubber.longestRetryMillis), because: obstacle)
            }
            try set(.awaitReaders)
        }
        guard try store.rest() else {
            return retry(
                after: Scrubber.readerRetryMillis,
                because: "another program is reading that file. Close it there, and the text is erased.")
        }
        try set(.done)
        finish()
    }

    /// Returns what stood in the way, if anything did.
    private func rewrite() throws -> String? {
        let noRoom = "there is no room to rewrite that file. Free some space, and the text is erased."
        guard try surroundings.files.hasRoom(for: 2 * store.sizeInBytes()) else { return noRoom }
        do {
            try store.scrub()
            return nil
        } catch let error as StoreError where error.kind != .damaged {
            return error.kind == .full ? noRoom : "rewriting it failed, and is tried again. \(error)"
        } catch let error as SystemError {
            return "rewriting it failed: \(error.advice)"
        }
    }

    private func retry(after millis: Int64, because reason: String) {
        retryMillis = context.uptime + millis
        context.reporter.raise(.purge, "\(Scrubber.unfinished): \(reason)")
    }

    private func finish() {
        (retryMillis, failures) = (nil, 0)
        context.reporter.clear(.purge)
    }

    private func set(_ stage: Stage) throws {
        try store.setNumber(stage.rawValue, for: Scrubber.key)
        try surroundings.commit()
    }

    private static func stage(in store: Store) throws -> Stage {
        Stage(rawValue: try store.number(for: key)) ?? .rewrite
    }
}

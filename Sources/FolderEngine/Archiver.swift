import Basics
import NoteStore
import Posix

/// Moves old history into the store's archive while the folder rests, one volume at a time.
///
/// The compression takes up to a quarter of a second for each, so it runs on a thread that gives way to all other work.
final class Archiver {
    private static let level: Int32 = 16
    /// The result is looked for a few times while it is made: after a millisecond for each so many bytes.
    private static let bytesPerPollMilli: Int = 16 << 10
    private static let neededBytes: Int = 8 << 20

    private let surroundings: Surroundings
    /// The volume that the worker has.
    private var draft: Store.VolumeDraft?
    private var worker: IdleWorker<Bytes>?
    /// When to call `work` again, if anything is left to do.
    private(set) var nextDeadline: Int64?

    init(in surroundings: Surroundings, startingAt millis: Int64) throws {
        self.surroundings = surroundings
        // Otherwise only the rest after the next save would begin it, or take it up again.
        if try surroundings.store.mayFillVolume() { nextDeadline = millis }
    }

    /// Stores the volume that is ready, and starts on the next. No transaction may be open.
    func work() throws {
        let store = surroundings.store
        if let done = draft, let frame = worker?.takeResult() {
            draft = nil
            try store.archive(done, frame: frame)
            try surroundings.commit()
            try store.prepareForSave(atAnyCost: true)
        }
        if draft == nil, surroundings.files.hasRoom(for: Archiver.neededBytes),
            let next = try store.draftVolume()
        {
            (draft, worker) = (next, try worker ?? IdleWorker())
            worker?.start { Compressor().compress(next.body, level: Archiver.level) }
        }
        if draft == nil { worker = nil }
        nextDeadline = draft.map {
            surroundings.context.uptime + 10 + Int64($0.body.count / Archiver.bytesPerPollMilli)
        }
    }
}

import Basics
import NoteStore
import Posix
import Synchronization

/// Moves old history into the store's archive while the folder rests, one volume at a time.
///
/// The compression takes a quarter of a second for each, so it runs on a thread that gives way to all other work.
final class Archiver {
    private final class Frame: Sendable {
        let bytes: Mutex<Bytes?> = Mutex(nil)
    }

    private static let level: Int32 = 16
    private static let pollMillis: Int64 = 50
    private static let neededBytes: Int = 8 << 20

    private let surroundings: Surroundings
    private var job: (draft: Store.VolumeDraft, frame: Frame)?
    /// When to call `work` again, while a volume is under way.
    private(set) var nextDeadline: Int64?

    init(in surroundings: Surroundings) {
        self.surroundings = surroundings
    }

    /// Stores the volume that is ready, and starts on the next. No transaction may be open.
    func work() throws {
        let store = surroundings.store
        if let (draft, frame) = job, let bytes = frame.bytes.withLock({ $0 }) {
            job = nil
            try store.archive(draft, frame: bytes)
            try surroundings.commit()
            try store.rest(keepingLog: true)
        }
        if job == nil, let draft = try store.draftVolume(),
            surroundings.files.hasRoom(for: Archiver.neededBytes)
        {
            let frame = Frame()
            try runInBackground(givingWay: true) {
                let bytes = Compressor().compress(draft.body, level: Archiver.level)
                frame.bytes.withLock { $0 = bytes }
            }
            job = (draft, frame)
        }
        nextDeadline = job == nil ? nil : surroundings.context.uptime + Archiver.pollMillis
    }
}

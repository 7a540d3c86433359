import Basics
import NoteStore
import SyncCore

/// Gets the content of the attachments that guests offer, before any record tells of them. Every byte comes from the guest,
/// even if this machine has it already, so that a guest cannot find out what else the folder holds.
final class Uploads {
    private struct Queue {
        /// The first is under way.
        var waiting: [Blob] = []
        var written: Int = 0
        var requested: Int = 0
        /// The sizes of those that are here and not recorded yet.
        var complete: [ID: Int] = [:]
        var failures: [ID: String] = [:]
    }

    private static let piecesInFlight: Int = 2

    private let outbox: Outbox
    private let storage: any AttachmentStorage
    private var queues: [ID: Queue] = [:]

    init(outbox: Outbox, storage: any AttachmentStorage) {
        (self.outbox, self.storage) = (outbox, storage)
    }

    func isIdle(_ guest: ID) -> Bool {
        queues[guest]?.waiting.isEmpty ?? true
    }

    /// Returns if the content has come. Otherwise it is asked for.
    /// - Throws: An `Intake.Obstacle`.
    func require(_ blob: Blob, from guest: ID) throws {
        let id = blob.id
        if let failure = queues[guest]?.failures.removeValue(forKey: id) {
            throw Intake.Obstacle.refused(failure)
        }
        guard queues[guest]?.complete[id] == nil else { return }
        guard storage.hasRoom(for: blob.size) else {
            throw Intake.Obstacle.refused(
                "its owner's disk is nearly full. It is offered again on the next link.")
        }
        if queues[guest]?.waiting.contains(blob) != true {
            queues[guest, default: Queue()].waiting.append(blob)
        }
        request(from: guest)
        throw Intake.Obstacle.uploading(id)
    }

    func noteRecorded(_ blob: ID, from guest: ID) {
        queues[guest]?.complete[blob] = nil
    }

    /// What counts against the guest's limit, though no record has it.
    func unrecordedBytes(of guest: ID, besides blob: ID?) -> Int {
        guard let queue = queues[guest] else { return 0 }
        let all = queue.waiting.map { ($0.id, $0.size) } + queue.complete.map { ($0.key, $0.value) }
        return all.filter { $0.0 != blob }.reduce(0) { $0 + $1.1 + Limits.guestFileBytes }
    }

    func disconnected(_ guest: ID) {
        guard queues[guest]?.waiting.isEmpty == false else { return }
        storage.removePartial(of: guest)
        queues[guest] = Queue(complete: queues[guest]?.complete ?? [:])
    }

    /// Returns whether that has ended the blob's upload, well or badly.
    func receive(piece index: Int, of id: ID, _ bytes: Bytes?, from guest: ID) throws -> Bool {
        guard let queue = queues[guest], let blob = queue.waiting.first, blob.id == id, index == queue.written
        else {
            return false
        }
        do {
            guard let bytes,
                blob.size == 0
                    || (bytes.count == blob.length(ofPiece: index)
                        && Blob.hash(ofPiece: bytes) == blob.pieces[index])
            else {
                return end(blob, from: guest, failure: "it changed while it was being sent. Save it again.")
            }
            // One upload at a time, so the guest's id can name the file.
            if index == 0 { try storage.beginPartial(of: guest) }
            if blob.size > 0 { try storage.write(bytes, asPiece: index, of: guest, syncing: index % 4 == 3) }
            queues[guest]?.written += 1
            guard index + 1 >= blob.pieces.count else {
                request(from: guest)
                return false
            }
            try storage.completePartial(of: guest, as: id)
            return end(blob, from: guest, failure: nil)
        } catch is DiskFault {
            return end(
                blob, from: guest,
                failure: "its owner could not store it. It is offered again on the next link.")
        }
    }

    private func end(_ blob: Blob, from guest: ID, failure: String?) -> Bool {
        guard var queue = queues[guest] else { return false }
        if failure == nil { queue.complete[blob.id] = blob.size } else { storage.removePartial(of: guest) }
        queue.waiting.removeFirst()
        (queue.written, queue.requested, queue.failures[blob.id]) = (0, 0, failure)
        queues[guest] = queue
        request(from: guest)
        return true
    }

    private func request(from guest: ID) {
        guard let queue = queues[guest], let blob = queue.waiting.first else { return }
        let end = min(max(blob.pieces.count, 1), queue.written + Uploads.piecesInFlight)
        for piece in queue.requested..<max(end, queue.requested) {
            outbox.send(.fetch(blob: blob.id, piece: piece), to: guest)
        }
        queues[guest]?.requested = max(end, queue.requested)
    }
}

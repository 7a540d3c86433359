import Basics
import FolderHistory
import SyncCore

/// Answers other machines' requests for pieces of attachments, one in each turn.
final class PieceServer {
    private static let mostQueued: Int = 64
    /// A peer that gets no piece takes the file to be missing here. If it only could not be read, the peer is told again
    /// that it is held: after this pause, which doubles, and at most so often.
    private static let reofferMillis: Int64 = 2000
    private static let mostReoffers: Int = 5

    private let context: Context
    private let outbox: Outbox
    private let storage: any AttachmentStorage
    private var requests: [(peer: ID, blob: ID, piece: Int)] = []
    private var reoffers: [(peer: ID, blob: ID, dueMillis: Int64)] = []
    /// For each peer, how often each blob could not be read for it on this link.
    private var failures: [ID: [ID: Int]] = [:]

    init(context: Context, outbox: Outbox, storage: any AttachmentStorage) {
        (self.context, self.outbox, self.storage) = (context, outbox, storage)
    }

    var nextDeadline: Int64? { requests.isEmpty ? reoffers.map(\.dueMillis).min() : 0 }

    func request(piece: Int, of blob: ID, from peer: ID) throws {
        guard requests.count(where: { $0.peer == peer }) < PieceServer.mostQueued else {
            throw MalformedData("it asks for too many pieces at once")
        }
        requests.append((peer, blob, piece))
    }

    func disconnected(_ peer: ID) {
        requests.removeAll { $0.peer == peer }
        reoffers.removeAll { $0.peer == peer }
        failures[peer] = nil
    }

    /// - Parameter mayHave: Whether the peer may have the blob now.
    func work(mayHave: (_ peer: ID, _ blob: ID) throws -> Bool) throws {
        for (peer, blob, due) in reoffers where try due <= context.uptime && mayHave(peer, blob) {
            outbox.send(.have(blob: blob), to: peer)
        }
        reoffers.removeAll { $0.dueMillis <= context.uptime }
        guard !requests.isEmpty else { return }
        let (peer, blob, piece) = requests.removeFirst()
        let holders = try mayHave(peer, blob) ? storage.holders(of: blob) : []
        var bytes: Bytes?
        for path in holders where bytes == nil { bytes = storage.read(piece: piece, of: path) }
        outbox.send(.piece(blob: blob, piece: piece, bytes), to: peer)
        guard bytes == nil, !holders.isEmpty, case let count = failures[peer]?[blob] ?? 0,
            count < PieceServer.mostReoffers
        else { return }
        failures[peer, default: [:]][blob] = count + 1
        reoffers.append((peer, blob, context.uptime + PieceServer.reofferMillis << count))
    }
}

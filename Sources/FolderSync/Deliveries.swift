import Basics
import FolderAPI
import NoteStore
import SyncCore

/// What is known of how far each other machine has got, kept for `status`. It errs towards saying that a machine lacks
/// something: a change counts as delivered only once that machine has said that it stored it.
package struct Deliveries {
    private struct Sighting: BinaryValue {
        var wallMillis: Int64
        /// How much of our log it has confirmed.
        var position: Int

        init(wallMillis: Int64, position: Int) {
            (self.wallMillis, self.position) = (wallMillis, position)
        }

        func write(to writer: inout ByteWriter) {
            writer.signed(wallMillis)
            writer.count(position)
        }

        init(from reader: inout ByteReader) throws {
            try self.init(wallMillis: reader.signed(), position: reader.count(atMost: 1 << 60))
        }
    }

    private static let pathsShown: Int = 10

    private let store: any PeerStore

    package init(in store: any PeerStore) {
        self.store = store
    }

    /// - Parameter position: Nil if this link has not told.
    func note(_ peer: ID, seenMillis: Int64, confirmed position: Int?) throws {
        let sighting = Sighting(
            wallMillis: seenMillis, position: try position ?? self.sighting(of: peer)?.position ?? 0)
        try store.setValue(sighting.encoded(), for: "seen \(peer)")
    }

    /// Fills in what the status says of members, and of what none of them has.
    /// - Parameter linked: The positions that have been confirmed on the present links.
    /// - Parameter posted: How much of the log is in a mailbox, if there is one.
    package func describe(_ status: inout Status, linked: [ID: Int], posted: Int?) throws {
        var furthest = posted ?? 0
        for (index, peer) in status.peers.enumerated() {
            let sighting = try sighting(of: peer.id)
            status.peers[index].lastSeen = sighting.map { Timestamp(wallMillis: $0.wallMillis) }
            guard peer.role == .member else { continue }
            let position = linked[peer.id] ?? sighting?.position ?? 0
            status.peers[index].unsent = try store.countRecords(after: position, forPeer: peer.id)
            furthest = max(furthest, position)
        }
        guard posted != nil || status.peers.contains(where: { $0.role == .member }) else { return }
        let changed = try store.ownRecordEntries(after: furthest)
        let files = Set(try changed + store.entries(marked: .onlyHere)).subtracting([Store.folderEntry])
        let paths = try files.sorted().suffix(Deliveries.pathsShown).compactMap { try store.entry($0)?.path }
        status.onlyHere = Status.OnlyHere {
            ($0.changes, $0.files, $0.paths) = (changed.count, files.count, Set(paths).sorted())
        }
    }

    private func sighting(of peer: ID) throws -> Sighting? {
        try store.value(for: "seen \(peer)").flatMap { try? Sighting(decoding: $0) }
    }
}

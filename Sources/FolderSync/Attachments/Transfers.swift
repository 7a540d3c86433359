import Basics
import FolderAPI
import FolderHistory
import NoteStore
import SyncCore

/// A mailbox, as a place to get pieces from. It answers through `Transfers.receive`, as a member does.
protocol PieceSource: AnyObject {
    func request(piece: Int, of blob: Blob)
}

/// Gets the content of attachments, piece by piece, and says who may be served by `PieceServer`: other members, and
/// partners for what is shared with them.
///
/// Every piece is checked against the hash in the attachment's record, whether it comes from a peer, from
/// another file here, or from a transfer that was cut short.
package final class Transfers {
    private struct Download {
        let blob: Blob
        let path: Path
        var entries: Set<Int>
        /// Whether only borrowed files have this content, so that members know nothing of it.
        var isBorrowed: Bool
        /// Pieces written so far, and asked for so far.
        var written: Int = 0
        var requested: Int = 0
        /// Files here that may hold the next piece.
        var localSources: [Path] = []
        /// The pieces that the file's last version has too, with their places in it.
        var unchanged: [Int: (path: Path, piece: Int)] = [:]
        var source: ID?
        var lacking: Set<ID> = []
    }

    private static let mostActive: Int = 3
    /// Few, since a save can wait behind all of them.
    private static let piecesInFlight: Int = 2
    private static let piecesPerTurn: Int = 1
    /// Keeps the final sync of a large file short.
    private static let piecesPerSync: Int = 4

    private let context: Context
    private let outbox: Outbox
    private let storage: any AttachmentStorage
    private let server: PieceServer
    /// The members that are linked, in a fixed order.
    private var peers: [ID] = []
    /// The guests and owners that are linked. They are asked after members, and hear of no blob but those of their shares.
    private var partners: [ID] = []
    /// As `Partners.shares(blob:with:toServe:)`.
    var sharesBlob: (_ blob: ID, _ peer: ID, _ toServe: Bool) throws -> Bool = { _, _, _ in false }
    /// Asked only for what no linked member holds.
    private var shelves: [ID: any PieceSource] = [:]
    private var downloads: [ID: Download] = [:]
    private var active: [ID] = []
    private var queued: [ID] = []
    /// Those that no linked member holds.
    private var parked: Set<ID> = []
    private var retryMillis: Int64?

    package init(context: Context, outbox: Outbox, storage: any AttachmentStorage) {
        (self.context, self.outbox, self.storage) = (context, outbox, storage)
        server = PieceServer(context: context, outbox: outbox, storage: storage)
    }

    package var isIdle: Bool { active.isEmpty && queued.isEmpty }

    package var nextDeadline: Int64? {
        if storage.hasSpaceWork { return 0 }
        let hasWork =
            (active.count < Transfers.mostActive && !queued.isEmpty)
            || active.contains { downloads[$0]?.source == nil }
        return [hasWork ? retryMillis ?? 0 : nil, server.nextDeadline].compactMap { $0 }.min()
    }

    package var progress: [Transfer] {
        active.compactMap { downloads[$0] }.map {
            Transfer(
                "Receiving \($0.path)", path: $0.path, done: min($0.written * Blob.pieceBytes, $0.blob.size),
                of: $0.blob.size, .bytes)
        }
    }

    /// The files whose content no linked member or mailbox has.
    var parkedPaths: [Path] { parked.compactMap { downloads[$0]?.path }.sorted() }

    /// Whether every linked member is known to lack the blob.
    package func isParked(_ blob: ID) -> Bool {
        parked.contains(blob)
    }

    /// If the entry's content is on its way already, adds the entry to those that wait for it, and returns
    /// true.
    package func joinDownload(_ entry: Entry) -> Bool {
        guard let id = entry.node.blob?.id, let isNew = downloads[id]?.entries.insert(entry.number).inserted
        else {
            return false
        }
        if !entry.isBorrowed { downloads[id]?.isBorrowed = false }
        // It may come from a partner that the others could not ask.
        if isNew { unpark(id) }
        return true
    }

    package func startDownload(_ entry: Entry) throws {
        guard let blob = entry.node.blob, case let id = blob.id else { return }
        var download = Download(
            blob: blob, path: entry.path, entries: [entry.number], isBorrowed: entry.isBorrowed)
        if let (path, former) = try storage.predecessor(of: entry) {
            let places = Dictionary(zip(former.pieces, 0...)) { first, _ in first }
            for (index, piece) in blob.pieces.enumerated() {
                download.unchanged[index] = places[piece].map { (path, $0) }
            }
        }
        downloads[id] = download
        queued.append(id)
    }

    /// The entry's file is in place, or no longer wanted.
    package func noteSettled(_ entry: Entry) throws {
        guard let id = entry.node.blob?.id else { return }
        downloads[id]?.entries.remove(entry.number)
        if downloads[id]?.entries.isEmpty == true {
            end(id)
            storage.removePartial(of: id)
        }
        guard entry.file != nil else { return }
        storage.noteHoldersChanged()
        unpark(id)
        for peer in try (entry.isBorrowed ? [] : peers) + partners.filter({ try sharesBlob(id, $0, true) }) {
            outbox.send(.have(blob: id), to: peer)
        }
    }

    func connected(partner: ID) {
        if !partners.contains(partner) { partners.append(partner) }
        tryAgain(at: partner)
    }

    func connected(_ peer: ID) throws {
        peers.append(peer)
        // Its word that it got these may have been lost with the last link.
        if case let blobs = try storage.blobsOnlyHere(), !blobs.isEmpty {
            outbox.send(.askKept(blobs), to: peer)
        }
        storage.noteHoldersChanged()
        active.forEach(leaveShelf)
        tryAgain(at: peer)
    }

    /// `disconnected` ends this.
    func attach(_ shelf: any PieceSource, as id: ID) {
        shelves[id] = shelf
        tryAgain(at: id)
    }

    /// Has a download from a mailbox choose its source again, since a link may now have it sooner.
    private func leaveShelf(_ id: ID) {
        if let source = downloads[id]?.source, shelves[source] != nil { downloads[id]?.source = nil }
    }

    private func tryAgain(at source: ID) {
        for id in downloads.keys { downloads[id]?.lacking.remove(source) }
        for id in parked.sorted() { unpark(id) }
    }

    func disconnected(_ peer: ID) {
        peers.removeAll { $0 == peer }
        partners.removeAll { $0 == peer }
        shelves[peer] = nil
        server.disconnected(peer)
        for id in active where downloads[id]?.source == peer { downloads[id]?.source = nil }
    }

    func receive(_ message: Message, from peer: ID) throws {
        switch message {
        case .fetch(let blob, let piece): try server.request(piece: piece, of: blob, from: peer)
        case .piece(let id, let piece, let bytes):
            guard var download = downloads[id], download.source == peer, piece == download.written else {
                return
            }
            try attempt(id) {
                if try !(bytes.map { try accept($0, into: &download) } ?? false) {
                    download.lacking.insert(peer)
                    download.source = nil
                }
                try advance(id, download)
            }
        case .have(let id):
            if peers.contains(peer) { try storage.noteHeldElsewhere([id]) }
            downloads[id]?.lacking.remove(peer)
            leaveShelf(id)
            storage.noteHoldersChanged()
            unpark(id)
        case .askKept(let blobs): outbox.send(.kept(try storage.kept(among: blobs)), to: peer)
        case .kept(let blobs):
            try storage.noteHeldElsewhere(blobs)
            try storage.drop(among: Set(blobs))
        default: break
        }
    }

    package func work() throws {
        try server.work { peer, blob in try peers.contains(peer) || sharesBlob(blob, peer, true) }
        if let surplus = try storage.takeSurplus() {
            for peer in peers { outbox.send(.askKept(surplus), to: peer) }
        }
        try storage.expireTrashIfDue()

        guard retryMillis ?? 0 <= context.uptime else { return }
        retryMillis = nil
        while active.count < Transfers.mostActive, let id = queued.popLast() {
            guard var download = downloads[id], !active.contains(id) else { continue }
            download.localSources = try [storage.partialPath(of: id)] + storage.holders(of: id)
            downloads[id] = download
            active.append(id)
        }
        for id in active where downloads[id]?.source == nil {
            guard var download = downloads[id] else { continue }
            try attempt(id) {
                try copyLocalPieces(into: &download)
                try advance(id, download)
            }
        }
    }

    private func copyLocalPieces(into download: inout Download) throws {
        var copied = 0
        while let source = download.localSources.first, download.written < download.blob.pieces.count,
            copied < Transfers.piecesPerTurn
        {
            let isResumed = source == storage.partialPath(of: download.blob.id)
            if let bytes = storage.read(piece: download.written, of: source),
                try accept(bytes, into: &download, isWritten: isResumed)
            {
                copied += 1
            } else {
                download.localSources.removeFirst()
            }
        }
        guard copied == 0, let (path, piece) = download.unchanged.removeValue(forKey: download.written),
            let bytes = storage.read(piece: piece, of: path)
        else { return }
        _ = try accept(bytes, into: &download)
    }

    /// Returns false if the bytes are not the next piece.
    private func accept(_ bytes: Bytes, into download: inout Download, isWritten: Bool = false) throws -> Bool
    {
        let (index, blob) = (download.written, download.blob)
        guard index < blob.pieces.count, bytes.count == blob.length(ofPiece: index),
            Blob.hash(ofPiece: bytes) == blob.pieces[index]
        else {
            return false
        }
        if !isWritten {
            if index == 0 { try storage.beginPartial(of: blob.id) }
            try storage.write(
                bytes, asPiece: index, of: blob.id,
                syncing: (index + 1).isMultiple(of: Transfers.piecesPerSync))
        }
        download.written += 1
        return true
    }

    /// Finishes the download, or asks for what comes next.
    private func advance(_ id: ID, _ state: Download) throws {
        var download = state
        let count = download.blob.pieces.count
        guard download.written < count else {
            if count == 0 { try storage.beginPartial(of: id) }
            try storage.completePartial(of: id, as: id)
            return end(id)
        }
        defer { downloads[id] = download }
        guard storage.hasRoom(for: download.blob.size - download.written * Blob.pieceBytes) else {
            context.reporter.raise(
                .transfer, at: download.path,
                "\(download.path) waits for free space. Free some, or set an attachment budget.",
                isGrave: true)
            download.source = nil
            return postpone(id)
        }
        context.reporter.clear(.transfer, at: download.path)
        guard download.localSources.isEmpty else { return }
        // Nothing is in flight before such a piece. Without a source, the next turn copies it.
        guard download.unchanged[download.written] == nil else {
            download.source = nil
            return
        }
        if download.source == nil {
            let own = download.isBorrowed ? [] : peers + shelves.keys.sorted()
            let others = try ((download.isBorrowed ? peers : []) + partners).filter {
                try sharesBlob(id, $0, false)
            }
            download.source = (own + others).first { !download.lacking.contains($0) }
            download.requested = download.written
        }
        guard let source = download.source else {
            active.removeAll { $0 == id }
            parked.insert(id)
            return
        }
        while download.requested < min(count, download.written + Transfers.piecesInFlight),
            download.unchanged[download.requested] == nil
        {
            if let shelf = shelves[source] {
                shelf.request(piece: download.requested, of: download.blob)
            } else {
                outbox.send(.fetch(blob: id, piece: download.requested), to: source)
            }
            download.requested += 1
        }
    }

    private func attempt(_ id: ID, _ step: () throws -> Void) throws {
        do {
            try step()
        } catch let error as DiskFault {
            guard let path = downloads[id]?.path else { return }
            context.reporter.raise(
                .transfer, at: path, "Cannot store \(path): \(error.advice)", isGrave: error.isGrave
            )
            downloads[id]?.source = nil
            downloads[id]?.written = 0
            postpone(id)
        }
    }

    /// Sends the download to the back of the queue, so that a smaller one can be tried.
    private func postpone(_ id: ID) {
        active.removeAll { $0 == id }
        queued.insert(id, at: 0)
        retryMillis = context.uptime + 1000
    }

    private func unpark(_ id: ID) {
        if parked.remove(id) != nil { queued.append(id) }
    }

    private func end(_ id: ID) {
        guard let download = downloads.removeValue(forKey: id) else { return }
        storage.wake(entries: download.entries.sorted())
        context.reporter.clear(.transfer, at: download.path)
        active.removeAll { $0 == id }
        parked.remove(id)
    }
}

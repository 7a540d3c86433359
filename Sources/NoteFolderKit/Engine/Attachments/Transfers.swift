import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Gets the content of attachments, piece by piece, and serves it to other members.
///
/// Every piece is checked against the hash in the attachment's record, whether it comes from a peer, from
/// another file here, or from a transfer that was cut short.
final class Transfers {
    struct Download {
        let blob: Blob
        let path: Path
        var entries: Set<Int>
        /// Pieces written so far, and asked for so far.
        var written: Int = 0
        var requested: Int = 0
        /// Files here that may hold the next piece.
        var localSources: [Path] = []
        var source: ID?
        var lacking: Set<ID> = []
    }

    private static let mostActive: Int = 3
    /// Few, since a save can wait behind all of them.
    private static let piecesInFlight: Int = 2
    private static let piecesPerTurn: Int = 1
    /// Keeps the final sync of a large file short.
    private static let piecesPerSync: Int = 4
    private static let mostRequestsQueued: Int = 64

    let context: Context
    let ledger: Ledger
    let budget: Budget
    /// The members that are linked, in a fixed order.
    private var peers: [ID] = []
    private(set) var downloads: [ID: Download] = [:]
    private(set) var active: [ID] = []
    private var queued: [ID] = []
    /// Those that no linked member holds.
    private(set) var parked: Set<ID> = []
    private var requests: [(peer: ID, blob: ID, piece: Int)] = []
    private var retryMillis: Int64?

    private var disk: any Disk { context.disk }

    init(workspace: Workspace) throws {
        (ledger, context) = (workspace.ledger, workspace.context)
        budget = try Budget(workspace: workspace)
    }

    static func completePath(of blob: ID) -> Path {
        Layout.attachments.appending(Bytes(blob.description))
    }

    static func partialPath(of blob: ID) -> Path {
        Layout.attachments.appending(Bytes("\(blob).part"))
    }

    var isIdle: Bool { active.isEmpty && queued.isEmpty }

    var nextDeadline: Int64? {
        if !requests.isEmpty || budget.isStale || budget.mayHaveExpired { return 0 }
        let hasWork =
            (active.count < Transfers.mostActive && !queued.isEmpty)
            || active.contains { downloads[$0]?.source == nil }
        return hasWork ? retryMillis ?? 0 : nil
    }

    /// A file with the entry's content, ready to be moved into place. If there is none, one is fetched and
    /// the entry is queued again when it is there.
    func completeFile(for entry: Entry) throws -> Path? {
        guard let blob = entry.node.blob else { return nil }
        let id = blob.id
        if downloads[id] != nil {
            downloads[id]?.entries.insert(entry.number)
            return nil
        }
        if try disk.status(of: Transfers.completePath(of: id))?.size == blob.size {
            return Transfers.completePath(of: id)
        }
        guard try budget.admits(entry) else {
            entry.marks.insert(.dropped)
            try ledger.unsettle(entry)
            return nil
        }
        downloads[id] = Download(blob: blob, path: entry.path, entries: [entry.number])
        queued.append(id)
        return nil
    }

    /// The entry's file is in place, or no longer wanted.
    func noteSettled(_ entry: Entry) {
        guard let id = entry.node.blob?.id else { return }
        downloads[id]?.entries.remove(entry.number)
        if downloads[id]?.entries.isEmpty == true {
            end(id)
            try? disk.remove(Transfers.partialPath(of: id))
        }
        guard entry.file != nil else { return }
        budget.markStale()
        unpark(id)
        for peer in peers { context.send(.have(blob: id), to: peer) }
    }

    func connected(_ peer: ID) {
        peers.append(peer)
        budget.markStale()
        for id in downloads.keys { downloads[id]?.lacking.remove(peer) }
        for id in parked.sorted() { unpark(id) }
    }

    func disconnected(_ peer: ID) {
        peers.removeAll { $0 == peer }
        requests.removeAll { $0.peer == peer }
        for id in active where downloads[id]?.source == peer { downloads[id]?.source = nil }
    }

    func receive(_ message: Message, from peer: ID) throws {
        switch message {
        case .fetch(let blob, let piece):
            guard requests.count(where: { $0.peer == peer }) < Transfers.mostRequestsQueued else {
                throw MalformedData("it asks for too many pieces at once")
            }
            requests.append((peer, blob, piece))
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
            downloads[id]?.lacking.remove(peer)
            budget.markStale()
            unpark(id)
        case .askKept(let blobs): context.send(.kept(try budget.kept(among: blobs)), to: peer)
        case .kept(let blobs): try budget.drop(among: Set(blobs))
        default: break
        }
    }

    func work() throws {
        for request in requests.prefix(Transfers.piecesPerTurn) {
            var bytes: Bytes?
            for path in try holders(of: request.blob) where bytes == nil {
                bytes = read(piece: request.piece, of: path)
            }
            context.send(.piece(blob: request.blob, piece: request.piece, bytes), to: request.peer)
        }
        requests.removeFirst(min(requests.count, Transfers.piecesPerTurn))
        try budget.enforce(asking: peers)
        try budget.expireTrashIfDue()

        guard retryMillis ?? 0 <= context.uptime else { return }
        retryMillis = nil
        while active.count < Transfers.mostActive, let id = queued.popLast() {
            guard var download = downloads[id], !active.contains(id) else { continue }
            download.localSources = try [Transfers.partialPath(of: id)] + holders(of: id)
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

    /// Files here that held the blob when they were last looked at.
    private func holders(of blob: ID) throws -> [Path] {
        try ledger.entries(context.store.entries(withBlob: blob)).compactMap(\.file?.path) + [
            Transfers.completePath(of: blob)
        ]
    }

    private func read(piece: Int, of path: Path) -> Bytes? {
        try? disk.read(path, offset: piece * Blob.pieceBytes, count: Blob.pieceBytes)
    }

    private func copyLocalPieces(into download: inout Download) throws {
        var copied = 0
        while let source = download.localSources.first, download.written < download.blob.pieces.count,
            copied < Transfers.piecesPerTurn
        {
            let isResumed = source == Transfers.partialPath(of: download.blob.id)
            if let bytes = read(piece: download.written, of: source),
                try accept(bytes, into: &download, isWritten: isResumed)
            {
                copied += 1
            } else {
                download.localSources.removeFirst()
            }
        }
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
            let path = try openPartial(of: download)
            try disk.write(bytes, to: path, offset: index * Blob.pieceBytes)
            if (index + 1).isMultiple(of: Transfers.piecesPerSync) { try disk.sync(path) }
        }
        download.written += 1
        return true
    }

    private func openPartial(of download: Download) throws -> Path {
        let path = Transfers.partialPath(of: download.blob.id)
        guard download.written == 0 else { return path }
        try? disk.remove(path)
        _ = try disk.create(path, holding: [], like: nil, modifiedNanos: nil)
        return path
    }

    /// Finishes the download, or asks for what comes next.
    private func advance(_ id: ID, _ state: Download) throws {
        var download = state
        let count = download.blob.pieces.count
        guard download.written < count else {
            let path = try openPartial(of: download)
            try disk.sync(path)
            try disk.move(path, to: Transfers.completePath(of: id), replacing: true)
            return end(id)
        }
        defer { downloads[id] = download }
        guard context.hasRoom(for: download.blob.size - download.written * Blob.pieceBytes) else {
            context.reporter.raise(
                .transfer, at: download.path,
                "\(download.path) waits for free space. Free some, or set an attachment budget.",
                isGrave: true)
            download.source = nil
            return postpone(id)
        }
        context.reporter.clear(.transfer, at: download.path)
        guard download.localSources.isEmpty else { return }
        if download.source == nil {
            download.source = peers.first { !download.lacking.contains($0) }
            download.requested = download.written
        }
        guard let source = download.source else {
            active.removeAll { $0 == id }
            parked.insert(id)
            return
        }
        while download.requested < min(count, download.written + Transfers.piecesInFlight) {
            context.send(.fetch(blob: id, piece: download.requested), to: source)
            download.requested += 1
        }
    }

    private func attempt(_ id: ID, _ step: () throws -> Void) throws {
        do {
            try step()
        } catch let error as SystemError {
            guard let path = downloads[id]?.path else { return }
            context.reporter.raise(
                .transfer, at: path, "Cannot store \(path): \(error.advice)", isGrave: error.isHardwareOrSpace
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
        for number in download.entries.sorted() { ledger.unsettled.add(number) }
        context.reporter.clear(.transfer, at: download.path)
        active.removeAll { $0 == id }
        parked.remove(id)
    }
}

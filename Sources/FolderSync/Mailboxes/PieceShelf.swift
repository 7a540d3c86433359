import Basics
import FolderHistory
import MailboxCore
import NoteStore
import SyncCore

/// The attachments in one mailbox. Each piece is an object, named and sealed with its uploader's key.
///
/// The shelf's listing is all the record of progress there is, so a transfer resumes from it after any stop. A piece
/// is deleted only if it is known to belong to a deleted attachment and to no other, never for being unknown.
final class PieceShelf: PieceSource {
    private static let entriesPerTurn: Int = 256
    /// Other members upload and delete their own attachments, so they are given this long to.
    private static let othersMillis: Int64 = 60_000
    private static let othersDeletionMillis: Int64 = 86_400_000
    private static let auditMillis: Int64 = 6 * 3_600_000

    /// Whether others may have added pieces since the listing.
    var isStale: Bool = true
    /// When to go through all attachments.
    private(set) var auditDueMillis: Int64 = 0

    private let station: Station
    private let storage: any AttachmentStorage
    private let deliver: (_ blob: ID, _ piece: Int, Bytes?) throws -> Void
    private var sizes: [ID: Int]?
    private var isShelfAbsent: Bool = false
    private var isLogShelfThere: Bool = false
    private var asked: [(blob: Blob, piece: Int)] = []
    private var damaged: Set<ID> = []
    private var unscanned: [Int] = []
    private var uploads: [(entry: Int, piece: Int)] = []
    /// The pieces that this audit deletes, unless it finds them in use.
    private var dying: Set<ID> = []

    init(
        station: Station, storage: any AttachmentStorage, deliver: @escaping (ID, Int, Bytes?) throws -> Void
    ) {
        (self.station, self.storage, self.deliver) = (station, storage, deliver)
    }

    var hasWork: Bool {
        !asked.isEmpty || !unscanned.isEmpty || !uploads.isEmpty || !dying.isEmpty
            || auditDueMillis <= station.context.uptime
    }

    func request(piece: Int, of blob: Blob) {
        asked.append((blob, piece))
    }

    func cancelRequests() {
        asked = []
    }

    func noteNewFiles() {
        (isStale, damaged) = (true, [])
    }

    func audit(after millis: Int64 = 0) {
        auditDueMillis = min(auditDueMillis, station.context.uptime + millis)
    }

    func follow(_ change: LedgerChange) {
        let (own, now) = (station.context.machine.id, station.context.now.wallMillis)
        switch change {
        case .updated(let entry):
            guard let blob = entry.node.blob, !entry.isBorrowed else { return }
            if entry.isLive {
                dying.subtract(blob.pieces)
                guard entry.node.created?.author == own else { return audit(after: PieceShelf.othersMillis) }
                unscanned.append(entry.number)
            } else {
                // The deletion may have come ahead of a copy that keeps the same pieces.
                let delay = entry.node.deletion?.author == own ? 0 : PieceShelf.othersDeletionMillis
                for piece in blob.pieces {
                    station.state.deadPieces[piece] = delay == 0 ? .min : now &+ delay
                }
                audit(after: PieceShelf.othersMillis)
            }
        case .purged(_, let blob?):
            for piece in blob.pieces { station.state.deadPieces[piece] = .min }
            audit()
        default: break
        }
    }

    /// Nil with `hasWork` still true means that the rest is for the next turn.
    /// - Parameter isWhole: Whether all of the log shelf has been taken in.
    func next(isWhole: Bool) throws -> Errand? {
        defer { if unscanned.isEmpty { station.state.unsentFiles = uploads.count } }
        if auditDueMillis <= station.context.uptime { try beginAudit() }
        guard hasWork else { return nil }
        if sizes == nil || (isStale && asked.contains { names(of: $0.blob, piece: $0.piece).isEmpty }) {
            return list()
        }
        if let errand = try download() { return errand }
        try scan()
        guard unscanned.isEmpty else { return nil }
        if !isWhole { dying = [] }
        return try delete() ?? upload()
    }

    private func beginAudit() throws {
        let now = station.context.now
        auditDueMillis = now.uptimeMillis + PieceShelf.auditMillis
        (unscanned, uploads, sizes) = (try station.store.attachmentEntries(), [], nil)
        dying = Set(station.state.deadPieces.filter { $0.value <= now.wallMillis }.keys)
        if unscanned.isEmpty { station.state.doubtedPieces = [] }
    }

    private func list() -> Errand {
        Errand(.list(.files)) { [unowned self] answer in
            let found = (answer.listing ?? []).compactMap { object in
                ID(hex: object.name).map { ($0, object.size) }
            }
            (sizes, isStale, isShelfAbsent) = (
                Dictionary(found, uniquingKeysWith: max), false, answer.listing == nil
            )
            station.state.doubtedPieces = station.state.doubtedPieces.filter { sizes?[$0] != nil }
        }
    }

    /// The objects that may hold a piece, going by their names and sizes.
    private func names(of blob: Blob, piece: Int, keys: [ContentKey]? = nil) -> [(name: ID, key: ContentKey)]
    {
        (keys ?? station.keys).map { ($0.name(for: blob.pieces[piece]), $0) }.filter {
            sizes?[$0.0] == blob.length(ofPiece: piece) + ContentKey.overheadBytes
        }
    }

    private func firstLacking(of blob: Blob, from start: Int = 0, keys: [ContentKey]) -> Int? {
        blob.pieces.indices.dropFirst(start).first { piece in
            names(of: blob, piece: piece, keys: keys).allSatisfy {
                station.state.doubtedPieces.contains($0.name)
            }
        }
    }

    private func download() throws -> Errand? {
        while let (blob, piece) = asked.first {
            guard let (name, key) = names(of: blob, piece: piece).first(where: { !damaged.contains($0.name) })
            else {
                asked.removeFirst()
                try deliver(blob.id, piece, nil)
                continue
            }
            return Errand(.get(.files, name: name.description)) { [unowned self] answer in
                guard let bytes = answer.content.flatMap({ key.open($0, context: name.bytes) }),
                    Blob.hash(ofPiece: bytes) == blob.pieces[piece]
                else {
                    damaged.insert(name)
                    return station.complain(of: name)
                }
                asked.removeAll { $0.piece == piece && $0.blob == blob }
                try deliver(blob.id, piece, bytes)
            }
        }
        return nil
    }

    private func scan() throws {
        let (numbers, keys) = (Array(unscanned.suffix(PieceShelf.entriesPerTurn)), station.keys)
        unscanned.removeLast(numbers.count)
        for entry in try station.ledger.entries(numbers) where entry.isLive && !entry.isBorrowed {
            guard let blob = entry.node.blob else { continue }
            dying.subtract(blob.pieces)
            for piece in blob.pieces { station.state.deadPieces[piece] = nil }
            if let piece = firstLacking(of: blob, keys: keys) {
                if entry.isHere { uploads.append((entry.number, piece)) }
            } else if entry.disk.isOnlyHere {
                try storage.noteHeldElsewhere([blob.id])
            }
        }
    }

    private func delete() -> Errand? {
        let keys = station.keys
        for piece in dying.sorted() {
            if let name = keys.map({ $0.name(for: piece) }).first(where: { sizes?[$0] != nil }) {
                return Errand(.delete(.files, name: name.description)) { [unowned self] _ in
                    sizes?[name] = nil
                }
            }
            dying.remove(piece)
            station.state.deadPieces[piece] = nil
        }
        return nil
    }

    private func upload() throws -> Errand? {
        guard let (number, start) = uploads.last else { return nil }
        guard !isShelfAbsent else { return prepare() }
        guard let entry = try station.ledger.entry(number), entry.isLive, let blob = entry.node.blob else {
            uploads.removeLast()
            return nil
        }
        guard let piece = firstLacking(of: blob, from: start, keys: station.keys) else {
            uploads.removeLast()
            try storage.noteHeldElsewhere([blob.id])
            return nil
        }
        uploads[uploads.count - 1].piece = piece
        let contents = try storage.holders(of: blob.id).lazy.compactMap {
            self.storage.read(piece: piece, of: $0)
        }
        // A file that has changed meanwhile comes again as a new attachment.
        guard let bytes = contents.first(where: { Blob.hash(ofPiece: $0) == blob.pieces[piece] }) else {
            uploads.removeLast()
            return nil
        }
        let (key, name) = (station.ownKey, station.ownKey.name(for: blob.pieces[piece]))
        let sealed = key.seal(bytes, context: name.bytes)
        return Errand(.put(.files, name: name.description, sealed)) { [unowned self, size = sealed.count] _ in
            sizes?[name] = size
            station.state.doubtedPieces.subtract(station.keys.map { $0.name(for: blob.pieces[piece]) })
            station.state.hasUntoldFiles = true
        }
    }

    /// The log shelf is asked for first: if that has gone too, the disk may have.
    private func prepare() -> Errand {
        guard isLogShelfThere else {
            return Errand(.list(.log)) { [unowned self] answer in
                guard answer.listing != nil else {
                    throw StorageFault("It has gone. Mount its disk.", mayPass: true)
                }
                isLogShelfThere = true
            }
        }
        isLogShelfThere = false
        return Errand(.prepare) { [unowned self] _ in isShelfAbsent = false }
    }
}

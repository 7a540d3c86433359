import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Records files that are carried whole. They are hashed a few pieces at a time, so that saves pass in between.
final class WholeFiles: MirrorPart {
    /// Stores the number of the last attachment that was found here after the history had been lost.
    static let recoveredKey: String = "recovered attachments"

    private struct Hashing {
        let path: Path
        let status: FileStatus
        var pieces: [ID] = []
    }

    private static let piecesPerTurn: Int = 4
    /// Waiting for the disk to take a larger file would hold up saves.
    private static let largestSyncedBytes: Int = 32 << 20

    let workspace: Workspace
    private let moves: Moves
    private var hashings: [Hashing] = []

    init(workspace: Workspace, moves: Moves) {
        (self.workspace, self.moves) = (workspace, moves)
    }

    var isIdle: Bool { hashings.isEmpty }

    var progress: Transfer? {
        hashings.last.map {
            Transfer(
                "Reading \($0.path)", path: $0.path, done: $0.pieces.count * Blob.pieceBytes,
                of: $0.status.size, .bytes)
        }
    }

    func isHashing(_ path: Path) -> Bool {
        hashings.contains { $0.path == path }
    }

    func start(_ path: Path, status: FileStatus, cause: LookQueue.Cause) throws {
        let writers = try disk.writers(of: path)
        guard writers == .absent || (writers == .unknown && !cause.seemsOpen) else {
            return agenda.lookAgain(at: path, cause: cause, shortestMillis: 1, longestMillis: 1000)
        }
        hashings.removeAll { $0.path == path }
        if status.size <= Blob.pieceBytes {
            var hashing = Hashing(path: path, status: status)
            _ = try advance(&hashing)
        } else {
            hashings.append(Hashing(path: path, status: status))
        }
    }

    func work() throws {
        if var hashing = hashings.popLast() {
            do {
                if try !advance(&hashing) { hashings.append(hashing) }
            } catch let error as SystemError {
                if !error.isMissing {
                    context.reporter.raise(
                        .reading, at: hashing.path, "Cannot read \(hashing.path): \(error.advice)")
                }
                agenda.postpone(
                    hashing.path, LookQueue.Cause(at: context.uptime),
                    until: context.uptime + (error.isMissing ? 0 : 10_000))
            }
        }
    }

    /// Reads a few more pieces. Returns true when there is nothing left to do.
    private func advance(_ hashing: inout Hashing) throws -> Bool {
        let (path, size) = (hashing.path, hashing.status.size)
        let pieces = try stride(from: hashing.pieces.count * Blob.pieceBytes, to: size, by: Blob.pieceBytes)
            .prefix(WholeFiles.piecesPerTurn)
            .map { try disk.read(path, offset: $0, count: min(Blob.pieceBytes, size - $0)) }
        hashing.pieces += pieces.mapHalves { $0.map(Blob.hash(ofPiece:)) }
        guard hashing.pieces.count * Blob.pieceBytes >= size else { return false }
        if try disk.status(of: hashing.path).map(FileStamp.init) == FileStamp(hashing.status) {
            try record(
                Blob(size: hashing.status.size, pieces: hashing.pieces), at: hashing.path,
                status: hashing.status)
        } else {
            agenda.look(at: hashing.path)
        }
        return true
    }

    private func record(_ blob: Blob, at path: Path, status: FileStatus) throws {
        let digest = blob.id.bytes
        if status.size <= WholeFiles.largestSyncedBytes { context.syncBeforeCommit(path, path.parent) }
        var found = try ledger.entry(withFileAt: path)
        var modes = attributes.modes(of: status, at: path)
        var replaced: Entry?
        if let former = found, former.file?.digest != digest {
            // The new version is the same file to a person, so it differs only in the modes that they have changed.
            modes = former.history.attributes.modes.taking(
                modes.symmetricDifference(former.disk.shown.modesOnDisk), from: modes)
            replaced = former
            try records.recordDeletion(of: former)
            found = nil
        }
        if found == nil, let moved = try absences.entry(digest: digest, text: nil, at: path),
            !ledger.borders.changesHands(moved, at: path)
        {
            try moves.recordMove(of: moved, to: path)
            found = moved
        }
        found =
            try found
            ?? ledger.entries(store.entries(withBlob: blob.id)).first {
                try $0.file == nil && ledger.target(of: $0) == path
            }
        if found == nil { context.reporter.report(.saved, "Added \(path).", path: path) }
        let entry =
            try found
            ?? ledger.createAttachment(
                blob, at: path, timeMillis: records.timeMillis(of: status.modifiedNanos), modes: modes)
        if found == nil, agenda.isStarting, rules.isNewFolder, ledger.roster.hasMembers {
            try store.setNumber(entry.number, for: WholeFiles.recoveredKey)
        }
        if found == nil, replaced != nil {
            store[disk: entry].shown.modesOnDisk = attributes.modes(of: status, at: path)
            store[disk: entry].shown.modesInHistory = modes.intersection(entry.disk.shown.modesOnDisk)
        } else if let former = entry.file {
            try attributes.recordModes(of: status, at: path, entry: entry)
            try attributes.recordDate(of: status, since: former.stamp, version: .empty, entry: entry)
        } else {
            try attributes.recordModes(ofNewFile: status, at: path, entry: entry)
        }
        var file = FileRecord(
            path: path, stamp: FileStamp(), digest: digest, version: .empty, watch: witness.watch)
        records.restamp(&file, with: status)
        file.needsReading = file.needsReading && status.size <= Blob.pieceBytes
        store[disk: entry].file = file
        store[disk: entry].isDropped = false
        if found == nil {
            (store[disk: entry].usedMillis, store[disk: entry].isOnlyHere) = (
                context.now.wallMillis, !entry.isBorrowed
            )
        }
        try queues.unsettle(entry)
        try absences.notePresence(of: entry)
    }
}

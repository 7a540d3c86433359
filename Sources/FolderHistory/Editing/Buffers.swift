import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// The notes that clients have open, each a subscription to that note's changes.
///
/// A buffer holds no text, only the version that its client is taken to have: the last that it was sent, or
/// its own last save. An update leads from there to the latest version, so a client never hears its own edits
/// back, and any number of changes between two updates cost one. Buffers outlast a ledger that is rebuilt
/// after a fault.
package final class Buffers: LedgerFollower {
    private struct Buffer {
        /// The note as it was opened. It may have been joined with another since.
        let note: ID
        /// The entry that has the note's history now.
        var entry: Int
        var known: (version: Version, path: Path, title: Bytes) = (.empty, .root, [])
        var isStale: Bool = true
        /// The version that the client's last save was made on.
        var lastBase: Version = .empty
    }

    /// What a buffer's client should be told.
    package enum News: Equatable {
        case update(BufferUpdate)
        /// The note is deleted, purged or no longer shared with this machine.
        case gone
    }

    package static let limit: Int = 128

    private var open: [ID: Buffer] = [:]

    package init() {}

    func start(following ledger: Ledger) throws {
        ledger.addFollower(self)
        for (id, buffer) in open {
            open[id]?.isStale = true
            // A save whose commit failed is no more, and its client still has the version before.
            if let entry = try ledger.entry(id: buffer.note).map(ledger.principal),
                try !ledger.document(of: entry).holds(buffer.known.version)
            {
                open[id]?.known.version = buffer.lastBase
            }
        }
    }

    package func follow(_ change: LedgerChange) {
        switch change {
        case .updated(let entry), .pathFreed(let entry), .removed(let entry):
            for (id, buffer) in open where buffer.entry == entry.number { open[id]?.isStale = true }
        default: break
        }
    }

    /// Returns the new buffer's id.
    package func open(_ note: Path, in history: History) throws -> ID {
        let entry = try history.finder.liveNote(note)
        guard open.count < Buffers.limit else {
            throw Failure("\(Buffers.limit) buffers are open already. Close one, and try again.")
        }
        let id = history.ledger.context.randomID()
        open[id] = Buffer(note: entry.id, entry: entry.number)
        return id
    }

    package func close(_ id: ID) {
        open[id] = nil
    }

    /// Whether `takeNews` is worth calling. It costs no read of the store.
    package func mayHaveNews(_ id: ID) -> Bool {
        open[id]?.isStale ?? true
    }

    /// Nil if the client has it all. Everything in the ledger must be committed.
    package func takeNews(for id: ID, from ledger: Ledger) throws -> News? {
        guard let buffer = open[id], let entry = try ledger.entry(id: buffer.note).map(ledger.principal),
            entry.isLive
        else { return .gone }
        let (base, path) = (buffer.known.version, try ledger.target(of: entry) ?? entry.path)
        let latest = (entry.node.version, path, entry.title)
        open[id] = Buffer(note: buffer.note, entry: entry.number, known: latest, isStale: false)
        guard latest != buffer.known else { return nil }
        let (old, new) = try (ledger.content(of: entry, at: base), ledger.content(of: entry))
        let changes = try ledger.document(of: entry).changes(since: base).filter { !$0.isRepair }
        return .update(
            BufferUpdate {
                ($0.buffer, $0.note, $0.path, $0.title) = (id, entry.id, path, entry.title)
                ($0.base, $0.version) = (base, entry.node.version)
                $0.edits = TextDiff.words(from: old, to: new).map {
                    TextEdit(replacing: $0.old, with: Bytes(new[$0.new]))
                }
                $0.authors = Set(changes.map { Signature(of: $0).author }).sorted().map(ledger.name)
            })
    }

    fileprivate func save(_ request: BufferEditRequest, in history: History) throws -> Version {
        let ledger = history.ledger
        guard let buffer = open[request.buffer],
            let entry = try ledger.entry(id: buffer.note).map(ledger.principal)
        else { throw Failure("That buffer is closed, so nothing was saved. Open the note again.") }
        let saved = try history.save(entry, on: request.base) { text in
            guard let edited = request.edits.applied(to: text) else {
                throw Failure(
                    "The edits do not fit that version of \(entry.path), so nothing was saved. Open it again."
                )
            }
            return edited
        }
        open[request.buffer]?.known.version = saved
        open[request.buffer]?.lastBase = request.base
        open[request.buffer]?.isStale = true
        return saved
    }
}

extension BufferEditRequest: HistoryRequest {
    package func answer(from history: History) throws -> BufferSave {
        try BufferSave { $0.version = try history.buffers.save(self, in: history) }
    }
}

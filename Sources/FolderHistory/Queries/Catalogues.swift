import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// The lists of notes that clients follow. Each is read and sent a slice at a time, so that a large folder holds no save
/// up. They outlast a ledger that is rebuilt after a fault.
package final class Catalogues: LedgerFollower {
    private struct Catalogue {
        /// The number of the last entry that was read. Nil once all have been.
        var readUpTo: Int? = 0
        /// The newest last, once all have been read.
        var unsent: [CatalogueNews.Card] = []
        var hasBegun: Bool = false
        /// The entries that may have changed since they were read.
        var stale: Set<ID> = []
        var lent: Set<ID> = []
    }

    /// The first part is small, so that the client has something to show at once.
    private static let firstCount: Int = 100
    private static let sliceCount: Int = 1000

    private var open: [ID: Catalogue] = [:]

    package init() {}

    func start(following ledger: Ledger) {
        ledger.addFollower(self)
        open = open.mapValues { Catalogue(stale: $0.stale) }
    }

    package func follow(_ change: LedgerChange) {
        switch change {
        case .updated(let entry), .pathFreed(let entry), .removed(let entry), .purged(let entry, _):
            for id in open.keys { open[id]?.stale.insert(entry.id) }
        default: break
        }
    }

    package func open(_ id: ID) {
        open[id] = Catalogue()
    }

    package func close(_ id: ID) {
        open[id] = nil
    }

    /// Whether `takeNews` has work to do. It costs no read of the store.
    package func isBehind(_ id: ID, in ledger: Ledger) -> Bool {
        open[id].map {
            !$0.hasBegun || !$0.unsent.isEmpty || !$0.stale.isEmpty || $0.lent != ledger.lentNotes
        } ?? false
    }

    /// Does one slice of the work. Everything in the ledger must be committed.
    package func takeNews(for id: ID, from ledger: Ledger) throws -> CatalogueNews? {
        guard var catalogue = open.removeValue(forKey: id) else { return nil }
        defer { open[id] = catalogue }
        let lent = ledger.lentNotes
        for changed in lent.symmetricDifference(catalogue.lent) where catalogue.readUpTo != 0 {
            let subfolder = ledger.roster.shares.subfolders[changed]
            catalogue.stale.formUnion(try subfolder.map(ledger.borders.entries)?.map(\.id) ?? [changed])
        }
        catalogue.lent = lent
        if let last = catalogue.readUpTo {
            let entries = try ledger.store.entries(after: last, limit: Catalogues.sliceCount)
            catalogue.unsent += entries.compactMap { ledger.card(of: $0, at: $0.path, lent: lent) }
            catalogue.readUpTo = entries.count < Catalogues.sliceCount ? nil : entries.last?.number
            guard catalogue.readUpTo == nil else { return nil }
            catalogue.unsent.sort { ($0.modified.wallMillis, $1.path) < ($1.modified.wallMillis, $0.path) }
        }
        var news = CatalogueNews()
        if !catalogue.hasBegun || !catalogue.unsent.isEmpty {
            let count = catalogue.hasBegun ? Catalogues.sliceCount : Catalogues.firstCount
            news.notes = catalogue.unsent.suffix(count).reversed()
            catalogue.unsent.removeLast(news.notes.count)
            if catalogue.unsent.isEmpty { catalogue.unsent = [] }
        } else {
            for note in catalogue.stale.prefix(Catalogues.firstCount).sorted() {
                catalogue.stale.remove(note)
                let card = try ledger.entry(id: note).flatMap { entry in
                    ledger.card(of: entry, at: try ledger.target(of: entry) ?? entry.path, lent: lent)
                }
                if let card { news.notes.append(card) } else { news.gone.append(note) }
            }
        }
        (catalogue.hasBegun, news.isComplete) = (true, catalogue.unsent.isEmpty)
        return news
    }
}

extension Ledger {
    /// And the shares of subfolders.
    fileprivate var lentNotes: Set<ID> { Set(roster.standingLoans.map(\.note) + roster.subfolders.map(\.id)) }

    fileprivate func card(of entry: Entry, at path: Path, lent: Set<ID>) -> CatalogueNews.Card? {
        guard entry.isLive, entry.isNote, entry.node.version != .empty else { return nil }
        let share = borrowing(of: entry)
        return CatalogueNews.Card {
            ($0.id, $0.path, $0.title, $0.version) = (entry.id, path, entry.title, entry.node.version)
            ($0.modified, $0.isLent) = (
                Timestamp(of: entry.node.modified),
                lent.contains(entry.id) || !borders.shares(holding: entry).isEmpty
            )
            $0.isInSubfolder = entry.isInBorrowedFolder
            ($0.owner, $0.isReadOnly) = (share.map { name(of: $0.partner.id) }, share?.isReadOnly)
        }
    }
}

extension ExcerptsRequest: HistoryRequest {
    private static let excerptBytes: Int = 240
    private static let mostReadBytes: Int = 2 << 20

    package func answer(from history: History) throws -> Excerpts {
        guard notes.count <= ExcerptsRequest.mostNotes else {
            throw Failure("At most \(ExcerptsRequest.mostNotes) excerpts can be had at once. Ask for fewer.")
        }
        var (reply, readBytes) = (Excerpts(), 0)
        for id in notes where readBytes < ExcerptsRequest.mostReadBytes {
            guard let entry = try history.ledger.entry(id: id), entry.isNote, entry.node.version != .empty
            else { continue }
            let text = NoteText.shown(try history.ledger.content(of: entry))
            var end = min(text.count, ExcerptsRequest.excerptBytes)
            while end < text.count, text[end] & 0xC0 == 0x80 { end -= 1 }
            readBytes += text.count
            reply.excerpts.append(Excerpts.Excerpt { ($0.id, $0.text) = (id, Bytes(text[..<end])) })
        }
        return reply
    }
}
